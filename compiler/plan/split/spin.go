package split

// While a thread spins in a phase, other blocks get a turn, but the other threads of its own block do not.
// That is right if they have nothing to write before the next barrier, where they would wait for the
// spinner anyway. Grid-wide barriers, locks held by a block and look-back scans are all like that: the
// first thread or the first warp waits on behalf of the rest.

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Spin says which threads may spin or write, in a phase that has a loop that may spin.
type Spin struct {
	Yield    *ssa.Value // of the first such loop
	Leaders  int        // at most so many at the start of a row: 1, a warp, or a whole block
	EveryRow bool       // and not just those of the first row
}

// SpinIn returns nil if no loop within p may spin. A loop that spans phases is no concern, since every thread takes part in each trip.
func (k *Kernel) SpinIn(p *Phase) *Spin {
	if !p.Func.Holds(IsYield) {
		return nil
	}
	loops := analysis.FindLoops(p.Func)
	isSpin := func(v *ssa.Value) bool { return IsYield(v) && loops.Of(v.Block) != nil }
	spin := &Spin{Yield: p.Func.Find(isSpin), Leaders: ssa.MaxBlockThreads}
	if spin.Yield == nil {
		return nil
	}
	actFrom := func(axis ssa.Special, least int) bool {
		return p.loose || slices.ContainsFunc(analysis.VisitedFrom(p.Func, axis, int64(least)), func(b *ssa.Block) bool {
			return Writes(b) || slices.ContainsFunc(b.Values, isSpin)
		})
	}
	for _, leaders := range []int{ssa.WarpSize, 1} {
		if !actFrom(ssa.TidX, leaders) {
			spin.Leaders = leaders
		}
	}
	spin.EveryRow = k.Required[1] != 1 && actFrom(ssa.TidY, 1) || k.Required[2] != 1 && actFrom(ssa.TidZ, 1)
	return spin
}

// mayStall reports whether a thread may spin for ever in p if the threads run one at a time.
func (k *Kernel) mayStall(p *Phase) bool {
	spin := k.SpinIn(p)
	return spin != nil && (spin.Leaders > 1 || spin.EveryRow || p.NeedsWarp())
}

// IsYield reports whether v ends a trip round a loop that may spin.
func IsYield(v *ssa.Value) bool { return v.Op == ssa.OpYield }

// Writes reports whether b may change what another thread can read.
func Writes(b *ssa.Block) bool {
	return slices.ContainsFunc(b.Values, func(v *ssa.Value) bool {
		if access := v.Access(); access != nil {
			return v.Op != ssa.OpLoad && access.Space != ssa.Local
		}
		return v.Op == ssa.OpCall || v.Op == ssa.OpIntrinsic
	})
}
