package widen

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// regroup widens an OpRegroup. If halves part, it moves each as a word of its own.
func (g *group) regroup(v *ssa.Value) wide {
	how, parts := v.Aux.(ssa.Regrouping), 2
	if how.MovesWords() {
		parts = 1
	}
	var sources []*ssa.Value
	for _, arg := range v.Args {
		if vectors := g.offered(arg); parts == 1 {
			sources = append(sources, vectors...)
		} else {
			sources = slices.Concat(sources, g.withImm(ssa.OpAnd, vectors, 0xffff), g.withImm(ssa.OpShrU, vectors, 16))
		}
	}
	return wide{part: func(word int) wide {
		half := func(half int) []*ssa.Value {
			return g.rearrange(sources, g.vectorCount(ssa.I32), func(lane int) int {
				from := how.Source(ssa.Spot{Word: word, Lane: lane, Half: half})
				return (from.Word*parts+from.Half)*g.Lanes + from.Lane
			})
		}
		if parts == 1 {
			return wide{vectors: half(0)}
		}
		highs := g.withImm(ssa.OpShl, half(1), 16)
		return wide{vectors: g.each(half(0), func(i int, low *ssa.Value) *ssa.Value { return g.Op(ssa.OpOr, low, highs[i]) })}
	}}
}

// offered returns v for other lanes to read. An inactive lane may hold any bits of the frame or the registers, so it offers zero.
func (g *group) offered(v *ssa.Value) []*ssa.Value {
	return g.blend(g.mask, g.vectors(v), g.splats(g.Int(v.Type, 0)))
}

func (g *group) withImm(op ssa.Op, vectors []*ssa.Value, n int64) []*ssa.Value {
	return g.each(vectors, func(_ int, x *ssa.Value) *ssa.Value { return g.OpImm(op, x, n) })
}

// rearrange returns count vectors whose element i is element from(i) of sources, with each list taken as one.
// Each bit of from(i) must be a bit of i, or a constant.
func (g *group) rearrange(sources []*ssa.Value, count int, from func(i int) int) []*ssa.Value {
	lanes := sources[0].Type.Lanes()
	vectors := make([]*ssa.Value, count)
	for i := range vectors {
		next := func(lane int) int { return from(i*lanes + lane) }
		if vectors[i] = g.fromWholeHalves(sources, next); vectors[i] == nil {
			vectors[i] = g.butterfly(sources, next)
		}
	}
	return vectors
}

// butterfly makes one vector for rearrange. Each level trades a bit that chooses among the sources for one
// that chooses a lane. Sibling vectors ask for the same trades, so a transposition takes n log n mixes.
func (g *group) butterfly(sources []*ssa.Value, from func(lane int) int) *ssa.Value {
	lanes := sources[0].Type.Lanes()
	choosing, varying := 0, 0 // a bit of the lane that chooses a source, and the bits of from that are not constant
	for bit := 1; bit < lanes; bit *= 2 {
		changes := from(bit) ^ from(0)
		if varying |= changes; changes >= lanes {
			choosing = bit
		}
	}
	if choosing == 0 {
		source := sources[from(0)/lanes]
		return g.mix(source, source, func(lane int) int { return from(lane) % lanes })
	}
	spare := choosing
	if varying&spare != 0 {
		spare = ^varying & (varying + 1)
	}
	side := func(chosen int) *ssa.Value {
		return g.butterfly(sources, func(lane int) int {
			return withBit(from(withBit(lane, choosing, chosen)), spare, lane&choosing)
		})
	}
	return g.mix(side(0), side(1), func(lane int) int {
		return min(lane&choosing, 1)*lanes + withBit(lane, choosing, from(0)&spare)
	})
}

// withBit returns x with bit set if on is not zero, and otherwise clear.
func withBit(x, bit, on int) int { return x&^bit | bit*min(on, 1) }

// fromWholeHalves returns nil unless each half of the wanted vector is one from which the sources were made.
// That is so where rows were loaded and transposed, only to be regrouped as the rows that they were.
func (g *group) fromWholeHalves(sources []*ssa.Value, from func(lane int) int) *ssa.Value {
	lanes := sources[0].Type.Lanes()
	var halves [2]*ssa.Value
	for lane := range lanes {
		origin, at := originOf(sources[from(lane)/lanes], from(lane)%lanes)
		half := &halves[2*lane/lanes]
		if origin.Type.Lanes() != lanes/2 || at != lane%(lanes/2) || at > 0 && origin != *half {
			return nil
		}
		*half = origin
	}
	return g.concat(halves[0], halves[1])
}

// originOf follows a lane of v back through the operations that only move it.
func originOf(v *ssa.Value, lane int) (*ssa.Value, int) {
	for v.Op == ssa.OpShuffleVector || v.Op == ssa.OpConcat {
		if v.Op == ssa.OpShuffleVector {
			lane = int(v.Aux.(*ssa.Pattern).Lanes[lane])
		}
		lanes := v.Args[0].Type.Lanes()
		v, lane = v.Args[lane/lanes], lane%lanes
	}
	return v, lane
}
