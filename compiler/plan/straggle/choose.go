package straggle

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/plan/group"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// choose returns the outermost loops that gather, and in which what the lanes have loaded decides which of them are active.
func choose(a *group.Analysis) (chosen []*analysis.Loop) {
	for _, b := range a.Blocks {
		if !a.IsHeader(b) || slices.ContainsFunc(chosen, func(outer *analysis.Loop) bool { return a.Contains(outer, b) }) {
			continue
		}
		if loop := a.Of(b); a.Gathers(loop.Blocks) > 0 && canRunAlone(a, loop) && mayBeLong(a, loop) && losesLanesByData(a, loop) {
			chosen = append(chosen, loop)
		}
	}
	return chosen
}

// mayBeLong leaves out loops such as those in which a sine reduces a large argument, which would end before a lane could leave.
func mayBeLong(a *group.Analysis, loop *analysis.Loop) bool {
	const fewTrips = 32
	trips, isCounted := a.MostTrips(loop)
	return !a.IsShort(loop, fewTrips) && (!isCounted || trips > fewTrips)
}

// canRunAlone reports whether a loop ends, is small enough to copy, and has no need of other threads or of places that they have found.
func canRunAlone(a *group.Analysis, loop *analysis.Loop) bool {
	const largest = 1000 // values
	size := 0
	for v := range loop.Values {
		isFoundOutside := len(v.Args) > 0 && v.Args[0].Type == ssa.Ptr && !a.Contains(loop, v.Args[0].Block)
		if size++; size > largest || isFoundOutside || v.Has(ssa.SyncsWarp|ssa.SyncsBlock) || v.Op == ssa.OpSetThread {
			return false
		}
	}
	return len(a.Exits(loop)) > 0
}

// losesLanesByData reports whether a branch on loaded values leaves the loop, or decides whether to come to it.
func losesLanesByData(a *group.Analysis, loop *analysis.Loop) bool {
	var branches []*ssa.Block
	for b := loop.Header; a.Parent(b) != nil; {
		if together := a.Reconverges(b); together != nil {
			b = together
		} else {
			b = a.Parent(b)
			branches = append(branches, b)
		}
	}
	return a.EndsByData(loop) || a.DivergeByData(branches)
}
