package vectorise

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/plan/simd"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// wide is what stands for a value of the source in the group function. The forms that it lacks
// are made where they are needed, and the optimiser shares them and drops those that go unused.
type wide struct {
	scalar  *ssa.Value   // lane 0, if the shape is not varying
	vectors []*ssa.Value // all lanes, in order; the masks of a Pred suit 4-byte elements
	bits    *ssa.Value   // a Pred as a set of lanes, if that is cheaper than getting it from vectors

	part  func(i int) wide // of a tuple; it may emit code
	place *place           // of an OpLocate
}

func (w *widener) of(v *ssa.Value) wide {
	switch {
	case v.Op == ssa.OpArg:
		return wide{scalar: w.Args[v.Int]}
	case v.Block == nil:
		return wide{scalar: w.Func.Import(v)}
	}
	return w.wides[v.ID]
}

// scalar returns lane 0 of a value that is not varying.
func (w *widener) scalar(v *ssa.Value) *ssa.Value { return w.of(v).scalar }

// vectors returns all lanes of v.
func (w *widener) vectors(v *ssa.Value) []*ssa.Value {
	switch x, shape := w.of(v), w.Shape(v); {
	case shape.IsConst(v.Type):
		return w.Constants(v.Type, shape.Lane)
	case x.vectors != nil:
		return x.vectors
	case v.Type == ssa.Pred:
		return w.Masks(ssa.I32, w.bits(v))
	default:
		return w.Spread(x.scalar, shape.Offset)
	}
}

// parts returns the scalar of a uniform number, and the vectors of any other.
func (w *widener) parts(v *ssa.Value) []*ssa.Value {
	if w.IsUniform(v) {
		return []*ssa.Value{w.scalar(v)}
	}
	return w.vectors(v)
}

// bits returns the lanes, active or not, in which the Pred v is true.
func (w *widener) bits(v *ssa.Value) *ssa.Value {
	switch x, shape := w.of(v), w.Shape(v); {
	case shape.IsConst(ssa.Pred):
		var bits uint64
		for lane := range w.Lanes {
			bits |= shape.Lane(lane) << lane
		}
		return w.Func.Const(ssa.I32, bits)
	case x.bits != nil:
		return x.bits
	case x.vectors != nil:
		return w.MaskBits(x.vectors...)
	default:
		return w.Op(ssa.OpSelect, x.scalar, w.AllLanes(), w.NoLanes())
	}
}

// activeWhere returns the active lanes in which the Pred v is true.
func (w *widener) activeWhere(v *ssa.Value) *ssa.Value { return w.Within(w.mask, w.bits(v)) }

// holdsForActive returns the scalar Pred that v is true in every active lane.
func (w *widener) holdsForActive(v *ssa.Value) *ssa.Value {
	if x := w.of(v); x.bits == nil && x.vectors != nil {
		return w.Cover(x.vectors, w.mask)
	}
	return w.IsEmpty(w.Without(w.mask, w.bits(v)))
}

// allActive reports whether every lane is known to be active.
func (w *widener) allActive() bool { return w.mask == w.AllLanes() }

// firstLane returns the value that v has in the first active lane.
func (w *widener) firstLane(v *ssa.Value) *ssa.Value {
	if w.IsUniform(v) {
		return w.scalar(v)
	}
	if w.allActive() && v.Type != ssa.Pred {
		return w.Lane(w.vectors(v), 0)
	}
	if vectors := slices.Compact(slices.Clone(w.of(v).vectors)); len(vectors) == 1 && vectors[0].Op == ssa.OpSplat {
		return vectors[0].Args[0]
	}
	return w.fromNumber(v.Type, w.Spill(w.numbers(w.vectors(v))...).At(w.LowestLane(w.mask)))
}

// numbers returns a scalar or vectors as they are kept in the frame, where a Pred is 0 or 1.
func (z *vectoriser) numbers(parts []*ssa.Value) []*ssa.Value {
	if parts[0].Type.Scalar() != ssa.Pred {
		return parts
	}
	t := ssa.I32.Vector(parts[0].Type.Lanes())
	return simd.Map(parts, func(_ int, x *ssa.Value) *ssa.Value { return z.Op(ssa.OpSelect, x, z.Int(t, 1), z.Int(t, 0)) })
}

// fromNumber is the inverse of numbers, for one part of a value of type t.
func (z *vectoriser) fromNumber(t ssa.Type, x *ssa.Value) *ssa.Value {
	if t == ssa.Pred {
		return z.OpImm(ssa.OpNe, x, 0)
	}
	return x
}

func numberType(t ssa.Type) ssa.Type {
	if t == ssa.Pred {
		return ssa.I32
	}
	return t
}

// result returns a value of v's shape and of type t from what holds it: vectors, or a scalar, which its splat may follow.
func (w *widener) result(v *ssa.Value, t ssa.Type, parts []*ssa.Value) wide {
	parts = simd.Map(parts, func(_ int, part *ssa.Value) *ssa.Value { return w.fromNumber(t, part) })
	switch varies := w.Shape(v).Varying; {
	case parts[0].Type.IsVector():
		return wide{vectors: parts}
	case !varies && len(parts) > 1:
		return wide{scalar: parts[0], vectors: slices.Repeat(parts[1:], w.VectorCount(t))}
	case !varies:
		return wide{scalar: parts[0]}
	}
	return wide{vectors: w.Splats(parts[0])}
}

// results returns v from the scalars or vectors of each of its parts.
func (w *widener) results(v *ssa.Value, parts [][]*ssa.Value) wide {
	if v.Type != ssa.Tuple && len(parts) > 0 {
		return w.result(v, v.Type, parts[0])
	}
	return wide{part: func(i int) wide { return w.result(v, v.Results()[i], parts[i]) }}
}
