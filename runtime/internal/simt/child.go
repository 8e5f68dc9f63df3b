package simt

import (
	"runtime/debug"
	"slices"
	"sync"
	"unsafe"

	"github.com/ptxgo/ptxgo/runtime/internal/fault"
	"github.com/ptxgo/ptxgo/runtime/internal/memory"
)

// What a grid launches waits until the grid has ended, and then runs in the order of the launches, each child with
// all its descendants before the next. That one order keeps that of every stream and event. Tail launches come last.

// Limits on what descends from one launch by the host.
const (
	MaxChildDepth = 1024 // a tail launch takes the place of its parent, and is no deeper

	maxPendingChildren = 1 << 20
	maxPendingBytes    = 256 << 20 // of their parameters
	maxLastErrors      = 1 << 20   // threads of one grid that have an error which they have not read
)

// invalidConfiguration is cudaErrorInvalidConfiguration.
const invalidConfiguration = 9

// Child is a launch or a copy that a kernel has asked for.
type Child struct {
	Kernel      int // an index into the module's, or -1 for a copy
	Grid, Block Dim3
	Shared      uint32
	Params      []byte

	to, from memory.Access
	depth    int
}

// Family is what the grids that descend from one launch by the host have left to do.
type Family struct {
	mu           sync.Mutex
	fresh, tails []*Child // from the running grid
	pending      []*Child // a stack
	bytes        int
	depth        int // of the running grid
	lastErrors   map[threadID]uint32
}

type threadID struct {
	block Dim3
	index uint32
}

// IsEmpty reports whether f is as new. It and the methods that follow are for when no grid is running.
func (f *Family) IsEmpty() bool { return f.fresh == nil && f.tails == nil && f.lastErrors == nil }

// Reset forgets all that is left.
func (f *Family) Reset() { *f = Family{} }

// NextChild does the copies that come next, and returns the launch after them, or nil if there is none or l has stopped.
func (l *Launch) NextChild() *Child {
	f := &l.Family
	slices.Reverse(f.tails)
	slices.Reverse(f.fresh)
	f.pending = append(append(f.pending, f.tails...), f.fresh...)
	f.fresh, f.tails, f.lastErrors = nil, nil, nil
	for len(f.pending) > 0 && !l.Stopped() {
		last := len(f.pending) - 1
		child := f.pending[last]
		f.pending[last], f.pending = nil, f.pending[:last]
		if f.bytes, f.depth = f.bytes-len(child.Params), child.depth; child.Kernel >= 0 {
			return child
		}
		l.copy(child.to, child.from)
	}
	return nil
}

func (l *Launch) copy(to, from memory.Access) {
	defer (&Runner{launch: l}).catch(debug.SetPanicOnFault(true))
	reach := func(a memory.Access) []byte {
		w, ok := l.Memory.Find(a, new(memory.Cache))
		if !ok {
			e := l.Memory.Explain(a)
			e.Detail = "cudaMemcpyAsync: " + e.Detail
			panic(e)
		}
		return unsafe.Slice((*byte)(w.At(a.Address)), a.Size)
	}
	if to.Size > 0 {
		copy(reach(to), reach(from))
	}
}

// ChildParamSize returns the bytes of parameters that a kernel takes, given its address.
func (t *Thread) ChildParamSize(line int, kernel uint64) uint32 {
	return uint32(t.runner.launch.Instance.Kernels[t.childKernel(line, kernel)].ParamSize)
}

func (t *Thread) childKernel(line int, addr uint64) int {
	kernels := t.runner.launch.Instance.Kernels
	for i := range kernels {
		if addr != 0 && kernels[i].Address == addr {
			return i
		}
	}
	t.raise(line, fault.New(fault.ErrTrap, "a child launch of %#x, which is not the address of a kernel that was generated", addr))
	return 0
}

// ChildLaunch queues a launch, with a copy of its parameters. It returns a cudaError_t.
func (t *Thread) ChildLaunch(line int, kernel, params uint64, gridX, gridY, gridZ, blockX, blockY, blockZ, shared uint32, tail bool) uint32 {
	in := t.runner.launch.Instance
	child := &Child{Kernel: t.childKernel(line, kernel), Grid: Dim3{gridX, gridY, gridZ}, Block: Dim3{blockX, blockY, blockZ}, Shared: shared}
	if min(gridX, gridY, gridZ, blockX, blockY, blockZ) == 0 || !in.Admits(child) {
		return invalidConfiguration
	}
	if size := uint64(in.Kernels[child.Kernel].ParamSize); size > 0 {
		w := t.regionOf(line, "the parameters of a child launch", memory.Access{Address: params, Size: size}, 1)
		child.Params = slices.Clone(unsafe.Slice((*byte)(w.At(params)), size))
	}
	t.queue(line, child, tail)
	return 0
}

// ChildCopy queues a cudaMemcpyAsync. Its addresses are checked when its turn comes.
func (t *Thread) ChildCopy(line int, to, from, size uint64, tail bool) {
	t.queue(line, &Child{Kernel: -1, to: memory.Access{Address: to, Size: size, Write: true}, from: memory.Access{Address: from, Size: size}}, tail)
}

func (t *Thread) queue(line int, child *Child, tail bool) {
	f := &t.runner.launch.Family
	f.mu.Lock()
	defer f.mu.Unlock()
	if child.depth = f.depth; tail {
		f.tails = append(f.tails, child)
	} else {
		child.depth++
		f.fresh = append(f.fresh, child)
	}
	switch f.bytes += len(child.Params); {
	case child.depth > MaxChildDepth:
		t.raise(line, fault.New(fault.ErrLimit, "child launches are nested more than %d deep", MaxChildDepth))
	case len(f.pending)+len(f.fresh)+len(f.tails) > maxPendingChildren || f.bytes > maxPendingBytes:
		t.raise(line, fault.New(fault.ErrLimit, "more than %d child launches, or %d MiB of their parameters, are pending", maxPendingChildren, maxPendingBytes>>20))
	}
}

// SwapLastError sets what cudaGetLastError would give the thread, and returns what that was.
func (t *Thread) SwapLastError(line int, code uint32) uint32 {
	f, id := &t.runner.launch.Family, threadID{t.Ctaid, t.Index}
	f.mu.Lock()
	defer f.mu.Unlock()
	old := f.lastErrors[id]
	switch {
	case code == 0:
		delete(f.lastErrors, id)
	case f.lastErrors == nil:
		f.lastErrors = map[threadID]uint32{id: code}
	case len(f.lastErrors) < maxLastErrors:
		f.lastErrors[id] = code
	default:
		t.raise(line, fault.New(fault.ErrLimit, "child launches or allocations have failed in more than %d threads", maxLastErrors))
	}
	return old
}

// NoChildBuffer faults because malloc has no room for the parameters of a launch.
func (t *Thread) NoChildBuffer(line int) {
	t.raise(line, fault.New(fault.ErrLimit, "the heap has no room for the parameters of a child launch; raise Options.HeapSize"))
}
