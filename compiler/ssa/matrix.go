package ssa

// This file describes the operations on matrices whose elements are spread over the lanes of a warp.
// Every lane of the warp must reach one of them together with the others.

import (
	"fmt"
	"math/bits"
	"slices"
)

// A tile has TileRows rows, each of which is spread over QuadLanes neighbouring lanes. One value of each
// lane holds it: a number, so that the tile has 4 columns, or a pair of 16-bit numbers, so that it has 8.
const (
	TileRows  = 8
	QuadLanes = WarpSize / TileRows
)

// AlignedSync is the Int of an OpWarpSync that the whole warp reaches together, and that meets no other.
const AlignedSync = 1

// Factors is the format of what a Product multiplies.
type Factors uint8

// The formats. The runtime numbers them alike.
const (
	HalfPairs  Factors = iota // two f16 in an I32, summed as F32
	BrainPairs                // two bf16 likewise
	Singles                   // F32 with at most 12 significant bits
	Doubles                   // F64

	// Four bytes in an I32, which count as one factor: their term is a dot product. Sums are I32, and wrap.
	UnsignedBytes
	SignedBytesInA
	SignedBytesInB
	SignedBytes
)

// BytesOf returns the format in which the bytes of A and of B have these signs.
func BytesOf(signs Signs) Factors {
	f := UnsignedBytes
	for f.Signs() != signs {
		f++
	}
	return f
}

// AreBytes reports whether each value holds four bytes.
func (f Factors) AreBytes() bool { return f >= UnsignedBytes }

// Signs returns those of the bytes of A and of B.
func (f Factors) Signs() Signs {
	return Signs{f == SignedBytes || f == SignedBytesInA, f == SignedBytes || f == SignedBytesInB}
}

// ArePairs reports whether each value holds two factors.
func (f Factors) ArePairs() bool { return f <= BrainPairs }

// TileColumns returns how many factors a row of a tile has.
func (f Factors) TileColumns() int {
	if f.ArePairs() {
		return 2 * QuadLanes
	}
	return QuadLanes
}

// Sum returns the type in which products of f are added up.
func (f Factors) Sum() Type { return [...]Type{F32, F32, F32, F64, I32}[min(f, UnsignedBytes)] }

func (f Factors) String() string {
	return [...]string{"f16x2", "bf16x2", "f32", "f64", "u8.u8", "s8.u8", "u8.s8", "s8.s8"}[f]
}

// Product describes an OpProduct, which computes D = A·Bᵀ + C. Its operands are three matrices, each
// as its tiles in row-major order: A has Rows by Depth of them, B has Columns by Depth, and C, like the
// result, has Rows by Columns. A tile of C is 8 by 8 and takes two values, the even columns and the odd.
//
// Each sum starts from C and takes its terms from left to right, with one fused rounding for each.
type Product struct {
	Factors              Factors
	Rows, Columns, Depth int

	// Each tile of A or of B, which are pairs, is given as its transpose.
	TransposedA, TransposedB bool

	// Integer terms are added up first, and their sum with C stops at the limits of a signed I32.
	Saturates bool
}

// Sums returns how many values hold C, or D.
func (p Product) Sums() int { return 2 * p.Rows * p.Columns }

// Operands takes the operands of p apart.
func (p Product) Operands(args []*Value) (a, b, c []*Value) {
	endA, endB := p.Rows*p.Depth, (p.Rows+p.Columns)*p.Depth
	return args[:endA:endA], args[endA:endB:endB], args[endB:]
}

// Addends returns the values of C, for an OpProduct.
func (v *Value) Addends() []*Value {
	_, _, c := v.Aux.(Product).Operands(v.Args)
	return c
}

func (p Product) String() string {
	return fmt.Sprintf("%s %dx%dx%d", p.Factors, p.Rows, p.Columns, p.Depth) +
		flag(p.TransposedA, " ta") + flag(p.TransposedB, " tb") + flag(p.Saturates, " sat")
}

// Product appends an OpProduct and returns the values of D.
func (b *Builder) Product(p Product, operands ...[]*Value) []*Value {
	return b.Extracts(b.Emit(OpProduct, Tuple, 0, p, slices.Concat(operands...)...))
}

// Spot is a place for 16 bits among some I32 values of a warp.
type Spot struct{ Word, Lane, Half int }

func (s Spot) index() int { return (s.Word*WarpSize+s.Lane)*2 + s.Half }

func spotAt(index int) Spot {
	return Spot{Word: index / 2 / WarpSize, Lane: index / 2 % WarpSize, Half: index % 2}
}

// Regrouping describes an OpRegroup, which copies each spot of its results from a spot of its operands.
// With spots numbered by word, lane and half, each bit of the source's number is one of the destination's, or 0.
type Regrouping struct {
	Words int // how many results it has, a power of two

	// Routes has a hexadecimal digit for each bit of the destination, the lowest first:
	// the bit of the source that it sets, counting from 1, or 0 for none.
	Routes uint64
}

const routeBits = 4

// NewRegrouping returns the regrouping that fills so many words from the spots that source gives.
func NewRegrouping(words int, source func(to Spot) Spot) Regrouping {
	r := Regrouping{Words: words}
	for bit := 0; spotAt(1<<bit).Word < words; bit++ {
		r.Routes |= uint64(bits.Len(uint(source(spotAt(1<<bit)).index()))) << (bit * routeBits)
	}
	return r
}

// Transposition returns the regrouping that transposes each of so many tiles of pairs.
func Transposition(tiles int) Regrouping {
	return NewRegrouping(tiles, func(to Spot) Spot {
		row, column := to.Lane/QuadLanes, to.Lane%QuadLanes*2+to.Half
		return Spot{Word: to.Word, Lane: column*QuadLanes + row/2, Half: row % 2}
	})
}

// Source returns the spot that is copied to another.
func (r Regrouping) Source(to Spot) Spot {
	from := 0
	for index, routes := to.index(), r.Routes; index != 0; index, routes = index>>1, routes>>routeBits {
		from |= index & 1 << (routes % (1 << routeBits)) >> 1
	}
	return spotAt(from)
}

// MovesWords reports whether r keeps the halves of each word together.
func (r Regrouping) MovesWords() bool { return r.Source(Spot{Half: 1}) == Spot{Half: 1} }

func (r Regrouping) String() string { return fmt.Sprintf("%d by %#x", r.Words, r.Routes) }

// Regroup appends an OpRegroup and returns its results.
func (b *Builder) Regroup(r Regrouping, words ...*Value) []*Value {
	return b.Extracts(b.Emit(OpRegroup, Tuple, 0, r, words...))
}

// Words returns the bits of some numbers as I32 values, the low half of a long one first.
func (b *Builder) Words(numbers ...*Value) (words []*Value) {
	for _, x := range numbers {
		switch x.Type {
		case F32:
			words = append(words, b.Convert(OpBitcast, I32, x))
		case F64:
			words = append(words, b.Words(b.Convert(OpBitcast, I64, x))...)
		case I64:
			words = append(words, b.Convert(OpTrunc, I32, x), b.Convert(OpTrunc, I32, b.OpImm(OpShrU, x, 32)))
		default:
			words = append(words, x)
		}
	}
	return words
}

// FromWords is the inverse of Words, for one number of type t.
func (b *Builder) FromWords(t Type, words ...*Value) *Value {
	switch t {
	case F32:
		return b.Convert(OpBitcast, t, words[0])
	case F64:
		low, high := b.Convert(OpZExt, I64, words[0]), b.Convert(OpZExt, I64, words[1])
		return b.Convert(OpBitcast, t, b.Op(OpOr, low, b.OpImm(OpShl, high, 32)))
	}
	return words[0]
}

func productWellTyped(v *Value) bool {
	p := v.Aux.(Product)
	factors, factor := (p.Rows+p.Columns)*p.Depth, p.Factors.Sum()
	if p.Factors.ArePairs() {
		factor = I32
	}
	return len(v.Args) == factors+p.Sums() && allHaveType(v.Args[:factors], factor) && allHaveType(v.Args[factors:], p.Factors.Sum())
}

// IsAligned reports whether v is a collective that the whole warp must reach together.
func (v *Value) IsAligned() bool {
	return v.Op == OpProduct || v.Op == OpRegroup || v.Op == OpWarpSync && v.Int == AlignedSync
}
