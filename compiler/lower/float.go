package lower

import (
	"math"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

func init() {
	var rows []row
	for _, basic := range []struct {
		opcode string
		op     ssa.Op
	}{{"add", ssa.OpFAdd}, {"sub", ssa.OpFSub}, {"mul", ssa.OpFMul}} {
		// Single precision has over twice the digits of f16 and bf16, so to round twice does no harm.
		expand := floating(primitive(basic.op))
		rows = append(rows,
			row{basic.opcode + "{.$rnd}{.ftz}{.sat}.f32", "d, a, b", expand},
			row{basic.opcode + "{.$rnd}.f64", "d, a, b", expand},
			row{basic.opcode + "{.rn}{.ftz}{.sat}.$half", "d, a, b", expand},
			row{basic.opcode + "{.rn}.$bhalf", "d, a, b", expand},
		)
	}
	for _, opcode := range []string{"min", "max"} {
		rows = append(rows,
			row{opcode + "{.ftz}{.NaN}.f32|$half", "d, a, b", picking(extreme)},
			row{opcode + "{.ftz}{.NaN}.xorsign.abs.f32|$half", "d, a, b", picking(extreme)},
			row{opcode + "{.ftz}{.NaN}{.abs}.f32", "d, a, b, c", picking(extreme)},
			row{opcode + ".f64", "d, a, b", picking(extreme)},
			row{opcode + "{.NaN}.$bhalf", "d, a, b", picking(extreme)},
			row{opcode + "{.NaN}.xorsign.abs.$bhalf", "d, a, b", picking(extreme)},
		)
	}
	define("Floating-point arithmetic", bySelect, append(rows, []row{
		{"fma.$rnd{.ftz}{.sat}.f32", "d, a, b, c", floating(primitive(ssa.OpFMA))},
		{"fma.$rnd.f64", "d, a, b, c", floating(primitive(ssa.OpFMA))},
		{"fma.rn{.ftz|oob}{.sat|relu}.$half", "d, a, b, c", compute(narrowFMA)},
		{"fma.rn{.oob}{.relu}.$bhalf", "d, a, b, c", compute(narrowFMA)},
		{"mad{.$rnd}{.ftz}{.sat}.f32", "d, a, b, c", floating(primitive(ssa.OpFMA))},
		{"mad{.$rnd}.f64", "d, a, b, c", floating(primitive(ssa.OpFMA))},
		{"div.$rnd|full{.ftz}.f32", "d, a, b", floating(primitive(ssa.OpFDiv))},
		{"div.$rnd.f64", "d, a, b", floating(primitive(ssa.OpFDiv))},
		{"rcp.$rnd{.ftz}.f32|f64", "d, a", floating(reciprocal)},
		{"sqrt.$rnd{.ftz}.f32", "d, a", picking(primitive(ssa.OpFSqrt))},
		{"sqrt.$rnd.f64", "d, a", picking(primitive(ssa.OpFSqrt))},
		{"abs{.ftz}.f32|$half", "d, a", compute(absolute)},
		{"abs.f64|$bhalf", "d, a", compute(absolute)},
		{"neg{.ftz}.f32|$half", "d, a", compute(negate)},
		{"neg.f64|$bhalf", "d, a", compute(negate)},
		{"copysign.f32|f64", "d, a, b", compute(func(in *instr) value { return withSign(in.b.abs(), in.a) })},
		{"testp.finite|infinite|number|notanumber|normal|subnormal.f32|f64", "p:pred, a", compute(classify)},
	}...))
}

var roundings = map[string]ssa.Rounding{
	"rn": ssa.Nearest, "rz": ssa.TowardZero, "rm": ssa.Down, "rp": ssa.Up,
	"rni": ssa.Nearest, "rzi": ssa.TowardZero, "rmi": ssa.Down, "rpi": ssa.Up,
}

func (in *instr) rounding() ssa.Rounding {
	r, _ := chosen(in, roundings)
	return r
}

// floating makes the expansion of a formula on F32 or F64 values, with all that the type and the modifiers add to it.
func floating(f formula) expansion {
	return compute(func(in *instr) value {
		in.decodeSources()
		return in.flush(in.encodeResult(f(in)), in.typ)
	})
}

// picking is floating for a formula that cannot make a subnormal out of normal numbers.
func picking(f formula) expansion {
	return compute(func(in *instr) value {
		in.decodeSources()
		return in.markFlushed(in.encodeResult(f(in)), in.typ)
	})
}

func (in *instr) decodeSources() {
	for _, source := range in.sources() {
		*source = decode(in.flush(*source, in.typ), in.typ)
	}
}

func (in *instr) encodeResult(x value) value { return encode(in.limit(x), in.typ, ssa.Nearest) }

// limit applies .sat or .relu. To do so before rounding gives the same result as after.
func (in *instr) limit(x value) value {
	zero := x.float(0)
	switch {
	case in.has("sat"):
		return atMost(zero.less(x).choose(x, zero), 1)
	case in.has("relu"):
		return x.op(ssa.OpFLe, zero).choose(zero, x)
	}
	return x
}

// atMost and atLeast let NaN through.
func atMost(x value, limit float64) value  { return x.float(limit).less(x).choose(x.float(limit), x) }
func atLeast(x value, limit float64) value { return x.less(x.float(limit)).choose(x.float(limit), x) }

// flushes reports whether the instruction treats subnormals of type t as zero.
func (in *instr) flushes(t *scalarType) bool {
	if t == f64 || t == mappedF64 {
		return in.has("ftz") && in.has("approx")
	}
	return in.has("ftz") || t == f32 && in.module.arch < 20
}

// flush applies .ftz to x, which is in the format t.
func (in *instr) flush(x value, t *scalarType) value {
	if !in.flushes(t) || in.flushed[flushedValue{x.Value, t}] {
		return x
	}
	bits := x.bits()
	exponent, sign := formatOf(t).exponentMask(), int64(1)<<(t.bits-1)
	if n, isConst := bits.Const(); isConst && int64(n)&exponent != 0 {
		return x
	}
	return in.markFlushed(bits.mask(exponent).is(0).choose(bits.mask(sign), bits).bitcast(x.Type), t)
}

// flushedValue is a value that is not subnormal when it is read as a type.
type flushedValue struct {
	value *ssa.Value
	typ   *scalarType
}

// markFlushed spares the instructions that read x the work of flushing it, if this one flushes.
func (in *instr) markFlushed(x value, t *scalarType) value {
	if in.flushes(t) {
		in.flushed[flushedValue{x.Value, t}] = true
	}
	return x
}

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
		return in.markFlushed(x.op(ssa.OpFNeg), in.typ)
	}
	return x.xor(x.int(0x8000))
}

func reciprocal(in *instr) value { return in.a.float(1).rounded(ssa.OpFDiv, in.rounding(), in.a) }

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
	result := in.flush(in.encodeResult(sumToOdd(a.mul(b), c)), in.typ)
	if in.has("oob") {
		return filler.choose(in.word(0), result)
	}
	return result
}
