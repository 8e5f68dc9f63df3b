package simd

import "github.com/ptxgo/ptxgo/compiler/ssa"

// AllLanes returns the set of every lane.
func (b *Builder) AllLanes() *ssa.Value { return b.Int(ssa.I32, 1<<b.Lanes-1) }

// NoLanes returns the empty set.
func (b *Builder) NoLanes() *ssa.Value { return b.Int(ssa.I32, 0) }

// LowLanes returns the first count lanes.
func (b *Builder) LowLanes(count *ssa.Value) *ssa.Value {
	return b.Emit(ssa.OpLowBits, ssa.I32, 0, nil, b.AllLanes(), count)
}

// LanesOfVector returns the lanes that vector i of some I32 holds.
func (b *Builder) LanesOfVector(i int) *ssa.Value {
	count := b.PerVector(ssa.I32)
	return b.Int(ssa.I32, (1<<count-1)<<(i*count))
}

// OtherLanes returns the complement of a set.
func (b *Builder) OtherLanes(lanes *ssa.Value) *ssa.Value {
	if opposite := b.opposite(lanes); opposite != nil {
		return opposite
	}
	return b.Op(ssa.OpXor, lanes, b.AllLanes())
}

// opposite returns x if lanes is OtherLanes(x), and otherwise nil.
func (b *Builder) opposite(lanes *ssa.Value) *ssa.Value {
	if lanes.Op == ssa.OpXor && lanes.Args[1] == b.AllLanes() {
		return lanes.Args[0]
	}
	return nil
}

// Within returns the lanes that are in both sets.
func (b *Builder) Within(lanes, others *ssa.Value) *ssa.Value {
	if lanes == b.AllLanes() {
		return others
	}
	if opposite := b.opposite(others); opposite != nil {
		return b.Op(ssa.OpAnd, lanes, b.Op(ssa.OpNot, opposite))
	}
	return b.Op(ssa.OpAnd, lanes, others)
}

// Without returns the lanes that are only in the first set.
func (b *Builder) Without(lanes, others *ssa.Value) *ssa.Value {
	return b.Within(lanes, b.OtherLanes(others))
}

// IsEmpty returns the Pred that a set has no lanes.
func (b *Builder) IsEmpty(lanes *ssa.Value) *ssa.Value { return b.OpImm(ssa.OpEq, lanes, 0) }

// IsFull returns the Pred that a set has every lane.
func (b *Builder) IsFull(lanes *ssa.Value) *ssa.Value { return b.Op(ssa.OpEq, lanes, b.AllLanes()) }

// LowestLane returns the first lane of a set that is not empty.
func (b *Builder) LowestLane(lanes *ssa.Value) *ssa.Value {
	if lanes == b.AllLanes() {
		return b.Int(ssa.I32, 0)
	}
	return b.Emit(ssa.OpFirstBit, ssa.I32, 0, nil, lanes)
}

// MaskBits returns the lanes that vector masks hold.
func (b *Builder) MaskBits(masks ...*ssa.Value) *ssa.Value {
	if len(masks) == 1 {
		return b.Emit(ssa.OpMaskBits, ssa.I32, 0, nil, masks[0])
	}
	half := len(masks) / 2
	low, high := b.MaskBits(masks[:half]...), b.MaskBits(masks[half:]...)
	return b.Op(ssa.OpOr, low, b.OpImm(ssa.OpShl, high, int64(half*masks[0].Type.Lanes())))
}

// RisingBy returns the lanes of an index that are where they would be if each vector rose by step from its first.
func (b *Builder) RisingBy(index []*ssa.Value, step int64) *ssa.Value {
	steps := b.Constant(index[0].Type, Steps(step))
	return b.MaskBits(Map(index, func(_ int, x *ssa.Value) *ssa.Value {
		return b.Op(ssa.OpEq, x, b.Op(ssa.OpAdd, b.Broadcast(x, 0), steps))
	})...)
}

// Masks is the inverse of MaskBits, for vectors of t.
func (b *Builder) Masks(t ssa.Type, lanes *ssa.Value) []*ssa.Value {
	masks := make([]*ssa.Value, b.VectorCount(t))
	for i := range masks {
		masks[i] = b.Emit(ssa.OpBitsMask, ssa.Pred.Vector(b.PerVector(t)), int64(i*b.PerVector(t)), nil, lanes)
	}
	return masks
}

// Cover returns the Pred that masks hold each of lanes.
func (b *Builder) Cover(masks []*ssa.Value, lanes *ssa.Value) *ssa.Value {
	if lanes != b.AllLanes() {
		return b.IsEmpty(b.Without(lanes, b.MaskBits(masks...)))
	}
	all := masks[0]
	for _, mask := range masks[1:] {
		all = b.Op(ssa.OpAnd, all, mask)
	}
	return b.OpImm(ssa.OpEq, b.MaskBits(all), 1<<all.Type.Lanes()-1)
}

// Blend returns vectors that are chosen in lanes, and rest in the others.
func (b *Builder) Blend(lanes *ssa.Value, chosen, rest []*ssa.Value) []*ssa.Value {
	if lanes == b.AllLanes() {
		return chosen
	}
	return Map(b.Masks(chosen[0].Type, lanes), func(i int, mask *ssa.Value) *ssa.Value { return b.Op(ssa.OpSelect, mask, chosen[i], rest[i]) })
}

// ZeroOthers returns vectors with zeros outside lanes.
func (b *Builder) ZeroOthers(lanes *ssa.Value, vectors []*ssa.Value) []*ssa.Value {
	return b.Blend(lanes, vectors, b.Splats(b.Int(vectors[0].Type.Scalar(), 0)))
}

// BlendBits is Blend for sets of lanes.
func (b *Builder) BlendBits(lanes, chosen, rest *ssa.Value) *ssa.Value {
	return b.Op(ssa.OpOr, b.Op(ssa.OpAnd, lanes, chosen), b.Without(rest, lanes))
}
