package amd64

import (
	"math"
	"math/bits"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/gen/backend"
)

// This file selects vector multiplications. Most are built from the 64-bit products of
// the low halves of 64-bit lanes, which the low and the high half of one product share.

func (s *selector) findHighProducts(b *ssa.Block) {
	clear(s.highs)
	for _, v := range b.Values {
		if v.Op == ssa.OpMulHiS || v.Op == ssa.OpMulHiU {
			s.highs[[2]*ssa.Value(v.Args)], s.highs[[2]*ssa.Value{v.Args[1], v.Args[0]}] = v.Op, v.Op
		}
	}
}

func (s *selector) vectorMul(v *ssa.Value) operand {
	t := v.Type
	a, b := backend.ConstantLast(v)
	if factor, ok := b.Const(); ok {
		shifted := func(power uint64) operand {
			return s.shift(t, ssa.OpShl, s.reg(a), uint64(bits.TrailingZeros64(power)))
		}
		switch {
		case bits.OnesCount64(factor) == 1:
			return shifted(factor)
		case bits.OnesCount64(factor-1) == 1:
			return s.commutative(t, "VPADD"+laneSuffix(t), shifted(factor-1), s.reg(a))
		case bits.OnesCount64(factor+1) == 1:
			return s.binary(t, "VPSUB"+laneSuffix(t), shifted(factor+1), s.reg(a))
		}
	}
	if isLongVector(t) {
		return s.longMul(a, b)
	}
	// This adds the products of the signed 16-bit halves, and one of the high halves is zero.
	if x, y := s.facts().Of(a), s.facts().Of(b); x.FitsSigned(16) && y.FitsSigned(16) && max(x.Min, y.Min) >= 0 {
		return s.commutative(t, "VPMADDWD", s.arg(a), s.arg(b))
	}
	if high, ok := s.highs[[2]*ssa.Value{a, b}]; ok {
		even, odd := s.wholeProducts(high, a, b)
		return s.interleave(even, s.op(t, "VPSHUFD", imm(0b10_10_00_00), odd))
	}
	return s.commutative(t, "VPMULLD", s.arg(a), s.arg(b))
}

func (s *selector) vectorMulHigh(v *ssa.Value) operand {
	if isLongVector(v.Type) {
		return s.longMulHigh(v.Args[0], v.Args[1])
	}
	even, odd := s.wholeProducts(v.Op, v.Args[0], v.Args[1])
	return s.interleave(s.moveDown(even), odd)
}

// wholeProducts returns the 64-bit products of the even 32-bit lanes, and of the odd ones, for a high product op.
func (s *selector) wholeProducts(op ssa.Op, a, b *ssa.Value) (even, odd operand) {
	name := "VPMULUDQ"
	if op == ssa.OpMulHiS {
		name = "VPMULDQ"
	}
	return s.product(name, s.reg(a), s.reg(b)), s.product(name, s.highHalves(a), s.highHalves(b))
}

func (s *selector) product(name string, a, b operand) operand {
	if a.value.ID > b.value.ID {
		a, b = b, a
	}
	return s.share(name, a, b, func() operand { return s.commutative(s.full(ssa.I64), name, a, b) })
}

// interleave returns the even 32-bit lanes of one vector with the odd lanes of another.
func (s *selector) interleave(even, odd operand) operand {
	if s.evex() {
		return s.op(s.full(ssa.I32), "VPBLENDMD", odd.orMemory(), even, s.constant(anyMask, 0, 1))
	}
	return s.op(s.full(ssa.I32), "VPBLENDD", imm(0b10101010), odd.orMemory(), even)
}

// moveDown returns a vector that has the high half of each 64 bits of x in their low half.
func (s *selector) moveDown(x operand) operand {
	return s.share("down", x, operand{}, func() operand { return s.op(s.full(ssa.I64), "VPSHUFD", imm(0b11_11_01_01), x.orMemory()) })
}

// highHalves is moveDown for a value, which may need no instruction.
func (s *selector) highHalves(v *ssa.Value) operand {
	bits, known := v.Const()
	switch {
	case !isLongVector(v.Type) && (known || v.Op == ssa.OpSplat):
		return s.reg(v)
	case known:
		return s.constant(s.full(ssa.I64), bits>>32)
	}
	return s.moveDown(s.reg(v))
}

// longMul returns the low half of a 64-bit product, leaving out the parts that are known to be zero.
func (s *selector) longMul(a, b *ssa.Value) operand {
	if s.facts().Of(a).FitsSigned(32) && s.facts().Of(b).FitsSigned(32) {
		return s.product("VPMULDQ", s.reg(a), s.reg(b))
	}
	if s.evex() && min(s.facts().Of(a).UnsignedMax(), s.facts().Of(b).UnsignedMax()) > math.MaxUint32 {
		return s.commutative(a.Type, "VPMULLQ", s.arg(a), s.arg(b))
	}
	var cross operand
	for _, pair := range [...][2]*ssa.Value{{a, b}, {b, a}} {
		if s.facts().Of(pair[0]).UnsignedMax() <= math.MaxUint32 {
			continue
		}
		part := s.product("VPMULUDQ", s.highHalves(pair[0]), s.reg(pair[1]))
		if cross.exists() {
			part = s.longAdd(cross, part)
		}
		cross = part
	}
	low := s.product("VPMULUDQ", s.reg(a), s.reg(b))
	if !cross.exists() {
		return low
	}
	return s.longAdd(low, s.shift(s.full(ssa.I64), ssa.OpShl, cross, 32))
}

// longMulHigh returns the high half of an unsigned 64-bit product. None of its sums can carry.
func (s *selector) longMulHigh(a, b *ssa.Value) operand {
	times := func(x, y operand) operand { return s.product("VPMULUDQ", x, y) }
	carry := func(x operand) operand { return s.shift(s.full(ssa.I64), ssa.OpShrU, x, 32) }
	first := s.longAdd(times(s.highHalves(a), s.reg(b)), carry(times(s.reg(a), s.reg(b))))
	second := s.longAdd(times(s.reg(a), s.highHalves(b)), s.interleave(first, s.constant(s.full(ssa.I64), 0)))
	return s.longAdd(s.longAdd(times(s.highHalves(a), s.highHalves(b)), carry(first)), carry(second))
}

func (s *selector) longAdd(a, b operand) operand {
	return s.commutative(s.full(ssa.I64), "VPADDQ", a, b)
}
