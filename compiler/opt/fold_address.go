package opt

import (
	"math"
	"math/bits"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Constants move outward in addresses, so that accesses which differ by one share a base and a check.
// Elsewhere that would only add work.

// addressTerms marks, by ID, the values that reach a device address through linear arithmetic alone.
func addressTerms(f *ssa.Func) []bool {
	terms := make([]bool, f.ValueCount())
	var mark func(v *ssa.Value)
	mark = func(v *ssa.Value) {
		if terms[v.ID] {
			return
		}
		terms[v.ID] = true
		switch v.Op {
		case ssa.OpAdd, ssa.OpSub, ssa.OpOr, ssa.OpSExt, ssa.OpZExt, ssa.OpTrunc:
			for _, arg := range v.Args {
				mark(arg)
			}
		case ssa.OpMul, ssa.OpShl:
			if v.Args[1].Op == ssa.OpConst {
				mark(v.Args[0])
			}
		}
	}
	for v := range f.Values {
		if v.Access() != nil {
			mark(v.Args[0])
		}
	}
	return terms
}

// liftOffset rewrites x op y so that a constant that an operand adds is added last.
func (fo *folder) liftOffset(op ssa.Op, x, y *ssa.Value) *ssa.Value {
	left, leftOffset, inLeft := withConst(x, ssa.OpAdd)
	right, rightOffset, inRight := withConst(y, ssa.OpAdd)
	linear, scales := op == ssa.OpAdd || op == ssa.OpSub, op == ssa.OpMul || op == ssa.OpShl
	switch constant := y.Op == ssa.OpConst; {
	case inLeft && scales && constant:
		return fo.op(ssa.OpAdd, fo.op(op, left, y), fo.op(op, x.Args[1], y))
	case inLeft && linear && !constant:
		return fo.imm(ssa.OpAdd, fo.op(op, left, y), leftOffset)
	case inRight && linear:
		return fo.imm(op, fo.op(op, x, right), rightOffset)
	}
	return nil
}

// exposeIndex rewrites x op y so that a field of an I64 becomes an I32 index times the size of an element,
// which lanes can check and follow in half as many vectors. Compilers write t[x&255] as t + (x<<2 & 1020).
func (fo *folder) exposeIndex(op ssa.Op, x, y *ssa.Value) *ssa.Value {
	const mostScaling = 4 // bits
	asIndex := func(v *ssa.Value) *ssa.Value {
		return fo.convert(ssa.OpZExt, ssa.I64, fo.convert(ssa.OpTrunc, ssa.I32, v))
	}
	switch c, isConst := y.Const(); {
	case x.Type != ssa.I64:
	case op == ssa.OpAnd && isConst && c%2 == 0 && c>>32 == 0:
		n := uint64(min(bits.TrailingZeros64(c), mostScaling))
		return fo.imm(ssa.OpShl, asIndex(fo.imm(ssa.OpAnd, fo.imm(ssa.OpShrU, x, n), c>>n)), n)
	case op == ssa.OpShl && isConst && c <= mostScaling && fo.isField(x):
		return fo.op(op, asIndex(x), y)
	case op == ssa.OpAdd && fo.isField(y):
		return fo.op(op, x, asIndex(y))
	}
	return nil
}

func (fo *folder) isField(v *ssa.Value) bool {
	return (v.Op == ssa.OpAnd || v.Op == ssa.OpShrU) && fo.facts.Of(v).UnsignedMax() < math.MaxUint32
}

// liftThroughConversion moves the constant that x adds out of a change of width, unless the sum may wrap.
func (fo *folder) liftThroughConversion(v, x *ssa.Value) *ssa.Value {
	base, offset, ok := withConst(x, ssa.OpAdd)
	if !ok || v.Op != ssa.OpTrunc && !fo.neverWraps(base, offset, v.Op == ssa.OpSExt) {
		return nil
	}
	return fo.op(ssa.OpAdd, fo.convert(v.Op, v.Type, base), fo.convert(v.Op, v.Type, x.Args[1]))
}

// neverWraps reports whether the sum of the I32 x and n is always in range.
func (fo *folder) neverWraps(x *ssa.Value, n uint64, signed bool) bool {
	k := fo.facts.Of(x)
	if !signed {
		return (k.UnsignedMax()+n)>>32 == 0
	}
	return fitsInt32(k.Min+ssa.I32.Signed(n)) && fitsInt32(k.Max+ssa.I32.Signed(n))
}

func fitsInt32(n int64) bool { return n == int64(int32(n)) }

// displace moves the constant that a host access adds to its address into its immediate.
func (fo *folder) displace(v *ssa.Value) {
	base, offset, ok := withConst(v.Args[0], ssa.OpAdd)
	// The margin leaves a target room to add the offsets of lanes.
	if total := v.Int + int64(offset); ok && fitsInt32(total) && fitsInt32(2*total) {
		v.Args[0], v.Int = base, total
	}
}
