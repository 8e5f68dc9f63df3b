package lower

import (
	"math"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

func init() {
	const one, two = "d+, a:2+", "d+, a:2+, b:2+"
	define("Conversions", bySelect, []row{
		{"cvt{.sat}.$anyint.$anyint", one, compute(integerToInteger)},
		{"cvt.$rnd{.ftz}{.sat}.f32.$anyint", one, compute(integerToFloat)},
		{"cvt.$rnd{.sat}.f16|f64.$anyint", one, compute(integerToFloat)},
		{"cvt.$rnd.bf16.$anyint", one, compute(integerToFloat)},
		{"cvt.$irnd{.ftz}{.sat}.$anyint.f32", one, compute(floatToInteger)},
		{"cvt.$irnd{.sat}.$anyint.f16|bf16|f64", one, compute(floatToInteger)},

		{"cvt{.$irnd}{.sat}.f16.f16", one, floatToFloat},
		{"cvt{.$irnd}.bf16.bf16", one, floatToFloat},
		{"cvt{.$irnd}{.ftz}{.sat}.f32.f32", one, floatToFloat},
		{"cvt{.$irnd}{.sat}.f64.f64", one, floatToFloat},
		{"cvt{.ftz}{.sat}.f32.f16", one, floatToFloat},
		{"cvt{.ftz}{.sat}.f64.f32", one, floatToFloat},
		{"cvt{.sat}.f64.f16", one, floatToFloat},
		{"cvt{.$rnd}{.ftz}.f32.bf16", one, floatToFloat},
		{"cvt{.$rnd}.f16|f64.bf16", one, floatToFloat},
		{"cvt{.$rnd}.bf16.f16", one, floatToFloat},
		{"cvt.$rnd{.ftz}{.sat}.f16.f32", one, floatToFloat},
		{"cvt.$rnd{.ftz}.bf16.f32", one, floatToFloat},
		{"cvt.$rnd{.ftz}{.sat}.f32.f64", one, floatToFloat},
		{"cvt.$rnd{.sat}.f16.f64", one, floatToFloat},
		{"cvt.$rnd.bf16.f64", one, floatToFloat},
		{"cvt.rn|rz{.relu}{.satfinite}.f16|bf16|tf32.f32", one, floatToFloat},
		{"cvt.rna{.satfinite}.tf32.f32", one, compute(roundTiesAway)},

		{"cvt.rn|rz{.relu}{.satfinite}.f16x2|bf16x2.f32", two, floatToFloat},
		{"cvt.rn.satfinite{.relu}.$narrow.f32", two, floatToFloat},
		{"cvt.rn.satfinite{.relu}.$narrow.f16x2|bf16x2", one, floatToFloat},
		{"cvt.rn{.relu}.f16x2.$narrow", one, floatToFloat},
		{"cvt.rz|rp{.satfinite}.ue8m0x2.f32", two, floatToFloat},
		{"cvt.rz|rp{.satfinite}.ue8m0x2.bf16x2", one, floatToFloat},
		{"cvt.rn.bf16x2.ue8m0x2", one, floatToFloat},
		{"cvt.rs{.relu}{.satfinite}.f16x2|bf16x2.f32", "d, a:2, b:2, random:b32", roundStochastically},
		{"cvt.pack.sat.u16|s16.s32", "d:u32, a:2, b:2", compute(packIntegers)},
		{"cvt.pack.sat.u8|s8|u4|s4|u2|s2.s32.b32", "d:u32, a:2, b:2, c:3", compute(packIntegers)},
	})
}

// clamp limits x, an integer of the type from, to the range of the type to.
func clamp(x value, from, to *scalarType) value {
	fromLeast, fromGreatest := from.limits()
	least, greatest := to.limits()
	if least > fromLeast {
		x = x.op(ssa.OpMaxS, x.int(least))
	}
	if greatest < fromGreatest {
		x = x.op(either(from.isSigned(), ssa.OpMinS, ssa.OpMinU), x.int(int64(greatest)))
	}
	return x
}

func integerToInteger(in *instr) value {
	x, to, from := in.a, in.types[0], in.types[1]
	if in.has("sat") {
		x = clamp(x, from, to)
	}
	return x.resize(to.ssaType(), from.isSigned())
}

func integerToFloat(in *instr) value {
	to, isSigned := in.types[0], in.types[1].isSigned()
	op := either(isSigned || in.types[1].bits < 32, ssa.OpSToF, ssa.OpUToF)
	switch {
	case to == bf16:
		return encode(doubleToOdd(in.a, isSigned), to, in.rounding())
	case to == f16: // whatever F32 rounds is out of range for f16
		return encode(in.limit(in.a.convert(op, ssa.F32, ssa.Nearest)), to, in.rounding())
	case in.types[1].bits <= formatOf(to).fraction:
		return in.limit(in.a.convert(op, to.ssaType(), ssa.Nearest))
	}
	return in.limit(in.a.convert(op, to.ssaType(), in.rounding()))
}

// convertedSource decodes a source of cvt, whose .ftz touches single precision alone, and not on the way to f16.
func (in *instr) convertedSource(x value) value {
	from := in.types[1].element()
	if from == f32 && in.types[0] != f16 {
		x = in.flush(x, from)
	}
	return decode(x, from)
}

// convertsNoSubnormal reports whether convertedSource never gives a subnormal.
func (in *instr) convertsNoSubnormal() bool {
	from := in.types[1].element()
	return from.bits < 32 && from != bf16 && from != ue8m0 || from == f32 && in.types[0] != f16 && in.flushes(f32)
}

func floatToInteger(in *instr) value {
	to, x := in.types[0], in.convertedSource(in.a)
	whole := x
	if in.rounding() != ssa.TowardZero {
		whole = in.indifferentIf(in.rounding() == ssa.Nearest || in.convertsNoSubnormal(), func() value { return x.rounded(ssa.OpFRound, in.rounding()) })
	}
	n := whole.convert(either(to.isSigned(), ssa.OpFToS, ssa.OpFToU), to.ssaType(), 0)
	n = clamp(n, to.resized(n.Type.Bits()), to)
	if x.Type == ssa.F64 || to.bits == 64 { // NaN gives zero only when both types are narrower
		return x.isNaN().choose(n.int(-1<<(to.bits-1)), n)
	}
	return n
}

func floatToFloat(in *instr) {
	in.readSources()
	to, from := in.types[0], in.types[1]
	switch {
	case from.half != nil:
		in.set(0, pack(to.half.bits, in.convertFloat(in.a.part(from.half, 0)), in.convertFloat(in.a.part(from.half, 1))))
	case to.half != nil:
		in.set(0, pack(to.half.bits, in.convertFloat(in.b), in.convertFloat(in.a)))
	default:
		in.set(0, in.convertFloat(in.a))
	}
}

func (in *instr) convertFloat(source value) value {
	return in.indifferentIf(in.convertsNoSubnormal(), func() value { return in.encodeConverted(in.convertedSource(source)) })
}

func (in *instr) encodeConverted(x value) value {
	to, r := in.types[0].element(), in.rounding()
	if to == ue8m0 {
		return in.powerOfTwo(x)
	}
	if in.has("rni", "rzi", "rmi", "rpi") {
		x, r = x.rounded(ssa.OpFRound, r), ssa.Nearest
	}
	if greatest := formatOf(to).greatest; in.has("satfinite") {
		x = atMost(atLeast(x, -greatest), greatest)
	}
	if to == f32 && in.types[1] != f32 && in.types[1] != f16 {
		return in.encodeFlushing(in.limit(x), to, r)
	}
	return encode(in.limit(x), to, r)
}

// powerOfTwo returns the ue8m0 code of the size of x. Code 0 is 2^-127, which is half way up the subnormals.
func (in *instr) powerOfTwo(x value) value {
	const nan = 0xFF
	size := x.abs().bits()
	if in.rounding() == ssa.Up {
		size = size.int(1<<(singleFraction-1)).below(size).choose(size.plus(1<<singleFraction-1), size)
	}
	code := size.shr(singleFraction).op(ssa.OpMinU, size.int(either[int64](in.has("satfinite"), nan-1, nan)))
	return x.isNaN().choose(code.int(nan), code)
}

// roundStochastically adds random bits just below the last place of each result, and truncates the sum.
func roundStochastically(in *instr) {
	in.readSources()
	to := in.typ.half
	f := formatOf(to)
	dropped := singleFraction - f.fraction
	round := func(x, random value) value {
		x = in.limit(x)
		binade := x.bits().mask(formatOf(f32).exponentMask()).bitcast(ssa.F32).op(ssa.OpFMax, x.float(f.leastNormal())).double()
		noise := random.convert(ssa.OpSToF, ssa.F64, ssa.Nearest).mul(binade.float(math.Ldexp(1, -singleFraction)))
		sum := x.abs().double().add(isFinite(x).choose(noise.mul(binade), noise))
		code := encode(atMost(sum, f.greatest), to, ssa.TowardZero)
		if !in.has("satfinite") {
			code = sum.float(math.Ldexp(1, f.bias()+1)).op(ssa.OpFLe, sum).choose(code.int(f.exponentMask()), code)
		}
		return x.isNaN().choose(code.int(f.allOnes()), code.or(signOf(x).shr(16)))
	}
	in.set(0, pack(to.bits, round(in.b, in.c.field(0, dropped, false)), round(in.a, in.c.field(16, dropped, false))))
}

// roundTiesAway works on bits, as a GPU does, so a NaN whose payload is all dropped becomes infinite.
func roundTiesAway(in *instr) value {
	last := int64(1) << (singleFraction - formatOf(tf32).fraction)
	isFinite := func(bits value) value { return bits.mask(math.MaxInt32).below(bits.int(formatOf(f32).exponentMask())) }
	bits := in.a.bits()
	bits = isFinite(bits).choose(bits.plus(last/2), bits).mask(-last)
	if in.has("satfinite") {
		return isFinite(bits).choose(bits, bits.plus(-last))
	}
	return bits
}

func packIntegers(in *instr) value {
	pair := pack(in.typ.bits, clamp(in.b, s32, in.typ), clamp(in.a, s32, in.typ))
	if in.c.exists() {
		return pair.or(in.c.shl(2 * in.typ.bits))
	}
	return pair
}
