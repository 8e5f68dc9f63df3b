package widen

// A phase with a collective runs a whole warp at once, and split has left only those
// collectives in which the members that take part are the active ones.

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

func (g *group) collective(v *ssa.Value) wide {
	switch v.Op {
	case ssa.OpActiveMask:
		return wide{scalar: g.mask}
	case ssa.OpBallot:
		return g.ofMembers(v, []*ssa.Value{g.activeWhere(v.Args[1])})
	case ssa.OpMatch:
		return g.ofMembers(v, g.match(v.Args[1]))
	case ssa.OpReduce:
		return g.reduce(v)
	case ssa.OpRegroup:
		return g.regroup(v)
	case ssa.OpProduct:
		return g.product(v)
	}
	return g.result(ssa.I32, g.Shape(v), g.shuffle(v.Args[0], v.Args[1], v.Args[2]))
}

// ofMembers returns the sets of lanes, one scalar or vectors, less those outside v's member mask.
func (g *group) ofMembers(v *ssa.Value, sets []*ssa.Value) wide {
	if !g.Shape(v).Varying {
		return wide{scalar: g.Op(ssa.OpAnd, sets[0], g.scalar(v.Args[0]))}
	}
	if !sets[0].Type.IsVector() {
		sets = g.splats(sets[0])
	}
	return wide{vectors: g.each(g.vectors(v.Args[0]), func(i int, members *ssa.Value) *ssa.Value { return g.Op(ssa.OpAnd, members, sets[i]) })}
}

// match returns, for each lane, the active lanes in which x is the same.
func (g *group) match(x *ssa.Value) []*ssa.Value {
	vectors, valueOf, peers := g.vectors(x), g.lanesOf(x), g.newArray(ssa.I32)
	g.eachLane(g.mask, func(lane *ssa.Value) {
		mine := g.splat(valueOf(lane))
		equal := g.each(vectors, func(_ int, vector *ssa.Value) *ssa.Value { return g.Op(ssa.OpEq, vector, mine) })
		peers.set(lane, g.Op(ssa.OpAnd, g.mask, g.maskBits(equal)))
	})
	return peers.all()
}

func (g *group) reduce(v *ssa.Value) wide {
	op, members, vectors := ssa.Op(v.Int), v.Args[0], g.vectors(v.Args[1])
	if g.isUniform(members) { // every active lane is a member
		return g.result(ssa.I32, g.Shape(v), []*ssa.Value{g.combine(op, g.mask, vectors)})
	}
	membersOf, results := g.lanesOf(members), g.newArray(ssa.I32)
	g.eachLane(g.mask, func(lane *ssa.Value) {
		results.set(lane, g.combine(op, g.Op(ssa.OpAnd, g.mask, membersOf(lane)), vectors))
	})
	return wide{vectors: results.all()}
}

// combine reduces some lanes of vectors to a scalar.
func (g *group) combine(op ssa.Op, lanes *ssa.Value, vectors []*ssa.Value) *ssa.Value {
	vectors = g.blend(lanes, vectors, g.splats(g.Func.Const(ssa.I32, op.Identity(ssa.I32))))
	total := vectors[0]
	for _, vector := range vectors[1:] {
		total = g.Op(op, total, vector)
	}
	for distance := total.Type.Lanes() / 2; distance > 0; distance /= 2 {
		total = g.Op(op, total, g.mix(total, total, func(i int) int { return i ^ distance }))
	}
	return g.Emit(ssa.OpLane, ssa.I32, 0, nil, total)
}

// shuffle returns lane source of x: one scalar if that is the same for all, and otherwise vectors.
func (g *group) shuffle(members, x, source *ssa.Value) []*ssa.Value {
	zeros := g.splats(g.Int(ssa.I32, 0))
	taking := g.mask
	if g.isUniform(members) && !members.IsConst(-1) {
		taking = g.Op(ssa.OpAnd, taking, g.scalar(members))
	}
	vectors := g.blend(taking, g.vectors(x), zeros)
	var results []*ssa.Value
	switch shape := g.Shape(source); {
	case g.isUniform(source) && g.isUniform(members):
		return []*ssa.Value{g.stash(vectors).at(g.OpImm(ssa.OpAnd, g.scalar(source), ssa.WarpSize-1))}
	case shape.IsConst(ssa.I32):
		for first := 0; first < g.Lanes; first += g.perVector(ssa.I32) {
			results = append(results, g.pick(vectors, func(i int) int { return int(shape.Lane(first+i) % ssa.WarpSize) }))
		}
	default:
		results = g.each(g.vectors(source), func(_ int, lanes *ssa.Value) *ssa.Value { return g.permute(vectors, lanes) })
	}
	if g.isUniform(members) {
		return results
	}
	sources := g.vectors(source)
	return g.each(g.vectors(members), func(i int, set *ssa.Value) *ssa.Value {
		isMember := g.OpImm(ssa.OpNe, g.OpImm(ssa.OpAnd, g.Op(ssa.OpShrU, set, sources[i]), 1), 0)
		return g.Op(ssa.OpSelect, isMember, results[i], zeros[i])
	})
}

// pick returns the vector whose lane i is lane from(i) of vectors, taken as one.
func (g *group) pick(vectors []*ssa.Value, from func(i int) int) *ssa.Value {
	lanes := vectors[0].Type.Lanes()
	var sources []int
	for i := range lanes {
		if !slices.Contains(sources, from(i)/lanes) {
			sources = append(sources, from(i)/lanes)
		}
	}
	first, second := sources[0], sources[min(1, len(sources)-1)]
	picked := g.mix(vectors[first], vectors[second], func(i int) int {
		if from(i)/lanes == first {
			return from(i) % lanes
		}
		return lanes + from(i)%lanes
	})
	for _, source := range sources[min(2, len(sources)):] {
		picked = g.mix(picked, vectors[source], func(i int) int {
			if from(i)/lanes == source {
				return lanes + from(i)%lanes
			}
			return i
		})
	}
	return picked
}

// permute is pick for lanes that are chosen at run time.
func (g *group) permute(vectors []*ssa.Value, from *ssa.Value) *ssa.Value {
	if len(vectors) == 1 {
		return g.Emit(ssa.OpPermute, from.Type, 0, nil, vectors[0], from)
	}
	half := len(vectors) / 2
	inLow := g.OpImm(ssa.OpEq, g.OpImm(ssa.OpAnd, from, int64(half*from.Type.Lanes())), 0)
	return g.Op(ssa.OpSelect, inLow, g.permute(vectors[:half], from), g.permute(vectors[half:], from))
}
