package lower

import (
	"math/bits"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// value is an SSA value that knows its builder, so that an expansion reads as a formula.
// The methods leave out the steps that plainly do nothing; all other folding is the optimiser's.
type value struct {
	*ssa.Value
	b *ssa.Builder
}

func unwrap(values []value) []*ssa.Value {
	raw := make([]*ssa.Value, len(values))
	for i, v := range values {
		raw[i] = v.Value
	}
	return raw
}

func (x value) exists() bool { return x.Value != nil }

func (x value) with(v *ssa.Value) value { return value{v, x.b} }

// op applies an operation whose first operand is x.
func (x value) op(op ssa.Op, rest ...value) value { return x.rounded(op, ssa.Nearest, rest...) }

func (x value) rounded(op ssa.Op, r ssa.Rounding, rest ...value) value {
	args := append(make([]*ssa.Value, 0, 1+len(rest)), x.Value)
	for _, y := range rest {
		args = append(args, y.Value)
	}
	v := x.b.Op(op, args...)
	v.Int = int64(r)
	return x.with(v)
}

func (x value) convert(op ssa.Op, t ssa.Type, r ssa.Rounding) value {
	return x.with(x.b.Emit(op, t, int64(r), nil, x.Value))
}

// int returns an integer constant of x's type.
func (x value) int(n int64) value { return x.with(x.b.Int(x.Type, n)) }

// float returns a floating-point constant of x's type.
func (x value) float(f float64) value { return x.with(x.b.Float(x.Type, f)) }

func (x value) add(y value) value { return x.op(either(x.Type.IsFloat(), ssa.OpFAdd, ssa.OpAdd), y) }
func (x value) sub(y value) value { return x.op(either(x.Type.IsFloat(), ssa.OpFSub, ssa.OpSub), y) }
func (x value) mul(y value) value { return x.op(either(x.Type.IsFloat(), ssa.OpFMul, ssa.OpMul), y) }
func (x value) and(y value) value { return x.op(ssa.OpAnd, y) }
func (x value) or(y value) value  { return x.op(ssa.OpOr, y) }
func (x value) xor(y value) value { return x.op(ssa.OpXor, y) }
func (x value) not() value        { return x.op(ssa.OpNot) }
func (x value) neg() value        { return x.op(ssa.OpFNeg) }
func (x value) abs() value        { return x.op(ssa.OpFAbs) }
func (x value) eq(y value) value  { return x.op(either(x.Type.IsFloat(), ssa.OpFEq, ssa.OpEq), y) }
func (x value) is(n int64) value  { return x.eq(x.int(n)) }
func (x value) isNaN() value      { return x.op(ssa.OpFUnordered, x) }
func (x value) nonzero() value    { return x.op(ssa.OpNe, x.int(0)) }

// less compares floats, or signed integers.
func (x value) less(y value) value { return x.op(either(x.Type.IsFloat(), ssa.OpFLt, ssa.OpLtS), y) }

// below compares unsigned integers.
func (x value) below(y value) value { return x.op(ssa.OpLtU, y) }

// hasSign reports whether the top bit of x is set.
func (x value) hasSign() value {
	n := x.bits()
	return n.less(n.int(0))
}

// choose is x ? yes : no.
func (x value) choose(yes, no value) value { return x.op(ssa.OpSelect, yes, no) }

func either[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

func (x value) plus(n int64) value {
	switch bits, isConst := x.Const(); {
	case n == 0:
		return x
	case isConst:
		return x.int(int64(bits) + n)
	}
	return x.add(x.int(n))
}

func (x value) mask(m int64) value { return x.and(x.int(m)) }

func (x value) shl(n int) value { return x.shift(ssa.OpShl, n) }
func (x value) shr(n int) value { return x.shift(ssa.OpShrU, n) }
func (x value) sar(n int) value { return x.shift(ssa.OpShrS, n) }

func (x value) shift(op ssa.Op, n int) value {
	if n == 0 {
		return x
	}
	return x.with(x.b.OpImm(op, x.Value, int64(n)))
}

// bitcast reinterprets x as a type of the same width.
func (x value) bitcast(t ssa.Type) value {
	switch bits, isConst := x.Const(); {
	case x.Type == t:
		return x
	case isConst:
		return x.with(x.b.Func.Const(t, bits))
	case x.Op == ssa.OpBitcast:
		return x.with(x.Args[0])
	}
	return x.convert(ssa.OpBitcast, t, 0)
}

// bits returns x as an integer.
func (x value) bits() value { return x.bitcast(integerType(x.Type.Bits())) }

// resize truncates or extends an integer to type t.
func (x value) resize(t ssa.Type, isSigned bool) value {
	switch bits, isConst := x.Const(); {
	case x.Type == t:
		return x
	case isConst:
		return x.with(x.b.Int(t, either(isSigned, x.Type.Signed(bits), int64(bits))))
	case t == ssa.I64:
		return x.convert(either(isSigned, ssa.OpSExt, ssa.OpZExt), t, 0)
	case x.Op == ssa.OpSExt || x.Op == ssa.OpZExt:
		return x.with(x.Args[0])
	}
	return x.convert(ssa.OpTrunc, t, 0)
}

// field returns width bits of x from bit at on, extended to the whole of x's type.
func (x value) field(at, width int, isSigned bool) value {
	spare := x.Type.Bits() - width
	switch bits, isConst := x.Const(); {
	case isConst:
		top := bits >> at << (64 - width)
		return x.int(either(isSigned, int64(top)>>(64-width), int64(top>>(64-width))))
	case !isSigned && significantBits(x.Value) <= at+width:
		return x.shr(at)
	case !isSigned:
		return x.shr(at).mask(1<<width - 1)
	case at == 0 && x.Op == ssa.OpLoad && x.Access().Elem.IsSigned() && 8*x.Access().Elem.Size() <= width:
		return x
	}
	return x.shl(spare - at).sar(spare)
}

// significantBits returns a bound on the position of v's highest set bit, as far as v's own operation shows it.
func significantBits(v *ssa.Value) int {
	switch {
	case v.Op == ssa.OpAnd && v.Args[1].Op == ssa.OpConst:
		return bits.Len64(uint64(v.Args[1].Int))
	case v.Op == ssa.OpShrU && v.Args[1].Op == ssa.OpConst:
		return v.Type.Bits() - int(min(v.Args[1].Int, 64))
	case v.Op == ssa.OpToHalf:
		return 16
	case v.Op == ssa.OpLoad && !v.Access().Elem.IsSigned():
		return 8 * v.Access().Elem.Size()
	}
	return v.Type.Bits()
}

// as reads the low bits of the integer x as an operand of type t.
func (x value) as(t *scalarType) value {
	return x.resize(integerType(t.bits), false).field(0, t.bits, t.isSigned()).bitcast(t.ssaType())
}

// part returns the element of type t that has the given index in the integer x.
func (x value) part(t *scalarType, index int) value {
	if x.Type == ssa.I64 {
		return x.shr(index * t.bits).as(t)
	}
	return x.field(index*t.bits, t.bits, t.isSigned()).bitcast(t.ssaType())
}

// pack puts the low width bits of each part side by side, the first lowest.
func pack(width int, parts ...value) value {
	var whole value
	for i, part := range parts {
		part = part.bits().field(0, width, false).resize(integerType(width*len(parts)), false).shl(i * width)
		whole = orIfAny(whole, part)
	}
	return whole
}

// orIfAny adds the bits of part to those gathered so far, which may be none.
func orIfAny(gathered, part value) value {
	if !gathered.exists() {
		return part
	}
	return gathered.or(part)
}
