package lower

import (
	"math"
	"strings"

	"github.com/ptxgo/ptxgo/compiler/diag"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
)

// videoOp combines two signed integers that are wide enough never to overflow.
type videoOp func(in *instr, a, b value) value

func init() {
	const scalar, packed = "d, a, b, c?", "d, a, b, c"
	rows := []row{
		{"vshl.$word.$word.u32{.sat}.clamp|wrap{.add|min|max}", scalar, scalarVideo(videoShiftLeft)},
		{"vshr.$word.$word.u32{.sat}.clamp|wrap{.add|min|max}", scalar, scalarVideo(videoShiftRight)},
		{"vset.$word.$word.$cmp{.add|min|max}", scalar, scalarVideo(videoCompare)},
		{"vmad.$word.$word.$word{.po}{.sat}{.shr7|shr15}", packed, videoMultiplyAdd},
		{"vset2.$word.$word.$cmp{.add}", packed, packedVideo(2, videoCompare)},
		{"vset4.$word.$word.$cmp{.add}", packed, packedVideo(4, videoCompare)},
		{"vavrg2.$word.$word.$word{.sat|add}", packed, packedVideo(2, videoAverage)},
		{"vavrg4.$word.$word.$word{.sat|add}", packed, packedVideo(4, videoAverage)},
	}
	for _, basic := range []struct {
		opcode string
		op     videoOp
	}{
		{"vadd", videoPrimitive(ssa.OpAdd)},
		{"vsub", videoPrimitive(ssa.OpSub)},
		{"vmin", videoPrimitive(ssa.OpMinS)},
		{"vmax", videoPrimitive(ssa.OpMaxS)},
		{"vabsdiff", func(_ *instr, a, b value) value { return magnitude(a.sub(b)) }},
	} {
		rows = append(rows,
			row{basic.opcode + ".$word.$word.$word{.sat}{.add|min|max}", scalar, scalarVideo(basic.op)},
			row{basic.opcode + "2.$word.$word.$word{.sat|add}", packed, packedVideo(2, basic.op)},
			row{basic.opcode + "4.$word.$word.$word{.sat|add}", packed, packedVideo(4, basic.op)},
		)
	}
	define("Video instructions", bySelect, rows)
}

func videoPrimitive(op ssa.Op) videoOp {
	return func(_ *instr, a, b value) value { return a.op(op, b) }
}

func videoShiftLeft(in *instr, a, b value) value {
	shifted := a.op(ssa.OpShl, in.shiftCount(b.as(u32)))
	if in.types[1].isSigned() {
		return shifted
	}
	// A shift by 32 can reach the sign bit. Any huge number whose low word is zero does as well.
	return shifted.hasSign().choose(a.int(math.MaxInt32<<32), shifted)
}

func videoShiftRight(in *instr, a, b value) value { return a.op(ssa.OpShrS, in.shiftCount(b.as(u32))) }

func videoCompare(in *instr, a, b value) value {
	r, _ := chosen(in, relations)
	return r.holds(a, b, true).choose(a.int(1), a.int(0))
}

// videoAverage rounds halves away from zero.
func videoAverage(_ *instr, a, b value) value {
	sum := a.add(b)
	return sum.hasSign().choose(sum, sum.plus(1)).sar(1)
}

// videoOperand is an operand of a video instruction, taken apart.
type videoOperand struct {
	bare     syntax.Expr
	selector string
	negated  bool
}

func (in *instr) videoOperand(i int) videoOperand {
	ref, ok := in.node.Operands[i].(*syntax.Ref)
	if !ok || component(ref.Selector) >= 0 {
		return videoOperand{bare: in.node.Operands[i]}
	}
	bare := *ref
	bare.Selector, bare.Negated = "", ref.Negated && (in.node.Opcode != "vmad" || i == 0)
	return videoOperand{&bare, ref.Selector, ref.Negated}
}

// videoTypes returns the types of d, a and b. A comparison names none for d.
func (in *instr) videoTypes() (d, a, b *scalarType) {
	if len(in.types) == 2 {
		return u32, in.types[0], in.types[1]
	}
	return in.types[0], in.types[1], in.types[2]
}

// selectedParts reads a selector such as .h10: the parts, each below limit, with the last digit first.
func (o videoOperand) selectedParts(prefix string, limit int) (parts []int) {
	digits, ok := strings.CutPrefix(o.selector, prefix)
	for i := len(digits) - 1; i >= 0; i-- {
		parts = append(parts, int(digits[i]-'0'))
		ok = ok && int(digits[i]-'0') < limit
	}
	if !ok || len(parts) == 0 || len(parts) > 4 {
		panic(o.badSelector())
	}
	return parts
}

func (o videoOperand) badSelector() *diag.Error {
	return invalid(o.bare.Start(), "the selector .%s does not suit this instruction", o.selector)
}

// selectedPart returns the type and the index of the byte, half or whole word that a scalar operand selects.
func (o videoOperand) selectedPart(t *scalarType) (*scalarType, int) {
	switch {
	case o.selector == "":
		return t, 0
	case len(o.selector) != 2:
		panic(o.badSelector())
	case o.selector[0] == 'h':
		return t.resized(16), o.selectedParts("h", 2)[0]
	}
	return t.resized(8), o.selectedParts("b", 4)[0]
}

// extended reads the part of a source that it selects, as an I64.
func (in *instr) extended(o videoOperand, t *scalarType) value {
	return in.read(o.bare, exactly(t)).part(o.selectedPart(t)).resize(ssa.I64, t.isSigned())
}

var secondaryOps = map[string]ssa.Op{"add": ssa.OpAdd, "min": ssa.OpMinS, "max": ssa.OpMaxS}

// scalarVideo applies op, saturates, and then either combines the result with c or merges it into c.
func scalarVideo(op videoOp) expansion {
	return func(in *instr) {
		dType, aType, bType := in.videoTypes()
		d := in.videoOperand(0)
		secondary, combines := chosen(in, secondaryOps)
		if merges := d.selector != ""; combines && merges || in.hasOperand(3) != (combines || merges) {
			panic(in.invalid("takes a third source for either a second operation or a selector on its destination"))
		}
		result := op(in, in.extended(in.videoOperand(1), aType), in.extended(in.videoOperand(2), bType))
		part, index := d.selectedPart(dType)
		if in.has("sat") {
			result = clamp(result, s64, part)
		}
		if c := in.sourceOr(3, 0); combines {
			result = result.op(secondary, c.resize(ssa.I64, dType.isSigned()))
		} else if part != dType {
			result = merge(c, result.as(u32), part, index)
		}
		in.write(d.bare, exactly(dType), result.as(dType))
	}
}

// merge replaces one part of a word.
func merge(word, x value, part *scalarType, index int) value {
	mask := int64(1<<part.bits-1) << (index * part.bits)
	return word.mask(^mask).or(x.shl(index * part.bits).mask(mask))
}

func videoMultiplyAdd(in *instr) {
	_, aType, bType := in.videoTypes()
	a, b, c := in.videoOperand(1), in.videoOperand(2), in.videoOperand(3)
	negated := a.negated != b.negated
	if negated && c.negated || in.has("po") && (a.negated || b.negated || c.negated) || c.selector != "" {
		panic(in.invalid("can negate the product or the addend, and with .po neither"))
	}
	t := either(aType.isSigned() || bType.isSigned() || negated || c.negated, s64, u64)
	sum := in.extended(a, aType).mul(in.extended(b, bType))
	addend := in.extended(c, t.resized(32))
	switch {
	case negated:
		sum = addend.sub(sum)
	case c.negated:
		sum = sum.sub(addend)
	default:
		sum = sum.add(addend).plus(either[int64](in.has("po"), 1, 0))
	}
	scale, _ := chosen(in, map[string]int{"shr7": 7, "shr15": 15})
	sum = sum.shift(either(t.isSigned(), ssa.OpShrS, ssa.OpShrU), scale)
	if in.has("sat") {
		sum = clamp(sum, t, t.resized(32))
	}
	in.set(0, sum.as(u32))
}

// packedVideo applies op to n lanes, and either adds the results to c or merges them into it.
func packedVideo(n int, op videoOp) expansion {
	return func(in *instr) {
		dType, aType, bType := in.videoTypes()
		d, a, b := in.videoOperand(0), in.videoOperand(1), in.videoOperand(2)
		words := []value{in.read(a.bare, exactly(aType)), in.read(b.bare, exactly(bType))}
		aParts, bParts := a.lanes(n, 0, 2*n), b.lanes(n, n, 2*n)
		if len(aParts) != n || len(bParts) != n {
			panic(either(len(aParts) != n, a, b).badSelector())
		}
		pick := func(t *scalarType, index int) value { return words[index/n].part(t.resized(32/n), index%n) }
		result, part := in.source(3), dType.resized(32/n)
		for _, lane := range d.lanes(n, 0, n) {
			x := op(in, pick(aType, aParts[lane]), pick(bType, bParts[lane]))
			if in.has("sat") {
				x = clamp(x, s32, part)
			}
			if in.has("add") {
				result = result.add(x)
			} else {
				result = merge(result, x, part, lane)
			}
		}
		in.write(d.bare, exactly(dType), result)
	}
}

// lanes returns the parts that an operand of an n-lane instruction selects: by default n of them, from first on.
func (o videoOperand) lanes(n, first, limit int) []int {
	if o.selector == "" {
		return []int{first, first + 1, first + 2, first + 3}[:n]
	}
	return o.selectedParts(either(n == 2, "h", "b"), limit)
}
