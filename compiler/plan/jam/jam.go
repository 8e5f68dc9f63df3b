// Package jam runs several rows of a block at once, by unroll-and-jam of the loop over rows.
//
// A row of 16 threads is only two vectors, which cannot hide the latency of a running sum, and in a matrix
// product every row loads the same operand. So each thread also does the work of those below it:
//
//	x = load b[tid.x]                  x = load b[tid.x]
//	s = fma a[tid.y], x, s       =>    s0 = fma a[tid.y], x, s0
//	                                   s1 = fma a[tid.y+1], x, s1
//
// The result starts with a guard, which leaves unless the rows branch alike.
package jam

import (
	"cmp"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/plan/group"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// rows says what differs among the rows of a phase.
type rows struct {
	*group.Analysis
	perRow []bool       // by ID
	forks  []*ssa.Value // the conditions that differ
}

func compareRows(a *group.Analysis) *rows {
	r := &rows{Analysis: a, perRow: make([]bool, a.Source.ValueCount())}
	for changed := true; changed; {
		changed = false
		for v := range a.Source.Values {
			if !r.perRow[v.ID] && (isRowSpecial(v) || slices.ContainsFunc(v.Args, r.differs)) {
				r.perRow[v.ID], changed = true, true
			}
		}
	}
	for _, b := range a.Blocks {
		if b.Kind == ssa.If && r.differs(b.Controls[0]) {
			r.forks = append(r.forks, b.Controls[0])
		}
	}
	return r
}

func (r *rows) differs(v *ssa.Value) bool { return v.Block != nil && r.perRow[v.ID] }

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

// Height returns how many rows are worth running at once on a unit: more than one if they share a good part of many loads.
func Height(a *group.Analysis, unit ssa.Unit) int {
	r, upFront := compareRows(a), a.UpFront()
	if a.Source.Holds(isPersonal) || slices.ContainsFunc(r.forks, func(v *ssa.Value) bool { return !upFront[v.ID] }) {
		return 1
	}
	shared, all := 0, 0
	for v := range a.Source.Values {
		if v.Op == ssa.OpLoad {
			all += a.Frequency(v.Block)
			if !r.differs(v) && !a.IsUniform(v) {
				shared += a.Frequency(v.Block)
			}
		}
	}
	if shared < 8 || 4*shared < all {
		return 1
	}
	height := 1
	for live := a.Pressure() * a.Lanes * ssa.I32.Size() / unit.VectorBytes; height < 4 && 2*live <= unit.Registers; live *= 2 {
		height *= 2
	}
	return height
}

// Run returns the function that does the work of height rows, which Height must have allowed.
func Run(a *group.Analysis, height int) *ssa.Func {
	r, clone := compareRows(a), a.Source.Cloned()
	b := ssa.NewBuilder(clone.Into)
	copies := make([]map[*ssa.Value]*ssa.Value, height)
	for row := range copies {
		copies[row] = map[*ssa.Value]*ssa.Value{}
		for v := range a.Source.Values {
			if r.differs(v) && row > 0 {
				copies[row][v] = b.Func.NewLike(v)
			}
		}
	}
	in := func(row int, v *ssa.Value) *ssa.Value { return cmp.Or(copies[row][v], clone.Value(v)) }
	for _, block := range a.Source.Blocks {
		b.Block = clone.Blocks[block]
		b.Block.Values = nil
		for _, v := range block.Values {
			b.Block.Append(in(0, v))
			for row := 1; row < height && r.differs(v); row++ {
				again := in(row, v)
				for _, arg := range v.Args {
					again.Args = append(again.Args, in(row, arg))
				}
				appendForRow(b, again, row)
			}
		}
	}
	guard := group.NewGuard(b.Func)
	for row := 1; row < height; row++ {
		for _, fork := range r.forks {
			guard.Require(guard.Op(ssa.OpNot, guard.Op(ssa.OpXor, guard.Compute(in(row, fork)), guard.Compute(in(0, fork)))))
		}
	}
	guard.Close()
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
