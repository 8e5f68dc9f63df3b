package vectorise

// Go cannot preempt assembly, so the function pays for its work from a budget, and calls out when that runs out.

import (
	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/plan/split"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/runtime/callout"
)

// startPhase pays for a phase's threads in advance, unless it is long enough to pay for each step.
func (z *vectoriser) startPhase(phase *split.Phase) {
	const usualThreads, leastSteps = 256, 32
	lanes := z.version.Steps[phase].Lanes
	steps := max(usualThreads/lanes, leastSteps)
	if cost := duration(phase.Func.Blocks, lanes); cost < longPhase {
		z.spend(steps * cost)
	}
}

const longPhase = 1000

// payForLoop pays on an edge to a loop's header: for all of a short loop as it starts, and else for each trip as it ends.
func (w *widener) payForLoop(loop *analysis.Loop, goesRound bool) {
	const longLoop = callout.Budget / 16
	cost := duration(loop.Blocks, w.Lanes)
	trips, isCounted := w.MostTrips(loop)
	if isShort := isCounted && trips <= longLoop/int64(cost); isShort && !goesRound {
		w.spend(int(trips) * cost)
	} else if !isShort && goesRound {
		w.spend(cost)
	}
}

// spend calls out if the budget has run out.
func (z *vectoriser) spend(cost int) {
	z.Rarely(z.Emit(ssa.OpSpend, ssa.Pred, int64(cost), nil), func() { z.Emit(ssa.OpCallOut, ssa.Void, ssa.OutOfBudget, nil) })
}

// duration estimates the time that one pass over blocks takes, in simple instructions.
func duration(blocks []*ssa.Block, lanes int) int {
	total := len(blocks)
	for _, b := range blocks {
		for _, v := range b.Values {
			total += slowness(v)
		}
	}
	return total * (1 + lanes/8)
}

func slowness(v *ssa.Value) int {
	switch v.Op {
	case ssa.OpAtomic, ssa.OpDivS, ssa.OpDivU, ssa.OpRemS, ssa.OpRemU, ssa.OpMatch, ssa.OpFence:
		return 64
	case ssa.OpFDiv, ssa.OpFSqrt, ssa.OpLocate:
		return 8
	}
	return 1
}
