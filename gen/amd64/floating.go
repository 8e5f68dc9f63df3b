package amd64

import (
	"math"
	"strconv"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/gen/backend"
	"github.com/ptxgo/ptxgo/gen/regalloc"
)

// floatingValue returns an operand that the allocator makes again wherever it needs it.
func (s *selector) floatingValue(v *ssa.Value) operand {
	switch v.Op {
	case ssa.OpConst, ssa.OpUndef:
		if pattern, ok := v.Aux.(*ssa.Pattern); ok {
			return s.constant(v.Type, pattern.Lanes...)
		}
		return s.constant(v.Type, uint64(v.Int))
	case ssa.OpSetting:
		return s.setting(v.Type, v.Int)
	case ssa.OpFrame:
		return s.frameAddress(0)
	}
	panic(unsupported(v))
}

func (s *selector) float(o remat) operand {
	v := s.floating[o]
	if v == nil {
		v = s.NewValue(o.class, o.size, o.kind)
		s.floating[o], s.remats[v] = v, o
	}
	return operand{value: v}.sized(o.size)
}

// constant returns the constant of type t with the given lanes, repeated to fill it.
func (s *selector) constant(t ssa.Type, lanes ...uint64) operand {
	if s.classOf(t) == general {
		o := remat{load: "MOVQ", from: imm(int64(lanes[0])).text, size: word, class: general, kind: regalloc.Floating}
		if lanes[0] <= math.MaxUint32 {
			o.load = "MOVL"
		}
		return s.float(o)
	}
	if s.classOf(t) == s.mask {
		var bits uint64
		for i := range t.Lanes() {
			bits |= lanes[i%len(lanes)] << i
		}
		return s.float(remat{load: "KMOVD", bytes: backend.BytesOf(word, word, bits), size: word, class: s.mask, kind: regalloc.Floating})
	}
	if t.Scalar() == ssa.Pred {
		lanes = backend.MaskLanes(lanes)
	}
	return s.pooled(max(s.sizeOf(t), xmm), laneSize(t), lanes)
}

// pooled returns a vector of size bytes, from lanes of each bytes.
func (s *selector) pooled(size, each int, lanes []uint64) operand {
	b := backend.BytesOf(max(size, ymm), each, lanes...)
	if size == zmm && b[word:] == b[:zmm-word] { // the linker would not keep the whole within a cache line
		return s.float(remat{load: "VBROADCASTSD", bytes: b[:word], size: size, class: s.vector, kind: regalloc.Floating})
	}
	return s.float(remat{load: "VMOVUPS", bytes: b, size: size, class: s.vector, kind: regalloc.Addressable})
}

// byteTable returns a vector of bytes, repeated to fill it.
func (s *selector) byteTable(size int, bytes ...uint64) operand {
	return s.pooled(size, 1, bytes)
}

func frameOffset(offset int64) string { return strconv.FormatInt(offset, 10) + "(" + frameReg + ")" }

func (s *selector) setting(t ssa.Type, offset int64) operand {
	return s.float(remat{load: moveName(t), from: frameOffset(offset), size: word, class: s.classOf(t), kind: regalloc.Addressable})
}

// widenedSetting returns an I32 setting as an I64, which an instruction cannot read from memory.
func (s *selector) widenedSetting(load string, offset int64) operand {
	return s.float(remat{load: load, from: frameOffset(offset), size: word, class: general, kind: regalloc.Floating})
}

func (s *selector) splatSetting(t ssa.Type, offset int64) operand {
	return s.float(remat{load: broadcastName(t), from: frameOffset(offset), size: s.sizeOf(t), class: s.vector, kind: regalloc.Floating})
}

func (s *selector) frameAddress(offset int64) operand {
	return s.float(remat{load: "LEAQ", from: frameOffset(offset), size: word, class: general, kind: regalloc.Floating})
}

// moveName returns the instruction that loads or stores exactly the bytes of t.
func moveName(t ssa.Type) string {
	switch {
	case t.IsVector():
		return "VMOVUPS"
	case t.IsFloat():
		return "VMOV" + floatSuffix(t)
	}
	return "MOV" + generalSuffix(t)
}

func broadcastName(t ssa.Type) string {
	if t.IsFloat() && t != ssa.F64.Vector(2) {
		return bySize(t, "VBROADCASTSS", "VBROADCASTSD")
	}
	return "VPBROADCAST" + laneSuffix(t)
}

// immediate returns v as the signed number that an instruction of v's width would take, if it is one.
func immediate(v *ssa.Value) (int64, bool) {
	bits, ok := v.Const()
	if v.Type == ssa.Pred {
		return int64(bits), ok
	}
	n := v.Type.Signed(bits)
	return n, ok && fitsImmediate(n)
}

func fitsImmediate(n int64) bool { return n == int64(int32(n)) }

func (o remat) unaddressable() remat {
	o.kind = regalloc.Floating
	return o
}
