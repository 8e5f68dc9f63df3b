package plan

import "github.com/ptxgo/ptxgo/compiler/ssa"

// MarkDeferrable marks the atomic additions that other workers need not see until the launch is over.
// That is so if nothing uses their results, and the kernel neither orders its accesses for other blocks nor waits for them.
// It must follow AddTurns. Floats are left out, since their partial sums would round as no order of the additions does.
func (k *Kernel) MarkDeferrable() {
	k.beforeSplit(func(f *ssa.Func) {
		if f.Holds(mayOrderBlocks) {
			return
		}
		uses := f.UseCounts()
		for v := range f.Values {
			if v.Op != ssa.OpAtomic || uses[v.ID] > 0 {
				continue
			}
			if a := v.Access(); a.Atomic == ssa.AtomicAdd && v.Type.IsInt() && a.Space == ssa.Global && a.Scope < ssa.SystemScope {
				v.OwnAccess().Deferrable = true
			}
		}
	})
}

func mayOrderBlocks(v *ssa.Value) bool {
	if access := v.Access(); access != nil {
		return access.Order > ssa.Relaxed
	}
	switch v.Op {
	case ssa.OpFence, ssa.OpCall, ssa.OpIntrinsic, ssa.OpWait, ssa.OpYield:
		return true
	}
	return v.Op == ssa.OpBarrier && v.Int == ssa.GridBarrier
}
