package legalise

import "github.com/ptxgo/ptxgo/compiler/ssa"

// Families of operations, for rules.
var (
	MinMax    = []ssa.Op{ssa.OpMinS, ssa.OpMinU, ssa.OpMaxS, ssa.OpMaxU}
	Shifts    = []ssa.Op{ssa.OpShl, ssa.OpShrS, ssa.OpShrU}
	Divisions = []ssa.Op{ssa.OpDivS, ssa.OpDivU, ssa.OpRemS, ssa.OpRemU}
)

// MinMaxBySelect compares and selects.
func MinMaxBySelect(b Builder, v *ssa.Value) *ssa.Value {
	x, y := v.Args[0], v.Args[1]
	less := ssa.OpLtU
	if v.Op == ssa.OpMinS || v.Op == ssa.OpMaxS {
		less = ssa.OpLtS
	}
	if v.Op == ssa.OpMinS || v.Op == ssa.OpMinU {
		return b.Select(b.Legal(less, x, y), x, y)
	}
	return b.Select(b.Legal(less, x, y), y, x)
}

// ShiftModuloWidth suits a machine whose shifts take their count modulo the width. The shifts that it leaves mean that.
func ShiftModuloWidth(b Builder, v *ssa.Value) *ssa.Value {
	x, count := v.Args[0], v.Args[1]
	last := int64(v.Type.Bits() - 1)
	switch {
	case count.Op == ssa.OpAnd && count.Args[1].IsConst(last):
		return b.Op(v.Op, x, count.Args[0])
	case b.facts.Of(count).UnsignedMax() <= uint64(last):
		return nil
	case v.Op == ssa.OpShrS:
		return b.Op(v.Op, x, b.Legal(ssa.OpMinU, count, b.Int(ssa.I32, last)))
	}
	return b.Select(b.OpImm(ssa.OpLeU, count, last), b.Op(v.Op, x, count), b.Int(v.Type, 0))
}

// SignedShiftByUnsigned inverts a negative number before and after it shifts zeros in.
func SignedShiftByUnsigned(b Builder, v *ssa.Value) *ssa.Value {
	sign := b.BitsIf(b.OpImm(ssa.OpLtS, v.Args[0], 0), v.Type, -1)
	return b.Op(ssa.OpXor, b.Op(ssa.OpShrU, b.Op(ssa.OpXor, v.Args[0], sign), v.Args[1]), sign)
}

// MulHighByExtension takes the high half of a product of I32 scalars from a product of I64.
func MulHighByExtension(b Builder, v *ssa.Value) *ssa.Value {
	extend := ssa.OpZExt
	if v.Op == ssa.OpMulHiS {
		extend = ssa.OpSExt
	}
	product := b.Op(ssa.OpMul, b.LegalConvert(extend, ssa.I64, v.Args[0]), b.LegalConvert(extend, ssa.I64, v.Args[1]))
	return b.Convert(ssa.OpTrunc, ssa.I32, b.OpImm(ssa.OpShrU, product, 32))
}

// SignedMulHighByUnsigned corrects the unsigned product, in which a negative factor adds the other one to the high half.
func SignedMulHighByUnsigned(b Builder, v *ssa.Value) *ssa.Value {
	x, y := v.Args[0], v.Args[1]
	excess := func(x, y *ssa.Value) *ssa.Value { return b.Select(b.OpImm(ssa.OpLtS, x, 0), y, b.Int(v.Type, 0)) }
	return b.Op(ssa.OpSub, b.Op(ssa.OpSub, b.Op(ssa.OpMulHiU, x, y), excess(x, y)), excess(y, x))
}

// NotEqualByEqual inverts the opposite compare.
func NotEqualByEqual(b Builder, v *ssa.Value) *ssa.Value {
	return b.Op(ssa.OpNot, b.Op(ssa.OpEq, v.Args...))
}

// AtMostByLess turns OpLeS into OpLtS. It moves a constant by one if it can, and otherwise inverts the result.
func AtMostByLess(b Builder, v *ssa.Value) *ssa.Value {
	x, y := v.Args[0], v.Args[1]
	if bits, ok := y.Const(); ok && bits != x.Type.SignBit()-1 {
		return b.Op(ssa.OpLtS, x, b.Func.Const(x.Type, bits+1))
	}
	if bits, ok := x.Const(); ok && bits != x.Type.SignBit() {
		return b.Op(ssa.OpLtS, b.Func.Const(x.Type, bits-1), y)
	}
	return b.Op(ssa.OpNot, b.Op(ssa.OpLtS, y, x))
}

// UnsignedCompareByMin uses that x <= y exactly if min(x, y) == x.
func UnsignedCompareByMin(b Builder, v *ssa.Value) *ssa.Value {
	x, y := v.Args[0], v.Args[1]
	if v.Op == ssa.OpLeU {
		return b.Op(ssa.OpEq, b.Op(ssa.OpMinU, x, y), x)
	}
	if bits, ok := y.Const(); ok && bits != 0 {
		return b.Legal(ssa.OpLeU, x, b.Func.Const(x.Type, bits-1))
	}
	return b.Op(ssa.OpNot, b.Legal(ssa.OpLeU, y, x))
}

// UnsignedCompareBySigned flips the sign bits of both operands.
func UnsignedCompareBySigned(b Builder, v *ssa.Value) *ssa.Value {
	flipped := func(x *ssa.Value) *ssa.Value {
		if bits, ok := x.Const(); ok {
			return b.Func.Const(x.Type, bits^x.Type.SignBit())
		}
		return b.OpImm(ssa.OpXor, x, int64(x.Type.SignBit()))
	}
	op := ssa.OpLtS
	if v.Op == ssa.OpLeU {
		op = ssa.OpLeS
	}
	return b.Legal(op, flipped(v.Args[0]), flipped(v.Args[1]))
}

// LeadingZerosByExponent converts an I32 to a float and reads the exponent. It first clears the bit that
// could make the conversion round up. A set top bit makes the float negative, which reads as the largest exponent.
func LeadingZerosByExponent(b Builder, v *ssa.Value) *ssa.Value {
	const topExponent = 127 + 31
	x, t := v.Args[0], v.Type
	x = b.Op(ssa.OpAnd, x, b.Op(ssa.OpNot, b.OpImm(ssa.OpShrU, x, 8)))
	exponent := b.OpImm(ssa.OpShrU, b.Convert(ssa.OpBitcast, t, b.Convert(ssa.OpSToF, ssa.F32.Vector(t.Lanes()), x)), 23)
	return b.OpImm(ssa.OpMinS, b.OpImm(ssa.OpMaxS, b.Op(ssa.OpSub, b.Int(t, topExponent), exponent), 0), 32)
}
