package simt

// A block of a kernel that pauses returns at each barrier across the grid, and the launch is then run again, as
// often as it takes. So every block has memory of its own, which a runner takes up in place of its usual frame.

import (
	"unsafe"

	"github.com/ptxgo/ptxgo/runtime/board"
	"github.com/ptxgo/ptxgo/runtime/internal/fault"
)

// residents is the memory of all the blocks of a launch. It is reused from launch to launch.
type residents struct {
	frames, locals           scratch
	frameStride, localStride uint64 // both are 0 unless it is in use
	resumed                  bool   // the blocks have been started
}

// Reside makes room for every block, if they may pause.
func (l *Launch) Reside() {
	if !l.Kernel.Pauses || l.Workspace == 0 {
		return
	}
	rs, blocks := &l.residents, l.Grid.Count()
	spill, frame := l.frameLayout()
	_, local := l.localLayout()
	rs.frameStride, rs.resumed = apart(uint64(spill+frame+l.SharedSize)), false
	rs.frames.reserve(int(blocks * rs.frameStride))
	if local > 0 {
		rs.localStride = apart(local)
		rs.locals.reserve(int(blocks * rs.localStride))
	}
}

// apart adds slack to a size, and makes it an odd number of cache lines, which spreads the blocks over the cache's sets.
func apart(size uint64) uint64 { return (size+Slack+63)&^63 | 64 }

// Resumes reports whether the blocks, which have all returned, are at a barrier and so are to be run again.
// If only some are, it ends the launch with a fault.
func (l *Launch) Resumes() bool {
	rs := &l.residents
	if rs.frameStride == 0 {
		return false
	}
	paused := l.paused.Swap(0)
	if rs.resumed = paused == l.Grid.Count() && !l.Stopped(); rs.resumed {
		return true
	}
	for i := uint64(0); paused > 0 && !l.Stopped(); i++ {
		if at := l.pauseIn(l.frameOf(i)); at.Phase != 0 {
			e := fault.New(fault.ErrDeadlock, "the block waits at the grid's barrier for others that have ended")
			e.Line, e.Block = int(at.Line), l.Grid.Position(i).Array()
			l.stop(e)
		}
	}
	rs.frameStride, rs.localStride = 0, 0
	rs.frames.trim()
	rs.locals.trim()
	return false
}

func (l *Launch) frameOf(block uint64) unsafe.Pointer {
	spill, _ := l.frameLayout()
	return unsafe.Add(l.residents.frames.start, block*l.residents.frameStride+uint64(spill))
}

func (l *Launch) pauseIn(frame unsafe.Pointer) *board.Pause {
	return (*board.Pause)(unsafe.Add(frame, l.Kernel.Pause))
}

// enterResident readies the frame of the block that is to run, which may pause.
func (r *Runner) enterResident() {
	l, t, rs := r.launch, &r.thread, &r.launch.residents
	if rs.frameStride != 0 {
		block := (uint64(t.Ctaid.Z)*uint64(l.Grid.Y)+uint64(t.Ctaid.Y))*uint64(l.Grid.X) + uint64(t.Ctaid.X)
		r.takeUp(l.frameOf(block), unsafe.Add(rs.locals.start, block*rs.localStride))
		clear(r.windows) // which may hold the last block's shared memory
		if r.attached, r.prepared = false, rs.resumed; rs.resumed {
			return
		}
		r.wipe(&rs.frames, &rs.locals)
	}
	l.pauseIn(t.Frame).Phase = 0
}

// hasPaused reports whether the block that has just returned is at a barrier.
func (r *Runner) hasPaused() bool {
	at := r.launch.pauseIn(r.thread.Frame)
	if at.Phase != 0 && r.launch.residents.frameStride == 0 {
		r.thread.Index = 0
		r.thread.Trap(int(at.Line), "a barrier across the grid needs a cooperative launch")
	}
	return at.Phase != 0
}
