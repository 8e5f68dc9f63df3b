package simt

// This file runs a version in assembly, and does what that leaves to Go.

import (
	"math"
	"runtime"
	"sync"
	"unsafe"

	"github.com/ptxgo/ptxgo/runtime/callout"
	"github.com/ptxgo/ptxgo/runtime/internal/cpu"
	"github.com/ptxgo/ptxgo/runtime/internal/memory"
)

// Work is a kind of call out, which the sites of all of a kernel's versions may share.
type Work struct {
	Line   int            // from which its sites count theirs
	Do     func(*Thread)  // a site's line stands in wherever this passes 0
	Access callout.Access // if Do is nil
}

// siteTable holds a version's sites from the first time that one is needed.
type siteTable struct {
	once  sync.Once
	sites []callout.Site
}

func (l *Lanes) site(number int) *callout.Site {
	l.table.once.Do(func() { l.table.sites = callout.Parse(l.CallOuts) })
	return &l.table.sites[number-1]
}

func (l *Lanes) vectorBytes() int {
	switch {
	case l.Needs.Has(cpu.AVX512):
		return 64
	case l.Needs.Has(cpu.AVX2):
		return 32
	}
	return 16
}

func (r *Runner) runLanes(version *Lanes) {
	t := &r.thread
	given := (*callout.Given)(unsafe.Add(t.Frame, version.Given))
	if !r.attached {
		if r.machine.Handle == nil {
			r.machine.Handle = r.callOut
		}
		r.machine.Attach(t.Frame, version.vectorBytes())
		r.attached = true
	}
	if !r.prepared {
		given.Ntid, given.Nctaid = t.Ntid.Array(), t.Nctaid.Array()
		copy(given.Params[:], unsafe.Slice((*byte)(t.Params), t.ParamSize))
		version.Setup(t)
		r.prepared = true
	}
	if given.Ctaid = t.Ctaid.Array(); version.Retiled != 0 {
		given.BusyWidth = r.launch.busyWidth(t.Ctaid)
	}
	r.enterAssembly()
	version.Run(t.Frame)
	r.leaveAssembly()
}

// enterAssembly keeps the goroutine on its thread while that may be flushing subnormals. A fault would leave the thread so,
// and no other goroutine may run there until the panic has reached leaveFaultedAssembly.
func (r *Runner) enterAssembly() {
	if r.launch.Lanes.Flushes {
		runtime.LockOSThread()
		r.flushing = true
	}
}

func (r *Runner) leaveAssembly() {
	if r.flushing {
		r.flushing = false
		runtime.UnlockOSThread()
	}
}

func (r *Runner) leaveFaultedAssembly() {
	if r.flushing {
		callout.KeepSubnormals()
		r.leaveAssembly()
	}
}

func (r *Runner) callOut(number int) {
	r.leaveAssembly()
	r.serve(number)
	r.enterAssembly()
}

func (r *Runner) serve(number int) {
	if r.poll(); number == callout.Yield {
		r.share()
		return
	}
	site := r.launch.Lanes.site(number)
	work := &r.launch.Kernel.Work[site.Work]
	if r.line = work.Line + site.Line; work.Do != nil {
		work.Do(&r.thread)
		return
	}
	r.lookUp = lookUp{thread: &r.thread}
	last := r.machine.Perform(&work.Access, site.Operands, &r.lookUp)
	if work.Access.Refills {
		r.thread.FillWindow(0, last, work.Access.Window, work.Access.Write)
	}
}

// lookUp finds the lanes of one slow access, which mostly share a buffer.
type lookUp struct {
	thread *Thread
	window memory.Window
}

func (l *lookUp) Locate(a *callout.Access, thread uint32, address uint64) unsafe.Pointer {
	t, size := l.thread, uint32(a.Size*a.Count)
	switch t.SetThread(thread); a.Space {
	case callout.Shared:
		return t.SharedAt(0, uint32(address), size, a.Write)
	case callout.Local:
		return t.LocalAt(0, uint32(address), size, a.Write)
	case callout.Const:
		return t.ConstAt(0, uint32(address), size, a.Write)
	case callout.Param:
		return t.ParamAt(0, uint32(address), size, a.Write)
	}
	return t.reach(0, memory.Access{Address: address, Size: uint64(size), Write: a.Write}, &l.window)
}

// frameWindow is a window as assembly reads it.
type frameWindow struct{ base, size, host uint64 }

func frameWindowOf(w memory.Window) frameWindow {
	return frameWindow{w.Base, w.Size, uint64(uintptr(w.Host))}
}

func (t *Thread) frameWindow(offset uint32) *frameWindow {
	return (*frameWindow)(unsafe.Add(t.Frame, offset))
}

// OpenWindow is FillWindow for a window that an earlier launch may have left anything in.
func (t *Thread) OpenWindow(_ int, addr uint64, frameOffset uint32, write bool) {
	*t.frameWindow(frameOffset) = frameWindow{}
	t.FillWindow(0, addr, frameOffset, write)
}

// FillWindow stores, as three uint64 at an offset in the frame, the device address, size and host address of the region
// that holds a global or generic address, or else of the buffer that it is near. It leaves them alone if
// there is none, if that is local memory, or if it is read-only and write is set. It never faults.
func (t *Thread) FillWindow(_ int, addr uint64, frameOffset uint32, write bool) {
	if addr == 0 {
		return
	}
	a := memory.Access{Address: addr, Size: 1, Write: write}
	w, ok := t.find(a)
	if !ok {
		w, ok = t.runner.launch.Memory.Guess(a)
	}
	if ok && t.mayCache(w) {
		*t.frameWindow(frameOffset) = frameWindowOf(w)
	}
}

// FindIndices stores a [callout.Indices] at an offset in the frame: those for which the size bytes at addr + index*scale are in the
// window at another offset, and so are those of any index from below less to above more. There are none unless addr is aligned.
func (t *Thread) FindIndices(_ int, addr uint64, window, to, scale, size, align, below, above uint32, signed bool) {
	const far = 1 << 60
	w, step := t.frameWindow(window), int64(scale)
	least, most := int64(0), int64(math.MaxUint32)
	if signed {
		least, most = math.MinInt32, math.MaxInt32
	}
	offset := min(max(int64(addr-w.base), -far), far)
	first := max(-floorDivide(offset, step), least) + int64(below)
	last := min(floorDivide(int64(w.size)-int64(size)-offset, step), most) - int64(above)
	count := uint32(min(max(last-first+1, 0), math.MaxUint32))
	if addr%uint64(align) != 0 {
		count = 0
	}
	*(*callout.Indices)(unsafe.Add(t.Frame, to)) = callout.Indices{Base: w.host + uint64(offset+first*step), First: uint32(first), Count: count, Last: count - 1}
}

func floorDivide(x, divisor int64) int64 {
	sign := x >> 63
	return (x^sign)/divisor ^ sign
}
