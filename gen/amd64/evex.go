package amd64

import (
	"strconv"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/gen/backend"
	"github.com/ptxgo/ptxgo/gen/regalloc"
)

// This file selects what AVX-512 does with its mask registers. Bits of one beyond its lanes may hold anything.

// withMaskRegisters selects v if it makes or moves a mask, or reaches memory under one.
func (s *selector) withMaskRegisters(v *ssa.Value) (_ operand, ok bool) {
	switch {
	case v.Op == ssa.OpMaskBits:
		return s.maskBits(v, maskMoves[v.Args[0].Type.Lanes()]), true
	case v.Op == ssa.OpHostLoadMasked:
		return s.op(v.Type, loadName(v)+".Z", at(s.address(v)), s.reg(v.Args[1])), true
	case v.Op == ssa.OpHostStoreMasked:
		s.effect(s.maskedStore(v))
		return operand{}, true
	case v.Op == ssa.OpHostScatter:
		s.scatter(v)
		return operand{}, true
	case !v.Type.IsMask():
		return operand{}, false
	case v.Op.Has(ssa.Compares):
		return s.compareMask(v, false), true
	}
	switch v.Op {
	case ssa.OpBitsMask:
		return s.shiftMask(s.maskOf(s.reg(v.Args[0])), v.Int), true
	case ssa.OpHalf:
		mask := s.cheaper(v.Args[0])
		return s.recordInverse(v, maybeInverted{s.shiftMask(mask.operand, v.Int*int64(v.Type.Lanes())), mask.inverted}), true
	case ssa.OpConcat:
		return s.op(v.Type, "KUNPCKBW", s.reg(v.Args[0]), s.reg(v.Args[1])), true
	case ssa.OpSelect:
		mask := s.blendMask(v.Args[0], v.Type)
		then, otherwise := s.and(v.Type, mask, s.cheaper(v.Args[1])), s.and(v.Type, mask.not(), s.cheaper(v.Args[2]))
		return s.recordInverse(v, s.and(v.Type, then.not(), otherwise.not()).not()), true
	}
	return operand{}, false
}

var anyMask = ssa.Pred.Vector(32)

// maskOf moves a set of lanes to a mask register.
func (s *selector) maskOf(bits operand) operand {
	return s.share("lanes", bits, operand{}, func() operand { return s.op(anyMask, "KMOVD", bits.orMemory()) })
}

func (s *selector) shiftMask(mask operand, lanes int64) operand {
	if lanes == 0 {
		return mask
	}
	return s.share("from "+strconv.FormatInt(lanes, 10), mask, operand{}, func() operand { return s.op(anyMask, "KSHIFTRD", imm(lanes), mask) })
}

var maskMoves = map[int]string{8: "KMOVB", 16: "KMOVW"}

// The predicates of VPCMP, which are negated as those of VCMPPS are.
var integerPredicates = map[ssa.Op]int64{
	ssa.OpEq: predicateEqual, ssa.OpNe: predicateEqual | predicateNot,
	ssa.OpLtS: predicateLess, ssa.OpLtU: predicateLess, ssa.OpLeS: predicateAtMost, ssa.OpLeU: predicateAtMost,
}

// compareMask computes the compare v, or its negation, as a mask.
func (s *selector) compareMask(v *ssa.Value, negated bool) operand {
	a, b := backend.ConstantLast(v)
	if a.Type.IsFloat() {
		return s.floatMask(v, negated)
	}
	predicate, suffix := integerPredicates[v.Op], laneSuffix(a.Type)
	if negated {
		predicate ^= predicateNot
	}
	switch {
	case predicate&^predicateNot == predicateEqual && b.IsConst(0) && a.Op == ssa.OpAnd && s.IsPrivate(a):
		name := "VPTESTM"
		if predicate == predicateEqual {
			name = "VPTESTNM"
		}
		return s.commutative(v.Type, name+suffix, s.reg(a.Args[0]), s.reg(a.Args[1]))
	case v.Op == ssa.OpLtU || v.Op == ssa.OpLeU:
		suffix = "U" + suffix
	}
	return s.op(v.Type, "VPCMP"+suffix, imm(predicate), s.compared(v, b).orMemory(), s.reg(a))
}

// merge selects an OpSelect whose arms are in vector registers.
func (s *selector) merge(v *ssa.Value) operand {
	t, mask, then, otherwise := v.Type, s.blendMask(v.Args[0], v.Type), v.Args[1], v.Args[2]
	if mask.inverted {
		then, otherwise = otherwise, then
	}
	suffix := bySize(t, "PS", "PD")
	switch {
	case otherwise.IsConst(0):
		return s.op(t, "VMOVU"+suffix+".Z", s.arg(then).orWholeMemory(), mask.operand)
	case t.IsVector() && maskedNames[then.Op] != "" && then.Rounding() == ssa.Nearest && s.IsPrivate(then) && then.Args[0] == otherwise:
		name := maskedNames[then.Op] + laneSuffix(t)
		if t.IsFloat() {
			name = maskedNames[then.Op] + suffix
		}
		return s.inPlace(t, name, s.reg(otherwise), s.reg(then.Args[1]).orMemory(), s.reg(otherwise), mask.operand)
	}
	return s.op(t, "VBLENDM"+suffix, s.arg(then).orWholeMemory(), s.reg(otherwise), mask.operand)
}

// maskedNames holds the operations that are worth doing under a mask, in place of a blend.
var maskedNames = map[ssa.Op]string{ssa.OpAdd: "VPADD", ssa.OpSub: "VPSUB", ssa.OpFAdd: "VADD", ssa.OpFSub: "VSUB", ssa.OpFMul: "VMUL"}

func (s *selector) maskedStore(v *ssa.Value) line {
	x, name := v.Args[1], "VMOVU"+floatSuffix(v.Args[1].Type)
	if size := v.Aux.(ssa.Elem).Size(); size < x.Type.Size() {
		name = narrowingMoves[size]
	}
	return asm(name, s.reg(x), s.reg(v.Args[2]), at(s.address(v)))
}

// scatter gives the instruction a copy of its mask, which it destroys.
func (s *selector) scatter(v *ssa.Value) {
	const spare = regK1 + 6
	x, mask := v.Args[1], fixed(regName(spare, word))
	to := address{base: s.reg(v.Args[0]), index: s.reg(v.Args[3]), scale: v.Args[4].Int, offset: v.Int}
	s.effect(asm("KMOVW", s.reg(v.Args[2]), mask), asm("VSCATTERD"+floatSuffix(x.Type), s.reg(x), mask, at(to)))
	s.Last().Clobbers = regalloc.SetOf(spare)
}

// narrowingMoves holds the instructions that cut 32-bit lanes to so many bytes.
var narrowingMoves = map[int]string{1: "VPMOVDB", 2: "VPMOVDW"}
