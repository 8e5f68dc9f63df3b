package sanitize

// This file reports the ways in which threads meet, and takes shadows through collectives. As in PTX, a barrier of
// a warp orders memory, as does a matrix operation, but a shuffle, a vote or a reduction does not.

import (
	"math"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/runtime/board"
	"github.com/ptxgo/ptxgo/runtime/sanitizer/site"
)

// synchronisation handles barriers and fences, and leaves any other value as it is.
func (f *function) synchronisation(v *ssa.Value) {
	f.use(site.Operand, v.Args...)
	switch {
	case v.WaitsFor(board.ClusterArrive):
		f.ordersWithin(site.Cluster)
		f.Check("ArriveAtCluster", nil)
	case v.WaitsFor(board.Barrier), v.WaitsFor(board.BarrierVote), v.WaitsFor(board.BarrierArrive):
		f.ordersWithin(site.Block)
		f.Check("Arrive", nil, v.Args[0], f.truth(!v.WaitsFor(board.BarrierArrive)))
	}
	f.Block.Append(v)
	switch {
	case v.Op == ssa.OpBarrier, v.Op == ssa.OpBarrierCount:
		f.Check("PassBlock", nil)
	case v.WaitsFor(board.Barrier), v.WaitsFor(board.BarrierVote):
		f.Check("PassCounted", nil, v.Args[0])
	case v.WaitsFor(board.ClusterWait):
		f.Check("PassCluster", nil)
	case v.Op == ssa.OpFence && v.Aux.(ssa.Ordering).Order != ssa.Relaxed:
		f.Check("Fence", nil, f.site(ordered(site.Fence, v.Aux.(ssa.Ordering))))
	}
}

// waits reports whether v may order its thread after one of another warp. Where nothing does, the sanitizer need not hear of a shuffle.
func waits(v *ssa.Value) bool {
	access := v.Access()
	return v.Op == ssa.OpFence || v.Has(ssa.SyncsBlock) || access != nil && access.Order.Acquires() || isWideAtomic(v)
}

// collective repeats a collective on the shadows of its operands. That comes first, since a matrix operation's results last only until the next.
func (f *function) collective(v *ssa.Value) {
	members, isMatrix := f.word(-1), v.Op == ssa.OpProduct || v.Op == ssa.OpRegroup
	switch {
	case isMatrix && !f.followsMatrix: // The optimiser fuses these, so a barrier stands in for each run of them.
		f.collective(f.Func.NewLike(&ssa.Value{Op: ssa.OpWarpSync, Int: ssa.AlignedSync, Pos: v.Pos}, members))
	case !isMatrix && v.Op != ssa.OpActiveMask:
		members = v.Args[0]
	}
	f.followsMatrix = isMatrix
	if f.use(site.Operand, members); !members.IsConst(-1) && members.Op != ssa.OpActiveMask {
		f.Check("Members", nil, f.site(site.Site{Kind: site.Operand}), members)
	}
	if v.Op == ssa.OpShuffle {
		f.shadows[v] = shadow{unset: f.shuffled(v)}
	} else if origin := f.anyOrigin(v.Args...); origin != nil && v.Op != ssa.OpWarpSync {
		f.mixShadows(v, f.Emit(ssa.OpReduce, ssa.I32, int64(ssa.OpMaxU), nil, members, origin))
	}
	f.Block.Append(v)
	isBarrier := v.Op == ssa.OpWarpSync
	if isBarrier || f.waits && !isMatrix && v.Op != ssa.OpActiveMask {
		f.Check("PassWarp", nil, f.site(site.Site{Kind: site.Operand}), members, f.truth(isBarrier))
	}
	if isBarrier && !members.IsConst(-1) {
		f.ordersWithin(site.Block)
	}
}

// shuffled returns the state of a shuffle's result. A lane that takes no part gives garbage on a GPU, and 0 here,
// which tells it from the others once each has added 1 to its origin.
func (f *function) shuffled(v *ssa.Value) unset {
	members, x, lane := v.Args[0], v.Args[1], v.Args[2]
	shuffle := func(word *ssa.Value) *ssa.Value {
		return f.Emit(ssa.OpShuffle, ssa.I32, v.Int, nil, members, word, lane)
	}
	sent := shuffle(f.OpImm(ssa.OpAdd, f.origin(x), 1))
	stray := f.Op(ssa.OpMaxU, f.origin(lane), f.onlyIf(f.OpImm(ssa.OpEq, sent, 0), f.site(site.Site{Kind: site.Shuffle})))
	isStray := f.isNonzero(stray)
	result := unset{origin: f.Op(ssa.OpSelect, isStray, stray, f.OpImm(ssa.OpAdd, sent, -1))}
	if mask := f.shadows[x].mask; mask != nil {
		result.mask = f.Op(ssa.OpSelect, isStray, f.word(-1), shuffle(mask))
	}
	return result
}

// mixShadows gives the results of any other collective their shadows. The origin is one that any member has.
func (f *function) mixShadows(v, origin *ssa.Value) {
	add := func(its unset) { f.parts[v] = append(f.parts[v], shadow{unset: its}) }
	switch how := v.Aux.(type) {
	case ssa.Regrouping:
		var masks []*ssa.Value
		for _, arg := range v.Args {
			masks = append(masks, f.mask(arg))
		}
		for _, mask := range f.Regroup(how, masks...) {
			add(f.masked(origin, mask))
		}
	case ssa.Product:
		for _, sum := range f.multiplyNaNs(how, v.Args) {
			add(f.masked(origin, f.Op(ssa.OpFUnordered, sum, sum)))
		}
	default:
		f.shadows[v] = shadow{unset: unset{origin: origin}}
		if v.Op == ssa.OpBallot {
			f.shadows[v] = shadow{unset: f.masked(origin, f.Emit(ssa.OpBallot, ssa.I32, 0, nil, v.Args[0], f.mask(v.Args[1])))}
		}
	}
}

// multiplyNaNs does a product of the same shape on zeros, with NaN for each element that is unset. It spreads to just the sums that depend on it.
func (f *function) multiplyNaNs(p ssa.Product, operands []*ssa.Value) []*ssa.Value {
	factors, arePairs := len(operands)-p.Sums(), p.Factors.ArePairs()
	if p.Saturates = false; !arePairs {
		p.Factors = ssa.Singles
	}
	var marks []*ssa.Value
	for i, x := range operands {
		if arePairs && i < factors {
			half := func(bits int) *ssa.Value {
				return f.onlyIf(f.isNonzero(f.OpImm(ssa.OpAnd, f.mask(x), int64(bits))), f.word(bits))
			}
			marks = append(marks, f.Op(ssa.OpOr, half(halfBits), half(^halfBits))) // all ones is a NaN in either format
		} else {
			marks = append(marks, f.Op(ssa.OpSelect, f.isNonzero(f.origin(x)), f.Float(ssa.F32, math.NaN()), f.Float(ssa.F32, 0)))
		}
	}
	return f.Product(p, marks)
}
