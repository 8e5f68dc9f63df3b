package lower

import (
	"math"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// The approximate instructions are built from exactly rounded operations, so they give the same bits on every CPU.
// The polynomials are minimax fits, listed from the constant term up.

func init() {
	define("Approximate functions", bySelect, []row{
		{"ex2.approx{.ftz}.f32", "d, a", compute(singleExp2)},
		{"ex2.approx.$half", "d, a", compute(narrowExp2)},
		{"ex2.approx.ftz.$bhalf", "d, a", compute(narrowExp2)},
		{"lg2.approx{.ftz}.f32", "d, a", compute(picking(log2))},
		{"sin.approx{.ftz}.f32", "d, a", compute(picking(sine))},
		{"cos.approx{.ftz}.f32", "d, a", compute(picking(cosine))},
		{"tanh.approx.f32|$half|$bhalf", "d, a", compute(floating(tanh))},
		{"sqrt.approx{.ftz}.f32", "d, a", compute(picking(primitive(ssa.OpFSqrt)))},
		{"rsqrt.approx{.ftz}.f32", "d, a", compute(picking(reciprocalRoot))},
		{"rsqrt.approx.f64", "d, a", compute(picking(reciprocalRoot))},
		{"rsqrt.approx.ftz.f64", "d, a", compute(onHighWords(picking(reciprocalRoot)))},
		{"rcp.approx{.ftz}.f32", "d, a", compute(reciprocal(quotient))},
		{"rcp.approx.ftz.f64", "d, a", compute(onHighWords(reciprocal(quotient)))},
		{"div.approx{.ftz}.f32", "d, a, b", compute(fastDivide)},
	})
}

func polynomial(x value, coefficients ...float64) value {
	last := len(coefficients) - 1
	sum := x.float(coefficients[last])
	for _, c := range slices.Backward(coefficients[:last]) {
		sum = sum.op(ssa.OpFMA, x, x.float(c))
	}
	return sum
}

// lowBits returns an integer whose low bits are those of a small whole number plus a bias.
func lowBits(whole value, bias float64) value { return whole.add(whole.float(0x1.8p23 + bias)).bits() }

// singleExp2 needs no flush of its source, since the power of any subnormal is 1.
func singleExp2(in *instr) value {
	return in.indifferentIf(in.flushes(f32), func() value { return exp2(in) })
}

// exp2 is right to 1.6e-7 of the result, and exact at whole numbers.
func exp2(in *instr) value {
	flushes := in.flushes(in.typ)
	x := atMost(atLeast(in.a, either[float64](flushes, -singleBias, -152)), 128)
	whole := x.rounded(ssa.OpFRound, ssa.Down)
	power := polynomial(x.sub(whole), 1, 0.6931517, 0.24015927, 0.055818677, 0.008990995, 0.0018793186)
	if flushes { // the least and the greatest exponent make the scale zero and infinity
		return in.markFlushed(power.mul(lowBits(whole, singleBias).shl(singleFraction).bitcast(ssa.F32)), f32)
	}
	// Two scales reach the subnormals.
	exponents := lowBits(whole, 2*singleBias)
	first := exponents.shr(1).shl(singleFraction)
	second := exponents.shl(singleFraction).sub(first)
	return power.mul(first.bitcast(ssa.F32)).mul(second.bitcast(ssa.F32))
}

// narrowExp2 is exp2 on f16 or bf16, where a GPU rounds toward zero, yet overflows to infinity.
func narrowExp2(in *instr) value {
	in.decodeSources()
	return in.indifferentIf(in.lacksSubnormals(in.typ), func() value {
		in.a = in.a.abs().less(in.a.float(0x1p-23)).choose(in.a.float(0), in.a) // or the power could fall just short of 1
		power := exp2(in)
		if in.typ == f16 {
			power = power.float(formatOf(f16).greatest).less(power).choose(power.float(math.Inf(1)), power)
		}
		return in.markFlushed(encode(power, in.typ, ssa.TowardZero), in.typ)
	})
}

// log2 splits x into a power of two and a factor from sqrt(1/2) to sqrt(2). It is right to 3e-7 of the result.
func log2(in *instr) value {
	const halfRoot2 = 0x3F3504F3
	x, scale := in.a, in.word(0)
	if !in.flushes(in.typ) {
		tiny := x.less(x.float(formatOf(f32).leastNormal()))
		x, scale = tiny.choose(x.mul(x.float(1<<24)), x), tiny.choose(in.word(24), scale)
	}
	exponent := x.bits().plus(-halfRoot2).sar(singleFraction)
	f := x.bits().sub(exponent.shl(singleFraction)).bitcast(ssa.F32).sub(x.float(1))
	slope := polynomial(f, 1.4426949, -0.7213528, 0.48092324, -0.3602396, 0.2870985, -0.24887735, 0.23404446, -0.14581281)
	result := slope.op(ssa.OpFMA, f, exponent.sub(scale).convert(ssa.OpSToF, ssa.F32, ssa.Nearest))

	zero := x.float(0)
	result = x.less(x.float(math.Inf(1))).choose(result, x)
	result = x.less(zero).choose(in.word(math.MaxInt32).bitcast(ssa.F32), result)
	return x.eq(zero).choose(x.float(math.Inf(-1)), result)
}

// halfTurns writes the size of the source as (n + rest)·π with rest in ±1/2, and returns a sign bit that is set if n is odd.
func halfTurns(in *instr) (rest, sign value) {
	turns := in.a.abs().rounded(ssa.OpFMul, either(in.flushes(f32), ssa.Flushing, ssa.Nearest), in.a.float(1/math.Pi))
	whole := turns.op(ssa.OpFRound)
	return turns.sub(whole), lowBits(whole, 0).shl(31)
}

func sine(in *instr) value {
	rest, sign := halfTurns(in)
	y := rest.mul(polynomial(rest.mul(rest), 3.1415925, -5.167707, 2.5500314, -0.5980451, 0.07722))
	return y.bits().xor(sign.xor(signOf(in.a))).bitcast(ssa.F32)
}

func cosine(in *instr) value {
	rest, sign := halfTurns(in)
	return polynomial(rest.mul(rest), 1, -4.9347954, 4.058451, -1.3320937, 0.22008017).bits().xor(sign).bitcast(ssa.F32)
}

// tanh is right to 9e-5 of the result. The quotient passes 1 before x reaches 6.
// It has no .ftz, yet mostly stands among instructions that do, so a subnormal goes round the arithmetic.
func tanh(in *instr) value {
	y := in.indifferentIf(true, func() value {
		x := atMost(in.a.abs(), 6)
		square := x.mul(x)
		return atMost(x.mul(polynomial(square, 1, 0.102735825, 0.0006779002)).op(ssa.OpFDiv, polynomial(square, 1, 0.43584788, 0.012903845)), 1)
	})
	return in.a.bits().mask(formatOf(f32).exponentMask()).is(0).choose(in.a, withSign(y, in.a))
}

func reciprocalRoot(in *instr) value { return in.a.float(1).op(ssa.OpFDiv, in.a.op(ssa.OpFSqrt)) }

// onHighWords makes a formula on f64 ignore the low word of its source, and clear that of its result.
func onHighWords(f formula) formula {
	return func(in *instr) value {
		if in.typ != f64 {
			return f(in)
		}
		highWord := func(x value) value { return x.bits().mask(-1 << 32).bitcast(ssa.F64) }
		in.a = highWord(in.a)
		return highWord(f(in))
	}
}

// fastDivide counts a divisor above 2^126 as infinite, as PTX says.
func fastDivide(in *instr) value {
	in.b = in.indifferentIf(true, func() value {
		return in.b.float(0x1p126).less(in.b.abs()).choose(in.b.mul(in.b.float(4)), in.b)
	})
	return quotient(in)
}
