package simt

import (
	"math/bits"
	"unsafe"

	"github.com/ptxgo/ptxgo/runtime/internal/memory"
)

// This file lets one thread check its accesses for the stretch of threads that follow it, whose addresses are
// each a step further on. It faults only for that thread, and ends the stretch before any other that might.

// BeginStretch says that up to so many threads follow t.
func (t *Thread) BeginStretch(_ int, more uint32) { t.more = more }

// EndStretch returns how many of them the checks since then have covered.
func (t *Thread) EndStretch(int) uint32 { return t.more }

// ReadStretch is Readable for a stretch, with the numbered window.
func (t *Thread) ReadStretch(line int, addr, size, step uint64, window uint32) unsafe.Pointer {
	if w := t.Window(uintptr(window)); w.Holds(addr, size) && (addr|step)&(size-1) == 0 {
		t.confine(w, addr, size, step)
		return w.At(addr)
	}
	return t.missStretch(line, memory.Access{Address: addr, Size: size}, step, window)
}

// WriteStretch is Writable for a stretch, with the numbered window.
func (t *Thread) WriteStretch(line int, addr, size, step uint64, window uint32) unsafe.Pointer {
	if w := t.Window(uintptr(window)); w.Holds(addr, size) && (addr|step)&(size-1) == 0 {
		t.confine(w, addr, size, step)
		return w.At(addr)
	}
	return t.missStretch(line, memory.Access{Address: addr, Size: size, Write: true}, step, window)
}

func (t *Thread) missStretch(line int, a memory.Access, step uint64, window uint32) unsafe.Pointer {
	host := t.reach(line, a, t.Window(uintptr(window)))
	if !t.StretchHolds(line, a.Address, a.Size, step, window) || step&(a.Size-1) != 0 {
		t.more = 0
	}
	return host
}

// StretchHolds reports whether the numbered window holds t's size bytes at addr, and keeps the stretch to threads for which it does.
func (t *Thread) StretchHolds(_ int, addr, size, step uint64, window uint32) bool {
	w := t.Window(uintptr(window))
	if !w.Holds(addr, size) {
		t.more = 0
		return false
	}
	t.confine(w, addr, size, step)
	return true
}

// confine ends the stretch where it would leave w, which holds t's bytes.
func (t *Thread) confine(w *memory.Window, addr, size, step uint64) {
	room := addr - w.Base
	if int64(step) < 0 {
		step = -step
	} else {
		room = w.Size - size - room
	}
	if overflow, distance := bits.Mul64(step, uint64(t.more)); overflow != 0 || distance > room {
		t.more = uint32(room / step)
	}
}
