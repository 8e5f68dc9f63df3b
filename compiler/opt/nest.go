package opt

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// SeparateLoops gives a header of its own to a loop that shares one with the loop round it, as nvcc leaves
// a do-while or a continue at the top of a loop. Lanes then meet again after the inner loop, as they do in the source.
//
//	h: s = next(s); if reject(s) goto h        g:
//	   sync; i++; if i < n goto h         =>   h: s = next(s); if reject(s) goto h
//	                                              sync; i++; if i < n goto g
//
// As in LLVM's LoopSimplify, the inner back edges are those along which the loop's counter stands still.
// Waiting for the slowest lane costs time, so it leaves alone a loop in which lanes have no need to meet.
// The function must be reducible.
func SeparateLoops(f *ssa.Func) {
	if !f.Holds(synchronises) {
		return
	}
	for round, changed := 0, true; changed && round < maxRounds; round++ {
		changed = false
		loops := analysis.FindLoops(f)
		outerEdges := map[*analysis.Loop][]*ssa.Block{}
		for _, loop := range loops.All {
			if entries, latches := loops.Edges(loop); len(latches) > 1 && loop.Holds(synchronises) {
				if counting := countingLatches(loops, loop, latches); counting != nil {
					outerEdges[loop] = append(entries, counting...)
				}
			}
		}
		for _, loop := range loops.All {
			if edges := outerEdges[loop]; edges != nil {
				loop.Header.Funnel(edges)
				changed = true
			}
		}
		f.Tidy()
	}
}

func synchronises(v *ssa.Value) bool {
	return v.Has(ssa.SyncsWarp|ssa.SyncsBlock) || analysis.IsLockstep(v) || v.Op == ssa.OpCall
}

// countingLatches returns the latches that change what some exit of loop tests, unless that is all of them or none.
func countingLatches(loops *analysis.Loops, loop *analysis.Loop, latches []*ssa.Block) []*ssa.Block {
	for _, b := range loop.Blocks {
		if b.Kind != ssa.If || loops.Contains(loop, b.Succs[0]) && loops.Contains(loop, b.Succs[1]) {
			continue
		}
		counters := headerPhisOf(loops, loop, b.Controls[0])
		counting := slices.DeleteFunc(slices.Clone(latches), func(latch *ssa.Block) bool {
			return !slices.ContainsFunc(counters, func(phi *ssa.Value) bool { return phi.Args[loop.Header.PredIndex(latch)] != phi })
		})
		if len(counting) > 0 && len(counting) < len(latches) {
			return counting
		}
	}
	return nil
}

// headerPhisOf returns the phis of loop's header from which v is computed within one trip.
func headerPhisOf(loops *analysis.Loops, loop *analysis.Loop, v *ssa.Value) (phis []*ssa.Value) {
	seen := map[*ssa.Value]bool{v: true}
	for work := []*ssa.Value{v}; len(work) > 0; work = work[1:] {
		switch v := work[0]; {
		case v.Op == ssa.OpPhi && v.Block == loop.Header:
			phis = append(phis, v)
		case loops.Contains(loop, v.Block):
			for _, arg := range v.Args {
				if !seen[arg] {
					seen[arg], work = true, append(work, arg)
				}
			}
		}
	}
	return phis
}
