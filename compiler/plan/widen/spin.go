package widen

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/plan/split"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// spinsOnOwnBlock returns the OpYield of a loop in phase that may wait for a thread which v does not let run, or nil.
func (v *Version) spinsOnOwnBlock(in Input, phase *split.Phase) *ssa.Value {
	spin := in.Kernel.SpinIn(phase)
	if spin == nil {
		return nil
	}
	inOneGroup := spin.Leaders == 1 ||
		spin.Leaders == ssa.WarpSize && phase.NeedsWarp() && !trialGroup(in, *v, phase, ssa.WarpSize).strandsWriters()
	if required := in.Kernel.Required; !inOneGroup || spin.EveryRow && required[1]*required[2] > 1 {
		return spin.Yield
	}
	v.OneRow = v.OneRow || spin.EveryRow
	return nil
}

// strandsWriters reports whether lanes that wait while others spin may have something to write.
func (g *group) strandsWriters() bool {
	var waiting analysis.Places
	for v := range g.source.Values {
		if split.IsYield(v) {
			waiting = waiting.With(g.Waiting(v.Block)...)
		}
	}
	ahead := g.Reachable(waiting)
	return slices.ContainsFunc(g.Blocks, func(b *ssa.Block) bool { return ahead[b.ID] && split.Writes(b) })
}

// yield gives other blocks a turn.
func (g *group) yield() {
	callee := ssa.NewBuilder(ssa.NewFunc("callOut"))
	callee.Emit(ssa.OpYield, ssa.Void, 0, nil)
	callee.Return()
	callee.Finish()
	g.leave(callee.Func)
}
