package arm64

import (
	"fmt"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/gen/backend"
	"github.com/ptxgo/ptxgo/gen/regalloc"
)

// selector gives every operation instructions of its own, even one that its users fold into theirs.
// Dead code removal then drops those whose result nothing reads.
type selector struct {
	*function
	*backend.Cursor

	// By value ID.
	values   []operand // where it is
	inverses []operand // where its complement is, if that is what the machine computes

	floating map[floatingKey]operand
	shared   map[derivation]operand // of the current block
}

// derivation names something that is computed once in a block, however many operations need it.
type derivation struct {
	what string
	from operand
	n    int64
}

func selectInstructions(g *backend.Graph, w *backend.Writer) backend.Printer {
	n := g.Source.ValueCount()
	s := &selector{
		function: &function{Graph: g, remats: map[*regalloc.Value][]line{}, branches: map[*regalloc.Block]conditionCode{}},
		Cursor:   backend.NewCursor(g.Source),
		values:   make([]operand, n), inverses: make([]operand, n),
		floating: map[floatingKey]operand{}, shared: map[derivation]operand{},
	}
	g.Fill(s.selectBlock, func(v *ssa.Value) *regalloc.Value { return s.reg(v).value })
	return &printer{function: s.function, Writer: w}
}

func (s *selector) selectBlock(b *ssa.Block, block *regalloc.Block) {
	clear(s.shared)
	for v := range s.Walk(b, block) {
		s.values[v.ID] = s.selectValue(v)
	}
	if b.Kind == ssa.If {
		s.branches[block] = s.branchOn(s.condition(b.Controls[0]))
	}
}

func (s *selector) selectValue(v *ssa.Value) operand {
	switch {
	case v.Op == ssa.OpPhi:
		return s.newValue(v.Type, regalloc.Computed)
	case v.Op == ssa.OpCall:
		s.Call(v, s.emit(nil))
		return operand{}
	case v.Op.Has(ssa.Reads|ssa.Writes) && v.Op != ssa.OpCallOut && v.Op != ssa.OpCallOutResult, v.Op == ssa.OpPrefetch:
		return s.access(v)
	case !v.Op.Has(ssa.Arithmetic):
		return s.lanesOp(v)
	case !ssa.InLanes(v.Op, v.Rounding()):
		panic(unsupported(v))
	case v.Op == ssa.OpSelect && v.Type.IsVector():
		return s.blend(v)
	case v.Op == ssa.OpSelect:
		return s.choose(v)
	case v.Op.Has(ssa.Converts) && v.Type.IsVector():
		return s.vectorConversion(v)
	case v.Op.Has(ssa.Converts):
		return s.scalarConversion(v)
	case v.Op.Has(ssa.Compares) && v.Type.IsVector():
		return s.vectorCompare(v)
	case v.Op.Has(ssa.Compares):
		return s.materialise(s.comparison(v))
	case v.Type.IsFloat():
		return s.floatOp(v)
	case v.Type.IsVector():
		return s.vectorOp(v)
	}
	return s.scalarOp(v)
}

func unsupported(v *ssa.Value) string {
	return fmt.Sprintf("arm64: no instruction for %s of type %s, from line %d", v.Op, v.Type, v.Pos.Line)
}

// reg returns the operand that holds v.
func (s *selector) reg(v *ssa.Value) operand {
	if !s.values[v.ID].exists() {
		s.values[v.ID] = s.floatingValue(v)
	}
	return s.values[v.ID]
}

// arg is reg for an operand that is only read, and so may be the frame's own register.
func (s *selector) arg(v *ssa.Value) operand {
	if v.Op == ssa.OpFrame {
		return fixed(frameReg)
	}
	return s.reg(v)
}

// orZero is reg for an operand that may be the zero register.
func (s *selector) orZero(v *ssa.Value) operand {
	if v.IsConst(0) && classOf(v.Type) == general {
		return fixed("ZR")
	}
	return s.reg(v)
}

// share returns what compute gives, which depends on from and n alone, and calls it once in a block.
func (s *selector) share(what string, from operand, n int64, compute func() operand) operand {
	key := derivation{what, from, n}
	if !s.shared[key].exists() {
		s.shared[key] = compute()
	}
	return s.shared[key]
}

func (s *selector) newValue(t ssa.Type, kind regalloc.Kind) operand {
	return operand{value: s.NewValue(classOf(t), sizeOf(t), kind)}
}

// op emits one line, whose last operand is its result.
func (s *selector) op(t ssa.Type, name string, args ...operand) operand {
	return s.define(t, asm(name, append(args[:len(args):len(args)], result)...))
}

// lanewise emits an instruction whose registers all have one arrangement.
func (s *selector) lanewise(name string, lanes arrangement, args ...operand) operand {
	return s.define(words, asm(name, arranged(lanes, append(args[:len(args):len(args)], result))...))
}

// binary emits a op b.
func (s *selector) binary(name string, lanes arrangement, a, b operand) operand {
	return s.lanewise(name, lanes, b, a)
}

// accumulate is lanewise for an instruction whose result replaces target.
func (s *selector) accumulate(name string, lanes arrangement, target operand, args ...operand) operand {
	return s.define(words, asm(name, arranged(lanes, append(args[:len(args):len(args)], target.overwritten()))...))
}

// resize emits an instruction whose result has another arrangement than its operands.
func (s *selector) resize(name string, from, to arrangement, args ...operand) operand {
	return s.define(words, asm(name, append(arranged(from, args), result.as(to))...))
}

func arranged(lanes arrangement, args []operand) []operand {
	all := make([]operand, len(args), len(args)+1)
	for i, o := range args {
		if all[i] = o; o.kind != literal && !o.asVector {
			all[i] = o.as(lanes)
		}
	}
	return all
}

// define emits lines that compute a value of type t.
func (s *selector) define(t ssa.Type, lines ...line) operand {
	def := s.newValue(t, regalloc.Computed)
	s.emit(lines).Def.Value = def.value
	return def
}

// effect emits lines that are never removed.
func (s *selector) effect(lines ...line) { s.emit(lines).SideEffect = true }

// emit adds an instruction whose uses are the values in its lines, in order.
func (s *selector) emit(lines []line) *regalloc.Instr {
	in := &regalloc.Instr{Code: len(s.instructions)}
	use := func(o operand) {
		if o.value != nil {
			in.Uses = append(in.Uses, regalloc.Operand{Value: o.value, Tied: o.tied})
		}
	}
	for _, l := range lines {
		for _, o := range l.args {
			if use(o); o.kind == memory {
				use(o.address.base)
				use(o.address.index)
			}
		}
	}
	s.instructions = append(s.instructions, instruction{lines: lines, ptxLine: s.Line()})
	return s.Add(in)
}
