package amd64

import (
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/gen/backend"
	"github.com/ptxgo/ptxgo/gen/regalloc"
	"github.com/ptxgo/ptxgo/runtime/callout"
)

// The loads that extend a narrow element, for a scalar and for a vector.
var extendingLoads = map[ssa.Elem][2]string{
	ssa.ElemU8:  {"MOVBLZX", "VPMOVZXBD"},
	ssa.ElemS8:  {"MOVBLSX", "VPMOVSXBD"},
	ssa.ElemU16: {"MOVWLZX", "VPMOVZXWD"},
	ssa.ElemS16: {"MOVWLSX", "VPMOVSXWD"},
}

// Stores by their size in bytes, from a general register and from a vector one.
var (
	generalStores = map[int]string{1: "MOVB", 2: "MOVW", 4: "MOVL", 8: "MOVQ"}
	vectorStores  = map[int]string{4: "VMOVSS", 8: "VMOVSD", xmm: "VMOVUPS", ymm: "VMOVUPS", zmm: "VMOVUPS"}
)

// access selects the operations that touch memory.
func (s *selector) access(v *ssa.Value) operand {
	switch v.Op {
	case ssa.OpHostLoad:
		return s.load(v)
	case ssa.OpHostLoadRepeated:
		return s.op(v.Type, "VBROADCASTF128", at(s.address(v)))
	case ssa.OpHostAtomic:
		return s.atomic(v)
	case ssa.OpHostStore:
		if update, ok := s.update(v); ok {
			s.effect(update)
			break
		}
		s.effect(s.store(v.Args[1], v.Aux.(ssa.Elem).Size(), at(s.address(v))))
	case ssa.OpHostStoreMasked:
		x := v.Args[1]
		s.effect(asm("VMASKMOV"+floatSuffix(x.Type), s.reg(x), s.fitMask(s.signMask(v.Args[2]), x.Type), at(s.address(v))))
	case ssa.OpPrefetch:
		name := "PREFETCHT0"
		if v.Aux == (ssa.Distant{}) {
			name = "PREFETCHT1"
		}
		s.effect(asm(name, at(s.address(v))))
	case ssa.OpFlushMode:
		control := backend.BytesOf(word, word, callout.UsualMXCSR|uint64(v.Int)*callout.FlushMXCSR)
		s.effect(asm("VLDMXCSR", operand{kind: pooled, text: string(control)}))
	case ssa.OpFence:
		// x86 gives every order but this by itself. Any locked instruction is a full fence, and costs less than MFENCE.
		if ordering := v.Aux.(ssa.Ordering); ordering.Order == ssa.Sequential && ordering.SpansWorkers() {
			s.effect(asm("LOCK"), asm("ORL", imm(0), fixed("0(SP)")))
		}
	default:
		panic(unsupported(v))
	}
	return operand{}
}

func (s *selector) load(v *ssa.Value) operand { return s.op(v.Type, loadName(v), at(s.address(v))) }

func loadName(v *ssa.Value) string {
	names, narrow := extendingLoads[v.Aux.(ssa.Elem)]
	switch {
	case v.Type.IsMask():
		panic(unsupported(v))
	case narrow:
		return names[min(v.Type.Lanes(), 1)]
	case v.Op == ssa.OpHostLoadMasked: // a mask has a bit for each element
		return "VMOVU" + floatSuffix(v.Type)
	}
	return moveName(v.Type)
}

// update matches an OpHostStore that adds to what it has just read from the same place.
func (s *selector) update(v *ssa.Value) (_ line, ok bool) {
	sum := v.Args[1]
	if sum.Op != ssa.OpAdd || sum.Type.IsVector() || !s.IsPrivate(sum) || v.Aux != ssa.ElemOf(sum.Type) {
		return line{}, false
	}
	old, step := backend.ConstantLast(sum)
	if !s.CanFold(old) || old.Args[0] != v.Args[0] || old.Int != v.Int || old.Aux != v.Aux {
		return line{}, false
	}
	amount := s.reg(step)
	if n, ok := immediate(step); ok {
		amount = imm(n)
	}
	return asm("ADD"+generalSuffix(sum.Type), amount, at(s.address(v))), true
}

// store returns the line that stores size bytes of each lane of x.
func (s *selector) store(x *ssa.Value, size int, to operand) line {
	if x.Op == ssa.OpBitcast && x.Type.Size() == size {
		x = x.Args[0]
	}
	t := x.Type
	if n, ok := immediate(x); ok && !t.IsVector() {
		spare := 64 - 8*size
		return asm(generalStores[size], imm(n<<spare>>spare), to)
	}
	switch {
	case t.IsMask():
		panic(unsupported(x))
	case x.Op == ssa.OpLane && s.IsPrivate(x):
		return s.storeLane(x, size, to)
	case x.Op == ssa.OpHalf && s.IsPrivate(x) && size == t.Size():
		return s.storePart(x, to)
	case s.classOf(t) == general:
		return asm(generalStores[size], s.reg(x), to)
	case size == t.Size():
		return asm(moveName(t), s.reg(x).sized(s.sizeOf(t)), to)
	}
	return asm(vectorStores[size*t.Lanes()], s.narrowed(x, size), to)
}

// storePart stores a half, or a half of a half, straight from the whole.
func (s *selector) storePart(half *ssa.Value, to operand) line {
	whole, i := half.Args[0], half.Int
	if whole.Op == ssa.OpHalf {
		whole, i = whole.Args[0], 2*whole.Int+i
	}
	if i == 0 {
		return asm("VMOVUPS", s.reg(whole).sized(s.sizeOf(half.Type)), to)
	}
	return asm(extracts[s.sizeOf(half.Type)], imm(i), s.reg(whole), to)
}

var laneStores = map[int]string{1: "VPEXTRB", 2: "VPEXTRW", 4: "VPEXTRD", 8: "VPEXTRQ"}

func (s *selector) storeLane(lane *ssa.Value, size int, to operand) line {
	part, i := s.partWithLane(lane)
	if i == 0 && size >= 4 {
		return asm(vectorStores[size], part, to)
	}
	return asm(laneStores[size], imm(i*int64(lane.Type.Size()/size)), part, to)
}

func (s *selector) atomic(v *ssa.Value) (old operand) {
	t, b, place := v.Args[1].Type, s.reg(v.Args[1]), at(s.address(v))
	suffix := generalSuffix(t)
	switch op := v.Aux.(ssa.AtomicOp); {
	case s.classOf(t) != general:
		panic(unsupported(v))
	case op == ssa.AtomicAdd && s.Uses(v) == 0:
		s.effect(asm("LOCK"), asm("ADD"+suffix, b, place))
	case op == ssa.AtomicAdd:
		old = s.define(t, asm("LOCK"), asm("XADD"+suffix, b.overwritten(), place))
	case op == ssa.AtomicExchange:
		old = s.define(t, asm("XCHG"+suffix, b.overwritten(), place))
	case op == ssa.AtomicCompareSwap:
		ax, move := fixed("AX"), moveName(t)
		old = s.define(t, asm(move, b.orMemory(), ax), asm("LOCK"), asm("CMPXCHG"+suffix, s.reg(v.Args[2]), place), asm(move, ax, result))
		s.Last().Clobbers = regalloc.SetOf(regAX)
	default:
		panic(unsupported(v))
	}
	s.Last().SideEffect = true
	return old
}
