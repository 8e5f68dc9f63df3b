package opt

import "github.com/ptxgo/ptxgo/compiler/ssa"

func (fo *folder) conversion(v, x *ssa.Value) *ssa.Value {
	switch v.Op {
	case ssa.OpBitcast:
		return fo.bitcast(v.Type, x)
	case ssa.OpFTrunc:
		if x.Op == ssa.OpFExt {
			return x.Args[0]
		}
	case ssa.OpSToF, ssa.OpUToF:
		return fo.toFloat(v, x)
	case ssa.OpFToS, ssa.OpFToU:
		return fo.toInteger(v, x)
	case ssa.OpFromHalf:
		v.Args[0] = fo.within(x, lowMask(16))
	case ssa.OpTrunc, ssa.OpSExt, ssa.OpZExt:
		if w := fo.resize(v, x); w != nil || !fo.inAddress {
			return w
		}
		return fo.liftThroughConversion(v, x)
	}
	return nil
}

func (fo *folder) bitcast(t ssa.Type, x *ssa.Value) *ssa.Value {
	isFree := func(v *ssa.Value) bool { return v.Op == ssa.OpBitcast || v.Op == ssa.OpConst }
	switch {
	case x.Op == ssa.OpBitcast:
		return x.Args[0]
	case x.Op == ssa.OpSelect && fo.usedOnce(x) && isFree(x.Args[1]) && isFree(x.Args[2]):
		return fo.op(ssa.OpSelect, x.Args[0], fo.convert(ssa.OpBitcast, t, x.Args[1]), fo.convert(ssa.OpBitcast, t, x.Args[2]))
	}
	return nil
}

// toFloat prefers to convert from a signed I32, which every target does in one step.
func (fo *folder) toFloat(v, x *ssa.Value) *ssa.Value {
	k := fo.facts.Of(x)
	switch {
	case v.Op == ssa.OpUToF && fo.nonNegative(x):
		return fo.emit(ssa.OpSToF, v.Type, v.Int, x)
	case v.Op == ssa.OpSToF && x.Type == ssa.I64 && k.FitsSigned(32):
		return fo.emit(ssa.OpSToF, v.Type, v.Int, fo.convert(ssa.OpTrunc, ssa.I32, x))
	case x.Op == ssa.OpZExt && !x.Type.IsVector():
		return fo.emit(ssa.OpUToF, v.Type, v.Int, x.Args[0])
	}
	digits := x.Type.Bits()
	if v.Op == ssa.OpSToF {
		digits = k.SignedWidth() - 1
	}
	if digits <= precision(v.Type) {
		v.Int = int64(ssa.Nearest)
	}
	return nil
}

// toInteger spares a conversion its saturation, which takes more instructions than the conversion does.
func (fo *folder) toInteger(v, x *ssa.Value) *ssa.Value {
	r, limit := intervalOf(fo.facts, x), float64(v.Type.SignBit())
	switch {
	case v.Int == ssa.InRange || r.high >= limit:
		return nil
	case v.Op == ssa.OpFToU && (r.nan || r.low <= -1):
		x = fo.op(ssa.OpFMax, x, fo.like(x, 0))
	case r.nan || r.low <= -limit:
		return nil
	}
	return fo.emit(ssa.OpFToS, v.Type, ssa.InRange, x)
}

// resize simplifies a change of an integer's width.
func (fo *folder) resize(v, x *ssa.Value) *ssa.Value {
	if v.Op == ssa.OpTrunc {
		if x.Op == ssa.OpSExt || x.Op == ssa.OpZExt {
			return x.Args[0]
		}
		if wide, n, ok := withConst(x, ssa.OpShrU); ok && wide.Op == ssa.OpZExt {
			return fo.imm(ssa.OpShrU, wide.Args[0], n)
		}
		if simpler := fo.within(x, ssa.I32.Ones()); simpler != x {
			return fo.convert(ssa.OpTrunc, ssa.I32, simpler)
		}
		return nil
	}
	if x.Op != ssa.OpTrunc || fo.isField(x.Args[0]) { // as exposeIndex left it
		return nil
	}
	switch wide := x.Args[0]; {
	case v.Op == ssa.OpZExt:
		return fo.imm(ssa.OpAnd, wide, ssa.I32.Ones())
	case fo.facts.Of(wide).FitsSigned(32):
		return wide
	}
	return nil
}
