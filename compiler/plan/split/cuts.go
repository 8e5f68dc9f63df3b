package split

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// cut is a place that all threads reach before any passes it: the start of a block, after its phis.
type cut struct {
	index   int
	gate    *ssa.Block // holds the phis
	body    *ssa.Block // the rest, once isolateCuts has run
	barrier *ssa.Value // nil if the cut only serves to avoid copying code
	count   *ssa.Value // the phi that stands for a counting barrier's result

	crossing []*ssa.Value // the values that are kept or saved here
}

func isBarrier(v *ssa.Value) bool { return v.Op == ssa.OpBarrier || v.Op == ssa.OpBarrierCount }

func holdsBarrier(loop *analysis.Loop) bool {
	return slices.ContainsFunc(loop.Blocks, func(b *ssa.Block) bool { return slices.ContainsFunc(b.Values, isBarrier) })
}

// cutAtBarriers replaces each barrier by a cut.
func (s *splitter) cutAtBarriers() {
	s.cutAt[s.f.Entry()] = &cut{gate: s.f.Entry()}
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
	c := &cut{gate: b.SplitAt(i), barrier: v}
	s.cutAt[c.gate] = c
	if v.Op == ssa.OpBarrier {
		c.gate.Values = c.gate.Values[1:]
		return
	}
	b.Append(s.f.NewValue(ssa.OpTally, ssa.Void, v.Args[0])).Int = tallyVariable
	v.Op, v.Args, v.Int = ssa.OpPhi, []*ssa.Value{s.f.Const(ssa.I32, 0)}, 0
	c.count = v
}

// findLateBlocks finds where threads can go while others are at a barrier. That must be
// on their way out. If it can be to where they wait for the others, it returns the barrier that they miss.
func (s *splitter) findLateBlocks() (divergent *ssa.Value) {
	var absent analysis.Places
	for _, b := range s.varies.Blocks {
		if s.cutAt[b] != nil {
			absent = absent.With(s.varies.Waiting(b)...)
		}
	}
	s.late = s.varies.Reachable(absent)
	if len(absent) > 0 {
		s.alive = s.newSlot(ssa.Pred, "alive")
	}
	if !s.holdsMeeting(s.late) {
		return nil
	}
	first := slices.IndexFunc(s.varies.Blocks, func(b *ssa.Block) bool {
		return s.cutAt[b] != nil && s.holdsMeeting(s.varies.Reachable(s.varies.Waiting(b)))
	})
	return s.cutAt[s.varies.Blocks[first]].barrier
}

// holdsMeeting reports whether any of blocks has a barrier or a collective.
func (s *splitter) holdsMeeting(blocks []bool) bool {
	return slices.ContainsFunc(s.f.Blocks, func(b *ssa.Block) bool {
		return blocks[b.ID] && (s.cutAt[b] != nil || slices.ContainsFunc(b.Values, needsWarp))
	})
}

// cutAtJoins adds a cut where the code of two phases would meet, if all threads get there together.
func (s *splitter) cutAtJoins() {
	phaseOf := map[*ssa.Block]*cut{} // nil for a block that several phases copy
	for _, b := range s.varies.Blocks {
		if s.cutAt[b] == nil {
			if phaseOf[b] = s.solePhase(b, phaseOf); phaseOf[b] != nil || !s.canCutAt(b) {
				continue
			}
			s.cutAt[b] = &cut{gate: b}
			if s.alive == nil && len(s.varies.Waiting(b)) > 0 {
				s.alive = s.newSlot(ssa.Pred, "alive")
			}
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
	if s.varies.IsHeader(b) {
		if slices.ContainsFunc(s.varies.Of(b).Blocks, s.isCut) {
			return nil
		}
		preds, _ = s.varies.Edges(s.varies.Of(b))
	}
	if slices.ContainsFunc(preds, func(pred *ssa.Block) bool { return phaseOf[pred] != phaseOf[preds[0]] }) {
		return nil
	}
	// A cut on the way out of a loop of phases keeps the loop's test out of the thread loop that follows.
	if left := s.varies.Of(preds[0]); !s.varies.Contains(left, b) && s.isCut(left.Header) && s.canCutAt(b) {
		return nil
	}
	return phaseOf[preds[0]]
}

func (s *splitter) canCutAt(b *ssa.Block) bool {
	if s.late[b.ID] || len(b.Succs) == 0 && len(b.Values) == 0 || analysis.Traps(b) {
		return false
	}
	return !slices.ContainsFunc(s.varies.Waiting(b), func(p analysis.Place) bool {
		return p != s.varies.End() && !s.late[s.varies.Blocks[p].ID]
	})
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
