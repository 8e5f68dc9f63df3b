// Package labels gives a launch its profiler label, without an allocation.
//
// pprof.Do allocates, and afterwards leaves the goroutine with the labels of its context, which need not be the
// ones that it had. So this package uses the two functions beneath pprof.Do, which Go keeps for such users.
package labels

import (
	"context"
	"runtime/pprof"
	"sync/atomic"
	"unsafe"
)

// Key is the label whose value is a kernel's name.
const Key = "kernel"

// A Set is the labels of a goroutine, or nil for none. It never changes.
type Set = unsafe.Pointer

// Current returns the labels of the calling goroutine.
//
//go:linkname Current runtime/pprof.runtime_getProfLabel
func Current() Set

// Adopt gives the calling goroutine the labels in s.
//
//go:linkname Adopt runtime/pprof.runtime_setProfLabel
func Adopt(s Set)

// A Cache keeps the sets that have been made for one kernel. The zero Cache is empty.
type Cache struct {
	alone, latest atomic.Pointer[entry] // for callers without labels, and for the last one that had some
}

type entry struct{ callers, with Set }

// Enter labels the calling goroutine with a kernel's name, and returns the labels to adopt afterwards.
// If the goroutine has labels, those in ctx stay beside the new one.
func (c *Cache) Enter(ctx context.Context, name string) (before Set) {
	before = Current()
	slot, callers := &c.alone, Set(nil)
	if before != nil {
		pprof.SetGoroutineLabels(ctx)
		slot, callers = &c.latest, Current()
	}
	if known := slot.Load(); known != nil && known.callers == callers {
		Adopt(known.with)
		return before
	}
	if callers == nil {
		ctx = context.Background()
	}
	pprof.SetGoroutineLabels(pprof.WithLabels(ctx, pprof.Labels(Key, name)))
	slot.Store(&entry{callers, Current()})
	return before
}
