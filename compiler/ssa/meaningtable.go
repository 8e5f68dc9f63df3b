package ssa

import (
	"math"

	"github.com/ptxgo/ptxgo/runtime/arith"
)

// meaningTable has a row for each Arithmetic operation, type and rounding.
type meaningTable map[signature]*Meaning

var meanings = func() meaningTable {
	t := meaningTable{}
	t.logic()
	integerOperators[uint32, int32](t)
	integerOperators[uint64, int64](t)
	t.integerFunctions()
	floatOperators[float32](t)
	floatOperators[float64](t)
	t.floatFunctions()
	t.directedFunctions()
	t.flushingFunctions()
	t.conversions()
	return t
}()

func (t meaningTable) rounded(op Op, r Rounding, rows ...meaningRow) {
	for _, row := range rows {
		t[signature{op, row.result, row.operand, r}] = &row.Meaning
	}
}

func (t meaningTable) add(op Op, rows ...meaningRow) { t.rounded(op, Nearest, rows...) }

// directed adds functions that take the direction as an operand.
func (t meaningTable) directed(op Op, rows ...meaningRow) {
	for _, row := range rows {
		row.Directed = true
		for r := TowardZero; r <= Up; r++ {
			t.rounded(op, r, row)
		}
	}
}

// exact adds a conversion that never has to round.
func (t meaningTable) exact(op Op, row meaningRow) {
	for r := Nearest; r <= Up; r++ {
		t.rounded(op, r, row)
	}
}

func (t meaningTable) logic() {
	t.add(OpAnd, infix("&&", func(a, b bool) bool { return a && b }))
	t.add(OpOr, infix("||", func(a, b bool) bool { return a || b }))
	t.add(OpXor, infix("!=", func(a, b bool) bool { return a != b }))
	t.add(OpNot, prefix("!", func(a bool) bool { return !a }))
	t.add(OpSelect, ternary(arith.SelectPred), ternary(arith.Select32), ternary(arith.Select64),
		ternary(arith.SelectF32), ternary(arith.SelectF64))
}

func integerOperators[U uint32 | uint64, S int32 | int64](t meaningTable) {
	t.add(OpAdd, infix("+", func(a, b U) U { return a + b }))
	t.add(OpSub, infix("-", func(a, b U) U { return a - b }))
	t.add(OpMul, infix("*", func(a, b U) U { return a * b }))
	t.add(OpAnd, infix("&", func(a, b U) U { return a & b }))
	t.add(OpOr, infix("|", func(a, b U) U { return a | b }))
	t.add(OpXor, infix("^", func(a, b U) U { return a ^ b }))
	t.add(OpNot, prefix("^", func(a U) U { return ^a }))
	t.add(OpShl, infix("<<", func(a U, b uint32) U { return a << b }))
	t.add(OpShrU, infix(">>", func(a U, b uint32) U { return a >> b }))
	t.add(OpShrS, infix(">>", func(a S, b uint32) S { return a >> b }))
	t.add(OpEq, infix("==", func(a, b U) bool { return a == b }))
	t.add(OpNe, infix("!=", func(a, b U) bool { return a != b }))
	t.add(OpLtU, infix("<", func(a, b U) bool { return a < b }))
	t.add(OpLtS, infix("<", func(a, b S) bool { return a < b }))
	t.add(OpLeU, infix("<=", func(a, b U) bool { return a <= b }))
	t.add(OpLeS, infix("<=", func(a, b S) bool { return a <= b }))
}

func (t meaningTable) integerFunctions() {
	t.add(OpMulHiS, binary(arith.MulHiS32), binary(arith.MulHiS64))
	t.add(OpMulHiU, binary(arith.MulHiU32), binary(arith.MulHiU64))
	t.add(OpDivS, binary(arith.DivS32), binary(arith.DivS64))
	t.add(OpDivU, binary(arith.DivU32), binary(arith.DivU64))
	t.add(OpRemS, binary(arith.RemS32), binary(arith.RemS64))
	t.add(OpRemU, binary(arith.RemU32), binary(arith.RemU64))
	t.add(OpMinS, binary(arith.MinS32), binary(arith.MinS64))
	t.add(OpMinU, binary(arith.MinU32), binary(arith.MinU64))
	t.add(OpMaxS, binary(arith.MaxS32), binary(arith.MaxS64))
	t.add(OpMaxU, binary(arith.MaxU32), binary(arith.MaxU64))
	t.add(OpPopCount, unary(arith.PopCount32), unary(arith.PopCount64))
	t.add(OpLeadingZeros, unary(arith.LeadingZeros32), unary(arith.LeadingZeros64))
	t.add(OpDotS, ternary(arith.DotS))
	t.add(OpDotU, ternary(arith.DotU))
	t.add(OpDotUS, ternary(arith.DotUS))
}

func floatOperators[F float](t meaningTable) {
	t.add(OpFAdd, infix("+", func(a, b F) F { return a + b }))
	t.add(OpFSub, infix("-", func(a, b F) F { return a - b }))
	t.add(OpFMul, infix("*", func(a, b F) F { return a * b }))
	t.add(OpFDiv, infix("/", func(a, b F) F { return a / b }))
	t.add(OpFNeg, prefix("-", func(a F) F { return -a }))
	t.add(OpFEq, infix("==", func(a, b F) bool { return a == b }))
	t.add(OpFLt, infix("<", func(a, b F) bool { return a < b }))
	t.add(OpFLe, infix("<=", func(a, b F) bool { return a <= b }))
}

func (t meaningTable) floatFunctions() {
	t.add(OpFSqrt, unary(arith.Sqrt32), unary(math.Sqrt))
	t.add(OpFMA, ternary(arith.FMA32), ternary(math.FMA))
	t.add(OpFAbs, unary(arith.Abs32), unary(math.Abs))
	t.add(OpFMin, binary(arith.Min32), binary(arith.Min64))
	t.add(OpFMax, binary(arith.Max32), binary(arith.Max64))
	t.add(OpFUnordered, binary(arith.Unordered32), binary(arith.Unordered64))
	t.rounded(OpFAdd, ToOdd, binary(arith.AddToOdd32), binary(arith.AddToOdd64))
	t.rounded(OpFRound, Nearest, unary(arith.RoundToEven32), unary(math.RoundToEven))
	t.rounded(OpFRound, TowardZero, unary(arith.Trunc32), unary(math.Trunc))
	t.rounded(OpFRound, Down, unary(arith.Floor32), unary(math.Floor))
	t.rounded(OpFRound, Up, unary(arith.Ceil32), unary(math.Ceil))
}

func (t meaningTable) directedFunctions() {
	t.directed(OpFAdd, directedBinary(arith.AddToward32), directedBinary(arith.AddToward64))
	t.directed(OpFSub, directedBinary(arith.SubToward32), directedBinary(arith.SubToward64))
	t.directed(OpFMul, directedBinary(arith.MulToward32), directedBinary(arith.MulToward64))
	t.directed(OpFDiv, directedBinary(arith.DivToward32), directedBinary(arith.DivToward64))
	t.directed(OpFSqrt, directedUnary(arith.SqrtToward32), directedUnary(arith.SqrtToward64))
	t.directed(OpFMA, directedTernary(arith.FMAToward32), directedTernary(arith.FMAToward64))
	t.directed(OpFTrunc, directedUnary(arith.Narrow))
	t.directed(OpSToF, directedUnary(arith.S32ToF32), directedUnary(arith.S64ToF32), directedUnary(arith.S64ToF64))
	t.directed(OpUToF, directedUnary(arith.U32ToF32), directedUnary(arith.U64ToF32), directedUnary(arith.U64ToF64))
	t.directed(OpToHalf, directedUnary(arith.ToHalfToward))
}

func (t meaningTable) flushingFunctions() {
	t.add(OpFlush, unary(arith.Flush32))
	t.rounded(OpFAdd, Flushing, binary(arith.AddFlushing))
	t.rounded(OpFSub, Flushing, binary(arith.SubFlushing))
	t.rounded(OpFMul, Flushing, binary(arith.MulFlushing))
	t.rounded(OpFDiv, Flushing, binary(arith.DivFlushing))
	t.rounded(OpFMA, Flushing, ternary(arith.FMAFlushing))
}

func (t meaningTable) conversions() {
	t.add(OpSExt, cast[int32, uint64]())
	t.add(OpZExt, cast[uint32, uint64]())
	t.add(OpTrunc, cast[uint64, uint32]())
	t.add(OpBitcast, unary(math.Float32bits), unary(math.Float32frombits), unary(math.Float64bits), unary(math.Float64frombits))
	t.add(OpFExt, cast[float32, float64]())
	t.add(OpFTrunc, cast[float64, float32]())
	t.add(OpSToF, cast[int32, float32](), cast[int64, float32](), cast[int64, float64]())
	t.add(OpUToF, cast[uint32, float32](), cast[uint64, float32](), cast[uint64, float64]())
	t.exact(OpSToF, cast[int32, float64]())
	t.exact(OpUToF, cast[uint32, float64]())
	t.add(OpFToS, unary(arith.F32ToS32), unary(arith.F32ToS64), unary(arith.F64ToS32), unary(arith.F64ToS64))
	t.add(OpFToU, unary(arith.F32ToU32), unary(arith.F32ToU64), unary(arith.F64ToU32), unary(arith.F64ToU64))
	t.add(OpFromHalf, unary(arith.FromHalf))
	t.add(OpToHalf, unary(arith.ToHalf))
}
