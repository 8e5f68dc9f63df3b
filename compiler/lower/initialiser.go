package lower

import (
	"encoding/binary"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
)

// initialiser fills in the first contents of one variable.
type initialiser struct {
	module *module
	scope  *scope
	name   string
	typ    *scalarType
	out    *ssa.Var
}

func (m *module) initialiseGlobals() {
	for _, v := range m.variables {
		m.enter(v.part)
		m.try(func() { m.initialise(m.globals, v) })
	}
}

func (m *module) initialise(s *scope, v *variable) {
	if v.decl.Init == nil || referenceKind(v.decl) != "" { // What a reference is bound to has modes of its own.
		return
	}
	dims := dimensions(v.decl)
	if v.decl.Vector > 0 {
		dims = append(dims[:len(dims):len(dims)], int64(v.decl.Vector))
	}
	init := initialiser{m, s, v.decl.Name, declaredType(v.decl), m.out.Vars[v.index]}
	init.fill(v.decl.Init, dims, 0, v.size)
}

// fill sets the size bytes at an offset, which are an array of the given dimensions.
func (init initialiser) fill(x syntax.Expr, dims []int64, at, size int) {
	list, isList := x.(*syntax.Vector)
	switch {
	case len(dims) == 0:
		init.scalar(unbrace(x), at)
		return
	case !isList:
		panic(invalid(x.Start(), "the initialiser of %s needs a list in braces here", init.name))
	case int64(len(list.Elems)) > dims[0]:
		panic(invalid(list.Elems[dims[0]].Start(), "too many initialisers for %s: %d for %s", init.name, len(list.Elems), count(int(dims[0]), "element")))
	}
	for i, element := range list.Elems {
		stride := size / int(dims[0])
		init.fill(element, dims[1:], at+i*stride, stride)
	}
}

func (init initialiser) scalar(x syntax.Expr, at int) {
	switch x := x.(type) {
	case *syntax.Const:
		if init.typ == b128 && int64(x.Bits) < 0 {
			panic(unsupported(x.Pos, "a .b128 initialiser that is negative, or above 2^63"))
		}
		init.put(at, init.module.constantBits(x, init.typ))
	case *syntax.Masked:
		init.address(x.Address, ssa.Reloc{At: at, Size: 1, Shift: 8 * x.Byte})
	case *syntax.Ref:
		if init.typ.bits < 32 || init.typ.kind == float {
			panic(invalid(x.Pos, "the address of %s does not fit the type %v", x.Name, init.typ))
		}
		init.address(x, ssa.Reloc{At: at, Size: min(init.typ.size(), 8)})
	default:
		panic(invalid(x.Start(), "the initialiser of %s needs a constant or an address here", init.name))
	}
}

func (init initialiser) address(ref *syntax.Ref, reloc ssa.Reloc) {
	sym := init.scope.lookup(ref.Pos, ref.Name)
	if fn, ok := sym.(*function); ok {
		init.put(reloc.At, uint64(init.module.addressOfFunction(fn, ref))>>reloc.Shift&(1<<(8*reloc.Size)-1))
		return
	}
	v, ok := sym.(*variable)
	if !ok || v.space != ssa.Global && v.space != ssa.Constant || ref.Not || ref.Negated {
		panic(invalid(ref.Pos, "%s is %s, whose address cannot be an initialiser", ref.Name, sym.kind()))
	}
	if referenceKind(v.decl) != "" {
		panic(unsupported(ref.Pos, "the reference %s as an initialiser", ref.Name))
	}
	v.checkDefined(ref)
	init.module.use(v.part)
	reloc.Var, reloc.Addend, reloc.Generic = v.index, ref.Offset, ref.Generic
	init.out.Relocs = append(init.out.Relocs, reloc)
}

// put stores one element, after all those so far. A long run of zeros takes no room.
func (init initialiser) put(at int, bits uint64) {
	const longRun = 64
	if bits == 0 {
		return
	}
	chunks := init.out.Init
	if n := len(chunks) - 1; n < 0 || at-chunks[n].At-len(chunks[n].Bytes) >= longRun {
		chunks = append(chunks, ssa.Chunk{At: at})
	}
	last := &chunks[len(chunks)-1]
	last.Bytes = append(last.Bytes, make([]byte, at-last.At-len(last.Bytes))...)
	last.Bytes = append(last.Bytes, binary.LittleEndian.AppendUint64(nil, bits)[:min(init.typ.size(), 8)]...)
	init.out.Init = chunks
}
