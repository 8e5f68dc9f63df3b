package lower

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/syntax"
)

func init() {
	define("Moves", bySelect, []row{
		{"mov.$bits|b128", "d, a", moveBits},
		{"mov{.v2|v4}.$value|pred", "d, a", move},
	})
}

func move(in *instr) {
	in.writeAll(in.node.Operands[0], in.typeOf(0), in.readAll(in.node.Operands[1], in.typeOf(1), in.vectorLength()))
}

// moveBits also packs a vector into a scalar, and unpacks one.
func moveBits(in *instr) {
	to, from := in.node.Operands[0], in.node.Operands[1]
	switch toCount, fromCount := len(in.vectorElements(to)), len(in.vectorElements(from)); {
	case fromCount > 1:
		t := in.partType(from, fromCount)
		in.writeAll(to, in.typeOf(0), toWords(t, in.readAll(from, exactly(t), fromCount)))
	case toCount > 1:
		t := in.partType(to, toCount)
		in.writeAll(to, exactly(t), fromWords(t, toCount, in.readAll(from, in.typeOf(1), 1)))
	default:
		move(in)
	}
}

// toWords packs elements of type t into as few words as will hold them, of up to 64 bits each.
func toWords(t *scalarType, elements []value) (words []value) {
	for parts := range slices.Chunk(elements, 64/t.bits) {
		words = append(words, pack(t.bits, parts...))
	}
	return words
}

// fromWords is the inverse of toWords, for n elements.
func fromWords(t *scalarType, n int, words []value) []value {
	elements := make([]value, n)
	for i := range elements {
		elements[i] = words[i*t.bits/64].part(t, i%(64/t.bits))
	}
	return elements
}

// partType returns the type of each of the n parts of the instruction's type.
func (in *instr) partType(vector syntax.Expr, n int) *scalarType {
	if n != 2 && n != 4 || in.typ.bits/n < 8 {
		panic(invalid(vector.Start(), "%v cannot be cut into %d parts", in, n))
	}
	return bitsType(in.typ.bits / n)
}
