// Package speculate gives code a faster copy for the groups in which its indices are regular.
//
// A quotient, a remainder or a clamp of a thread's index follows a constant step in nearly every group, and so does
// an index that has come out of a divergent loop. One test then spares a gather at every access:
//
//	                                x = rem i, width; first = firstlane x-lane
//	x = rem i, width          =>    if !alllanes (x-lane == first) { the general code }
//	load a[x]                       load a[first+lane]
//
// What depends only on where the thread is, is tested for a whole phase. The rest is tested for a loop.
package speculate

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/plan/group"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Body returns a faster body with a guard, or nil unless there are guesses that spare some gathers.
func Body(a *group.Analysis, simplify func(*ssa.Func)) *ssa.Func {
	if a.Flat || !mayGain(a) {
		return nil
	}
	general := a
	a = withNarrowDivisions(a, simplify)
	guesses := upFrontGuesses(a)
	if len(guesses) == 0 {
		return nil
	}
	clone := a.Source.Cloned()
	g := group.NewGuard(clone.Into)
	for _, guess := range guesses {
		v := clone.Value(guess.value)
		regular, holds := guess.test(g.Builder, g.Compute(v))
		g.Require(holds)
		v.ReplaceWith(regular)
	}
	g.Close()
	if simplify(g.Func); gathersOf(g.Func, a) >= general.Gathers(general.Blocks) {
		return nil
	}
	return g.Func
}

// MarkFallback notes that the accesses in blocks now serve only the groups that fail a test. Their neighbours do the prefetching.
func MarkFallback(blocks []*ssa.Block) {
	for _, b := range blocks {
		for _, v := range b.Values {
			if v.Access() != nil {
				marked := v.OwnAccess()
				marked.Fallback, marked.Stream = true, ssa.NoStream
			}
		}
	}
}

func mayGain(a *group.Analysis) bool {
	return a.Lanes > 1 && (a.Flat || a.Multiple >= a.Lanes) && a.Gathers(a.Blocks) > 0
}

func gathersOf(f *ssa.Func, like *group.Analysis) int {
	a := group.Analyse(f, like.Group)
	return a.Gathers(a.Blocks)
}

// partsOfAddresses returns, by ID, the integers from which the addresses in blocks are computed.
func partsOfAddresses(a *group.Analysis, blocks []*ssa.Block) []bool {
	parts := make([]bool, a.Source.ValueCount())
	for _, b := range blocks {
		for _, v := range b.Values {
			if v.Access() != nil {
				group.MarkOperands(parts, v.Address(), func(x *ssa.Value) bool { return x.Type.IsInt() && (x.IsPure() || x.Op == ssa.OpPhi) })
			}
		}
	}
	return parts
}

func upFrontGuesses(a *group.Analysis) (guesses []guess) {
	upFront, wanted := a.UpFront(), partsOfAddresses(a, a.Blocks)
	for v := range a.Source.Values {
		if !upFront[v.ID] || !wanted[v.ID] || !a.Shape(v).Varying || keepsSteps(v) {
			continue
		}
		moves := slices.ContainsFunc(v.Args, func(arg *ssa.Value) bool {
			step, ok := a.LikelyStep(arg, a.Lanes)
			return step != 0 || !ok
		})
		if offsets := a.LikelyOffsets(v); offsets != nil && moves {
			guesses = append(guesses, newGuess(a, v, offsets))
		}
	}
	// An extension might wrap, and would then leave a 64-bit guess that follows from it to be tested in vectors.
	feeds := make([]bool, a.Source.ValueCount())
	for _, g := range guesses {
		group.MarkOperands(feeds, g.value, func(v *ssa.Value) bool { return v.Type == ssa.I64 && a.Shape(v).Varying })
	}
	var all []guess
	for v := range a.Source.Values {
		if len(guesses) > 0 && guesses[0].value == v {
			all, guesses = append(all, guesses[0]), guesses[1:]
		} else if feeds[v.ID] && isExtension(v) {
			if g := newGuess(a, v, nil); g.operand != nil {
				all = append(all, g)
			}
		}
	}
	return all
}

// keepsSteps reports whether v is regular once its operands are, so that it needs no guess of its own.
func keepsSteps(v *ssa.Value) bool {
	return v.Op == ssa.OpAdd || v.Op == ssa.OpSub || v.Op == ssa.OpOr || v.Op == ssa.OpMul || v.Op == ssa.OpShl || v.Has(ssa.Converts)
}
