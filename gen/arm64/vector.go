package arm64

import (
	"math"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/gen/backend"
)

var vectorNames = map[ssa.Op]string{
	ssa.OpAdd: "VADD", ssa.OpSub: "VSUB", ssa.OpMul: "VMUL",
	ssa.OpMinS: "VSMIN", ssa.OpMinU: "VUMIN", ssa.OpMaxS: "VSMAX", ssa.OpMaxU: "VUMAX",
	ssa.OpShl: "VSHL", ssa.OpShrS: "VSSHR", ssa.OpShrU: "VUSHR",
}

// vectorOp selects arithmetic on vectors of integers, and on masks.
func (s *selector) vectorOp(v *ssa.Value) operand {
	lanes := lanesOf(v.Type)
	if x, left, ok := backend.Rotation(v); ok {
		return s.rotate(v.Type, s.reg(x), left)
	}
	switch v.Op {
	case ssa.OpNot:
		return s.settle(v, s.cheaper(v.Args[0]).not())
	case ssa.OpAnd, ssa.OpOr, ssa.OpXor:
		return s.vectorBitwise(v)
	case ssa.OpLeadingZeros:
		return s.lanewise("VCLZ", lanes, s.reg(v.Args[0]))
	case ssa.OpPopCount:
		return s.vectorPopCount(v.Type, s.reg(v.Args[0]))
	case ssa.OpShl, ssa.OpShrS, ssa.OpShrU:
		return s.vectorShift(v)
	case ssa.OpMulHiS, ssa.OpMulHiU:
		name := map[ssa.Op]string{ssa.OpMulHiS: "VSMULL", ssa.OpMulHiU: "VUMULL"}[v.Op]
		a, b := s.reg(v.Args[0]), s.reg(v.Args[1])
		return s.binary("VUZP2", s4, s.resize(name, s2, d2, a, b), s.resize(name+"2", s4, d2, a, b))
	case ssa.OpDotS, ssa.OpDotU:
		return s.dot(v)
	case ssa.OpMul:
		if x, count := leftShift(v); count > 0 {
			return s.lanewise("VSHL", lanes, imm(count), s.reg(x))
		}
		if lanes == d2 {
			return s.longMul(v.Args[0], v.Args[1])
		}
	case ssa.OpAdd, ssa.OpSub:
		if sum, ok := s.fusedSum(v); ok {
			return sum
		}
	}
	return s.binary(vectorNames[v.Op], lanes, s.reg(v.Args[0]), s.reg(v.Args[1]))
}

// dot selects SDOT or UDOT, which the assembler lacks. It takes a factor from one lane, where that saves a broadcast.
func (s *selector) dot(v *ssa.Value) operand {
	const whole, byLane, unsigned = 0x4e809400, 0x4f80e000, 1 << 29
	a, b, sum := v.Args[0], v.Args[1], s.reg(v.Args[2]).overwritten().as(s4)
	name, kind := "VSDOT", uint32(0)
	if v.Op == ssa.OpDotU {
		name, kind = "VUDOT", unsigned
	}
	for range 2 {
		if b.Op == ssa.OpSplat && s.IsLocal(b) && b.Args[0].Op == ssa.OpLane && s.IsLocal(b.Args[0]) {
			x, i := s.laneHolding(b.Args[0])
			return s.define(v.Type, encode(byLane|kind|laneField(uint32(i)), name, x.lane(4, i), s.reg(a).as(b16), sum))
		}
		a, b = b, a
	}
	return s.define(v.Type, encode(whole|kind, name, s.reg(b).as(b16), s.reg(a).as(b16), sum))
}

// fusedSum matches a sum or a difference that one instruction can do together with its operand.
func (s *selector) fusedSum(v *ssa.Value) (_ operand, ok bool) {
	a, b, lanes := v.Args[0], v.Args[1], lanesOf(v.Type)
	if v.Op == ssa.OpSub && a.IsConst(0) {
		return s.lanewise("VNEG", lanes, s.reg(b)), true
	}
	for range 2 {
		if _, count := leftShift(b); b.Op == ssa.OpMul && count == 0 && lanes == s4 && s.IsPrivate(b) {
			name := map[ssa.Op]string{ssa.OpAdd: "VMLA", ssa.OpSub: "VMLS"}[v.Op]
			return s.accumulate(name, s4, s.reg(a), s.reg(b.Args[0]), s.reg(b.Args[1])), true
		}
		if v.Op == ssa.OpAdd {
			a, b = b, a
		}
	}
	return operand{}, false
}

func (s *selector) rotate(t ssa.Type, x operand, left int64) operand {
	if left%8 != 0 {
		return s.accumulate("VSRI", lanesOf(t), s.lanewise("VSHL", lanesOf(t), imm(left), x), imm(int64(t.Bits())-left), x)
	}
	return s.lookUp(x, s.table(1, backend.ByteRotation(t.Size(), int(left/8))...))
}

// lookUp returns the bytes of x that indices names, and zero for an index beyond them.
func (s *selector) lookUp(x, indices operand) operand {
	return s.lanewise("VTBL", b16, indices, x.list(b16))
}

func (s *selector) vectorShift(v *ssa.Value) operand {
	t, lanes, x, count := v.Type, lanesOf(v.Type), s.reg(v.Args[0]), v.Args[1]
	width := uint64(t.Bits())
	switch n, known := count.Const(); {
	case known && n == 0:
		return x
	case known && n >= width && v.Op == ssa.OpShl:
		return s.constant(t, 0)
	case known:
		return s.lanewise(vectorNames[v.Op], lanes, imm(int64(min(n, width))), x)
	}
	// The instruction reads the low byte of each count as signed, and shifts right by a negative one.
	counts := s.share("counts", s.reg(count), int64(width), func() operand {
		all := s.reg(count)
		if !count.Type.IsVector() {
			all = s.broadcast(t, all)
		}
		return s.binary("VUMIN", s4, all, s.constant(t, width))
	})
	if v.Op != ssa.OpShl {
		counts = s.share("negated", counts, 0, func() operand { return s.lanewise("VNEG", lanes, counts) })
	}
	if v.Op == ssa.OpShrS {
		return s.binary("VSSHL", lanes, x, counts)
	}
	return s.binary("VUSHL", lanes, x, counts)
}

// vectorPopCount counts the bits of each byte, and sums those of each word with a multiplication.
func (s *selector) vectorPopCount(t ssa.Type, x operand) operand {
	perWord := s.lanewise("VUSHR", s4, imm(24), s.binary("VMUL", s4, s.lanewise("VCNT", b16, x), s.table(1, 1)))
	if t.Size() == 4 {
		return perWord
	}
	return s.lanewise("VUSHR", d2, imm(32), s.binary("VADD", s4, perWord, s.lanewise("VSHL", d2, imm(32), perWord)))
}

// longMul returns the low half of a 64-bit product.
func (s *selector) longMul(a, b *ssa.Value) operand {
	if isExtended(a, ssa.OpSExt) && isExtended(b, ssa.OpSExt) {
		return s.resize("VSMULL", s2, d2, s.lowWords(a), s.lowWords(b))
	}
	if isExtended(a, ssa.OpZExt) && isExtended(b, ssa.OpZExt) {
		return s.resize("VUMULL", s2, d2, s.lowWords(a), s.lowWords(b))
	}
	cross := s.binary("VMUL", s4, s.reg(a), s.lanewise("VREV64", s4, s.reg(b)))
	high := s.lanewise("VSHL", d2, imm(32), s.accumulate("VUSRA", d2, cross, imm(32), cross))
	return s.define(longs, asm("VUMLAL", s.lowWords(a).as(s2), s.lowWords(b).as(s2), high.as(d2).overwritten()))
}

// isExtended reports whether the vector v is what an extension makes of its low words.
func isExtended(v *ssa.Value, extension ssa.Op) bool {
	if v.Op == ssa.OpSplat {
		v = v.Args[0]
	}
	n, known := v.Const()
	return v.Op == extension || known && n <= math.MaxInt32
}

func (s *selector) lowWords(v *ssa.Value) operand {
	if n, known := v.Const(); known {
		return s.constant(words, n&math.MaxUint32)
	}
	if v.Op == ssa.OpSExt || v.Op == ssa.OpZExt {
		return s.reg(v.Args[0])
	}
	return s.share("low words", s.reg(v), 0, func() operand { return s.resize("VXTN", d2, s2, s.reg(v)) })
}
