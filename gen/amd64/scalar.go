package amd64

import (
	"math"
	"math/bits"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/gen/backend"
	"github.com/ptxgo/ptxgo/gen/regalloc"
)

var scalarNames = map[ssa.Op]string{
	ssa.OpAnd: "AND", ssa.OpOr: "OR", ssa.OpXor: "XOR",
	ssa.OpShl: "SHL", ssa.OpShrS: "SAR", ssa.OpShrU: "SHR",
	ssa.OpPopCount: "POPCNT", ssa.OpLeadingZeros: "LZCNT",
	ssa.OpDivS: "IDIV", ssa.OpRemS: "IDIV", ssa.OpDivU: "DIV", ssa.OpRemU: "DIV",
	ssa.OpMulHiS: "IMUL", ssa.OpMulHiU: "MUL",
}

func scalarName(v *ssa.Value) string { return scalarNames[v.Op] + generalSuffix(v.Type) }

// scalarOp selects arithmetic in general registers.
func (s *selector) scalarOp(v *ssa.Value) operand {
	switch v.Op {
	case ssa.OpAdd:
		return s.scalarAdd(v)
	case ssa.OpSub:
		return s.scalarSub(v)
	case ssa.OpMul:
		return s.scalarMul(v)
	case ssa.OpAnd, ssa.OpOr, ssa.OpXor:
		return s.scalarBitwise(v)
	case ssa.OpNot:
		return s.scalarNot(v)
	case ssa.OpShl, ssa.OpShrS, ssa.OpShrU:
		if count, ok := v.Args[1].Const(); ok {
			return s.inPlace(v.Type, scalarName(v), s.reg(v.Args[0]), imm(int64(count)%int64(v.Type.Bits())))
		}
		return s.op(v.Type, scalarNames[v.Op]+"X"+generalSuffix(v.Type), s.reg(v.Args[1]), s.arg(v.Args[0]).orMemory())
	case ssa.OpPopCount, ssa.OpLeadingZeros:
		return s.op(v.Type, scalarName(v), s.arg(v.Args[0]).orMemory())
	}
	return s.doubleWidth(v)
}

// overwriting returns a line whose result replaces either operand.
func overwriting(name string, a, b operand) line {
	return line{form: twoAddress, name: name, other: name, args: []operand{a.orMemory().overwritten(), b.orMemory().overwritten(), result}}
}

// inPlace emits an instruction whose result replaces target.
func (s *selector) inPlace(t ssa.Type, name string, target operand, sources ...operand) operand {
	return s.define(t, asm(name, append(sources, target.overwritten())...))
}

func (s *selector) scalarAdd(v *ssa.Value) operand {
	a, b := backend.ConstantLast(v)
	if n, ok := immediate(b); ok {
		return s.addImmediate(v.Type, a, n)
	}
	if rotated, ok := s.scalarRotation(v); ok {
		return rotated
	}
	for range 2 {
		index, scale := scaled(b)
		if scale == 1 || !s.IsPrivate(b) {
			index, scale = b, 1
		}
		switch {
		case a.Op == ssa.OpFrame:
			return s.op(v.Type, "LEAQ", at(address{index: s.reg(index), scale: scale}))
		case scale > 1 && !s.readsMemory(b):
			return s.op(v.Type, "LEA"+generalSuffix(v.Type), at(address{base: s.reg(a), index: s.reg(index), scale: scale}))
		}
		a, b = b, a
	}
	return s.add(v.Type, s.arg(a), s.arg(b))
}

func (s *selector) add(t ssa.Type, a, b operand) operand {
	return s.define(t, line{form: addition, name: generalSuffix(t), args: []operand{a.orMemory(), b.orMemory(), result}})
}

func (s *selector) addImmediate(t ssa.Type, a *ssa.Value, n int64) operand {
	if a.Op == ssa.OpFrame {
		return s.frameAddress(n)
	}
	return s.add(t, imm(n), s.arg(a))
}

func (s *selector) scalarSub(v *ssa.Value) operand {
	a, b, suffix := v.Args[0], v.Args[1], generalSuffix(v.Type)
	if n, ok := immediate(b); ok && fitsImmediate(-n) {
		return s.addImmediate(v.Type, a, -n)
	}
	if a.IsConst(0) {
		return s.inPlace(v.Type, "NEG"+suffix, s.reg(b))
	}
	return s.inPlace(v.Type, "SUB"+suffix, s.reg(a), s.arg(b).orMemory())
}

func (s *selector) scalarMul(v *ssa.Value) operand {
	a, b := backend.ConstantLast(v)
	suffix := generalSuffix(v.Type)
	factor, known := b.Const()
	n, fits := immediate(b)
	switch {
	case known && bits.OnesCount64(factor) == 1:
		return s.inPlace(v.Type, "SHL"+suffix, s.reg(a), imm(int64(bits.TrailingZeros64(factor))))
	case fits && (n == 3 || n == 5 || n == 9):
		return s.op(v.Type, "LEA"+suffix, at(address{base: s.reg(a), index: s.reg(a), scale: n - 1}))
	case fits:
		return s.op(v.Type, "IMUL3"+suffix, imm(n), s.arg(a).orMemory())
	}
	return s.define(v.Type, overwriting("IMUL"+suffix, s.arg(a), s.arg(b)))
}

var zeroExtensions = map[uint64]string{math.MaxUint8: "MOVBLZX", math.MaxUint16: "MOVWLZX", math.MaxUint32: "MOVL"}

func (s *selector) scalarBitwise(v *ssa.Value) operand {
	a, b := backend.ConstantLast(v)
	if mask, ok := b.Const(); ok && v.Op == ssa.OpAnd && zeroExtensions[mask] != "" {
		return s.op(v.Type, zeroExtensions[mask], s.arg(a).orMemory())
	}
	if n, ok := immediate(b); ok {
		return s.inPlace(v.Type, scalarName(v), s.reg(a), imm(n))
	}
	if rotated, ok := s.scalarRotation(v); ok {
		return rotated
	}
	for range 2 {
		switch {
		case v.Op != ssa.OpAnd:
		case a.Op == ssa.OpNot && !a.Args[0].Op.Has(ssa.Compares):
			return s.op(v.Type, "ANDN"+generalSuffix(v.Type), s.arg(b).orMemory(), s.reg(a.Args[0]))
		case a.Op == ssa.OpAdd && a.Args[0] == b && a.Args[1].IsConst(-1):
			return s.op(v.Type, "BLSR"+generalSuffix(v.Type), s.reg(b).orMemory())
		}
		a, b = b, a
	}
	return s.define(v.Type, overwriting(scalarName(v), s.arg(a), s.arg(b)))
}

func (s *selector) scalarNot(v *ssa.Value) operand {
	a := v.Args[0]
	switch {
	case v.Type != ssa.Pred:
		return s.inPlace(v.Type, "NOT"+generalSuffix(v.Type), s.reg(a))
	case a.Op.Has(ssa.Compares) && s.IsPrivate(a):
		return s.materialise(s.condition(v))
	case a.Op == ssa.OpSpend && s.IsBranchOn(a):
		return operand{}
	}
	return s.inPlace(v.Type, "XORL", s.reg(a), imm(1))
}

func (s *selector) scalarRotation(v *ssa.Value) (operand, bool) {
	x, left, ok := backend.Rotation(v)
	if !ok {
		return operand{}, false
	}
	return s.op(v.Type, "RORX"+generalSuffix(v.Type), imm(int64(v.Type.Bits())-left), s.reg(x).orMemory()), true
}

// doubleWidth selects the divisions and high products, which work in DX and AX.
func (s *selector) doubleWidth(v *ssa.Value) operand {
	ax, dx, move := fixed("AX"), fixed("DX"), moveName(v.Type)
	lines := []line{asm(move, s.arg(v.Args[0]).orMemory(), ax)}
	switch v.Op {
	case ssa.OpDivS, ssa.OpRemS:
		lines = append(lines, asm(bySize(v.Type, "CDQ", "CQO")))
	case ssa.OpDivU, ssa.OpRemU:
		lines = append(lines, asm("XORL", dx, dx))
	}
	answer := dx
	if v.Op == ssa.OpDivS || v.Op == ssa.OpDivU {
		answer = ax
	}
	def := s.define(v.Type, append(lines, asm(scalarName(v), s.arg(v.Args[1]).orMemory()), asm(move, answer, result))...)
	s.Last().Clobbers = regalloc.SetOf(regAX, regDX)
	return def
}
