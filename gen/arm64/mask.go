package arm64

// This file selects compares, bitwise operations and blends of vectors. The machine sometimes computes the
// complement of what is asked for, and most users can take that as well, so a complement is made only if one cannot.

import "github.com/ptxgo/ptxgo/compiler/ssa"

// polarised is a vector, or its complement if inverted is set.
type polarised struct {
	operand
	inverted bool
}

func (p polarised) not() polarised { return polarised{p.operand, !p.inverted} }

// cheaper returns v or its complement, whichever takes fewer instructions.
func (s *selector) cheaper(v *ssa.Value) polarised {
	if inverse := s.inverses[v.ID]; inverse.exists() {
		return polarised{inverse, true}
	}
	return polarised{s.reg(v), false}
}

// settle returns v, given p, and offers p to v's users.
func (s *selector) settle(v *ssa.Value, p polarised) operand {
	if !p.inverted {
		return p.operand
	}
	s.inverses[v.ID] = p.operand
	return s.lanewise("VNOT", b16, p.operand)
}

// In Go's order of operands, these say whether the first is equal to, less than, or at most the second.
var compareNames = map[ssa.Op]string{
	ssa.OpEq: "VCMEQ", ssa.OpNe: "VCMEQ", ssa.OpLtS: "VCMGT", ssa.OpLeS: "VCMGE", ssa.OpLtU: "VCMHI", ssa.OpLeU: "VCMHS",
	ssa.OpFEq: "VFCMEQ", ssa.OpFLt: "VFCMGT", ssa.OpFLe: "VFCMGE",
}

func (s *selector) vectorCompare(v *ssa.Value) operand {
	a, b, lanes := v.Args[0], v.Args[1], lanesOf(v.Type)
	switch {
	case v.Op == ssa.OpFUnordered:
		isNumber := func(x *ssa.Value) operand { return s.lanewise("VFCMEQ", lanes, s.reg(x), s.reg(x)) }
		if a == b {
			return s.settle(v, polarised{isNumber(a), true})
		}
		return s.settle(v, polarised{s.binary("VAND", b16, isNumber(a), isNumber(b)), true})
	case (v.Op == ssa.OpEq || v.Op == ssa.OpNe) && b.IsConst(0) && a.Op == ssa.OpAnd && s.IsPrivate(a):
		return s.settle(v, polarised{s.binary("VCMTST", lanes, s.reg(a.Args[0]), s.reg(a.Args[1])), v.Op == ssa.OpEq})
	}
	return s.settle(v, polarised{s.lanewise(compareNames[v.Op], lanes, s.reg(a), s.reg(b)), v.Op == ssa.OpNe})
}

func (s *selector) vectorBitwise(v *ssa.Value) operand {
	a, b := s.cheaper(v.Args[0]), s.cheaper(v.Args[1])
	switch v.Op {
	case ssa.OpAnd:
		return s.settle(v, s.and(a, b))
	case ssa.OpOr:
		return s.settle(v, s.or(a, b))
	}
	if mask, then, otherwise, ok := s.bitSelect(v); ok {
		return s.bitwiseBlend(mask, then, otherwise)
	}
	return s.settle(v, polarised{s.binary("VEOR", b16, a.operand, b.operand), a.inverted != b.inverted})
}

// bitSelect matches the OpXor in (then ^ otherwise) & mask ^ otherwise.
func (s *selector) bitSelect(v *ssa.Value) (mask polarised, then, otherwise operand, ok bool) {
	for i, and := range v.Args {
		if and.Op != ssa.OpAnd || !s.IsPrivate(and) {
			continue
		}
		for j, xor := range and.Args {
			for k := 0; xor.Op == ssa.OpXor && k < 2; k++ {
				if xor.Args[k] == v.Args[1-i] {
					return s.cheaper(and.Args[1-j]), s.reg(xor.Args[1-k]), s.reg(xor.Args[k]), true
				}
			}
		}
	}
	return mask, then, otherwise, false
}

func (s *selector) and(a, b polarised) polarised {
	switch {
	case a.inverted && b.inverted:
		return polarised{s.binary("VORR", b16, a.operand, b.operand), true}
	case a.inverted:
		return s.and(b, a)
	case b.inverted:
		return polarised{s.binary("VBIC", b16, a.operand, b.operand), false}
	}
	return polarised{s.binary("VAND", b16, a.operand, b.operand), false}
}

func (s *selector) or(a, b polarised) polarised {
	switch {
	case a.inverted == b.inverted:
		return s.and(a.not(), b.not()).not()
	case a.inverted:
		a, b = b, a
	}
	return polarised{s.binary("VORN", b16, a.operand, b.operand), false}
}

// blend selects an OpSelect of vectors.
func (s *selector) blend(v *ssa.Value) operand {
	mask, then, otherwise := s.blendMask(v.Args[0], v.Type), v.Args[1], v.Args[2]
	for range 2 {
		switch {
		case otherwise.IsConst(0) && then.IsConst(-1):
			return s.settle(v, mask)
		case otherwise.IsConst(0):
			return s.and(mask, polarised{s.reg(then), false}).operand
		case then.Op == ssa.OpAdd && then.Args[0] == otherwise && then.Args[1].IsConst(1) && !mask.inverted:
			return s.binary("VSUB", lanesOf(v.Type), s.reg(otherwise), mask.operand)
		}
		mask, then, otherwise = mask.not(), otherwise, then
	}
	return s.bitwiseBlend(mask, s.reg(then), s.reg(otherwise))
}

func (s *selector) bitwiseBlend(mask polarised, then, otherwise operand) operand {
	if mask.inverted {
		then, otherwise = otherwise, then
	}
	return s.define(words, line{form: blend, args: arranged(b16, []operand{mask.overwritten(), then.overwritten(), otherwise.overwritten(), result})})
}

// blendMask returns cond as a mask for arms of type t.
func (s *selector) blendMask(cond *ssa.Value, t ssa.Type) polarised {
	if !cond.Type.IsVector() {
		pred := s.reg(cond)
		return polarised{s.share("mask", pred, 0, func() operand { return s.broadcast(words, s.op(ssa.I32, "NEGW", pred)) }), false}
	}
	mask := s.cheaper(cond)
	if laneSize(t) < laneSize(cond.Type) {
		mask.operand = s.resize("VXTN", d2, s2, mask.operand)
	}
	return mask
}
