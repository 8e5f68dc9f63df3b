package widen

// While a group spins, other blocks get a turn, but the other threads of its own block do not. That is
// right if they have nothing to write before the next barrier, where they would wait for the spinner
// anyway. Grid-wide barriers, locks held by a block and look-back scans are all like that: the first
// thread or the first warp waits on behalf of the rest.

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/plan/split"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// spinsOnOwnBlock returns the OpYield of a loop in phase that may wait for a thread which v does not let run, or nil.
// A loop that spans phases is no concern, since every thread takes part in each trip.
func (v *Version) spinsOnOwnBlock(in Input, phase *split.Phase) *ssa.Value {
	f := phase.Func
	if !f.Holds(isYield) {
		return nil
	}
	loops := analysis.FindLoops(f)
	isSpin := func(x *ssa.Value) bool { return isYield(x) && loops.Of(x.Block) != nil }
	spin := f.Find(isSpin)
	if spin == nil || phase.Loose {
		return spin
	}
	// idleFrom reports whether threads neither spin nor write if a coordinate of theirs is at least so much.
	idleFrom := func(axis ssa.Special, least int64) bool {
		return !slices.ContainsFunc(analysis.VisitedFrom(f, axis, least), func(b *ssa.Block) bool {
			return holdsWrite(b) || slices.ContainsFunc(b.Values, isSpin)
		})
	}
	byFirstWarp := phase.NeedsWarp() && idleFrom(ssa.TidX, ssa.WarpSize) && !trialGroup(in, *v, phase, ssa.WarpSize).strandsWriters()
	if !byFirstWarp && !idleFrom(ssa.TidX, 1) {
		return spin
	}
	for i, axis := range []ssa.Special{ssa.TidY, ssa.TidZ} {
		if size := in.Required[1+i]; size != 1 && !idleFrom(axis, 1) {
			if v.OneRow = true; size > 1 {
				return spin
			}
		}
	}
	return nil
}

// strandsWriters reports whether lanes that wait while others spin may have something to write.
func (g *group) strandsWriters() bool {
	var waiting analysis.Places
	for v := range g.source.Values {
		if isYield(v) {
			waiting = waiting.With(g.Waiting(v.Block)...)
		}
	}
	ahead := g.Reachable(waiting)
	return slices.ContainsFunc(g.Blocks, func(b *ssa.Block) bool { return ahead[b.ID] && holdsWrite(b) })
}

func isYield(v *ssa.Value) bool { return v.Op == ssa.OpYield }

func holdsWrite(b *ssa.Block) bool { return slices.ContainsFunc(b.Values, isWrite) }

// isWrite reports whether v may change what another thread can read.
func isWrite(v *ssa.Value) bool {
	if access := v.Access(); access != nil {
		return v.Op != ssa.OpLoad && access.Space != ssa.Local
	}
	return v.Op == ssa.OpCall || v.Op == ssa.OpIntrinsic
}

// yield gives other blocks a turn.
func (g *group) yield() {
	callee := ssa.NewBuilder(ssa.NewFunc("callOut"))
	callee.Emit(ssa.OpYield, ssa.Void, 0, nil)
	callee.Return()
	callee.Finish()
	g.leave(callee.Func)
}
