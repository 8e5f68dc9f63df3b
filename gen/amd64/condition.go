package amd64

import (
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/gen/backend"
	"github.com/ptxgo/ptxgo/runtime/callout"
)

// conditionCode is a test of the flags. Each differs from its negation in the lowest bit.
type conditionCode uint8

const (
	equal conditionCode = iota
	notEqual
	less
	greaterOrEqual
	lessOrEqual
	greater
	below
	aboveOrEqual
	belowOrEqual
	above
	parity
)

func (c conditionCode) String() string {
	return [...]string{"EQ", "NE", "LT", "GE", "LE", "GT", "CS", "CC", "LS", "HI", "PS", "PC"}[c]
}

func (c conditionCode) not() conditionCode { return c ^ 1 }

// The codes of the integer compares, with their operands in order and swapped.
var compareCodes = map[ssa.Op][2]conditionCode{
	ssa.OpEq:  {equal, equal},
	ssa.OpNe:  {notEqual, notEqual},
	ssa.OpLtS: {less, greater},
	ssa.OpLeS: {lessOrEqual, greaterOrEqual},
	ssa.OpLtU: {below, above},
	ssa.OpLeU: {belowOrEqual, aboveOrEqual},
}

// condition is a scalar Pred in the flags: the lines that set them, for the start of the instruction that reads them.
type condition struct {
	test []line
	code conditionCode
}

func when(code conditionCode, name string, args ...operand) condition {
	return condition{[]line{asm(name, args...)}, code}
}

// condition puts the Pred v in the flags, by repeating its compare if that is cheaper than keeping its result.
func (s *selector) condition(v *ssa.Value) condition {
	switch {
	case v.Op == ssa.OpNot:
		cond := s.condition(v.Args[0])
		cond.code = cond.code.not()
		return cond
	case v.Op == ssa.OpSpend && s.IsBranchOn(v):
		return spend(v)
	case v.Op.Has(ssa.Compares) && v.Op != ssa.OpFEq && (s.IsLocal(v) || backend.IsCheapToRepeat(v)):
		return s.comparison(v)
	case v.Op == ssa.OpAnd && s.IsPrivate(v):
		return s.testBits(notEqual, v)
	}
	return when(notEqual, "TESTL", s.reg(v), s.reg(v))
}

func spend(v *ssa.Value) condition {
	return when(less, "SUBL", imm(min(v.Int, callout.Budget+1)), fixed(budgetSlot))
}

func (s *selector) materialise(cond condition) operand {
	return s.define(ssa.Pred, append(cond.test, asm("SET"+cond.code.String(), result), asm("MOVBLZX", result, result))...)
}

// compared returns an operand of the compare v. A compare that is repeated must not repeat a load.
func (s *selector) compared(v, arg *ssa.Value) operand {
	if s.Uses(v) > 1 {
		return s.reg(arg)
	}
	return s.arg(arg)
}

func (s *selector) comparison(v *ssa.Value) condition {
	a, b := v.Args[0], v.Args[1]
	if a.Type.IsFloat() {
		return s.floatComparison(v)
	}
	code := compareCodes[v.Op][0]
	if _, ok := immediate(a); ok {
		a, b, code = b, a, compareCodes[v.Op][1]
	}
	suffix := generalSuffix(a.Type)
	n, ok := immediate(b)
	if !ok {
		return when(code, "CMP"+suffix, s.compared(v, a).orMemory(), s.compared(v, b).orMemory())
	}
	if code == equal || code == notEqual {
		switch {
		case n == 0 && a.Op == ssa.OpAnd && s.Uses(a) == 1 && a.Block == v.Block:
			return s.testBits(code, a)
		case s.inverses[a.ID].exists() && a.Op == ssa.OpMaskBits:
			return when(code, "CMPL", s.inverses[a.ID], imm(n^allLanes(a.Args[0].Type)))
		}
	}
	return when(code, "CMP"+suffix, s.compared(v, a).orMemory(), imm(n))
}

func (s *selector) testBits(code conditionCode, and *ssa.Value) condition {
	a, b := backend.ConstantLast(and)
	name := "TEST" + generalSuffix(and.Type)
	if n, ok := immediate(b); ok {
		return when(code, name, imm(n), s.reg(a).orMemory())
	}
	return when(code, name, s.reg(b), s.reg(a).orMemory())
}

func (s *selector) floatComparison(v *ssa.Value) condition {
	a, b := v.Args[0], v.Args[1]
	if v.Op == ssa.OpFEq {
		// The flags would need two tests, so this takes the bit of a mask.
		move := "VMOVD"
		if s.evex() {
			move = "KMOVW"
		}
		return when(notEqual, "TESTL", imm(1), s.op(ssa.I32, move, s.floatMask(v, false)))
	}
	code := parity
	switch v.Op {
	case ssa.OpFLt:
		code = above
	case ssa.OpFLe:
		code = aboveOrEqual
	}
	return when(code, "VUCOMI"+floatSuffix(a.Type), s.compared(v, a).orMemory(), s.reg(b))
}

// choose selects an OpSelect.
func (s *selector) choose(v *ssa.Value) operand {
	if clamped, ok := s.clamp(v); ok {
		return clamped
	}
	if s.classOf(v.Type) == s.vector {
		if s.evex() {
			return s.merge(v)
		}
		return s.blend(v)
	}
	cond, then, otherwise := s.condition(v.Args[0]), v.Args[1], v.Args[2]
	switch {
	case then.IsConst(1) && otherwise.IsConst(0):
		return s.materialise(cond)
	case then.IsConst(0) && otherwise.IsConst(1):
		return s.materialise(condition{cond.test, cond.code.not()})
	}
	name := "CMOV" + generalSuffix(v.Type)
	move := overwriting(name+cond.code.String(), s.arg(then), s.arg(otherwise))
	move.other = name + cond.code.not().String()
	return s.define(v.Type, append(cond.test, move)...)
}
