package arm64

import (
	"math/bits"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/gen/backend"
)

var scalarNames = map[ssa.Op]string{
	ssa.OpAdd: "ADD", ssa.OpSub: "SUB", ssa.OpMul: "MUL", ssa.OpMulHiS: "SMULH", ssa.OpMulHiU: "UMULH",
	ssa.OpDivS: "SDIV", ssa.OpDivU: "UDIV", ssa.OpRemS: "REM", ssa.OpRemU: "UREM",
	ssa.OpAnd: "AND", ssa.OpOr: "ORR", ssa.OpXor: "EOR", ssa.OpShl: "LSL", ssa.OpShrS: "ASR", ssa.OpShrU: "LSR",
}

// invertingNames holds the bitwise instructions that invert their second operand.
var invertingNames = map[ssa.Op]string{ssa.OpAnd: "BIC", ssa.OpOr: "ORN", ssa.OpXor: "EON"}

// scalarOp selects arithmetic in general registers.
func (s *selector) scalarOp(v *ssa.Value) operand {
	t, name := v.Type, sized(scalarNames[v.Op], v.Type)
	if x, left, ok := backend.Rotation(v); ok {
		return s.op(t, sized("ROR", t), imm(int64(t.Bits())-left), s.reg(x))
	}
	if parts := s.maskParts(v); len(parts) > 1 {
		return s.maskBits(parts)
	}
	switch v.Op {
	case ssa.OpAdd, ssa.OpSub:
		return s.scalarSum(v)
	case ssa.OpAnd, ssa.OpOr, ssa.OpXor:
		return s.scalarBitwise(v)
	case ssa.OpNot:
		return s.scalarNot(v)
	case ssa.OpLeadingZeros:
		return s.op(t, sized("CLZ", t), s.reg(v.Args[0]))
	case ssa.OpPopCount:
		counts := s.lanewise("VCNT", b8, s.op(ssa.F64, "FMOVD", s.reg(v.Args[0])))
		return s.op(t, "FMOVS", s.resize("VUADDLV", b8, "", counts))
	case ssa.OpShl, ssa.OpShrS, ssa.OpShrU:
		if count, ok := v.Args[1].Const(); ok {
			return s.op(t, name, imm(int64(count)%int64(t.Bits())), s.reg(v.Args[0]))
		}
	case ssa.OpMul:
		if x, count := leftShift(v); count > 0 {
			return s.op(t, sized("LSL", t), imm(count), s.reg(x))
		}
	}
	return s.op(t, name, s.reg(v.Args[1]), s.reg(v.Args[0]))
}

// leftShift returns v as x<<count, where count is 0 unless v shifts by a constant or multiplies by a power of two.
func leftShift(v *ssa.Value) (x *ssa.Value, count int64) {
	if v.Op == ssa.OpShl || v.Op == ssa.OpMul {
		switch n, known := v.Args[1].Const(); {
		case known && v.Op == ssa.OpShl && n < uint64(v.Type.Bits()):
			return v.Args[0], int64(n)
		case known && v.Op == ssa.OpMul && bits.OnesCount64(n) == 1:
			return v.Args[0], int64(bits.TrailingZeros64(n))
		}
	}
	return v, 0
}

// withShift returns v as a register that the instruction shifts, if that saves the shift.
func (s *selector) withShift(v *ssa.Value) (_ operand, ok bool) {
	if !s.IsPrivate(v) {
		return s.arg(v), false
	}
	if x, count := leftShift(v); count > 0 {
		return s.reg(x).shifted("<<", count), true
	}
	if v.Op == ssa.OpShrU || v.Op == ssa.OpShrS {
		if count, known := v.Args[1].Const(); known && count < uint64(v.Type.Bits()) {
			return s.reg(v.Args[0]).shifted(map[ssa.Op]string{ssa.OpShrU: ">>", ssa.OpShrS: "->"}[v.Op], int64(count)), true
		}
	}
	return s.reg(v), false
}

// twoRegisters emits v, with a shift of either operand folded in if v allows.
func (s *selector) twoRegisters(v *ssa.Value) operand {
	a, b := v.Args[0], v.Args[1]
	if _, shifts := s.withShift(a); shifts && v.Op.Has(ssa.Commutative) {
		a, b = b, a
	}
	second, _ := s.withShift(b)
	return s.op(v.Type, sized(scalarNames[v.Op], v.Type), second, s.arg(a))
}

// fitsSum reports whether n or -n can be the immediate of an addition or a compare.
func fitsSum(n int64) bool {
	size := uint64(max(n, -n))
	return size&^0xfff == 0 || size&^0xfff000 == 0
}

// signedConst returns v as a signed number, if it is a constant.
func signedConst(v *ssa.Value) (int64, bool) {
	n, ok := v.Const()
	return v.Type.Signed(n), ok
}

func (s *selector) scalarSum(v *ssa.Value) operand {
	t := v.Type
	a, b := backend.ConstantLast(v)
	if n, ok := signedConst(b); ok {
		if v.Op == ssa.OpSub {
			n = -n
		}
		return s.addConstant(t, s.arg(a), n)
	}
	if v.Op == ssa.OpSub && a.IsConst(0) {
		return s.op(t, sized("NEG", t), s.reg(b))
	}
	for range 2 {
		if _, count := leftShift(b); b.Op == ssa.OpMul && count == 0 && s.IsPrivate(b) {
			return s.op(t, sized("M"+scalarNames[v.Op], t), s.reg(b.Args[1]), s.arg(a), s.reg(b.Args[0]))
		}
		if v.Op == ssa.OpAdd {
			a, b = b, a
		}
	}
	return s.twoRegisters(v)
}

func (s *selector) addConstant(t ssa.Type, x operand, n int64) operand {
	switch {
	case !fitsSum(n):
		return s.op(t, sized("ADD", t), s.constant(t, uint64(n)&t.Ones()), x)
	case x == fixed(frameReg) && n >= 0:
		return s.frameAddress(n)
	case n < 0:
		return s.op(t, sized("SUB", t), imm(-n), x)
	}
	return s.op(t, sized("ADD", t), imm(n), x)
}

// bitwiseImmediate returns v as the immediate of a bitwise instruction, if it is one run of ones, which may wrap round.
func bitwiseImmediate(v *ssa.Value) (operand, bool) {
	n, ok := v.Const()
	edges := bits.OnesCount64(n ^ bits.RotateLeft64(n, 1))
	if v.Type != ssa.I64 {
		edges = bits.OnesCount32(uint32(n) ^ bits.RotateLeft32(uint32(n), 1))
	}
	return imm(int64(n)), ok && edges == 2
}

func (s *selector) scalarBitwise(v *ssa.Value) operand {
	t := v.Type
	a, b := backend.ConstantLast(v)
	if n, ok := bitwiseImmediate(b); ok {
		return s.op(t, sized(scalarNames[v.Op], t), n, s.reg(a))
	}
	for range 2 {
		if b.Op == ssa.OpNot && (t != ssa.Pred || v.Op == ssa.OpAnd && !b.Args[0].Op.Has(ssa.Compares)) {
			return s.op(t, sized(invertingNames[v.Op], t), s.reg(b.Args[0]), s.reg(a))
		}
		a, b = b, a
	}
	return s.twoRegisters(v)
}

func (s *selector) scalarNot(v *ssa.Value) operand {
	switch a := v.Args[0]; {
	case v.Type != ssa.Pred:
		return s.op(v.Type, sized("MVN", v.Type), s.reg(a))
	case a.Op.Has(ssa.Compares) && s.IsPrivate(a):
		return s.materialise(s.condition(v))
	case a.Op == ssa.OpSpend && s.IsBranchOn(a):
		return operand{}
	default:
		return s.op(v.Type, "EORW", imm(1), s.reg(a))
	}
}

// lowBits selects an OpLowBits.
func (s *selector) lowBits(x, count operand) operand {
	kept := s.op(ssa.I32, "BICW", s.op(ssa.I32, "LSLW", count, s.constant(ssa.I32, ssa.I32.Ones())), x)
	return s.define(ssa.I32, asm("CMPW", imm(32), count), asm("CSELW", below.operand(), kept, x, result))
}
