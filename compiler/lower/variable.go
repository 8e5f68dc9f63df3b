package lower

import (
	"fmt"
	"strconv"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
)

// variable is a variable in memory.
type variable struct {
	*part       // nil for a parameter
	name        string
	decl        *syntax.Var
	space       ssa.Space
	size, align int
	elementSize int

	offset int  // its address in a windowed space
	placed bool // for shared memory: device functions use it, so offset holds for every kernel
	index  int  // in ssa.Module.Vars, for global and constant memory
}

// isExtern reports whether v has no storage here. In shared memory, that makes it the dynamic part.
func (v *variable) isExtern() bool { return v.decl != nil && v.decl.Linkage == syntax.Extern }

var spaces = map[string]ssa.Space{
	"global": ssa.Global, "const": ssa.Constant, "local": ssa.Local,
	"shared": ssa.Shared, "shared::cta": ssa.Shared, "shared::cluster": ssa.Shared,
	"param": ssa.Parameter, "param::entry": ssa.Parameter, "param::func": ssa.Parameter,
}

func alignUp(n, alignment int) int { return (n + alignment - 1) &^ (alignment - 1) }

// spellOut turns the declaration of a range into one for each name.
func spellOut(decl *syntax.Var) []*syntax.Var {
	if !decl.IsRange {
		return []*syntax.Var{decl}
	}
	if decl.Count > MaxVariableRange {
		panic(unsupported(decl.Pos, "a range of more than %d variables", MaxVariableRange))
	}
	decls := make([]*syntax.Var, decl.Count)
	for i := range decls {
		one := *decl
		one.Name, one.IsRange = decl.Name+strconv.Itoa(i), false
		decls[i] = &one
	}
	return decls
}

func isSampler(decl *syntax.Var) bool { return decl.Type.Text == "samplerref" }

func declaredType(decl *syntax.Var) *scalarType {
	t := typeNamed[decl.Type.Text]
	switch {
	case referenceKind(decl) != "":
		return u64
	case isSampler(decl):
		panic(unsupported(decl.Pos, "%s is %s", decl.Name, sampler.kind()))
	case t == nil:
		panic(invalid(decl.Type.Pos, "unknown type .%s", decl.Type.Text))
	case !t.isDeclarable():
		panic(invalid(decl.Type.Pos, "only instructions can have the type %v", t).WithHint("declare %s with a .b type", decl.Name))
	case t == pred && decl.Space.Text != "reg":
		panic(invalid(decl.Type.Pos, "only a register can have the type .pred"))
	case decl.Vector > 0 && (t == pred || t == b128):
		panic(invalid(decl.Type.Pos, "there are no vectors of %v", t))
	}
	return t
}

// dimensions returns the sizes of an array, with the one that its initialiser settles.
func dimensions(decl *syntax.Var) []int64 {
	list, isList := decl.Init.(*syntax.Vector)
	if len(decl.Dims) == 0 || decl.Dims[0] != 0 || !isList {
		return decl.Dims
	}
	return append([]int64{int64(len(list.Elems))}, decl.Dims[1:]...)
}

func newVariable(decl *syntax.Var) *variable {
	v := &variable{name: decl.Name, decl: decl, space: either(decl.Space.Text == "tex", ssa.Global, spaces[decl.Space.Text])}
	v.elementSize = declaredType(decl).size() * max(decl.Vector, 1)
	size := int64(v.elementSize)
	for _, n := range dimensions(decl) {
		if n > MaxVariableSize || size*n > MaxVariableSize {
			panic(unsupported(decl.Pos, "%s is larger than %d MiB", decl.Name, MaxVariableSize>>20))
		}
		size *= n
	}
	if size == 0 && !v.isExtern() && v.space != ssa.Parameter && decl.Space.Text != "reg" {
		panic(invalid(decl.Pos, "%s has no size", decl.Name).WithHint("only an .extern array can leave its size open"))
	}
	if decl.Align > MaxAlignment {
		panic(unsupported(decl.Pos, "%s is aligned to more than %d bytes", decl.Name, MaxAlignment))
	}
	if decl.Init != nil && (v.isExtern() || v.space != ssa.Global && v.space != ssa.Constant) {
		panic(invalid(decl.Pos, "%s cannot have an initialiser", decl.Name).WithHint("only .global and .const definitions can"))
	}
	v.size, v.align = int(size), max(int(decl.Align), v.elementSize)
	return v
}

// declareGlobals declares the names of a declaration at the top level, and returns what is to be initialised.
func (m *module) declareGlobals(decl *syntax.Var) (variables []*variable) {
	if decl.Space.Text == "reg" || decl.Space.Text == "local" {
		m.declarePerThread(decl)
		return nil
	}
	for _, one := range spellOut(decl) {
		if v := m.declareGlobal(one); v != nil {
			variables = append(variables, v)
		}
	}
	return variables
}

// declareGlobal declares a variable at the top level. It returns nil if that defines nothing.
func (m *module) declareGlobal(decl *syntax.Var) *variable {
	switch {
	case isSampler(decl):
		m.globals.declare(decl.Pos, decl.Name, sampler)
		return nil
	case decl.Space.Text == "param":
		panic(invalid(decl.Pos, "the .param variable %s is outside any function", decl.Name))
	}
	v := newVariable(decl)
	v.part = m.newPart(m.unit)
	switch previous, known := m.globals.own(decl.Name).(*variable); {
	case known && v.isExtern():
		return nil
	case known && previous.isExtern():
		delete(m.globals.symbols, decl.Name)
	}
	m.globals.declare(decl.Pos, decl.Name, v)
	m.allocate(v)
	return v
}

// declarePerThread declares a .reg or .local variable at the top level, as old modules do. Each kernel gets its own.
func (m *module) declarePerThread(decl *syntax.Var) {
	declaredType(decl)
	if decl.IsRange {
		m.globals.declareRange(decl)
	} else {
		m.globals.declare(decl.Pos, decl.Name, perThread)
	}
	m.perThread = append(m.perThread, decl)
}

// isAllocated reports whether v is a definition in global or constant memory.
func (v *variable) isAllocated() bool {
	return !v.isExtern() && (v.space == ssa.Global || v.space == ssa.Constant)
}

// allocate adds v to the module's variables, if it belongs there.
func (m *module) allocate(v *variable) {
	if !v.isAllocated() {
		return
	}
	if v.space == ssa.Constant {
		v.offset = alignUp(m.out.ConstSize, v.align)
		if v.offset+v.size > MaxConstSize {
			m.current.log.Add(unsupported(v.decl.Pos, "%s takes constant memory past %d KiB", v.decl.Name, MaxConstSize>>10))
		} else {
			m.out.ConstSize = v.offset + v.size
		}
	}
	v.index = len(m.out.Vars)
	v.variables = append(v.variables, v.index)
	m.out.Vars = append(m.out.Vars, &ssa.Var{
		Name: v.name, Space: v.space, Size: v.size, Align: v.align, Offset: v.offset,
		Reference: referenceKind(v.decl), Pos: m.inModule(v.decl.Pos),
	})
}

// declareVariable declares a variable in memory inside a function.
func (b *body) declareVariable(decl *syntax.Var) {
	v := newVariable(decl)
	v.part = b.fn.part
	if v.space == ssa.Local {
		b.allocateLocal(v)
	}
	b.scope.declare(decl.Pos, decl.Name, v)
	v.name = fmt.Sprintf("%s$%d", decl.Name, len(b.module.out.Vars)) // the module may have others of its name
	b.module.allocate(v)
	b.module.initialise(b.scope, v)
}

func (b *body) allocateLocal(v *variable) {
	f := b.fn.ssa
	v.offset = alignUp(f.LocalSize, v.align)
	if v.offset+v.size > MaxLocalSize {
		b.fn.log.Add(unsupported(v.decl.Pos, "%s takes local memory past %d KiB", v.decl.Name, MaxLocalSize>>10))
		return
	}
	f.LocalSize, f.LocalAlign = v.offset+v.size, max(f.LocalAlign, v.align)
}

const linkAdvice = "give ptxgo the module that defines it too, or list that under \"link\" in a launch file"

// checkDefined refuses a use of v if another module would have to define it.
func (v *variable) checkDefined(use syntax.Expr) {
	if v.isExtern() && v.space != ssa.Shared {
		panic(unsupported(use.Start(), "%s is .extern, and this module does not define it", v.decl.Name).WithHint(linkAdvice))
	}
}

// addressOf returns the address of v in its own space.
func (b *body) addressOf(v *variable) value {
	b.module.use(v.part)
	switch v.space {
	case ssa.Global:
		return b.emit(ssa.OpSymbol, ssa.I64, int64(v.index))
	case ssa.Local:
		return b.emit(ssa.OpLocals, ssa.I32, 0).plus(int64(v.offset))
	case ssa.Shared:
		return b.marked(v, b.sharedAddress(v))
	}
	return b.marked(v, b.word(int64(v.offset)))
}
