package plan

import "github.com/ptxgo/ptxgo/compiler/ssa"

// waitAsBlock is ssa.ClusterWait just after a barrier. No thread of the block has yet to come, so
// the runtime can set the whole block aside in the middle of a phase.
var waitAsBlock = &ssa.Intrinsic{Method: ssa.ClusterWait.Method}

// gatherAtClusterWaits returns f, or a copy in which a barrier of the block precedes each wait for the cluster.
// The copy does the same as f if every thread comes to those barriers together, which split goes on to prove.
func gatherAtClusterWaits(f *ssa.Func) *ssa.Func {
	if !f.Holds(isClusterWait) {
		return f
	}
	f = f.Clone()
	for _, block := range f.Blocks {
		values := block.Values
		block.Values = nil
		for _, v := range values {
			if isClusterWait(v) {
				b := &ssa.Builder{Func: f, Block: block, Pos: v.Pos}
				b.Emit(ssa.OpBarrier, ssa.Void, 0, nil)
				v.Aux = waitAsBlock
			}
			block.Append(v)
		}
	}
	return f
}

func waitsAsBlock(v *ssa.Value) bool { return v.Aux == waitAsBlock }

func isClusterWait(v *ssa.Value) bool { return v.Aux == ssa.ClusterWait }
