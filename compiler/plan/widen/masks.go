package widen

import "github.com/ptxgo/ptxgo/compiler/ssa"

// A set of lanes is an I32 with a bit for each, so that testing for any or all of them is one compare.

func (g *group) allLanes() *ssa.Value { return g.Int(ssa.I32, 1<<g.Lanes-1) }

func (g *group) noLanes() *ssa.Value { return g.Int(ssa.I32, 0) }

// lowLanes returns the first count lanes.
func (g *group) lowLanes(count *ssa.Value) *ssa.Value {
	return g.Emit(ssa.OpLowBits, ssa.I32, 0, nil, g.allLanes(), count)
}

func (g *group) otherLanes(lanes *ssa.Value) *ssa.Value {
	if opposite := g.opposite(lanes); opposite != nil {
		return opposite
	}
	return g.Op(ssa.OpXor, lanes, g.allLanes())
}

// opposite returns x if lanes is otherLanes(x), and otherwise nil.
func (g *group) opposite(lanes *ssa.Value) *ssa.Value {
	if lanes.Op == ssa.OpXor && lanes.Args[1] == g.allLanes() {
		return lanes.Args[0]
	}
	return nil
}

// within returns the lanes that are in both sets.
func (g *group) within(lanes, others *ssa.Value) *ssa.Value {
	if lanes == g.allLanes() {
		return others
	}
	if opposite := g.opposite(others); opposite != nil {
		return g.Op(ssa.OpAnd, lanes, g.Op(ssa.OpNot, opposite))
	}
	return g.Op(ssa.OpAnd, lanes, others)
}

func (g *group) without(lanes, others *ssa.Value) *ssa.Value {
	return g.within(lanes, g.otherLanes(others))
}

func (g *group) isEmpty(lanes *ssa.Value) *ssa.Value { return g.OpImm(ssa.OpEq, lanes, 0) }

func (g *group) firstLane() *ssa.Value { return g.lowestLane(g.mask) }

func (g *group) lowestLane(lanes *ssa.Value) *ssa.Value {
	if lanes == g.allLanes() {
		return g.Int(ssa.I32, 0)
	}
	return g.Emit(ssa.OpFirstBit, ssa.I32, 0, nil, lanes)
}

// allActive reports whether every lane is known to be active.
func (g *group) allActive() bool { return g.mask == g.allLanes() }

// bits returns the lanes, active or not, in which the Pred v is true.
func (g *group) bits(v *ssa.Value) *ssa.Value {
	switch w, shape := g.of(v), g.Shape(v); {
	case shape.IsConst(ssa.Pred):
		var bits uint64
		for lane := range g.Lanes {
			bits |= shape.Lane(lane) << lane
		}
		return g.Func.Const(ssa.I32, bits)
	case w.bits != nil:
		return w.bits
	case w.vectors != nil:
		return g.maskBits(w.vectors)
	default:
		return g.Op(ssa.OpSelect, w.scalar, g.allLanes(), g.noLanes())
	}
}

// activeWhere returns the active lanes in which the Pred v is true.
func (g *group) activeWhere(v *ssa.Value) *ssa.Value {
	return g.within(g.mask, g.bits(v))
}

// maskBits returns the lanes that vector masks hold.
func (g *group) maskBits(masks []*ssa.Value) *ssa.Value {
	if len(masks) == 1 {
		return g.Emit(ssa.OpMaskBits, ssa.I32, 0, nil, masks[0])
	}
	half := len(masks) / 2
	low, high := g.maskBits(masks[:half]), g.maskBits(masks[half:])
	return g.Op(ssa.OpOr, low, g.OpImm(ssa.OpShl, high, int64(half*masks[0].Type.Lanes())))
}

// masks is the inverse of maskBits, for 4-byte elements.
func (g *group) masks(lanes *ssa.Value) []*ssa.Value { return g.masksFor(ssa.I32, lanes) }

// masksFor returns the masks that pick lanes from vectors of t.
func (g *group) masksFor(t ssa.Type, lanes *ssa.Value) []*ssa.Value {
	masks := make([]*ssa.Value, g.vectorCount(t))
	for i := range masks {
		masks[i] = g.Emit(ssa.OpBitsMask, ssa.Pred.Vector(g.perVector(t)), int64(i*g.perVector(t)), nil, lanes)
	}
	return masks
}

// blend returns vectors that are chosen in lanes, and rest in the others.
func (g *group) blend(lanes *ssa.Value, chosen, rest []*ssa.Value) []*ssa.Value {
	if lanes == g.allLanes() {
		return chosen
	}
	return g.each(g.masksFor(chosen[0].Type, lanes), func(i int, mask *ssa.Value) *ssa.Value {
		return g.Op(ssa.OpSelect, mask, chosen[i], rest[i])
	})
}

// blendBits is blend for sets of lanes.
func (g *group) blendBits(lanes, chosen, rest *ssa.Value) *ssa.Value {
	return g.Op(ssa.OpOr, g.Op(ssa.OpAnd, lanes, chosen), g.without(rest, lanes))
}

// eachLane builds a loop that runs body for each of lanes, of which there must be one, in rising order.
func (g *group) eachLane(lanes *ssa.Value, body func(lane *ssa.Value)) {
	if g.Lanes == 1 {
		body(g.Int(ssa.I32, 0))
		return
	}
	left := &ssa.Variable{Type: ssa.I32}
	g.Write(left, lanes)
	head, after := g.NewBlock(), g.NewBlock()
	g.Continue(head)
	now := g.Read(left)
	body(g.lowestLane(now))
	g.Write(left, g.Op(ssa.OpAnd, now, g.OpImm(ssa.OpAdd, now, -1)))
	g.If(g.isEmpty(g.Read(left)), after, head)
	g.Block = after
}
