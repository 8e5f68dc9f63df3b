package group

// A thread's row and column, found by dividing its index, are not a uniform value and a stride. Nor is a clamped
// neighbour, or an index that comes out of a divergent loop. But in nearly every group they happen to be.
// This file guesses such steps. Whoever uses a guess tests it as the kernel runs.

import (
	"math"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// trend is how an integer is expected to change from lane to lane.
type trend struct {
	slope float64
	run   float64 // for so many lanes on end; 0 if nothing is known
}

func steady(slope float64) trend { return trend{slope, math.Inf(1)} }

// LikelyStep guesses the step from each lane of v to the next, which holds in most runs of so many lanes.
func (a *Analysis) LikelyStep(v *ssa.Value, lanes int) (step int64, ok bool) {
	if a.trends == nil {
		a.trends = make([]trend, a.Source.ValueCount())
		for v := range a.Source.Values {
			if v.Type.IsInt() && a.Shape(v).Varying {
				a.trends[v.ID] = a.findTrend(v)
			}
		}
	}
	t := a.trend(v)
	return int64(t.slope), t.run >= float64(lanes) && t.slope == math.Trunc(t.slope)
}

// LikelyPatterned reports whether the lanes of v would follow a constant pattern if they had always branched alike.
func (a *Analysis) LikelyPatterned(v *ssa.Value) bool { return a.hopefulOffsets(v) != nil }

func (a *Analysis) hopefulOffsets(v *ssa.Value) []int64 {
	if a.hopeful == nil {
		group := a.Group
		group.Hopeful = true
		a.hopeful = &Analysis{Source: a.Source, Shapes: analysis.FindShapes(a.Source, a.Loops, a.Facts, group)}
	}
	switch {
	case !a.hopeful.Shape(v).Varying:
		return a.hopeful.LaneOffsets(v)
	case v.Type == ssa.I64:
		return a.hopeful.Offsets(a.hopeful.Decompose(v))
	}
	return nil
}

// LikelyOffsets guesses what each lane of v holds beyond lane 0 in most groups, or returns nil.
// It is what they would hold if they had always branched alike, or else what the trend says.
func (a *Analysis) LikelyOffsets(v *ssa.Value) []int64 {
	offsets := a.hopefulOffsets(v)
	if step, ok := a.LikelyStep(v, 2*a.Lanes); ok && offsets == nil { // it must hold for most of a couple of groups
		for lane := range int64(a.Lanes) {
			offsets = append(offsets, lane*step)
		}
	}
	return offsets
}

func (a *Analysis) trend(v *ssa.Value) trend {
	switch shape := a.Shape(v); {
	case shape.Varying:
		return a.trends[v.ID]
	case shape.Offsets == nil:
		return steady(0)
	default:
		t := steady(float64(v.Type.Signed(shape.Offsets[1])))
		for lane, offset := range shape.Offsets {
			if float64(v.Type.Signed(offset)) != t.slope*float64(lane) {
				return trend{t.slope, float64(lane)}
			}
		}
		return t
	}
}

func (a *Analysis) findTrend(v *ssa.Value) trend {
	switch {
	case v.Op == ssa.OpPhi: // what comes round a loop has no trend yet
		if i := slices.IndexFunc(v.Args, func(arg *ssa.Value) bool { return a.trend(arg).run > 0 }); i >= 0 {
			return a.trend(v.Args[i])
		}
	case v.Op == ssa.OpSpecial:
		return steady(1)
	case v.Op == ssa.OpSelect:
		return likelier(a.trend(v.Args[1]), a.trend(v.Args[2]))
	case v.Op == ssa.OpSExt, v.Op == ssa.OpZExt, v.Op == ssa.OpTrunc:
		return a.trend(v.Args[0])
	case v.Op.Has(ssa.Arithmetic) && len(v.Args) == 2:
		return combine(v, a.trend(v.Args[0]), a.trend(v.Args[1]))
	}
	return trend{}
}

// combine returns the trend of a binary operation.
func combine(v *ssa.Value, x, y trend) trend {
	run := min(x.run, y.run)
	c, constant := v.Args[1].Const()
	switch whole := math.Ldexp(1, v.Type.Bits()); {
	case v.Op == ssa.OpAdd, v.Op == ssa.OpOr:
		return trend{x.slope + y.slope, run}
	case v.Op == ssa.OpSub:
		return trend{x.slope - y.slope, run}
	case v.Op >= ssa.OpMinS && v.Op <= ssa.OpMaxU:
		return likelier(x, y)
	case y.slope != 0:
	case constant && v.Op == ssa.OpMul:
		return trend{x.slope * float64(v.Type.Signed(c)), run}
	case constant && v.Op == ssa.OpShl:
		return trend{math.Ldexp(x.slope, int(min(c, 64))), run}
	case constant && v.Op == ssa.OpMulHiS: // compilers divide by these too
		return x.divided(whole / float64(v.Type.Signed(c)))
	case constant && v.Op == ssa.OpMulHiU:
		return x.divided(whole / float64(c))
	case constant && (v.Op == ssa.OpShrS || v.Op == ssa.OpShrU):
		return x.divided(math.Ldexp(1, int(min(c, 64))))
	case constant && (v.Op == ssa.OpDivS || v.Op == ssa.OpDivU):
		return x.divided(float64(c))
	case constant && (v.Op == ssa.OpRemS || v.Op == ssa.OpRemU || v.Op == ssa.OpAnd && c&(c+1) == 0):
		return trend{x.slope, min(run, (float64(c)+1)/math.Abs(x.slope))}
	case v.Op == ssa.OpDivS, v.Op == ssa.OpDivU: // a divisor that is not known is likely to be a width
		return trend{0, run}
	case v.Op == ssa.OpRemS, v.Op == ssa.OpRemU, v.Op == ssa.OpAnd && !constant, x.slope == 0:
		return trend{x.slope, run}
	}
	return trend{}
}

// divided returns the trend of a quotient, which stands still between its steps if those are far apart.
func (t trend) divided(divisor float64) trend {
	const leastRun = 8
	slope, run := t.slope/divisor, t.run*math.Abs(divisor)
	if math.Abs(slope)*leastRun <= 1 {
		return trend{0, min(run, 1/math.Abs(slope))}
	}
	return trend{slope, t.run}
}

// likelier returns the trend of a choice between an index and a bound, or between two indices.
func likelier(x, y trend) trend {
	if x.slope == 0 {
		x, y = y, x
	}
	if y.slope != 0 && y.slope != x.slope {
		return trend{}
	}
	return trend{x.slope, min(x.run, y.run)}
}
