package plan

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/runtime/board"
)

var settleArrivals = &ssa.Intrinsic{Method: "MBarrierSettle"}

// InlineArrivals makes an arrival at an mbarrier a subtraction from its count, since every thread of a pipeline
// arrives on every step. Only an arrival that leaves none pending calls the runtime.
//
//	state = MBarrierArrive(at, n)    =>    before = atomic add at, -n
//	                                       if pending(before) <= n { MBarrierSettle(at, before, n) }
func InlineArrivals(f *ssa.Func) {
	isArrival := func(v *ssa.Value) bool { return v.Aux == ssa.MBarrierArrive && v.Args[2].IsConst(0) }
	if !f.Holds(isArrival) {
		return
	}
	uses := f.UseCounts()
	for _, block := range slices.Clone(f.Blocks) {
		for i, v := range slices.Backward(block.Values) {
			if !isArrival(v) {
				continue
			}
			rest := block.SplitAt(i)
			block.RemoveEdge(rest)
			b, address, count, state := &ssa.Builder{Func: f, Block: block, Pos: v.Pos}, v.Args[0], v.Args[1], rest.Values[1:]
			relaxed := ssa.Ordering{Order: ssa.Relaxed, Scope: ssa.ClusterScope}
			whole := b.Load(&ssa.Access{Elem: ssa.ElemI64, Count: 1, Ordering: relaxed}, address)[0] // which also checks all of it
			add := &ssa.Access{Elem: ssa.ElemI32, Count: 1, Atomic: ssa.AtomicAdd, Ordering: relaxed}
			before := b.Emit(ssa.OpAtomic, ssa.I32, 0, add, address, b.Op(ssa.OpSub, b.Int(ssa.I32, 0), count))
			if uses[v.ID] > 0 {
				state[0].ReplaceWith(b.Op(ssa.OpOr, b.OpImm(ssa.OpAnd, whole, -1<<32), b.Convert(ssa.OpZExt, ssa.I64, before)))
			}
			pending := b.OpImm(ssa.OpAnd, before, 1<<board.MBarrierCountBits-1)
			b.When(b.Op(ssa.OpLeU, pending, count), func() { b.Intrinsic(settleArrivals, address, pending, count) })
			b.Jump(rest)
			rest.Values = state
		}
	}
	f.Tidy()
}
