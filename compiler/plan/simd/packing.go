package simd

// Narrow elements that lie side by side travel as words. Each element, and each word, is a scalar or some vectors.

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Packing returns the words that hold count narrow elements.
func Packing(elem ssa.Elem, count int) (word ssa.Elem, words int) {
	if size := elem.Size() * count; size >= 4 {
		return ssa.ElemI32, size / 4
	}
	return ssa.ElemU16, 1
}

// Pack puts elements into words.
func (b *Builder) Pack(elem ssa.Elem, elements [][]*ssa.Value) (words [][]*ssa.Value) {
	width := int64(8 * elem.Size())
	for fields := range slices.Chunk(elements, 4/elem.Size()) {
		words = append(words, Map(fields[0], func(i int, x *ssa.Value) *ssa.Value {
			packed := b.Int(x.Type, 0)
			for j, field := range fields {
				packed = b.Op(ssa.OpOr, packed, b.OpImm(ssa.OpShl, b.OpImm(ssa.OpAnd, field[i], 1<<width-1), int64(j)*width))
			}
			return packed
		}))
	}
	return words
}

// Unpack takes count elements out of words.
func (b *Builder) Unpack(elem ssa.Elem, count int, words [][]*ssa.Value) (elements [][]*ssa.Value) {
	width := int64(8 * elem.Size())
	for i := range int64(count) {
		word, bit := words[i*width/32], i*width%32
		if elem.IsSigned() {
			elements = append(elements, b.EachImm(ssa.OpShrS, b.EachImm(ssa.OpShl, word, 32-width-bit), 32-width))
		} else {
			elements = append(elements, b.EachImm(ssa.OpAnd, b.EachImm(ssa.OpShrU, word, bit), 1<<width-1))
		}
	}
	return elements
}
