package legalise

import (
	"math"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// unitPlace is the F64 whose last place is worth 1, so that a whole number added to it appears in the low bits.
const unitPlace = 1 << 52

// UnsignedToFloatBySigned builds OpUToF from OpSToF. It does not take long vectors.
func UnsignedToFloatBySigned(b Builder, v *ssa.Value) *ssa.Value {
	x, t := v.Args[0], v.Type
	signed := func(x *ssa.Value) *ssa.Value { return b.Convert(ssa.OpSToF, t, x) }
	switch {
	case b.facts.Of(x).Min >= 0:
		return signed(x)
	case x.Type == ssa.I32:
		return signed(b.Convert(ssa.OpZExt, ssa.I64, x))
	case x.Type == ssa.I64:
		// Half of x rounds as x does if it keeps the bit that was shifted out.
		half := signed(b.Op(ssa.OpOr, b.OpImm(ssa.OpShrU, x, 1), b.OpImm(ssa.OpAnd, x, 1)))
		return b.Select(b.OpImm(ssa.OpLtS, x, 0), b.Op(ssa.OpFAdd, half, half), signed(x))
	case t.Scalar() == ssa.F64:
		bits := b.OpImm(ssa.OpOr, b.Convert(ssa.OpZExt, ssa.I64.Vector(t.Lanes()), x), int64(math.Float64bits(unitPlace)))
		return b.Op(ssa.OpFSub, b.Convert(ssa.OpBitcast, t, bits), b.Float(t, unitPlace))
	}
	return b.Op(ssa.OpFMA, signed(b.OpImm(ssa.OpShrU, x, 16)), b.Float(t, 1<<16), signed(b.OpImm(ssa.OpAnd, x, 0xffff)))
}

// TruncateByAdding is a [Truncation] for numbers that are at least 0 and below 2^32. It needs no conversion from floats.
func TruncateByAdding(b Builder, x *ssa.Value) *ssa.Value {
	lanes := x.Type.Lanes()
	shifted := b.Op(ssa.OpFAdd, b.Rounded(ssa.OpFRound, ssa.TowardZero, x), b.Float(x.Type, unitPlace))
	return b.Convert(ssa.OpTrunc, ssa.I32.Vector(lanes), b.Convert(ssa.OpBitcast, ssa.I64.Vector(lanes), shifted))
}
