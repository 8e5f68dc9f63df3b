package amd64

import "github.com/ptxgo/ptxgo/compiler/ssa"

// This file selects bitwise operations and blends. The machine often computes the complement of what
// is asked for, and most users can take that as well, so a complement is made only if one cannot.

// maybeInverted is a vector, or its complement if inverted is set.
type maybeInverted struct {
	operand
	inverted bool
}

func (p maybeInverted) not() maybeInverted { return maybeInverted{p.operand, !p.inverted} }

// cheaper returns v or its complement, whichever takes fewer instructions.
func (s *selector) cheaper(v *ssa.Value) maybeInverted {
	if inverse := s.inverses[v.ID]; inverse.exists() {
		return maybeInverted{inverse, true}
	}
	return maybeInverted{s.arg(v), false}
}

// recordInverse returns the operand for v, given p. If p is inverted, v's users may take that instead.
func (s *selector) recordInverse(v *ssa.Value, p maybeInverted) operand {
	if !p.inverted {
		return p.operand
	}
	s.inverses[v.ID] = p.held()
	if s.classOf(v.Type) == s.mask {
		return s.op(v.Type, "KNOTW", p.operand)
	}
	return s.commutative(v.Type, "VPXOR", p.held(), s.byteTable(s.sizeOf(v.Type), 0xff))
}

func (s *selector) vectorNot(v *ssa.Value) operand {
	a := v.Args[0]
	if s.IsPrivate(a) && (isFloatCompare(a) || s.evex() && a.Op.Has(ssa.Compares)) {
		return s.compareMask(a, true)
	}
	return s.recordInverse(v, s.cheaper(a).not())
}

func (s *selector) vectorBitwise(v *ssa.Value) operand {
	a, b := s.cheaper(v.Args[0]), s.cheaper(v.Args[1])
	switch v.Op {
	case ssa.OpAnd:
		return s.recordInverse(v, s.and(v.Type, a, b))
	case ssa.OpOr:
		return s.recordInverse(v, s.and(v.Type, a.not(), b.not()).not())
	}
	return s.recordInverse(v, maybeInverted{s.commutative(v.Type, s.bitwiseName(v.Type, "XOR"), a.operand, b.operand), a.inverted != b.inverted})
}

// bitwiseName returns the instruction for AND, ANDN, OR or XOR in the unit that works on t.
func (s *selector) bitwiseName(t ssa.Type, name string) string {
	switch {
	case s.classOf(t) == s.mask:
		return "K" + name + "W"
	case t.IsFloat():
		return "V" + name + "PS"
	}
	return "VP" + name
}

func (s *selector) and(t ssa.Type, a, b maybeInverted) maybeInverted {
	switch {
	case a.inverted && b.inverted:
		return maybeInverted{s.commutative(t, s.bitwiseName(t, "OR"), a.operand, b.operand), true}
	case a.inverted:
		return maybeInverted{s.binary(t, s.bitwiseName(t, "ANDN"), a.operand, b.operand), false}
	case b.inverted:
		return s.and(t, b, a)
	}
	return maybeInverted{s.commutative(t, s.bitwiseName(t, "AND"), a.operand, b.operand), false}
}

// blend selects an OpSelect whose arms are in vector registers.
func (s *selector) blend(v *ssa.Value) operand {
	t, mask, then, otherwise := v.Type, s.blendMask(v.Args[0], v.Type), v.Args[1], v.Args[2]
	for range 2 {
		switch {
		case t.IsVector() && otherwise.IsConst(0) && then.IsConst(-1):
			return s.recordInverse(v, mask)
		case otherwise.IsConst(0):
			return s.and(t, mask, maybeInverted{s.arg(then), false}).operand
		case t.IsVector() && !mask.inverted && then.IsConst(-1):
			return s.commutative(t, s.bitwiseName(t, "OR"), mask.operand, s.arg(otherwise))
		case then.Op == ssa.OpAdd && then.Args[0] == otherwise && then.Args[1].IsConst(1) && !mask.inverted:
			return s.binary(t, "VPSUB"+laneSuffix(t), s.reg(otherwise), mask.operand)
		case then.Op == ssa.OpAdd && then.Args[0] == otherwise && s.IsPrivate(then):
			step := s.and(t, mask, maybeInverted{s.reg(then.Args[1]), false})
			return s.commutative(t, "VPADD"+laneSuffix(t), s.reg(otherwise), step.operand)
		}
		mask, then, otherwise = mask.not(), otherwise, then
	}
	if mask.inverted {
		then, otherwise = otherwise, then
	}
	if cond := v.Args[0]; cond.Op == ssa.OpBitsMask && s.sizeOf(t) == ymm {
		mask.operand = s.signMask(cond)
	}
	return s.op(t, "VBLENDVPS", mask.operand, s.arg(then).orWholeMemory(), s.reg(otherwise))
}

// blendMask returns cond as a mask for arms of type t.
func (s *selector) blendMask(cond *ssa.Value, t ssa.Type) maybeInverted {
	switch {
	case cond.Type.IsVector():
		mask := s.cheaper(cond)
		mask.operand = s.fitMask(mask.operand, t)
		return mask
	case cond.Op == ssa.OpNot:
		return s.blendMask(cond.Args[0], t).not()
	case isFloatCompare(cond) && s.IsLocal(cond) && !t.IsVector() && cond.Args[0].Type.Size() >= t.Size():
		return maybeInverted{s.floatMask(cond, false), false}
	}
	pred := s.reg(cond)
	bits := s.share("negated", pred, operand{}, func() operand { return s.inPlace(ssa.I32, "NEGL", pred) })
	if s.evex() {
		return maybeInverted{s.maskOf(bits), false}
	}
	if t == ssa.F32 {
		return maybeInverted{s.op(t, "VMOVD", bits), false}
	}
	spread := s.share("broadcast", bits, operand{}, func() operand { return s.broadcast(s.full(ssa.I32), bits) })
	return maybeInverted{spread.sized(s.sizeOf(t)), false}
}

// fitMask narrows a mask of four lanes if t fills only half a register.
func (s *selector) fitMask(mask operand, t ssa.Type) operand {
	if s.sizeOf(t) == xmm && !s.evex() {
		return s.truncate(mask)
	}
	return mask
}

func allLanes(t ssa.Type) int64 { return 1<<t.Lanes() - 1 }

// maskBits selects an OpMaskBits, given the instruction that moves its mask to a general register.
func (s *selector) maskBits(v *ssa.Value, move string) operand {
	t, mask := v.Args[0].Type, s.cheaper(v.Args[0])
	bits := s.op(ssa.I32, move, mask.operand)
	if !mask.inverted {
		return bits
	}
	s.inverses[v.ID] = bits
	return s.inPlace(ssa.I32, "XORL", bits, imm(allLanes(t)))
}

func (s *selector) bitsMask(v *ssa.Value) operand {
	spread, own := s.spreadBits(v, func(bit int) uint64 { return 1 << bit })
	return s.commutative(v.Type, "VPCMPEQD", s.commutative(s.full(ssa.I32), "VPAND", spread, own), own)
}

// signMask returns a mask of which only the sign of each word is sure to be right. Blends and masked moves read no more.
func (s *selector) signMask(v *ssa.Value) operand {
	if v.Op != ssa.OpBitsMask || !s.IsLocal(v) {
		return s.reg(v)
	}
	return s.share("signs", s.reg(v), operand{}, func() operand {
		spread, counts := s.spreadBits(v, func(bit int) uint64 { return uint64(ssa.I32.Bits() - 1 - bit) })
		return s.op(v.Type, "VPSLLVD", counts.orMemory(), spread)
	})
}

// spreadBits returns the operand of an OpBitsMask in every word, and a constant that has a function of each word's bit.
func (s *selector) spreadBits(v *ssa.Value, of func(bit int) uint64) (spread, constant operand) {
	words := s.full(ssa.I32)
	lanes := make([]uint64, words.Lanes())
	for i := range lanes {
		lanes[i] = of(int(v.Int) + i*v.Type.Lanes()/len(lanes))
	}
	bits := s.reg(v.Args[0])
	return s.share("broadcast", bits, operand{}, func() operand { return s.broadcast(words, bits) }), s.constant(words, lanes...)
}
