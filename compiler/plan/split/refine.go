package split

// A phase runs its threads, or its groups of lanes, one after another. This file splits a phase again
// where they would have to take turns: at its collectives if their order is known, and otherwise into segments.

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Rows is what may be assumed of the rows of a block.
type Rows uint8

// The assumptions.
const (
	AnyRows    Rows = iota
	WholeWarps      // no warp spans two rows
)

func (rows Rows) warp() analysis.Group {
	if rows == WholeWarps {
		return analysis.Group{Lanes: ssa.WarpSize, Multiple: ssa.WarpSize}
	}
	return analysis.Group{Lanes: ssa.WarpSize, Multiple: 1, Flat: true}
}

// refine adds to rows what k requires of its blocks.
func (k *Kernel) refine(rows Rows) Rows {
	if k.Required[0] > 0 && k.Required[0]%ssa.WarpSize == 0 {
		return WholeWarps
	}
	return rows
}

// Suits reports whether no thread can wait for one that a cut of k, and not the program, holds back.
func (k *Kernel) Suits(rows Rows) bool {
	return !slices.ContainsFunc(k.Phases, func(p *Phase) bool {
		endsLoosely := slices.ContainsFunc(p.next, func(next int) bool { return k.Phases[next].loose })
		return endsLoosely && (p.waits() || k.unsettled(p, rows)&k.beyond(p) != 0)
	})
}

// DependsOnRows reports whether InLanes may find less to split if rows are whole warps.
func (k *Kernel) DependsOnRows() bool {
	return k.refine(AnyRows) == AnyRows && slices.ContainsFunc(k.Phases, func(p *Phase) bool { return p.NeedsWarp() && k.mayStall(p, AnyRows) })
}

// InLanes returns k as groups of lanes can run it, given that it suits such rows.
func (k *Kernel) InLanes(rows Rows) *Kernel {
	return k.splitAgain(func(again *Kernel, p *Phase) *Sequence {
		if !k.mayStall(p, rows) {
			return nil
		}
		return again.schedule(p.Func.Clone(), true, rows)
	})
}

// InLoops returns k as single threads can run it, given that it suits any rows.
func (k *Kernel) InLoops() *Kernel {
	return k.splitAgain(func(again *Kernel, p *Phase) *Sequence {
		if !k.mayStall(p, AnyRows) {
			if !p.NeedsWarp() {
				return nil
			}
			if inner := again.atCollectives(p); inner != nil {
				return inner
			}
		}
		return again.schedule(p.Func.Clone(), false, AnyRows)
	})
}

// splitAgain returns a copy of k in which inner's result runs in place of each phase, unless that is nil.
func (k *Kernel) splitAgain(inner func(again *Kernel, p *Phase) *Sequence) *Kernel {
	again := *k
	again.Phases, again.Variables = slices.Clone(k.Phases), slices.Clone(k.Variables)
	for i, phase := range k.Phases {
		if sequence := inner(&again, phase); sequence != nil {
			outer := *phase
			outer.inner, again.Phases[i] = sequence, &outer
			sequence.Phases[0].heads = phase.heads
		}
	}
	return &again
}

func (k *Kernel) mayStall(p *Phase, rows Rows) bool { return p.waits() || k.unsettled(p, rows) != 0 }

// waits reports whether a thread may wait within p for other warps. A loop that spans phases
// is no concern, since every thread takes part in each trip.
func (p *Phase) waits() bool {
	if !p.Func.Holds(func(v *ssa.Value) bool { return v.Has(ssa.SyncsBlock) }) {
		return false
	}
	loops := analysis.FindLoops(p.Func)
	return p.Func.Holds(func(v *ssa.Value) bool { return v.Has(ssa.SyncsBlock) && (!IsYield(v) || loops.Of(v.Block) != nil) })
}
