package legalise

import "github.com/ptxgo/ptxgo/compiler/ssa"

// Dots is the family of the dot products of bytes.
var Dots = []ssa.Op{ssa.OpDotS, ssa.OpDotU, ssa.OpDotUS}

// DotByFields multiplies one pair of bytes at a time.
func DotByFields(b Builder, v *ssa.Value) *ssa.Value {
	field := func(factor int, i int64) *ssa.Value {
		shift := ssa.OpShrU
		if v.Op.DotSigns()[factor] {
			shift = ssa.OpShrS
		}
		return b.OpImm(shift, b.OpImm(ssa.OpShl, v.Args[factor], 8*i), 24)
	}
	sum := v.Args[2]
	for i := range int64(4) {
		sum = b.Op(ssa.OpAdd, sum, b.Op(ssa.OpMul, field(0, i), field(1, i)))
	}
	return sum
}

// DotByOtherSigns suits a unit that has only some dot products. It reads one factor with the other sign:
// as it is, if its bytes are all below 128, and otherwise with their top bits flipped.
func DotByOtherSigns(has ssa.Dots) Expansion {
	return func(b Builder, v *ssa.Value) *ssa.Value {
		x, y, sum, signs := v.Args[0], v.Args[1], v.Args[2], v.Op.DotSigns()
		if has.Has(signs) {
			return nil
		}
		if b.facts.Of(x).May&ssa.ByteSigns == 0 {
			return b.Dot(ssa.Signs{!signs[0], signs[1]}, x, y, sum)
		}
		signs[1] = !signs[1]
		if b.facts.Of(y).May&ssa.ByteSigns == 0 {
			return b.Dot(signs, x, y, sum)
		}
		flips := b.Int(v.Type, ssa.ByteSigns)
		return b.Op(ssa.OpSub, b.Dot(signs, x, b.Op(ssa.OpXor, y, flips), sum), b.Dot(signs, x, flips, b.Int(v.Type, 0)))
	}
}
