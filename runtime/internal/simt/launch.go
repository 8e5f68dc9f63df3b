package simt

import (
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/ptxgo/ptxgo/runtime/internal/fault"
	"github.com/ptxgo/ptxgo/runtime/internal/memory"
)

const (
	warpSize = 32

	// MaxThreads is the most threads that a block may have.
	MaxThreads = 1024

	// Slack is how far assembly may read beyond shared, local, constant and parameter memory, in lanes that it then ignores.
	Slack = 4096
)

// Dim3 is a size or a position in three dimensions.
type Dim3 struct{ X, Y, Z uint32 }

// Count returns the product of the sizes.
func (d Dim3) Count() uint64 { return uint64(d.X) * uint64(d.Y) * uint64(d.Z) }

// Position returns the place of a linear index in a box of size d.
func (d Dim3) Position(index uint64) Dim3 {
	if index < uint64(d.X) {
		return Dim3{X: uint32(index)}
	}
	row := index / uint64(d.X)
	return Dim3{uint32(index % uint64(d.X)), uint32(row % uint64(d.Y)), uint32(row / uint64(d.Y))}
}

// advance moves d to the next position in a box of the given size.
func (d *Dim3) advance(size Dim3) {
	if d.X++; d.X == size.X {
		if d.X, d.Y = 0, d.Y+1; d.Y == size.Y {
			d.Y, d.Z = 0, d.Z+1
		}
	}
}

// Array returns x, y and z.
func (d Dim3) Array() [3]uint32 { return [3]uint32{d.X, d.Y, d.Z} }

// Instance is a module as it is loaded on a device.
type Instance struct {
	*Module
	Constants memory.Window
	Symbols   []uint64 // the generic address of each variable
	Tenant    memory.Tenant

	StackSize   int // bytes of local memory for the calls and allocas of one thread
	PrintfLimit int // bytes from one launch

	SanitizerLimit int64 // bytes of shadow memory for one grid

	Admits func(*Child) bool // reports whether a launch has a valid shape
}

// Launch is what the blocks of one grid share. Its fields are set before any block runs. It is reused after Close.
type Launch struct {
	Instance        *Instance
	Kernel          *Kernel
	Lanes           *Lanes // the version to run, or nil for the portable one
	Grid, Block     Dim3
	Cluster         Dim3 // which divides Grid; one block unless ExplicitCluster is set
	ExplicitCluster bool
	SharedSize      int             // static and dynamic together
	Workspace       uint64          // the address of a cooperative launch's scratch, or 0
	Done            <-chan struct{} // closed when the launch is cancelled
	Memory          memory.View
	Family          Family

	launched Dim3   // the block that the program asked for, before Retile
	extent   uint64 // the threads along the axis that it has cut

	residents residents
	paused    atomic.Uint64 // how many blocks have paused since they were last resumed

	watcher Watcher // nil unless the kernel is checked
	params  []byte
	lease   atomic.Pointer[memory.Lease] // nil until a thread calls malloc

	stopped atomic.Bool
	mu      sync.Mutex
	fault   *fault.Error
	output  []byte
}

// Params returns the kernel's parameter bytes, cleared, for the caller to fill.
func (l *Launch) Params() []byte {
	size := l.Kernel.ParamSize
	if size > cap(l.params) || l.params == nil {
		room := max(size, 256)
		l.params = unsafe.Slice((*byte)(memory.Allocate(room, Slack)), room)
	}
	l.params = l.params[:size]
	clear(l.params)
	return l.params
}

// Stopped reports whether a fault or a cancellation has ended the launch early.
func (l *Launch) Stopped() bool { return l.stopped.Load() }

// stop ends the launch, because of the fault, or because of a cancellation if that is nil. The first fault is kept.
func (l *Launch) stop(e *fault.Error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.fault == nil {
		l.fault = e
	}
	l.stopped.Store(true)
}

// Close ends a launch whose blocks have all returned. It returns what the launch printed, whether it
// was stopped, and its fault, which is nil if it ran to its end or was cancelled.
func (l *Launch) Close() (output []byte, stopped bool, cause *fault.Error) {
	output, stopped, cause = l.output, l.Stopped(), l.fault
	if stopped {
		l.stopped.Store(false)
	}
	if lease := l.lease.Load(); lease != nil {
		l.Memory.Space.Heap.End(lease, stopped)
		l.lease.Store(nil)
	}
	l.Memory.Close()
	l.Instance, l.Done, l.fault, l.output = nil, nil, nil, nil
	return output, stopped, cause
}

// Clusters returns the size of the grid in clusters, which are what a runner runs.
func (l *Launch) Clusters() Dim3 {
	if !l.ExplicitCluster {
		return l.Grid
	}
	return Dim3{l.Grid.X / l.Cluster.X, l.Grid.Y / l.Cluster.Y, l.Grid.Z / l.Cluster.Z}
}

// threadsWait reports whether each thread needs a coroutine.
func (l *Launch) threadsWait() bool {
	k := l.Kernel
	return l.Lanes == nil && !k.Loops && (k.Synchronises || k.Spins)
}

// localLayout returns the bytes from one thread's local memory to the next's, and the bytes for a whole block.
func (l *Launch) localLayout() (stride, total uint64) {
	size := uint64(l.Kernel.LocalSize)
	if l.Kernel.UsesStack {
		size += uint64(l.Instance.StackSize)
	}
	if size == 0 || l.Lanes == nil && !l.Kernel.Loops && !l.threadsWait() {
		return 0, size // threads that run one after another can share
	}
	// An odd multiple of 16 keeps the same variable of neighbouring threads in different cache sets.
	stride = (size+15)&^15 | 16
	return stride, stride * l.Block.Count()
}

// BlockBytes estimates the memory that one running block takes.
func (l *Launch) BlockBytes() uint64 {
	const coroutineBytes = 4096
	_, local := l.localLayout()
	spill, frame := l.frameLayout()
	bytes := local + uint64(spill+frame+l.SharedSize+4*Slack)
	if l.threadsWait() {
		bytes += coroutineBytes * l.Block.Count()
	}
	return bytes
}

// frameLayout returns the bytes below the frame pointer, and those between it and shared memory.
func (l *Launch) frameLayout() (spill, frame int) {
	if l.Lanes != nil {
		return (l.Lanes.Spill + 63) &^ 63, l.Lanes.Frame
	}
	return 0, l.Kernel.Frame
}
