package amd64

import "github.com/ptxgo/ptxgo/compiler/ssa"

// dot selects a dot product of bytes: by VNNI with AVX-512, and otherwise by way of 16-bit words.
func (s *selector) dot(v *ssa.Value) operand {
	t, a, b, sum, signs := v.Type, v.Args[0], v.Args[1], v.Args[2], v.Op.DotSigns()
	if s.evex() {
		return s.inPlace(t, "VPDPBUSD", s.reg(sum), s.arg(b).orMemory(), s.reg(a))
	}
	add := func(x, y operand) operand { return s.commutative(t, "VPADDD", x, y) }
	for range 2 {
		if signs[1] && s.facts().Of(a).May&ssa.ByteSigns == 0 { // unsigned bytes below 128 cannot saturate a pair
			pairs := s.binary(t, "VPMADDUBSW", s.reg(a), s.arg(b))
			return add(s.commutative(t, "VPMADDWD", pairs, s.byteTable(s.width, 1, 0)), s.arg(sum))
		}
		a, b, signs = b, a, ssa.Signs{signs[1], signs[0]}
	}
	even := s.commutative(t, "VPMADDWD", s.evenBytes(a, signs[0]), s.evenBytes(b, signs[1]))
	odd := s.commutative(t, "VPMADDWD", s.oddBytes(s.reg(a), signs[0]), s.oddBytes(s.reg(b), signs[1]))
	return add(add(even, odd), s.arg(sum))
}

// evenBytes extends the low byte of each 16-bit word of v.
func (s *selector) evenBytes(v *ssa.Value, signed bool) operand {
	x := s.reg(v)
	if signed {
		return s.oddBytes(s.share("VPSLLW", x, operand{}, func() operand { return s.op(v.Type, "VPSLLW", imm(8), x) }), signed)
	}
	return s.share("even", x, operand{}, func() operand { return s.commutative(v.Type, "VPAND", x, s.byteTable(s.width, 0xff, 0)) })
}

// oddBytes extends the high byte of each 16-bit word of x.
func (s *selector) oddBytes(x operand, signed bool) operand {
	name := "VPSRLW"
	if signed {
		name = "VPSRAW"
	}
	return s.share(name, x, operand{}, func() operand { return s.op(s.full(ssa.I32), name, imm(8), x) })
}
