package amd64

import (
	"math"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/legalise"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	units "github.com/ptxgo/ptxgo/compiler/target"
)

// The rules leave some operations with the narrower meaning that the machine gives them:
//
//   - A scalar shift takes its count modulo the width.
//   - A scalar division never has a divisor of 0, nor a signed one of -1.
//   - OpFToS gives the least integer for NaN and for whatever is out of range, and OpFToU the greatest.

func ops(list ...ssa.Op) []ssa.Op { return list }

var avx2Rules = slices.Concat([]legalise.Rule{
	{Ops: ops(ssa.OpNe), Forms: legalise.Vectors, Expand: legalise.NotEqualByEqual},
	{Ops: ops(ssa.OpLeS), Forms: legalise.Vectors, Expand: legalise.AtMostByLess},
	{Ops: ops(ssa.OpLtU, ssa.OpLeU), Forms: legalise.Vector, Expand: legalise.UnsignedCompareByMin},
	{Ops: ops(ssa.OpLtU, ssa.OpLeU), Forms: legalise.LongVector, Expand: legalise.UnsignedCompareBySigned},
	{Ops: legalise.MinMax, Forms: legalise.LongVector, Expand: legalise.MinMaxBySelect},
	{Ops: ops(ssa.OpShrS), Forms: legalise.LongVector, Expand: legalise.SignedShiftByUnsigned},
	{Ops: ops(ssa.OpLeadingZeros), Forms: legalise.Vector, Expand: legalise.LeadingZerosByExponent},
	{Ops: ops(ssa.OpLeadingZeros, ssa.OpSToF, ssa.OpUToF, ssa.OpFToS, ssa.OpFToU), Forms: legalise.LongVector, Expand: legalise.Scalarise},
	{Ops: legalise.Divisions, Forms: legalise.Vector, Expand: legalise.DivisionInFloats(truncation(ssa.OpFToS), legalise.TruncateByAdding)},
	{Ops: ops(ssa.OpFToS), Forms: legalise.Vector, Expand: floatToSigned(false)},
}, sharedRules)

var avx512Rules = slices.Concat([]legalise.Rule{
	{Ops: legalise.Divisions, Forms: legalise.Vector, Expand: legalise.DivisionInFloats(truncation(ssa.OpFToS), truncation(ssa.OpFToU))},
	{Ops: ops(ssa.OpUToF), Forms: legalise.Vectors},
	{Ops: ops(ssa.OpFAdd), Forms: legalise.Vector},
	{Ops: legalise.Dots, Forms: legalise.Vector, Expand: legalise.DotByOtherSigns(units.AVX512.Dots)},
	{Ops: ops(ssa.OpFToU), Forms: legalise.Vectors, Expand: clampAtZero},
}, sharedRules)

var sharedRules = []legalise.Rule{
	{Ops: ops(ssa.OpFAdd), Forms: legalise.Scalar | legalise.Vector, Expand: legalise.SumToOddByError},
	{Ops: legalise.Dots, Forms: legalise.Scalar, Expand: legalise.DotByFields},
	{Ops: legalise.MinMax, Forms: legalise.Scalars, Expand: legalise.MinMaxBySelect},
	{Ops: legalise.Shifts, Forms: legalise.Scalars, Expand: legalise.ShiftModuloWidth},
	{Ops: legalise.Divisions, Forms: legalise.Scalars, Expand: legalise.GuardedDivision},
	{Ops: legalise.Divisions, Forms: legalise.LongVector, Expand: legalise.Scalarise},
	{Ops: ops(ssa.OpMulHiS, ssa.OpMulHiU), Forms: legalise.Scalar, Expand: legalise.MulHighByExtension},
	{Ops: ops(ssa.OpMulHiS), Forms: legalise.LongVector, Expand: legalise.SignedMulHighByUnsigned},
	{Ops: ops(ssa.OpUToF), Forms: legalise.Scalars | legalise.Vector, Expand: legalise.UnsignedToFloatBySigned},
	{Ops: ops(ssa.OpFToS), Forms: legalise.Scalars | legalise.Vectors, Expand: floatToSigned(true)},
	{Ops: ops(ssa.OpFToU), Forms: legalise.Scalars | legalise.Vector, Expand: floatToUnsigned},
}

// truncation is the machine's conversion. The one quotient that overflows it, 2^31, gives the least integer, as it should.
func truncation(op ssa.Op) legalise.Truncation {
	return func(b legalise.Builder, x *ssa.Value) *ssa.Value {
		return b.Convert(op, ssa.I32.Vector(x.Type.Lanes()), x)
	}
}

// floatToSigned mends what the instruction gives for NaN and for large numbers.
// Where a select is not cheap, it inverts the least integer with the mask to get the greatest.
func floatToSigned(cheapSelect bool) legalise.Expansion {
	return func(b legalise.Builder, v *ssa.Value) *ssa.Value {
		if v.Int == ssa.InRange {
			return nil
		}
		x, t := v.Args[0], v.Type
		limit := math.Ldexp(1, t.Bits()-1)
		isNaN := b.Op(ssa.OpFUnordered, x, x)
		if x.Type.Size() > t.Size() {
			number := b.Select(isNaN, b.Float(x.Type, 0), x)
			return b.Convert(ssa.OpFToS, t, b.Op(ssa.OpFMin, number, b.Float(x.Type, limit-1)))
		}
		raw, tooLarge := b.Convert(ssa.OpFToS, t, x), b.Op(ssa.OpFLe, b.Float(x.Type, limit), x)
		if !cheapSelect {
			return b.Select(isNaN, b.Int(t, 0), b.Op(ssa.OpXor, raw, b.BitsIf(tooLarge, t, -1)))
		}
		return b.Select(isNaN, b.Int(t, 0), b.Select(tooLarge, b.Func.Const(t, t.SignBit()-1), raw))
	}
}

// clampAtZero gives AVX-512's unsigned conversion 0 in place of NaN and negative numbers.
func clampAtZero(b legalise.Builder, v *ssa.Value) *ssa.Value {
	return b.Convert(v.Op, v.Type, b.Op(ssa.OpFMax, v.Args[0], b.Float(v.Args[0].Type, 0)))
}

// floatToUnsigned uses the signed conversion, on the number less its top bit.
func floatToUnsigned(b legalise.Builder, v *ssa.Value) *ssa.Value {
	t, from := v.Type, v.Args[0].Type
	x, limit := b.Op(ssa.OpFMax, v.Args[0], b.Float(from, 0)), math.Ldexp(1, t.Bits())
	if from.Size() > t.Size() {
		return legalise.TruncateByAdding(b, b.Op(ssa.OpFMin, x, b.Float(from, limit-1)))
	}
	half := b.Float(from, limit/2)
	high := b.Op(ssa.OpFLe, half, x)
	low := b.Convert(ssa.OpFToS, t, b.Op(ssa.OpFSub, x, b.Select(high, half, b.Float(from, 0))))
	joined := b.Op(ssa.OpXor, low, b.BitsIf(high, t, int64(t.SignBit())))
	return b.Op(ssa.OpOr, joined, b.BitsIf(b.Op(ssa.OpFLe, b.Float(from, limit), x), t, -1))
}
