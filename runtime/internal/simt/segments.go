package simt

// This file schedules threads whose code has been cut into segments, wherever they may have to wait.
// They keep their values in the frame, so a switch needs no stack.

import (
	"unsafe"

	"github.com/ptxgo/ptxgo/runtime/board"
)

// Schedule takes the stops from the board at a frame offset, and leaves the next tasks there: at most one
// for each warp, and none once every thread has ended. Before the first call, every thread has been running.
func (t *Thread) Schedule(_ int, offset uint32) {
	r, b := t.runner, (*board.Board)(unsafe.Add(t.Frame, offset))
	s := &r.scheduler
	if s.liveWarps == 0 {
		s.start(r, &b.Exchange)
	}
	for i := range b.StopCount {
		at := &b.Stops[i]
		if w := &s.warps[at.Warp]; at.Lanes == 0 {
			s.countArrival(w.barrierIn(at.Key, at.Line), at.Key)
		} else {
			w.stop(&stop{laneSet(at.Lanes), at.Reason, at.Key, at.Line, place(at.Segment)})
		}
	}
	for i := range s.warps {
		if w := &s.warps[i]; w.running != 0 {
			w.exit(w.running)
		}
	}
	for b.TaskCount = 0; s.liveWarps > 0; s.idle() {
		for i := range s.warps {
			if w := &s.warps[i]; w.canRun() {
				b.Tasks[b.TaskCount] = w.nextTask()
				b.TaskCount++
			}
		}
		if b.TaskCount > 0 {
			return
		}
	}
}

// nextTask takes the ready lanes that are furthest behind, so that they can catch up with the others.
func (w *warp) nextTask() board.Task {
	if at := &w.stops[0]; at.lanes == w.live && w.ready == w.live { // as it nearly always is
		w.ready, w.running, w.stops = 0, w.live, w.stops[:0]
		return board.Task{Lanes: uint32(w.live), Warp: w.first / warpSize, Segment: uint32(at.place), Ahead: board.Alone}
	}
	segment, lanes := w.earliest(w.ready)
	w.resume(lanes)
	task := board.Task{Lanes: uint32(lanes), Warp: w.first / warpSize, Segment: uint32(segment), Ahead: board.Unhindered}
	if lanes == w.live {
		task.Ahead = board.Alone
	} else if next, others := w.earliest(w.ready); others != 0 {
		task.Ahead = uint32(next)
	}
	return task
}
