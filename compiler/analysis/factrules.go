package analysis

import (
	"math/bits"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// transfer returns what follows for the integer v, which is not a phi, from the facts about its operands.
func (fs *Facts) transfer(v *ssa.Value, of func(*ssa.Value) Fact) Fact {
	k := unknown(v.Type)
	switch v.Op {
	case ssa.OpPack, ssa.OpConcat, ssa.OpShuffleVector:
		return anyOf(v.Args, of)
	case ssa.OpSelect:
		return anyOf(v.Args[1:], of)
	case ssa.OpSplat, ssa.OpLane, ssa.OpHalf, ssa.OpPermute:
		return of(v.Args[0])
	case ssa.OpLoad, ssa.OpAtomic, ssa.OpParam, ssa.OpHostLoad, ssa.OpCallOutResult:
		return k.readBy(v)
	case ssa.OpExtract:
		if v.Args[0].Op == ssa.OpLoad {
			return k.readBy(v.Args[0])
		}
	case ssa.OpSpecial:
		return fs.special(ssa.Special(v.Int))
	case ssa.OpLocals:
		return k.withBits(0, ssa.WindowSize-uint64(max(v.Block.Func.LocalAlign, 1)))
	case ssa.OpMaskBits:
		return k.atMost(lowBits(v.Args[0].Type.Lanes()))
	case ssa.OpPopCount, ssa.OpLeadingZeros:
		return k.atMost(uint64(v.Type.Bits()))
	case ssa.OpFirstBit:
		return k.atMost(31)
	case ssa.OpToHalf:
		return k.atMost(lowBits(16))
	case ssa.OpNot, ssa.OpZExt, ssa.OpSExt, ssa.OpTrunc, ssa.OpLowBits:
		return k.unary(v.Op, of(v.Args[0]))
	case ssa.OpShl, ssa.OpShrU, ssa.OpShrS:
		return k.shift(v.Op, of(v.Args[0]), of(v.Args[1]))
	default:
		if v.Op.Has(ssa.Arithmetic) && len(v.Args) == 2 {
			return k.binary(v.Op, of(v.Args[0]), of(v.Args[1]))
		}
	}
	return k
}

func anyOf(values []*ssa.Value, of func(*ssa.Value) Fact) Fact {
	k := of(values[0])
	for _, v := range values[1:] {
		k = k.or(of(v))
	}
	return k
}

func (fs *Facts) special(s ssa.Special) Fact {
	k := unknown(s.Type())
	if s >= ssa.SharedWindow && s <= ssa.ParameterWindow {
		return k.withBits(0, ^uint64(ssa.WindowSize-1))
	}
	if least, greatest, ok := s.Bounds(); ok {
		return k.between(least, min(greatest, fs.block.greatest(s)))
	}
	return k
}

// The rules below add to k, which knows only the type of the result.

func (k Fact) readBy(v *ssa.Value) Fact {
	elem, ok := v.Aux.(ssa.Elem)
	if !ok {
		elem = v.Access().Elem
	}
	if elem.IsSigned() {
		return k.withSignedWidth(8 * elem.Size())
	}
	return k.atMost(lowBits(8 * elem.Size()))
}

func (k Fact) unary(op ssa.Op, a Fact) Fact {
	switch op {
	case ssa.OpNot:
		return k.withBits(^a.May, ^a.Must).between(^a.Max, ^a.Min)
	case ssa.OpSExt:
		return k.withBits(uint64(a.t.Signed(a.Must)), uint64(a.t.Signed(a.May))).between(a.Min, a.Max)
	case ssa.OpTrunc:
		return k.withBits(a.Must, a.May).between(a.Min, a.Max)
	case ssa.OpZExt:
		least, greatest := a.Unsigned()
		return k.withBits(a.Must, a.May).between(int64(least), int64(greatest))
	}
	return k.withBits(0, a.May)
}

// shift claims nothing that depends on what an oversize count does, so that it holds after legalising too.
func (k Fact) shift(op ssa.Op, a, count Fact) Fact {
	n, most := count.Unsigned()
	if most >= uint64(k.t.Bits()) {
		n = 0
	}
	switch exact := n == most; {
	case op == ssa.OpShl && exact:
		return k.withBits(a.Must<<n, a.May<<n).product(a, exactly(k.t, 1<<n))
	case op == ssa.OpShl:
		return k.withBits(0, ^lowBits(a.zeros()+int(n)))
	case op == ssa.OpShrU && exact:
		return k.withBits(a.Must>>n, a.May>>n).atMost(a.UnsignedMax() >> n)
	case op == ssa.OpShrU:
		return k.atMost(a.UnsignedMax() >> n)
	case exact:
		return k.withBits(uint64(k.t.Signed(a.Must)>>n), uint64(k.t.Signed(a.May)>>n)).between(a.Min>>n, a.Max>>n)
	}
	return k.between(min(a.Min, 0), max(a.Max, 0))
}

func (k Fact) binary(op ssa.Op, a, b Fact) Fact {
	width := max(a.SignedWidth(), b.SignedWidth())
	leastB, greatestB := b.Unsigned()
	switch op {
	case ssa.OpAnd:
		return k.withBits(a.Must&b.Must, a.May&b.May).withSignedWidth(width).atMost(min(a.UnsignedMax(), greatestB))
	case ssa.OpOr:
		return k.withBits(a.Must|b.Must, a.May|b.May).withSignedWidth(width)
	case ssa.OpXor:
		return k.withBits(a.Must&^b.May|b.Must&^a.May, (a.May|b.May)&^(a.Must&b.Must)).withSignedWidth(width)
	case ssa.OpAdd:
		return k.sum(a, b, 0)
	case ssa.OpSub:
		return k.sum(a, k.unary(ssa.OpNot, b), 1)
	case ssa.OpMul:
		return k.product(a, b)
	case ssa.OpMulHiU:
		high, low := bits.Mul64(a.UnsignedMax(), greatestB)
		return k.atMost(high | low>>k.t.Bits())
	case ssa.OpMinS:
		return a.or(b).between(min(a.Min, b.Min), min(a.Max, b.Max))
	case ssa.OpMaxS:
		return a.or(b).between(max(a.Min, b.Min), max(a.Max, b.Max))
	case ssa.OpMinU:
		return a.or(b).atMost(min(a.UnsignedMax(), greatestB))
	case ssa.OpMaxU:
		return a.or(b)
	case ssa.OpDivU:
		if leastB != 0 {
			return k.atMost(a.UnsignedMax() / leastB)
		}
	case ssa.OpRemU:
		if leastB != 0 {
			return k.atMost(min(a.UnsignedMax(), greatestB-1))
		}
	}
	return k
}

// sum adds a, b and a carry. The carry into a bit is certain where the sums of the fewest and of the most bits agree on it.
func (k Fact) sum(a, b Fact, carry uint64) Fact {
	fewest, most := a.Must+b.Must+carry, a.May+b.May+carry
	unsure := (a.Must ^ a.May) | (b.Must ^ b.May) | (fewest ^ most)
	if k = k.withBits(fewest&^unsure, fewest|unsure); !a.FitsSigned(63) || !b.FitsSigned(63) {
		return k
	}
	return k.between(a.Min+b.Min+int64(carry), a.Max+b.Max+int64(carry))
}

func (k Fact) product(a, b Fact) Fact {
	k = k.withBits(0, ^lowBits(a.zeros()+b.zeros()))
	if high, low := bits.Mul64(a.UnsignedMax(), b.UnsignedMax()); high == 0 {
		k = k.withBits(0, lowBits(bits.Len64(low)))
	}
	if a.SignedWidth()+b.SignedWidth() > 64 {
		return k
	}
	w, x, y, z := a.Min*b.Min, a.Min*b.Max, a.Max*b.Min, a.Max*b.Max
	return k.between(min(w, x, y, z), max(w, x, y, z))
}
