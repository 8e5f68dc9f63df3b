package analysis_test

import (
	"math/rand/v2"
	"testing"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// TestFactsHold runs random programs with branches and loops, and holds what the analyses claim against the numbers.
func TestFactsHold(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	sharper := 0
	for range 2500 {
		f := newProgram(rng)
		limits := []analysis.BlockLimits{{}, {MaxThreads: 96}, {Required: [3]int{48, 2, 1}}}[rng.IntN(3)]
		plain, paths, dom := analysis.FindFacts(f), analysis.FindPathFacts(f, limits), f.Dominators()
		for range 3 {
			run(f, rng, limits, func(b *ssa.Block, values []uint64) {
				for at := b; at != nil; at = dom.Parent(at) {
					for _, v := range at.Values {
						if !v.Type.IsInt() {
							continue
						}
						anywhere, here := plain.Of(v), paths.At(v, b)
						if x := values[v.ID]; !allows(anywhere, v.Type, x) || !allows(here, v.Type, x) {
							t.Fatalf("in %s a value of %s is %#x, against %+v and %+v, with %+v in\n%s", b, v.Op, x, anywhere, here, limits, f.Text())
						}
						if here != anywhere {
							sharper++
						}
					}
				}
			})
		}
	}
	if sharper < 10_000 {
		t.Errorf("branches and limits said more only %d times", sharper)
	}
}

func allows(k analysis.Fact, t ssa.Type, x uint64) bool {
	least, greatest := k.Unsigned()
	return x&k.Must == k.Must && x&^k.May == 0 && k.Min <= t.Signed(x) && t.Signed(x) <= k.Max && least <= x && x <= greatest &&
		(!k.Aligned(2, 4) || x%4 == 2)
}

func TestLoopCounters(t *testing.T) {
	for _, test := range []ssa.Op{ssa.OpLtS, ssa.OpLtU, ssa.OpNe} {
		b := ssa.NewBuilder(ssa.NewFunc("count"))
		i, body, after := &ssa.Variable{Type: ssa.I32}, b.NewBlock(), b.NewBlock()
		b.Write(i, b.Int(ssa.I32, 0))
		b.Continue(body)
		offset := b.OpImm(ssa.OpShl, b.Read(i), 2)
		b.Write(i, b.OpImm(ssa.OpAdd, b.Read(i), 4))
		b.If(b.OpImm(test, b.Read(i), 64), body, after)
		b.Block = after
		b.Return(offset)
		b.Finish()
		if k := analysis.FindPathFacts(b.Func, analysis.BlockLimits{}).At(offset, body); k.Min != 0 || k.Max != 240 || !k.Aligned(0, 16) {
			t.Errorf("with the test %s, the offset is %+v, want a multiple of 16 from 0 to 240", test, k)
		}
	}
}

type program struct {
	*ssa.Builder
	rng       *rand.Rand
	variables []*ssa.Variable
}

func newProgram(rng *rand.Rand) *ssa.Func {
	p := &program{Builder: ssa.NewBuilder(ssa.NewFunc("program")), rng: rng}
	for _, first := range []*ssa.Value{
		p.Func.NewParam(ssa.I32, ""), p.Special(ssa.TidX), p.Special(ssa.ThreadIndex), p.constant(ssa.I32), p.Func.NewParam(ssa.I64, ""), p.constant(ssa.I64),
	} {
		x := &ssa.Variable{Type: first.Type}
		p.variables = append(p.variables, x)
		p.Write(x, first)
	}
	p.statements(3)
	var results []*ssa.Value
	for _, x := range p.variables {
		results = append(results, p.Read(x))
	}
	p.Return(results...)
	p.Finish()
	return p.Func
}

func awkward(rng *rand.Rand) uint64 {
	centres := []int64{0, 0, 0, 4, 16, 32, 64, 1 << 16, 1 << 31, -1 << 31, 1 << 32, 1 << 62, -1 << 63}
	return uint64(centres[rng.IntN(len(centres))] + rng.Int64N(2)*(rng.Int64N(9)-4))
}

func (p *program) constant(t ssa.Type) *ssa.Value { return p.Func.Const(t, awkward(p.rng)) }

func (p *program) variable() *ssa.Variable { return p.variables[p.rng.IntN(len(p.variables))] }

func (p *program) operand(t ssa.Type) *ssa.Value {
	switch x := p.Read(p.variable()); {
	case p.rng.IntN(2) == 0:
		return p.constant(t)
	case x.Type == t:
		return x
	case t == ssa.I32:
		return p.Convert(ssa.OpTrunc, t, x)
	default:
		return p.Convert(ssa.OpSExt+ssa.Op(p.rng.IntN(2)), t, x)
	}
}

func (p *program) compare(x *ssa.Value) *ssa.Value {
	args := []*ssa.Value{x, p.operand(x.Type)}
	first := p.rng.IntN(2)
	return p.Op(ssa.OpEq+ssa.Op(p.rng.IntN(6)), args[first], args[1-first])
}

func (p *program) condition() *ssa.Value {
	switch op := ssa.OpAnd + ssa.Op(p.rng.IntN(10)); {
	case op == ssa.OpNot:
		return p.Op(op, p.condition())
	case op < ssa.OpNot:
		return p.Op(op, p.condition(), p.condition())
	}
	return p.compare(p.Read(p.variable()))
}

func (p *program) statements(depth int) {
	for range 1 + p.rng.IntN(4) {
		switch x := p.variable(); p.rng.IntN(3 + 3*min(depth, 1)) {
		case 3, 4:
			p.When(p.condition(), func() { p.statements(depth - 1) })
		case 5:
			head, after := p.NewBlock(), p.NewBlock()
			p.Continue(head)
			if p.rng.IntN(3) == 0 {
				p.Unless(p.condition(), after)
			}
			p.statements(depth - 1)
			p.Write(x, p.OpImm(ssa.OpAdd, p.Read(x), p.rng.Int64N(9)-4))
			p.If(p.compare(p.Read(x)), head, after)
			p.Block = after
		default:
			p.Write(x, p.arithmetic(x.Type))
		}
	}
}

func (p *program) arithmetic(t ssa.Type) *ssa.Value {
	switch op := ssa.OpAdd + ssa.Op(p.rng.IntN(int(ssa.OpLeadingZeros-ssa.OpAdd+2))); {
	case op > ssa.OpLeadingZeros:
		return p.Op(ssa.OpSelect, p.condition(), p.operand(t), p.operand(t))
	case op.Arity() == 1:
		return p.Op(op, p.operand(t))
	case op.Has(ssa.Shifts):
		return p.Op(op, p.operand(t), p.operand(ssa.I32))
	default:
		return p.Op(op, p.operand(t), p.operand(t))
	}
}

// run interprets the first blocks of one thread, and shows visit the values, by ID, at the end of each.
func run(f *ssa.Func, rng *rand.Rand, limits analysis.BlockLimits, visit func(*ssa.Block, []uint64)) {
	values := make([]uint64, f.ValueCount())
	for _, param := range f.Params {
		values[param.ID] = awkward(rng) & param.Type.Ones()
	}
	read := func(args ...*ssa.Value) (numbers []uint64) {
		for _, arg := range args {
			if arg.Op == ssa.OpConst {
				values[arg.ID] = uint64(arg.Int)
			}
			numbers = append(numbers, values[arg.ID])
		}
		return numbers
	}
	threads, width := uint64(ssa.MaxBlockThreads), uint64(ssa.MaxBlockThreads)
	if limits != (analysis.BlockLimits{}) {
		threads, width = 96, uint64(max(limits.Required[0], limits.MaxThreads))
	}
	index := min(rng.Uint64N(threads+threads/4), threads-1)
	var from *ssa.Block
	for b, steps := f.Entry(), 0; steps < 60; steps++ {
		var arriving []*ssa.Value
		for _, phi := range b.Phis() {
			arriving = append(arriving, phi.Args[b.PredIndex(from)])
		}
		phis := read(arriving...)
		for i, v := range b.Values {
			switch {
			case v.Op == ssa.OpPhi:
				values[v.ID] = phis[i]
			case v.IsSpecial(ssa.TidX):
				values[v.ID] = index % width
			case v.IsSpecial(ssa.ThreadIndex):
				values[v.ID] = index
			default:
				values[v.ID] = ssa.Eval(v.Op, v.Type, v.Args[0].Type, ssa.Nearest, read(v.Args...)...)
			}
		}
		visit(b, values)
		switch from = b; {
		case b.Kind == ssa.Return:
			return
		case b.Kind == ssa.If && read(b.Controls...)[0] == 0:
			b = b.Succs[1]
		default:
			b = b.Succs[0]
		}
	}
}
