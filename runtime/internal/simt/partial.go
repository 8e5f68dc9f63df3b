package simt

// A locked addition takes twenty times as long as a plain one, and far longer if workers share its cache line. So where a kernel
// only adds to a small buffer, as to a histogram, each worker keeps partial sums of its own, and adds those in at the end.
//
// The compiler asks for that only if nothing in the kernel orders the additions for other workers. This worker sees them
// in time: no other window ever holds the buffer, and an access that looks it up first gets the sums that it touches.

import (
	"runtime"
	"runtime/debug"
	"slices"
	"unsafe"

	"github.com/ptxgo/ptxgo/runtime/internal/atomics"
	"github.com/ptxgo/ptxgo/runtime/internal/memory"
)

const (
	maxPartialBytes = 1 << 20

	// Each worker clears and scans every sum, which the launch's threads must repay.
	threadsPerSum = 4
)

// partialSums is what a worker has yet to add to each element of a buffer.
type partialSums struct {
	buffer, sums memory.Window // at the same device addresses
	elementSize  uint64
	room         scratch
}

// KeepPartialSums points one of count windows, which start at the frame offset first, at integers of so many bytes
// that only this worker adds to. It reports whether it has, which it does if that is safe and likely to pay.
func (t *Thread) KeepPartialSums(_ int, first, count, window, elementSize uint32) bool {
	r, windows := t.runner, unsafe.Slice(t.frameWindow(first), count)
	own := &windows[window]
	buffer, found := r.launch.Memory.Find(memory.Access{Address: own.base, Size: max(own.size, 1), Write: true}, &r.buffers)
	if !found || own.size == 0 || r.member != nil || !r.launch.repaysSums(own.size, uint64(elementSize)) || r.hasPartialSums(buffer) {
		return false
	}
	for i, other := range windows {
		if i != int(window) && overlap(own.host, own.size, other.host, other.size) {
			return false
		}
	}
	r.partials = slices.Grow(r.partials, 1)[:len(r.partials)+1]
	p, skew := &r.partials[len(r.partials)-1], int(buffer.Base%uint64(elementSize))
	p.buffer, p.sums, p.elementSize = buffer, buffer, uint64(elementSize)
	p.sums.Host = unsafe.Add(p.room.reserve(skew+int(buffer.Size)), skew)
	p.room.wipe(p.sums.Host, int(buffer.Size))
	*own = frameWindowOf(p.sums)
	return true
}

func (l *Launch) repaysSums(bytes, elementSize uint64) bool {
	return bytes <= maxPartialBytes && bytes/elementSize*threadsPerSum*uint64(runtime.NumCPU())/l.Block.Count() < l.Grid.Count()
}

func overlap(a, aSize, b, bSize uint64) bool { return a < b+bSize && b < a+aSize }

func (p *partialSums) overlaps(w memory.Window) bool {
	return overlap(uint64(uintptr(p.buffer.Host)), p.buffer.Size, uint64(uintptr(w.Host)), w.Size)
}

// hasPartialSums reports whether some of w may be out of date.
func (r *Runner) hasPartialSums(w memory.Window) bool {
	for i := range r.partials {
		if r.partials[i].overlaps(w) {
			return true
		}
	}
	return false
}

// settle brings size bytes at a host address up to date.
func (r *Runner) settle(host unsafe.Pointer, size uint64) {
	for i := range r.partials {
		if p := &r.partials[i]; p.overlaps(memory.Window{Host: host, Size: size}) {
			start := p.buffer.Base + uint64(uintptr(host)) - uint64(uintptr(p.buffer.Host))
			p.addIn(max(start, p.buffer.Base), start+size)
		}
	}
}

// addIn moves to the buffer the sums of the elements that the addresses from start up to end touch.
func (p *partialSums) addIn(start, end uint64) {
	for addr := start - start%p.elementSize; addr < end; addr += p.elementSize {
		switch {
		case !p.buffer.Holds(addr, p.elementSize):
		case p.elementSize == 4:
			moveSum(p.buffer.At(addr), (*uint32)(p.sums.At(addr)), atomics.Add32)
		default:
			moveSum(p.buffer.At(addr), (*uint64)(p.sums.At(addr)), atomics.Add64)
		}
	}
}

func moveSum[T uint32 | uint64](to unsafe.Pointer, sum *T, add func(unsafe.Pointer, T) T) {
	if *sum != 0 {
		add(to, *sum)
		*sum = 0
	}
}

// releasePartialSums adds them all in, even if the launch has stopped.
func (r *Runner) releasePartialSums() {
	defer r.catch(debug.SetPanicOnFault(true))
	partials := r.partials
	r.partials = partials[:0]
	defer func() {
		for i := range partials {
			partials[i] = partialSums{room: partials[i].room}
		}
	}()
	for _, p := range partials {
		p.addIn(p.buffer.Base, p.buffer.Base+p.buffer.Size)
	}
}
