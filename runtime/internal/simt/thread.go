package simt

import (
	"unsafe"

	"github.com/ptxgo/ptxgo/runtime/board"
	"github.com/ptxgo/ptxgo/runtime/internal/atomics"
	"github.com/ptxgo/ptxgo/runtime/internal/fault"
	"github.com/ptxgo/ptxgo/runtime/internal/memory"
)

// Thread is what a generated function knows of the thread that it runs for. In the threads plan each
// thread has one. Elsewhere one serves the whole block, and SetThread says which thread it stands for.
//
// A method that can fault takes the PTX line first, and does not return if it faults.
type Thread struct {
	Index               uint32 // the thread's linear index in its block
	Ctaid, Ntid, Nctaid Dim3
	Extent              uint64 // the threads along the axis that has been retiled
	Cluster             Dim3   // its size, in blocks
	ExplicitCluster     uint32 // 1 if the launch asked for clusters, or else 0

	// Exiting carries an exit out of called functions: the function sets it and returns, as does
	// each caller that finds it set, and the kernel's own function clears it.
	Exiting bool

	Frame  unsafe.Pointer // the block's frame
	Shared unsafe.Pointer
	Const  unsafe.Pointer
	Params unsafe.Pointer

	LocalBase   unsafe.Pointer // the local memory of thread 0
	LocalStride uint32

	DynamicShared uint32 // the shared address at which dynamic shared memory starts
	SharedSize    uint32 // static and dynamic together
	ConstSize     uint32
	ParamSize     uint32

	// The first generic address of each windowed space.
	SharedWindow, LocalWindow, ConstWindow, ParamWindow uint64

	Workspace uint64   // the address of a cooperative launch's scratch, or 0
	Symbols   []uint64 // the generic address of each of the module's variables

	Watcher BlockWatcher // nil unless the kernel is checked

	windows   unsafe.Pointer
	localSize uint32              // the kernel's own
	stacks    *[MaxThreads]uint32 // the local bytes that calls and allocas have added, for each thread
	depth     int                 // the bytes of Go stack that calls have taken
	fuel      int32
	more      uint32 // the threads that follow in a stretch
	runner    *Runner
	lane      *lane // nil unless the thread is a coroutine
}

// SetThread makes t stand for the thread of the given linear index.
func (t *Thread) SetThread(index uint32) { t.Index = index }

// TidX returns %tid.x.
func (t *Thread) TidX() uint32 { return t.Index % t.Ntid.X }

// TidY returns %tid.y.
func (t *Thread) TidY() uint32 { return t.Index / t.Ntid.X % t.Ntid.Y }

// TidZ returns %tid.z.
func (t *Thread) TidZ() uint32 { return t.Index / t.Ntid.X / t.Ntid.Y }

// LaneID returns %laneid.
func (t *Thread) LaneID() uint32 { return t.Index % warpSize }

// Local returns the thread's local memory.
func (t *Thread) Local() unsafe.Pointer { return unsafe.Add(t.LocalBase, t.Index*t.LocalStride) }

// LocalSize returns how much of the thread's local memory is in use, and so may be accessed.
func (t *Thread) LocalSize() uint32 { return t.localSize + t.stacks[t.Index%MaxThreads] }

// Window returns one of the Kernel.Windows caches that the threads of a block share. They are empty when a launch starts.
func (t *Thread) Window(i uintptr) *memory.Window {
	return (*memory.Window)(unsafe.Add(t.windows, i*unsafe.Sizeof(memory.Window{})))
}

// ticksPerPoll is how many turns of a loop go by between looks at the context.
const ticksPerPoll = 2048

// Tick counts one turn of a loop, and reports whether Poll is due:
//
//	if t.Tick() {
//		t.Poll()
//	}
func (t *Thread) Tick() bool {
	t.fuel--
	return t.fuel < 0
}

// Poll ends the thread if the launch has been cancelled or has faulted elsewhere.
func (t *Thread) Poll() {
	t.fuel = ticksPerPoll
	t.runner.poll()
}

// Yield lets other threads and blocks run, in a loop that may be waiting for them. It also polls.
func (t *Thread) Yield() {
	if t.lane != nil {
		t.Wait(0, uint32(board.Turn), 0, 0, 0)
		return
	}
	t.runner.wait(false)
}

// Fence orders the thread's accesses for every other thread.
func (t *Thread) Fence() { atomics.Fence() }

// Trap faults for a trap instruction, or for what else a GPU would trap on.
func (t *Thread) Trap(line int, message string) {
	t.raise(line, fault.New(fault.ErrTrap, "%s", message))
}

// raise gives a fault its place, and unwinds to the runner.
func (t *Thread) raise(line int, e *fault.Error) {
	if line == 0 {
		line = t.runner.line
	}
	block, thread := t.runner.launch.asLaunched(t.Ctaid, t.Ntid.Position(uint64(t.Index)))
	e.Line, e.Block, e.Thread = line, block.Array(), thread.Array()
	panic(e)
}
