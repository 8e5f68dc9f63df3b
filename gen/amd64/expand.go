package amd64

import (
	"math"

	"github.com/ptxgo/ptxgo/compiler/opt"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// expand rewrites arithmetic that has no instruction in terms of arithmetic that has.
// It leaves some operations with the narrower meaning that the machine gives them:
//
//   - A scalar shift takes its count modulo the width.
//   - A scalar division never has a divisor of 0, nor a signed one of -1.
//   - OpFToS gives the least integer for NaN and for whatever is out of range, and OpFToU the greatest.
func expand(f *ssa.Func, t *target) {
	f.Tidy()
	divides := f.Holds(isDivision)
	e := expander{ssa.NewBuilder(f), t}
	for _, b := range f.Blocks {
		values := b.Values
		e.Block, b.Values = b, make([]*ssa.Value, 0, len(values))
		for _, v := range values {
			for i, arg := range v.Args {
				v.Args[i] = arg.Source()
			}
			e.Pos = v.Pos
			if w := e.place(v); w != v {
				v.ReplaceWith(w)
			}
		}
	}
	f.Tidy()
	if divides { // a quotient and its remainder share most of their work, and so do the trips of a loop
		opt.CSE(f)
		opt.LICM(f)
		opt.CSE(f)
	}
}

// expander builds with the machine's meanings through its Builder, and with the full ones through exact and convert.
type expander struct {
	*ssa.Builder
	*target
}

// place appends v or its expansion, and returns the result.
func (e expander) place(v *ssa.Value) *ssa.Value {
	var expanded *ssa.Value
	switch {
	case !v.Op.Has(ssa.Arithmetic):
	case v.Op.Has(ssa.Converts):
		expanded = e.conversion(v)
	case v.Type.IsVector():
		expanded = e.vectorOp(v)
	default:
		expanded = e.scalarOp(v)
	}
	if expanded == nil {
		v.Pos = e.Pos
		return e.Block.Append(v)
	}
	return expanded
}

func (e expander) exact(op ssa.Op, a, b *ssa.Value) *ssa.Value {
	t := a.Type
	if op.Has(ssa.Compares) {
		t = ssa.Pred.Vector(t.Lanes())
	}
	return e.place(e.Func.NewValue(op, t, a, b))
}

func (e expander) convert(op ssa.Op, t ssa.Type, a *ssa.Value) *ssa.Value {
	return e.place(e.Func.NewValue(op, t, a))
}

func (e expander) choose(cond, then, otherwise *ssa.Value) *ssa.Value {
	return e.Op(ssa.OpSelect, cond, then, otherwise)
}

// bitsIf returns bits in the lanes where cond holds, and 0 in the others.
func (e expander) bitsIf(cond *ssa.Value, t ssa.Type, bits int64) *ssa.Value {
	return e.choose(cond, e.Int(t, bits), e.Int(t, 0))
}

func (e expander) scalarOp(v *ssa.Value) *ssa.Value {
	switch v.Op {
	case ssa.OpMinS, ssa.OpMinU, ssa.OpMaxS, ssa.OpMaxU:
		return e.minMax(v)
	case ssa.OpShl, ssa.OpShrS, ssa.OpShrU:
		return e.scalarShift(v)
	case ssa.OpDivS, ssa.OpDivU, ssa.OpRemS, ssa.OpRemU:
		return e.scalarDivision(v)
	case ssa.OpMulHiS, ssa.OpMulHiU:
		if v.Type == ssa.I32 {
			extend := extension(v.Op == ssa.OpMulHiS)
			product := e.Op(ssa.OpMul, e.convert(extend, ssa.I64, v.Args[0]), e.convert(extend, ssa.I64, v.Args[1]))
			return e.Convert(ssa.OpTrunc, ssa.I32, e.OpImm(ssa.OpShrU, product, 32))
		}
	}
	return nil
}

func extension(signed bool) ssa.Op {
	if signed {
		return ssa.OpSExt
	}
	return ssa.OpZExt
}

func (e expander) minMax(v *ssa.Value) *ssa.Value {
	a, b := v.Args[0], v.Args[1]
	less := ssa.OpLtU
	if v.Op == ssa.OpMinS || v.Op == ssa.OpMaxS {
		less = ssa.OpLtS
	}
	if v.Op == ssa.OpMinS || v.Op == ssa.OpMinU {
		return e.choose(e.exact(less, a, b), a, b)
	}
	return e.choose(e.exact(less, a, b), b, a)
}

func (e expander) scalarShift(v *ssa.Value) *ssa.Value {
	a, count := v.Args[0], v.Args[1]
	last := int64(v.Type.Bits() - 1)
	if count.Op == ssa.OpAnd && count.Args[1].IsConst(last) {
		return e.Op(v.Op, a, count.Args[0])
	}
	if upperBound(count) <= uint64(last) {
		return nil
	}
	if v.Op == ssa.OpShrS {
		return e.Op(v.Op, a, e.exact(ssa.OpMinU, count, e.Int(ssa.I32, last)))
	}
	return e.choose(e.OpImm(ssa.OpLeU, count, last), e.Op(v.Op, a, count), e.Int(v.Type, 0))
}

func (e expander) vectorOp(v *ssa.Value) *ssa.Value {
	if e.evex() && !isDivision(v) && v.Op != ssa.OpMulHiS {
		return nil
	}
	switch v.Op {
	case ssa.OpNe:
		return e.Op(ssa.OpNot, e.Op(ssa.OpEq, v.Args...))
	case ssa.OpLeS:
		return e.signedAtMost(v.Args[0], v.Args[1])
	case ssa.OpLtU, ssa.OpLeU:
		return e.unsignedCompare(v.Op, v.Args[0], v.Args[1])
	}
	if isLongVector(v.Type) {
		return e.longVectorOp(v)
	}
	switch v.Op {
	case ssa.OpDivS, ssa.OpDivU, ssa.OpRemS, ssa.OpRemU:
		return e.vectorDivision(v)
	case ssa.OpLeadingZeros:
		return e.vectorLeadingZeros(v.Args[0])
	}
	return nil
}

func (e expander) longVectorOp(v *ssa.Value) *ssa.Value {
	switch v.Op {
	case ssa.OpMinS, ssa.OpMinU, ssa.OpMaxS, ssa.OpMaxU:
		return e.minMax(v)
	case ssa.OpShrS:
		sign := e.bitsIf(e.OpImm(ssa.OpLtS, v.Args[0], 0), v.Type, -1)
		return e.Op(ssa.OpXor, e.Op(ssa.OpShrU, e.Op(ssa.OpXor, v.Args[0], sign), v.Args[1]), sign)
	case ssa.OpMulHiS:
		// Read as unsigned, a negative factor adds the other one to the high half.
		a, b := v.Args[0], v.Args[1]
		excess := func(x, y *ssa.Value) *ssa.Value { return e.choose(e.OpImm(ssa.OpLtS, x, 0), y, e.Int(v.Type, 0)) }
		return e.Op(ssa.OpSub, e.Op(ssa.OpSub, e.Op(ssa.OpMulHiU, a, b), excess(a, b)), excess(b, a))
	case ssa.OpDivS, ssa.OpDivU, ssa.OpRemS, ssa.OpRemU, ssa.OpLeadingZeros:
		return e.laneByLane(v)
	}
	return nil
}

func (e expander) laneByLane(v *ssa.Value) *ssa.Value {
	lanes := make([]*ssa.Value, v.Type.Lanes())
	for i := range lanes {
		scalar := e.Func.NewLike(v)
		scalar.Type = v.Type.Scalar()
		for _, arg := range v.Args {
			scalar.Args = append(scalar.Args, e.lane(arg, i))
		}
		lanes[i] = e.place(scalar)
	}
	return e.Emit(ssa.OpPack, v.Type, 0, nil, lanes...)
}

func (e expander) lane(v *ssa.Value, i int) *ssa.Value {
	if bits, ok := v.Const(); ok {
		return e.Func.Const(v.Type.Scalar(), bits)
	}
	return e.Emit(ssa.OpLane, v.Type.Scalar(), int64(i), nil, v)
}

func leastInteger(t ssa.Type) int64 { return math.MinInt64 >> (64 - t.Bits()) }

// signedAtMost avoids inverting the compare when a constant can be moved by one instead.
func (e expander) signedAtMost(a, b *ssa.Value) *ssa.Value {
	least := leastInteger(a.Type)
	if bits, ok := b.Const(); ok && !b.IsConst(^least) {
		return e.Op(ssa.OpLtS, a, e.Func.Const(a.Type, bits+1))
	}
	if bits, ok := a.Const(); ok && !a.IsConst(least) {
		return e.Op(ssa.OpLtS, e.Func.Const(a.Type, bits-1), b)
	}
	return e.Op(ssa.OpNot, e.Op(ssa.OpLtS, b, a))
}

func (e expander) unsignedCompare(op ssa.Op, a, b *ssa.Value) *ssa.Value {
	if isLongVector(a.Type) {
		if op == ssa.OpLeU {
			return e.signedAtMost(e.flipSign(a), e.flipSign(b))
		}
		return e.Op(ssa.OpLtS, e.flipSign(a), e.flipSign(b))
	}
	if op == ssa.OpLeU {
		return e.Op(ssa.OpEq, e.Op(ssa.OpMinU, a, b), a)
	}
	if bits, ok := b.Const(); ok && bits != 0 {
		return e.unsignedCompare(ssa.OpLeU, a, e.Func.Const(a.Type, bits-1))
	}
	return e.Op(ssa.OpNot, e.unsignedCompare(ssa.OpLeU, b, a))
}

func (e expander) flipSign(v *ssa.Value) *ssa.Value {
	if bits, ok := v.Const(); ok {
		return e.Func.Const(v.Type, bits^uint64(leastInteger(v.Type)))
	}
	return e.OpImm(ssa.OpXor, v, leastInteger(v.Type))
}

// vectorLeadingZeros reads the exponent of x as a float, once it has cleared the bit that could make that round up.
// A set top bit makes the float negative, and so the exponent seem larger than any other.
func (e expander) vectorLeadingZeros(x *ssa.Value) *ssa.Value {
	const topExponent = 127 + 31
	t := x.Type
	x = e.Op(ssa.OpAnd, x, e.Op(ssa.OpNot, e.OpImm(ssa.OpShrU, x, 8)))
	exponent := e.OpImm(ssa.OpShrU, e.Convert(ssa.OpBitcast, t, e.Convert(ssa.OpSToF, ssa.F32.Vector(t.Lanes()), x)), 23)
	return e.OpImm(ssa.OpMinS, e.OpImm(ssa.OpMaxS, e.Op(ssa.OpSub, e.Int(t, topExponent), exponent), 0), 32)
}
