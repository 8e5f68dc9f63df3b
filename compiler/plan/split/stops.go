package split

// This file holds what is particular to copying out a segment.
//
// A value that is uniform in the uncut function is restored as one scalar. Lanes that have come by different
// ways may disagree on it all the same, so the segment first sends back those that differ from its first lane.

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/runtime/board"
)

// stopAt returns why lanes stop on an edge into a cut.
func stopAt(edge *ssa.Block, to *cut) stop {
	if before := edge.Preds[0].Values; len(before) > 0 && IsYield(before[len(before)-1]) {
		return stop{segment: to.index, reason: board.Turn, pos: before[len(before)-1].Pos}
	}
	return stop{segment: to.index, reason: to.reason, pos: to.pos, key: to.key, passable: to.passable || to.reason == board.Join}
}

// stop ends the current block by noting that its lanes have stopped.
func (e *extractor) stop(at stop) {
	i := slices.IndexFunc(e.phase.stops, func(other stop) bool { return other.segment == at.segment && other.reason == at.reason })
	if i < 0 {
		at.lanes = e.kernel.newVariable(ssa.I32, "stopped")
		i, e.phase.stops = len(e.phase.stops), append(e.phase.stops, at)
	}
	e.Emit(ssa.OpMark, ssa.Void, int64(e.phase.stops[i].lanes), nil)
	e.Exit()
}

func (e *extractor) guessesUniform(v *ssa.Value) bool {
	return e.makesSegments() && e.inLanes && !e.start.gathers && !e.varies(v) && !v.Type.IsFloat()
}

func (e *extractor) finishSegment() {
	e.phase.IsSegment, e.phase.warp = true, e.warp
	for _, b := range e.Func.Blocks {
		b.Values = slices.DeleteFunc(b.Values, func(v *ssa.Value) bool { return IsYield(v) || v.Op == ssa.OpWait })
	}
	// A whole warp that has never been scattered is as uniform as it would be without the cuts.
	if len(e.guessed) == 0 || e.warp && !e.scattered[e.start.gate.ID] {
		return
	}
	e.Block = e.Func.Entry()
	rest, differ := e.Block.SplitAt(0), e.NewBlock()
	e.Block.RemoveEdge(rest)
	differs := e.Int(ssa.Pred, 0)
	for _, slot := range e.guessed {
		first, compare := e.load(slot), ssa.OpNe
		if first.Op = ssa.OpFrameBroadcast; slot.typ == ssa.Pred {
			compare = ssa.OpXor
		}
		differs = e.Op(ssa.OpOr, differs, e.Op(compare, e.load(slot), first))
	}
	// A branch for the whole group keeps the comparison out of what its mask depends on.
	sort := e.NewBlock()
	e.If(e.Emit(ssa.OpAllLanes, ssa.Pred, 0, nil, e.Op(ssa.OpNot, differs)), rest, sort)
	e.Block, sort.Cold = sort, true
	e.If(differs, differ, rest)
	e.Block, differ.Cold = differ, true
	e.stop(stop{segment: e.start.index, reason: board.Join})
}
