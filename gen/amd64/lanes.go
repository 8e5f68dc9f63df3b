package amd64

import (
	"strconv"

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
		return s.pack(v.Type.Scalar(), v.Args)
	case ssa.OpLane:
		return s.lane(v)
	case ssa.OpHalf:
		return s.half(v)
	case ssa.OpConcat:
		return s.concat(v)
	case ssa.OpPermute:
		return s.permute(v)
	case ssa.OpPermuteTwo:
		return s.inPlace(v.Type, "VPERMT2PS", s.reg(v.Args[0]), s.arg(v.Args[1]).orMemory(), s.reg(v.Args[2]))
	case ssa.OpShuffleVector:
		return s.shuffleVector(v)
	case ssa.OpMaskBits:
		return s.maskBits(v, "VMOVMSK"+floatSuffix(v.Args[0].Type))
	case ssa.OpBitsMask:
		return s.bitsMask(v)
	case ssa.OpLowBits:
		return s.op(ssa.I32, "BZHIL", s.reg(v.Args[1]), s.arg(v.Args[0]).orMemory())
	case ssa.OpFirstBit:
		return s.op(ssa.I32, "TZCNTL", s.arg(v.Args[0]).orMemory())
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
		x = s.op(v.Type, s.registerMove(x.value.Class), x)
	}
	return x.value
}

func (s *selector) splat(t ssa.Type, x *ssa.Value) operand {
	switch x = backend.WithoutBitcast(x); x.Op {
	case ssa.OpConst, ssa.OpUndef:
		return s.constant(t, uint64(x.Int))
	case ssa.OpSetting:
		return s.splatSetting(t, x.Int)
	}
	return s.broadcast(t, s.arg(x))
}

func (s *selector) broadcast(t ssa.Type, x operand) operand {
	if x.value.Class == s.vector {
		return s.op(t, broadcastName(t), x.orMemory())
	}
	if s.evex() {
		return s.op(t, "VPBROADCAST"+laneSuffix(t), x.orMemory())
	}
	return s.define(t, line{form: broadcast, name: broadcastName(t), other: "VMOV" + laneSuffix(t), args: []operand{x.orMemory(), result}})
}

func (s *selector) pack(t ssa.Type, lanes []*ssa.Value) (packed operand) {
	if n := len(lanes); n*t.Size() > xmm {
		return s.join(t.Vector(n), s.pack(t, lanes[:n/2]), s.pack(t, lanes[n/2:]))
	}
	for i, lane := range lanes {
		lane = backend.WithoutBitcast(lane)
		x := s.arg(lane)
		inVector := x.value.Class == s.vector && x.address == nil
		switch {
		case i == 0 && inVector:
			packed = x.sized(xmm)
		case i == 0:
			packed = s.op(i32x4, "VMOV"+laneSuffix(t), x.orMemory())
		case lane.Op == ssa.OpUndef:
		case inVector && t.Size() == 8:
			packed = s.op(i32x4, "VMOVLHPS", x, packed)
		case t.Size() == 4 && x.value.Class == s.vector:
			packed = s.op(i32x4, "VINSERTPS", imm(int64(i)<<4), x.orMemory(), packed)
		default:
			packed = s.op(i32x4, "VPINSR"+laneSuffix(t), imm(int64(i)), x.orMemory(), packed)
		}
	}
	return packed
}

// The instructions that move so many bytes into a larger vector, and out of one.
var (
	inserts  = map[int]string{xmm: "VINSERTF128", ymm: "VINSERTF32X8"}
	extracts = map[int]string{xmm: "VEXTRACTF128", ymm: "VEXTRACTF32X8"}
)

// join returns the vector whose halves are low and high.
func (s *selector) join(t ssa.Type, low, high operand) operand {
	return s.op(t, inserts[s.sizeOf(t)/2], imm(1), high.orMemory(), low.sized(s.sizeOf(t)))
}

// part returns the i'th run of size bytes in x.
func (s *selector) part(x operand, size int, i int64) operand {
	if i == 0 {
		return x.sized(size)
	}
	return s.share("part "+strconv.Itoa(size)+" "+strconv.FormatInt(i, 10), x, operand{}, func() operand {
		return s.op(wordsIn(size), extracts[size], imm(i), x.held())
	})
}

// partWithLane returns the 16 bytes of a vector that hold the OpLane v, and the index in those.
func (s *selector) partWithLane(v *ssa.Value) (part operand, i int64) {
	perPart := int64(xmm / v.Type.Size())
	return s.part(s.reg(v.Args[0]), xmm, v.Int/perPart), v.Int % perPart
}

func (s *selector) lane(v *ssa.Value) operand {
	t := v.Type
	switch x := v.Args[0]; x.Op {
	case ssa.OpSplat:
		return s.reg(x.Args[0])
	case ssa.OpPack:
		return s.reg(x.Args[v.Int])
	}
	part, i := s.partWithLane(v)
	switch {
	case i == 0 && t.IsFloat():
		return part.sized(word)
	case i == 0:
		return s.op(t, "VMOV"+laneSuffix(t), part)
	case t.IsFloat():
		return s.op(t, "VPERMIL"+floatSuffix(t.Vector(1)), imm(i), part.orMemory())
	}
	return s.op(t, "VPEXTR"+laneSuffix(t), imm(i), part)
}

func (s *selector) half(v *ssa.Value) operand {
	whole := v.Args[0]
	switch {
	case whole.Op == ssa.OpConcat && s.IsLocal(whole):
		return s.reg(whole.Args[v.Int])
	case v.Type.Scalar() == ssa.Pred:
		mask := s.cheaper(whole)
		return s.recordInverse(v, maybeInverted{s.op(v.Type, "VPMOVSXDQ", s.part(mask.operand, xmm, v.Int).orMemory()), mask.inverted})
	}
	return s.part(s.reg(whole), s.sizeOf(v.Type), v.Int)
}

func (s *selector) concat(v *ssa.Value) operand {
	low, high := v.Args[0], v.Args[1]
	switch {
	case v.Type.Scalar() == ssa.Pred && s.inverses[low.ID].exists() && s.inverses[high.ID].exists():
		return s.recordInverse(v, maybeInverted{s.truncatePair(v.Type, s.inverses[low.ID], s.inverses[high.ID]), true})
	case v.Type.Scalar() == ssa.Pred:
		return s.truncatePair(v.Type, s.reg(low), s.reg(high))
	case low.Op == ssa.OpTrunc && high.Op == ssa.OpTrunc && s.IsPrivate(low) && s.IsPrivate(high):
		return s.truncatePair(v.Type, s.reg(low.Args[0]), s.reg(high.Args[0]))
	}
	return s.join(v.Type, s.reg(low), s.arg(high))
}
