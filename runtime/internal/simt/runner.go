package simt

import (
	"runtime"
	"runtime/debug"
	"time"
	"unsafe"

	"github.com/ptxgo/ptxgo/runtime/callout"
	"github.com/ptxgo/ptxgo/runtime/internal/fault"
	"github.com/ptxgo/ptxgo/runtime/internal/memory"
)

const (
	// A runner offers its processor to other goroutines this often. Go would take it after 10 ms anyway,
	// but not on js/wasm, and the timer of a context's deadline needs a processor to fire.
	timeSlice = 2 * time.Millisecond

	// Reading the clock costs as much as a small block, so only some polls do.
	pollsPerClock = 16
)

// Waiter is told whenever the running block can do nothing more for now, so that it can run others.
type Waiter interface {
	// Wait returns when the block should try again. Progressed says that some of its threads have got further since the last call.
	Wait(progressed bool)
}

// Runner holds everything that one running block needs. It is reused from block to block, and from
// launch to launch. One goroutine must make all the calls from Bind to Release.
type Runner struct {
	thread Thread
	launch *Launch
	waiter Waiter

	frame, local scratch
	windows      []memory.Window
	buffers      memory.Cache
	partials     []partialSums
	stacks       [MaxThreads]uint32
	deepest      [MaxThreads]uint32 // the most that each stack has held in this launch
	scheduler    scheduler
	threads      coroutines
	matrices     matrixUnit
	machine      callout.Machine
	lookUp       lookUp

	// A runner that is given clusters of several blocks leaves them to the members of its own cluster.
	own     cluster
	cluster *cluster // that the running block is in
	member  *member  // that r is part of, or nil
	awaited uint64   // the phase of the cluster's barrier for which the scheduler has arrived, or 0

	attached   bool   // the machine serves the thread's frame
	prepared   bool   // the lanes version's Setup has run
	flushing   bool   // assembly that flushes subnormals is running, and the goroutine is locked to its thread
	left       uint64 // clusters that Run has yet to start
	progressed bool
	line       int // of the call out in progress
	polls      uint32
	sliceEnd   time.Duration
}

// stopped is the panic that unwinds a block whose launch has ended.
type stopped struct{}

// Bind makes r ready for the clusters of a launch.
func (r *Runner) Bind(l *Launch, waiter Waiter) {
	if r.cluster = &r.own; !l.ExplicitCluster || l.Cluster.Count() == 1 {
		r.bind(l, waiter)
		return
	}
	r.launch, r.waiter = l, waiter
	r.own.bind(l)
}

// bind makes r ready to run blocks itself.
func (r *Runner) bind(l *Launch, waiter Waiter) {
	r.launch, r.waiter, r.attached, r.prepared, r.line, r.polls, r.sliceEnd = l, waiter, false, false, 0, 0, 0
	k, layout, constants := l.Kernel, l.Memory.Space.Layout, &l.Instance.Constants
	if k.Windows > cap(r.windows) {
		r.windows = make([]memory.Window, k.Windows)
	}
	r.windows = r.windows[:k.Windows]
	spill, frame := l.frameLayout()
	stride, local := l.localLayout()

	t := &r.thread
	t.runner, t.stacks, t.windows = r, &r.stacks, unsafe.Pointer(unsafe.SliceData(r.windows))
	t.Index, t.Exiting, t.depth, t.fuel = 0, false, 0, ticksPerPoll
	t.Ntid, t.Nctaid, t.Extent, t.Symbols = l.Block, l.Grid, l.extent, l.Instance.Symbols
	t.Cluster, t.ExplicitCluster = l.Cluster, uint32(count(l.ExplicitCluster))
	r.takeUp(unsafe.Add(r.frame.reserve(spill+frame+l.SharedSize), spill), r.local.reserve(int(local)))
	t.SharedWindow, t.LocalWindow, t.Workspace = layout.Shared, layout.Local, l.Workspace
	t.SharedSize, t.DynamicShared = uint32(l.SharedSize), uint32(k.SharedSize)
	t.LocalStride, t.localSize = uint32(stride), uint32(k.LocalSize)
	t.Const, t.ConstWindow, t.ConstSize = constants.Host, constants.Base, uint32(constants.Size)
	t.Params, t.ParamWindow, t.ParamSize = unsafe.Pointer(unsafe.SliceData(l.params)), layout.Params, uint32(k.ParamSize)
	r.wipe(&r.frame, &r.local)
}

// takeUp gives the thread its block's memory.
func (r *Runner) takeUp(frame, local unsafe.Pointer) {
	_, size := r.launch.frameLayout()
	r.thread.Frame, r.thread.Shared, r.thread.LocalBase = frame, unsafe.Add(frame, size), local
}

// Release ends r's part in its launch. It leaves no coroutine, and no pointer to a buffer.
func (r *Runner) Release() {
	if len(r.partials) > 0 {
		r.releasePartialSums()
	}
	r.own.release()
	r.threads.close()
	r.scheduler.release()
	r.buffers.Clear()
	clear(r.windows)
	r.lookUp = lookUp{}
	if r.launch.Kernel.UsesStack {
		clear(r.stacks[:])
		clear(r.deepest[:])
	}
	r.matrices.forget()
	r.local.trim()
	r.takeUp(r.frame.start, nil)
	r.launch, r.waiter, r.thread.Watcher = nil, nil, nil
}

// Run runs count clusters, from the given linear index upward. It returns early if the launch stops.
func (r *Runner) Run(first, count uint64) {
	if len(r.own.members) == 0 {
		r.runBlocks(r.launch.Grid.Position(first), count)
		return
	}
	for r.left = count; r.left > 0 && !r.launch.Stopped(); first++ {
		r.left--
		r.own.run(r.launch, first, r.waiter)
	}
}

// Abandon makes Run end after the current cluster, and returns how many it would have gone on to. It is for a [Waiter].
func (r *Runner) Abandon() (left uint64) {
	left, r.left = r.left, 0
	return left
}

func (r *Runner) runBlocks(first Dim3, count uint64) {
	defer r.catch(debug.SetPanicOnFault(true))
	l, t := r.launch, &r.thread
	t.Ctaid = first
	paused := uint64(0)
	for r.left = count; r.left > 0; {
		r.left--
		r.poll()
		if l.Kernel.Pauses {
			r.enterResident()
		}
		if l.Kernel.UsesStack {
			clear(r.stacks[:l.Block.Count()])
		}
		if l.watcher != nil {
			t.Watcher = l.watcher.Enter(t)
		}
		switch {
		case l.Lanes != nil:
			r.runLanes(l.Lanes)
		case l.Kernel.Loops:
			l.Kernel.Run(t)
		case l.threadsWait():
			r.threads.run(r)
		default:
			r.runInTurn()
		}
		if t.Watcher != nil {
			t.Watcher.Leave()
		}
		if l.Kernel.Pauses && r.hasPaused() {
			paused++
		}
		t.Ctaid.advance(l.Grid)
	}
	if paused > 0 {
		l.paused.Add(paused)
	}
}

// runInTurn runs each thread to its end, which is right when none waits for another.
func (r *Runner) runInTurn() {
	t, run := &r.thread, r.launch.Kernel.Run
	for i := range uint32(t.Ntid.Count()) {
		t.Index, t.Exiting = i, false
		run(t)
	}
}

// poll unwinds the block if the launch has stopped. Go cannot preempt assembly, so it is also where
// the collector gets its chance: being a real call that makes calls, it starts with a check for that.
//
//go:noinline
func (r *Runner) poll() {
	l := r.launch
	if l.Done != nil {
		select {
		case <-l.Done:
			l.stop(nil)
		default:
		}
	}
	if l.Stopped() {
		panic(stopped{})
	}
	if r.polls++; r.polls%pollsPerClock == 0 {
		r.share()
	}
}

// share lets other goroutines run if this one has had its slice of time.
func (r *Runner) share() {
	now := Now()
	if now < r.sliceEnd {
		return
	}
	if r.sliceEnd != 0 {
		runtime.Gosched()
		now = Now()
	}
	r.sliceEnd = now + timeSlice
}

// wait gives other blocks a turn.
func (r *Runner) wait(progressed bool) {
	r.waiter.Wait(progressed)
	r.poll()
}

// catch turns a panic into the end of the launch, so that nothing a kernel does ends the process.
func (r *Runner) catch(panicOnFault bool) {
	r.leaveFaultedAssembly()
	debug.SetPanicOnFault(panicOnFault)
	switch cause := recover().(type) {
	case nil, stopped:
	case *fault.Error:
		r.launch.stop(cause)
	case interface{ Addr() uintptr }:
		r.launch.stop(fault.New(fault.ErrReadOnly,
			"the system refused an access to host address %#x: is a buffer unmapped, or read-only without being declared so?", cause.Addr()))
	default:
		r.launch.stop(fault.New(fault.ErrInternal, "%v\n%s", cause, debug.Stack()))
	}
}
