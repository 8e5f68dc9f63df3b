package amd64

import "github.com/ptxgo/ptxgo/compiler/ssa"

func isSignedDivision(op ssa.Op) bool { return op == ssa.OpDivS || op == ssa.OpRemS }

func isRemainder(op ssa.Op) bool { return op == ssa.OpRemS || op == ssa.OpRemU }

func isDivision(v *ssa.Value) bool {
	return v.Op == ssa.OpDivS || v.Op == ssa.OpDivU || isRemainder(v.Op)
}

// scalarDivision divides by 1 where the instruction would fault, and then mends the result.
func (e expander) scalarDivision(v *ssa.Value) *ssa.Value {
	a, b, t := v.Args[0], v.Args[1], v.Type
	if _, known := b.Const(); known && !b.IsConst(0) && !b.IsConst(-1) {
		return nil
	}
	faults := e.OpImm(ssa.OpEq, b, 0)
	if isSignedDivision(v.Op) {
		faults = e.OpImm(ssa.OpLeU, e.OpImm(ssa.OpAdd, b, 1), 1)
	}
	answer := e.Op(v.Op, a, e.choose(faults, e.Int(t, 1), b))
	if v.Op == ssa.OpDivS {
		answer = e.choose(e.OpImm(ssa.OpEq, b, -1), e.Op(ssa.OpSub, e.Int(t, 0), a), answer)
	}
	return e.choose(e.OpImm(ssa.OpEq, b, 0), e.Int(t, -1), answer)
}

// vectorDivision divides in F64, whose rounding cannot carry a quotient of 32-bit numbers past a whole number.
func (e expander) vectorDivision(v *ssa.Value) *ssa.Value {
	a, b, signed := v.Args[0], v.Args[1], isSignedDivision(v.Op)
	var halves []*ssa.Value
	for i := range int64(2) {
		if quotient := e.floatQuotient(a, b, i, signed); signed {
			// The one quotient that overflows should wrap to the least integer.
			halves = append(halves, e.Convert(ssa.OpFToS, wordsIn(e.width/2), quotient))
		} else {
			halves = append(halves, e.lowWholeBits(quotient))
		}
	}
	answer := e.Emit(ssa.OpConcat, v.Type, 0, nil, halves...)
	if isRemainder(v.Op) {
		answer = e.Op(ssa.OpSub, a, e.Op(ssa.OpMul, answer, b))
	}
	return e.Op(ssa.OpOr, answer, e.bitsIf(e.OpImm(ssa.OpEq, b, 0), v.Type, -1))
}

// floatQuotient returns one half of a over the same half of b.
func (e expander) floatQuotient(a, b *ssa.Value, half int64, signed bool) *ssa.Value {
	doubles, toFloat := e.full(ssa.F64), ssa.OpUToF
	if signed {
		toFloat = ssa.OpSToF
	}
	part := func(x *ssa.Value) *ssa.Value {
		return e.convert(toFloat, doubles, e.Emit(ssa.OpHalf, wordsIn(e.width/2), half, nil, x))
	}
	if b.Op != ssa.OpSplat {
		return e.Op(ssa.OpFDiv, part(a), part(b))
	}
	// The excess outweighs both roundings, so that an exact quotient does not come out just short.
	const one = 1 + 0x1p-50
	reciprocal := e.Op(ssa.OpFDiv, e.Float(ssa.F64, one), e.convert(toFloat, ssa.F64, b.Args[0]))
	return e.Op(ssa.OpFMul, part(a), e.Emit(ssa.OpSplat, doubles, 0, nil, reciprocal))
}
