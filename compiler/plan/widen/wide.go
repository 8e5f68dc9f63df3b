package widen

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// wide is what stands for a value of the source in the lanes function. The forms that it lacks
// are made where they are needed, and the optimiser shares them and drops those that go unused.
type wide struct {
	scalar  *ssa.Value   // lane 0, if the shape is not varying
	vectors []*ssa.Value // all lanes, in order; the masks of a Pred suit 4-byte elements
	bits    *ssa.Value   // a Pred as an I32, if that is cheaper than getting it from vectors

	part  func(i int) wide // of a tuple; it may emit code
	place *place           // of an OpLocate
}

// perVector returns how many elements of t a register holds.
func (g *group) perVector(t ssa.Type) int { return g.VectorBytes / t.Size() }

func (g *group) vectorType(t ssa.Type) ssa.Type { return t.Vector(g.perVector(t)) }

// vectorCount returns how many registers the group's elements of t fill.
func (g *group) vectorCount(t ssa.Type) int { return g.Lanes / g.perVector(t) }

func (g *group) of(v *ssa.Value) wide {
	switch {
	case v.Op == ssa.OpArg:
		return wide{scalar: g.Args[v.Int]}
	case v.Block == nil:
		return wide{scalar: g.Func.Import(v)}
	}
	return g.wides[v.ID]
}

// scalar returns lane 0 of a value that is not varying.
func (g *group) scalar(v *ssa.Value) *ssa.Value { return g.of(v).scalar }

func (g *group) isUniform(v *ssa.Value) bool { return g.Shape(v).IsUniform() }

// vectors returns all lanes of v.
func (g *group) vectors(v *ssa.Value) []*ssa.Value {
	switch w, shape := g.of(v), g.Shape(v); {
	case shape.IsConst(v.Type):
		return g.constants(v.Type, shape.Lane)
	case w.vectors != nil:
		return w.vectors
	case v.Type == ssa.Pred:
		return g.masks(g.bits(v))
	default:
		return g.spread(w.scalar, shape)
	}
}

// spread returns the vectors of a number whose lane 0 is first.
func (g *group) spread(first *ssa.Value, shape analysis.Shape) []*ssa.Value {
	splat := g.splat(first)
	return g.each(g.constants(first.Type, shape.Offset), func(_ int, offsets *ssa.Value) *ssa.Value {
		if offsets.IsConst(0) {
			return splat
		}
		return g.Op(ssa.OpAdd, splat, offsets)
	})
}

func (g *group) splat(x *ssa.Value) *ssa.Value {
	if c, ok := x.Const(); ok {
		return g.Func.Const(g.vectorType(x.Type), c)
	}
	return g.Emit(ssa.OpSplat, g.vectorType(x.Type), 0, nil, x)
}

// splats returns the vectors that have x in every lane.
func (g *group) splats(x *ssa.Value) []*ssa.Value { return g.spread(x, analysis.Shape{}) }

// constants returns vectors of t that hold value(lane) in each lane.
func (g *group) constants(t ssa.Type, value func(lane int) uint64) []*ssa.Value {
	vectors := make([]*ssa.Value, g.vectorCount(t))
	for i := range vectors {
		vectors[i] = g.pattern(g.vectorType(t), func(lane int) uint64 { return value(i*g.perVector(t) + lane) })
	}
	return vectors
}

func (g *group) pattern(t ssa.Type, value func(lane int) uint64) *ssa.Value {
	lanes := make([]uint64, t.Lanes())
	for i := range lanes {
		lanes[i] = value(i) & t.Ones()
	}
	return g.Func.VectorConst(t, lanes)
}

// mix returns the vector whose lane i is lane from(i) of a followed by b.
func (g *group) mix(a, b *ssa.Value, from func(lane int) int) *ssa.Value {
	lanes := make([]uint64, a.Type.Lanes())
	for i := range lanes {
		lanes[i] = uint64(from(i))
	}
	return g.Emit(ssa.OpShuffleVector, a.Type, 0, &ssa.Pattern{Lanes: lanes}, a, b)
}

// strided returns the shape of an integer that rises by step in each lane.
func strided(lanes int, step int64) analysis.Shape {
	shape := analysis.Shape{Offsets: make([]uint64, lanes)}
	for i := range lanes {
		shape.Offsets[i] = uint64(int64(i) * step)
	}
	return shape
}

func (g *group) each(values []*ssa.Value, change func(i int, v *ssa.Value) *ssa.Value) []*ssa.Value {
	changed := make([]*ssa.Value, len(values))
	for i, v := range values {
		changed[i] = change(i, v)
	}
	return changed
}

// halves splits each vector in two, to meet elements of twice the size.
func (g *group) halves(vectors []*ssa.Value) (halves []*ssa.Value) {
	for _, v := range vectors {
		halves = append(halves, g.half(v, 0), g.half(v, 1))
	}
	return halves
}

func (g *group) half(v *ssa.Value, i int) *ssa.Value {
	return g.Emit(ssa.OpHalf, v.Type.Vector(v.Type.Lanes()/2), int64(i), nil, v)
}

// joined is the inverse of halves.
func (g *group) joined(halves []*ssa.Value) (vectors []*ssa.Value) {
	for i := 0; i < len(halves); i += 2 {
		vectors = append(vectors, g.concat(halves[i], halves[i+1]))
	}
	return vectors
}

func (g *group) concat(low, high *ssa.Value) *ssa.Value {
	return g.Emit(ssa.OpConcat, low.Type.Vector(2*low.Type.Lanes()), 0, nil, low, high)
}

// numbers returns v's vectors as they are kept in the frame, where a Pred is 0 or 1.
func (g *group) numbers(v *ssa.Value) []*ssa.Value {
	if v.Type != ssa.Pred {
		return g.vectors(v)
	}
	return g.each(g.vectors(v), func(_ int, mask *ssa.Value) *ssa.Value { return g.number(mask) })
}

// number returns a scalar or a vector as it is kept in the frame.
func (g *group) number(x *ssa.Value) *ssa.Value {
	if x.Type.Scalar() != ssa.Pred {
		return x
	}
	t := ssa.I32.Vector(x.Type.Lanes())
	return g.Op(ssa.OpSelect, x, g.Int(t, 1), g.Int(t, 0))
}

// fromNumber is the inverse of number, for a value of type t.
func (g *group) fromNumber(t ssa.Type, x *ssa.Value) *ssa.Value {
	if t == ssa.Pred {
		return g.OpImm(ssa.OpNe, x, 0)
	}
	return x
}

func numberType(t ssa.Type) ssa.Type {
	if t == ssa.Pred {
		return ssa.I32
	}
	return t
}

// anyLane returns the value that v has in some active lane.
func (g *group) anyLane(v *ssa.Value) *ssa.Value {
	if g.isUniform(v) {
		return g.scalar(v)
	}
	return g.fromNumber(v.Type, g.stash(g.numbers(v)).at(g.firstLane()))
}

// result returns a value of v's shape from what holds it: vectors, or a scalar, which its splat may follow.
func (g *group) result(t ssa.Type, shape analysis.Shape, parts []*ssa.Value) wide {
	parts = g.each(parts, func(_ int, part *ssa.Value) *ssa.Value { return g.fromNumber(t, part) })
	switch {
	case parts[0].Type.IsVector():
		return wide{vectors: parts}
	case !shape.Varying && len(parts) > 1:
		return wide{scalar: parts[0], vectors: slices.Repeat(parts[1:], g.vectorCount(t))}
	case !shape.Varying:
		return wide{scalar: parts[0]}
	}
	return wide{vectors: g.splats(parts[0])}
}
