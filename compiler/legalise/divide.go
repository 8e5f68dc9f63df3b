package legalise

import "github.com/ptxgo/ptxgo/compiler/ssa"

func isSigned(division ssa.Op) bool { return division == ssa.OpDivS || division == ssa.OpRemS }

// GuardedDivision divides by 1 in place of 0, and of a signed -1, and then mends the result.
// So the divisions that it leaves cannot fault or overflow.
func GuardedDivision(b Builder, v *ssa.Value) *ssa.Value {
	x, y, t := v.Args[0], v.Args[1], v.Type
	if _, known := y.Const(); known && !y.IsConst(0) && !y.IsConst(-1) {
		return nil
	}
	faults := b.OpImm(ssa.OpEq, y, 0)
	if isSigned(v.Op) {
		faults = b.OpImm(ssa.OpLeU, b.OpImm(ssa.OpAdd, y, 1), 1)
	}
	answer := b.Op(v.Op, x, b.Select(faults, b.Int(t, 1), y))
	if v.Op == ssa.OpDivS {
		answer = b.Select(b.OpImm(ssa.OpEq, y, -1), b.Op(ssa.OpSub, b.Int(t, 0), x), answer)
	}
	return b.Select(b.OpImm(ssa.OpEq, y, 0), b.Int(t, -1), answer)
}

// A Truncation rounds x, which holds F64, toward zero, and gives the low 32 bits of each lane.
type Truncation func(b Builder, x *ssa.Value) *ssa.Value

// DivisionInFloats divides vectors of I32 in F64, whose rounding cannot carry such a quotient past a whole number.
// The signed truncation is given numbers from -2^31 to 2^31, and the unsigned one numbers from 0 to below 2^32.
func DivisionInFloats(signed, unsigned Truncation) Expansion {
	return func(b Builder, v *ssa.Value) *ssa.Value {
		x, y := v.Args[0], v.Args[1]
		toFloat, truncate := ssa.OpUToF, unsigned
		if isSigned(v.Op) {
			toFloat, truncate = ssa.OpSToF, signed
		}
		low := truncate(b, b.floatQuotient(x, y, 0, toFloat))
		answer := b.Emit(ssa.OpConcat, v.Type, 0, nil, low, truncate(b, b.floatQuotient(x, y, 1, toFloat)))
		if v.Op == ssa.OpRemS || v.Op == ssa.OpRemU {
			answer = b.Op(ssa.OpSub, x, b.Op(ssa.OpMul, answer, y))
		}
		return b.Op(ssa.OpOr, answer, b.BitsIf(b.OpImm(ssa.OpEq, y, 0), v.Type, -1))
	}
}

// floatQuotient returns one half of x over the same half of y.
func (b Builder) floatQuotient(x, y *ssa.Value, half int64, toFloat ssa.Op) *ssa.Value {
	lanes := x.Type.Lanes() / 2
	part := func(whole *ssa.Value) *ssa.Value {
		part := b.Emit(ssa.OpHalf, ssa.I32.Vector(lanes), half, nil, whole)
		b.facts.Learn(part)
		return b.LegalConvert(toFloat, ssa.F64.Vector(lanes), part)
	}
	if y.Op != ssa.OpSplat {
		return b.Op(ssa.OpFDiv, part(x), part(y))
	}
	// The excess outweighs both roundings, so that an exact quotient does not come out just short.
	const one = 1 + 0x1p-50
	reciprocal := b.Op(ssa.OpFDiv, b.Float(ssa.F64, one), b.LegalConvert(toFloat, ssa.F64, y.Args[0]))
	return b.Op(ssa.OpFMul, part(x), b.Emit(ssa.OpSplat, ssa.F64.Vector(lanes), 0, nil, reciprocal))
}
