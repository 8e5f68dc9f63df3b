package lower

import (
	"math"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

func init() {
	var rows []row
	for _, kind := range []struct {
		opcode string
		op     ssa.Op
	}{{"add", ssa.OpFAdd}, {"sub", ssa.OpFSub}, {"mul", ssa.OpFMul}} {
		// Single precision has over twice the digits of f16 and bf16, so to round twice does no harm.
		expand := compute(basic(kind.op))
		rows = append(rows,
			row{kind.opcode + "{.$rnd}{.ftz}{.sat}.f32", "d, a, b", expand},
			row{kind.opcode + "{.$rnd}{.ftz}.f32x2", "d, a, b", expand},
			row{kind.opcode + "{.$rnd}.f64", "d, a, b", expand},
			row{kind.opcode + "{.rn}{.ftz}{.sat}.$half", "d, a, b", expand},
			row{kind.opcode + "{.rn}.$bhalf", "d, a, b", expand},
		)
	}
	for _, opcode := range []string{"min", "max"} {
		rows = append(rows,
			row{opcode + "{.ftz}{.NaN}.f32|$half", "d, a, b", compute(picking(extreme))},
			row{opcode + "{.ftz}{.NaN}.xorsign.abs.f32|$half", "d, a, b", compute(picking(extreme))},
			row{opcode + "{.ftz}{.NaN}{.abs}.f32", "d, a, b, c", compute(picking(extreme))},
			row{opcode + ".f64", "d, a, b", compute(picking(extreme))},
			row{opcode + "{.NaN}.$bhalf", "d, a, b", compute(picking(extreme))},
			row{opcode + "{.NaN}.xorsign.abs.$bhalf", "d, a, b", compute(picking(extreme))},
		)
	}
	define("Floating-point arithmetic", bySelect, append(rows, []row{
		{"fma.$rnd{.ftz}{.sat}.f32", "d, a, b, c", compute(fused)},
		{"fma.$rnd{.ftz}.f32x2", "d, a, b, c", compute(fused)},
		{"fma.$rnd.f64", "d, a, b, c", compute(fused)},
		{"fma.rn{.ftz|oob}{.sat|relu}.$half", "d, a, b, c", compute(narrowFMA)},
		{"fma.rn{.oob}{.relu}.$bhalf", "d, a, b, c", compute(narrowFMA)},
		{"mad{.$rnd}{.ftz}{.sat}.f32", "d, a, b, c", compute(multiplyAdd)},
		{"mad{.$rnd}.f64", "d, a, b, c", compute(multiplyAdd)},
		{"add{.$rnd}{.sat}.f32.f16|bf16", "d, a:2, c", compute(mixed(primitive(ssa.OpFAdd)))},
		{"sub{.$rnd}{.sat}.f32.f16|bf16", "d, a:2, c", compute(mixed(primitive(ssa.OpFSub)))},
		{"fma.$rnd{.sat}.f32.f16|bf16", "d, a:2, b:2, c", compute(mixed(primitive(ssa.OpFMA)))},
		{"div.$rnd|full{.ftz}.f32", "d, a, b", compute(quotient)},
		{"div.$rnd.f64", "d, a, b", compute(quotient)},
		{"rcp.$rnd{.ftz}.f32|f64", "d, a", compute(reciprocal(quotient))},
		{"sqrt.$rnd{.ftz}.f32", "d, a", compute(picking(primitive(ssa.OpFSqrt)))},
		{"sqrt.$rnd.f64", "d, a", compute(picking(primitive(ssa.OpFSqrt)))},
		{"abs{.ftz}.f32|$half", "d, a", compute(absolute)},
		{"abs.f64|$bhalf", "d, a", compute(absolute)},
		{"neg{.ftz}.f32|$half", "d, a", compute(negate)},
		{"neg.f64|$bhalf", "d, a", compute(negate)},
		{"copysign.f32|f64", "d, a, b", compute(func(in *instr) value { return withSign(in.b.abs(), in.a) })},
		{"testp.finite|infinite|number|notanumber|normal|subnormal.f32|f64", "p:pred, a", compute(classify)},
	}...))
}

var (
	fused    = basic(ssa.OpFMA)
	quotient = basic(ssa.OpFDiv)
)

// multiplyAdd is fma, except that old versions and targets let it leave out the rounding.
func multiplyAdd(in *instr) value {
	if _, rounds := chosen(in, roundings); !rounds && in.module.arch >= 20 && !in.module.isOld() {
		panic(in.invalid("needs .rn, .rz, .rm or .rp"))
	}
	return fused(in)
}

var roundings = map[string]ssa.Rounding{
	"rn": ssa.Nearest, "rz": ssa.TowardZero, "rm": ssa.Down, "rp": ssa.Up,
	"rni": ssa.Nearest, "rzi": ssa.TowardZero, "rmi": ssa.Down, "rpi": ssa.Up,
}

func (in *instr) rounding() ssa.Rounding {
	r, _ := chosen(in, roundings)
	return r
}

// floating adds all that the type and the modifiers call for to a formula on F32 or F64 values.
func floating(f formula) formula {
	return func(in *instr) value {
		in.decodeSources()
		return in.indifferentIf(in.typ == f16, func() value { return in.encodeFlushing(in.limit(f(in)), in.typ, ssa.Nearest) })
	}
}

// picking is floating for a formula that cannot make a subnormal out of normal numbers.
func picking(f formula) formula {
	return func(in *instr) value {
		in.decodeSources()
		result := in.indifferentIf(in.lacksSubnormals(in.typ), func() value { return encode(f(in), in.typ, ssa.Nearest) })
		return in.markFlushed(result, in.typ)
	}
}

// mixed is floating for an instruction in single precision that has some sources of its second type.
func mixed(f formula) formula {
	return func(in *instr) value {
		for i, source := range in.sources() {
			*source = decode(*source, in.typeOf(i+1).scalarType)
		}
		return in.limit(f(in))
	}
}

func (in *instr) decodeSources() {
	for _, source := range in.sources() {
		*source = decode(in.flush(*source, in.typ), in.typ)
	}
}

// limit applies .sat or .relu. To do so before rounding gives the same result as after.
func (in *instr) limit(x value) value {
	zero := x.float(0)
	switch {
	case in.has("sat"):
		return x.op(ssa.OpFMax, zero).op(ssa.OpFMin, x.float(1))
	case in.has("relu"):
		return x.op(ssa.OpFLe, zero).choose(zero, x)
	}
	return x
}

// atMost and atLeast let NaN through.
func atMost(x value, limit float64) value  { return x.float(limit).less(x).choose(x.float(limit), x) }
func atLeast(x value, limit float64) value { return x.less(x.float(limit)).choose(x.float(limit), x) }

func signOf(x value) value { return x.bits().mask(-1 << (x.Type.Bits() - 1)) }

// withSign gives the positive number x the sign of another.
func withSign(x, sign value) value { return x.bits().or(signOf(sign)).bitcast(x.Type) }

func absolute(in *instr) value {
	x := in.flush(in.a, in.typ)
	if x.Type.IsFloat() {
		return in.markFlushed(x.abs(), in.typ)
	}
	return x.mask(0x7FFF)
}

func negate(in *instr) value {
	x := in.flush(in.a, in.typ)
	if x.Type.IsFloat() {
		return in.markFlushed(x.neg(), in.typ)
	}
	return x.xor(x.int(0x8000))
}

// reciprocal applies a formula for a/b to 1 and the only source.
func reciprocal(divide formula) formula {
	return func(in *instr) value {
		in.a, in.b = in.a.float(1), in.a
		return divide(in)
	}
}

// extreme is min or max.
func extreme(in *instr) value {
	var result value
	for _, source := range in.sources() {
		x := *source
		if in.has("abs") {
			x = x.abs()
		}
		result = in.extremeOf(result, x)
	}
	if in.has("xorsign") {
		return withSign(result, in.a.bits().xor(in.b.bits()))
	}
	return result
}

func (in *instr) extremeOf(x, y value) value {
	if !x.exists() {
		return y
	}
	result := x.op(either(in.node.Opcode == "min", ssa.OpFMin, ssa.OpFMax), y)
	if in.has("NaN") {
		return x.op(ssa.OpFUnordered, y).choose(in.word(math.MaxInt32).bitcast(ssa.F32), result)
	}
	return result
}

func classify(in *instr) value {
	size, infinity := in.a.abs(), in.a.float(math.Inf(1))
	subnormal := in.a.float(0).less(size).and(size.less(in.a.float(formatOf(in.typ).leastNormal())))
	switch {
	case in.has("finite"):
		return size.less(infinity)
	case in.has("infinite"):
		return size.eq(infinity)
	case in.has("number"):
		return in.a.isNaN().not()
	case in.has("notanumber"):
		return in.a.isNaN()
	case in.has("normal"): // PTX counts zero as normal
		return size.less(infinity).and(subnormal.not())
	}
	return subnormal
}

// outOfBounds is the NaN with which a tensor copy fills what lies outside its tensor.
const outOfBounds = 0x7FF7

// narrowFMA is fma on f16 or bf16, in a format that holds the product exactly.
func narrowFMA(in *instr) value {
	filler := in.a.is(outOfBounds).or(in.b.is(outOfBounds))
	in.decodeSources()
	a, b, c := in.a, in.b, in.c
	if in.typ == bf16 {
		a, b, c = a.double(), b.double(), c.double()
	}
	result := in.indifferentIf(in.typ == f16, func() value {
		return in.encodeFlushing(in.limit(a.mul(b).rounded(ssa.OpFAdd, ssa.ToOdd, c)), in.typ, ssa.Nearest)
	})
	if in.has("oob") {
		return filler.choose(in.word(0), result)
	}
	return result
}
