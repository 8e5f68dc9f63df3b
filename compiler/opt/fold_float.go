package opt

import (
	"math"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// precision returns the number of significant bits in a float of type t.
func precision(t ssa.Type) int {
	if t.Scalar() == ssa.F32 {
		return 24
	}
	return 53
}

// floatConst returns the number that v is in every lane, or NaN if there is none.
func floatConst(v *ssa.Value) float64 {
	switch bits, ok := v.Const(); {
	case !ok:
		return math.NaN()
	case v.Type.Scalar() == ssa.F32:
		return float64(math.Float32frombits(uint32(bits)))
	default:
		return math.Float64frombits(bits)
	}
}

func isMinusZero(v *ssa.Value) bool { return v.IsConst(int64(v.Type.SignBit())) }

// float applies the identities that hold for every operand, zeros of both signs and NaN included.
func (fo *folder) float(v *ssa.Value) *ssa.Value {
	if v.Flushes() {
		for i, arg := range v.Args {
			if arg.Op == ssa.OpFlush && v.Op != ssa.OpFlush {
				v.Args[i] = arg.Args[0]
			}
		}
	}
	x := v.Args[0]
	switch v.Op {
	case ssa.OpFlush:
		if x.NeverSubnormal() {
			return x
		}
	case ssa.OpFNeg:
		if x.Op == ssa.OpFNeg {
			return x.Args[0]
		}
	case ssa.OpFAbs:
		if x.Op == ssa.OpFNeg || x.Op == ssa.OpFAbs {
			return fo.op(ssa.OpFAbs, x.Args[0])
		}
	case ssa.OpFRound:
		if x.Op == ssa.OpFRound || x.Op == ssa.OpSToF || x.Op == ssa.OpUToF {
			return x
		}
	case ssa.OpFMin, ssa.OpFMax:
		return fo.floatExtreme(v.Op, x, v.Args[1])
	case ssa.OpFEq, ssa.OpFLt, ssa.OpFLe, ssa.OpFUnordered:
		return fo.floatCompare(v, intervalOf(fo.facts, x), intervalOf(fo.facts, v.Args[1]))
	case ssa.OpFAdd, ssa.OpFSub:
		return fo.floatSum(v, x, v.Args[1])
	case ssa.OpFMul, ssa.OpFMA:
		return fo.floatProduct(v, x, v.Args[1])
	case ssa.OpFDiv:
		return fo.floatQuotient(v, x, v.Args[1])
	}
	return nil
}

func (fo *folder) floatExtreme(op ssa.Op, x, y *ssa.Value) *ssa.Value {
	a, b := intervalOf(fo.facts, x), intervalOf(fo.facts, y)
	if op == ssa.OpFMax {
		a, b = a.negated(), b.negated()
	}
	switch {
	case x == y, !a.nan && a.high < b.low:
		return x
	case !b.nan && b.high < a.low:
		return y
	}
	return nil
}

func (fo *folder) floatCompare(v *ssa.Value, a, b interval) *ssa.Value {
	ordered := !a.nan && !b.nan
	switch {
	case v.Op == ssa.OpFUnordered:
		if ordered {
			return fo.like(v, 0)
		}
	case a.low > b.high, v.Op == ssa.OpFLt && a.low == b.high, v.Op == ssa.OpFEq && a.high < b.low:
		return fo.like(v, 0)
	case ordered && v.Op != ssa.OpFEq && a.high < b.low, ordered && v.Op != ssa.OpFLt && v.Args[0] == v.Args[1]:
		return fo.like(v, 1)
	}
	return nil
}

// unchanged returns the result of v, whose other operand leaves x as it is.
func (fo *folder) unchanged(v, x *ssa.Value) *ssa.Value {
	if v.Flushes() {
		return fo.op(ssa.OpFlush, x)
	}
	return x
}

func (fo *folder) floatSum(v, x, y *ssa.Value) *ssa.Value {
	adds := v.Op == ssa.OpFAdd
	switch {
	case v.Rounding() != ssa.Down && (adds && isMinusZero(y) || !adds && y.IsConst(0)):
		return fo.unchanged(v, x)
	case v.Rounding() == ssa.ToOdd: // no difference rounds so
	case y.Op == ssa.OpFNeg && adds:
		return fo.emit(ssa.OpFSub, v.Type, v.Int, x, y.Args[0])
	case y.Op == ssa.OpFNeg:
		return fo.emit(ssa.OpFAdd, v.Type, v.Int, x, y.Args[0])
	case x.Op == ssa.OpFNeg && adds:
		return fo.emit(ssa.OpFSub, v.Type, v.Int, y, x.Args[0])
	}
	return nil
}

// floatProduct simplifies a product, with or without an addend.
func (fo *folder) floatProduct(v, x, y *ssa.Value) *ssa.Value {
	fused := v.Op == ssa.OpFMA
	switch {
	case floatConst(y) == 1 && fused:
		return fo.emit(ssa.OpFAdd, v.Type, v.Int, x, v.Args[2])
	case floatConst(y) == 1:
		return fo.unchanged(v, x)
	case fused && v.Rounding() != ssa.Down && isMinusZero(v.Args[2]):
		return fo.emit(ssa.OpFMul, v.Type, v.Int, x, y)
	case x.Op == ssa.OpFNeg && (y.Op == ssa.OpFNeg || y.Op == ssa.OpConst):
		v.Args[0], v.Args[1] = x.Args[0], fo.op(ssa.OpFNeg, y)
		return fo.floatProduct(v, v.Args[0], v.Args[1])
	}
	return nil
}

// floatQuotient multiplies by the reciprocal of a power of two, where that is a normal number in any type.
func (fo *folder) floatQuotient(v, x, y *ssa.Value) *ssa.Value {
	fraction, exponent := math.Frexp(floatConst(y))
	if math.Abs(fraction) != 0.5 || exponent < -120 || exponent > 120 {
		return nil
	}
	one := ssa.NewBuilder(fo.f).Float(v.Type, 1)
	return fo.emit(ssa.OpFMul, v.Type, v.Int, x, fo.op(ssa.OpFDiv, one, y))
}
