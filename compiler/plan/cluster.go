package plan

import (
	"github.com/ptxgo/ptxgo/compiler/plan/split"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/runtime/board"
)

// clusterSync arrives and waits for a whole block. No thread of the block has yet to come, so
// the runtime can set the block aside in the middle of a phase.
var clusterSync = &ssa.Intrinsic{Method: "ClusterSync"}

// gatherAtClusterWaits returns f, or a copy in which the block arrives at the cluster's barrier only once all its threads
// wait there. The copy does the same as f if they come together, which split goes on to prove, and no loop waits in between.
func gatherAtClusterWaits(f *ssa.Func) *ssa.Func {
	if !f.Holds(func(v *ssa.Value) bool { return v.WaitsFor(board.ClusterWait) }) || f.Holds(split.IsYield) {
		return f
	}
	f = f.Clone()
	ssa.Expand(f, func(b *ssa.Builder, v *ssa.Value) {
		switch {
		case v.WaitsFor(board.ClusterWait):
			b.Emit(ssa.OpBarrier, ssa.Void, ssa.ImposedBarrier, nil)
			b.Intrinsic(clusterSync)
		case !v.WaitsFor(board.ClusterArrive):
			b.Block.Append(v)
		}
	})
	return f
}
