package lower

import (
	"iter"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
)

// function is a kernel or a device function.
type function struct {
	decl      *syntax.Func // the definition, if there is one
	signature *signature   // nil for a kernel
	ssa       *ssa.Func    // nil without a definition
	address   int64        // what a pointer to it holds

	callees []*function
	shared  sharedLayout
}

// functionSpacing keeps the low bits of function pointers clear, since C++ member pointers use them.
const functionSpacing = 16

func (m *module) declareFunction(decl *syntax.Func) {
	fn, known := m.globals.own(decl.Name).(*function)
	switch {
	case !known:
		fn = &function{address: int64(len(m.functions)+1) * functionSpacing}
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
	if decl.Body != nil && !decl.Entry {
		m.out.Funcs = append(m.out.Funcs, fn.ssa)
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
	fn.ssa.Pos = decl.Pos
	if !decl.Entry {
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

// reachable returns fn and the functions that it can call, at any depth.
func (fn *function) reachable() []*function {
	found, seen := []*function{fn}, map[*function]bool{fn: true}
	for i := 0; i < len(found); i++ {
		for _, callee := range found[i].callees {
			if !seen[callee] {
				found, seen[callee] = append(found, callee), true
			}
		}
	}
	return found
}

// findCallTargets lists the device functions whose address is taken: all that an indirect call can reach.
func (m *module) findCallTargets() {
	taken := map[symbol]bool{}
	note := func(ref *syntax.Ref) {
		if fn, ok := m.globals.symbols[ref.Name].(*function); ok {
			taken[fn] = true
		}
	}
	for _, decl := range m.file.Decls {
		switch decl := decl.(type) {
		case *syntax.Var:
			visitRefs(decl.Init, note)
		case *syntax.Func:
			for stmt := range statements(decl.Body) {
				visitValues(stmt, note)
			}
		}
	}
	m.callTargets = slices.DeleteFunc(slices.Clone(m.functions), func(fn *function) bool { return !taken[fn] || fn.decl.Entry })
}

// visitValues visits the names in a statement, other than the function that it calls.
func visitValues(stmt syntax.Stmt, visit func(*syntax.Ref)) {
	switch stmt := stmt.(type) {
	case *syntax.Var:
		visitRefs(stmt.Init, visit)
	case *syntax.Instr:
		for _, operand := range stmt.Operands {
			if _, isName := operand.(*syntax.Ref); !isName || stmt.Opcode != "call" {
				visitRefs(operand, visit)
			}
		}
	}
}

func visitRefs(x syntax.Expr, visit func(*syntax.Ref)) {
	var parts []syntax.Expr
	switch x := x.(type) {
	case *syntax.Ref:
		visit(x)
	case *syntax.Masked:
		visit(x.Address)
	case *syntax.Element:
		visit(x.Array)
	case *syntax.Address:
		parts = x.Parts
	case *syntax.Vector:
		parts = x.Elems
	case *syntax.List:
		parts = x.Elems
	}
	for _, part := range parts {
		visitRefs(part, visit)
	}
}

// statements yields what is in a block, which may be nil, and in the blocks inside it.
func statements(block *syntax.Block) iter.Seq[syntax.Stmt] {
	return func(yield func(syntax.Stmt) bool) { yieldStatements(block, yield) }
}

func yieldStatements(block *syntax.Block, yield func(syntax.Stmt) bool) bool {
	return block == nil || !slices.ContainsFunc(block.Stmts, func(stmt syntax.Stmt) bool {
		if inner, ok := stmt.(*syntax.Block); ok {
			return !yieldStatements(inner, yield)
		}
		return !yield(stmt)
	})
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
