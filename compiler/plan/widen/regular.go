package widen

// This file finds out, as the kernel runs, which vectors of an index need no gather after all.

import (
	"github.com/ptxgo/ptxgo/compiler/plan/split"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// regularity is a guess at the distance from each lane of a place to the next, and the test of it.
type regularity struct {
	bytes  int64
	strays *ssa.Value // the lanes that are not so far from the first of their vector, or that may not be read
}

// guessRegularity sets p.guess from the integer source, each unit of which is worth so many bytes.
// index is p's index plus anything uniform, and readable, if not nil, says which lanes are in bounds.
func (g *group) guessRegularity(p *place, source *ssa.Value, bytes int64, index, readable []*ssa.Value) {
	if step, ok := g.likelyStep(source); ok && step >= 0 && step*bytes <= split.CacheLine {
		g.expect(p, step*bytes, index, readable)
	}
}

func (g *group) expect(p *place, bytes int64, index, readable []*ssa.Value) {
	if bytes%p.scale != 0 {
		return
	}
	steps := g.pattern(index[0].Type, func(lane int) uint64 { return uint64(int64(lane) * bytes / p.scale) })
	regular := g.maskBits(g.each(index, func(_ int, x *ssa.Value) *ssa.Value {
		return g.Op(ssa.OpEq, x, g.Op(ssa.OpAdd, g.mix(x, x, func(int) int { return 0 }), steps))
	}))
	if readable != nil {
		regular = g.Op(ssa.OpAnd, regular, g.maskBits(readable))
	}
	p.guess = &regularity{bytes, g.otherLanes(regular)}
}

func (p *place) likelySteps(bytes int) bool { return p.guess != nil && p.guess.bytes == int64(bytes) }

// lanesOfVector returns the lanes that vector i of an index holds.
func (g *group) lanesOfVector(i int) *ssa.Value {
	count := g.perVector(ssa.I32)
	return g.Int(ssa.I32, (1<<count-1)<<(i*count))
}

// likelyStep guesses the step from each lane to the next that a varying integer has in most vectors.
// An index that is clamped, taken modulo a width or carried out of a divergent loop keeps its stride
// almost everywhere, and a quotient seldom changes.
func (g *group) likelyStep(v *ssa.Value) (step int64, ok bool) {
	budget := 64
	var guess func(v *ssa.Value) (int64, bool)
	guess = func(v *ssa.Value) (int64, bool) {
		if budget--; budget < 0 || !v.Type.IsInt() {
			return 0, false
		}
		if shape := g.Shape(v); !shape.Varying {
			return v.Type.Signed(shape.Offset(1)), true
		}
		switch v.Op {
		case ssa.OpPhi, ssa.OpSExt, ssa.OpZExt, ssa.OpTrunc:
			return guess(v.Args[0])
		case ssa.OpSelect:
			if step, ok := guess(v.Args[1]); !ok || step != 0 {
				return step, ok
			}
			return guess(v.Args[2])
		case ssa.OpSpecial:
			return 1, true
		}
		if !v.Op.Has(ssa.Arithmetic) || len(v.Args) != 2 {
			return 0, false
		}
		a, okA := guess(v.Args[0])
		b, okB := guess(v.Args[1])
		step, ok := combineSteps(v, a, b)
		return step, ok && okA && okB
	}
	return guess(v)
}

func combineSteps(v *ssa.Value, a, b int64) (step int64, ok bool) {
	c, constant := v.Args[1].Const()
	switch v.Op {
	case ssa.OpAdd, ssa.OpOr, ssa.OpMinS, ssa.OpMinU, ssa.OpMaxS, ssa.OpMaxU:
		return a + b, true
	case ssa.OpSub:
		return a - b, true
	case ssa.OpAnd, ssa.OpRemS, ssa.OpRemU:
		return a, b == 0
	case ssa.OpDivS, ssa.OpDivU, ssa.OpMulHiS, ssa.OpMulHiU, ssa.OpShrS, ssa.OpShrU:
		return 0, true
	case ssa.OpMul:
		if constant {
			return a * v.Type.Signed(c), true
		}
	case ssa.OpShl:
		if constant {
			return a << c, true
		}
	}
	return 0, a == 0 && b == 0
}
