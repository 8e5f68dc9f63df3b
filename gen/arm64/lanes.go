package arm64

import (
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/gen/backend"
	"github.com/ptxgo/ptxgo/gen/regalloc"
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
	case ssa.OpShuffleVector:
		return s.shuffle(v)
	case ssa.OpMaskBits:
		return s.maskBits(s.maskParts(v))
	case ssa.OpBitsMask:
		return s.bitsMask(v)
	case ssa.OpLowBits:
		return s.lowBits(s.reg(v.Args[0]), s.reg(v.Args[1]))
	case ssa.OpFirstBit:
		return s.op(ssa.I32, "CLZW", s.op(ssa.I32, "RBITW", s.reg(v.Args[0])))
	case ssa.OpSpend:
		if s.IsBranchOn(v) {
			return operand{}
		}
		spent := s.materialise(spend(v))
		s.Last().SideEffect = true
		return spent
	case ssa.OpCallOut:
		s.CallOut(v, func() *regalloc.Instr { return s.emit(nil) }, s.hold)
		return operand{}
	case ssa.OpCallOutResult:
		defined := s.define(v.Type)
		s.CallOutResult(v, s.Last())
		return defined
	}
	panic(unsupported(v))
}

// hold returns v, or a copy of it if it floats.
func (s *selector) hold(v *ssa.Value) *regalloc.Value {
	x := s.reg(v)
	if x.value.Kind != regalloc.Computed {
		x = s.define(v.Type, registerMove(x))
	}
	return x.value
}

// laneHolding returns a register that holds the scalar v, and if that is a vector, the lane.
func (s *selector) laneHolding(v *ssa.Value) (operand, int64) {
	if v.Op == ssa.OpLane && s.IsLocal(v) {
		return s.reg(v.Args[0]), v.Int
	}
	return s.reg(v), 0
}

// element returns the scalar v as the source of a move into lanes.
func (s *selector) element(v *ssa.Value) operand {
	x, i := s.laneHolding(backend.WithoutBitcast(v))
	if x.value.Class == general {
		return x
	}
	return x.lane(v.Type.Size(), i)
}

func (s *selector) splat(t ssa.Type, x *ssa.Value) operand {
	switch x = backend.WithoutBitcast(x); x.Op {
	case ssa.OpConst, ssa.OpUndef:
		return s.constant(t, uint64(x.Int))
	case ssa.OpSetting:
		return s.setting(t, x.Int)
	}
	return s.broadcast(t, s.element(x))
}

// broadcast takes a general register or a lane.
func (s *selector) broadcast(t ssa.Type, x operand) operand {
	return s.define(t, asm("VDUP", x, result.as(lanesOf(t))))
}

func (s *selector) pack(v *ssa.Value) (packed operand) {
	size := v.Type.Size()
	for i, x := range v.Args {
		switch to := packed.lane(size, int64(i)).overwritten(); {
		case i == 0 && s.canRetype(x):
			packed = s.loadBytes(x, size)
		case i == 0:
			packed = s.broadcast(v.Type, s.element(x))
		case s.canRetype(x):
			packed = s.define(v.Type, asm("VLD1", s.pointer(x), to))
		case x.Op != ssa.OpUndef:
			packed = s.define(v.Type, asm("VMOV", s.element(x), to))
		}
	}
	return packed
}

func (s *selector) lane(v *ssa.Value) operand {
	switch t, x := v.Type, s.reg(v.Args[0]); {
	case !t.IsFloat():
		return s.op(t, "VMOV", x.lane(t.Size(), v.Int))
	case v.Int == 0:
		return x
	default:
		return s.broadcast(t.Vector(quad/t.Size()), x.lane(t.Size(), v.Int))
	}
}

func (s *selector) half(v *ssa.Value) operand {
	switch whole := v.Args[0]; {
	case v.Type.IsMask():
		mask := s.cheaper(whole)
		return s.settle(v, polarised{s.binary([...]string{"VZIP1", "VZIP2"}[v.Int], s4, mask.operand, mask.operand), mask.inverted})
	case whole.Type.Lanes()*whole.Type.Size() != quad:
		panic(unsupported(v))
	case v.Int == 0:
		return s.reg(whole)
	default:
		return s.broadcast(longs, s.reg(whole).lane(word, 1))
	}
}

func (s *selector) concat(v *ssa.Value) operand {
	switch low, high := v.Args[0], v.Args[1]; {
	case v.Type.IsMask() && s.cheaper(low).inverted && s.cheaper(high).inverted:
		return s.settle(v, polarised{s.binary("VUZP1", s4, s.inverses[low.ID], s.inverses[high.ID]), true})
	case v.Type.IsMask():
		return s.binary("VUZP1", s4, s.reg(low), s.reg(high))
	case v.Type.Lanes()*v.Type.Size() != quad:
		panic(unsupported(v))
	case low.Op == ssa.OpTrunc && high.Op == ssa.OpTrunc && s.IsPrivate(low) && s.IsPrivate(high):
		return s.binary("VUZP1", s4, s.reg(low.Args[0]), s.reg(high.Args[0]))
	case high.Op == ssa.OpFTrunc && s.IsPrivate(high):
		return s.define(v.Type, asm("VFCVTN2", s.reg(high.Args[0]).as(d2), s.reg(low).as(s4).overwritten()))
	default:
		return s.binary("VZIP1", d2, s.reg(low), s.reg(high))
	}
}
