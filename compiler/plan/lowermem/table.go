package lowermem

// An index into a short table needs no load for each lane. The table is read whole, and each lane picks from that.

import (
	"math/bits"

	"github.com/ptxgo/ptxgo/compiler/plan/simd"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// isTable reports whether each lane's elements are best looked up.
func (a access) isTable() bool {
	return a.Entries > 0 && !a.Whole && (a.Entries <= simd.FewEntries || a.Permutes(a.Entries, a.Scale, a.Elem.Size()))
}

// lookUp returns the element at an offset in each lane's entry.
func (a access) lookUp(elem ssa.Elem, offset int64) []*ssa.Value {
	if a.Entries <= simd.FewEntries {
		return a.choose(elem, offset)
	}
	size, length := int64(elem.Size()), simd.TableLength(a.Entries, a.Scale, elem.Size())
	places := a.EachImm(ssa.OpMul, a.Index, a.Scale/size)
	perWord := 4 / size
	if perWord == 1 || length%perWord != 0 || length < perWord*int64(a.PerVector(ssa.I32)) {
		return a.permute(a.table(elem, offset, length), places)
	}
	words := a.permute(a.table(ssa.ElemI32, offset, length/perWord), a.EachImm(ssa.OpShrU, places, int64(bits.TrailingZeros64(uint64(perWord)))))
	below := a.EachImm(ssa.OpMul, a.EachImm(ssa.OpAnd, places, perWord-1), 8*size)
	return a.Unpack(elem, 1, [][]*ssa.Value{a.Zip(ssa.OpShrU, words, below)})[0]
}

func (a access) permute(table, places []*ssa.Value) []*ssa.Value {
	return simd.Map(places, func(_ int, from *ssa.Value) *ssa.Value { return a.Permute(table, from) })
}

// table returns so many elements in vectors, of which it repeats the last to make a power of two. It reads nothing beyond them.
func (a access) table(elem ssa.Elem, offset, length int64) (vectors []*ssa.Value) {
	t := a.VectorType(elem.Type())
	n := int64(t.Lanes())
	for first := int64(0); first < length; first += n {
		excess := max(first+n-length, 0)
		x := a.Load(t, elem, a.Base, a.Shift+offset+(first-excess)*int64(elem.Size()))
		vectors = append(vectors, a.Shuffle(x, x, func(lane int) int { return int(min(int64(lane)+excess, n-1)) }))
	}
	for len(vectors)&(len(vectors)-1) != 0 {
		vectors = append(vectors, vectors[len(vectors)-1])
	}
	return vectors
}

// choose is lookUp for a few entries.
func (a access) choose(elem ssa.Elem, offset int64) (chosen []*ssa.Value) {
	for entry := range a.Entries {
		splats := a.Splats(a.Load(elem.Type(), elem, a.Base, a.Shift+offset+entry*a.Scale))
		masks := a.EachImm(ssa.OpEq, a.Index, entry)
		if len(masks) < len(splats) {
			masks = a.Halves(masks)
		}
		if entry == 0 {
			chosen = splats
			continue
		}
		chosen = simd.Map(masks, func(i int, mask *ssa.Value) *ssa.Value { return a.Op(ssa.OpSelect, mask, splats[i], chosen[i]) })
	}
	return chosen
}
