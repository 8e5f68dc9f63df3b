package legalise

import "github.com/ptxgo/ptxgo/compiler/ssa"

// SumToOddByError rounds to nearest, and finds the error by taking each operand back off. If there is one, it truncates and sets the last bit.
func SumToOddByError(b Builder, v *ssa.Value) *ssa.Value {
	if v.Rounding() != ssa.ToOdd {
		return nil
	}
	x, y, t := v.Args[0], v.Args[1], v.Type
	integers := ssa.I32.Vector(t.Lanes())
	if t.Size() > integers.Size() {
		integers = ssa.I64.Vector(t.Lanes())
	}
	sum := b.Op(ssa.OpFAdd, x, y)
	err := b.Op(ssa.OpFAdd, b.Op(ssa.OpFSub, y, b.Op(ssa.OpFSub, sum, x)), b.Op(ssa.OpFSub, x, b.Op(ssa.OpFSub, sum, y)))
	bits := b.Convert(ssa.OpBitcast, integers, sum)
	tooFar := b.OpImm(ssa.OpShrU, b.Op(ssa.OpXor, bits, b.Convert(ssa.OpBitcast, integers, err)), int64(t.Bits()-1))
	odd := b.Convert(ssa.OpBitcast, t, b.OpImm(ssa.OpOr, b.Op(ssa.OpSub, bits, tooFar), 1))
	return b.Select(b.Op(ssa.OpFLt, b.Float(t, 0), b.Op(ssa.OpFAbs, err)), odd, sum)
}
