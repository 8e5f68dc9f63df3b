package vectorise

// A phase with a collective runs a whole warp at once, and split has left only those collectives in which the
// members that take part are the active ones. An inactive lane may hold any bits of the frame or the registers,
// so wherever another lane could read it, it offers zero.

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/plan/simd"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

func (w *widener) collective(v *ssa.Value) wide {
	switch v.Op {
	case ssa.OpActiveMask:
		return wide{scalar: w.mask}
	case ssa.OpBallot:
		return w.ofMembers(v, w.activeWhere(v.Args[1]))
	case ssa.OpMatch:
		return w.ofMembers(v, w.byValue(v.Args[1], func(lanes, _ *ssa.Value) *ssa.Value { return lanes })...)
	case ssa.OpReduce:
		return w.reduce(v)
	case ssa.OpRegroup:
		return w.regroup(v)
	case ssa.OpProduct:
		return w.product(v)
	}
	return w.result(v, ssa.I32, w.shuffle(v.Args[0], v.Args[1], v.Args[2]))
}

// ofMembers returns the sets of lanes, one scalar or vectors, less those outside v's member mask.
func (w *widener) ofMembers(v *ssa.Value, sets ...*ssa.Value) wide {
	if !w.Shape(v).Varying {
		return wide{scalar: w.Op(ssa.OpAnd, sets[0], w.scalar(v.Args[0]))}
	}
	if !sets[0].Type.IsVector() {
		sets = w.Splats(sets[0])
	}
	return wide{vectors: w.Zip(ssa.OpAnd, w.vectors(v.Args[0]), sets)}
}

// byValue loops over the distinct values that x has in the active lanes. It returns the vectors
// that hold, in the lanes with each value, the I32 that answer gives for those lanes and that value.
func (w *widener) byValue(x *ssa.Value, answer func(lanes, value *ssa.Value) *ssa.Value) []*ssa.Value {
	vectors, valueOf, zeros := w.vectors(x), w.ByLane(w.parts(x)), w.Splats(w.NoLanes())
	results := simd.Variables("", zeros)
	w.WriteAll(results, zeros)
	w.Drain(w.mask, func(left *ssa.Value) *ssa.Value {
		value := valueOf(w.LowestLane(left))
		lanes := w.Op(ssa.OpAnd, left, w.MaskBits(w.Each(ssa.OpEq, vectors, w.Splat(value))...))
		w.WriteAll(results, w.Blend(lanes, w.Splats(answer(lanes, value)), w.ReadAll(results)))
		return w.Op(ssa.OpXor, left, lanes)
	})
	return w.ReadAll(results)
}

func (w *widener) reduce(v *ssa.Value) wide {
	op, members, vectors := ssa.Op(v.Int), v.Args[0], w.vectors(v.Args[1])
	if w.IsUniform(members) { // every active lane is a member
		return w.result(v, ssa.I32, []*ssa.Value{w.combine(op, w.mask, vectors)})
	}
	return wide{vectors: w.byValue(members, func(_, mask *ssa.Value) *ssa.Value { return w.combine(op, w.Op(ssa.OpAnd, w.mask, mask), vectors) })}
}

// combine reduces some lanes of vectors to a scalar.
func (w *widener) combine(op ssa.Op, lanes *ssa.Value, vectors []*ssa.Value) *ssa.Value {
	vectors = w.Blend(lanes, vectors, w.Splats(w.Func.Const(ssa.I32, op.Identity(ssa.I32))))
	total := vectors[0]
	for _, vector := range vectors[1:] {
		total = w.Op(op, total, vector)
	}
	for distance := total.Type.Lanes() / 2; distance > 0; distance /= 2 {
		total = w.Op(op, total, w.Shuffle(total, total, func(i int) int { return i ^ distance }))
	}
	return w.Lane([]*ssa.Value{total}, 0)
}

// shuffle returns lane source of x: one scalar if that is the same for all, and otherwise vectors.
func (w *widener) shuffle(members, x, source *ssa.Value) []*ssa.Value {
	taking := w.mask
	if w.IsUniform(members) && !members.IsConst(-1) {
		taking = w.Op(ssa.OpAnd, taking, w.scalar(members))
	}
	vectors := w.ZeroOthers(taking, w.vectors(x))
	var results []*ssa.Value
	switch shape := w.Shape(source); {
	case w.IsUniform(source) && w.IsUniform(members):
		return []*ssa.Value{w.Spill(vectors...).At(w.OpImm(ssa.OpAnd, w.scalar(source), ssa.WarpSize-1))}
	case shape.IsConst(ssa.I32):
		for first := 0; first < w.Lanes; first += w.PerVector(ssa.I32) {
			results = append(results, w.Pick(vectors, func(i int) int { return int(shape.Lane(first+i) % ssa.WarpSize) }))
		}
	default:
		results = simd.Map(w.vectors(source), func(_ int, lanes *ssa.Value) *ssa.Value { return w.Permute(vectors, lanes) })
	}
	if w.IsUniform(members) {
		return results
	}
	isMember := w.EachImm(ssa.OpNe, w.EachImm(ssa.OpAnd, w.Zip(ssa.OpShrU, w.vectors(members), w.vectors(source)), 1), 0)
	return simd.Map(results, func(i int, x *ssa.Value) *ssa.Value { return w.Op(ssa.OpSelect, isMember[i], x, w.Int(x.Type, 0)) })
}

func (w *widener) offered(v *ssa.Value) []*ssa.Value { return w.ZeroOthers(w.mask, w.vectors(v)) }

func (w *widener) regroup(v *ssa.Value) wide {
	var words []*ssa.Value
	for _, arg := range v.Args {
		words = append(words, w.offered(arg)...)
	}
	regrouped := w.Emit(ssa.OpRegroup, ssa.Tuple, 0, v.Aux, words...)
	return w.results(v, slices.Collect(slices.Chunk(w.Extracts(regrouped), w.VectorCount(ssa.I32))))
}
