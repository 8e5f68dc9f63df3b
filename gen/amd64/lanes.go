package amd64

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// lanesOp selects the operations that are neither arithmetic nor accesses.
func (s *selector) lanesOp(v *ssa.Value) operand {
	switch v.Op {
	case ssa.OpSplat:
		return s.splat(v.Type, v.Args[0])
	case ssa.OpPack:
		return s.pack(v)
	case ssa.OpLane:
		return s.lane(v)
	case ssa.OpHalf:
		return s.half(v)
	case ssa.OpConcat:
		return s.concat(v)
	case ssa.OpPermute:
		return s.permute(v)
	case ssa.OpMix:
		return s.mix(v)
	case ssa.OpMaskBits:
		return s.maskBits(v)
	case ssa.OpBitsMask:
		return s.bitsMask(v)
	case ssa.OpLowBits:
		return s.op(ssa.I32, "BZHIL", s.reg(v.Args[1]), s.arg(v.Args[0]).orMemory())
	case ssa.OpFirstBit:
		return s.op(ssa.I32, "TZCNTL", s.arg(v.Args[0]).orMemory())
	case ssa.OpSpend:
		if s.isBranchOn(v) {
			return operand{}
		}
		spent := s.materialise(spend(v))
		s.last().Stays = true
		return spent
	case ssa.OpCallOut:
		s.effect()
		s.instructions[s.last().Code].callOut = int(v.Int) + 1
		return operand{}
	}
	panic(unsupported(v))
}

// withoutBitcast returns a value with the same bits as v, in whichever class of register they are first.
func withoutBitcast(v *ssa.Value) *ssa.Value {
	if v.Op == ssa.OpBitcast {
		return v.Args[0]
	}
	return v
}

func (s *selector) splat(t ssa.Type, x *ssa.Value) operand {
	switch x = withoutBitcast(x); x.Op {
	case ssa.OpConst, ssa.OpUndef:
		return s.constant(t, uint64(x.Int))
	case ssa.OpSetting:
		return s.splatSetting(t, x.Int)
	}
	return s.broadcast(t, s.arg(x))
}

func (s *selector) broadcast(t ssa.Type, x operand) operand {
	if x.value.Class == vector {
		return s.op(t, broadcastName(t), x.orMemory())
	}
	return s.define(t, line{broadcast, broadcastName(t), "VMOV" + laneSuffix(t), []operand{x.orMemory(), result}})
}

func (s *selector) pack(v *ssa.Value) operand {
	var halves []operand
	for lanes := range slices.Chunk(v.Args, xmm/v.Type.Size()) {
		halves = append(halves, s.packHalf(v.Type.Scalar(), lanes))
	}
	if len(halves) == 1 {
		return halves[0]
	}
	return s.join(v.Type, halves[0], halves[1])
}

func (s *selector) packHalf(t ssa.Type, lanes []*ssa.Value) (packed operand) {
	for i, lane := range lanes {
		lane = withoutBitcast(lane)
		x := s.arg(lane)
		inVector := x.value.Class == vector && x.address == nil
		switch {
		case i == 0 && inVector:
			packed = x.sized(xmm)
		case i == 0:
			packed = s.op(i32x4, "VMOV"+laneSuffix(t), x.orMemory())
		case lane.Op == ssa.OpUndef:
		case inVector && t.Size() == 8:
			packed = s.op(i32x4, "VMOVLHPS", x, packed)
		case t.Size() == 4 && x.value.Class == vector:
			packed = s.op(i32x4, "VINSERTPS", imm(int64(i)<<4), x.orMemory(), packed)
		default:
			packed = s.op(i32x4, "VPINSR"+laneSuffix(t), imm(int64(i)), x.orMemory(), packed)
		}
	}
	return packed
}

// join returns the vector whose halves are low and high.
func (s *selector) join(t ssa.Type, low, high operand) operand {
	return s.op(t, "VINSERTF128", imm(1), high.orMemory(), low.sized(ymm))
}

func (s *selector) upper(x operand) operand {
	return s.share("upper", x, operand{}, func() operand { return s.op(i32x4, "VEXTRACTF128", imm(1), x.held()) })
}

// halfWithLane returns the half of a vector that holds the OpLane v, and the index in that half.
func (s *selector) halfWithLane(v *ssa.Value) (half operand, i int64) {
	x, perHalf := s.reg(v.Args[0]), int64(xmm/v.Type.Size())
	if v.Int >= perHalf {
		return s.upper(x), v.Int - perHalf
	}
	return x.sized(xmm), v.Int
}

func (s *selector) lane(v *ssa.Value) operand {
	t := v.Type
	switch x := v.Args[0]; x.Op {
	case ssa.OpSplat:
		return s.reg(x.Args[0])
	case ssa.OpPack:
		return s.reg(x.Args[v.Int])
	}
	half, i := s.halfWithLane(v)
	switch {
	case i == 0 && t.IsFloat():
		return half.sized(word)
	case i == 0:
		return s.op(t, "VMOV"+laneSuffix(t), half)
	case t.IsFloat():
		return s.op(t, "VPERMIL"+floatSuffix(t.Vector(1)), imm(i), half.orMemory())
	}
	return s.op(t, "VPEXTR"+laneSuffix(t), imm(i), half)
}

func (s *selector) half(v *ssa.Value) operand {
	whole := v.Args[0]
	take := func(x operand) operand {
		if v.Int == 0 {
			return x.sized(xmm)
		}
		return s.upper(x)
	}
	switch {
	case whole.Op == ssa.OpConcat && whole.Block == s.source:
		return s.reg(whole.Args[v.Int])
	case v.Type.Scalar() == ssa.Pred:
		mask := s.cheaper(whole)
		return s.settle(v, polarised{s.op(v.Type, "VPMOVSXDQ", take(mask.operand).orMemory()), mask.inverted})
	}
	return take(s.reg(whole))
}

func (s *selector) concat(v *ssa.Value) operand {
	low, high := v.Args[0], v.Args[1]
	switch {
	case v.Type.Scalar() == ssa.Pred && s.inverses[low.ID].exists() && s.inverses[high.ID].exists():
		return s.settle(v, polarised{s.truncatePair(v.Type, s.inverses[low.ID], s.inverses[high.ID]), true})
	case v.Type.Scalar() == ssa.Pred:
		return s.truncatePair(v.Type, s.reg(low), s.reg(high))
	case low.Op == ssa.OpTrunc && high.Op == ssa.OpTrunc && s.isPrivate(low) && s.isPrivate(high):
		return s.truncatePair(v.Type, s.reg(low.Args[0]), s.reg(high.Args[0]))
	}
	return s.join(v.Type, s.reg(low), s.arg(high))
}
