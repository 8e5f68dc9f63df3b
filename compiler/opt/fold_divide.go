package opt

import (
	"math/big"
	"math/bits"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Division by a constant follows Granlund and Montgomery, "Division by Invariant Integers
// using Multiplication" (PLDI 1994).

func (fo *folder) divide(op ssa.Op, x, y *ssa.Value) *ssa.Value {
	signed, remainder := op == ssa.OpDivS || op == ssa.OpRemS, op == ssa.OpRemS || op == ssa.OpRemU
	if signed && fo.nonNegative(x) && fo.nonNegative(y) {
		if remainder {
			return fo.op(ssa.OpRemU, x, y)
		}
		return fo.op(ssa.OpDivU, x, y)
	}
	d, constant := y.Const()
	switch {
	case !constant:
		return nil
	case d == 0:
		return fo.like(x, x.Type.Ones())
	case op == ssa.OpRemU && bits.OnesCount64(d) == 1:
		return fo.imm(ssa.OpAnd, x, d-1)
	case x.Type == ssa.I64 && !signed && (fo.facts.Of(x).May|d)>>32 == 0:
		return fo.convert(ssa.OpZExt, ssa.I64, fo.imm(op, fo.convert(ssa.OpTrunc, ssa.I32, x), d))
	}
	var quotient *ssa.Value
	if signed {
		quotient = fo.signedQuotient(x, x.Type.Signed(d))
	} else {
		quotient = fo.unsignedQuotient(x, d)
	}
	if remainder {
		return fo.op(ssa.OpSub, x, fo.op(ssa.OpMul, quotient, y))
	}
	return quotient
}

// reciprocal returns the least shift, from the given one on, and the multiplier for which
// x*multiplier >> shift is x/d for every x up to greatest.
func reciprocal(d, greatest uint64, from int) (multiplier *big.Int, shift int) {
	divisor, limit := new(big.Int).SetUint64(d), new(big.Int).SetUint64(greatest)
	for shift = from; ; shift++ {
		power := new(big.Int).Lsh(big.NewInt(1), uint(shift))
		multiplier = new(big.Int).Div(power, divisor)
		multiplier.Add(multiplier, big.NewInt(1))
		excess := new(big.Int).Mul(multiplier, divisor)
		if excess.Sub(excess, power).Mul(excess, limit).Cmp(power) < 0 {
			return multiplier, shift
		}
	}
}

func (fo *folder) unsignedQuotient(x *ssa.Value, d uint64) *ssa.Value {
	width, greatest := x.Type.Bits(), fo.facts.Of(x).UnsignedMax()
	switch {
	case d > greatest:
		return fo.like(x, 0)
	case bits.OnesCount64(d) == 1:
		return fo.imm(ssa.OpShrU, x, uint64(bits.TrailingZeros64(d)))
	}
	if m, shift := reciprocal(d, greatest, 0); m.BitLen()+bits.Len64(greatest) <= width {
		return fo.imm(ssa.OpShrU, fo.imm(ssa.OpMul, x, m.Uint64()), uint64(shift))
	}
	m, shift := reciprocal(d, greatest, width)
	if m.BitLen() <= width {
		return fo.imm(ssa.OpShrU, fo.imm(ssa.OpMulHiU, x, m.Uint64()), uint64(shift-width))
	}
	// The multiplier's top bit stands for adding x, which halving keeps from overflowing.
	high := fo.imm(ssa.OpMulHiU, x, m.SetBit(m, width, 0).Uint64())
	mean := fo.op(ssa.OpAdd, fo.imm(ssa.OpShrU, fo.op(ssa.OpSub, x, high), 1), high)
	return fo.imm(ssa.OpShrU, mean, uint64(shift-width-1))
}

func (fo *folder) signedQuotient(x *ssa.Value, d int64) *ssa.Value {
	if d < 0 {
		return fo.op(ssa.OpSub, fo.like(x, 0), fo.truncatedQuotient(x, uint64(-d)))
	}
	return fo.truncatedQuotient(x, uint64(d))
}

// truncatedQuotient divides the signed x by the positive d.
func (fo *folder) truncatedQuotient(x *ssa.Value, d uint64) *ssa.Value {
	width := x.Type.Bits()
	sign := fo.imm(ssa.OpShrS, x, uint64(width-1))
	if bits.OnesCount64(d) == 1 {
		biased := fo.op(ssa.OpAdd, x, fo.imm(ssa.OpAnd, sign, d-1))
		return fo.imm(ssa.OpShrS, biased, uint64(bits.TrailingZeros64(d)))
	}
	m, shift := reciprocal(d, x.Type.SignBit(), width)
	high := fo.imm(ssa.OpMulHiS, x, m.Uint64())
	if m.BitLen() == width {
		high = fo.op(ssa.OpAdd, high, x)
	}
	return fo.op(ssa.OpSub, fo.imm(ssa.OpShrS, high, uint64(shift-width)), sign)
}
