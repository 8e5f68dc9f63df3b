package split

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/diag"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/runtime/board"
)

// cut is where one phase or segment ends and another starts: the start of a block, after its phis.
type cut struct {
	index      int
	gate       *ssa.Block // holds the phis
	body       *ssa.Block // the rest, once isolateCuts has run
	barrier    bool       // the program makes all threads wait here
	acrossGrid bool       // and all blocks
	count      *ssa.Value // the phi that stands for a counting barrier's result

	// Why lanes stop before a segment, unless they come from an OpYield.
	reason   board.Reason
	pos      diag.Pos
	key      int  // the variable that takes the key of a barrier
	passable bool // a whole warp need not stop
	gathers  bool // the lanes must not be parted again

	crossing []*ssa.Value // the values that are kept or saved here
}

func isBarrier(v *ssa.Value) bool { return v.Op == ssa.OpBarrier || v.Op == ssa.OpBarrierCount }

// cutAtBarriers replaces each barrier by a cut.
func (s *splitter) cutAtBarriers() {
	for _, b := range slices.Clone(s.f.Blocks) {
		for i, v := range slices.Backward(b.Values) {
			if isBarrier(v) {
				s.cutAtBarrier(b, i)
			}
		}
	}
}

func (s *splitter) cutAtBarrier(b *ssa.Block, i int) {
	v := b.Values[i]
	c := &cut{gate: b.SplitAt(i), barrier: v.Int != ssa.ImposedBarrier, acrossGrid: v.Int == ssa.GridBarrier, pos: v.Pos}
	s.cutAt[c.gate] = c
	if v.Op == ssa.OpBarrier {
		c.gate.Values = c.gate.Values[1:]
		return
	}
	b.Append(s.f.NewValue(ssa.OpTally, ssa.Void, v.Args[0])).Int = tallyVariable
	v.Op, v.Args, v.Int = ssa.OpPhi, []*ssa.Value{s.f.Const(ssa.I32, 0)}, 0
	c.count = v
}

// findLateBlocks finds where threads can go while others are at a cut. That must be on their way out.
func (s *splitter) findLateBlocks() {
	var absent analysis.Places
	for gate := range s.cutAt {
		absent = absent.With(s.flow.Waiting(gate)...)
	}
	s.late = s.flow.Reachable(absent)
}

// trackExits makes room to note which threads have exited, if some can while others go on to a cut.
func (s *splitter) trackExits() {
	if slices.ContainsFunc(s.cuts, func(c *cut) bool { return len(s.flow.Waiting(c.gate)) > 0 }) {
		s.alive, s.kernel.LosesThreads = s.newSlot(ssa.Pred, "alive"), true
	}
}

// holdsMeeting reports whether any of blocks has a barrier or a collective.
func (s *splitter) holdsMeeting(blocks []bool) bool {
	return slices.ContainsFunc(s.f.Blocks, func(b *ssa.Block) bool {
		return blocks[b.ID] && (s.cutAt[b] != nil || slices.ContainsFunc(b.Values, needsWarp))
	})
}

// cutAtJoins adds a cut where the code of two phases would meet. Between phases, all threads must get there together.
func (s *splitter) cutAtJoins() {
	phaseOf := map[*ssa.Block]*cut{} // nil for a block that several phases copy
	for _, b := range s.flow.Blocks {
		if s.cutAt[b] == nil {
			if phaseOf[b] = s.solePhase(b, phaseOf); phaseOf[b] != nil || !s.canCutAt(b) {
				continue
			}
			s.cutAt[b] = &cut{gate: b}
		}
		phaseOf[b] = s.cutAt[b]
		s.cutAt[b].index = len(s.cuts)
		s.cuts = append(s.cuts, s.cutAt[b])
	}
}

func (s *splitter) isCut(b *ssa.Block) bool { return s.cutAt[b] != nil }

// solePhase returns the one phase that b belongs in, or nil.
func (s *splitter) solePhase(b *ssa.Block, phaseOf map[*ssa.Block]*cut) *cut {
	preds := b.Preds
	if s.flow.IsHeader(b) {
		if slices.ContainsFunc(s.flow.Of(b).Blocks, s.isCut) {
			return nil
		}
		preds, _ = s.flow.Edges(s.flow.Of(b))
	}
	if slices.ContainsFunc(preds, func(pred *ssa.Block) bool { return phaseOf[pred] != phaseOf[preds[0]] }) {
		return nil
	}
	// A cut on the way out of a loop of phases keeps the loop's test out of the thread loop that follows.
	if left := s.flow.Of(preds[0]); !s.flow.Contains(left, b) && s.isCut(left.Header) && s.canCutAt(b) && !s.makesSegments() {
		return nil
	}
	return phaseOf[preds[0]]
}

func (s *splitter) canCutAt(b *ssa.Block) bool {
	if len(b.Succs) == 0 && len(b.Values) == 0 || analysis.Traps(b) {
		return false
	}
	if s.makesSegments() {
		return !s.isShortTail(b)
	}
	return !s.late[b.ID] && !slices.ContainsFunc(s.flow.Waiting(b), func(p analysis.Place) bool {
		return p != s.flow.End() && !s.late[s.flow.Blocks[p].ID]
	})
}

// isShortTail reports whether threads end so soon after b that a copy of the rest costs less than saving their values.
func (s *splitter) isShortTail(b *ssa.Block) bool {
	room := 16
	var fits func(b *ssa.Block) bool
	fits = func(b *ssa.Block) bool {
		room -= 1 + len(b.Values)
		return room >= 0 && !s.isCut(b) && !slices.ContainsFunc(b.Values, needsWarp) && !slices.ContainsFunc(b.Succs, func(next *ssa.Block) bool { return !fits(next) })
	}
	return fits(b)
}

// isolateCuts leaves each cut's phis alone in its gate, and gives each edge into a gate a block of its own.
func (s *splitter) isolateCuts() {
	for _, c := range s.cuts {
		c.body = c.gate.SplitAt(len(c.gate.Phis()))
	}
	for _, c := range s.cuts {
		for _, pred := range slices.Clone(c.gate.Preds) {
			pred.SplitEdge(c.gate)
		}
	}
}
