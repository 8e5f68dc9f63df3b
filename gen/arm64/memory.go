package arm64

import (
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/gen/backend"
	"github.com/ptxgo/ptxgo/gen/regalloc"
	"github.com/ptxgo/ptxgo/runtime/callout"
)

// Moves by their size in bytes. As loads, those of general registers extend the sign unless a U follows.
var (
	generalMoves = map[int]string{1: "MOVB", 2: "MOVH", 4: "MOVW", 8: "MOVD"}
	vectorMoves  = map[int]string{4: "FMOVS", 8: "FMOVD", quad: "FMOVQ"}
)

func storeName(class *regalloc.Class, size int) string {
	if class == general {
		return generalMoves[size]
	}
	return vectorMoves[size]
}

// loadName returns the load that clears the rest of the register.
func loadName(class *regalloc.Class, size int) string {
	if class == general && size < word {
		return generalMoves[size] + "U"
	}
	return storeName(class, size)
}

// access selects the operations that touch memory.
func (s *selector) access(v *ssa.Value) operand {
	switch v.Op {
	case ssa.OpHostLoad:
		return s.load(v)
	case ssa.OpHostAtomic:
		return s.atomic(v)
	case ssa.OpHostStore:
		s.effect(s.store(v))
	case ssa.OpPrefetch:
		place := s.offsetFrom(s.arg(v.Args[0]), v.Int&^(word-1), word)
		if place.address.offset < 0 {
			place = s.pointer(v)
		}
		hint := "PLDL1KEEP"
		if v.Aux == (ssa.Distant{}) {
			hint = "PLDL2KEEP"
		}
		s.effect(asm("PRFM", place, fixed(hint)))
	case ssa.OpFlushMode:
		s.effect(asm("MOVD", imm(v.Int*callout.FlushFPCR), fixed(newReg)), asm("MSR", fixed(newReg), fixed("FPCR")))
	case ssa.OpFence:
		s.fence(v.Aux.(ssa.Ordering))
	default:
		panic(unsupported(v))
	}
	return operand{}
}

func (s *selector) load(v *ssa.Value) operand {
	t, elem := v.Type, v.Aux.(ssa.Elem)
	size := elem.Size()
	if !t.IsVector() {
		if elem.IsSigned() && size < t.Size() {
			return s.op(t, "MOVWU", s.op(t, generalMoves[size], s.address(v, size)))
		}
		return s.op(t, loadName(classOf(t), size), s.address(v, size))
	}
	x, extend := s.loadBytes(v, size*t.Lanes()), "VUXTL"
	if elem.IsSigned() {
		extend = "VSXTL"
	}
	if size == 1 {
		x = s.resize(extend, b8, h8, x)
	}
	if size <= 2 {
		x = s.resize(extend, h4, s4, x)
	}
	return x
}

// loadBytes reads so many bytes from the address of v into the low end of a vector.
func (s *selector) loadBytes(v *ssa.Value, size int) operand {
	if size < 4 {
		return s.op(words, "FMOVS", s.op(ssa.I32, loadName(general, size), s.address(v, size)))
	}
	return s.op(words, vectorMoves[size], s.address(v, size))
}

// canRetype reports whether v is a load that may be done here, into any kind of register.
func (s *selector) canRetype(v *ssa.Value) bool {
	return s.CanFold(v) && v.Aux.(ssa.Elem).Size() == v.Type.Size()
}

func (s *selector) store(v *ssa.Value) line {
	x, size := v.Args[1], v.Aux.(ssa.Elem).Size()
	if size == x.Type.Size() {
		x = backend.WithoutBitcast(x)
	}
	from, class, bytes, lane := s.orZero(x), classOf(x.Type), size*max(x.Type.Lanes(), 1), int64(0)
	switch {
	case x.Op == ssa.OpLane && s.IsPrivate(x):
		from, class, lane = s.reg(x.Args[0]), vector, x.Int*int64(x.Type.Size()/size)
	case x.Type.IsVector() && size < x.Type.Size():
		from = s.narrowed(x, size)
	}
	if class == vector && (lane > 0 || bytes < 4) {
		return asm("VST1", from.lane(bytes, lane), s.pointer(v))
	}
	return asm(storeName(class, bytes), from, s.address(v, bytes))
}

// address returns the operand for an access v of size bytes, which is at its first operand plus its Int.
func (s *selector) address(v *ssa.Value, size int) operand {
	base, index, count, ok := s.indexed(v.Args[0])
	if ok && v.Int == 0 && size < quad && (count == 0 || 1<<count == size) {
		return operand{kind: memory, address: &address{base: base, index: index.shifted("<<", count)}}
	}
	return s.offsetFrom(s.arg(v.Args[0]), v.Int, size)
}

// indexed matches an address that is base + index<<count, and serves nothing else.
func (s *selector) indexed(sum *ssa.Value) (base, index operand, count int64, ok bool) {
	if sum.Op != ssa.OpAdd || !s.IsPrivate(sum) || sum.Args[1].Op == ssa.OpConst {
		return base, index, 0, false
	}
	a, b := sum.Args[0], sum.Args[1]
	if _, count := leftShift(a); count > 0 || b.Op == ssa.OpFrame {
		a, b = b, a
	}
	if s.IsPrivate(b) {
		b, count = leftShift(b)
	}
	return s.arg(a), s.reg(b), count, b.Op != ssa.OpMul || !s.IsPrivate(b)
}

// offsetFrom leaves to the access as much of an offset as it can encode. Neighbouring accesses share the rest.
func (s *selector) offsetFrom(base operand, offset int64, size int) operand {
	const unscaled, scaled = 256, 4096
	near := offset & (unscaled - 1)
	switch aligned := offset%int64(size) == 0; {
	case -unscaled <= offset && offset < unscaled, aligned && 0 <= offset && offset < scaled*int64(size):
		near = offset
	case aligned:
		near = offset & (scaled - 1)
	}
	return at(s.displaced(base, offset-near), near)
}

func (s *selector) displaced(base operand, offset int64) operand {
	if offset == 0 {
		return base
	}
	return s.share("displaced", base, offset, func() operand { return s.addConstant(ssa.I64, base, offset) })
}

// pointer is address for an instruction that takes only a register. The lanes of a gather share the sum of its base and offset.
func (s *selector) pointer(v *ssa.Value) operand {
	if base, index, count, ok := s.indexed(v.Args[0]); ok {
		return at(s.op(ssa.I64, "ADD", index.shifted("<<", count), s.displaced(base, v.Int)), 0)
	}
	return at(s.displaced(s.arg(v.Args[0]), v.Int), 0)
}
