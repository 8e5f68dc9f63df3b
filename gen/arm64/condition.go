package arm64

import (
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/gen/backend"
)

// conditionCode is a test of the flags. Each differs from its negation in the lowest bit.
type conditionCode uint8

const (
	equal conditionCode = iota
	notEqual
	aboveOrEqual
	below
	negative
	_
	unordered
	_
	above
	belowOrEqual
	greaterOrEqual
	less
	greater
	lessOrEqual
)

func (c conditionCode) String() string {
	return [...]string{"EQ", "NE", "HS", "LO", "MI", "PL", "VS", "VC", "HI", "LS", "GE", "LT", "GT", "LE"}[c]
}

func (c conditionCode) not() conditionCode { return c ^ 1 }

func (c conditionCode) operand() operand { return fixed(c.String()) }

// The codes of the compares, with their operands in order and, for integers, swapped.
var compareCodes = map[ssa.Op][2]conditionCode{
	ssa.OpEq:  {equal, equal},
	ssa.OpNe:  {notEqual, notEqual},
	ssa.OpLtS: {less, greater},
	ssa.OpLeS: {lessOrEqual, greaterOrEqual},
	ssa.OpLtU: {below, above},
	ssa.OpLeU: {belowOrEqual, aboveOrEqual},

	ssa.OpFEq: {equal}, ssa.OpFLt: {negative}, ssa.OpFLe: {belowOrEqual}, ssa.OpFUnordered: {unordered},
}

// condition is a scalar Pred in the flags: the line that sets them, for the start of the instruction that reads them.
type condition struct {
	test line
	code conditionCode
}

func when(code conditionCode, name string, args ...operand) condition {
	return condition{asm(name, args...), code}
}

func (c condition) not() condition { return condition{c.test, c.code.not()} }

// isZero tests a whole general register.
func isZero(x operand) condition { return when(equal, "CMP", imm(0), x) }

// condition puts the Pred v in the flags, by repeating its compare if that is cheaper than keeping its result.
func (s *selector) condition(v *ssa.Value) condition {
	switch {
	case v.Op == ssa.OpNot:
		return s.condition(v.Args[0]).not()
	case v.Op == ssa.OpSpend && s.IsBranchOn(v):
		return spend(v)
	case v.Op.Has(ssa.Compares) && (s.IsLocal(v) || backend.IsCheapToRepeat(v)):
		return s.comparison(v)
	case v.Op == ssa.OpAnd && s.IsPrivate(v):
		return s.testBits(v).not()
	}
	return isZero(s.reg(v)).not()
}

// branchOn ends the block with the test of cond, which a branch on zero makes by itself.
func (s *selector) branchOn(cond condition) conditionCode {
	if test := cond.test; test.name == "CMP" && test.args[0] == imm(0) && cond.code <= notEqual {
		cond.test = line{form: zeroTest, args: test.args[1:]}
	}
	s.effect(cond.test)
	return cond.code
}

func spend(v *ssa.Value) condition { return when(less, "SUBS", imm(v.Int), fixed(budgetReg)) }

func (s *selector) materialise(cond condition) operand {
	return s.define(ssa.Pred, cond.test, asm("CSET", cond.code.operand(), result))
}

func (s *selector) comparison(v *ssa.Value) condition {
	a, b, code := v.Args[0], v.Args[1], compareCodes[v.Op][0]
	if a.Type.IsFloat() {
		return when(code, sized("FCMP", a.Type), s.reg(b), s.reg(a))
	}
	if a.Op == ssa.OpConst {
		a, b, code = b, a, compareCodes[v.Op][1]
	}
	n, known := signedConst(b)
	if known && code <= notEqual {
		if cond, ok := s.equality(v, a, n); ok {
			return condition{cond.test, cond.code ^ code}
		}
	}
	switch {
	case !known || !fitsSum(n):
		return when(code, sized("CMP", a.Type), s.reg(b), s.reg(a))
	case n < 0:
		return when(code, sized("CMN", a.Type), imm(-n), s.reg(a))
	}
	return when(code, sized("CMP", a.Type), imm(n), s.reg(a))
}

// equality returns the condition that x, which v compares, is n, if there is a better test than a compare.
func (s *selector) equality(v, x *ssa.Value, n int64) (_ condition, ok bool) {
	folds := s.IsLocal(v) && s.IsPrivate(x)
	if folds {
		if cond, ok := s.anyOrAll(s.maskParts(x), uint32(n)); ok {
			return cond, true
		}
	}
	if n == 0 && folds && x.Op == ssa.OpAnd && x.Args[0].Op != ssa.OpNot && x.Args[1].Op != ssa.OpNot {
		return s.testBits(x), true
	}
	return isZero(s.reg(x)), n == 0
}

// testBits returns the condition that the result of an OpAnd is zero.
func (s *selector) testBits(and *ssa.Value) condition {
	a, b := backend.ConstantLast(and)
	mask, ok := bitwiseImmediate(b)
	if !ok {
		mask = s.reg(b)
	}
	return when(equal, sized("TST", and.Type), mask, s.reg(a))
}

// choose selects an OpSelect of scalars.
func (s *selector) choose(v *ssa.Value) operand {
	cond, then, otherwise := s.condition(v.Args[0]), v.Args[1], v.Args[2]
	name := "CSEL"
	switch {
	case v.Type.IsFloat():
		name = "FCSEL"
	case then.IsConst(1) && otherwise.IsConst(0):
		return s.materialise(cond)
	case then.IsConst(0) && otherwise.IsConst(1):
		return s.materialise(cond.not())
	}
	return s.define(v.Type, cond.test, asm(sized(name, v.Type), cond.code.operand(), s.orZero(then), s.orZero(otherwise), result))
}
