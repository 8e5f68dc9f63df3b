package memory

import (
	"math/bits"
	"slices"
	"sync"
	"unsafe"

	"github.com/ptxgo/ptxgo/runtime/internal/fault"
)

// Slice is Go memory that is passed to one launch.
type Slice struct {
	Address uint64 // set by Place
	Region         // which Place may widen, over the slices that overlap it

	first *Slice // the lowest of those that overlap it, directly or through others
	reach uint64 // in that lowest one, the bytes that they cover together
}

func (s *Slice) start() uint64 { return uint64(uintptr(s.Host)) }

func (s *Slice) precedes(other *Slice) bool {
	return s.start() < other.start() || s.Host == other.Host && s.Size > other.Size
}

// View is the memory that one launch can reach. It holds every buffer by a real pointer, and keeps
// the ones that the launch has reached from being freed. A View is reused from launch to launch.
//
// One goroutine sets its Space, adds the arguments and places them. Then any number may call Find, until Close.
type View struct {
	Space  *Space
	Slices []Slice

	sorted []*Slice // by host address
	others []Region // the buffers of pointer arguments, and the workspace

	mu     sync.RWMutex
	pinned table
}

// AddSlice adds an argument, which has an address after Place.
func (v *View) AddSlice(host unsafe.Pointer, size uint64, readOnly bool, name string, argument int) {
	n := len(v.Slices)
	v.Slices = slices.Grow(v.Slices, 1)[:n+1] // filled in place, since copying a whole Slice is slow
	s := &v.Slices[n]
	s.Base, s.reach = 0, 0
	s.Host, s.Size, s.ReadOnly, s.Name, s.Argument = host, size, readOnly, name, argument
}

// AddPointer notes that addr is an argument, so that its buffer, if it has one, is held from the start and named in faults.
func (v *View) AddPointer(addr uint64, name string, argument int) {
	if b := v.pin(addr); b != nil && b != v.Space.Heap.arena.Load() {
		v.others = append(v.others, Region{Window: b.Window, ReadOnly: b.ReadOnly, Name: name, Argument: argument})
	}
}

// AddWorkspace adds the zeroed scratch that a cooperative launch keeps its grid barrier in, and returns its address.
func (v *View) AddWorkspace() uint64 {
	const size = 64
	w := Window{Base: v.Space.workspace, Size: size, Host: Allocate(size, 0)}
	v.others = append(v.others, Region{Window: w, Name: "the launch's workspace"})
	return w.Base
}

// Place gives the slices their addresses. Those that overlap on the host overlap likewise on the device.
// The addresses do not depend on where Go has put the memory.
func (v *View) Place() *fault.Error {
	if len(v.Slices) == 0 {
		return nil
	}
	v.group()
	ring, extent := &v.Space.ring, uint64(0)
	for i := range v.Slices {
		if s := &v.Slices[i]; s.first == s {
			extent += ring.extent(s.reach)
		}
	}
	next, fits := ring.take(extent)
	if !fits {
		return fault.New(fault.ErrInvalidLaunch, "the slices do not fit in the module's address space")
	}
	for i := range v.Slices {
		s := &v.Slices[i]
		if first := s.first; first.Base == 0 {
			first.Base, next = next, next+ring.extent(first.reach)
		}
		s.Address = s.first.Base + s.start() - s.first.start()
		s.Base = s.Address
	}
	v.widen()
	return nil
}

// group finds the slices that overlap.
func (v *View) group() {
	// An insertion sort, since there are few and slices.SortFunc would be a twentieth of a small launch.
	for i := range v.Slices {
		s := &v.Slices[i]
		v.sorted = append(v.sorted, s)
		for ; i > 0 && s.precedes(v.sorted[i-1]); i-- {
			v.sorted[i-1], v.sorted[i] = s, v.sorted[i-1]
		}
	}
	first := v.sorted[0]
	for _, s := range v.sorted {
		if s.start() >= first.start()+first.reach {
			first = s
		}
		s.first, first.reach = first, max(first.reach, s.start()+s.Size-first.start())
	}
}

// widen lets one access span slices that overlap. A read-only slice grows to cover all that it overlaps,
// and the first of a run of writable slices takes over the run. A byte is thus writable if any slice that has it is.
func (v *View) widen() {
	var run *Slice
	for _, s := range v.sorted {
		switch {
		case s.ReadOnly:
			s.Base, s.Size, s.Host = s.first.Base, s.first.reach, s.first.Host
		case run != nil && run.Holds(s.Base, 1):
			run.Size, s.Size = max(run.Size, s.Base+s.Size-run.Base), 0
		default:
			run = s
		}
	}
}

// Cache is one goroutine's memory of the buffers that it has found in a view, which spares it the locks.
type Cache struct {
	used    bool
	buffers [64]*Buffer
}

// Clear empties c, as it must be between launches.
func (c *Cache) Clear() {
	if c.used {
		*c = Cache{}
	}
}

// Find returns the bounds of a region that allows a.
func (v *View) Find(a Access, c *Cache) (Window, bool) {
	for i := range v.Slices {
		if s := &v.Slices[i]; s.Allows(a) {
			return s.Window, true
		}
	}
	for i := range v.others {
		if r := &v.others[i]; r.Allows(a) {
			return r.Window, true
		}
	}
	if v.Space.Heap.Contains(a.Address) {
		w := v.Space.Heap.Find(a.Address)
		return w, w.Holds(a.Address, a.Size)
	}
	slot := v.slot(a.Address, c)
	if *slot == nil || !(*slot).Holds(a.Address, 1) {
		*slot, c.used = v.pin(a.Address), true
	}
	if b := *slot; b != nil && b.Allows(a) {
		return b.Window, true
	}
	return Window{}, false
}

// Guess returns the bounds of the slice or buffer that an address outside all of them was probably derived from,
// as a one-based pointer is. A write needs that one to be writable.
func (v *View) Guess(a Access) (Window, bool) {
	var best *Region
	if v.Space.slices.holds(a.Address + v.Space.gap/2) {
		for i := range v.Slices {
			if s := &v.Slices[i].Region; s.nearer(best, a.Address) {
				best = s
			}
		}
	} else if base, ok := v.Space.nearestBase(a.Address); ok {
		if b := v.pin(base); b != nil && !v.Space.Heap.Contains(base) {
			best = &b.Region
		}
	}
	if best == nil || !v.Space.isNear(best, a.Address) || a.Write && best.ReadOnly {
		return Window{}, false
	}
	return best.Window, true
}

// slot returns the one place in c where the buffer at addr may be.
func (v *View) slot(addr uint64, c *Cache) **Buffer {
	return &c.buffers[addr>>bits.TrailingZeros64(v.Space.gap)%uint64(len(c.buffers))]
}

// pin returns the buffer at addr, which then stays in the view even if it is being freed.
func (v *View) pin(addr uint64) *Buffer {
	v.mu.RLock()
	b := v.pinned.find(addr)
	v.mu.RUnlock()
	if b != nil {
		return b
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	if b = v.pinned.find(addr); b != nil {
		return b
	}
	if b = v.Space.pin(addr); b != nil {
		v.pinned = slices.Insert(v.pinned, v.pinned.above(addr), b)
	}
	return b
}

// Explain returns the fault for an access that Find refused. Candidates are further regions that it may have been meant for.
func (v *View) Explain(a Access, candidates ...Region) *fault.Error {
	for i := range v.Slices {
		candidates = append(candidates, v.Slices[i].Region)
	}
	return v.Space.Explain(a, append(candidates, v.others...)...)
}

// Close ends the launch, and lets go of its memory.
func (v *View) Close() {
	for _, b := range v.pinned {
		b.users.RUnlock()
	}
	clear(v.pinned)
	for i := range v.Slices {
		v.Slices[i].Host = nil
	}
	clear(v.others)
	v.pinned, v.Slices, v.sorted, v.others = v.pinned[:0], v.Slices[:0], v.sorted[:0], v.others[:0]
}
