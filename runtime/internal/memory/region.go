// Package memory is the device's address space: it gives Go memory made-up addresses, and finds the
// memory that an address stands for.
//
// A [Space] holds the buffers that last between launches, and the heap behind malloc.
// A [View] is what one launch can reach: those, and the slices that were passed to it.
package memory

import (
	"fmt"
	"unsafe"

	"github.com/ptxgo/ptxgo/runtime/internal/fault"
)

// Window is a range of device addresses, and the host memory behind it. The zero Window is empty.
type Window struct {
	Base, Size uint64
	Host       unsafe.Pointer
}

// Holds reports whether the size bytes at addr are all inside w. Size must be at least 1.
func (w *Window) Holds(addr, size uint64) bool {
	addr -= w.Base
	return addr < w.Size && size <= w.Size-addr
}

// Aligned returns w without the bytes that come before a multiple of 16, as the methods below need it.
func (w *Window) Aligned() Window {
	skipped := -w.Base % 16
	if skipped >= w.Size {
		return Window{}
	}
	return Window{w.Base + skipped, w.Size - skipped, unsafe.Add(w.Host, skipped)}
}

// Has2 reports whether addr is a multiple of 2, and w holds as many bytes there.
// That is one compare, since the rotation makes a misaligned offset huge.
func (w *Window) Has2(addr uint64) bool { addr -= w.Base; return addr>>1|addr<<63 < w.Size>>1 }

// Has4 is Has2 for 4 bytes.
func (w *Window) Has4(addr uint64) bool { addr -= w.Base; return addr>>2|addr<<62 < w.Size>>2 }

// Has8 is Has2 for 8 bytes.
func (w *Window) Has8(addr uint64) bool { addr -= w.Base; return addr>>3|addr<<61 < w.Size>>3 }

// Has16 is Has2 for 16 bytes.
func (w *Window) Has16(addr uint64) bool { addr -= w.Base; return addr>>4|addr<<60 < w.Size>>4 }

// At returns the host address of addr, which w must hold.
func (w *Window) At(addr uint64) unsafe.Pointer { return unsafe.Add(w.Host, addr-w.Base) }

// distance returns how far addr is from the nearest byte of w, or from the end of an empty w.
func (w *Window) distance(addr uint64) uint64 {
	if addr < w.Base {
		return w.Base - addr
	}
	return addr - min(addr, w.Base+w.Size)
}

// Region is a buffer as a kernel meets it.
type Region struct {
	Window
	ReadOnly bool
	Name     string // for messages
	Argument int    // the kernel parameter that it was passed as, from 1; or 0
}

// nearer reports whether addr is nearer to r than to other, which may be nil.
func (r *Region) nearer(other *Region, addr uint64) bool {
	return other == nil || r.distance(addr) < other.distance(addr)
}

// Access is a load or a store.
type Access struct {
	Address, Size uint64
	Write         bool
}

func (a Access) String() string {
	verb := "load"
	if a.Write {
		verb = "store"
	}
	return fmt.Sprintf("%d-byte %s at %#x", a.Size, verb, a.Address)
}

// Allows reports whether a is inside r, and does not write what is read-only.
func (r *Region) Allows(a Access) bool {
	return r.Holds(a.Address, a.Size) && (!a.Write || !r.ReadOnly)
}

// Refuse returns the fault for an access that r, the nearest region, does not allow.
func (r *Region) Refuse(a Access) *fault.Error {
	switch {
	case r.Holds(a.Address, a.Size):
		return r.Blame(fault.ErrReadOnly, a, "is in")
	case a.Address < r.Base:
		return r.Blame(fault.ErrOutOfBounds, a, "starts "+bytes(r.Base-a.Address)+" before")
	}
	return r.Blame(fault.ErrOutOfBounds, a, "ends "+bytes(a.Address+a.Size-r.Base-r.Size)+" past")
}

// Blame returns a fault that says where a lies in relation to r.
func (r *Region) Blame(kind error, a Access, relation string) *fault.Error {
	name := r.Name
	if r.Argument != 0 {
		name = fmt.Sprintf("argument %d (%s)", r.Argument, name)
	}
	e := fault.New(kind, "%v %s %s, which has %s", a, relation, name, bytes(r.Size))
	e.Address, e.Buffer, e.Argument, e.Offset = a.Address, r.Name, r.Argument, int64(a.Address-r.Base)
	return e
}

func bytes(n uint64) string {
	if n == 1 {
		return "1 byte"
	}
	return fmt.Sprintf("%d bytes", n)
}

// Allocate returns size zeroed bytes that start on a cache line, with slack bytes on both sides that belong to no one else.
func Allocate(size, slack int) unsafe.Pointer {
	const line = 64
	start := unsafe.Pointer(&make([]byte, size+2*slack+line)[slack])
	return unsafe.Add(start, -uintptr(start)%line)
}
