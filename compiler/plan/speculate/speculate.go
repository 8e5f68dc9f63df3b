// Package speculate gives a phase a faster body for the groups in which its indices are regular.
//
// A quotient, a remainder or a clamp of a thread's index follows a constant step in nearly every group. Where it
// depends only on where the thread is, a guard can test that before the group does anything:
//
//	                                x = rem i, width; first = lanezero x
//	x = rem i, width          =>    if !alllanes (x == first+lane) return
//	load a[x]                       load a[first+lane]
package speculate

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/plan/group"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// guess says that a varying value rises by step in each lane.
type guess struct {
	value *ssa.Value
	step  int64
}

// Run returns the faster body, or nil unless there are guesses that spare some gathers.
func Run(a *group.Analysis, simplify func(*ssa.Func)) *ssa.Func {
	if a.Lanes == 1 || a.Flat || a.Multiple < a.Lanes || a.Gathers() == 0 {
		return nil
	}
	guesses := findGuesses(a)
	if len(guesses) == 0 {
		return nil
	}
	clone := a.Source.Cloned()
	g := group.NewGuard(clone.Into)
	lane := g.OpImm(ssa.OpAnd, g.Special(ssa.TidX), int64(a.Lanes-1))
	for _, guess := range guesses {
		v, steps := clone.Value(guess.value), lane
		if v.Type == ssa.I64 {
			steps = g.Convert(ssa.OpZExt, ssa.I64, lane)
		}
		actual := g.Compute(v)
		regular := g.Op(ssa.OpAdd, g.Emit(ssa.OpLaneZero, v.Type, 0, nil, actual), g.OpImm(ssa.OpMul, steps, guess.step))
		g.Require(g.Op(ssa.OpEq, actual, regular))
		v.ReplaceWith(regular)
	}
	g.Close()
	if simplify(g.Func); group.Analyse(g.Func, a.Group).Gathers() >= a.Gathers() {
		return nil
	}
	return g.Func
}

func findGuesses(a *group.Analysis) (guesses []guess) {
	upFront, wanted := a.UpFront(), make([]bool, a.Source.ValueCount())
	for v := range a.Source.Values {
		if v.Access() != nil {
			group.MarkOperands(wanted, v.Address(), func(x *ssa.Value) bool { return x.Type.IsInt() && (x.IsPure() || x.Op == ssa.OpPhi) })
		}
	}
	isRegular := func(v *ssa.Value) (step int64, ok bool) {
		return a.LikelyStep(v, 2*a.Lanes) // it must hold for most of a couple of groups
	}
	for v := range a.Source.Values {
		if !upFront[v.ID] || !wanted[v.ID] || !a.Shape(v).Varying || keepsSteps(v) {
			continue
		}
		moves := slices.ContainsFunc(v.Args, func(arg *ssa.Value) bool {
			step, ok := isRegular(arg)
			return step != 0 || !ok
		})
		if step, ok := isRegular(v); ok && moves {
			guesses = append(guesses, guess{v, step})
		}
	}
	return guesses
}

// keepsSteps reports whether v is regular once its operands are, so that it needs no guess of its own.
func keepsSteps(v *ssa.Value) bool {
	return v.Op == ssa.OpAdd || v.Op == ssa.OpSub || v.Op == ssa.OpOr || v.Op == ssa.OpMul || v.Op == ssa.OpShl || v.Has(ssa.Converts)
}
