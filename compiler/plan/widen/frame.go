package widen

import (
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// frame says where things are in a worker's frame, after the values that split saves.
type frame struct {
	windows     int // three words for each: its device address, its size and its host address
	scratch     int // operands of call outs, and vectors that are taken apart
	products    productAreas
	settings    int
	settingsEnd int
	local       *interleaving // nil if local memory stays where the runtime keeps it
}

const (
	wordSize   = 8
	windowSize = 3 * wordSize

	// slack is how far an inactive lane may stray from a valid one and still be read, or be written
	// back unchanged. The runtime leaves that much around shared, local, constant and parameter memory.
	slack = 4096

	arraySize = ssa.WarpSize * wordSize // of one value for each lane
)

func (w *widener) layOutFrame() {
	const spareArrays, spareSettings = 16, 256
	const perCheck, maxSettings = 24, 4000 // what Setup may compute
	operands, settings := 0, spareSettings
	for _, phase := range w.Kernel.Leaves() {
		for v := range phase.Func.Values {
			if !v.IsAligned() {
				operands = max(operands, len(v.Args)+len(v.Results()))
			}
			if v.Op == ssa.OpParam || v.Op == ssa.OpSymbol {
				settings++
			} else if (v.Op == ssa.OpLocate || v.Op == ssa.OpCheck) && settings < maxSettings {
				settings += perCheck
			}
		}
	}
	layout := w.Kernel.Frame
	w.frame.windows = layout.Reserve(len(w.Windows.Origins) * windowSize)
	w.frame.scratch = layout.Reserve((2*operands + spareArrays) * arraySize)
	w.layOutProducts(layout.Reserve)
	w.frame.settings = layout.Reserve(settings * wordSize)
	w.frame.settingsEnd = layout.Size
	if local, size := w.interleave(); local != nil {
		w.frame.local, local.offset = local, int64(layout.Reserve(size))
		w.plan.Locals, w.plan.LocalsPersist = int(local.offset), local.persists
	}
	w.plan.Frame = max(layout.Size, slack)
}

func (w *widener) windowOffset(window int) int64 {
	return int64(w.frame.windows + (window-w.Windows.First)*windowSize)
}

func (w *widener) framePointer() *ssa.Value { return w.Func.Floating(ssa.OpFrame, ssa.I64, 0, nil) }

func (w *widener) peek(t ssa.Type, elem ssa.Elem, base *ssa.Value, offset int64) *ssa.Value {
	return w.Emit(ssa.OpHostLoad, t, offset, elem, base)
}

func (w *widener) poke(elem ssa.Elem, base *ssa.Value, offset int64, x *ssa.Value) {
	w.Emit(ssa.OpHostStore, ssa.Void, offset, elem, base, x)
}

// array is scratch space with an element for each lane. It lasts while one source value is widened.
type array struct {
	*group
	typ    ssa.Type
	offset int64
}

func (g *group) newArray(t ssa.Type) array { return g.reserve(t, g.Lanes) }

func (g *group) reserve(t ssa.Type, count int) array {
	size := count * t.Size()
	g.scratchUsed = (g.scratchUsed + size - 1) &^ (size - 1)
	g.scratchUsed += size
	return array{g, t.Scalar(), int64(g.frame.scratch + g.scratchUsed - size)}
}

// stash puts a scalar, or some vectors, into scratch space.
func (g *group) stash(parts []*ssa.Value) array {
	t := parts[0].Type
	each := max(t.Lanes(), 1)
	a := g.reserve(t, each*len(parts))
	for i, part := range parts {
		g.poke(ssa.ElemOf(t), g.framePointer(), a.offset+int64(i*each*t.Size()), part)
	}
	return a
}

func (a array) address(lane *ssa.Value) (base *ssa.Value, offset int64) {
	size := int64(a.typ.Size())
	if c, ok := lane.Const(); ok {
		return a.framePointer(), a.offset + int64(c)*size
	}
	return a.Op(ssa.OpAdd, a.framePointer(), a.scaled(lane, size)), a.offset
}

// scaled returns the I64 product of an unsigned I32 and a constant.
func (g *group) scaled(index *ssa.Value, scale int64) *ssa.Value {
	return g.OpImm(ssa.OpMul, g.Convert(ssa.OpZExt, ssa.I64, index), scale)
}

func (a array) at(lane *ssa.Value) *ssa.Value {
	base, offset := a.address(lane)
	return a.peek(a.typ, ssa.ElemOf(a.typ), base, offset)
}

func (a array) set(lane, x *ssa.Value) {
	base, offset := a.address(lane)
	a.poke(ssa.ElemOf(a.typ), base, offset, x)
}

// all returns the whole of a: vectors, or the scalar of a group of one.
func (a array) all() []*ssa.Value {
	if a.Lanes == 1 {
		return []*ssa.Value{a.at(a.Int(ssa.I32, 0))}
	}
	vectors := make([]*ssa.Value, a.vectorCount(a.typ))
	for i := range vectors {
		vectors[i] = a.peek(a.vectorType(a.typ), ssa.ElemOf(a.typ), a.framePointer(), a.offset+int64(i*a.VectorBytes))
	}
	return vectors
}

// lanesOf returns a function that gives v's value in a lane that is chosen at run time.
func (g *group) lanesOf(v *ssa.Value) func(lane *ssa.Value) *ssa.Value {
	if g.isUniform(v) {
		return func(*ssa.Value) *ssa.Value { return g.scalar(v) }
	}
	return g.stash(g.vectors(v)).at
}

// savedPlace returns where the group's elements of the array that a FrameLoad or FrameStore names are.
func (g *group) savedPlace(v *ssa.Value, t ssa.Type) *place {
	size := int64(t.Size())
	return &place{base: g.frameElement(g.scalar(v.Args[0]), t), shift: v.Int, offsets: g.denseOffsets(size), own: true}
}

func (g *group) denseOffsets(size int64) []int64 {
	offsets := make([]int64, g.Lanes)
	for lane := range offsets {
		offsets[lane] = int64(lane) * size
	}
	return offsets
}

func (g *group) restore(v *ssa.Value) wide {
	return g.result(v.Type, g.Shape(v), g.load(g.savedPlace(v, v.Type), ssa.ElemOf(numberType(v.Type)), 1)[0])
}

func (g *group) save(v *ssa.Value) {
	x := v.Args[1]
	p, elem := g.savedPlace(v, x.Type), ssa.ElemOf(numberType(x.Type))
	if g.Lanes == 1 {
		g.poke(elem, p.base, p.shift, g.number(g.scalar(x)))
		return
	}
	g.storeVectors(p, elem, [][]*ssa.Value{g.numbers(x)})
}
