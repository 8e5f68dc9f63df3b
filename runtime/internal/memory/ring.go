package memory

import (
	"sync"
	"sync/atomic"
)

// ring hands out the addresses of slices so that one which a kernel has kept leads nowhere in later launches.
//
// Slices take cells of a fixed pitch, in turn. Most of a cell is the gap to the next slice, and no kernel is given an address
// there. So each lap round the span starts further in, by the size of the largest slice so far. An address thus comes back
// only after about as many slices as the span could hold of that size, side by side.
type ring struct {
	*Layout
	next    atomic.Uint64
	largest atomic.Uint64

	mu    sync.Mutex // held to start a lap
	shift uint64     // of this lap
}

// extent returns how far the slice after one of the given size starts from it.
func (r *ring) extent(size uint64) uint64 {
	for old := r.largest.Load(); size > old && !r.largest.CompareAndSwap(old, size); {
		old = r.largest.Load()
	}
	if size+r.gap <= r.pitch {
		return r.pitch
	}
	return (size + r.gap + r.pitch - 1) / r.pitch * r.pitch
}

// take returns the start of a run of cells that is a sum of extents, and whether the span can hold so many.
func (r *ring) take(extent uint64) (uint64, bool) {
	if extent > r.slices.end-r.slices.start-r.pitch {
		return 0, false
	}
	for {
		if end := r.next.Add(extent); end <= r.slices.end {
			return end - extent, true
		}
		r.startLap()
	}
}

func (r *ring) startLap() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.next.Load() > r.slices.end { // or else another launch has just done so
		r.shift = (r.shift + alignUp(r.largest.Load()+1, alignment)) % r.pitch
		r.next.Store(r.slices.start + r.shift)
	}
}
