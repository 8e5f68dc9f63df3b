package opt

import (
	"math/bits"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// known is what is certain about the bits of a value, in every lane.
// Read as unsigned numbers, must and may are also its least and greatest values.
type known struct {
	must, may uint64 // the bits that are set, and those that can be
	signs     int    // how many of the top bits are the same
}

func unknown(t ssa.Type) known { return known{may: t.Ones(), signs: 1} }

func exactly(t ssa.Type, n uint64) known { return known{must: n, may: n}.withSigns(t) }

func atMost(n uint64) known { return known{may: lowMask(bits.Len64(n))} }

// lowMask returns the number whose low n bits are set.
func lowMask(n int) uint64 { return 1<<n - 1 }

// withSigns cuts k to t's width, and counts the sign bits that must and may imply.
func (k known) withSigns(t ssa.Type) known {
	k.must, k.may = k.must&t.Ones(), k.may&t.Ones()
	k.signs = max(k.signs, 1, t.Bits()-bits.Len64(k.may), t.Bits()-bits.Len64(k.must^t.Ones()))
	return k
}

// or returns what is known of a value that is either k's or other's.
func (k known) or(other known) known {
	return known{k.must & other.must, k.may | other.may, min(k.signs, other.signs)}
}

func (k known) not() known { return known{^k.may, ^k.must, k.signs} }

// plus adds other and a carry. A carry is certain where the least and the greatest sums agree on it.
func (k known) plus(other known, carry uint64) known {
	least, greatest := k.must+other.must+carry, k.may+other.may+carry
	unsure := (k.must ^ k.may) | (other.must ^ other.may) | (least ^ greatest)
	return known{least &^ unsure, least | unsure, min(k.signs, other.signs) - 1}
}

func (k known) times(other known, t ssa.Type) known {
	product := unknown(t)
	if high, low := bits.Mul64(k.may, other.may); high == 0 {
		product = atMost(low)
	}
	product.may &^= lowMask(bits.TrailingZeros64(k.may) + bits.TrailingZeros64(other.may))
	product.signs = k.signs + other.signs - t.Bits() - 1
	return product
}

// signedRange returns the least and the greatest value that k allows.
func (k known) signedRange(t ssa.Type) (least, greatest int64) {
	sign, limit := t.SignBit(), int64(lowMask(t.Bits()-k.signs))
	least, greatest = t.Signed(k.must|k.may&sign), t.Signed(k.may&^sign|k.must&sign)
	return max(least, -limit-1), min(greatest, limit)
}

// knowledge holds what is known of the values seen so far, by ID. Values are seen in reverse
// postorder, so nothing is known of one that comes round a loop.
type knowledge []known

func knowledgeOf(f *ssa.Func) knowledge {
	ks := make(knowledge, f.ValueCount())
	for v := range f.Values {
		ks.learn(v)
	}
	return ks
}

func (ks knowledge) seen(v *ssa.Value) bool {
	return v.Block == nil && v.Op.Has(ssa.Floating) || v.ID < len(ks) && ks[v.ID].signs > 0
}

func (ks knowledge) of(v *ssa.Value) known {
	switch {
	case v.Op == ssa.OpConst:
		k := exactly(v.Type, laneOf(v, 0))
		for i := 1; v.Aux != nil && i < v.Type.Lanes(); i++ {
			k = k.or(exactly(v.Type, laneOf(v, i)))
		}
		return k
	case v.ID < len(ks) && ks[v.ID].signs > 0:
		return ks[v.ID]
	}
	return unknown(v.Type)
}

func (ks knowledge) nonNegative(v *ssa.Value) bool { return ks.of(v).may&v.Type.SignBit() == 0 }

func (ks *knowledge) learn(v *ssa.Value) known {
	for len(*ks) <= v.ID {
		*ks = append(*ks, known{})
	}
	k := unknown(v.Type)
	if v.Type.IsInt() {
		k = ks.derive(v).withSigns(v.Type)
	}
	(*ks)[v.ID] = k
	return k
}

func (ks knowledge) derive(v *ssa.Value) known {
	switch v.Op {
	case ssa.OpPhi, ssa.OpPack, ssa.OpConcat, ssa.OpShuffleVector, ssa.OpMinS, ssa.OpMaxU:
		return ks.anyOf(v.Args)
	case ssa.OpSelect:
		return ks.anyOf(v.Args[1:])
	case ssa.OpSplat, ssa.OpLane, ssa.OpHalf, ssa.OpPermute:
		return ks.of(v.Args[0])
	case ssa.OpLoad, ssa.OpAtomic, ssa.OpParam, ssa.OpHostLoad:
		return knownOfRead(v)
	case ssa.OpExtract:
		if v.Args[0].Op == ssa.OpLoad {
			return knownOfRead(v.Args[0])
		}
	case ssa.OpSpecial:
		return knownOfSpecial(ssa.Special(v.Int))
	case ssa.OpLocals:
		return known{may: ssa.WindowSize - uint64(max(v.Block.Func.LocalAlign, 1))}
	case ssa.OpMaskBits:
		return atMost(lowMask(v.Args[0].Type.Lanes()))
	case ssa.OpPopCount, ssa.OpLeadingZeros, ssa.OpFirstBit:
		return atMost(uint64(v.Type.Bits()))
	case ssa.OpToHalf:
		return atMost(lowMask(16))
	case ssa.OpNot, ssa.OpZExt, ssa.OpSExt, ssa.OpTrunc, ssa.OpLowBits:
		return knownOfUnary(v.Op, ks.of(v.Args[0]))
	case ssa.OpShl, ssa.OpShrU, ssa.OpShrS:
		return knownOfShift(v.Op, v.Type, ks.of(v.Args[0]), ks.of(v.Args[1]))
	default:
		if v.Op.Has(ssa.Arithmetic) && len(v.Args) == 2 {
			return knownOfBinary(v.Op, v.Type, ks.of(v.Args[0]), ks.of(v.Args[1]))
		}
	}
	return unknown(v.Type)
}

func (ks knowledge) anyOf(values []*ssa.Value) known {
	k := ks.of(values[0])
	for _, v := range values[1:] {
		k = k.or(ks.of(v))
	}
	return k
}

func knownOfRead(v *ssa.Value) known {
	elem, ok := v.Aux.(ssa.Elem)
	if !ok {
		elem = v.Access().Elem
	}
	width := 8 * elem.Size()
	if elem.IsSigned() {
		return known{may: ssa.I32.Ones(), signs: 33 - width}
	}
	return atMost(lowMask(width))
}

func knownOfSpecial(s ssa.Special) known {
	if _, greatest, ok := s.Bounds(); ok {
		return atMost(uint64(greatest))
	}
	if s >= ssa.SharedWindow && s <= ssa.ParameterWindow {
		return known{may: ^uint64(ssa.WindowSize - 1)}
	}
	return unknown(s.Type())
}

func knownOfUnary(op ssa.Op, a known) known {
	switch op {
	case ssa.OpNot:
		return a.not()
	case ssa.OpSExt:
		return known{uint64(ssa.I32.Signed(a.must)), uint64(ssa.I32.Signed(a.may)), a.signs + 32}
	case ssa.OpTrunc:
		return known{a.must, a.may, a.signs - 32}
	case ssa.OpZExt:
		return known{must: a.must, may: a.may}
	}
	return known{may: a.may}
}

func knownOfShift(op ssa.Op, t ssa.Type, a, count known) known {
	n := int(min(count.must, uint64(t.Bits())))
	switch exact := count.must == count.may; {
	case op == ssa.OpShl && exact:
		return known{a.must << n, a.may << n, a.signs - n}
	case op == ssa.OpShl:
		return known{may: ^lowMask(bits.TrailingZeros64(a.may) + n)}
	case op == ssa.OpShrU && exact:
		return known{must: a.must >> n, may: a.may >> n}
	case op == ssa.OpShrU:
		return atMost(a.may >> n)
	case exact:
		return known{uint64(t.Signed(a.must) >> n), uint64(t.Signed(a.may) >> n), min(a.signs+n, t.Bits())}
	}
	return known{may: t.Ones(), signs: a.signs}
}

func knownOfBinary(op ssa.Op, t ssa.Type, a, b known) known {
	signs := min(a.signs, b.signs)
	switch op {
	case ssa.OpAnd:
		return known{a.must & b.must, a.may & b.may, signs}
	case ssa.OpOr:
		return known{a.must | b.must, a.may | b.may, signs}
	case ssa.OpXor:
		return known{a.must&^b.may | b.must&^a.may, (a.may | b.may) &^ (a.must & b.must), signs}
	case ssa.OpAdd:
		if a.may == 0 {
			return b
		}
		return a.plus(b, 0)
	case ssa.OpSub:
		return a.plus(b.not(), 1)
	case ssa.OpMul:
		return a.times(b, t)
	case ssa.OpMulHiU:
		return atMost(lowMask(max(0, bits.Len64(a.may)+bits.Len64(b.may)-t.Bits())))
	case ssa.OpMinU:
		return atMost(min(a.may, b.may))
	case ssa.OpMaxS:
		k := a.or(b)
		k.may &^= t.SignBit() &^ (a.may & b.may)
		return k
	case ssa.OpDivU:
		if b.must != 0 {
			return atMost(a.may / b.must)
		}
	case ssa.OpRemU:
		if b.must != 0 {
			return atMost(min(a.may, b.may-1))
		}
	}
	return unknown(t)
}
