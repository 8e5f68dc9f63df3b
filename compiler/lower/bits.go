package lower

import (
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// The formulas here lean on one rule of SSA: a shift by the width or more shifts everything out.

func init() {
	define("Logic and bit fields", bySelect, []row{
		{"and.pred|$bits", "d, a, b", compute(primitive(ssa.OpAnd))},
		{"or.pred|$bits", "d, a, b", compute(primitive(ssa.OpOr))},
		{"xor.pred|$bits", "d, a, b", compute(primitive(ssa.OpXor))},
		{"not.pred|$bits", "d, a", compute(primitive(ssa.OpNot))},
		{"cnot.$bits", "d, a", compute(func(in *instr) value { return in.a.is(0).choose(in.a.int(1), in.a.int(0)) })},
		{"lop3.b32", "d, a, b, c, table", compute(logic3)},
		{"lop3.and|or.b32", "d|p, a, b, c, table, q:pred", logic3AndTest},
		{"shl.$bits", "d, a, b:u32", compute(primitive(ssa.OpShl))},
		{"shr.$bits|$int", "d, a, b:u32", compute(bySign(ssa.OpShrS, ssa.OpShrU))},
		{"shf.l|r.clamp|wrap.b32", "d, a, b, c:u32", compute(funnelShift)},
		{"popc.b32|b64", "d:u32, a", compute(func(in *instr) value { return in.a.op(ssa.OpPopCount).as(u32) })},
		{"clz.b32|b64", "d:u32, a", compute(func(in *instr) value { return in.a.op(ssa.OpLeadingZeros).as(u32) })},
		{"bfind{.shiftamt}.$long", "d:u32, a", compute(findTopBit)},
		{"fns.b32", "d, mask, base, offset", compute(findNthBit)},
		{"brev.b32|b64", "d, a", compute(func(in *instr) value { return reverseBits(in.a) })},
		{"bfe.$long", "d, a, b:u32, c:u32", compute(extractField)},
		{"bfi.b32|b64", "f, a, b, c:u32, d:u32", compute(insertField)},
		{"szext.clamp|wrap.$word", "d, a, b:u32", compute(func(in *instr) value { return in.extendLow(in.a, in.shiftCount(in.b)) })},
		{"bmsk.clamp|wrap.b32", "d, a, b", compute(bitMask)},
		{"prmt.b32{.f4e|b4e|rc8|ecl|ecr|rc16}", "d, a, b, c", compute(permute)},
	})
}

// shiftCount applies .wrap or .clamp to a count of bits.
func (in *instr) shiftCount(n value) value {
	if in.has("wrap") {
		return n.field(0, 5, false)
	}
	return n.op(ssa.OpMinU, n.int(32))
}

func funnelShift(in *instr) value {
	n := in.shiftCount(in.c)
	rest := n.int(32).sub(n)
	if in.has("l") {
		return in.b.op(ssa.OpShl, n).or(in.a.op(ssa.OpShrU, rest))
	}
	return in.b.op(ssa.OpShl, rest).or(in.a.op(ssa.OpShrU, n))
}

func findTopBit(in *instr) value {
	x, top := in.a, in.typ.bits-1
	if in.typ.isSigned() {
		x = x.xor(x.sar(top))
	}
	zeros := x.op(ssa.OpLeadingZeros).as(u32)
	if in.has("shiftamt") {
		return x.is(0).choose(in.word(-1), zeros)
	}
	return in.word(int64(top)).sub(zeros)
}

// findNthBit finds the position of the offset-th set bit of a mask, counting up or down from a base.
func findNthBit(in *instr) value {
	mask, base, offset := in.a, in.b, in.c
	downward, last := offset.hasSign(), in.word(31)
	start := downward.choose(last.sub(base), base)
	window := offset.is(0).choose(in.word(1), in.word(-1)).op(ssa.OpShl, start)
	candidates := downward.choose(reverseBits(mask), mask).and(window)
	n := magnitude(offset).op(ssa.OpMaxU, in.word(1))
	position := in.word(0)
	for step := int64(16); step > 0; step /= 2 {
		further := position.plus(step)
		position = candidates.and(lowOnes(mask, further)).op(ssa.OpPopCount).below(n).choose(further, position)
	}
	return candidates.op(ssa.OpPopCount).below(n).choose(in.word(-1), downward.choose(last.sub(position), position))
}

// reverseBits swaps neighbouring bits, then pairs, and so on up to halves.
func reverseBits(x value) value {
	half := x.Type.Bits() / 2
	for width := 1; width < half; width *= 2 {
		evens := int64(^uint64(0) / (1<<width + 1))
		x = x.shr(width).mask(evens).or(x.mask(evens).shl(width))
	}
	return x.shr(half).or(x.shl(half))
}

// lowOnes returns a value of the type of like whose low n bits are set.
func lowOnes(like, n value) value { return like.int(-1).op(ssa.OpShl, n).not() }

// extendLow extends the low n bits of x as the instruction's type says.
func (in *instr) extendLow(x, n value) value {
	if !in.typ.isSigned() {
		return x.and(lowOnes(x, n))
	}
	width := in.word(int64(in.typ.bits))
	spare := width.sub(n.op(ssa.OpMinU, width))
	return x.op(ssa.OpShl, spare).op(ssa.OpShrS, spare)
}

// fieldOperand reads a position or a length. PTX takes its low byte, but on 64 bits a GPU takes all of it.
func (in *instr) fieldOperand(n value) value {
	if in.typ.bits == 64 {
		return n
	}
	return n.as(u8)
}

func extractField(in *instr) value {
	position, length := in.fieldOperand(in.b), in.fieldOperand(in.c)
	return in.extendLow(in.a.op(either(in.typ.isSigned(), ssa.OpShrS, ssa.OpShrU), position), length)
}

func insertField(in *instr) value {
	position := in.fieldOperand(in.c)
	field := lowOnes(in.a, in.fieldOperand(in.d)).op(ssa.OpShl, position)
	return in.b.and(field.not()).or(in.a.op(ssa.OpShl, position).and(field))
}

func bitMask(in *instr) value {
	return lowOnes(in.a, in.shiftCount(in.b)).op(ssa.OpShl, in.shiftCount(in.a))
}

// permuteModes holds four selectors for each mode of prmt, the first lowest.
var permuteModes = map[string]int64{
	"f4e":  0x6543_5432_4321_3210,
	"b4e":  0x0123_7012_6701_5670,
	"rc8":  0x3333_2222_1111_0000,
	"ecl":  0x3333_3222_3211_3210,
	"ecr":  0x3210_2210_1110_0000,
	"rc16": 0x3232_1010_3232_1010,
}

// permute makes each byte from a digit of a selector: three bits pick a byte of b:a, and the fourth spreads its sign.
func permute(in *instr) value {
	selector := in.c
	if selectors, ok := chosen(in, permuteModes); ok {
		selector = in.int(ssa.I64, selectors).op(ssa.OpShrU, in.c.mask(3).shl(4)).as(u32)
	}
	if digits, isConst := selector.Const(); isConst {
		return permuteByConstant([2]value{in.a, in.b}, digits)
	}
	var bytes [4]value
	for i := range bytes {
		digit := selector.shr(4 * i)
		picked := digit.mask(4).nonzero().choose(in.b, in.a).op(ssa.OpShrU, digit.mask(3).shl(3))
		bytes[i] = digit.mask(8).nonzero().choose(picked.field(7, 1, true), picked)
	}
	return pack(8, bytes[:]...)
}

// permuteByConstant moves together the bytes that go the same distance from the same word.
func permuteByConstant(words [2]value, digits uint64) (result value) {
	var masks [2][7]int64 // by word, and by distance from -3 to 3
	for to := range 4 {
		digit := int(digits >> (4 * to))
		word, from := digit>>2&1, digit&3
		if digit&8 != 0 {
			result = orIfAny(result, words[word].field(8*from+7, 1, true).mask(0xFF<<(8*to)))
		} else {
			masks[word][to-from+3] |= 0xFF << (8 * to)
		}
	}
	for word := range masks {
		for i, mask := range masks[word] {
			if distance := 8 * (i - 3); mask != 0 {
				result = orIfAny(result, words[word].shl(max(distance, 0)).shr(max(-distance, 0)).mask(mask))
			}
		}
	}
	return result
}
