package simt

// A runner reuses its memory from launch to launch, and one launch must see nothing of another's. So it clears what
// a kernel can address: shared and local memory when it joins a launch, and a thread's stack as that first grows.
// Spills and the frame, which hold host addresses, stay as they are: no address leads there, generated
// code reads only what it has written, and what an inactive lane picks up never reaches an active one.

import (
	"unsafe"

	"github.com/ptxgo/ptxgo/runtime/internal/memory"
)

// scratch is memory that is reused from launch to launch.
type scratch struct {
	start unsafe.Pointer
	size  int
	stale bool // an earlier launch has used it
}

func (s *scratch) reserve(size int) unsafe.Pointer {
	if s.stale = size <= s.size && s.start != nil; !s.stale {
		s.start, s.size = memory.Allocate(size, Slack), size
	}
	return s.start
}

// wipe clears the size bytes at p, which are in s, of what earlier launches left.
func (s *scratch) wipe(p unsafe.Pointer, size int) {
	if s.stale && size > 0 {
		clear(unsafe.Slice((*byte)(p), size))
	}
}

// trim lets go of memory that is too large to keep for the next launch.
func (s *scratch) trim() {
	if s.size > 64<<20 {
		*s = scratch{}
	}
}

// wipe clears the block's shared memory, which is in frame, and the local memory of the kernel's own function, which may be in local.
func (r *Runner) wipe(frame, local *scratch) {
	l, t := r.launch, &r.thread
	frame.wipe(t.Shared, l.SharedSize)
	size, threads := l.Kernel.LocalSize, int(l.Block.Count())
	switch {
	case size == 0:
	case l.Lanes != nil && l.Lanes.Locals != 0:
		if !l.Lanes.LocalsPersist {
			threads = warpSize
		}
		frame.wipe(unsafe.Add(t.Frame, l.Lanes.Locals), size*((threads+warpSize-1)&^(warpSize-1)))
	case !l.Kernel.UsesStack:
		_, total := l.localLayout()
		local.wipe(t.LocalBase, int(total))
	default:
		for i := range uint32(threads) {
			local.wipe(unsafe.Add(t.LocalBase, i*t.LocalStride), size)
		}
	}
}

// wipeStack clears the part of the thread's stack that it has not reached before in this launch.
func (t *Thread) wipeStack() {
	r := t.runner
	if deepest, size := &r.deepest[t.Index], t.stacks[t.Index]; size > *deepest {
		r.local.wipe(unsafe.Add(t.Local(), t.localSize+*deepest), int(size-*deepest))
		*deepest = size
	}
}
