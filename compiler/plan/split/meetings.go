package split

// A warp in lanes runs a collective with whichever lanes are active. From sm_70 on that is right only if
// they are all the members that will ever come to it: any two instructions of one kind and member mask
// meet, in whatever arm of a branch or trip of a loop. This file proves it, where it can.

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/plan/canon"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/runtime/board"
)

// kinds is a set of the reasons for which collectives wait.
type kinds uint32

func kindOf(v *ssa.Value) kinds {
	switch {
	case isCollective(v):
		return 1 << reasonOf(v)
	case v.Op == ssa.OpWait && board.Reason(v.Int).IsCollective():
		return 1 << v.Int
	}
	return 0
}

// meetings knows where the lanes of a warp may be while some of them are at a collective.
type meetings struct {
	*analysis.Shapes
	kindAt func(*ssa.Value) kinds
	ahead  []kinds // by block ID: what a lane can still come to from its start
}

// findMeetings analyses f, which it puts into canonical form. kindAt says what a lane comes to at a value.
func findMeetings(f *ssa.Func, rows Rows, kindAt func(*ssa.Value) kinds) *meetings {
	loops := canon.Loops(f)
	m := &meetings{Shapes: analysis.FindShapes(f, loops, analysis.FindFacts(f), rows.warp()), kindAt: kindAt, ahead: make([]kinds, f.BlockCount())}
	for changed := true; changed; {
		changed = false
		for _, b := range slices.Backward(f.Blocks) {
			found := m.after(b, 0)
			changed, m.ahead[b.ID] = changed || found != m.ahead[b.ID], found
		}
	}
	return m
}

// after returns what a lane can come to from value i of b on.
func (m *meetings) after(b *ssa.Block, i int) (found kinds) {
	for _, v := range b.Values[i:] {
		found |= m.kindAt(v)
	}
	for _, succ := range b.Succs {
		found |= m.ahead[succ.ID]
	}
	return found
}

// isSettled reports whether the collective v involves just the members that are active there.
func (m *meetings) isSettled(v *ssa.Value) bool {
	b := v.Block
	if v.IsAligned() { // it meets only itself
		return m.Of(b) == nil || !m.waitsIn(b, m.Of(b).Outermost())
	}
	members := v.Args[0]
	if !m.agreeOn(members) && m.after(b, slices.Index(b.Values, v)+1)&kindOf(v) != 0 {
		return false
	}
	return m.areActive(members, b) || !slices.ContainsFunc(m.Waiting(b), func(p analysis.Place) bool {
		return p != m.End() && m.ahead[m.Blocks[p].ID]&kindOf(v) != 0
	})
}

// waitsIn reports whether lanes may be waiting within loop while others are at b.
func (m *meetings) waitsIn(b *ssa.Block, loop *analysis.Loop) bool {
	return slices.ContainsFunc(m.Waiting(b), func(p analysis.Place) bool { return p != m.End() && m.Contains(loop, m.Blocks[p]) })
}

// agreeOn reports whether each active lane that a member mask names gives the same mask.
func (m *meetings) agreeOn(members *ssa.Value) bool {
	shape := m.Shape(members)
	if !shape.IsConst(ssa.I32) {
		return shape.IsUniform() || members.Op == ssa.OpMatch
	}
	for lane := range ssa.WarpSize {
		for other := range ssa.WarpSize {
			if shape.Lane(lane)>>other&1 != 0 && shape.Lane(other) != shape.Lane(lane) {
				return false
			}
		}
	}
	return true
}

// areActive reports whether members were found among the active lanes, and none of them has left since on the way to b.
func (m *meetings) areActive(members *ssa.Value, b *ssa.Block) bool {
	if members.Op != ssa.OpActiveMask && members.Op != ssa.OpBallot && members.Op != ssa.OpMatch {
		return false
	}
	for b != nil && b != members.Block && m.Dominates(members.Block, b) {
		b = m.sameLanesBefore(b, members)
	}
	return b == members.Block
}

// sameLanesBefore returns a dominator of b from which all of members that are there come to b together, or nil.
func (m *meetings) sameLanesBefore(b *ssa.Block, members *ssa.Value) *ssa.Block {
	switch pred := b.Preds[0]; {
	case m.IsHeader(b):
		if m.staysTogether(m.Of(b)) {
			return m.Parent(b)
		}
		return nil
	case len(b.Preds) > 1:
		return m.Reconverges(b)
	case m.Of(pred) != m.Of(b) && !m.staysTogether(m.Of(pred)):
		return nil
	case !m.Diverges(pred), members.Op == ssa.OpBallot && pred.Controls[0] == members.Args[1] && pred.Succs[0] == b:
		return pred
	}
	return nil
}

// staysTogether reports whether the lanes that enter loop all leave it at once.
func (m *meetings) staysTogether(loop *analysis.Loop) bool {
	return !slices.ContainsFunc(loop.Blocks, func(b *ssa.Block) bool {
		leaves := slices.ContainsFunc(b.Succs, func(to *ssa.Block) bool { return !m.Contains(loop, to) && !analysis.Traps(to) })
		return leaves && (m.Diverges(b) || m.waitsIn(b, loop))
	})
}

// unsettled returns the kinds of the collectives in p that are not settled.
func (k *Kernel) unsettled(p *Phase, rows Rows) kinds {
	if !p.Func.Holds(isCollective) || rows == WholeWarps && k.unsettled(p, AnyRows) == 0 {
		return 0
	}
	if found, known := p.unsettled[rows]; known {
		return found
	}
	f, found := p.Func.Clone(), kinds(0)
	m := findMeetings(f, k.refine(rows), k.kindOrBeyond)
	for v := range f.Values {
		if isCollective(v) && !m.isSettled(v) {
			found |= kindOf(v)
		}
	}
	p.unsettled[rows] = found
	return found
}

// kindOrBeyond is kindOf for a phase of k, whose lanes may also meet in the phases that follow it without a barrier.
func (k *Kernel) kindOrBeyond(v *ssa.Value) kinds {
	if v.Op == ssa.OpKeep && int(v.Int) == k.next {
		return k.Phases[v.Args[0].Int].beyond
	}
	return kindOf(v)
}

// findBeyond sets the field of that name in each phase.
func (s *Sequence) findBeyond() {
	for changed := true; changed; {
		changed = false
		for _, p := range slices.Backward(s.Phases) {
			if !p.loose {
				continue
			}
			found := s.beyond(p)
			for v := range p.Func.Values {
				found |= kindOf(v) &^ (1 << board.AlignedSync)
			}
			changed, p.beyond = changed || found != p.beyond, found
		}
	}
}

// beyond returns what a thread can come to between the end of p and a barrier.
func (s *Sequence) beyond(p *Phase) (found kinds) {
	for _, next := range p.next {
		found |= s.Phases[next].beyond
	}
	return found
}
