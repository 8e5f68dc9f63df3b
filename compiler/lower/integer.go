package lower

import (
	"math"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

func init() {
	define("Integer arithmetic", bySelect, []row{
		{"add.$int|u16x2|s16x2", "d, a, b", compute(primitive(ssa.OpAdd))},
		{"add.sat.s32", "d, a, b", compute(func(in *instr) value { return saturatingAdd(in.a, in.b) })},
		{"sub.$int", "d, a, b", compute(primitive(ssa.OpSub))},
		{"sub.sat.s32", "d, a, b", compute(saturatingSub)},
		{"mul.lo|hi.$int", "d, a, b", compute(product)},
		{"mul.wide.u16|s16|$word", "d:wide, a, b", compute(product)},
		{"mad.lo|hi.$int", "d, a, b, c", compute(plusC(product))},
		{"mad.hi.sat.s32", "d, a, b, c", compute(plusC(product))},
		{"mad.wide.u16|s16|$word", "d:wide, a, b, c:wide", compute(plusC(product))},
		{"mul24.lo|hi.$word", "d, a, b", compute(product24)},
		{"mad24.lo|hi.$word", "d, a, b, c", compute(plusC(product24))},
		{"mad24.hi.sat.s32", "d, a, b, c", compute(plusC(product24))},
		{"sad.$int", "d, a, b, c", compute(plusC(distance))},
		{"div.$int", "d, a, b", compute(bySign(ssa.OpDivS, ssa.OpDivU))},
		{"rem.$int", "d, a, b", compute(bySign(ssa.OpRemS, ssa.OpRemU))},
		{"abs.s16|s32|s64", "d, a", compute(func(in *instr) value { return magnitude(in.a) })},
		{"neg.s16|s32|s64", "d, a", compute(func(in *instr) value { return in.a.int(0).sub(in.a) })},
		{"min.$int|u16x2|s16x2", "d, a, b", compute(minimum)},
		{"max.$int|u16x2|s16x2", "d, a, b", compute(maximum)},
		{"min.relu.s32|s16x2", "d, a, b", compute(notNegative(minimum))},
		{"max.relu.s32|s16x2", "d, a, b", compute(notNegative(maximum))},
		{"dp4a.$word.$word", "d, a, b, c", compute(dotOfBytes)},
		{"dp2a.lo|hi.$word.$word", "d, a, b, c", compute(dotOfPairs)},

		{"add.cc.$long", "d, a, b", compute(func(in *instr) value { return in.addCarrying(in.a, in.b) })},
		{"addc{.cc}.$long", "d, a, b", compute(func(in *instr) value { return in.addCarrying(in.a, in.b) })},
		{"sub.cc.$long", "d, a, b", compute(subBorrowing)},
		{"subc{.cc}.$long", "d, a, b", compute(subBorrowing)},
		{"mad.lo|hi.cc.$long", "d, a, b, c", compute(func(in *instr) value { return in.addCarrying(product(in), in.c) })},
		{"madc.lo|hi{.cc}.$long", "d, a, b, c", compute(func(in *instr) value { return in.addCarrying(product(in), in.c) })},
	})
}

var (
	minimum = bySign(ssa.OpMinS, ssa.OpMinU)
	maximum = bySign(ssa.OpMaxS, ssa.OpMaxU)
)

func notNegative(f formula) formula {
	return func(in *instr) value { return f(in).op(ssa.OpMaxS, in.word(0)) }
}

func magnitude(x value) value { return x.op(ssa.OpMaxS, x.int(0).sub(x)) }

func distance(in *instr) value { return maximum(in).sub(minimum(in)) }

func saturatingAdd(a, b value) value {
	sum := a.add(b)
	return sum.xor(a).and(sum.xor(b)).hasSign().choose(limitWithSignOf(a), sum)
}

func saturatingSub(in *instr) value {
	difference := in.a.sub(in.b)
	return difference.xor(in.a).and(in.a.xor(in.b)).hasSign().choose(limitWithSignOf(in.a), difference)
}

func limitWithSignOf(x value) value { return x.sar(31).xor(x.int(math.MaxInt32)) }

// plusC adds the source c to a formula.
func plusC(f formula) formula {
	return func(in *instr) value {
		if in.has("sat") {
			return saturatingAdd(f(in), in.c)
		}
		return f(in).add(in.c)
	}
}

func product(in *instr) value {
	switch isSigned := in.typ.isSigned(); {
	case in.has("wide") && in.typ.bits == 32:
		return wideProduct(in.a, in.b, isSigned)
	case !in.has("hi"):
		return in.a.mul(in.b)
	case in.typ.bits == 16:
		return in.a.mul(in.b).shr(16)
	default:
		return in.a.op(either(isSigned, ssa.OpMulHiS, ssa.OpMulHiU), in.b)
	}
}

func wideProduct(a, b value, isSigned bool) value {
	return a.resize(ssa.I64, isSigned).mul(b.resize(ssa.I64, isSigned))
}

// product24 gives the low or the high 32 bits of a 48-bit product.
func product24(in *instr) value {
	a, b := in.a.field(0, 24, in.typ.isSigned()), in.b.field(0, 24, in.typ.isSigned())
	if in.has("lo") {
		return a.mul(b)
	}
	return a.shl(8).op(either(in.typ.isSigned(), ssa.OpMulHiS, ssa.OpMulHiU), b.shl(8))
}

func dotOfBytes(in *instr) value {
	return in.wrap(in.build.Dot(ssa.Signs{in.types[0].isSigned(), in.types[1].isSigned()}, in.a.Value, in.b.Value, in.c.Value))
}

// dotOfPairs multiplies the two halves of a with two of the bytes of b.
func dotOfPairs(in *instr) value {
	sum, first := in.c, either(in.has("hi"), 2, 0)
	for i := range 2 {
		sum = sum.add(in.a.part(in.types[0].resized(16), i).mul(in.b.part(in.types[1].resized(8), first+i)))
	}
	return sum
}

// carryIn returns the carry flag, if the instruction is one that reads it.
func (in *instr) carryIn() (flag value, ok bool) {
	if opcode := in.node.Opcode; opcode != "addc" && opcode != "subc" && opcode != "madc" {
		return value{}, false
	}
	return in.wrap(in.build.Read(in.carry)), true
}

func (in *instr) carryOut(carry value) {
	if in.has("cc") {
		in.assign(in.carry, carry)
	}
}

func (in *instr) addCarrying(x, y value) value {
	sum := x.add(y)
	overflow := sum.below(x)
	if flag, ok := in.carryIn(); ok {
		carry := flag.choose(x.int(1), x.int(0))
		sum = sum.add(carry)
		overflow = overflow.or(sum.below(carry))
	}
	in.carryOut(overflow)
	return sum
}

// subBorrowing keeps a borrow as a clear carry flag, as a GPU does. That shows when a chain mixes sums and differences.
func subBorrowing(in *instr) value {
	difference, underflow := in.a.sub(in.b), in.a.below(in.b)
	if flag, ok := in.carryIn(); ok {
		borrow := flag.not().choose(in.a.int(1), in.a.int(0))
		difference, underflow = difference.sub(borrow), underflow.or(difference.below(borrow))
	}
	in.carryOut(underflow.not())
	return difference
}
