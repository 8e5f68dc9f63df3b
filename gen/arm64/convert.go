package arm64

import "github.com/ptxgo/ptxgo/compiler/ssa"

// The machine's conversions to integers saturate, and give 0 for NaN, as PTX's do.
var conversionNames = map[ssa.Op]string{ssa.OpSToF: "SCVTF", ssa.OpUToF: "UCVTF", ssa.OpFToS: "FCVTZS", ssa.OpFToU: "FCVTZU"}

// The encodings of the conversions between four floats and four halves.
const (
	fromHalvesEncoding = 0x0e217800
	toHalvesEncoding   = 0x0e216800
)

func (s *selector) scalarConversion(v *ssa.Value) operand {
	t, a := v.Type, v.Args[0]
	switch x := s.reg(a); v.Op {
	case ssa.OpSExt:
		return s.op(t, "MOVW", x)
	case ssa.OpZExt:
		return x
	case ssa.OpTrunc:
		return s.op(t, "MOVWU", x)
	case ssa.OpBitcast:
		if a.Op == ssa.OpSetting {
			return s.setting(t, a.Int)
		}
		if s.canRetype(a) {
			return s.op(t, loadName(classOf(t), t.Size()), s.address(a, t.Size()))
		}
		return s.op(t, "FMOV"+bySize(t, "S", "D"), x)
	case ssa.OpFExt:
		return s.op(t, "FCVTSD", x)
	case ssa.OpFTrunc:
		return s.op(t, "FCVTDS", x)
	case ssa.OpSToF, ssa.OpUToF, ssa.OpFToS, ssa.OpFToU:
		return s.op(t, sized(sized(conversionNames[v.Op], a.Type), t), x)
	case ssa.OpFromHalf:
		return s.op(t, "FCVTHS", s.op(t, "FMOVS", x))
	case ssa.OpToHalf:
		return s.op(t, "FMOVS", s.op(ssa.F32, "FCVTSH", x))
	}
	panic(unsupported(v))
}

func (s *selector) vectorConversion(v *ssa.Value) operand {
	t, a := v.Type, v.Args[0]
	switch v.Op {
	case ssa.OpBitcast:
		return s.reg(a)
	case ssa.OpSExt, ssa.OpZExt, ssa.OpFExt:
		return s.widen(v.Op, a)
	case ssa.OpTrunc:
		return s.resize("VXTN", d2, s2, s.reg(a))
	case ssa.OpFTrunc:
		return s.resize("VFCVTN", d2, s2, s.reg(a))
	case ssa.OpFromHalf:
		var halves operand
		if s.CanFold(a) && a.Aux.(ssa.Elem).Size() == 2 {
			halves = s.loadBytes(a, 2*t.Lanes())
		} else {
			halves = s.narrowed(a, 2)
		}
		return s.define(t, encode(fromHalvesEncoding, "VFCVTL", halves.as(h4), result.as(s4)))
	case ssa.OpToHalf:
		return s.resize("VUXTL", h4, s4, s.toHalves(v))
	}
	name := "V" + conversionNames[v.Op]
	switch {
	case a.Type.Size() < t.Size():
		return s.lanewise(name, d2, s.widen(v.Op, a))
	case a.Type.Size() > t.Size():
		return s.resize(map[ssa.Op]string{ssa.OpFToS: "VSQXTN", ssa.OpFToU: "VUQXTN"}[v.Op], d2, s2, s.lanewise(name, d2, s.reg(a)))
	}
	return s.lanewise(name, lanesOf(t), s.reg(a))
}

// widenings holds what doubles the size of the operand of each conversion.
var widenings = map[ssa.Op]string{
	ssa.OpSExt: "VSXTL", ssa.OpSToF: "VSXTL", ssa.OpZExt: "VUXTL", ssa.OpUToF: "VUXTL",
	ssa.OpFExt: "VFCVTL", ssa.OpFToS: "VFCVTL", ssa.OpFToU: "VFCVTL",
}

func (s *selector) widen(conversion ssa.Op, half *ssa.Value) operand {
	if half.Op == ssa.OpHalf && half.Int == 1 {
		return s.resize(widenings[conversion]+"2", s4, d2, s.reg(half.Args[0]))
	}
	return s.resize(widenings[conversion], s2, d2, s.reg(half))
}

// toHalves computes the OpToHalf v with its results side by side.
func (s *selector) toHalves(v *ssa.Value) operand {
	return s.define(words, encode(toHalvesEncoding, "VFCVTN", s.reg(v.Args[0]).as(s4), result.as(h4)))
}

// narrowed returns the low size bytes of each 32-bit lane of v, side by side.
func (s *selector) narrowed(v *ssa.Value, size int) operand {
	switch {
	case size == 1:
		return s.resize("VXTN", h8, b8, s.narrowed(v, 2))
	case s.CanRepeatToHalf(v) && s.Uses(v) == 1:
		return s.toHalves(v)
	}
	return s.resize("VXTN", s4, h4, s.reg(v))
}
