package lowermem

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/plan/simd"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// load returns count elements side by side from each lane's place: for each, a scalar or vectors.
func (a access) load(elem ssa.Elem, count int) [][]*ssa.Value {
	elements := make([][]*ssa.Value, count)
	t, size := elem.Type(), int64(elem.Size())
	switch {
	case a.IsUniform() && a.Whole:
		row := []*ssa.Value{a.Load(t.Vector(RowElements), elem, a.Base, a.Shift+a.Offsets[0])}
		for i := range elements {
			elements[i] = []*ssa.Value{a.Lane(row, i)}
		}
	case a.IsUniform():
		for i := range elements {
			elements[i] = []*ssa.Value{a.Load(t, elem, a.Base, a.Shift+a.Offsets[0]+int64(i)*size)}
		}
	case a.isTable():
		for i := range elements {
			elements[i] = a.lookUp(elem, int64(i)*size)
		}
	case count > 1 && size < 4:
		return a.Unpack(elem, count, a.load(simd.Packing(elem, count)))
	case a.isDenseRows(elem, count):
		var whole []*ssa.Value
		for lane := 0; lane < a.Lanes; lane += a.rowsPerVector() {
			whole = append(whole, a.loadAt(a.VectorType(t), elem, a.Offsets[lane]))
		}
		for i := range elements {
			elements[i] = a.Rearrange(whole, a.VectorCount(t), func(lane int) int { return lane*count + i })
		}
	case formsRows(elem, count) && (a.Whole || !a.sharesRows()):
		a.Remark(ssa.ByLane)
		lanes := a.spilledAddresses(a.Index)
		for i := 0; i < count; i += RowElements {
			copy(elements[i:], a.loadRows(lanes, elem, int64(i)*size))
		}
	case a.Index != nil && count == 2 && size == 4:
		pairs := a.gather(ssa.ElemI64, 0)
		elements[0], elements[1] = a.lowWords(t, pairs), a.lowWords(t, a.EachImm(ssa.OpShrU, pairs, 32))
	case a.Index != nil:
		for i := range elements {
			elements[i] = a.gather(elem, int64(i)*size)
		}
	default:
		r := reader{access: a, elem: elem, perLane: int64(count) * size, chunks: map[chunk]*ssa.Value{}}
		for i := range elements {
			for offsets := range slices.Chunk(a.Offsets, a.PerVector(t)) {
				elements[i] = append(elements[i], r.vector(offsets, int64(i)*size))
			}
		}
	}
	return elements
}

// lowWords returns the low halves of some I64 as t.
func (a access) lowWords(t ssa.Type, longs []*ssa.Value) []*ssa.Value {
	words := a.Join(simd.Map(longs, func(_ int, x *ssa.Value) *ssa.Value { return a.Convert(ssa.OpTrunc, ssa.I32.Vector(x.Type.Lanes()), x) }))
	if t == ssa.I32 {
		return words
	}
	return simd.Map(words, func(_ int, x *ssa.Value) *ssa.Value { return a.Convert(ssa.OpBitcast, a.VectorType(t), x) })
}

// pack loads the vector that starts at lane first, one lane at a time. Gather instructions
// are no faster than that where they exist, and take only some elements.
func (a access) pack(t ssa.Type, lanes laneAddress, first int, elem ssa.Elem, offset int64) *ssa.Value {
	a.Remark(ssa.ByLane)
	scalars := make([]*ssa.Value, t.Lanes())
	for i := range scalars {
		base, shift := lanes(first + i)
		scalars[i] = a.Load(elem.Type(), elem, base, shift+offset)
	}
	return a.Emit(ssa.OpPack, t, 0, nil, scalars...)
}

// gather loads through an index. Where that is likely to pay, it first asks of each vector whether plain loads will do.
func (a access) gather(elem ssa.Elem, offset int64) (vectors []*ssa.Value) {
	t, perIndex := a.VectorType(elem.Type()), a.PerVector(ssa.I32)
	var spilled laneAddress
	if a.FreeArrays(); !a.LikelySteps(elem.Size()) && !a.LikelySteps(0) { // a load right after the store of its index would wait for it
		spilled = a.spilledAddresses(a.Index)
	}
	for i := range a.Index {
		loaded := simd.Variables("", slices.Repeat([]*ssa.Value{a.Int(t, 0)}, perIndex/t.Lanes()))
		byLane := func() {
			from, first := spilled, i*perIndex
			if from == nil {
				a.FreeArrays()
				from, first = a.spilledAddresses(a.Index[i:i+1]), 0
			}
			for j, x := range loaded {
				a.Write(x, a.pack(t, from, first+j*t.Lanes(), elem, offset))
			}
		}
		whole := func() {
			a.Remark(ssa.ByVector)
			base, shift := a.addressOf(i * perIndex)
			for j, x := range loaded {
				if a.LikelySteps(0) {
					a.Write(x, a.Splat(a.Load(elem.Type(), elem, base, shift+offset)))
				} else {
					a.Write(x, a.Load(t, elem, base, shift+offset+int64(j*t.Lanes()*elem.Size())))
				}
			}
		}
		otherwise := byLane
		if a.mayBeTwoRuns(elem) {
			otherwise = func() { a.loadRuns(i, elem, offset, loaded[0], byLane) }
		}
		switch {
		case !a.LikelySteps(0) && !a.LikelySteps(elem.Size()):
			byLane()
		case a.Strays == a.NoLanes():
			whole()
		default:
			a.Either(whole, otherwise, a.IsEmpty(a.Op(ssa.OpAnd, a.Strays, a.LanesOfVector(i))))
		}
		vectors = append(vectors, a.ReadAll(loaded)...)
	}
	return vectors
}
