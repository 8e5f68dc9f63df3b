package ssa_test

import (
	"math"
	"testing"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// typesTaken returns the pairs of first operand and result type that the verifier accepts for op.
func typesTaken(op ssa.Op) (pairs [][2]ssa.Type) {
	if op.Has(ssa.Converts) {
		return ssa.Conversions(op)
	}
	for _, t := range ssa.OperandTypes(op) {
		switch {
		case op == ssa.OpSelect:
			pairs = append(pairs, [2]ssa.Type{ssa.Pred, t})
		case op.Has(ssa.Compares):
			pairs = append(pairs, [2]ssa.Type{t, ssa.Pred})
		default:
			pairs = append(pairs, [2]ssa.Type{t, t})
		}
	}
	return pairs
}

func TestEveryOperationHasAMeaning(t *testing.T) {
	for _, op := range ssa.Ops(ssa.Arithmetic) {
		for _, types := range typesTaken(op) {
			for r := ssa.Nearest; r <= ssa.Up; r++ {
				if ssa.MeaningOf(op, types[1], types[0], r) == nil {
					t.Errorf("%s %v %s has no meaning", op, types, r)
				}
			}
		}
	}
}

func TestEval(t *testing.T) {
	const (
		one, nan, minusZero = 0x3f800000, 0x7fffffff, 0x80000000
		ones                = math.MaxUint32
	)
	for _, c := range []struct {
		op              ssa.Op
		result, operand ssa.Type
		rounding        ssa.Rounding
		args            []uint64
		want            uint64
	}{
		{ssa.OpAdd, ssa.I32, ssa.I32, 0, []uint64{ones, 2}, 1},
		{ssa.OpMulHiS, ssa.I64, ssa.I64, 0, []uint64{1 << 63, 3}, math.MaxUint64 - 1},
		{ssa.OpMulHiS, ssa.I32, ssa.I32, 0, []uint64{ones, 1}, ones},
		{ssa.OpDivS, ssa.I32, ssa.I32, 0, []uint64{1 << 31, ones}, 1 << 31},
		{ssa.OpDivU, ssa.I32, ssa.I32, 0, []uint64{7, 0}, ones},
		{ssa.OpRemS, ssa.I64, ssa.I64, 0, []uint64{7, 0}, math.MaxUint64},
		{ssa.OpShrS, ssa.I32, ssa.I32, 0, []uint64{1 << 31, ones}, ones},
		{ssa.OpShl, ssa.I64, ssa.I64, 0, []uint64{1, 64}, 0},
		{ssa.OpMinS, ssa.I32, ssa.I32, 0, []uint64{ones, 1}, ones},
		{ssa.OpLtS, ssa.Pred, ssa.I32, 0, []uint64{ones, 0}, 1},
		{ssa.OpNot, ssa.Pred, ssa.Pred, 0, []uint64{1}, 0},
		{ssa.OpSelect, ssa.F32, ssa.Pred, 0, []uint64{0, one, 0x7f800001}, 0x7f800001},
		{ssa.OpFDiv, ssa.F32, ssa.F32, ssa.Nearest, []uint64{0, 0}, nan},
		{ssa.OpFAdd, ssa.F32, ssa.F32, ssa.Up, []uint64{one, 1}, one + 1},
		{ssa.OpFSub, ssa.F32, ssa.F32, ssa.Down, []uint64{one, one}, minusZero},
		{ssa.OpFMul, ssa.F32, ssa.F32, ssa.TowardZero, []uint64{0xff7fffff, 0x40000000}, 0xff7fffff},
		{ssa.OpFMin, ssa.F32, ssa.F32, 0, []uint64{0, minusZero}, minusZero},
		{ssa.OpFMax, ssa.F32, ssa.F32, 0, []uint64{nan, one}, one},
		{ssa.OpFRound, ssa.F32, ssa.F32, ssa.Up, []uint64{0xbf000000}, minusZero},
		{ssa.OpSExt, ssa.I64, ssa.I32, 0, []uint64{ones}, math.MaxUint64},
		{ssa.OpUToF, ssa.F32, ssa.I64, ssa.Nearest, []uint64{1<<63 + 1<<39 + 1}, 0x5f000001},
		{ssa.OpToHalf, ssa.I32, ssa.F32, ssa.Nearest, []uint64{one}, 0x3c00},
	} {
		if got := ssa.Eval(c.op, c.result, c.operand, c.rounding, c.args...); got != c.want {
			t.Errorf("%s %s %#x = %#x, want %#x", c.op, c.rounding, c.args, got, c.want)
		}
	}
}
