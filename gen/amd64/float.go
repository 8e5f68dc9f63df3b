package amd64

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/gen/backend"
)

// The predicates of VCMPPS. Each is negated by one bit.
const (
	predicateEqual     = 0
	predicateLess      = 1
	predicateAtMost    = 2
	predicateUnordered = 3
	predicateNot       = 4
)

var floatPredicates = map[ssa.Op]int64{
	ssa.OpFEq: predicateEqual, ssa.OpFLt: predicateLess, ssa.OpFLe: predicateAtMost, ssa.OpFUnordered: predicateUnordered,
}

// roundingModes holds the immediates of VROUNDPS and VCVTPS2PH.
var roundingModes = [...]int64{ssa.Nearest: 0, ssa.Down: 1, ssa.Up: 2, ssa.TowardZero: 3}

var floatNames = map[ssa.Op]string{
	ssa.OpFAdd: "VADD", ssa.OpFSub: "VSUB", ssa.OpFMul: "VMUL", ssa.OpFDiv: "VDIV", ssa.OpFMin: "VMIN", ssa.OpFMax: "VMAX",
}

// floatOp selects arithmetic on floats, whether scalars or vectors.
func (s *selector) floatOp(v *ssa.Value) operand {
	if !ssa.InLanes(v.Op, v.Rounding()) {
		panic(unsupported(v))
	}
	t, a := v.Type, v.Args[0]
	name := floatNames[v.Op] + floatSuffix(t)
	switch v.Op {
	case ssa.OpFAdd, ssa.OpFMul:
		if v.Rounding() == ssa.ToOdd {
			return s.sumToOdd(v, name)
		}
		args := []operand{s.arg(v.Args[1]).orMemory(), s.arg(a).orMemory(), result}
		return s.define(t, line{form: commuted, name: name, args: args})
	case ssa.OpFSub, ssa.OpFDiv:
		return s.op(t, name, s.arg(v.Args[1]).orMemory(), s.reg(a))
	case ssa.OpFMA:
		return s.fusedMultiplyAdd(v)
	case ssa.OpFSqrt:
		return s.unary(t, "VSQRT"+floatSuffix(t), a)
	case ssa.OpFRound:
		return s.unary(t, "VROUND"+floatSuffix(t), a, imm(roundingModes[v.Rounding()]))
	case ssa.OpFNeg:
		return s.commutative(t, "VXORPS", s.arg(a), s.constant(t, t.SignBit()))
	case ssa.OpFAbs:
		return s.commutative(t, "VANDPS", s.arg(a), s.constant(t, t.SignBit()-1))
	case ssa.OpFMin, ssa.OpFMax:
		return s.floatMinMax(v, name)
	}
	return s.floatMask(v, false)
}

// sumToOdd rounds down, and where that is even, up instead. Only AVX-512 can name a direction.
func (s *selector) sumToOdd(v *ssa.Value, name string) operand {
	t, a, b := v.Type, v.Args[0], s.reg(v.Args[1])
	isEven := func(x operand) operand { return s.op(s.maskFor(t), "VPTESTNM"+laneSuffix(t), s.constant(t, 1), x) }
	if a.Op == ssa.OpFMul && s.IsPrivate(a) && isHalf(a.Args[0]) && isHalf(a.Args[1]) { // the product is exact, so it may be fused
		fused := func(direction string) operand {
			return s.inPlace(t, "VFMADD231PS"+direction, b, s.reg(a.Args[0]), s.reg(a.Args[1]))
		}
		down := fused(".RD_SAE")
		return s.op(t, "VBLENDMPS", fused(".RU_SAE"), down, isEven(down))
	}
	down := s.op(t, name+".RD_SAE", b, s.reg(a))
	return s.inPlace(t, name+".RU_SAE", down, b, s.reg(a), isEven(down))
}

func isHalf(v *ssa.Value) bool {
	return v.Op == ssa.OpFromHalf || v.Op == ssa.OpSplat && isHalf(v.Args[0])
}

// unary emits an operation on a. The scalar forms merge into a second
// source, which is a too, so that they wait for no other register.
func (s *selector) unary(t ssa.Type, name string, a *ssa.Value, first ...operand) operand {
	if t.IsVector() {
		return s.op(t, name, append(first, s.arg(a).orMemory())...)
	}
	return s.op(t, name, append(first, s.reg(a), s.reg(a))...)
}

func (s *selector) fusedMultiplyAdd(v *ssa.Value) operand {
	var args []operand
	var negated [3]bool
	for i, arg := range v.Args {
		if negated[i] = arg.Op == ssa.OpFNeg; negated[i] {
			arg = arg.Args[0]
		}
		args = append(args, s.arg(arg).orMemory().overwritten())
	}
	name, operation := "VFM", "ADD"
	if negated[0] != negated[1] {
		name = "VFNM"
	}
	if negated[2] {
		operation = "SUB"
	}
	return s.define(v.Type, line{form: fused, name: name + operation, other: floatSuffix(v.Type), args: append(args, result)})
}

// floatMinMax mends the instruction, which gives its second operand when the two are equal or unordered.
func (s *selector) floatMinMax(v *ssa.Value, name string) operand {
	t := v.Type
	first, second := backend.ConstantLast(v)
	a, b := s.reg(first), s.reg(second)
	chosen := s.op(t, name, b.orMemory(), a)
	losingZero, keepWinner := uint64(0), "VANDPS"
	if v.Op == ssa.OpFMax {
		losingZero, keepWinner = t.SignBit(), "VANDNPS"
	}
	if bits, ok := second.Const(); ok && bits != losingZero && !t.IsNaN(bits) {
		return chosen
	}
	if s.evex() {
		return s.orderedExtreme(v)
	}
	// A blend looks only at signs. It takes a if b is NaN, or if they are equal and a has the sign that wins.
	wins := s.binary(t, keepWinner, a, s.compareFloats(t, predicateEqual, a, b))
	takeA := s.commutative(t, "VORPS", wins, s.compareFloats(t, predicateUnordered, b, b))
	return s.op(t, bySize(t, "VBLENDVPS", "VBLENDVPD"), takeA, a.orWholeMemory(), chosen)
}

// orderedExtreme is the minimum or maximum of AVX-512, which puts zeros in order and ignores a quiet NaN.
func (s *selector) orderedExtreme(v *ssa.Value) operand {
	const signOfWinner = 4
	control := int64(signOfWinner)
	if v.Op == ssa.OpFMax {
		control++
	}
	return s.op(v.Type, "VRANGE"+floatSuffix(v.Type), imm(control), s.quiet(v.Args[1]).orMemory(), s.quiet(v.Args[0]))
}

// quiet returns v, but never as a signalling NaN.
func (s *selector) quiet(v *ssa.Value) operand {
	if isQuiet(v, map[*ssa.Value]bool{}) {
		return s.reg(v)
	}
	return s.op(v.Type, "VADD"+floatSuffix(v.Type), s.constant(v.Type, v.Type.SignBit()).orMemory(), s.reg(v))
}

// isQuiet reports whether a short search shows that arithmetic made each lane of v, and so left no signalling NaN.
func isQuiet(v *ssa.Value, seen map[*ssa.Value]bool) bool {
	const budget = 32
	sources := v.Args
	switch v.Op {
	case ssa.OpFAdd, ssa.OpFSub, ssa.OpFMul, ssa.OpFMA, ssa.OpFDiv, ssa.OpFSqrt, ssa.OpFMin, ssa.OpFMax, ssa.OpFromHalf, ssa.OpSToF, ssa.OpUndef:
		return true
	case ssa.OpConst:
		bits, ok := v.Const()
		return ok && !v.Type.IsNaN(bits)
	case ssa.OpSelect:
		sources = sources[1:]
	case ssa.OpPhi, ssa.OpFAbs, ssa.OpFNeg, ssa.OpShuffleVector:
	default:
		return false
	}
	if seen[v] {
		return true
	}
	seen[v] = true
	return len(seen) <= budget && !slices.ContainsFunc(sources, func(source *ssa.Value) bool { return !isQuiet(source, seen) })
}

// clamp matches the selects a < b ? a : b and a < b ? b : a, which are what the machine means by minimum and maximum.
func (s *selector) clamp(v *ssa.Value) (operand, bool) {
	cond, then, otherwise := v.Args[0], v.Args[1], v.Args[2]
	var op ssa.Op
	switch {
	case cond.Op != ssa.OpFLt || !s.IsLocal(cond): // elsewhere, the CPU may treat subnormals in another way
		return operand{}, false
	case cond.Args[0] == then && cond.Args[1] == otherwise:
		op = ssa.OpFMin
	case cond.Args[0] == otherwise && cond.Args[1] == then:
		op = ssa.OpFMax
	default:
		return operand{}, false
	}
	return s.op(v.Type, floatNames[op]+floatSuffix(v.Type), s.reg(otherwise).orMemory(), s.reg(then)), true
}

func isFloatCompare(v *ssa.Value) bool { return v.Op.Has(ssa.Compares) && v.Args[0].Type.IsFloat() }

// floatMask computes the compare v, or its negation, as a mask.
func (s *selector) floatMask(v *ssa.Value, negated bool) operand {
	predicate := floatPredicates[v.Op]
	if negated {
		predicate |= predicateNot
	}
	return s.compareFloats(v.Args[0].Type, predicate, s.reg(v.Args[0]), s.compared(v, v.Args[1]))
}

func (s *selector) compareFloats(t ssa.Type, predicate int64, a, b operand) operand {
	return s.op(s.maskFor(t), "VCMP"+floatSuffix(t), imm(predicate), b.orMemory(), a)
}
