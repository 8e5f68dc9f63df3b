package arm64

// This file gives each order what the Arm memory model asks for. The workers of a device are
// threads of one process, so they are all in the inner shareable domain.

import (
	"slices"
	"strconv"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// The options of DMB.
const (
	afterLoads = 0x9 // ISHLD: earlier loads come before all later accesses
	afterAll   = 0xb // ISH: so do earlier stores
)

// fence follows an ordered load, precedes a releasing store, or stands by itself. Even a relaxed load
// acquires, since programs poll a volatile flag and count on a GPU to do their next load after it.
func (s *selector) fence(ordering ssa.Ordering) {
	switch {
	case !ordering.SpansWorkers():
	case ordering.Order.Releases():
		s.effect(asm("DMB", imm(afterAll)))
	default:
		s.effect(asm("DMB", imm(afterLoads)))
	}
}

// atomic selects an OpHostAtomic, which both acquires and releases. It is one instruction if the
// build may assume the Large System Extensions, and otherwise a loop of an exclusive load and store.
// The old value always goes to a register, since an instruction that discards it need not acquire.
func (s *selector) atomic(v *ssa.Value) operand {
	t, b, place := v.Type, s.reg(v.Args[1]), s.pointer(v)
	old, wanted, status, width := fixed(oldReg), fixed(newReg), fixed(statusReg), bySize(t, "W", "D")
	var single, change []line
	switch v.Aux.(ssa.AtomicOp) {
	case ssa.AtomicAdd:
		single, change = []line{asm("LDADDAL"+width, b, place, old)}, []line{asm("ADD", b, old, wanted)}
	case ssa.AtomicExchange:
		single, wanted = []line{asm("SWPAL"+width, b, place, old)}, b
	case ssa.AtomicCompareSwap:
		c := s.reg(v.Args[2])
		single = []line{asm("MOVD", b, old), asm("CASAL"+width, old, place, c)}
		change = []line{asm("CMP", b, old), asm("CSEL", equal.operand(), c, old, wanted)}
	default:
		panic(unsupported(v))
	}
	loop := append(append([]line{asm(sized("LDAXR", t), place, old)}, change...), asm(sized("STLXR", t), wanted, place, status))
	loop = append(loop, asm("CBNZW", status, fixed(strconv.Itoa(-len(loop))+"(PC)")))
	found := s.define(t, slices.Concat(
		[]line{asm("#ifdef GOARM64_LSE")}, single, []line{asm("#else")}, loop, []line{asm("#endif"), asm("MOVD", old, result)})...)
	s.Last().SideEffect = true
	return found
}
