package golang

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Checks, look-ups, .ftz and the fused multiply-add of float32 can each be printed as a call, or with their
// common path apart, as a branch. That is faster, since a call spills every register. But the time that
// Go takes over a function grows with the square of its branches, so they go to the deepest loops first.

const (
	maxFastPaths = 512 // in one function
	maxFlushings = 256 // in one module, since a library built for fast math has them everywhere

	// Go inlines arith.FMA32 unless the caller has over 5,000 nodes. This errs toward thinking that it has.
	bigFunction = 4000
)

// chooseFastPaths returns, by value ID, which values get their common path printed, in a module of so many kernels.
func chooseFastPaths(fn *ssa.Func, nest *analysis.Loops, kernels int) []bool {
	nodes := 0
	for v := range fn.Values {
		nodes += estimateNodes(v)
	}
	chosen := make([]bool, fn.ValueCount())
	choose := func(most int, isWanted func(*ssa.Value) bool) {
		wanted := slices.DeleteFunc(slices.Collect(fn.Values), func(v *ssa.Value) bool { return !isWanted(v) })
		slices.SortStableFunc(wanted, func(a, b *ssa.Value) int { return nest.Depth(b.Block) - nest.Depth(a.Block) })
		for _, v := range wanted[:min(len(wanted), most)] {
			chosen[v.ID] = true
		}
	}
	choose(maxFastPaths, func(v *ssa.Value) bool {
		return v.Op == ssa.OpCheck || isLocated(v) && !isNarrowAtomic(v) || isFMA32(v) && mayTie(v) && nodes > bigFunction
	})
	choose(maxFlushings/max(kernels, 1), func(v *ssa.Value) bool { return v.Rounding() == ssa.Flushing })
	return chosen
}

func estimateNodes(v *ssa.Value) int {
	switch {
	case v.Op == ssa.OpCheck:
		return 40
	case v.Access() != nil && !isRaw(v.Access()):
		return 30
	case v.Op == ssa.OpLocate:
		return 20
	}
	return 4 * size(v)
}

func isLocated(v *ssa.Value) bool { return v.Access() != nil && v.Args[0].Op == ssa.OpLocate }

func isFMA32(v *ssa.Value) bool {
	return v.Op == ssa.OpFMA && v.Type == ssa.F32 && v.Rounding() == ssa.Nearest
}
