package split

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

var butterfly = &ssa.Intrinsic{Method: "Butterfly", Results: []ssa.Type{ssa.I32}}

// combiner is an operation of a butterfly.
type combiner struct {
	op       ssa.Op
	typ      ssa.Type
	rounding ssa.Rounding
}

// combiners lists those that the runtime has, in the order of its numbers.
var combiners = []combiner{
	{ssa.OpAdd, ssa.I32, ssa.Nearest}, {ssa.OpFAdd, ssa.F32, ssa.Nearest}, {ssa.OpFAdd, ssa.F32, ssa.Flushing}, {ssa.OpFMax, ssa.F32, ssa.Nearest},
}

// chain is some steps of a butterfly, each of which takes the result of the one before, and nothing else does.
type chain struct {
	start     *ssa.Value
	combiner  int
	shuffles  []*ssa.Value
	distances uint64 // a byte for each
}

// joinButterflies hands each reduction of a warp to the runtime, so that it takes one cut and not one for each step.
//
//	y = fadd x, (shuffle x, lane^16); z = fadd y, (shuffle y, lane^8)    =>    Give(x); warpsync; z = Butterfly(16, 8)
func joinButterflies(f *ssa.Func) {
	const mostSteps = 8
	uses, chains := f.UseCounts(), map[*ssa.Value]chain{}
	for v := range f.Values {
		step, ok := butterflyStep(v, uses)
		if !ok {
			continue
		}
		if c, follows := chains[step.start]; follows && c.combiner == step.combiner && step.start.Block == v.Block && uses[step.start.ID] == 2 && len(c.shuffles) < mostSteps {
			delete(chains, step.start)
			step = chain{c.start, c.combiner, append(c.shuffles, step.shuffles...), c.distances | step.distances<<(8*len(c.shuffles))}
		}
		chains[v] = step
	}
	joined := map[*ssa.Value]bool{}
	for v, c := range chains {
		if len(c.shuffles) == 1 {
			delete(chains, v)
			continue
		}
		for _, shuffle := range c.shuffles {
			joined[shuffle] = true
		}
	}
	if len(chains) == 0 {
		return
	}
	ssa.Expand(f, func(b *ssa.Builder, v *ssa.Value) {
		switch c, ends := chains[v]; {
		case ends:
			b.Intrinsic(give, b.Words(c.start)...)
			b.Emit(ssa.OpWarpSync, ssa.Void, ssa.AlignedSync, nil, b.Int(ssa.I32, -1))
			result := b.Intrinsic(butterfly, b.Int(ssa.I32, int64(c.combiner)), b.Func.Const(ssa.I64, c.distances))
			v.ReplaceWith(b.FromWords(v.Type, result...))
		case joined[v]:
			v.ReplaceWith(v.Args[1]) // only the steps used it, and they go
		default:
			b.Block.Append(v)
		}
	})
}

// butterflyStep matches v if it combines a value with that of the lane at a constant distance, in a whole warp.
func butterflyStep(v *ssa.Value, uses []int) (step chain, ok bool) {
	if step.combiner = slices.Index(combiners, combiner{v.Op, v.Type, v.Rounding()}); step.combiner < 0 {
		return step, false
	}
	// withoutCast looks through a cast that nothing else needs.
	withoutCast := func(x *ssa.Value) *ssa.Value {
		if x.Op == ssa.OpBitcast && uses[x.ID] == 1 {
			return x.Args[0]
		}
		return x
	}
	for i, own := range v.Args {
		shuffle := withoutCast(v.Args[1-i])
		if shuffle.Op != ssa.OpShuffle || shuffle.Block != v.Block || uses[shuffle.ID] > 1 || !shuffle.Args[0].IsConst(-1) || withoutCast(shuffle.Args[1]) != own {
			continue
		}
		if lane := shuffle.Args[2]; lane.Op == ssa.OpXor && lane.Args[0].IsSpecial(ssa.LaneID) {
			step.start, step.shuffles = own, []*ssa.Value{shuffle}
			step.distances, ok = lane.Args[1].Const()
			return step, ok && step.distances > 0 && step.distances < ssa.WarpSize
		}
	}
	return step, false
}
