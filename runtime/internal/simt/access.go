package simt

import (
	"unsafe"

	"github.com/ptxgo/ptxgo/runtime/internal/atomics"
	"github.com/ptxgo/ptxgo/runtime/internal/fault"
	"github.com/ptxgo/ptxgo/runtime/internal/memory"
)

// This file is the slow path of every access. Each method faults unless the size bytes at the address
// are in bounds and aligned to the size, which is a power of two, and returns their host address.

// Readable checks a load from a global or generic address. It tries w first and refills it, unless that is nil.
func (t *Thread) Readable(line int, addr, size uint64, w *memory.Window) unsafe.Pointer {
	return t.reach(line, memory.Access{Address: addr, Size: size}, w)
}

// Writable checks a store or an atomic at a global or generic address. It tries w first and refills it, unless that is nil.
func (t *Thread) Writable(line int, addr, size uint64, w *memory.Window) unsafe.Pointer {
	return t.reach(line, memory.Access{Address: addr, Size: size, Write: true}, w)
}

func (t *Thread) reach(line int, a memory.Access, cache *memory.Window) unsafe.Pointer {
	if cache != nil && cache.Holds(a.Address, a.Size) && a.Address&(a.Size-1) == 0 {
		return cache.At(a.Address)
	}
	w := t.bounds(line, a)
	if cache != nil && t.mayCache(w) {
		*cache = w.Aligned()
	}
	return w.At(a.Address)
}

// mayCache reports whether w serves every thread, and needs no look-up to bring it up to date.
func (t *Thread) mayCache(w memory.Window) bool {
	return w.Base != t.LocalWindow && !t.runner.hasPartialSums(w)
}

// bounds returns the region that a is in, or faults.
func (t *Thread) bounds(line int, a memory.Access) memory.Window {
	t.checkAlignment(line, a)
	return t.region(line, a)
}

// region is bounds for an access of any size and alignment.
func (t *Thread) region(line int, a memory.Access) memory.Window {
	w, ok := t.find(a)
	if !ok {
		t.raise(line, t.explain(a))
	}
	t.runner.settle(w.At(a.Address), a.Size)
	return w
}

// explain returns the fault for an access that is in no region.
func (t *Thread) explain(a memory.Access) *fault.Error {
	return t.runner.launch.Memory.Explain(a,
		t.sharedNear(a.Address), t.localRegion(t.LocalWindow), t.constRegion(t.ConstWindow), t.paramRegion(t.ParamWindow))
}

func (t *Thread) find(a memory.Access) (memory.Window, bool) {
	var r memory.Region
	switch a.Address &^ (memory.WindowSize - 1) {
	case t.SharedWindow:
		r = t.sharedNear(a.Address)
	case t.LocalWindow:
		r = t.localRegion(t.LocalWindow)
	case t.ConstWindow:
		r = t.constRegion(t.ConstWindow)
	case t.ParamWindow:
		r = t.paramRegion(t.ParamWindow)
	default:
		return t.runner.launch.Memory.Find(a, &t.runner.buffers)
	}
	return r.Window, r.Allows(a)
}

// SharedAt checks an access to shared memory.
func (t *Thread) SharedAt(line int, addr, size uint32, write bool) unsafe.Pointer {
	if !fits(addr, size, t.SharedSize) {
		t.refuse(line, t.sharedRegion(0), addr, size, write)
	}
	return unsafe.Add(t.Shared, addr)
}

// LocalAt checks an access to local memory.
func (t *Thread) LocalAt(line int, addr, size uint32, write bool) unsafe.Pointer {
	if !fits(addr, size, t.LocalSize()) {
		t.refuse(line, t.localRegion(0), addr, size, write)
	}
	return unsafe.Add(t.Local(), addr)
}

// ConstAt checks an access to constant memory, which faults if it writes.
func (t *Thread) ConstAt(line int, addr, size uint32, write bool) unsafe.Pointer {
	if write || !fits(addr, size, t.ConstSize) {
		t.refuse(line, t.constRegion(0), addr, size, write)
	}
	return unsafe.Add(t.Const, addr)
}

// ParamAt checks an access to the kernel's parameters, which faults if it writes.
func (t *Thread) ParamAt(line int, addr, size uint32, write bool) unsafe.Pointer {
	if write || !fits(addr, size, t.ParamSize) {
		t.refuse(line, t.paramRegion(0), addr, size, write)
	}
	return unsafe.Add(t.Params, addr)
}

func fits(addr, size, limit uint32) bool {
	return addr&(size-1) == 0 && uint64(addr)+uint64(size) <= uint64(limit)
}

func (t *Thread) refuse(line int, r memory.Region, addr, size uint32, write bool) {
	a := memory.Access{Address: uint64(addr), Size: uint64(size), Write: write}
	t.checkAlignment(line, a)
	if int32(addr) < 0 {
		r.Base = 1 << 32 // so that a small negative address reads as one
	}
	t.raise(line, r.Refuse(a))
}

func (t *Thread) checkAlignment(line int, a memory.Access) {
	if a.Address&(a.Size-1) != 0 {
		e := fault.New(fault.ErrMisaligned, "%v is not at a multiple of its size", a)
		e.Address = a.Address
		t.raise(line, e)
	}
}

func (t *Thread) sharedRegion(base uint64) memory.Region {
	return region("shared memory", base, t.SharedSize, t.Shared, false)
}

func (t *Thread) localRegion(base uint64) memory.Region {
	return region("local memory", base, t.LocalSize(), t.Local(), false)
}

func (t *Thread) constRegion(base uint64) memory.Region {
	return region("constant memory", base, t.ConstSize, t.Const, true)
}

func (t *Thread) paramRegion(base uint64) memory.Region {
	return region("parameter memory", base, t.ParamSize, t.Params, true)
}

func region(name string, base uint64, size uint32, host unsafe.Pointer, readOnly bool) memory.Region {
	return memory.Region{Window: memory.Window{Base: base, Size: uint64(size), Host: host}, Name: name, ReadOnly: readOnly}
}

// AtomicCompareSwap16 is a checked compare-and-swap of the 16 bits at a global or generic address. It returns what was there.
// Where it can, it works on the whole word, so that it is atomic against operations on packed pairs too.
func (t *Thread) AtomicCompareSwap16(line int, addr uint64, want, value uint32) uint32 {
	w := t.bounds(line, memory.Access{Address: addr, Size: 2, Write: true})
	return compareSwap16(&w, addr, uint16(want), uint16(value))
}

func compareSwap16(w *memory.Window, addr uint64, want, value uint16) uint32 {
	if word := addr &^ 3; w.Holds(word, 4) {
		return uint32(atomics.CompareSwapHalf(w.At(word), 8*uint(addr-word), want, value))
	}
	return uint32(atomics.LockedCompareSwap(w.At(addr), want, value))
}

// AtomicExchange128 is a checked exchange of the 128 bits at a global or generic address. It returns what was there.
func (t *Thread) AtomicExchange128(line int, addr, low, high uint64) (oldLow, oldHigh uint64) {
	old := atomics.Swap128(t.Writable(line, addr, 16, nil), atomics.Wide{low, high})
	return old[0], old[1]
}

// AtomicCompareSwap128 is a checked compare-and-swap of the 128 bits at a global or generic address. It returns what was there.
func (t *Thread) AtomicCompareSwap128(line int, addr, wantLow, wantHigh, low, high uint64) (oldLow, oldHigh uint64) {
	old := atomics.CompareSwap128(t.Writable(line, addr, 16, nil), atomics.Wide{wantLow, wantHigh}, atomics.Wide{low, high})
	return old[0], old[1]
}

// AtomicLoad128 is a checked load that is atomic against the other 128-bit operations.
func (t *Thread) AtomicLoad128(line int, addr uint64) (low, high uint64) {
	value := atomics.Load128(t.Readable(line, addr, 16, nil))
	return value[0], value[1]
}
