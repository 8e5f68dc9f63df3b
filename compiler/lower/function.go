package lower

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
)

// function is a kernel or a device function.
type function struct {
	*part
	decl      *syntax.Func // the definition, if there is one
	signature *signature   // nil for a kernel
	ssa       *ssa.Func    // nil without a definition
	address   int64        // what a pointer to it holds

	layout  string      // of its signature, once an indirect call has needed it
	isTaken bool        // something uses its address
	kernel  *ssa.Kernel // nil unless it is one, with a definition
	shared  sharedLayout
}

// functionSpacing keeps the low bits of function pointers clear, since C++ member pointers use them.
const functionSpacing = 16

func (m *module) declareFunction(decl *syntax.Func) {
	fn, known := m.globals.own(decl.Name).(*function)
	switch {
	case !known:
		fn = &function{part: m.newPart(m.unit), address: int64(len(m.functions)+1) * functionSpacing}
		fn.owner = fn
		m.adopt(fn, decl)
		m.globals.declare(decl.Pos, decl.Name, fn)
		m.functions = append(m.functions, fn)
	case fn.decl.Body != nil && decl.Body != nil:
		panic(invalid(decl.Pos, "%s is defined twice", decl.Name).WithHint("the first definition is on line %d", fn.decl.Pos.Line))
	case fn.decl.Entry != decl.Entry, !decl.Entry && !fn.signature.matches(m.newSignature(decl.Signature, nil)):
		panic(invalid(decl.Pos, "%s does not match its declaration on line %d", decl.Name, fn.decl.Pos.Line))
	case decl.Body != nil:
		m.adopt(fn, decl)
	}
}

// adopt makes decl the declaration that fn goes by.
func (m *module) adopt(fn *function, decl *syntax.Func) {
	if !decl.Entry {
		fn.signature = m.newSignature(decl.Signature, findParameterUses(decl.Body))
	}
	if fn.decl = decl; decl.Body == nil {
		return
	}
	fn.ssa = ssa.NewFunc(decl.Name)
	fn.ssa.Pos = m.inModule(decl.Pos)
	if decl.Entry {
		fn.kernel = &ssa.Kernel{Name: decl.Name, Func: fn.ssa, Pos: fn.ssa.Pos}
	} else {
		fn.signature.describe(fn.ssa)
	}
}

func (m *module) declareAlias(alias *syntax.Alias) {
	name := lookupAs[*function](m.globals, alias.Name.Pos, alias.Name.Text, "a function")
	target := lookupAs[*function](m.globals, alias.Target.Pos, alias.Target.Text, "a function")
	if name.ssa != nil || name.decl.Entry || target.decl.Entry || !name.signature.matches(target.signature) {
		panic(invalid(alias.Pos, "%s cannot be an alias of %s", alias.Name.Text, alias.Target.Text).
			WithHint("an alias is a device function with no body and the signature of its target"))
	}
	m.globals.symbols[alias.Name.Text] = target
}

// findCallTargets finds the functions whose address is taken: all that an indirect call or a launch can reach.
func (m *module) findCallTargets() {
	note := func(ref *syntax.Ref) {
		if fn, ok := m.globals.symbols[ref.Name].(*function); ok {
			fn.isTaken = true
		}
	}
	m.eachUnit(func() {
		for _, decl := range m.file.Decls {
			switch decl := decl.(type) {
			case *syntax.Var:
				syntax.VisitRefs(decl, note)
			case *syntax.Func:
				for stmt := range syntax.Statements(decl.Body) {
					visitValues(stmt, note)
				}
			}
		}
	})
	m.callTargets = slices.DeleteFunc(slices.Clone(m.functions), func(fn *function) bool { return !fn.isTaken || fn.decl.Entry })
}

// visitValues visits the names in a statement, other than the function that it calls.
func visitValues(stmt syntax.Stmt, visit func(*syntax.Ref)) {
	in, ok := stmt.(*syntax.Instr)
	if !ok || in.Opcode != "call" {
		syntax.VisitRefs(stmt, visit)
		return
	}
	for _, operand := range in.Operands {
		if _, isName := operand.(*syntax.Ref); !isName {
			syntax.VisitRefs(operand, visit)
		}
	}
}

// addressOfFunction returns what a pointer to fn holds. Whoever has a kernel's may launch it.
func (m *module) addressOfFunction(fn *function, use *syntax.Ref) int64 {
	if fn.decl.Entry && fn.kernel == nil {
		panic(unsupported(use.Pos, "the kernel %s, which this module declares but does not define", use.Name).WithHint(linkAdvice))
	}
	if fn.kernel != nil {
		m.use(fn.part)
		fn.kernel.Address = fn.address
	}
	return fn.address + use.Offset
}

// enterFunction gives the parameters of a device function their values.
func (b *body) enterFunction() {
	args := b.wrapAll(b.fn.ssa.Params)
	for _, f := range b.fn.signature.params {
		switch sym := b.declareFormal(f).(type) {
		case *parameter:
			b.scatter(sym, f, args)
		case *register:
			for i, cell := range sym.cells {
				b.build.Write(cell, args[i].Value)
			}
		}
		args = args[len(f.pieces):]
	}
	for _, f := range b.fn.signature.results {
		b.results = append(b.results, b.declareFormal(f))
	}
}

func (b *body) declareFormal(f *formal) symbol {
	if !f.isRegister() {
		return b.declareParameter(f)
	}
	b.declareRegisters(f.decl)
	return b.scope.own(f.decl.Name)
}

// leave returns from a device function, or ends the thread in a kernel.
func (b *body) leave() {
	if b.kernel != nil {
		b.build.Exit()
		return
	}
	var results []*ssa.Value
	for i, sym := range b.results {
		switch sym := sym.(type) {
		case *parameter:
			results = append(results, unwrap(b.gather(sym, b.fn.signature.results[i]))...)
		case *register:
			for _, cell := range sym.cells {
				results = append(results, b.build.Read(cell))
			}
		}
	}
	b.build.Return(results...)
}
