package amd64

import (
	"math/bits"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/gen/backend"
)

var vectorNames = map[ssa.Op]string{
	ssa.OpAdd: "VPADD", ssa.OpSub: "VPSUB", ssa.OpEq: "VPCMPEQ",
	ssa.OpMinS: "VPMINS", ssa.OpMinU: "VPMINU", ssa.OpMaxS: "VPMAXS", ssa.OpMaxU: "VPMAXU",
	ssa.OpShl: "VPSLL", ssa.OpShrS: "VPSRA", ssa.OpShrU: "VPSRL",
}

// vectorOp selects arithmetic on vectors of integers, and on masks.
func (s *selector) vectorOp(v *ssa.Value) operand {
	switch x, left, rotates := backend.Rotation(v); {
	case rotates && s.evex():
		return s.op(v.Type, "VPROL"+laneSuffix(v.Type), imm(left), s.reg(x).orMemory())
	case rotates && left%8 == 0:
		return s.binary(v.Type, "VPSHUFB", s.reg(x), s.byteTable(s.sizeOf(v.Type), backend.ByteRotation(v.Type.Size(), int(left/8))...))
	case isBitwise(v) && s.evex() && !v.Type.IsMask():
		return s.logic(v)
	}
	switch v.Op {
	case ssa.OpNot:
		return s.vectorNot(v)
	case ssa.OpLeadingZeros:
		return s.op(v.Type, "VPLZCNT"+laneSuffix(v.Type), s.arg(v.Args[0]).orMemory())
	case ssa.OpPopCount:
		return s.vectorPopCount(v.Type, s.reg(v.Args[0]))
	case ssa.OpShl, ssa.OpShrS, ssa.OpShrU:
		return s.vectorShift(v)
	case ssa.OpDotS, ssa.OpDotU, ssa.OpDotUS:
		return s.dot(v)
	case ssa.OpMul:
		return s.vectorMul(v)
	case ssa.OpMulHiS, ssa.OpMulHiU:
		return s.vectorMulHigh(v)
	}
	a, b := v.Args[0], v.Args[1]
	name := vectorNames[v.Op] + laneSuffix(a.Type)
	switch v.Op {
	case ssa.OpAnd, ssa.OpOr, ssa.OpXor:
		return s.vectorBitwise(v)
	case ssa.OpLtS:
		return s.binary(v.Type, "VPCMPGT"+laneSuffix(a.Type), s.arg(b), s.arg(a))
	case ssa.OpSub:
		return s.binary(v.Type, name, s.arg(a), s.arg(b))
	case ssa.OpMaxS:
		if b.Op == ssa.OpSub && b.Args[0].IsConst(0) && b.Args[1] == a {
			return s.op(v.Type, "VPABS"+laneSuffix(v.Type), s.reg(a).orMemory())
		}
	}
	return s.commutative(v.Type, name, s.arg(a), s.arg(b))
}

// binary emits a op b, for an instruction that works on whole vectors.
func (s *selector) binary(t ssa.Type, name string, a, b operand) operand {
	return s.op(t, name, b.orWholeMemory(), a)
}

func (s *selector) commutative(t ssa.Type, name string, a, b operand) operand {
	return s.define(t, line{form: commuted, name: name, args: []operand{b.orWholeMemory(), a.orWholeMemory(), result}})
}

func (s *selector) shift(t ssa.Type, op ssa.Op, x operand, count uint64) operand {
	if op == ssa.OpShl && count == 1 { // more units can add than can shift
		return s.commutative(t, "VPADD"+laneSuffix(t), x, x)
	}
	return s.op(t, vectorNames[op]+laneSuffix(t), imm(int64(min(count, uint64(t.Bits())))), x)
}

func (s *selector) vectorShift(v *ssa.Value) operand {
	x, count := s.reg(v.Args[0]), v.Args[1]
	if n, ok := count.Const(); ok {
		return s.shift(v.Type, v.Op, x, n)
	}
	if count.Type.IsVector() {
		return s.binary(v.Type, vectorNames[v.Op]+"V"+laneSuffix(v.Type), x, s.arg(count))
	}
	moved := s.share("count", s.reg(count), operand{}, func() operand { return s.op(i32x4, "VMOVD", s.reg(count).orMemory()) })
	return s.op(v.Type, vectorNames[v.Op]+laneSuffix(v.Type), moved, x)
}

// vectorPopCount looks up the count of each nibble, and sums those of each lane.
func (s *selector) vectorPopCount(t ssa.Type, x operand) operand {
	counts := make([]uint64, 16)
	for i := range counts {
		counts[i] = uint64(bits.OnesCount(uint(i)))
	}
	count := func(x operand) operand {
		return s.binary(t, "VPSHUFB", s.byteTable(s.width, counts...), s.commutative(t, "VPAND", x, s.byteTable(s.width, 0x0f)))
	}
	perByte := s.commutative(t, "VPADDB", count(x), count(s.shift(t, ssa.OpShrU, x, 4)))
	if isLongVector(t) {
		return s.binary(t, "VPSADBW", perByte, s.constant(t, 0))
	}
	perPair := s.binary(t, "VPMADDUBSW", perByte, s.byteTable(s.width, 1))
	return s.binary(t, "VPMADDWD", perPair, s.byteTable(s.width, 1, 0))
}
