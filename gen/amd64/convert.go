package amd64

import "github.com/ptxgo/ptxgo/compiler/ssa"

func (s *selector) conversion(v *ssa.Value) operand {
	switch {
	case !ssa.InLanes(v.Op, v.Rounding()):
		panic(unsupported(v))
	case v.Type.IsVector():
		return s.vectorConversion(v)
	}
	return s.scalarConversion(v)
}

func (s *selector) scalarConversion(v *ssa.Value) operand {
	t, a := v.Type, v.Args[0]
	switch v.Op {
	case ssa.OpSExt:
		if a.Op == ssa.OpSetting {
			return s.widenedSetting("MOVLQSX", a.Int)
		}
		return s.op(t, "MOVLQSX", s.arg(a).orMemory())
	case ssa.OpZExt:
		return s.zeroExtended(s.reg(a))
	case ssa.OpTrunc:
		return s.op(t, "MOVL", s.arg(a).orMemory())
	case ssa.OpBitcast:
		return s.scalarBitcast(t, a)
	case ssa.OpFExt:
		return s.unary(t, "VCVTSS2SD", a)
	case ssa.OpFTrunc:
		return s.unary(t, "VCVTSD2SS", a)
	case ssa.OpSToF:
		return s.op(t, "VCVTSI2"+floatSuffix(t)+generalSuffix(a.Type), s.arg(a).orMemory(), s.constant(t, 0))
	case ssa.OpFToS:
		return s.op(t, "VCVTT"+floatSuffix(a.Type)+bySize(t, "2SI", "2SIQ"), s.arg(a).orMemory())
	case ssa.OpFromHalf:
		if a.Op == ssa.OpShrU && a.Args[1].IsConst(16) && s.IsLocal(a) {
			return s.op(t, "VMOVSHDUP", s.bothHalves(a.Args[0]))
		}
		return s.bothHalves(a)
	case ssa.OpToHalf:
		return s.op(t, "VPEXTRW", imm(0), s.toHalves(v))
	}
	panic(unsupported(v))
}

// bothHalves converts the two f16s of a scalar at once, into the first lanes of a register.
func (s *selector) bothHalves(pair *ssa.Value) operand {
	return s.share("halves", s.reg(pair), operand{}, func() operand {
		x := s.reg(pair)
		if s.Uses(pair) == 1 {
			x = s.arg(pair)
		}
		return s.op(ssa.F32, "VCVTPH2PS", s.op(ssa.F32, "VMOVD", x.orMemory()))
	})
}

// zeroExtended returns an I32 as an I64. Registers and slots hold it so already, but a setting has only four bytes.
func (s *selector) zeroExtended(x operand) operand {
	if o, floats := s.remats[x.value]; floats {
		return s.float(o.unaddressable())
	}
	return x
}

func (s *selector) scalarBitcast(t ssa.Type, a *ssa.Value) operand {
	switch {
	case a.Op == ssa.OpSetting:
		return s.setting(t, a.Int)
	case s.CanFold(a) && a.Aux.(ssa.Elem).Size() == t.Size():
		return s.op(t, moveName(t), at(s.address(a)))
	}
	return s.op(t, "VMOV"+laneSuffix(t), s.reg(a).sized(word))
}

func (s *selector) vectorConversion(v *ssa.Value) operand {
	t, a := v.Type, v.Args[0]
	x := s.arg(a).orMemory()
	switch v.Op {
	case ssa.OpBitcast:
		return s.reg(a)
	case ssa.OpSExt:
		return s.op(t, "VPMOVSXDQ", x)
	case ssa.OpZExt:
		return s.op(t, "VPMOVZXDQ", x)
	case ssa.OpTrunc:
		return s.truncate(s.reg(a))
	case ssa.OpFExt, ssa.OpFTrunc, ssa.OpSToF, ssa.OpUToF, ssa.OpFToS, ssa.OpFToU:
		return s.op(t, s.conversionName(v), x)
	case ssa.OpFromHalf:
		if s.CanFold(a) && a.Aux.(ssa.Elem).Size() == 2 {
			return s.op(t, "VCVTPH2PS", at(s.address(a)))
		}
		return s.op(t, "VCVTPH2PS", s.narrowed(a, 2))
	case ssa.OpToHalf:
		return s.op(t, "VPMOVZXWD", s.toHalves(v))
	}
	panic(unsupported(v))
}

// conversionName spells the instruction for a conversion of vectors to or from floats.
func (s *selector) conversionName(v *ssa.Value) string {
	format := func(t ssa.Type) string {
		switch {
		case t.IsFloat():
			return floatSuffix(t)
		case v.Op == ssa.OpUToF || v.Op == ssa.OpFToU:
			return "U" + laneSuffix(t) + "Q"
		}
		return laneSuffix(t) + "Q"
	}
	from, name := v.Args[0].Type, "VCVT"
	if v.Type.IsInt() {
		name += "T"
	}
	name += format(from) + "2" + format(v.Type)
	if s.sizeOf(v.Type) == xmm { // an operand in memory could be of either size
		name += "Y"
	}
	return name
}

// toHalves computes the OpToHalf v with its results side by side.
func (s *selector) toHalves(v *ssa.Value) operand {
	return s.op(wordsIn(2*v.Type.Lanes()), "VCVTPS2PH", imm(roundingModes[v.Rounding()]), s.reg(v.Args[0]))
}

const evenLanes = 0b10_00_10_00 // as the immediate of VSHUFPS or VPERMQ

// truncate returns the low half of each 64-bit lane of x.
func (s *selector) truncate(x operand) operand {
	if s.evex() {
		return s.op(wordsIn(ymm), "VPMOVQD", x)
	}
	return s.op(i32x4, "VSHUFPS", imm(evenLanes), s.part(x, xmm, 1), x.sized(xmm))
}

// truncatePair returns truncate(low) followed by truncate(high).
func (s *selector) truncatePair(t ssa.Type, low, high operand) operand {
	if s.evex() {
		return s.inPlace(t, "VPERMT2PS", low, high.orMemory(), s.indices(t.Lanes(), func(i int) int { return 2 * i }))
	}
	return s.op(t, "VPERMQ", imm(0b11_01_10_00), s.op(t, "VSHUFPS", imm(evenLanes), high.orMemory(), low))
}

// narrowed returns the low size bytes of each 32-bit lane of v, side by side.
func (s *selector) narrowed(v *ssa.Value, size int) operand {
	if size == 2 && s.CanRepeatToHalf(v) {
		return s.toHalves(v)
	}
	if s.evex() {
		return s.op(wordsIn(size*v.Type.Lanes()), narrowingMoves[size], s.reg(v))
	}
	order := make([]uint64, 4*size)
	for i := range order {
		order[i] = uint64(i/size*4 + i%size)
	}
	packed := s.binary(v.Type, "VPSHUFB", s.reg(v), s.byteTable(s.sizeOf(v.Type), order...))
	switch {
	case v.Type == i32x4:
		return packed
	case size == 2:
		return s.op(v.Type, "VPERMQ", imm(evenLanes), packed).sized(xmm)
	}
	return s.binary(i32x4, "VPUNPCKLDQ", packed.sized(xmm), s.part(packed, xmm, 1))
}
