package lower

import (
	"strconv"

	"github.com/ptxgo/ptxgo/compiler/diag"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
)

// symbol is what a name stands for.
type symbol interface {
	// kind says what it is, for messages: "a register".
	kind() string
}

// register is a .reg variable. It has a cell for each element of a vector, or each half of a .b128.
type register struct {
	typ    *scalarType
	vector bool
	cells  []*ssa.Variable
}

// label is a place in a function.
type label struct{ block *ssa.Block }

// targetList is a .branchtargets or .calltargets directive.
type targetList struct {
	*syntax.Targets
	scope *scope

	// All the branches through a list set index and jump to search, which is nil until the first.
	search *ssa.Block
	index  *ssa.Variable
}

// refused is a name that may be declared, but whose use is not supported. It says what the name is.
type refused string

const (
	sampler   refused = "a sampler that is separate from its texture"
	perThread refused = "a .reg or .local variable that a device function shares with kernels"
)

func (*register) kind() string   { return "a register" }
func (*label) kind() string      { return "a label" }
func (*targetList) kind() string { return "a list of targets" }
func (r refused) kind() string   { return string(r) }
func (*signature) kind() string  { return "a call prototype" }
func (*function) kind() string   { return "a function" }
func (*parameter) kind() string  { return "a .param variable" }
func (v *variable) kind() string { return "a ." + v.space.String() + " variable" }

func newRegister(name string, t *scalarType, vector int) *register {
	r := &register{typ: t, vector: vector > 0}
	for i := range either(t == b128, 2, max(vector, 1)) {
		cell := &ssa.Variable{Type: t.ssaType(), Name: name}
		if r.vector {
			cell.Name += "." + "xyzw"[i:i+1]
		}
		r.cells = append(r.cells, cell)
	}
	return r
}

// scope holds the names declared in a module or between two braces.
type scope struct {
	outer   *scope
	symbols map[string]symbol
	ranges  map[string]*syntax.Var // by prefix; a register enters symbols when it is first used
}

func newScope(outer *scope) *scope {
	return &scope{outer: outer, symbols: map[string]symbol{}, ranges: map[string]*syntax.Var{}}
}

func (s *scope) declare(pos diag.Pos, name string, sym symbol) {
	if previous := s.own(name); previous != nil {
		panic(invalid(pos, "%s is already declared in this scope, as %s", name, previous.kind()))
	}
	s.symbols[name] = sym
}

func (s *scope) declareRange(decl *syntax.Var) {
	if s.ranges[decl.Name] != nil {
		panic(invalid(decl.Pos, "the registers %s<...> are already declared in this scope", decl.Name))
	}
	s.ranges[decl.Name] = decl
}

// own returns what s itself declares under a name, or nil.
func (s *scope) own(name string) symbol {
	if sym := s.symbols[name]; sym != nil || len(s.ranges) == 0 {
		return sym
	}
	decl, index := s.rangeOf(name)
	if decl == nil || index >= decl.Count {
		return nil
	}
	if s.outer == nil {
		return perThread
	}
	s.symbols[name] = newRegister(name, typeNamed[decl.Type.Text], decl.Vector)
	return s.symbols[name]
}

// rangeOf splits a name such as %r12 into a range and an index. It prefers a range that is long enough.
func (s *scope) rangeOf(name string) (found *syntax.Var, index int64) {
	for cut := len(name) - 1; cut > 0; cut-- {
		n, err := strconv.ParseUint(name[cut:], 10, 31)
		if err != nil || len(name)-cut > len("2147483647") {
			break
		}
		if decl := s.ranges[name[:cut]]; decl != nil && (name[cut] != '0' || cut == len(name)-1) {
			if found, index = decl, int64(n); index < decl.Count {
				break
			}
		}
	}
	return found, index
}

// find returns what a name means in s, or nil.
func (s *scope) find(name string) symbol {
	for ; s != nil; s = s.outer {
		if sym := s.own(name); sym != nil {
			return sym
		}
	}
	return nil
}

// lookup is find for a name that must be declared.
func (s *scope) lookup(pos diag.Pos, name string) symbol {
	switch sym := s.find(name); sym.(type) {
	case nil:
		panic(s.undeclared(pos, name))
	case refused:
		panic(unsupported(pos, "%s is %s", name, sym.kind()))
	default:
		return sym
	}
}

func (s *scope) undeclared(pos diag.Pos, name string) *diag.Error {
	err := invalid(pos, "%s is not declared", name)
	for ; s != nil; s = s.outer {
		if decl, _ := s.rangeOf(name); decl != nil {
			return err.WithHint("%[1]s<%[2]d> on line %[3]d declares %[2]d registers, from %[1]s0 on", decl.Name, decl.Count, decl.Pos.Line)
		}
	}
	return err.WithHint("a name is visible from its declaration to the end of the braces round it")
}

// lookupAs is lookup for a name that must be one kind of symbol.
func lookupAs[T symbol](s *scope, pos diag.Pos, name, want string) T {
	sym := s.lookup(pos, name)
	found, ok := sym.(T)
	if !ok {
		panic(invalid(pos, "%s is %s, not %s", name, sym.kind(), want))
	}
	return found
}
