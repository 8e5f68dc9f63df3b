package lower

import (
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
)

func init() {
	define("Addresses", bySelect, []row{
		{"cvta.global|local|const|$shared|$param.u32|u64", "d, a", toGeneric},
		{"cvta.to.global|local|const|$shared|$param.u32|u64", "d, a", compute(fromGeneric)},
		{"isspacep.global|local|const|$shared|$param", "p:pred, a", testSpace},
	})
	define("Addresses", byBranch, []row{
		{"alloca{.local}.u32|u64", "d, size, alignment?", alloca},
		{"stacksave.u32|u64", "d", func(in *instr) { in.set(0, in.intrinsic(stackSave)[0].as(in.typ)) }},
		{"stackrestore.u32|u64", "a", func(in *instr) { in.intrinsic(stackRestore, in.source(0).as(u32)) }},
	})
}

// location is an address in a state space, of the SSA type that the space uses.
type location struct {
	space   ssa.Space
	address value
}

// space returns the state space that the instruction names.
func (in *instr) space() ssa.Space {
	space, _ := chosen(in, spaces)
	if space == ssa.Parameter && in.kernel == nil && !in.has("param::entry") && in.node.Opcode == "ld" {
		return ssa.Local // where a parameter of a device function lives once its address is taken
	}
	return space
}

// locate returns the memory that an operand of the instruction refers to.
func (in *instr) locate(x syntax.Expr) location { return in.locateIn(in.space(), x) }

func (in *instr) locateIn(space ssa.Space, x syntax.Expr) location {
	base := addressBase(x)
	if base == nil {
		panic(invalid(x.Start(), "%v needs an address in square brackets here", in))
	}
	return in.locateBase(space, base)
}

func (in *instr) locateBase(space ssa.Space, base syntax.Expr) location {
	if c, ok := base.(*syntax.Const); ok {
		return in.numeric(space, in.constant(c, u64), 0)
	}
	if ref, ok := base.(*syntax.Ref); ok && in.isRegister(ref) {
		return in.numeric(space, in.registerAddress(ref), ref.Offset)
	}
	at := in.symbolic(base)
	if space != at.space && space != ssa.Generic {
		panic(invalid(base.Start(), "%v cannot reach a variable in the .%v space", in, at.space))
	}
	return at
}

// addressBase returns what is in the brackets of an address, or nil for any other operand.
func addressBase(x syntax.Expr) syntax.Expr {
	switch x := x.(type) {
	case *syntax.Address:
		if len(x.Parts) == 1 {
			return x.Parts[0]
		}
	case *syntax.Element:
		return x
	}
	return nil
}

func (in *instr) isRegister(ref *syntax.Ref) bool {
	_, ok := in.scope.find(ref.Name).(*register)
	return ok
}

// registerAddress reads a register that holds an address of any width. It leaves out the offset.
func (in *instr) registerAddress(ref *syntax.Ref) value {
	r, bare := lookupAs[*register](in.scope, ref.Pos, ref.Name, "a register"), *ref
	bare.Offset = 0
	return in.read(&bare, exactly(u64.resized(min(max(r.typ.bits, 8), 64))))
}

// numeric adds an offset to an address in the narrower of its own width and the space's.
func (in *instr) numeric(space ssa.Space, base value, offset int64) location {
	if space.IsWindowed() {
		return in.windowed(space, base.resize(ssa.I32, false).plus(offset))
	}
	if _, isConst := base.Const(); base.Type == ssa.I64 && !isConst {
		in.module.impliedAddressBits = 64
	}
	return location{space, base.plus(offset).resize(ssa.I64, false)}
}

// symbolic returns the place of a variable plus an offset, or of an element of an array.
func (in *instr) symbolic(x syntax.Expr) location {
	switch x := x.(type) {
	case *syntax.Ref:
		v := in.variableNamed(x)
		return location{v.space, in.addressOf(v).plus(x.Offset)}
	case *syntax.Element:
		v := in.variableNamed(x.Array)
		base := in.addressOf(v)
		if c, ok := x.Index.(*syntax.Const); ok && c.IsInteger() {
			return location{v.space, base.plus(int64(c.Bits) * int64(v.elementSize))}
		}
		ref, ok := x.Index.(*syntax.Ref)
		if !ok {
			panic(invalid(x.Index.Start(), "the index of %s must be an integer or a register", x.Array.Name))
		}
		index := in.registerAddress(ref).plus(ref.Offset).resize(base.Type, true)
		return location{v.space, base.add(index.mul(index.int(int64(v.elementSize))))}
	}
	panic(invalid(x.Start(), "%v needs an address here", in))
}

func (in *instr) variableNamed(ref *syntax.Ref) *variable {
	if p := in.parameterNamed(ref); p != nil && p.home != nil {
		return p.home
	}
	v := lookupAs[*variable](in.scope, ref.Pos, ref.Name, "a register or a variable in memory")
	if ref.Selector != "" || ref.Not || ref.Negated {
		panic(invalid(ref.Pos, "only an offset can be applied to the address of %s", ref.Name))
	}
	v.checkDefined(ref)
	return v
}

// addressValue reads the address of a variable or a function as a source operand.
func (in *instr) addressValue(x syntax.Expr, t *scalarType) value {
	var address value
	ref, isRef := x.(*syntax.Ref)
	if fn := in.functionNamed(ref); fn != nil {
		address = in.word(in.module.addressOfFunction(fn, ref))
	} else if handle := in.referencedHandle(x); handle.exists() {
		address = handle
	} else if at := in.symbolic(x); isRef && ref.Generic {
		address = in.generic(at)
	} else {
		address = at.address
	}
	switch opcode := in.node.Opcode; {
	case opcode != "mov" && opcode != "cvta" && opcode != "call" && opcode != "mapa" && opcode != "getctarank":
		panic(invalid(x.Start(), "%v needs a register or a constant here", in).WithHint("mov takes the address of a variable, and ld reads it"))
	case t.kind == float || t.bits < 16:
		panic(invalid(x.Start(), "%v needs %v here, which cannot be an address", in, t))
	}
	// An offset may make a windowed address negative for a while.
	return address.resize(ssa.I64, isRef && ref.Offset < 0).as(t)
}

func (in *instr) functionNamed(ref *syntax.Ref) *function {
	if ref == nil {
		return nil
	}
	fn, _ := in.scope.find(ref.Name).(*function)
	return fn
}

// generic returns the generic address of a location.
func (b *body) generic(at location) value {
	address := at.address.resize(ssa.I64, false)
	if !at.space.IsWindowed() {
		return address
	}
	return b.window(at.space).add(address)
}

func toGeneric(in *instr) {
	at := location{in.space(), in.source(1)}
	if ref, ok := in.node.Operands[1].(*syntax.Ref); ok && !in.isRegister(ref) && in.functionNamed(ref) == nil && !isSpecial(ref.Name) {
		named := in.variableNamed(ref)
		if named.space != at.space && in.parameterNamed(ref) == nil {
			panic(invalid(ref.Pos, "%v cannot take %s, which is %s", in, ref.Name, named.kind()))
		}
		at.space = named.space
	}
	in.set(0, in.generic(at).as(in.typ))
}

func fromGeneric(in *instr) value {
	if !in.space().IsWindowed() {
		return in.a
	}
	return in.a.sub(in.window(in.space()).as(in.typ))
}

func testSpace(in *instr) {
	address := in.generic(in.locateBase(ssa.Generic, in.node.Operands[1]))
	inWindow := func(space ssa.Space) value {
		return address.sub(in.window(space)).below(address.int(in.windowSize()))
	}
	if in.space().IsWindowed() {
		in.set(0, inWindow(in.space()))
	} else { // PTX counts the kernel's parameters as global memory
		in.set(0, inWindow(ssa.Shared).or(inWindow(ssa.Local)).or(inWindow(ssa.Constant)).not())
	}
}

var (
	stackAllocate = &ssa.Intrinsic{Method: "Alloca", Results: []ssa.Type{ssa.I32}, Private: true}
	stackSave     = &ssa.Intrinsic{Method: "StackSave", Results: []ssa.Type{ssa.I32}, Private: true}
	stackRestore  = &ssa.Intrinsic{Method: "StackRestore", Private: true}
)

func alloca(in *instr) {
	alignment := uint64(8)
	if in.hasOperand(2) {
		alignment = in.literal(2)
	}
	if alignment == 0 || alignment&(alignment-1) != 0 || alignment > 1<<23 {
		panic(in.invalid("needs an alignment that is a power of two, up to 2^23"))
	}
	size := in.source(1).resize(ssa.I64, false)
	in.set(0, in.intrinsic(stackAllocate, size, in.word(int64(alignment)))[0].as(in.typ))
}
