package lower

import (
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
)

// body is the state of lowering one kernel or device function.
type body struct {
	module *module
	fn     *function
	build  *ssa.Builder
	scope  *scope

	kernel     *ssa.Kernel // nil in a device function
	results    []symbol    // the registers and parameters that a device function returns
	charged    int         // how much of the function the module's budget has paid for
	isTooLarge bool        // it has been refused for that, so the rest is skipped
	registers  int64       // how many are declared
	carry      *ssa.Variable
	flushed    map[flushedValue]bool // values that are known not to be subnormal
	offsets    []sharedUse           // a kernel's own shared variables, whose places are settled last
	run        groupRun
}

func (m *module) lowerBody(fn *function) {
	b := &body{
		module: m, fn: fn, build: ssa.NewBuilder(fn.ssa), scope: newScope(m.globals),
		carry: &ssa.Variable{Type: ssa.Pred, Name: "carry"}, flushed: map[flushedValue]bool{},
	}
	b.build.Pos = fn.ssa.Pos
	if fn.decl.Entry {
		b.enterKernel()
	} else {
		b.enterFunction()
	}
	b.block(fn.decl.Body.Whole())
	m.try(b.finishRun)
	b.build.Pos = m.inModule(fn.decl.Body.End)
	b.leave()
	if fn.log.Len() > 0 {
		return
	}
	if fn.decl.Entry {
		b.finishKernel()
	} else {
		m.out.Funcs = append(m.out.Funcs, fn.ssa)
	}
	b.build.Finish()
}

func (b *body) block(block *syntax.Block) {
	b.scope = newScope(b.scope)
	for _, stmt := range block.Stmts {
		b.module.try(func() { b.declareLabel(stmt) })
	}
	uses := lazyParameterUses(block)
	for _, stmt := range block.Stmts {
		if !b.isTooLarge {
			b.module.try(func() { b.statement(stmt, uses) })
		}
	}
	b.scope = b.scope.outer
}

// declareLabel enters the names that may be used before the statement that defines them.
func (b *body) declareLabel(stmt syntax.Stmt) {
	switch stmt := stmt.(type) {
	case *syntax.Label:
		block := b.fn.ssa.NewBlock()
		block.Name = stmt.Text
		b.scope.declare(stmt.Pos, stmt.Text, &label{block})
	case *syntax.Targets:
		b.scope.declare(stmt.Pos, stmt.Text, &targetList{Targets: stmt, scope: b.scope})
	case *syntax.Prototype:
		b.scope.declare(stmt.Pos, stmt.Text, b.module.newSignature(stmt.Signature, nil))
	}
}

func (b *body) statement(stmt syntax.Stmt, uses func() parameterUses) {
	switch stmt := stmt.(type) {
	case *syntax.Instr:
		b.finishRunBefore(stmt)
		b.instruction(stmt)
		b.charge(stmt.Pos)
	case *syntax.Block:
		b.block(stmt)
	case *syntax.Label:
		b.finishRun()
		if l, ok := b.scope.own(stmt.Text).(*label); ok {
			b.build.Continue(l.block)
		}
	case *syntax.Var:
		b.declare(stmt, uses)
	}
}

func (b *body) declare(decl *syntax.Var, uses func() parameterUses) {
	if decl.Space.Text == "reg" {
		b.declareRegisters(decl)
		return
	}
	for _, one := range spellOut(decl) {
		if decl.Space.Text == "param" {
			b.declareParameter(b.module.newFormal(one, uses()))
		} else {
			b.declareVariable(one)
		}
	}
}

func (b *body) declareRegisters(decl *syntax.Var) {
	t := registerType(decl)
	if b.registers += min(either(decl.IsRange, decl.Count, 1), MaxRegisters+1); b.registers > MaxRegisters {
		b.registers = 0
		b.fn.log.Add(unsupported(decl.Pos, "more than %d registers in one function", MaxRegisters))
	}
	if decl.IsRange {
		b.scope.declareRange(decl)
	} else {
		b.scope.declare(decl.Pos, decl.Name, newRegister(decl.Name, t, decl.Vector))
	}
}

func registerType(decl *syntax.Var) *scalarType {
	t := declaredType(decl)
	switch {
	case len(decl.Dims) > 0:
		panic(invalid(decl.Pos, "the register %s cannot be an array", decl.Name).WithHint("use .local memory"))
	case decl.Init != nil:
		panic(invalid(decl.Pos, "the register %s cannot have an initialiser", decl.Name).WithHint("set it with mov"))
	case decl.Vector > 4:
		panic(unsupported(decl.Pos, "the register %s has more than four elements", decl.Name))
	}
	return t
}

func (b *body) wrap(v *ssa.Value) value { return value{v, b.build} }

func (b *body) wrapAll(raw []*ssa.Value) []value {
	values := make([]value, len(raw))
	for i, v := range raw {
		values[i] = b.wrap(v)
	}
	return values
}

func (b *body) int(t ssa.Type, n int64) value { return b.wrap(b.build.Int(t, n)) }

func (b *body) word(n int64) value { return b.int(ssa.I32, n) }

func (b *body) truth(holds bool) value { return b.int(ssa.Pred, either[int64](holds, 1, 0)) }

func (b *body) special(s ssa.Special) value { return b.wrap(b.build.Special(s)) }

// emit appends an operation that is not arithmetic.
func (b *body) emit(op ssa.Op, t ssa.Type, immediate int64, args ...value) value {
	return b.wrap(b.build.Emit(op, t, immediate, nil, unwrap(args)...))
}

func (b *body) intrinsic(intrinsic *ssa.Intrinsic, args ...value) []value {
	return b.wrapAll(b.build.Intrinsic(intrinsic, unwrap(args)...))
}

func (b *body) when(condition value, then func()) { b.build.When(condition.Value, then) }

// repeat builds a loop that runs step until it returns true.
func (b *body) repeat(step func() (done value)) {
	top := b.build.NewBlock()
	b.build.Continue(top)
	b.build.Unless(step().Value, top)
}

// temporary is a variable of an expansion that has branches.
type temporary struct {
	cell  *ssa.Variable
	build *ssa.Builder
}

func newTemporary(initial value) temporary {
	t := temporary{&ssa.Variable{Type: initial.Type}, initial.b}
	t.set(initial)
	return t
}

func (t temporary) get() value  { return value{t.build.Read(t.cell), t.build} }
func (t temporary) set(v value) { t.build.Write(t.cell, v.Value) }

// skipOn gives a home to whatever follows an instruction that never falls through.
func (b *body) skipOn() { b.build.Block = b.fn.ssa.NewBlock() }

func (b *body) trap(reason ssa.Trap) {
	b.emit(ssa.OpTrap, ssa.Void, int64(reason))
	b.abort()
}

// abort ends the thread after an operation that faults.
func (b *body) abort() {
	b.build.Block.Cold = b.build.Block != b.fn.ssa.Entry()
	b.build.Exit()
	b.skipOn()
}

// faultIf calls an intrinsic that faults, if the condition holds.
func (b *body) faultIf(condition value, fault *ssa.Intrinsic, args ...value) {
	b.when(condition, func() {
		b.intrinsic(fault, args...)
		b.abort()
	})
}
