package widen

// This file gives a phase a second, faster body for the groups in which its indices are regular.
//
// A thread's row and column, found by dividing its index, are not a uniform value and a stride, and
// nor is a clamped neighbour: but in nearly every group they happen to be. Since they depend only on
// where the thread is, a group can find that out before it does anything, and choose its body.

import (
	"math"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// trend is how an integer that a group can compute up front is expected to change from lane to lane.
type trend struct {
	slope float64
	exact bool // by just the slope, given the guesses so far
}

// guess says that a varying value rises by step in each lane.
type guess struct {
	value *ssa.Value
	step  int64
}

// speculator finds the guesses for a group.
type speculator struct {
	*group
	trends  map[*ssa.Value]trend
	guesses []guess
	fast    *group // the phase, given that they hold
}

// speculate emits a test and the faster body, if there is one, and leaves the builder where the test has failed.
// It returns the empty block to which that body leads, or nil.
func (g *group) speculate() *ssa.Block {
	s := g.fasterBody()
	if s == nil {
		return nil
	}
	otherwise := g.NewBlock()
	step := g.Step
	step.Args = slices.Concat(step.Args, s.test(otherwise))
	s.fast.begin(step)
	s.fast.linearise(s.threadsInStep())
	end := g.NewBlock()
	g.Jump(end)
	g.Block = otherwise
	return end
}

// fasterBody returns nil unless there are guesses that spare some gathers.
func (g *group) fasterBody() *speculator {
	if g.Lanes == 1 || g.Flat || g.Multiple < g.Lanes || g.irregularAccesses() == 0 {
		return nil
	}
	s := &speculator{group: g, trends: map[*ssa.Value]trend{}}
	if s.findGuesses(); len(s.guesses) == 0 {
		return nil
	}
	if s.fast = analyse(g.widener, s.specialised(), g.Lanes); s.fast.irregularAccesses() >= g.irregularAccesses() {
		return nil
	}
	return s
}

func (s *speculator) findGuesses() {
	wanted := s.partsOfAddresses()
	for v := range s.source.Values {
		if !v.IsPure() || slices.ContainsFunc(v.Args, s.isUnknown) {
			continue
		}
		if stride, ok := s.Shape(v).Stride(v.Type); ok {
			s.trends[v] = trend{float64(stride), true}
		} else if !v.Type.IsInt() || !v.Op.Has(ssa.Arithmetic) {
			s.trends[v] = trend{slope: math.NaN()}
		} else if t, guessed := s.trendOf(v); guessed && wanted[v.ID] && s.Shape(v).Varying {
			s.trends[v], s.guesses = trend{t.slope, true}, append(s.guesses, guess{v, int64(t.slope)})
		} else {
			s.trends[v] = t
		}
	}
}

func (s *speculator) isUnknown(v *ssa.Value) bool {
	_, known := s.trends[v]
	return !known && v.Block != nil
}

func (s *speculator) trend(v *ssa.Value) trend {
	if v.Block == nil {
		return trend{exact: true}
	}
	return s.trends[v]
}

// trendOf returns the trend of arithmetic, and whether it is worth guessing that it holds exactly.
func (s *speculator) trendOf(v *ssa.Value) (_ trend, guessed bool) {
	flat := trend{exact: true}
	if !slices.ContainsFunc(v.Args, func(arg *ssa.Value) bool { return s.trend(arg) != flat }) {
		return flat, false
	}
	if v.Op == ssa.OpSelect {
		return likelier(s.trend(v.Args[1]), s.trend(v.Args[2]))
	}
	a, b := s.trend(v.Args[0]), s.trend(v.Args[len(v.Args)-1])
	c, constant := v.Args[len(v.Args)-1].Const()
	// It has to stay put, or clear of wrapping, for most of a couple of groups.
	reach := math.Abs(a.slope) * float64(2*s.Lanes)
	switch v.Op {
	case ssa.OpSExt, ssa.OpZExt, ssa.OpTrunc:
		return a, false
	case ssa.OpAdd:
		return trend{a.slope + b.slope, a.exact && b.exact}, false
	case ssa.OpSub:
		return trend{a.slope - b.slope, a.exact && b.exact}, false
	case ssa.OpMinS, ssa.OpMinU, ssa.OpMaxS, ssa.OpMaxU:
		return likelier(a, b)
	case ssa.OpDivS, ssa.OpDivU:
		if a.exact && b == flat && (!constant || float64(c) >= reach) {
			return trend{}, true
		}
	case ssa.OpRemS, ssa.OpRemU, ssa.OpAnd:
		if a.exact && b == flat && (!constant || float64(c)+1 >= reach && (v.Op != ssa.OpAnd || c&(c+1) == 0)) {
			return trend{slope: a.slope}, true
		}
	}
	if constant {
		return s.scaledTrend(v, a, c)
	}
	return trend{slope: math.NaN()}, false
}

// scaledTrend follows a multiplication or a shift by a constant. Compilers divide by those too.
func (s *speculator) scaledTrend(v *ssa.Value, a trend, c uint64) (_ trend, guessed bool) {
	switch whole := math.Ldexp(1, v.Type.Bits()); v.Op {
	case ssa.OpMul:
		return trend{a.slope * float64(v.Type.Signed(c)), a.exact}, false
	case ssa.OpShl:
		return trend{math.Ldexp(a.slope, int(min(c, 64))), a.exact}, false
	case ssa.OpMulHiS:
		a.slope *= float64(v.Type.Signed(c)) / whole
	case ssa.OpMulHiU:
		a.slope *= float64(c) / whole
	case ssa.OpShrS, ssa.OpShrU:
		a.slope = math.Ldexp(a.slope, -int(min(c, 64)))
	default:
		return trend{slope: math.NaN()}, false
	}
	if math.Abs(a.slope)*float64(2*s.Lanes) <= 1 {
		return trend{}, true
	}
	return trend{slope: a.slope}, false
}

// likelier returns the trend of a choice between an index and a bound, or between two indices.
func likelier(a, b trend) (_ trend, guessed bool) {
	if a.slope == 0 {
		a, b = b, a
	}
	if !a.exact || !b.exact || a.slope == 0 || b.slope != 0 && b.slope != a.slope {
		return trend{slope: math.NaN()}, false
	}
	return trend{slope: a.slope}, true
}

// partsOfAddresses returns, by ID, the integers from which addresses are computed.
func (g *group) partsOfAddresses() []bool {
	marked := make([]bool, g.source.ValueCount())
	for v := range g.source.Values {
		if v.Access() != nil {
			markOperands(marked, v.Address(), func(x *ssa.Value) bool { return x.Type.IsInt() && (x.IsPure() || x.Op == ssa.OpPhi) })
		}
	}
	return marked
}

func (g *group) irregularAccesses() (count int) {
	for v := range g.source.Values {
		if v.Access() != nil && g.Shape(v.Address()).Varying && (v.Address().Type == ssa.I32 || g.offsets(g.decompose(v.Address())) == nil) {
			count++
		}
	}
	return count
}

// specialised returns a copy of the source that takes lane 0 of each guessed value as a parameter.
func (s *speculator) specialised() *ssa.Func {
	clone := s.source.Cloned()
	f := clone.Into
	f.Entry().SplitAt(0)
	b := ssa.NewBuilder(f)
	lane := b.OpImm(ssa.OpAnd, b.Special(ssa.TidX), int64(s.Lanes-1))
	for _, guess := range s.guesses {
		steps := lane
		if guess.value.Type == ssa.I64 {
			steps = b.Convert(ssa.OpZExt, ssa.I64, lane)
		}
		first := f.NewParam(guess.value.Type, guess.value.Name)
		clone.Value(guess.value).ReplaceWith(b.Op(ssa.OpAdd, first, b.OpImm(ssa.OpMul, steps, guess.step)))
	}
	f.Tidy()
	s.Tune(f)
	return f
}

// test computes the guessed values, leaves for otherwise unless they are as guessed, and returns their lanes 0.
func (s *speculator) test(otherwise *ssa.Block) (firsts []*ssa.Value) {
	for _, guess := range s.guesses {
		s.computeUpFront(guess.value)
		vectors := s.vectors(guess.value)
		first := s.Emit(ssa.OpLane, guess.value.Type, 0, nil, vectors[0])
		expected := s.spread(first, strided(s.Lanes, guess.step))
		s.Unless(s.holdsForActive(s.each(vectors, func(i int, x *ssa.Value) *ssa.Value { return s.Op(ssa.OpEq, x, expected[i]) })), otherwise)
		firsts = append(firsts, first)
	}
	return firsts
}
