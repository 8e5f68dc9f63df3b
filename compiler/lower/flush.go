package lower

import (
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// This file applies .ftz, which turns subnormal sources and results into zeros of the same sign.
//
// A result counts as subnormal if it would be so when rounded to the format's full precision. That includes a few
// which IEEE 754 rounds up to the least normal number. Twice the result shows them, since it has the missing digit.
// SSA has operations that do all this for the common case: single precision, rounded to nearest.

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
	if x.Type == ssa.F32 {
		return in.markFlushed(x.op(ssa.OpFlush), t)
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

// basic is the formula for a sum, a difference, a product, a quotient or a fused multiply-add.
func basic(op ssa.Op) formula {
	f := primitive(op)
	return func(in *instr) value {
		switch {
		case in.typ.ssaType() != ssa.F32 || !in.flushes(in.typ):
		case in.rounding() == ssa.Nearest:
			result := in.a.rounded(op, ssa.Flushing, []value{in.b, in.c}[:op.Arity()-1]...)
			return in.markFlushed(in.indifferentIf(true, func() value { return in.limit(result) }), in.typ)
		case op != ssa.OpFAdd && op != ssa.OpFSub: // a sum that small is exact
			in.decodeSources()
			twice := *in
			if twice.a = in.a.add(in.a); in.c.exists() {
				twice.c = in.c.add(in.c)
			}
			return in.flushRounded(in.limit(f(in)), f(&twice), in.typ)
		}
		return floating(f)(in)
	}
}

// lacksSubnormals reports whether the sources of type t are never subnormal, once they are flushed and decoded.
func (in *instr) lacksSubnormals(t *scalarType) bool { return t == f16 || in.flushes(t) }

// indifferentIf builds a value. If its operations may as well flush subnormals as keep them, it marks them so.
// That spares a CPU from changing its mode for them.
func (in *instr) indifferentIf(mayFlush bool, build func() value) value {
	before := len(in.build.Block.Values)
	result := build()
	if mayFlush {
		ssa.MarkIndifferent(in.build.Block.Values[before:])
	}
	return result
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
