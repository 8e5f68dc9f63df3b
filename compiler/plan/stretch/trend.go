package stretch

// This file finds how values change from each thread to the next. The shapes of the lanes plan cannot serve here:
// they have constant steps, and hold for a whole group. These steps may be parameters, and hold only until
// an index wraps, is clamped or passes what it is compared with, where the stretch is then made to end.

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

type kind uint8

const (
	irregular kind = iota
	steady         // the same throughout a stretch
	linear         // the same step from each thread to the next, which wraps like any sum
)

// trend is what can be made true of a value, by keeping stretches short enough.
type trend struct {
	kind kind
	step int64 // of a linear value, or 0 if it is no constant
}

// course is a value of the phase, as values of the block function.
type course struct{ first, step *ssa.Value }

// trends holds tables by value ID.
type trends struct {
	facts   *analysis.Facts
	all     []trend
	courses []course      // of the values that the stretch has been cut to suit
	whole   map[wrap]bool // the ends that it stops at
}

// leastLength is the length of stretch that repays its start. No value is followed that would always cut it shorter.
const leastLength = 16

func findTrends(f *ssa.Func) trends {
	t := trends{analysis.FindFacts(f), make([]trend, f.ValueCount()), make([]course, f.ValueCount()), map[wrap]bool{}}
	for v := range f.Values {
		t.all[v.ID] = t.findTrend(v)
	}
	return t
}

func (t *trends) isSteady(v *ssa.Value) bool { return t.trendOf(v).kind == steady }

func (t *trends) trendOf(v *ssa.Value) trend {
	if v.Block == nil {
		return trend{kind: steady}
	}
	return t.all[v.ID]
}

func (t *trends) findTrend(v *ssa.Value) trend {
	is := func(k kind) func(*ssa.Value) bool {
		return func(arg *ssa.Value) bool { return t.trendOf(arg).kind == k }
	}
	switch {
	case v.IsSpecial(ssa.TidX), v.IsSpecial(ssa.ThreadIndex), v.IsSpecial(ssa.LaneID):
		return trend{linear, 1}
	case !v.IsPure() || slices.ContainsFunc(v.Args, is(irregular)):
		return trend{}
	case !slices.ContainsFunc(v.Args, is(linear)):
		return trend{kind: steady}
	case v.Op == ssa.OpSelect:
		return trend{kind: linear}
	}
	x, y := t.trendOf(v.Args[0]), t.trendOf(v.Args[len(v.Args)-1])
	stepping := func(step int64) trend {
		if x.kind == linear && x.step == 0 || y.kind == linear && y.step == 0 {
			step = 0
		}
		return trend{linear, v.Type.Signed(uint64(step))}
	}
	constant, isConstant := v.Args[len(v.Args)-1].Const()
	if !isConstant {
		constant = 0
	}
	switch oneMoves := x.kind != y.kind; {
	case t.isSum(v):
		return stepping(x.step + y.step)
	case v.Op == ssa.OpSub:
		return stepping(x.step - y.step)
	case v.Op == ssa.OpNot:
		return stepping(-x.step)
	case v.Op == ssa.OpTrunc:
		return stepping(x.step)
	case v.Op == ssa.OpMul && oneMoves:
		return stepping(x.step * int64(constant))
	case v.Op == ssa.OpShl && isConstant:
		return stepping(x.step << constant)
	case v.Op == ssa.OpShl && y.kind == steady:
		return stepping(0)
	case max(x.step, -x.step, y.step, -y.step) > 1<<24: // a hash, which wraps all the time
	case v.Op == ssa.OpSExt, v.Op == ssa.OpZExt:
		return stepping(x.step)
	case v.Has(ssa.Compares) && oneMoves:
		return trend{kind: steady}
	case isClamp(v) && oneMoves:
		return stepping(0)
	default:
		if period, keepsLow := periodOf(v); x.step != 0 && period/uint64(max(x.step, -x.step)) >= leastLength {
			if keepsLow {
				return x
			}
			return trend{kind: steady}
		}
	}
	return trend{}
}

func (t *trends) isSum(v *ssa.Value) bool {
	return v.Op == ssa.OpAdd || v.Op == ssa.OpOr && t.facts.Of(v.Args[0]).May&t.facts.Of(v.Args[1]).May == 0
}

func isClamp(v *ssa.Value) bool { return v.Op >= ssa.OpMinS && v.Op <= ssa.OpMaxU }

// periodOf returns the power of two below which v keeps all the bits of its first operand or drops them all, or 0.
func periodOf(v *ssa.Value) (period uint64, keepsLow bool) {
	if len(v.Args) != 2 {
		return 0, false
	}
	switch c, ok := v.Args[1].Const(); {
	case ok && (v.Op == ssa.OpShrS || v.Op == ssa.OpShrU) && c < uint64(v.Type.Bits()):
		return 1 << c, false
	case ok && v.Op == ssa.OpAnd && c&1 == 0:
		return c & -c, false
	case ok && v.Op == ssa.OpAnd:
		return ^c & (c + 1), true
	}
	return 0, false
}

// follow emits the course of v, which is not irregular, and ends the stretch where v would leave it.
func (s *Splitter) follow(v *ssa.Value) course {
	switch {
	case v.Op == ssa.OpArg:
		return s.still(s.row.Args[v.Int])
	case v.Block == nil:
		return s.still(s.Func.Import(v))
	case s.courses[v.ID].first == nil:
		s.courses[v.ID] = s.findCourse(v)
	}
	return s.courses[v.ID]
}

func (s *Splitter) still(v *ssa.Value) course { return course{v, s.Func.Const(v.Type, 0)} }

func (s *Splitter) findCourse(v *ssa.Value) course {
	t := s.trendOf(v)
	if v.Op == ssa.OpSpecial && ssa.Special(v.Int).PerThread() {
		c := course{s.row.First(ssa.Special(v.Int)), s.Int(ssa.I32, t.step)}
		if v.IsSpecial(ssa.LaneID) {
			s.stayInPeriod(c, ssa.WarpSize)
		}
		return c
	}
	args, firsts, moves := make([]course, len(v.Args)), make([]*ssa.Value, len(v.Args)), false
	for i, arg := range v.Args {
		args[i] = s.follow(arg)
		firsts[i], moves = args[i].first, moves || s.trendOf(arg).kind == linear
	}
	c := s.still(s.Block.Append(s.Func.NewLike(v, firsts...)))
	if !moves {
		return c
	}
	s.Pos = v.Pos
	if step := s.findStep(v, args); t.step != 0 {
		c.step = s.Int(v.Type, t.step)
	} else if t.kind == linear {
		c.step = step
	}
	return c
}

// findStep returns the step of v, of which some operand is linear. It may return nil if that is a constant.
func (s *Splitter) findStep(v *ssa.Value, args []course) *ssa.Value {
	x, y := args[0], args[len(args)-1]
	moving, fixed, index := x, y.first, v.Args[0]
	if s.isSteady(index) {
		moving, fixed, index = y, x.first, v.Args[len(args)-1]
	}
	switch {
	case s.isSum(v):
		return s.Op(ssa.OpAdd, x.step, y.step)
	case v.Op == ssa.OpSub:
		return s.Op(ssa.OpSub, x.step, y.step)
	case v.Op == ssa.OpNot:
		return s.Op(ssa.OpSub, s.Int(v.Type, 0), x.step)
	case v.Op == ssa.OpTrunc:
		return s.Convert(v.Op, v.Type, x.step)
	case v.Op == ssa.OpMul, v.Op == ssa.OpShl:
		return s.Op(v.Op, moving.step, fixed)
	case v.Op == ssa.OpSelect:
		return s.Op(v.Op, x.first, args[1].step, y.step)
	case v.Op == ssa.OpSExt, v.Op == ssa.OpZExt:
		s.stayWhole(index, x, v.Op == ssa.OpSExt)
		return s.Convert(ssa.OpSExt, v.Type, x.step)
	case v.Has(ssa.Compares):
		s.keepCompare(v.Op, index, moving, fixed, index == v.Args[0])
	case isClamp(v):
		// Where the two are equal, the index may be said to be on either side.
		below := ssa.OpLtU
		if v.Op == ssa.OpMinS || v.Op == ssa.OpMaxS {
			below = ssa.OpLtS
		}
		s.keepCompare(below, index, moving, fixed, true)
		low, high := moving.step, s.Int(v.Type, 0)
		if v.Op == ssa.OpMaxS || v.Op == ssa.OpMaxU {
			low, high = high, low
		}
		return s.Op(ssa.OpSelect, s.Op(below, moving.first, fixed), low, high)
	default:
		period, _ := periodOf(v)
		s.stayInPeriod(x, period)
	}
	return nil
}
