package memory

import (
	"slices"
	"sort"
	"sync"
	"unsafe"

	"github.com/ptxgo/ptxgo/runtime/internal/fault"
	"github.com/ptxgo/ptxgo/runtime/internal/texture"
)

// rememberedFrees is how many freed buffers a space can still name. A stale pointer to an older one is out of bounds.
const rememberedFrees = 4096

// Buffer is a region that lasts between launches.
type Buffer struct {
	Region
	Owner  Owner
	Align  uint64 // a power of two, if it needs more than the usual
	Extent uint64 // the addresses that it takes up, if more than its size

	Texture *texture.Texture // if its address is the handle of one

	// Each launch that has reached it holds this for reading. A WaitGroup could not be shared by
	// launches inside and outside a testing/synctest bubble.
	users sync.RWMutex
}

// Owner says who made a buffer, and so who may free it.
type Owner uint8

// The owners.
const (
	Allocated  Owner = iota // by the device, for the user
	Registered              // the user's own memory
	Internal                // a module's variable, a texture, or the heap
)

func (b *Buffer) end() uint64 { return b.Base + max(b.Size, b.Extent) }

// table is a list of buffers in the order of their addresses.
type table []*Buffer

// above returns the index of the first buffer that starts above addr.
func (t table) above(addr uint64) int {
	return sort.Search(len(t), func(i int) bool { return t[i].Base > addr })
}

// find returns the buffer that addr is in, or just at the end of.
func (t table) find(addr uint64) *Buffer {
	if i := t.above(addr); i > 0 && t[i-1].distance(addr) == 0 {
		return t[i-1]
	}
	return nil
}

// around returns the buffers on either side of addr.
func (t table) around(addr uint64) table {
	i := t.above(addr)
	return t[max(i-1, 0):min(i+1, len(t))]
}

// Space is the address space of a device. It is safe for concurrent use.
type Space struct {
	*Layout
	Heap Heap

	ring ring

	mu      sync.RWMutex
	buffers table
	next    uint64   // where the search for free addresses starts
	freed   []Region // the latest, without their memory
}

// NewSpace returns an empty space whose heap can hold heapSize bytes.
func NewSpace(layout *Layout, heapSize uint64) *Space {
	s := &Space{Layout: layout, next: layout.buffers.start}
	s.ring.Layout = layout
	s.ring.next.Store(layout.slices.start)
	s.Heap.space, s.Heap.limit = s, heapSize
	return s
}

// Add gives b its address. Addresses are used again only when all have been used once.
func (s *Space) Add(b *Buffer) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.place(b, s.next) && !s.place(b, s.Layout.buffers.start) {
		return fault.New(fault.ErrLimit, "the address space has no room for %s", bytes(b.Size))
	}
	s.next = s.after(b.end())
	return nil
}

// place puts b in the first hole from addr upward that is wide enough.
func (s *Space) place(b *Buffer, addr uint64) bool {
	i := s.buffers.above(addr)
	for ; ; i++ {
		if i > 0 {
			addr = max(addr, s.after(s.buffers[i-1].end()))
		}
		b.Base = alignUp(addr, max(b.Align, alignment))
		if i == len(s.buffers) || b.end()+s.gap <= s.buffers[i].Base {
			break
		}
	}
	if b.end() > s.Layout.buffers.end {
		return false
	}
	s.buffers = slices.Insert(s.buffers, i, b)
	return true
}

// Remove takes b out of the space, and waits for the launches that have reached it.
// It reports whether b was there.
func (s *Space) Remove(b *Buffer) bool {
	s.mu.Lock()
	i := s.buffers.above(b.Base) - 1
	found := i >= 0 && s.buffers[i] == b
	if found {
		s.buffers = slices.Delete(s.buffers, i, i+1)
		s.freed = append(s.freed[max(len(s.freed)+1-rememberedFrees, 0):], b.Region)
		s.freed[len(s.freed)-1].Host = nil
	}
	s.mu.Unlock()
	b.users.Lock()
	defer b.users.Unlock()
	return found
}

// Find returns the buffer that addr is in or just at the end of, or else nil.
func (s *Space) Find(addr uint64) *Buffer {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.buffers.find(addr)
}

// nearestBase returns the address of the buffer that addr is near, if there is one.
func (s *Space) nearestBase(addr uint64) (uint64, bool) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, b := range s.buffers.around(addr) {
		if s.isNear(&b.Region, addr) {
			return b.Base, true
		}
	}
	return 0, false
}

// pin is Find for a launch, which must call users.RUnlock when it ends.
func (s *Space) pin(addr uint64) *Buffer {
	s.mu.RLock()
	defer s.mu.RUnlock()
	b := s.buffers.find(addr)
	if b != nil {
		b.users.RLock()
	}
	return b
}

// Explain returns the fault for an access that no region allows. Candidates are the regions that the space does not know of.
func (s *Space) Explain(a Access, candidates ...Region) *fault.Error {
	if s.Heap.Contains(a.Address) {
		return s.Heap.explain(a)
	}
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, b := range s.buffers.around(a.Address) {
		candidates = append(candidates, b.Region)
	}
	near := nearest(a, candidates)
	if near == nil || near.distance(a.Address) > 0 {
		for i := range s.freed {
			if r := &s.freed[i]; r.Holds(a.Address, 1) {
				return r.Blame(fault.ErrUseAfterFree, a, "is in")
			}
		}
	}
	if near != nil && s.isNear(near, a.Address) {
		return near.Refuse(a)
	}
	return s.stray(a)
}

// nearest prefers a region that holds the whole access, and then the earliest.
func nearest(a Access, regions []Region) (best *Region) {
	for i := range regions {
		r := &regions[i]
		if r.Holds(a.Address, a.Size) {
			return r
		}
		if r.nearer(best, a.Address) {
			best = r
		}
	}
	return best
}

func (s *Space) stray(a Access) *fault.Error {
	hint := ""
	switch {
	case a.Address < WindowSize:
		hint = " (a null pointer?)"
	case s.slices.holds(a.Address):
		hint = " (a wild index, or a slice from an earlier launch, which should have been registered?)"
	}
	e := fault.New(fault.ErrOutOfBounds, "%v is near no buffer%s", a, hint)
	e.Address = a.Address
	return e
}

// Reach returns the host address of size bytes, for the host's own use, which may write even what kernels may not.
func (s *Space) Reach(addr, size uint64) (unsafe.Pointer, error) {
	var w Window
	if s.Heap.Contains(addr) {
		w = s.Heap.Find(addr)
	} else if b := s.Find(addr); b != nil {
		w = b.Window
	}
	if !w.Holds(addr, size) {
		return nil, s.Explain(Access{Address: addr, Size: size})
	}
	return w.At(addr), nil
}
