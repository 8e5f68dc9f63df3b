package split

// Many phases start by sending the threads beyond some bound straight to their end: those outside a mesh, or in the
// half of a reduction that is done. The loops over threads then stop at that bound, so idle groups cost nothing.
//
//	for y < ntid.y { if base+y < n { work } }    =>    for y < clamp(n-base, 1, ntid.y) { if base+y < n { work } }
//
// The test stays, so a bound may be too high. One thread always runs, to hand on what the phase keeps.

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// bound says that a thread has work only if the compare op holds of its index plus offsets, and limit.
type bound struct {
	op      ssa.Op
	offsets []*ssa.Value
	limit   *ssa.Value
}

// busy returns how many of size threads along an axis may have work in a step's phase.
func (d *Driver) busy(step Step, tid ssa.Special, size *ssa.Value) *ssa.Value {
	if d.Kernel.LosesThreads { // the idle ones may be all that are left
		return size
	}
	copies := ssa.NewCloner(d.Func)
	for i, param := range step.Phase.Func.Params {
		copies.Values[param] = step.Args[i]
	}
	for _, bound := range findBounds(step.Phase.Func, tid) {
		first, limit := d.Int(ssa.I32, 0), copies.Recompute(d.Block, bound.limit)
		for _, offset := range bound.offsets {
			first = d.Op(ssa.OpAdd, first, copies.Recompute(d.Block, offset))
		}
		more, less := d.Op(ssa.OpSub, limit, first), ssa.OpLtU
		if bound.op == ssa.OpLtS || bound.op == ssa.OpLeS {
			less = ssa.OpLtS
		}
		if bound.op == less {
			more = d.OpImm(ssa.OpAdd, more, -1)
		}
		count := d.OpImm(ssa.OpAdd, d.Op(ssa.OpMinU, more, d.OpImm(ssa.OpAdd, size, -1)), 1)
		count = d.Op(ssa.OpSelect, d.Op(bound.op, first, limit), count, d.Int(ssa.I32, 1))
		size = d.Op(ssa.OpSelect, d.Op(less, first, d.Op(ssa.OpAdd, first, size)), count, size) // an index that wraps starts afresh
	}
	return size
}

// findBounds returns those on tid that the branches at the start of f set.
func findBounds(f *ssa.Func, tid ssa.Special) (bounds []bound) {
	for b := f.Entry(); b.Kind == ssa.If && len(b.Preds) <= 1 && isQuiet(b); {
		idle := slices.IndexFunc(b.Succs, isIdle)
		if idle < 0 {
			break
		}
		bounds, b = appendBounds(bounds, b.Controls[0], idle == 1, tid), b.Succs[1-idle]
	}
	return bounds
}

// isQuiet reports whether b does nothing that the block's other threads will not.
func isQuiet(b *ssa.Block) bool {
	return !slices.ContainsFunc(b.Values, func(v *ssa.Value) bool { return v.Has(ssa.SideEffect) && v.Op != ssa.OpKeep })
}

// isIdle reports whether a thread that comes to b ends the phase quietly, by whichever way.
func isIdle(b *ssa.Block) bool {
	const maxDepth = 4
	var within func(b *ssa.Block, depth int) bool
	within = func(b *ssa.Block, depth int) bool {
		return depth > 0 && isQuiet(b) && !slices.ContainsFunc(b.Succs, func(next *ssa.Block) bool { return !within(next, depth-1) })
	}
	return within(b, maxDepth)
}

// appendBounds adds those that follow if cond is as wanted.
func appendBounds(bounds []bound, cond *ssa.Value, wanted bool, tid ssa.Special) []bound {
	switch op := cond.Op; {
	case op == ssa.OpNot:
		return appendBounds(bounds, cond.Args[0], !wanted, tid)
	case op == ssa.OpAnd && wanted, op == ssa.OpOr && !wanted:
		return appendBounds(appendBounds(bounds, cond.Args[0], wanted, tid), cond.Args[1], wanted, tid)
	case op == ssa.OpLtS, op == ssa.OpLeS, op == ssa.OpLtU, op == ssa.OpLeU:
		index, limit := cond.Args[0], cond.Args[1]
		if !wanted {
			op, index, limit = analysis.Negations[op], limit, index
		}
		if offsets, ok := offsetsFrom(index, tid); ok && isFixed(limit, maxFixedDepth) {
			return append(bounds, bound{op, offsets, limit})
		}
	}
	return bounds
}

// offsetsFrom returns the fixed values that v adds to tid, if that is all that it is.
func offsetsFrom(v *ssa.Value, tid ssa.Special) (offsets []*ssa.Value, ok bool) {
	if v.Op != ssa.OpAdd {
		return nil, v.IsSpecial(tid)
	}
	for i, arg := range v.Args {
		if isFixed(arg, maxFixedDepth) {
			offsets, ok = offsetsFrom(v.Args[1-i], tid)
			return append(offsets, arg), ok
		}
	}
	return nil, false
}

const maxFixedDepth = 4

// isFixed reports whether v is an I32 that is cheap to compute ahead of the loops over threads.
func isFixed(v *ssa.Value, depth int) bool {
	switch {
	case v.Type != ssa.I32 || depth == 0:
		return false
	case v.Op == ssa.OpSpecial:
		return !ssa.Special(v.Int).PerThread()
	case v.Op == ssa.OpArg, v.Op == ssa.OpConst, v.Op == ssa.OpParam:
		return true
	}
	return v.Op.Has(ssa.Arithmetic) && isCheap(v) && !slices.ContainsFunc(v.Args, func(arg *ssa.Value) bool { return !isFixed(arg, depth-1) })
}
