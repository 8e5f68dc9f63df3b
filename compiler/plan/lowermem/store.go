package lowermem

import (
	"math"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/plan/simd"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// store writes elements side by side at each active lane's place. They are scalars if that is the same for all.
func (a access) store(elem ssa.Elem, elements [][]*ssa.Value) {
	switch {
	case a.IsUniform():
		a.storeLane(a.Base, a.Shift+a.Offsets[0], elem, slices.Concat(elements...))
	case len(elements) > 1 && elem.Size() < 4 && len(elements) != 3:
		word, _ := simd.Packing(elem, len(elements))
		a.store(word, a.Pack(elem, elements))
	case len(elements) == 1 && a.LikelySteps(elem.Size()):
		a.scatterIndexed(elem, elements)
	case a.allActive():
		a.storeAll(elem, elements)
	default:
		a.Mostly(func() { a.storeAll(elem, elements) }, func() { a.storeSome(elem, elements) }, a.IsFull(a.active))
	}
}

// storeLane stores the elements of one lane at a host address.
func (a access) storeLane(base *ssa.Value, shift int64, elem ssa.Elem, elements []*ssa.Value) {
	if a.Whole {
		elements = []*ssa.Value{a.Emit(ssa.OpPack, elem.Type().Vector(RowElements), 0, nil, elements...)}
	}
	for i, element := range elements {
		a.Store(elem, base, shift+int64(i*elem.Size()), element)
	}
}

// storeAll stores every lane.
func (a access) storeAll(elem ssa.Elem, elements [][]*ssa.Value) {
	if count := len(elements); a.isDenseRows(elem, count) {
		sources := slices.Concat(elements...)
		for i, vector := range a.Rearrange(sources, len(sources), func(i int) int { return i%count*a.Lanes + i/count }) {
			a.storeAt(elem, a.Offsets[i*a.rowsPerVector()], vector)
		}
		return
	}
	if len(elements) == 3 && elem.Size() == 1 && a.hasStride(3) && a.Lanes >= 2*RowElements {
		a.storeTriples(a.Pack(elem, elements)[0])
		return
	}
	for i := range elements[0] {
		vectors := make([]*ssa.Value, len(elements))
		for j := range elements {
			vectors[j] = elements[j][i]
		}
		a.storeLanes(i*a.PerVector(elem.Type()), elem, vectors)
	}
}

// storeTriples stores the low three bytes of each lane side by side, as for the pixels of an image.
func (a access) storeTriples(pixels []*ssa.Value) {
	t, total := pixels[0].Type, a.Lanes*3/4 // words
	for first := 0; first < total; first += min(t.Lanes(), a.Lanes/2) {
		start := min(first, total-min(t.Lanes(), a.Lanes/2))
		at := func(i int) int { return 4 * min(start+i, total-1) }
		low := a.Op(ssa.OpShrU, a.Pick(pixels, func(i int) int { return at(i) / 3 }), a.Constant(t, func(i int) uint64 { return uint64(at(i) % 3 * 8) }))
		high := a.Op(ssa.OpShl, a.Pick(pixels, func(i int) int { return at(i)/3 + 1 }), a.Constant(t, func(i int) uint64 { return uint64(24 - at(i)%3*8) }))
		words := a.Op(ssa.OpOr, low, high)
		if len(pixels) == 1 {
			words = a.Half(words, 0)
		}
		a.storeAt(ssa.ElemI32, a.Offsets[0]+int64(4*start), words)
	}
}

// storeLanes stores a vector of each element, whose lane 0 is the group's lane first.
func (a access) storeLanes(first int, elem ssa.Elem, vectors []*ssa.Value) {
	t, size := vectors[0].Type, int64(elem.Size())
	mayBeDense := a.Index == nil && len(vectors) < RowElements
	switch n := t.Lanes(); {
	case formsRows(elem, len(vectors)):
		a.Remark(ssa.ByLane)
		for j := 0; j < len(vectors); j += RowElements {
			a.storeRows(first, elem, int64(j)*size, [RowElements]*ssa.Value(vectors[j:]))
		}
	case mayBeDense && ssa.AreSpaced(slices.Sorted(slices.Values(a.Offsets[first:][:n])), int64(len(vectors))*size):
		a.storeDense(a.Offsets[first:][:n], elem, vectors)
	case mayBeDense && n*t.Size() > a.LeastShuffle:
		for i := range 2 {
			a.storeLanes(first+i*n/2, elem, simd.Map(vectors, func(_ int, x *ssa.Value) *ssa.Value { return a.Half(x, i) }))
		}
	default:
		a.Remark(ssa.ByLane)
		for lane := range n {
			base, shift := a.addressOf(first + lane)
			for j := range vectors {
				a.Store(elem, base, shift+int64(j)*size, a.Lane(vectors[j:], lane))
			}
		}
	}
}

// storeDense stores a few vectors whose lanes, in some order, leave no gap.
func (a access) storeDense(offsets []int64, elem ssa.Elem, vectors []*ssa.Value) {
	size, low, lanes := int64(elem.Size()), slices.Min(offsets), len(offsets)
	if ssa.AreSpaced(offsets, size) {
		a.storeAt(elem, low, vectors[0])
		return
	}
	for chunk := range vectors {
		a.storeAt(elem, low+int64(chunk*lanes)*size, a.Pick(vectors, func(i int) int {
			position := chunk*lanes + i
			element := position % len(vectors)
			return element*lanes + slices.Index(offsets, low+int64(position-element)*size)
		}))
	}
}

// storeSome is storeAll for the active lanes.
func (a access) storeSome(elem ssa.Elem, elements [][]*ssa.Value) {
	blends, masks := a.Private && !a.HasMasks, a.LeastMaskedStore > 0 && elem.Size() >= a.LeastMaskedStore
	if len(elements) > 1 || !a.hasStride(elem.Size()) || !blends && !masks {
		a.scatter(a.active, elem, elements)
		return
	}
	for i, mask := range a.Masks(elem.Type(), a.active) {
		vector := elements[0][i]
		offset := a.Shift + a.Offsets[i*vector.Type.Lanes()]
		if blends {
			a.Store(elem, a.Base, offset, a.Op(ssa.OpSelect, mask, vector, a.Load(vector.Type, elem, a.Base, offset)))
		} else {
			a.Emit(ssa.OpHostStoreMasked, ssa.Void, offset, elem, a.Base, vector, mask)
		}
	}
}

// scatterIndexed stores through an index: whole vectors where they turn out to be dense, and the rest by lane.
func (a access) scatterIndexed(elem ssa.Elem, elements [][]*ssa.Value) {
	a.Remark(ssa.ByVector)
	left := &ssa.Variable{Type: ssa.I32}
	a.Write(left, a.active)
	unfit := a.Op(ssa.OpOr, a.Strays, a.OtherLanes(a.active))
	for i := range a.Index {
		a.Either(func() {
			base, shift := a.addressOf(i * a.PerVector(ssa.I32))
			parts := len(elements[0]) / len(a.Index)
			for j, vector := range elements[0][i*parts:][:parts] {
				a.Store(elem, base, shift+int64(j*vector.Type.Lanes()*elem.Size()), vector)
			}
			a.Write(left, a.Without(a.Read(left), a.LanesOfVector(i)))
		}, func() {
			if a.mayBeTwoRuns(elem) {
				a.Write(left, a.storeRuns(i, elem, elements[0][i], a.Read(left)))
			}
		}, a.IsEmpty(a.Op(ssa.OpAnd, unfit, a.LanesOfVector(i))))
	}
	rest := a.Read(left)
	a.When(a.OpImm(ssa.OpNe, rest, 0), func() { a.scatter(rest, elem, elements) })
}

// scatter stores lanes one at a time.
func (a access) scatter(lanes *ssa.Value, elem ssa.Elem, elements [][]*ssa.Value) {
	if a.Remark(ssa.ByLane); a.canScatter(elem) {
		a.scatterVectors(lanes, elem, elements)
		return
	}
	addressOf := a.runtimeAddresses()
	arrays := make([]simd.Array, len(elements))
	for i, vectors := range elements {
		arrays[i] = a.Spill(vectors...)
	}
	a.EachLane(lanes, func(lane *ssa.Value) {
		base, shift := addressOf(lane)
		var scalars []*ssa.Value
		for _, array := range arrays {
			scalars = append(scalars, array.At(lane))
		}
		a.storeLane(base, shift, elem, scalars)
	})
}

// canScatter reports whether the unit has an instruction that stores each lane where its index says.
func (a access) canScatter(elem ssa.Elem) bool {
	return a.HasMasks && elem.Size() >= 4 && !a.Whole && len(a.Later) == 0 && (a.Index == nil || 8%a.Scale == 0)
}

func (a access) scatterVectors(lanes *ssa.Value, elem ssa.Elem, elements [][]*ssa.Value) {
	base, index, scale := a.Base, a.Index, a.Scale
	if index == nil {
		index, scale = a.Constants(ssa.I32, func(lane int) uint64 { return uint64(a.Offsets[lane]) }), 1
	} else { // the instruction takes it as signed
		base, index = a.OpImm(ssa.OpAdd, base, scale<<31), a.EachImm(ssa.OpXor, index, math.MinInt32)
	}
	if len(elements[0]) > len(index) {
		index = a.Halves(index)
	}
	for i, mask := range a.Masks(elem.Type(), lanes) {
		for j, vectors := range elements {
			a.Emit(ssa.OpHostScatter, ssa.Void, a.Shift+int64(j*elem.Size()), elem, base, vectors[i], mask, index[i], a.Int(ssa.I32, scale))
		}
	}
}
