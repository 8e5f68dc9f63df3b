package opt

import (
	"math"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// interval bounds the numbers that a float can be, and says whether it can be NaN instead.
type interval struct {
	low, high float64
	nan       bool
}

var anyFloat = interval{math.Inf(-1), math.Inf(1), true}

func (r interval) magnitude() float64 { return max(-r.low, r.high) }

func (r interval) finite() bool { return !r.nan && !math.IsInf(r.magnitude(), 0) }

func (r interval) negated() interval { return interval{-r.high, -r.low, r.nan} }

// intervalOf bounds v by the last few operations that led to it.
func intervalOf(facts *analysis.Facts, v *ssa.Value) interval { return intervalWithin(facts, v, 6) }

func intervalWithin(facts *analysis.Facts, v *ssa.Value, depth int) interval {
	if x := floatConst(v); !math.IsNaN(x) {
		return interval{low: x, high: x}
	}
	if depth == 0 {
		return anyFloat
	}
	arg := func(i int) interval { return intervalWithin(facts, v.Args[i], depth-1) }
	if v.Flushes() {
		return intervalFrom(facts, v, func(i int) interval { return arg(i).flushed() }).flushed()
	}
	return intervalFrom(facts, v, arg)
}

// flushed widens r to the zeros that its subnormals may become.
func (r interval) flushed() interval {
	if r.low <= ssa.LeastNormal {
		r.low = min(r.low, 0)
	}
	if r.high >= -ssa.LeastNormal {
		r.high = max(r.high, 0)
	}
	return r
}

// intervalFrom bounds v by the bounds of its operands.
func intervalFrom(facts *analysis.Facts, v *ssa.Value, arg func(i int) interval) interval {
	switch v.Op {
	case ssa.OpSToF:
		k := facts.Of(v.Args[0])
		return interval{low: float64(k.Min), high: float64(k.Max)}.rounded()
	case ssa.OpUToF:
		return interval{high: 0x1p64}
	case ssa.OpFExt, ssa.OpSplat, ssa.OpFlush:
		return arg(0)
	case ssa.OpFNeg:
		return arg(0).negated()
	case ssa.OpFAbs:
		a := arg(0)
		return interval{max(0, a.low, -a.high), a.magnitude(), a.nan}
	case ssa.OpFRound:
		a := arg(0)
		return interval{math.Floor(a.low), math.Ceil(a.high), a.nan}
	case ssa.OpFMin:
		return lesser(arg(0), arg(1))
	case ssa.OpFMax:
		return lesser(arg(0).negated(), arg(1).negated()).negated()
	case ssa.OpSelect:
		a, b := arg(1).given(v.Args[1], v.Args[0], true), arg(2).given(v.Args[2], v.Args[0], false)
		return interval{min(a.low, b.low), max(a.high, b.high), a.nan || b.nan}
	case ssa.OpFAdd:
		return arg(0).plus(arg(1)).rounded()
	case ssa.OpFSub:
		return arg(0).plus(arg(1).negated()).rounded()
	case ssa.OpFMul:
		return arg(0).times(arg(1)).rounded()
	case ssa.OpFMA:
		return arg(0).times(arg(1)).rounded().plus(arg(2)).rounded()
	}
	return anyFloat
}

// given narrows r, the range of x, by the outcome of a compare of x with a constant.
func (r interval) given(x, cond *ssa.Value, holds bool) interval {
	if cond.Op != ssa.OpFLt && cond.Op != ssa.OpFLe || otherOperand(cond, cond.Op, x) == nil {
		return r
	}
	switch bound := floatConst(otherOperand(cond, cond.Op, x)); {
	case math.IsNaN(bound):
	case holds == (x == cond.Args[0]):
		r.low, r.high = min(r.low, bound), min(r.high, bound)
	default:
		r.low, r.high = max(r.low, bound), max(r.high, bound)
	}
	r.nan = r.nan && !holds
	return r
}

// lesser bounds an OpFMin, which gives one operand where the other is NaN.
func lesser(a, b interval) interval {
	r := interval{min(a.low, b.low), min(a.high, b.high), a.nan && b.nan}
	if a.nan {
		r.high = max(r.high, b.high)
	}
	if b.nan {
		r.high = max(r.high, a.high)
	}
	return r
}

func (r interval) plus(other interval) interval {
	if !r.finite() || !other.finite() {
		return anyFloat
	}
	return interval{low: r.low + other.low, high: r.high + other.high}
}

func (r interval) times(other interval) interval {
	if !r.finite() || !other.finite() {
		return anyFloat
	}
	a, b, c, d := r.low*other.low, r.low*other.high, r.high*other.low, r.high*other.high
	return interval{low: min(a, b, c, d), high: max(a, b, c, d)}
}

// rounded widens r to the floats on either side of it, which allows for rounding in any type and direction.
func (r interval) rounded() interval {
	if r.magnitude() >= math.MaxFloat32 {
		return anyFloat
	}
	low, high := math.Nextafter32(float32(r.low), float32(math.Inf(-1))), math.Nextafter32(float32(r.high), float32(math.Inf(1)))
	return interval{float64(low), float64(high), r.nan}
}
