package opt

import (
	"math"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// ExpandRounding rewrites directed rounding, which vector units lack, exactly: it rounds to nearest,
// finds on which side the true result lies, and steps to the next float if that is the wrong one.
// Only a fused multiply-add of F64 whose operands cannot be bounded stays as it is.
//
//	z = fmul.rp x, y    =>    n = fmul x, y; z = x*y > n ? the float above n : n
func ExpandRounding(f *ssa.Func) {
	rewrite(f, func(build *ssa.Builder, v *ssa.Value) {
		if !ssa.InLanes(v.Op, v.Rounding()) {
			if w := (rounder{build, v.Rounding()}).expand(v); w != nil {
				v.ReplaceWith(w)
			}
		}
	})
}

type rounder struct {
	*ssa.Builder
	direction ssa.Rounding
}

// estimate is a result rounded to nearest. Where it is NaN, or infinite by right, neither test holds.
type estimate struct {
	value           *ssa.Value
	tooHigh, tooLow *ssa.Value
	positive        bool // its sign is certain to be clear
}

func (r rounder) expand(v *ssa.Value) *ssa.Value {
	x, y := v.Args[0], v.Args[min(1, len(v.Args)-1)]
	switch v.Op {
	case ssa.OpFAdd:
		return r.correct(r.sum(x, y))
	case ssa.OpFSub:
		return r.correct(r.sum(x, r.neg(y)))
	case ssa.OpFMul:
		product := r.Op(ssa.OpFMul, x, y)
		return r.correct(estimate{value: product, tooHigh: r.exceeds(r.neg(x), y, r.neg(product)), tooLow: r.exceeds(x, y, product)})
	case ssa.OpFDiv:
		dividend := r.Op(ssa.OpSelect, r.Op(ssa.OpFLt, y, r.Float(y.Type, 0)), r.neg(x), x)
		return r.correct(r.inverse(r.Op(ssa.OpFDiv, x, y), r.Op(ssa.OpFAbs, y), dividend))
	case ssa.OpFSqrt:
		root := r.Op(ssa.OpFSqrt, x)
		return r.correct(r.inverse(root, root, r.Op(ssa.OpFAbs, x)))
	case ssa.OpFMA:
		return r.fused(x, y, v.Args[2])
	case ssa.OpFTrunc:
		return r.correct(r.narrowed(x))
	}
	return r.correct(r.converted(v.Op, v.Type, x))
}

// correct steps from the estimate to its neighbour where the direction calls for it.
// The neighbours of a float are those of its bits, infinity and the greatest number included.
func (r rounder) correct(e estimate) *ssa.Value {
	bits := bitsOf(r.Builder, e.value)
	sign := r.Int(bits.Type, 0)
	if !e.positive {
		sign = r.OpImm(ssa.OpShrS, bits, int64(bits.Type.Bits()-1))
	}
	wrong, step := e.tooLow, r.OpImm(ssa.OpOr, sign, 1)
	switch r.direction {
	case ssa.Down:
		wrong, step = e.tooHigh, r.OpImm(ssa.OpOr, r.Op(ssa.OpNot, sign), 1)
	case ssa.TowardZero:
		wrong, step = r.Op(ssa.OpSelect, r.OpImm(ssa.OpLtS, sign, 0), e.tooLow, e.tooHigh), r.Int(bits.Type, -1)
	}
	step = r.Op(ssa.OpSelect, wrong, step, r.Int(bits.Type, 0))
	return reinterpret(r.Builder, r.Op(ssa.OpAdd, bits, step), e.value.Type)
}

func (r rounder) neg(x *ssa.Value) *ssa.Value { return r.Op(ssa.OpFNeg, x) }

// sum takes each operand back off. That is exact for the larger, and never misleads for the smaller.
func (r rounder) sum(x, y *ssa.Value) estimate {
	sum := r.Op(ssa.OpFAdd, x, y)
	if r.direction == ssa.Down { // which makes x + -x a negative zero
		sum = r.neg(r.Op(ssa.OpFSub, r.neg(x), y))
	}
	lessX, lessY := r.Op(ssa.OpFSub, sum, x), r.Op(ssa.OpFSub, sum, y)
	return estimate{
		value:   sum,
		tooHigh: r.Op(ssa.OpOr, r.Op(ssa.OpFLt, y, lessX), r.Op(ssa.OpFLt, x, lessY)),
		tooLow:  r.Op(ssa.OpOr, r.Op(ssa.OpFLt, lessX, y), r.Op(ssa.OpFLt, lessY, x)),
	}
}

// exceeds tests x*y > z exactly, where the two are not zeros of opposite signs. It reads the
// sign bit of z - x*y, since a difference that underflows keeps that.
func (r rounder) exceeds(x, y, z *ssa.Value) *ssa.Value {
	difference := r.Op(ssa.OpFMA, r.neg(x), y, z)
	return r.Op(ssa.OpLeS, bitsOf(r.Builder, difference), bitsOf(r.Builder, r.Float(z.Type, math.Inf(-1))))
}

// inverse judges an estimate that, times a factor that is not negative, should give product.
func (r rounder) inverse(value, factor, product *ssa.Value) estimate {
	return estimate{value: value, tooHigh: r.exceeds(value, factor, product), tooLow: r.exceeds(r.neg(value), factor, r.neg(product))}
}

func (r rounder) fused(x, y, z *ssa.Value) *ssa.Value {
	facts := new(analysis.Facts) // of integers, which do not matter here
	product, addend := intervalOf(facts, x).times(intervalOf(facts, y)).rounded(), intervalOf(facts, z)
	if product.plus(addend).rounded().finite() && 2*product.magnitude() <= max(addend.low, -addend.high) {
		// The result is within a factor of two of z, so their difference is exact (Sterbenz's lemma).
		sum := r.Op(ssa.OpFMA, x, y, z)
		isNegative := func(v *ssa.Value) *ssa.Value { return r.OpImm(ssa.OpLtS, bitsOf(r.Builder, v), 0) }
		return r.correct(estimate{
			value:    sum,
			tooHigh:  isNegative(r.Op(ssa.OpFMA, x, y, r.Op(ssa.OpFSub, z, sum))),
			tooLow:   isNegative(r.Op(ssa.OpFMA, r.neg(x), y, r.Op(ssa.OpFSub, sum, z))),
			positive: addend.low > 0,
		})
	}
	if x.Type == ssa.F64 {
		return nil
	}
	// The product is exact in F64, and rounding twice in one direction is the same as once.
	wide := func(v *ssa.Value) *ssa.Value { return r.Convert(ssa.OpFExt, ssa.F64, v) }
	return r.correct(r.narrowed(r.correct(r.sum(r.Op(ssa.OpFMul, wide(x), wide(y)), wide(z)))))
}

func (r rounder) narrowed(x *ssa.Value) estimate {
	narrow := r.Convert(ssa.OpFTrunc, ssa.F32, x)
	back := r.Convert(ssa.OpFExt, ssa.F64, narrow)
	return estimate{value: narrow, tooHigh: r.Op(ssa.OpFLt, x, back), tooLow: r.Op(ssa.OpFLt, back, x)}
}

func (r rounder) converted(op ssa.Op, t ssa.Type, x *ssa.Value) estimate {
	inverse, less, digits := ssa.OpFToU, ssa.OpLtU, x.Type.Bits()
	if op == ssa.OpSToF {
		inverse, less, digits = ssa.OpFToS, ssa.OpLtS, digits-1
	}
	value := r.Convert(op, t, x)
	back, saturates := r.Convert(inverse, x.Type, value), r.Op(ssa.OpFEq, value, r.Float(t, math.Ldexp(1, digits)))
	return estimate{value: value, tooHigh: r.Op(ssa.OpOr, saturates, r.Op(less, x, back)), tooLow: r.Op(less, back, x)}
}
