package arm64

import (
	"github.com/ptxgo/ptxgo/compiler/legalise"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/target"
)

// The rules leave some operations with the narrower meaning that the machine gives them:
//
//   - A scalar shift takes its count modulo the width.
//   - A scalar division never has a divisor of 0.
var rules = []legalise.Rule{
	{Ops: []ssa.Op{ssa.OpFAdd}, Forms: legalise.Scalar | legalise.Vector, Expand: legalise.SumToOddByError},
	{Ops: legalise.Dots, Forms: legalise.Scalar, Expand: legalise.DotByFields},
	{Ops: legalise.Dots, Forms: legalise.Vector, Expand: legalise.DotByOtherSigns(target.NEON.Dots)},
	{Ops: legalise.MinMax, Forms: legalise.Scalars | legalise.LongVector, Expand: legalise.MinMaxBySelect},
	{Ops: legalise.Shifts, Forms: legalise.Scalars, Expand: legalise.ShiftModuloWidth},
	{Ops: legalise.Divisions, Forms: legalise.Scalars, Expand: legalise.GuardedDivision},
	{Ops: legalise.Divisions, Forms: legalise.Vector, Expand: legalise.DivisionInFloats(truncate, truncate)},
	{Ops: legalise.Divisions, Forms: legalise.LongVector, Expand: legalise.Scalarise},
	{Ops: []ssa.Op{ssa.OpMulHiS, ssa.OpMulHiU}, Forms: legalise.Scalar, Expand: legalise.MulHighByExtension},
	{Ops: []ssa.Op{ssa.OpMulHiS, ssa.OpMulHiU, ssa.OpLeadingZeros}, Forms: legalise.LongVector, Expand: legalise.Scalarise},
	{Ops: []ssa.Op{ssa.OpSToF, ssa.OpUToF}, Forms: legalise.LongVector, Expand: roundOnce},
	{Ops: []ssa.Op{ssa.OpToHalf}, Forms: legalise.Scalar | legalise.Vector, Expand: directedToHalf},
}

// truncate converts to I64, so that nothing saturates.
func truncate(b legalise.Builder, x *ssa.Value) *ssa.Value {
	lanes := x.Type.Lanes()
	return b.Convert(ssa.OpTrunc, ssa.I32.Vector(lanes), b.Convert(ssa.OpFToS, ssa.I64.Vector(lanes), x))
}

// roundOnce keeps a vector of I64 from going to F32 by way of F64.
func roundOnce(b legalise.Builder, v *ssa.Value) *ssa.Value {
	if v.Type.Scalar() == ssa.F64 {
		return nil
	}
	return legalise.Scalarise(b, v)
}

// directedToHalf rounds to the nearest, and steps to the neighbour if that went the wrong way.
func directedToHalf(b legalise.Builder, v *ssa.Value) *ssa.Value {
	if v.Rounding() == ssa.Nearest {
		return nil
	}
	x, t := v.Args[0], v.Type
	nearest := b.Convert(ssa.OpToHalf, t, x)
	back := b.Convert(ssa.OpFromHalf, x.Type, nearest)
	if v.Rounding() == ssa.TowardZero {
		return b.Op(ssa.OpAdd, nearest, b.BitsIf(b.Op(ssa.OpFLt, b.Op(ssa.OpFAbs, x), b.Op(ssa.OpFAbs, back)), t, -1))
	}
	down := b.OpImm(ssa.OpAdd, b.OpImm(ssa.OpAnd, b.OpImm(ssa.OpShrU, nearest, 14), 2), -1) // 1 if it is negative, and else -1
	if v.Rounding() == ssa.Down {
		return b.Select(b.Op(ssa.OpFLt, x, back), b.Op(ssa.OpAdd, nearest, down), nearest)
	}
	return b.Select(b.Op(ssa.OpFLt, back, x), b.Op(ssa.OpSub, nearest, down), nearest)
}
