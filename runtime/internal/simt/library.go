package simt

import (
	"bytes"
	"encoding/binary"
	"math"
	"unsafe"

	"github.com/ptxgo/ptxgo/runtime/internal/cprintf"
	"github.com/ptxgo/ptxgo/runtime/internal/fault"
	"github.com/ptxgo/ptxgo/runtime/internal/memory"
)

// This file holds the functions that the driver supplies to a kernel. All their addresses are generic.

// maxMessage bounds each string in the report of a failed assert.
const maxMessage = 4096

// Printf is vprintf. It returns how many arguments it read, or -1 for a null format.
func (t *Thread) Printf(line int, format, values uint64) uint32 {
	if format == 0 {
		return math.MaxUint32
	}
	l := t.runner.launch
	args := &varargs{thread: t, line: line, base: values}
	printer := cprintf.Printer{Args: args, PointerSize: l.Instance.AddressBits / 8, Limit: l.Instance.PrintfLimit}
	text, ok := printer.Format(t.cString(line, format, math.MaxInt))
	if !ok || !l.print(text) {
		t.raise(line, fault.New(fault.ErrLimit, "printf wrote more than %d bytes in one launch", printer.Limit))
	}
	t.Poll()
	return args.count
}

// print adds to the launch's output, and reports whether there was room.
func (l *Launch) print(text string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(text) > l.Instance.PrintfLimit-len(l.output) {
		return false
	}
	l.output = append(l.output, text...)
	return true
}

// varargs reads the arguments of a printf, each of which is aligned to its size.
type varargs struct {
	thread       *Thread
	line         int
	base, offset uint64
	count        uint32
}

func (v *varargs) Next(size int) uint64 {
	n := uint64(size)
	at := (v.offset + n - 1) &^ (n - 1)
	v.offset, v.count = at+n, v.count+1
	var value [8]byte
	copy(value[:], unsafe.Slice((*byte)(v.thread.Readable(v.line, v.base+at, n, nil)), size))
	return binary.LittleEndian.Uint64(value[:])
}

func (v *varargs) String(addr uint64, limit int) string { return v.thread.cString(v.line, addr, limit) }

// cString returns the string at addr, or its first limit bytes. It faults if the string runs off the end of its buffer.
func (t *Thread) cString(line int, addr uint64, limit int) string {
	if limit == 0 {
		return ""
	}
	w := t.bounds(line, memory.Access{Address: addr, Size: 1})
	room := unsafe.Slice((*byte)(w.At(addr)), min(w.Base+w.Size-addr, uint64(limit)))
	text, _, ended := bytes.Cut(room, []byte{0})
	if !ended && len(text) < limit {
		return string(text) + t.cString(line, w.Base+w.Size, limit-len(text))
	}
	return string(text)
}

// AssertFail is __assertfail, without its last parameter, the size of a character.
func (t *Thread) AssertFail(line int, message, file uint64, sourceLine uint32, function uint64) {
	text := func(addr uint64) string {
		if addr == 0 {
			return "?"
		}
		return t.cString(line, addr, maxMessage)
	}
	t.raise(line, fault.New(fault.ErrAssert, "%s:%d: %s: assertion `%s` failed", text(file), sourceLine, text(function), text(message)))
}

// Malloc returns the address of size new, zeroed bytes on the device's heap, or 0 if it has no room.
func (t *Thread) Malloc(_ int, size uint64) uint64 {
	l := t.runner.launch
	if l.lease.Load() == nil {
		l.lease.CompareAndSwap(nil, &memory.Lease{Tenant: &l.Instance.Tenant})
	}
	return l.Memory.Space.Heap.Malloc(size, l.lease.Load())
}

// Free releases what Malloc returned. It does nothing for a null pointer.
func (t *Thread) Free(line int, addr uint64) {
	if addr != 0 && !t.runner.launch.Memory.Space.Heap.Free(addr) {
		t.raise(line, fault.New(fault.ErrUseAfterFree, "free of %#x, which has been freed already or is not from malloc", addr))
	}
	clear(t.runner.windows) // one may be onto the block
}
