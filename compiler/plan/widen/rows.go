package widen

// This file runs several rows of a block at once. A row of 16 threads is only two vectors, which
// cannot hide the latency of a running sum, and in a matrix product every row loads the same
// operand. So each thread also does the work of those below it, as far as they branch alike.

import (
	"cmp"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/plan/split"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// stack says what differs among the rows of a phase.
type stack struct {
	*group
	perRow []bool       // by ID
	forks  []*ssa.Value // the conditions that differ, which a group can compute up front
}

// newStack returns nil unless rows that agree on the forks run the same operations.
func newStack(g *group) *stack {
	s := &stack{group: g, perRow: make([]bool, g.source.ValueCount())}
	for changed := true; changed; {
		changed = false
		for v := range g.source.Values {
			if !s.perRow[v.ID] && (isRowSpecial(v) || slices.ContainsFunc(v.Args, s.differs)) {
				s.perRow[v.ID], changed = true, true
			}
		}
	}
	for _, b := range g.Blocks {
		if b.Kind == ssa.If && s.differs(b.Controls[0]) {
			s.forks = append(s.forks, b.Controls[0])
		}
	}
	if g.source.Holds(isPersonal) || slices.ContainsFunc(s.forks, func(v *ssa.Value) bool { return !isUpFront(v, map[*ssa.Value]bool{}) }) {
		return nil
	}
	return s
}

func (s *stack) differs(v *ssa.Value) bool { return v.Block != nil && s.perRow[v.ID] }

func isRowSpecial(v *ssa.Value) bool {
	return v.IsSpecial(ssa.TidY) || v.IsSpecial(ssa.ThreadIndex) || v.IsSpecial(ssa.LaneID)
}

// isPersonal reports whether each thread must do v for itself, even with the same operands.
func isPersonal(v *ssa.Value) bool {
	switch v.Op {
	case ssa.OpLoad, ssa.OpStore:
		return v.Access().IsOrdered() || v.Access().Space == ssa.Local || v.Access().Space == ssa.Generic
	case ssa.OpLocate, ssa.OpCheck, ssa.OpKeep, ssa.OpFrameStore:
		return false
	}
	return v.Has(ssa.SideEffect)
}

// isUpFront reports whether v depends only on where the thread is.
func isUpFront(v *ssa.Value, known map[*ssa.Value]bool) bool {
	if v.Block != nil && !known[v] {
		known[v] = v.IsPure() && !slices.ContainsFunc(v.Args, func(arg *ssa.Value) bool { return !isUpFront(arg, known) })
	}
	return v.Block == nil || known[v]
}

// bestHeight returns how many rows are worth running at once: more than one if they share a good part of many loads.
func (g *group) bestHeight() int {
	s := newStack(g)
	if s == nil || !s.source.Holds(isRowSpecial) {
		return 1
	}
	shared, all := 0, 0
	for v := range g.source.Values {
		if v.Op == ssa.OpLoad {
			all += g.frequency(v.Block)
			if !s.differs(v) && !g.isUniform(v) {
				shared += g.frequency(v.Block)
			}
		}
	}
	if shared < 8 || 4*shared < all {
		return 1
	}
	height := 1
	for live := g.pressure() * g.vectorCount(ssa.I32); height < 4 && 2*live <= g.Registers; live *= 2 {
		height *= 2
	}
	return height
}

// runRows emits a step that has several rows.
func (w *widener) runRows(step split.Step) {
	g := newGroup(w, step.Phase, w.width(step.Phase))
	s, height := newStack(g), w.height(step.Phase)
	apart, after := w.NewBlock(), w.NewBlock()
	w.Unless(w.OpImm(ssa.OpEq, step.Rows, int64(height)), apart)
	var first []*ssa.Value
	for row := range int64(height) {
		g.begin(step.Below(w.Builder, w.Int(ssa.I32, row)))
		for i, fork := range s.forks {
			if g.computeUpFront(fork); row == 0 {
				first = append(first, g.bits(fork))
			} else {
				w.Unless(w.Op(ssa.OpEq, g.bits(fork), first[i]), apart)
			}
		}
	}
	analyse(w, s.joint(height), g.Lanes).run(step)
	w.Jump(after)
	w.Block = apart
	w.Count("row", step.Rows, w.Int(ssa.I32, 1), func(row *ssa.Value) { g.run(step.Below(w.Builder, row)) })
	w.Continue(after)
}

// joint returns the thread function that does the work of height rows.
func (s *stack) joint(height int) *ssa.Func {
	clone := s.source.Cloned()
	b := ssa.NewBuilder(clone.Into)
	rows := make([]map[*ssa.Value]*ssa.Value, height)
	for row := range rows {
		rows[row] = map[*ssa.Value]*ssa.Value{}
		for v := range s.source.Values {
			if s.differs(v) && row > 0 {
				rows[row][v] = b.Func.NewLike(v)
			}
		}
	}
	in := func(row int, v *ssa.Value) *ssa.Value { return cmp.Or(rows[row][v], clone.Value(v)) }
	for _, block := range s.source.Blocks {
		b.Block = clone.Blocks[block]
		b.Block.Values = nil
		for _, v := range block.Values {
			b.Block.Append(in(0, v))
			for row := 1; row < height && s.differs(v); row++ {
				again := in(row, v)
				for _, arg := range v.Args {
					again.Args = append(again.Args, in(row, arg))
				}
				appendForRow(b, again, row)
			}
		}
	}
	b.Func.Tidy()
	s.Tune(b.Func)
	return b.Func
}

// appendForRow appends v as the thread so many rows down does it.
func appendForRow(b *ssa.Builder, v *ssa.Value, row int) {
	index := func(row int) *ssa.Value {
		return b.Op(ssa.OpAdd, b.Special(ssa.ThreadIndex), b.OpImm(ssa.OpMul, b.Special(ssa.NtidX), int64(row)))
	}
	switch {
	case v.IsSpecial(ssa.TidY):
		v.ReplaceWith(b.OpImm(ssa.OpAdd, b.Special(ssa.TidY), int64(row)))
	case v.IsSpecial(ssa.ThreadIndex):
		v.ReplaceWith(index(row))
	case v.IsSpecial(ssa.LaneID):
		v.ReplaceWith(b.OpImm(ssa.OpAnd, index(row), ssa.WarpSize-1))
	case v.Access() != nil || v.Op == ssa.OpCheck: // a fault must name the right thread
		b.Emit(ssa.OpSetThread, ssa.Void, 0, nil, index(row))
		b.Block.Append(v)
		b.Emit(ssa.OpSetThread, ssa.Void, 0, nil, index(0))
	default:
		b.Block.Append(v)
	}
}
