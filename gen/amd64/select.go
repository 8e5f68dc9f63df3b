package amd64

import (
	"fmt"
	"sync"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/gen/backend"
	"github.com/ptxgo/ptxgo/gen/regalloc"
)

// selector gives every operation instructions of its own, even one that its users fold into theirs.
// Dead code removal then drops those whose result nothing reads.
type selector struct {
	*function
	*backend.Cursor
	facts func() *analysis.Facts // found on first use

	// By value ID.
	addressOnly []bool    // nothing uses it but as part of an address
	values      []operand // where it is
	inverses    []operand // where its complement is, if that is what the machine computes

	floating map[remat]*regalloc.Value

	shared map[derivation]operand   // of the current block
	highs  map[[2]*ssa.Value]ssa.Op // the high products in the current block, by their factors
}

// derivation names something that is computed once in a block, however many operations need it.
type derivation struct {
	what string
	a, b *regalloc.Value
}

func (t *target) selectInstructions(g *backend.Graph, w *backend.Writer) backend.Printer {
	f, n := g.Source, g.Source.ValueCount()
	s := &selector{
		function: &function{
			Graph:        g,
			target:       t,
			instructions: make([]instruction, 0, n),
			remats:       map[*regalloc.Value]remat{},
			branches:     map[*regalloc.Block]conditionCode{},
		},
		facts:  sync.OnceValue(func() *analysis.Facts { return analysis.FindFacts(f) }),
		Cursor: backend.NewCursor(f),
		values: make([]operand, n), inverses: make([]operand, n),
		floating: map[remat]*regalloc.Value{}, shared: map[derivation]operand{}, highs: map[[2]*ssa.Value]ssa.Op{},
	}
	s.findAddressParts(f)
	g.Fill(s.selectBlock, func(v *ssa.Value) *regalloc.Value { return s.reg(v).value })
	return &printer{function: s.function, Writer: w}
}

func (s *selector) selectBlock(b *ssa.Block, block *regalloc.Block) {
	clear(s.shared)
	s.findHighProducts(b)
	for v := range s.Walk(b, block) {
		s.values[v.ID] = s.selectValue(v).held()
	}
	if b.Kind == ssa.If {
		cond := s.condition(b.Controls[0])
		s.effect(cond.test...)
		s.branches[block] = cond.code
	}
}

func (s *selector) selectValue(v *ssa.Value) operand {
	if s.evex() {
		if selected, ok := s.withMaskRegisters(v); ok {
			return selected
		}
	}
	switch {
	case v.Op == ssa.OpPhi:
		return s.newValue(v.Type)
	case v.Op == ssa.OpCall:
		s.Call(v, s.emit(nil))
		return operand{}
	case v.Op.Has(ssa.Reads|ssa.Writes) && v.Op != ssa.OpCallOut && v.Op != ssa.OpCallOutResult, v.Op == ssa.OpPrefetch:
		return s.access(v)
	case !v.Op.Has(ssa.Arithmetic):
		return s.lanesOp(v)
	case v.Op == ssa.OpSelect:
		return s.choose(v)
	case v.Op.Has(ssa.Converts):
		return s.conversion(v)
	case v.Op.Has(ssa.Compares) && !v.Type.IsVector():
		return s.materialise(s.comparison(v))
	case v.Args[0].Type.IsFloat():
		return s.floatOp(v)
	case v.Type.IsVector():
		return s.vectorOp(v)
	}
	return s.scalarOp(v)
}

func unsupported(v *ssa.Value) string {
	return fmt.Sprintf("amd64: no instruction for %s of type %s, from line %d", v.Op, v.Type, v.Pos.Line)
}

// reg returns the operand that holds v.
func (s *selector) reg(v *ssa.Value) operand {
	if !s.values[v.ID].exists() {
		s.values[v.ID] = s.floatingValue(v)
	}
	return s.values[v.ID]
}

// arg is reg for an operand that is read once, and so may be read straight from memory.
func (s *selector) arg(v *ssa.Value) operand {
	o := s.reg(v)
	if v.Op == ssa.OpBitcast && v.Type.IsVector() && s.Uses(v) == 1 {
		v = v.Args[0]
	}
	if s.CanFold(v) && v.Aux.(ssa.Elem).Size() == v.Type.Size() {
		a := s.address(v)
		o.address = &a
	}
	return o
}

// share returns what compute gives, which depends on a and b alone, and calls it once in a block.
func (s *selector) share(what string, a, b operand, compute func() operand) operand {
	key := derivation{what, a.value, b.value}
	if !s.shared[key].exists() {
		s.shared[key] = compute()
	}
	return s.shared[key]
}

func (s *selector) newValue(t ssa.Type) operand {
	return operand{value: s.NewValue(s.classOf(t), s.sizeOf(t), regalloc.Computed)}.sized(s.sizeOf(t))
}

// op emits one line, whose last operand is its result.
func (s *selector) op(t ssa.Type, name string, args ...operand) operand {
	return s.define(t, asm(name, append(append(make([]operand, 0, len(args)+1), args...), result)...))
}

// define emits lines that compute a value of type t.
func (s *selector) define(t ssa.Type, lines ...line) operand {
	def := s.newValue(t)
	s.emit(lines).Def.Value = def.value
	return def
}

// effect emits lines that are never removed.
func (s *selector) effect(lines ...line) { s.emit(lines).SideEffect = true }

// emit adds an instruction whose uses are the values in its lines, in order.
func (s *selector) emit(lines []line) *regalloc.Instr {
	folded, uses := foldLoad(lines), make([]regalloc.Operand, 0, 2*maxOperands)
	for _, l := range lines {
		for _, o := range l.args {
			switch o.kind {
			case virtual:
				uses = append(uses, regalloc.Operand{Value: o.value, Foldable: o.foldable && !folded, Tied: o.tied})
			case memory:
				for _, part := range [...]operand{o.address.base, o.address.index} {
					if part.exists() {
						uses = append(uses, regalloc.Operand{Value: part.value})
					}
				}
			}
		}
	}
	in := &regalloc.Instr{Code: len(s.instructions), Uses: append([]regalloc.Operand(nil), uses...)}
	s.instructions = append(s.instructions, instruction{lines: lines, ptxLine: s.Line()})
	return s.Add(in)
}

// foldLoad turns the first operand that can be read from its address into that address.
func foldLoad(lines []line) bool {
	for _, l := range lines {
		for i, o := range l.args {
			if o.kind == virtual && o.foldable && o.address != nil {
				l.args[i].kind = memory
				return true
			}
		}
	}
	return false
}
