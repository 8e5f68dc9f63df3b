package lower

import (
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// This file applies .ftz, which turns subnormal sources and results into zeros of the same sign.
//
// A result counts as subnormal if it would be so when rounded to the format's full precision. That includes a few
// which IEEE 754 rounds up to the least normal number. Twice the result shows them, since it has the missing digit.

// flushes reports whether the instruction treats subnormals of type t as zero.
func (in *instr) flushes(t *scalarType) bool {
	if t == f64 || t == mappedF64 {
		return in.has("ftz") && in.has("approx")
	}
	return in.has("ftz") || t == f32 && in.module.arch < 20
}

// flush applies .ftz to x, which is exact in the format t.
func (in *instr) flush(x value, t *scalarType) value {
	exponent := formatOf(t).exponentMask()
	if n, isConst := x.Const(); !in.flushes(t) || in.flushed[flushedValue{x.Value, t}] || isConst && int64(n)&exponent != 0 {
		return x
	}
	return in.zeroIf(x.bits().mask(exponent).is(0), x, t)
}

// flushRounded applies .ftz to x, given twice the exact result, rounded in the same way.
func (in *instr) flushRounded(x, doubled value, t *scalarType) value {
	f := formatOf(t)
	return in.zeroIf(doubled.bits().mask(f.exponentMask()-1<<f.fraction).is(0), x, t)
}

func (in *instr) zeroIf(tiny, x value, t *scalarType) value {
	return in.markFlushed(tiny.choose(x.bits().mask(1<<(t.bits-1)).bitcast(x.Type), x), t)
}

// encodeFlushing is encode with .ftz applied to the result.
func (in *instr) encodeFlushing(x value, t *scalarType, r ssa.Rounding) value {
	if !in.flushes(t) || x.Type == t.ssaType() {
		return in.flush(encode(x, t, r), t)
	}
	return in.flushRounded(encode(x, t, r), encode(x.add(x), t, r), t)
}

// scaling is floating for a product or a quotient: a formula that doubles if its sources a and c do.
func scaling(f formula) formula {
	return func(in *instr) value {
		if in.typ != f32 || !in.flushes(f32) {
			return floating(f)(in)
		}
		in.decodeSources()
		twice := *in
		if twice.a = in.a.add(in.a); in.c.exists() {
			twice.c = in.c.add(in.c)
		}
		return in.flushRounded(in.limit(f(in)), f(&twice), f32)
	}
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
