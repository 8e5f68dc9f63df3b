package simt

// This file holds the barriers of a block, for lanes that have stopped.
//
// As on a GPU they count warps: a thread first waits for the live lanes of its own warp, and then the warp
// arrives as 32 threads.

import (
	"math/bits"

	"github.com/ptxgo/ptxgo/runtime/board"
	"github.com/ptxgo/ptxgo/runtime/internal/fault"
)

// barrier is the state of one numbered barrier since it last opened.
type barrier struct {
	needed  uint32 // warps, or 0 for all
	arrived uint32 // warps
	holding uint32 // a bit for each warp that has lanes waiting here
	stuck   uint32 // warps whose every lane is
	votes   uint32 // threads
}

// atBarriers is the lanes of a warp that are at barriers.
type atBarriers struct {
	arriving laneSet // the rest of the warp has yet to come
	passing  laneSet // those of them that will not wait for other warps
	waiting  laneSet // for other warps
	voting   laneSet // those of either kind that want a result
}

func (w *warp) arrive(at *stop) {
	w.arriving |= at.lanes
	switch at.reason {
	case board.BarrierArrive:
		w.passing |= at.lanes
	case board.BarrierVote:
		w.voting |= at.lanes
	}
	w.tryArrival()
}

// tryArrival counts the warp as arrived, if all its live lanes are at one barrier.
func (w *warp) tryArrival() {
	if w.arriving != w.live || w.live == 0 {
		return
	}
	at := &w.stops[0]
	id := w.barrierIn(at.key, at.line)
	for _, other := range w.stops[1:] {
		if other.key>>board.BarrierShift != id {
			return
		}
	}
	b := &w.scheduler.barriers[id]
	w.ready, w.waiting = w.passing, w.live&^w.passing
	w.arriving, w.passing = 0, 0
	b.holding |= uint32(count(w.waiting != 0)) << (w.first / warpSize)
	b.stuck += uint32(count(w.waiting == w.live))
	if w.voting != 0 {
		b.votes += uint32(bits.OnesCount32(uint32(w.low.where(w.voting, 1))))
	}
	w.scheduler.countArrival(id, at.key)
}

// barrierIn returns the number of the barrier that a key names.
func (w *warp) barrierIn(key, line uint32) (id uint32) {
	if id = key >> board.BarrierShift; id >= board.Barriers {
		w.noSuchBarrier(id, line)
	}
	return id
}

func (w *warp) noSuchBarrier(id, line uint32) {
	w.raise(w.live.lowest(), line, fault.New(fault.ErrTrap, "there is no barrier %d: a block has %d", id, board.Barriers))
}

func (s *scheduler) countArrival(id, key uint32) {
	b := &s.barriers[id]
	b.needed, b.arrived = (key%(1<<board.BarrierShift)+warpSize-1)/warpSize, b.arrived+1
	if s.entered |= 1 << id; b.arrived >= b.needed || b.stuck == s.liveWarps {
		s.tryRelease(id)
	}
}

// leaveBarriers follows the exit of some of the warp's lanes.
func (w *warp) leaveBarriers() {
	s := w.scheduler
	w.tryArrival()
	if w.live == 0 {
		for left := s.entered; left != 0; left &= left - 1 {
			s.tryRelease(uint32(bits.TrailingZeros32(left)))
		}
	}
}

// tryRelease opens a barrier if enough warps have arrived. Exited warps make up the number once no other can come.
func (s *scheduler) tryRelease(id uint32) {
	b, exited := &s.barriers[id], uint32(len(s.warps))-s.liveWarps
	enough := b.needed != 0 && b.arrived >= b.needed
	everyone := b.stuck == s.liveWarps && b.arrived+exited >= b.needed
	if !enough && !everyone {
		return
	}
	for ; b.holding != 0; b.holding &= b.holding - 1 {
		w := &s.warps[bits.TrailingZeros32(b.holding)]
		if w.voting != 0 {
			w.result.fill(w.voting&w.waiting, b.votes)
		}
		w.ready, w.voting, w.waiting = w.ready|w.waiting, w.voting&^w.waiting, 0
	}
	*b, s.entered = barrier{}, s.entered&^(1<<id)
}
