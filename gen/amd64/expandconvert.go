package amd64

import (
	"math"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// unitPlace is the F64 whose last place is worth 1, so that a whole number added to it appears in the low bits.
const unitPlace = 1 << 52

// conversion expands the conversions between integers and floats, all but the signed ones to floats.
func (e expander) conversion(v *ssa.Value) *ssa.Value {
	x, t := v.Args[0], v.Type
	switch v.Op {
	case ssa.OpSExt, ssa.OpZExt:
		if bits, ok := x.Const(); ok {
			return e.Func.Const(t, ssa.Eval(v.Op, ssa.I64, ssa.I32, ssa.Nearest, bits))
		}
		return nil
	case ssa.OpSToF, ssa.OpUToF, ssa.OpFToS, ssa.OpFToU:
	default:
		return nil
	}
	switch {
	case t.IsVector() && e.evex() && v.Op == ssa.OpFToU:
		return e.Convert(v.Op, t, e.Op(ssa.OpFMax, x, e.Float(x.Type, 0)))
	case t.IsVector() && e.evex() && v.Op != ssa.OpFToS:
		return nil
	case !e.evex() && (isLongVector(t) || isLongVector(x.Type)):
		return e.laneByLane(v)
	case v.Op == ssa.OpUToF:
		return e.unsignedToFloat(t, x)
	case v.Op == ssa.OpFToS && v.Int != ssa.InRange:
		return e.floatToSigned(t, x)
	case v.Op == ssa.OpFToU:
		return e.floatToUnsigned(t, x)
	}
	return nil
}

func (e expander) unsignedToFloat(t ssa.Type, x *ssa.Value) *ssa.Value {
	signed := func(x *ssa.Value) *ssa.Value { return e.Convert(ssa.OpSToF, t, x) }
	switch {
	case upperBound(x) <= x.Type.Ones()>>1:
		return signed(x)
	case x.Type == ssa.I32:
		return signed(e.Convert(ssa.OpZExt, ssa.I64, x))
	case x.Type == ssa.I64:
		// Half of x rounds as x does if it keeps the bit that was shifted out.
		half := signed(e.Op(ssa.OpOr, e.OpImm(ssa.OpShrU, x, 1), e.OpImm(ssa.OpAnd, x, 1)))
		return e.choose(e.OpImm(ssa.OpLtS, x, 0), e.Op(ssa.OpFAdd, half, half), signed(x))
	case t.Scalar() == ssa.F64:
		bits := e.OpImm(ssa.OpOr, e.Convert(ssa.OpZExt, e.full(ssa.I64), x), int64(math.Float64bits(unitPlace)))
		return e.Op(ssa.OpFSub, e.Convert(ssa.OpBitcast, t, bits), e.Float(t, unitPlace))
	}
	return e.Op(ssa.OpFMA, signed(e.OpImm(ssa.OpShrU, x, 16)), e.Float(t, 1<<16), signed(e.OpImm(ssa.OpAnd, x, 0xffff)))
}

func (e expander) floatToSigned(t ssa.Type, x *ssa.Value) *ssa.Value {
	limit := math.Ldexp(1, t.Bits()-1)
	isNaN := e.Op(ssa.OpFUnordered, x, x)
	if x.Type.Size() > t.Size() {
		number := e.choose(isNaN, e.Float(x.Type, 0), x)
		return e.Convert(ssa.OpFToS, t, e.Op(ssa.OpFMin, number, e.Float(x.Type, limit-1)))
	}
	raw, tooLarge := e.Convert(ssa.OpFToS, t, x), e.Op(ssa.OpFLe, e.Float(x.Type, limit), x)
	if t.IsVector() && !e.evex() {
		return e.choose(isNaN, e.Int(t, 0), e.Op(ssa.OpXor, raw, e.bitsIf(tooLarge, t, -1)))
	}
	return e.choose(isNaN, e.Int(t, 0), e.choose(tooLarge, e.Int(t, ^leastInteger(t)), raw))
}

func (e expander) floatToUnsigned(t ssa.Type, x *ssa.Value) *ssa.Value {
	from, limit := x.Type, math.Ldexp(1, t.Bits())
	x = e.Op(ssa.OpFMax, x, e.Float(from, 0))
	if from.Size() > t.Size() {
		return e.lowWholeBits(e.Op(ssa.OpFMin, x, e.Float(from, limit-1)))
	}
	half := e.Float(from, limit/2)
	high := e.Op(ssa.OpFLe, half, x)
	low := e.Convert(ssa.OpFToS, t, e.Op(ssa.OpFSub, x, e.choose(high, half, e.Float(from, 0))))
	joined := e.Op(ssa.OpXor, low, e.bitsIf(high, t, leastInteger(t)))
	return e.Op(ssa.OpOr, joined, e.bitsIf(e.Op(ssa.OpFLe, e.Float(from, limit), x), t, -1))
}

// lowWholeBits converts an F64 that is at least 0 and below 2^32 to an unsigned I32.
func (e expander) lowWholeBits(x *ssa.Value) *ssa.Value {
	lanes := x.Type.Lanes()
	if lanes > 0 && e.evex() {
		return e.Convert(ssa.OpFToU, ssa.I32.Vector(lanes), x)
	}
	shifted := e.Op(ssa.OpFAdd, e.Rounded(ssa.OpFRound, ssa.TowardZero, x), e.Float(x.Type, unitPlace))
	return e.Convert(ssa.OpTrunc, ssa.I32.Vector(lanes), e.Convert(ssa.OpBitcast, ssa.I64.Vector(lanes), shifted))
}
