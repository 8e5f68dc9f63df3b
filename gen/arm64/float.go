package arm64

import "github.com/ptxgo/ptxgo/compiler/ssa"

var floatNames = map[ssa.Op]string{
	ssa.OpFAdd: "FADD", ssa.OpFSub: "FSUB", ssa.OpFMul: "FMUL", ssa.OpFDiv: "FDIV", ssa.OpFMin: "FMINNM", ssa.OpFMax: "FMAXNM",
	ssa.OpFSqrt: "FSQRT", ssa.OpFNeg: "FNEG", ssa.OpFAbs: "FABS",
}

var roundingNames = [...]string{ssa.Nearest: "FRINTN", ssa.TowardZero: "FRINTZ", ssa.Down: "FRINTM", ssa.Up: "FRINTP"}

// The encodings of the instructions whose second factor is one lane of a register, for lane 0 of four.
var byLaneEncodings = map[string]uint32{"VFMLA": 0x4f801000, "VFMLS": 0x4f805000, "VFMUL": 0x4f809000}

// floatOp selects arithmetic on floats, whether scalars or vectors.
func (s *selector) floatOp(v *ssa.Value) operand {
	t, a, name := v.Type, v.Args[0], floatNames[v.Op]
	switch v.Op {
	case ssa.OpFMA:
		return s.fusedMultiplyAdd(v)
	case ssa.OpFRound:
		return s.floatInstr(t, roundingNames[v.Rounding()], s.reg(a))
	case ssa.OpFSqrt, ssa.OpFNeg, ssa.OpFAbs:
		return s.floatInstr(t, name, s.reg(a))
	case ssa.OpFMin, ssa.OpFMax:
		return s.floatInstr(t, name, s.quiet(v.Args[1]), s.quiet(a))
	case ssa.OpFMul:
		if t.IsVector() {
			return s.product("VFMUL", a, v.Args[1], result)
		}
	}
	return s.floatInstr(t, name, s.reg(v.Args[1]), s.reg(a))
}

func (s *selector) floatInstr(t ssa.Type, name string, args ...operand) operand {
	if t.IsVector() {
		return s.lanewise("V"+name, lanesOf(t), args...)
	}
	return s.op(t, sized(name, t), args...)
}

// quiet returns v, but never as a signalling NaN, which a minimum or a maximum would not ignore.
func (s *selector) quiet(v *ssa.Value) operand {
	switch bits, known := v.Const(); v.Op {
	case ssa.OpFAdd, ssa.OpFSub, ssa.OpFMul, ssa.OpFDiv, ssa.OpFMA, ssa.OpFSqrt, ssa.OpFMin, ssa.OpFMax, ssa.OpSToF, ssa.OpUToF:
	default:
		if !known || v.Type.IsNaN(bits) {
			return s.floatInstr(v.Type, "FMAXNM", s.reg(v), s.reg(v))
		}
	}
	return s.reg(v)
}

func (s *selector) fusedMultiplyAdd(v *ssa.Value) operand {
	factors, addend, subtracts := [2]*ssa.Value(v.Args), s.reg(v.Args[2]), false
	for i, factor := range factors {
		if factor.Op == ssa.OpFNeg {
			factors[i], subtracts = factor.Args[0], !subtracts
		}
	}
	scalarName, vectorName := "FMADD", "VFMLA"
	if subtracts {
		scalarName, vectorName = "FMSUB", "VFMLS"
	}
	if v.Type.IsVector() {
		return s.product(vectorName, factors[0], factors[1], addend.overwritten())
	}
	return s.op(v.Type, sized(scalarName, v.Type), s.reg(factors[0]), addend, s.reg(factors[1]))
}

// product emits an instruction that multiplies vectors. It takes a factor from one lane, where that saves a broadcast.
func (s *selector) product(name string, a, b *ssa.Value, to operand) operand {
	t, lanes := a.Type, lanesOf(a.Type)
	for range 2 {
		if b.Op == ssa.OpSplat && s.IsLocal(b) && b.Args[0].Block != nil {
			x, i := s.laneHolding(b.Args[0])
			first := uint32(i) * uint32(t.Size()) / 4 // the index of its first word
			encoding := byLaneEncodings[name] | uint32(t.Size()/8)<<22 | laneField(first)
			return s.define(t, encode(encoding, name, x.lane(t.Size(), i), s.reg(a).as(lanes), to.as(lanes)))
		}
		a, b = b, a
	}
	return s.define(t, asm(name, s.reg(b).as(lanes), s.reg(a).as(lanes), to.as(lanes)))
}

// laneField returns the bits by which an instruction names the word at which a factor starts.
func laneField(word uint32) uint32 { return word&1<<21 | word>>1<<11 }
