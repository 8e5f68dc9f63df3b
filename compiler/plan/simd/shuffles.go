package simd

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Shuffle returns the vector whose lane i is lane from(i) of x followed by y.
func (b *Builder) Shuffle(x, y *ssa.Value, from func(lane int) int) *ssa.Value {
	lanes := make([]uint64, x.Type.Lanes())
	for i := range lanes {
		lanes[i] = uint64(from(i))
	}
	sources, n := []*ssa.Value{x, y}, uint64(len(lanes))
	for side, source := range sources {
		// Where any order costs the same, a source need not be put in order first.
		if b.FreeShuffles && source.Op == ssa.OpShuffleVector && source.Args[0] == source.Args[1] {
			sources[side] = source.Args[0]
			for i, lane := range lanes {
				if lane/n == uint64(side) {
					lanes[i] = lane/n*n + source.Aux.(*ssa.Pattern).Lanes[lane%n]%n
				}
			}
		}
	}
	return b.Emit(ssa.OpShuffleVector, x.Type, 0, &ssa.Pattern{Lanes: lanes}, sources...)
}

// Broadcast returns the vector that has one lane of x in every lane.
func (b *Builder) Broadcast(x *ssa.Value, lane int) *ssa.Value {
	return b.Shuffle(x, x, func(int) int { return lane })
}

// Pick returns the vector whose lane i is lane from(i) of vectors, taken as one.
func (b *Builder) Pick(vectors []*ssa.Value, from func(i int) int) *ssa.Value {
	lanes := vectors[0].Type.Lanes()
	var sources []int
	for i := range lanes {
		if !slices.Contains(sources, from(i)/lanes) {
			sources = append(sources, from(i)/lanes)
		}
	}
	first, second := sources[0], sources[min(1, len(sources)-1)]
	picked := b.Shuffle(vectors[first], vectors[second], func(i int) int {
		if from(i)/lanes == first {
			return from(i) % lanes
		}
		return lanes + from(i)%lanes
	})
	for _, source := range sources[min(2, len(sources)):] {
		picked = b.Shuffle(picked, vectors[source], func(i int) int {
			if from(i)/lanes == source {
				return lanes + from(i)%lanes
			}
			return i
		})
	}
	return picked
}

// Permute is Pick for lanes that are chosen at run time.
func (b *Builder) Permute(vectors []*ssa.Value, from *ssa.Value) *ssa.Value {
	if len(vectors) == 1 {
		return b.Emit(ssa.OpPermute, vectors[0].Type, 0, nil, vectors[0], from)
	}
	if len(vectors) == 2 && b.FreeShuffles {
		return b.Emit(ssa.OpPermuteTwo, vectors[0].Type, 0, nil, vectors[0], vectors[1], from)
	}
	half := len(vectors) / 2
	inLow := b.OpImm(ssa.OpEq, b.OpImm(ssa.OpAnd, from, int64(half*from.Type.Lanes())), 0)
	return b.Op(ssa.OpSelect, inLow, b.Permute(vectors[:half], from), b.Permute(vectors[half:], from))
}

// Rearrange returns count vectors whose element i is element from(i) of sources, with each list taken as one.
// Each bit of from(i) must be a bit of i, or a constant.
func (b *Builder) Rearrange(sources []*ssa.Value, count int, from func(i int) int) []*ssa.Value {
	lanes := sources[0].Type.Lanes()
	vectors := make([]*ssa.Value, count)
	for i := range vectors {
		next := func(lane int) int { return from(i*lanes + lane) }
		if vectors[i] = b.fromWholeHalves(sources, next); vectors[i] == nil {
			vectors[i] = b.butterfly(sources, next)
		}
	}
	return vectors
}

// butterfly makes one vector for Rearrange. Each level trades a bit that chooses among the sources for one
// that chooses a lane. Sibling vectors ask for the same trades, so a transposition takes n log n shuffles.
func (b *Builder) butterfly(sources []*ssa.Value, from func(lane int) int) *ssa.Value {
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
		return b.Shuffle(source, source, func(lane int) int { return from(lane) % lanes })
	}
	spare := choosing
	if varying&spare != 0 {
		spare = ^varying & (varying + 1)
	}
	side := func(chosen int) *ssa.Value {
		return b.butterfly(sources, func(lane int) int {
			return withBit(from(withBit(lane, choosing, chosen)), spare, lane&choosing)
		})
	}
	return b.Shuffle(side(0), side(1), func(lane int) int {
		return min(lane&choosing, 1)*lanes + withBit(lane, choosing, from(0)&spare)
	})
}

// withBit returns x with bit set if on is not zero, and otherwise clear.
func withBit(x, bit, on int) int { return x&^bit | bit*min(on, 1) }

// fromWholeHalves returns nil unless each half of the wanted vector is one from which the sources were made.
// That is so where rows were loaded and transposed, only to be regrouped as the rows that they were.
func (b *Builder) fromWholeHalves(sources []*ssa.Value, from func(lane int) int) *ssa.Value {
	lanes := sources[0].Type.Lanes()
	var halves [2]*ssa.Value
	for lane := range lanes {
		source, at := traceLane(sources[from(lane)/lanes], from(lane)%lanes)
		half := &halves[2*lane/lanes]
		if source.Type.Lanes() != lanes/2 || at != lane%(lanes/2) || at > 0 && source != *half {
			return nil
		}
		*half = source
	}
	return b.Concat(halves[0], halves[1])
}

// traceLane follows a lane of v back through the operations that only move it.
func traceLane(v *ssa.Value, lane int) (*ssa.Value, int) {
	for v.Op == ssa.OpShuffleVector || v.Op == ssa.OpConcat {
		if v.Op == ssa.OpShuffleVector {
			lane = int(v.Aux.(*ssa.Pattern).Lanes[lane])
		}
		lanes := v.Args[0].Type.Lanes()
		v, lane = v.Args[lane/lanes], lane%lanes
	}
	return v, lane
}
