package golang

import (
	"fmt"
	"slices"

	"github.com/dave/jennifer/jen"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// role is the way in which a function is run.
type role uint8

const (
	threadFunction role = iota // one thread of a kernel
	blockFunction
	deviceFunction
)

// function is the state of printing one function.
type function struct {
	*layout
	module *Module
	fn     *ssa.Func
	role   role
	lines  *lineCounter
	nest   *analysis.Loops

	labels    *namer
	variables []*variable // by value ID
	webs      []*web      // by value ID
	extracts  map[*ssa.Value][]*ssa.Value

	prologue  scope
	hoisted   map[string]bool // the names that the prologue declares
	at        *variable       // the host address of the access at hand
	windows   int             // how many it uses
	usesLocal bool            // it has raw accesses to local memory
	isLeaf    bool            // it uses no stack, and so need not enter and leave

	linesSeen    map[int32]bool // the PTX lines that have had a statement
	untilComment int            // statements
}

// The names that every function keeps for itself.
var reserved = []string{"abi", "arith", "sanitizer", "math", "unsafe", "t", "at", "call", "frame", "shared", "local", "consts", "params", "window", "sum", ownLine}

var thread = ident("t")

// function returns the declaration of fn.
func (m *Module) function(name string, fn *ssa.Func, role role, lines *lineCounter) jen.Code {
	f := &function{
		module: m, fn: fn, role: role, lines: lines, nest: analysis.FindLoops(fn),
		labels:    newNamer(),
		variables: make([]*variable, fn.ValueCount()), extracts: map[*ssa.Value][]*ssa.Value{},
		hoisted: map[string]bool{}, at: newHostVariable(),
		linesSeen: map[int32]bool{0: true},
	}
	f.layout = layOut(fn, role, f.nest, len(m.source.Kernels))
	f.webs = coalesce(fn, f.nest.Order, f.layout)
	f.survey()
	f.enter()

	names := newNamer(reserved...)
	params, signature := []*variable{}, []jen.Code{jen.Id("t").Op("*").Qual(abiPath, "Thread")}
	for _, param := range fn.Params {
		v := f.variable(param)
		v.name(names)
		params, signature = append(params, v), append(signature, jen.Add(v.code).Add(goType(v.typ)))
	}
	body := f.structure()
	if last := len(body.statements) - 1; body.statements[last].kind == leave && len(fn.Results) == 0 {
		body.statements = body.statements[:last]
	}
	body.outline()
	declare(body, params)
	body.nameVariables(names)
	return jen.Func().Id(name).Params(signature...).Add(resultList(fn.Results)).Block(slices.Concat([]jen.Code{lines.declaration()}, f.prologue.code(), body.code())...)
}

func newHostVariable() *variable { return &variable{typ: ssa.Ptr, code: jen.Id("at")} }

func resultList(types []ssa.Type) jen.Code {
	if len(types) == 0 {
		return jen.Null()
	}
	return jen.ParamsFunc(func(g *jen.Group) {
		for _, t := range types {
			g.Add(goType(t))
		}
	})
}

// survey finds what must be known before the first statement is printed.
func (f *function) survey() {
	f.isLeaf = f.fn.LocalSize == 0
	for v := range f.fn.Values {
		if !f.isPrinted(v) {
			continue
		}
		if isLocated(v) {
			f.windows = max(f.windows, v.Args[0].Aux.(*ssa.Span).Window+1)
		}
		switch v.Op {
		case ssa.OpExtract:
			f.extracts[v.Args[0]] = append(f.extracts[v.Args[0]], v)
		case ssa.OpLoad, ssa.OpStore, ssa.OpAtomic:
			f.usesLocal = f.usesLocal || v.Access().Space == ssa.Local && isRaw(v.Access())
		case ssa.OpCall, ssa.OpIntrinsic, ssa.OpLocals:
			f.isLeaf = false
		}
	}
}

// hoist returns a name that the prologue sets to value.
func (f *function) hoist(name string, value expr) expr {
	if !f.hoisted[name] {
		f.hoisted[name] = true
		f.prologue.do(primary(jen.Id(name).Op(":=").Add(value.code)))
	}
	return ident(name)
}

// variable returns the variable that holds v.
func (f *function) variable(v *ssa.Value) *variable {
	owner := v
	if w := f.webs[v.ID]; w != nil {
		owner = w.owner
	}
	if f.variables[owner.ID] == nil {
		f.variables[owner.ID] = &variable{hint: owner.Name, typ: v.Type, code: new(jen.Statement)}
	}
	return f.variables[owner.ID]
}

// result returns the variable that holds v, or nil if nothing uses it.
func (f *function) result(v *ssa.Value) *variable {
	if !f.hasVariable(v) {
		return nil
	}
	return f.variable(v)
}

// operand returns the expression by which a user reads v.
func (f *function) operand(v *ssa.Value) expr {
	if bits, ok := f.constant(v); ok {
		return constantExpr(v.Type, bits)
	}
	if f.inlined[v.ID] {
		return f.expression(v)
	}
	return f.variable(v).expr()
}

func (f *function) operands(values []*ssa.Value) []expr {
	exprs := make([]expr, len(values))
	for i, v := range values {
		exprs[i] = f.operand(v)
	}
	return exprs
}

// commentGap is how many statements go by, at least, between comments that name a PTX line.
const commentGap = 8

// values prints the statements of b.
func (f *function) values(s *scope, b *ssa.Block) {
	for _, v := range b.Values {
		if !f.isStatement(v) {
			continue
		}
		first := len(s.statements)
		f.statement(s, v)
		if f.untilComment--; f.untilComment < 0 && f.marksLine(v) && first < len(s.statements) {
			s.statements[first].comment, f.untilComment = fmt.Sprintf("Line %s.", f.lines.describe(int(v.Pos.Line))), commentGap
		}
		f.linesSeen[v.Pos.Line] = true
	}
}

// marksLine reports whether v tells a reader where in the PTX the code has got to.
// A value that is computed again, far from its own line, does not.
func (f *function) marksLine(v *ssa.Value) bool { return v.Name != "" && !f.linesSeen[v.Pos.Line] }

func (f *function) loopComment(header *ssa.Block) string {
	switch {
	case f.role == blockFunction && isOverThreads(header):
		return "For each thread:"
	case header.Name != "":
		return fmt.Sprintf("The loop at %s:", header.Name)
	}
	return ""
}
