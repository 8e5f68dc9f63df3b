package simd

import (
	"math"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Frame returns the host address of the frame.
func (b *Builder) Frame() *ssa.Value { return b.Func.Floating(ssa.OpFrame, ssa.I64, 0, nil) }

// Advance returns the host address that is an unsigned I32 index times scale after base.
func (b *Builder) Advance(base, index *ssa.Value, scale int64) *ssa.Value {
	return b.Op(ssa.OpAdd, base, b.OpImm(ssa.OpMul, b.Convert(ssa.OpZExt, ssa.I64, index), scale))
}

// Load reads a scalar or a vector from host memory.
func (b *Builder) Load(t ssa.Type, elem ssa.Elem, base *ssa.Value, offset int64) *ssa.Value {
	return b.Emit(ssa.OpHostLoad, t, offset, elem, base)
}

// Store is the inverse of Load.
func (b *Builder) Store(elem ssa.Elem, base *ssa.Value, offset int64, x *ssa.Value) {
	b.Emit(ssa.OpHostStore, ssa.Void, offset, elem, base, x)
}

// LoadVectors reads so many elements of type t.
func (b *Builder) LoadVectors(t ssa.Type, elements int, base *ssa.Value, offset int64) (vectors []*ssa.Value) {
	for i := range elements / b.PerVector(t) {
		vectors = append(vectors, b.Load(b.VectorType(t), ssa.ElemOf(t), base, offset+int64(i*b.VectorBytes)))
	}
	return vectors
}

// StoreVectors writes a scalar, or some vectors side by side.
func (b *Builder) StoreVectors(base *ssa.Value, offset int64, vectors []*ssa.Value) {
	for i, vector := range vectors {
		b.Store(ssa.ElemOf(vector.Type), base, offset+int64(i*vector.Type.Lanes()*vector.Type.Size()), vector)
	}
}

// Array is scratch space in the frame, through which lanes are taken apart or put together. It lasts until FreeArrays.
type Array struct {
	Offset int64

	b    *Builder
	base *ssa.Value // the frame, unless it is the tail of another
	typ  ssa.Type
}

// FreeArrays lets the space of all arrays be used again.
func (b *Builder) FreeArrays() { b.scratchUsed = 0 }

// NewArray returns an array with an element for each lane.
func (b *Builder) NewArray(t ssa.Type) Array { return b.reserve(t, b.Lanes) }

func (b *Builder) reserve(t ssa.Type, count int) Array {
	size := count * t.Size()
	b.scratchUsed = (b.scratchUsed+size-1)&^(size-1) + size
	return Array{b.Scratch + int64(b.scratchUsed-size), b, b.Frame(), t.Scalar()}
}

// Spill puts a scalar, or some vectors, into an array.
func (b *Builder) Spill(parts ...*ssa.Value) Array {
	a := b.reserve(parts[0].Type, max(parts[0].Type.Lanes(), 1)*len(parts))
	a.SetAll(parts)
	return a
}

// ByLane returns a function that gives a lane, chosen at run time, of a scalar or of some vectors.
func (b *Builder) ByLane(parts []*ssa.Value) func(lane *ssa.Value) *ssa.Value {
	if !parts[0].Type.IsVector() {
		return func(*ssa.Value) *ssa.Value { return parts[0] }
	}
	return b.Spill(parts...).At
}

func (a Array) address(lane *ssa.Value) (base *ssa.Value, offset int64) {
	size := int64(a.typ.Size())
	if c, ok := lane.Const(); ok {
		return a.base, a.Offset + int64(c)*size
	}
	return a.b.Advance(a.base, lane, size), a.Offset
}

// From returns the array that starts at one of a's elements.
func (a Array) From(lane *ssa.Value) Array {
	a.base, a.Offset = a.address(lane)
	return a
}

// At reads one element.
func (a Array) At(lane *ssa.Value) *ssa.Value {
	base, offset := a.address(lane)
	return a.b.Load(a.typ, ssa.ElemOf(a.typ), base, offset)
}

// Indices emits each lane of an array of I32 in turn, extended to I64. It reads two at once,
// since a vector that has just been stored is slow to give up its parts.
func (a Array) Indices(yield func(lane, index *ssa.Value) bool) {
	b := a.b
	for first := int64(0); first < int64(b.Lanes); first += 2 {
		base, offset := a.address(b.Int(ssa.I32, first))
		pair := b.Load(ssa.I64, ssa.ElemI64, base, offset)
		if !yield(b.Int(ssa.I32, first), b.OpImm(ssa.OpAnd, pair, math.MaxUint32)) || !yield(b.Int(ssa.I32, first+1), b.OpImm(ssa.OpShrU, pair, 32)) {
			return
		}
	}
}

// Set writes one element.
func (a Array) Set(lane, x *ssa.Value) {
	base, offset := a.address(lane)
	a.b.Store(ssa.ElemOf(a.typ), base, offset, x)
}

// SetAll is the inverse of All.
func (a Array) SetAll(parts []*ssa.Value) { a.b.StoreVectors(a.base, a.Offset, parts) }

// All reads the whole array: as vectors, or as the scalar of a group of one.
func (a Array) All() []*ssa.Value {
	if a.b.Lanes == 1 {
		return []*ssa.Value{a.At(a.b.Int(ssa.I32, 0))}
	}
	return a.b.LoadVectors(a.typ, a.b.Lanes, a.base, a.Offset)
}
