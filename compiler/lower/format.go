package lower

import (
	"math"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// This file converts between F32 or F64 and the floating-point formats that SSA lacks.
//
// Where a result must pass through a wider format first, it is rounded to odd there, which keeps the
// second rounding right: Boldo and Melquiond, "Emulation of a FMA and Correctly Rounded Sums" (2008).

// format is the layout of a floating-point type.
type format struct {
	exponent, fraction int     // bits
	greatest           float64 // finite value
	hasNaN             bool
}

func formatOf(t *scalarType) format {
	switch t {
	case e2m1, paddedE2M1:
		return format{2, 1, 6, false}
	case e2m3:
		return format{2, 3, 7.5, false}
	case e3m2:
		return format{3, 2, 28, false}
	case e4m3:
		return format{4, 3, 448, true}
	case e5m2:
		return format{5, 2, 57344, true}
	case f16:
		return format{5, 10, 65504, true}
	case bf16:
		return format{8, 7, 0x1.FEp127, true}
	case tf32:
		return format{8, 10, 0x1.FFCp127, true}
	case f64:
		return format{11, 52, math.MaxFloat64, true}
	}
	return format{8, singleFraction, math.MaxFloat32, true}
}

const (
	singleFraction = 23
	singleBias     = 127
)

func (f format) signBit() int         { return f.exponent + f.fraction }
func (f format) allOnes() int64       { return 1<<f.signBit() - 1 }
func (f format) bias() int            { return 1<<(f.exponent-1) - 1 }
func (f format) leastNormal() float64 { return math.Ldexp(1, 1-f.bias()) }
func (f format) exponentMask() int64  { return (1<<f.exponent - 1) << f.fraction }

// double widens an F32.
func (x value) double() value {
	if x.Type == ssa.F64 {
		return x
	}
	return x.convert(ssa.OpFExt, ssa.F64, 0)
}

// decode returns the number that x holds in the format t, as an F32 or an F64.
func decode(x value, t *scalarType) value {
	switch t {
	case f16:
		return x.convert(ssa.OpFromHalf, ssa.F32, 0)
	case bf16:
		return x.shl(16).bitcast(ssa.F32)
	case e5m2:
		return decode(x.shl(8), f16)
	case paddedE2M1:
		return decode(x.shr(2), e2m1)
	case e4m3, e3m2, e2m3, e2m1:
		return decodeByte(x, formatOf(t))
	case ue8m0: // Its least value is subnormal in F32.
		return x.is(0xFF).choose(x.int(math.MaxInt32), x.shl(singleFraction).op(ssa.OpMaxU, x.int(1<<(singleFraction-1)))).bitcast(ssa.F32)
	}
	return x
}

// decodeByte reads a format that has no infinity, as the f16 with the same fields.
func decodeByte(x value, f format) value {
	half, size := formatOf(f16), x.mask(f.allOnes())
	fields := size.shl(half.fraction - f.fraction)
	if f.hasNaN {
		fields = size.is(f.allOnes()).choose(x.int(math.MaxInt16), fields)
	}
	scaled := decode(fields.or(x.mask(f.allOnes()+1).shl(half.signBit()-f.signBit())), f16)
	return scaled.mul(scaled.float(math.Ldexp(1, half.bias()-f.bias())))
}

// encode rounds an F32 or an F64 to the format t.
func encode(x value, t *scalarType, r ssa.Rounding) value {
	switch {
	case t == f64:
		return x.double()
	case t.ssaType() == ssa.F32 && x.Type == ssa.F32:
		return x
	case t.ssaType() == ssa.F32:
		return x.convert(ssa.OpFTrunc, ssa.F32, r)
	case x.Type == ssa.F64:
		x = singleToOdd(x)
	}
	switch t {
	case f16:
		return x.convert(ssa.OpToHalf, ssa.I32, r)
	case bf16:
		return roundedBits(x, t, r).shr(16)
	case tf32:
		return roundedBits(x, t, r).mask(-1 << (singleFraction - formatOf(t).fraction))
	case paddedE2M1:
		return encodeByte(x, t).shl(2)
	}
	return encodeByte(x, t)
}

// roundedBits returns the bits of the F32 x, changed so that dropping the fraction bits that t lacks rounds it.
func roundedBits(x value, t *scalarType, r ssa.Rounding) value {
	bits, dropped := x.bits(), singleFraction-formatOf(t).fraction
	nearlyOne := bits.int(1<<dropped - 1)
	switch r {
	case ssa.Nearest:
		bits = bits.add(bits.field(dropped, 1, false)).plus(1<<(dropped-1) - 1)
	case ssa.Down:
		bits = bits.add(bits.sar(31).and(nearlyOne))
	case ssa.Up:
		bits = bits.add(bits.sar(31).not().and(nearlyOne))
	}
	return x.isNaN().choose(bits.int(math.MaxInt32), bits)
}

// encodeByte rounds an F32 that is NaN or in range to the nearest value of a format of up to 8 bits.
// Where that has no NaN, the same code is its greatest value.
func encodeByte(x value, t *scalarType) value {
	f, size := formatOf(t), x.abs()
	normal := roundedBits(size, t, ssa.Nearest).shr(singleFraction - f.fraction).plus(int64(f.bias()-singleBias) << f.fraction)
	// Adding a number whose last place is the least subnormal does the rounding.
	anchor := x.float(math.Ldexp(f.leastNormal(), singleFraction-f.fraction))
	subnormal := size.add(anchor).bits().sub(anchor.bits())
	code := size.less(x.float(f.leastNormal())).choose(subnormal, normal).or(signOf(x).shr(31 - f.signBit()))
	return x.isNaN().choose(code.int(f.allOnes()), code)
}

// singleToOdd rounds an F64 to F32.
func singleToOdd(x value) value {
	nearest := x.convert(ssa.OpFTrunc, ssa.F32, ssa.Nearest)
	bits, back := nearest.bits(), nearest.double()
	tooHigh, tooLow := x.less(back), back.less(x)
	truncated := nearest.hasSign().choose(tooLow, tooHigh).choose(bits.plus(-1), bits)
	return tooHigh.or(tooLow).choose(truncated.or(bits.int(1)), bits).bitcast(ssa.F32)
}

// doubleToOdd converts an integer to F64. One with over 53 digits is rounded to odd at its 12th bit.
func doubleToOdd(n value, isSigned bool) value {
	if n.Type == ssa.I64 {
		const low = 1<<11 - 1
		fits := n.plus(either[int64](isSigned, 1<<53, 0)).below(n.int(either[int64](isSigned, 1<<54, 1<<53)))
		n = fits.choose(n, n.or(n.mask(low).plus(low)).mask(^low))
	}
	return n.convert(either(isSigned, ssa.OpSToF, ssa.OpUToF), ssa.F64, ssa.Nearest)
}
