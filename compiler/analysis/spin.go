package analysis

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Observers returns, for each loop of f in which a thread can see what other running threads do, a value by which it can.
// No other loop can be waiting for them. observes says whether a callee holds such a value, or a fence.
func Observers(f *ssa.Func, loops *Loops, observes func(*ssa.Func) bool) map[*Loop]*ssa.Value {
	if len(loops.All) == 0 {
		return nil
	}
	uses, observers := f.UseCounts(), map[*Loop]*ssa.Value{}
	for _, loop := range loops.All {
		// A plain load behind a fence is a race, but a common way to wait.
		fenced := loop.Holds(func(v *ssa.Value) bool { return v.Op == ssa.OpFence })
		for v := range loop.Values {
			if v.Op == ssa.OpCall && (fenced || observes(v.Aux.(*ssa.Func))) || uses[v.ID] > 0 && (Observes(v) || fenced && MayRace(v)) {
				observers[loop] = v
				break
			}
		}
	}
	return observers
}

// EndsAlone returns a test of whether a loop of f is sure to end whatever other threads do, because the
// number of its trips is settled before it starts. Flow and Influence say what f must be like.
func EndsAlone(f *ssa.Func, loops *Loops) func(*Loop) bool {
	in := newInfluence(f, loops)
	return func(loop *Loop) bool {
		blocks := in.span(loop)
		in.forget(blocks) // an earlier loop may have left threads waiting here
		defer in.forget(blocks)
		in.spread(blocks, func(v *ssa.Value) bool { return v.Has(ssa.Reads|ssa.SyncsWarp) && !isConstantLoad(v) })
		return len(in.Waiting(loop.Header)) == 0 && slices.ContainsFunc(loop.Blocks, func(b *ssa.Block) bool {
			return slices.ContainsFunc(b.Succs, func(to *ssa.Block) bool { return !loops.Contains(loop, to) && !Traps(to) })
		})
	}
}

func isConstantLoad(v *ssa.Value) bool {
	return v.Op == ssa.OpLoad && (v.Access().ReadOnly || v.Access().Space >= ssa.Constant)
}

// MayRace reports whether v is a load from where other threads may write.
func MayRace(v *ssa.Value) bool {
	return v.Op == ssa.OpLoad && !isConstantLoad(v) && v.Access().Space != ssa.Local
}

// Observes reports whether v's result is sure to show what another running thread has done.
func Observes(v *ssa.Value) bool {
	switch v.Op {
	case ssa.OpAtomic:
		return true
	case ssa.OpLoad:
		return v.Access().IsOrdered() && v.Access().Space != ssa.Local
	case ssa.OpIntrinsic:
		return v.Aux.(*ssa.Intrinsic).Observes
	}
	return false
}

// IsLockstep reports whether v may be a volatile access to shared memory, which orders a converged warp.
func IsLockstep(v *ssa.Value) bool {
	access := v.Access()
	return access != nil && access.Order == ssa.Volatile && (access.Space == ssa.Shared || access.Space == ssa.Generic)
}
