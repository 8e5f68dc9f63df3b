package arm64

import (
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/gen/backend"
	"github.com/ptxgo/ptxgo/gen/regalloc"
)

// floatingKey identifies a floating value.
type floatingKey struct {
	op    ssa.Op
	t     ssa.Type
	n     int64
	bytes backend.Bytes
}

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

func (s *selector) float(o floatingKey, lines ...line) operand {
	if !s.floating[o].exists() {
		s.floating[o] = s.newValue(o.t, regalloc.Floating)
		s.remats[s.floating[o].value] = lines
	}
	return s.floating[o]
}

// constant returns the constant of type t with the given lanes, repeated to fill it.
func (s *selector) constant(t ssa.Type, lanes ...uint64) operand {
	if classOf(t) == general {
		return s.float(floatingKey{op: ssa.OpConst, t: ssa.I64, n: int64(lanes[0])}, asm("MOVD", imm(int64(lanes[0])), result))
	}
	if t.IsMask() {
		lanes = backend.MaskLanes(lanes)
	}
	return s.table(laneSize(t), lanes...)
}

// table returns the vector whose lanes, of size bytes each, repeat those given.
func (s *selector) table(size int, lanes ...uint64) operand {
	b := backend.BytesOf(quad, size, lanes...)
	load := asm("FMOVQ", operand{kind: pooled, text: string(b)}, result)
	if b.IsAll(b[0]) {
		load = asm("VMOVI", imm(int64(b[0])), result.as(b16))
	}
	return s.float(floatingKey{op: ssa.OpConst, t: words, bytes: b}, load)
}

// setting returns a setting, in every lane if t is a vector.
func (s *selector) setting(t ssa.Type, offset int64) operand {
	lines := []line{asm(loadName(classOf(t), t.Size()), at(fixed(frameReg), offset), result)}
	if t.IsVector() {
		lines = append(lines, asm("VDUP", result.lane(t.Size(), 0), result.as(lanesOf(t))))
	}
	return s.float(floatingKey{op: ssa.OpSetting, t: t, n: offset}, lines...)
}

func (s *selector) frameAddress(offset int64) operand {
	return s.float(floatingKey{op: ssa.OpFrame, t: ssa.I64, n: offset}, asm("ADD", imm(offset), fixed(frameReg), result))
}
