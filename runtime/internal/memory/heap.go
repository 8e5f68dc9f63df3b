package memory

import (
	"math/bits"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/ptxgo/ptxgo/runtime/internal/fault"
)

// granule is the size and the alignment of the heap's smallest chunk.
const granule = 16

// heapAlignment is the arena's. Up to that, a chunk is aligned to its size, which an aligned malloc relies on.
const heapAlignment = 1 << 24

// Heap serves a kernel's malloc and free. It is a buddy allocator (Knowlton, 1965) over one arena,
// which is made on first use and then kept, so that a window onto a freed block never dangles.
// A block gets a chunk that is larger than itself, so the byte after it belongs to no other.
type Heap struct {
	space *Space
	limit uint64 // on the bytes in use
	arena atomic.Pointer[Buffer]

	// sizes holds, for each granule at which a block starts, the block's size plus one, or else 0.
	sizes []atomic.Uint32

	mu     sync.Mutex
	used   uint64
	leases map[int]*Lease // of each block, by its first granule
	top    int            // the order of the whole arena; a chunk of order k has 1<<k granules

	// shortfall is a binary tree of the chunks, rooted at 1. Each node says by how many orders
	// its largest free chunk falls short of itself, so a zeroed tree is all free.
	shortfall []uint8
}

func orderOf(size uint64) int { return bits.Len64(size / granule) }

func (h *Heap) open() error {
	h.top = orderOf(2*h.limit - 1) // twice the limit, since a chunk may be half empty
	size := granule << h.top
	arena := &Buffer{Owner: Internal, Align: heapAlignment}
	arena.Name, arena.Size, arena.Host = "the heap", uint64(size), Allocate(size, 0)
	if err := h.space.Add(arena); err != nil {
		return err
	}
	h.sizes, h.shortfall = make([]atomic.Uint32, 1<<h.top), make([]uint8, 2<<h.top)
	h.leases = map[int]*Lease{}
	h.arena.Store(arena)
	return nil
}

// Malloc returns the address of a new, zeroed block, or 0 if there is no room.
func (h *Heap) Malloc(size uint64, lease *Lease) uint64 {
	h.mu.Lock()
	defer h.mu.Unlock()
	if size > h.limit-h.used || h.arena.Load() == nil && h.open() != nil {
		return 0
	}
	order := orderOf(size)
	if h.largest(1, h.top) < order {
		return 0
	}
	node := 1
	for k := h.top - 1; k >= order; k-- {
		if node *= 2; h.largest(node, k) < order {
			node++
		}
	}
	h.mark(node, order+1)
	start := node<<order - len(h.sizes)
	arena := h.arena.Load()
	addr := arena.Base + uint64(start)*granule
	clear(unsafe.Slice((*byte)(arena.At(addr)), size)) // before any launch can find it
	h.sizes[start].Store(uint32(size) + 1)
	h.leases[start] = lease
	h.used += size
	return addr
}

// Free releases the block that starts at addr, and reports whether there was one.
func (h *Heap) Free(addr uint64) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !h.Contains(addr) || addr%granule != 0 {
		return false
	}
	return h.release(int((addr - h.arena.Load().Base) / granule))
}

// release is Free for a block's first granule, under the lock.
func (h *Heap) release(start int) bool {
	stored := h.sizes[start].Swap(0)
	if stored == 0 {
		return false
	}
	size := uint64(stored - 1)
	h.used -= size
	delete(h.leases, start)
	order := orderOf(size)
	h.mark((len(h.sizes)+start)>>order, 0)
	return true
}

// largest returns the order of the largest free chunk under a node of the given order, or -1.
func (h *Heap) largest(node, order int) int { return order - int(h.shortfall[node]) }

// mark sets the shortfall of a node, and brings its ancestors up to date.
func (h *Heap) mark(node, shortfall int) {
	h.shortfall[node] = uint8(shortfall)
	for ; node > 1; node /= 2 {
		left, right := h.shortfall[node&^1], h.shortfall[node|1]
		if left == 0 && right == 0 {
			h.shortfall[node/2] = 0
		} else {
			h.shortfall[node/2] = min(left, right) + 1
		}
	}
}

// Contains reports whether addr is in the arena, in a block or not.
func (h *Heap) Contains(addr uint64) bool {
	arena := h.arena.Load()
	return arena != nil && arena.Holds(addr, 1)
}

// Find returns the block in whose chunk addr lies, or an empty window. The arena must contain addr.
func (h *Heap) Find(addr uint64) Window {
	arena := h.arena.Load()
	at := (addr - arena.Base) / granule
	for order := 0; order <= h.top; order++ {
		start := at >> order << order
		if stored := uint64(h.sizes[start].Load()); stored != 0 && orderOf(stored-1) >= order {
			base := arena.Base + start*granule
			return Window{Base: base, Size: stored - 1, Host: arena.At(base)}
		}
	}
	return Window{}
}

func (h *Heap) explain(a Access) *fault.Error {
	if block := (Region{Window: h.Find(a.Address), Name: "a block from malloc"}); block.Host != nil {
		return block.Refuse(a)
	}
	return h.arena.Load().Blame(fault.ErrUseAfterFree, a, "is in a free part of")
}
