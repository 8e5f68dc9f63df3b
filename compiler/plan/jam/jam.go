// Package jam runs several groups at once, by unroll-and-jam of a loop over threads.
//
// A group is only one or two of the widest vectors, which cannot hide the latency of a long chain of arithmetic, and in a
// matrix product every row loads the same operand. So each thread also does the work of those below it, or a warp further on:
//
//	x = load b[tid.x]                  x = load b[tid.x]
//	s = fma a[tid.y], x, s       =>    s0 = fma a[tid.y], x, s0
//	                                   s1 = fma a[tid.y+1], x, s1
//
// The result starts with a guard, which leaves unless the copies branch alike.
package jam

import (
	"cmp"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/plan/group"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// copies says what differs among the groups along an axis.
type copies struct {
	*group.Analysis
	axis    ssa.Special  // TidY for rows, or TidX for the warps of a row
	perCopy []bool       // by ID
	forks   []*ssa.Value // the conditions that differ
}

func compare(a *group.Analysis, axis ssa.Special) *copies {
	c := &copies{Analysis: a, axis: axis, perCopy: make([]bool, a.Source.ValueCount())}
	for changed := true; changed; {
		changed = false
		for v := range a.Source.Values {
			if !c.perCopy[v.ID] && (c.isPlace(v) || slices.ContainsFunc(v.Args, c.differs)) {
				c.perCopy[v.ID], changed = true, true
			}
		}
	}
	for _, b := range a.Blocks {
		if b.Kind == ssa.If && c.differs(b.Controls[0]) {
			c.forks = append(c.forks, b.Controls[0])
		}
	}
	return c
}

func (c *copies) differs(v *ssa.Value) bool { return v.Block != nil && c.perCopy[v.ID] }

func (c *copies) isPlace(v *ssa.Value) bool {
	return v.IsSpecial(c.axis) || v.IsSpecial(ssa.ThreadIndex) || v.IsSpecial(ssa.LaneID) && c.axis == ssa.TidY
}

// canJam reports whether the copies may share the rest, and a guard can tell that they branch alike.
func (c *copies) canJam() bool {
	upFront := c.UpFront()
	return !c.Source.Holds(isPersonal) && !slices.ContainsFunc(c.forks, func(v *ssa.Value) bool { return !upFront[v.ID] })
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

// Run returns the function that does the work of count groups along an axis, which Height or Breadth must have allowed.
func Run(a *group.Analysis, axis ssa.Special, count int) *ssa.Func {
	c, clone := compare(a, axis), a.Source.Cloned()
	b := ssa.NewBuilder(clone.Into)
	others := make([]map[*ssa.Value]*ssa.Value, count)
	for n := 1; n < count; n++ {
		others[n] = map[*ssa.Value]*ssa.Value{}
		for v := range a.Source.Values {
			if c.differs(v) {
				others[n][v] = b.Func.NewLike(v)
			}
		}
	}
	in := func(n int, v *ssa.Value) *ssa.Value { return cmp.Or(others[n][v], clone.Value(v)) }
	for _, block := range a.Source.Blocks {
		b.Block = clone.Blocks[block]
		b.Block.Values = nil
		for _, v := range block.Values {
			b.Block.Append(in(0, v))
			for n := 1; n < count && c.differs(v); n++ {
				again := in(n, v)
				for _, arg := range v.Args {
					again.Args = append(again.Args, in(n, arg))
				}
				c.appendFor(b, again, n)
			}
		}
	}
	guard := group.NewGuard(b.Func)
	for n := 1; n < count; n++ {
		for _, fork := range c.forks {
			guard.Require(guard.Op(ssa.OpNot, guard.Op(ssa.OpXor, guard.Compute(in(n, fork)), guard.Compute(in(0, fork)))))
		}
	}
	guard.Close()
	return b.Func
}

// appendFor appends v as the thread so many groups on does it.
func (c *copies) appendFor(b *ssa.Builder, v *ssa.Value, n int) {
	step := int64(n)
	if c.axis == ssa.TidX {
		step *= ssa.WarpSize
	}
	index := func() *ssa.Value {
		pitch := b.Int(ssa.I32, 1)
		if c.axis == ssa.TidY {
			pitch = b.Special(ssa.NtidX)
		}
		return b.Op(ssa.OpAdd, b.Special(ssa.ThreadIndex), b.OpImm(ssa.OpMul, pitch, step))
	}
	switch {
	case v.IsSpecial(c.axis):
		v.ReplaceWith(b.OpImm(ssa.OpAdd, b.Special(c.axis), step))
	case v.IsSpecial(ssa.ThreadIndex):
		v.ReplaceWith(index())
	case v.IsSpecial(ssa.LaneID):
		v.ReplaceWith(b.OpImm(ssa.OpAnd, index(), ssa.WarpSize-1))
	case v.Access() != nil || v.Op == ssa.OpCheck: // a fault must name the right thread
		b.Emit(ssa.OpSetThread, ssa.Void, 0, nil, index())
		b.Block.Append(v)
		b.Emit(ssa.OpSetThread, ssa.Void, 0, nil, b.Special(ssa.ThreadIndex))
	default:
		b.Block.Append(v)
	}
}
