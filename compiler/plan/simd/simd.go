// Package simd builds code for a group of lanes, in the vectors of one unit. The vectoriser and the passes
// that lower its output all build with it. It knows nothing of threads.
//
// A value of the group is a list of vectors, in the order of their lanes. A set of lanes is an I32 with a bit for each.
package simd

import "github.com/ptxgo/ptxgo/compiler/ssa"

// Builder appends to a group function or a lanes function.
type Builder struct {
	*ssa.Builder
	ssa.Unit
	Lanes   int
	Scratch int64 // the frame offset of the space for arrays

	scratchUsed int
}

// PerVector returns how many elements of t a register holds.
func (b *Builder) PerVector(t ssa.Type) int { return b.VectorBytes / t.Size() }

// VectorType returns the type of a register full of t.
func (b *Builder) VectorType(t ssa.Type) ssa.Type { return t.Vector(b.PerVector(t)) }

// VectorCount returns how many registers the group's elements of t fill.
func (b *Builder) VectorCount(t ssa.Type) int { return b.Lanes / b.PerVector(t) }

// Map returns what change makes of each of values.
func Map(values []*ssa.Value, change func(i int, v *ssa.Value) *ssa.Value) []*ssa.Value {
	changed := make([]*ssa.Value, len(values))
	for i, v := range values {
		changed[i] = change(i, v)
	}
	return changed
}

// Each applies a binary operation to each of vectors and y.
func (b *Builder) Each(op ssa.Op, vectors []*ssa.Value, y *ssa.Value) []*ssa.Value {
	return Map(vectors, func(_ int, x *ssa.Value) *ssa.Value { return b.Op(op, x, y) })
}

// EachImm is Each for a constant.
func (b *Builder) EachImm(op ssa.Op, vectors []*ssa.Value, y int64) []*ssa.Value {
	return Map(vectors, func(_ int, x *ssa.Value) *ssa.Value { return b.OpImm(op, x, y) })
}

// Zip applies a binary operation to each pair of vectors.
func (b *Builder) Zip(op ssa.Op, xs, ys []*ssa.Value) []*ssa.Value {
	return Map(xs, func(i int, x *ssa.Value) *ssa.Value { return b.Op(op, x, ys[i]) })
}

// Splat returns one vector that has x in every lane.
func (b *Builder) Splat(x *ssa.Value) *ssa.Value {
	if c, ok := x.Const(); ok {
		return b.Func.Const(b.VectorType(x.Type), c)
	}
	return b.Emit(ssa.OpSplat, b.VectorType(x.Type), 0, nil, x)
}

// Splats returns the vectors that have x in every lane.
func (b *Builder) Splats(x *ssa.Value) []*ssa.Value {
	return b.Spread(x, func(int) uint64 { return 0 })
}

// Spread returns the vectors of a number that is first plus a constant in each lane.
func (b *Builder) Spread(first *ssa.Value, offset func(lane int) uint64) []*ssa.Value {
	splat := b.Splat(first)
	return Map(b.Constants(first.Type, offset), func(_ int, offsets *ssa.Value) *ssa.Value {
		if offsets.IsConst(0) {
			return splat
		}
		return b.Op(ssa.OpAdd, splat, offsets)
	})
}

// Steps returns the constants of an integer that rises by step in each lane.
func Steps(step int64) func(lane int) uint64 {
	return func(lane int) uint64 { return uint64(int64(lane) * step) }
}

// Constants returns vectors of t that hold value(lane) in each lane.
func (b *Builder) Constants(t ssa.Type, value func(lane int) uint64) []*ssa.Value {
	vectors := make([]*ssa.Value, b.VectorCount(t))
	for i := range vectors {
		vectors[i] = b.Constant(b.VectorType(t), func(lane int) uint64 { return value(i*b.PerVector(t) + lane) })
	}
	return vectors
}

// Constant returns one vector of type t that holds value(lane) in each lane.
func (b *Builder) Constant(t ssa.Type, value func(lane int) uint64) *ssa.Value {
	lanes := make([]uint64, t.Lanes())
	for i := range lanes {
		lanes[i] = value(i) & t.Ones()
	}
	return b.Func.VectorConst(t, lanes)
}

// Lane returns one lane of some vectors.
func (b *Builder) Lane(vectors []*ssa.Value, lane int) *ssa.Value {
	t := vectors[0].Type
	return b.Emit(ssa.OpLane, t.Scalar(), int64(lane%t.Lanes()), nil, vectors[lane/t.Lanes()])
}

// Halves splits each vector in two.
func (b *Builder) Halves(vectors []*ssa.Value) (halves []*ssa.Value) {
	for _, v := range vectors {
		halves = append(halves, b.Half(v, 0), b.Half(v, 1))
	}
	return halves
}

// Half returns the low (0) or the high (1) lanes of v.
func (b *Builder) Half(v *ssa.Value, i int) *ssa.Value {
	return b.Emit(ssa.OpHalf, v.Type.Vector(v.Type.Lanes()/2), int64(i), nil, v)
}

// Join is the inverse of Halves.
func (b *Builder) Join(halves []*ssa.Value) (vectors []*ssa.Value) {
	for i := 0; i < len(halves); i += 2 {
		vectors = append(vectors, b.Concat(halves[i], halves[i+1]))
	}
	return vectors
}

// Concat returns the lanes of low followed by those of high.
func (b *Builder) Concat(low, high *ssa.Value) *ssa.Value {
	return b.Emit(ssa.OpConcat, low.Type.Vector(2*low.Type.Lanes()), 0, nil, low, high)
}

// Variables returns a variable for each of values.
func Variables(name string, values []*ssa.Value) []*ssa.Variable {
	variables := make([]*ssa.Variable, len(values))
	for i, v := range values {
		variables[i] = &ssa.Variable{Type: v.Type, Name: name}
	}
	return variables
}

// ReadAll reads each of variables.
func (b *Builder) ReadAll(variables []*ssa.Variable) []*ssa.Value {
	values := make([]*ssa.Value, len(variables))
	for i, x := range variables {
		values[i] = b.Read(x)
	}
	return values
}

// WriteAll assigns to each of variables.
func (b *Builder) WriteAll(variables []*ssa.Variable, values []*ssa.Value) {
	for i, x := range variables {
		b.Write(x, values[i])
	}
}
