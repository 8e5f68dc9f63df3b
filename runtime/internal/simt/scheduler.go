package simt

// This file decides which threads of a block run next, when they may wait for one another in ways that the
// compiler could not settle. It works on sets of lanes, and does not know whether those are coroutines or segments.
//
// A warp runs its ready lanes, and then releases those in lockstep, the earliest place first. When no warp can
// do more, other blocks get a turn, and then the lanes that are spinning try again. If there are none, it is a deadlock.

import (
	"iter"
	"math/bits"
	"slices"

	"github.com/ptxgo/ptxgo/runtime/board"
	"github.com/ptxgo/ptxgo/runtime/internal/fault"
)

// stragglerTurns is how many turns lanes in lockstep wait for lanes that spin, if none of those catches up.
// The spinners may be waiting for them, so they must go on in the end.
const stragglerTurns = 128

// laneSet has a bit for each lane of a warp.
type laneSet uint32

// all yields the lanes in s, the lowest first.
func (s laneSet) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for ; s != 0 && yield(s.lowest()); s &= s - 1 {
		}
	}
}

func (s laneSet) lowest() int { return bits.TrailingZeros32(uint32(s)) }

// scheduler holds the state of one block's threads.
type scheduler struct {
	runner    *Runner
	warps     []warp
	liveWarps uint32
	barriers  [board.Barriers]barrier
	entered   uint32  // a bit for each barrier at which a warp has arrived
	impatient []place // where lanes in lockstep have waited in vain during this launch
}

// warp sorts its live lanes by what they are doing.
type warp struct {
	scheduler              *scheduler
	first                  uint32 // the index of lane 0 in the block
	key, low, high, result *warpWord
	stops                  []stop // of every live lane that is not running

	warpState
}

// warpState is the part of a warp that starts empty.
type warpState struct {
	live, ready, running laneSet
	spinning, converging laneSet
	meeting              laneSet // at a collective
	atBarriers
	atCluster

	held      laneSet // the converging lanes that spinning ones have held up
	heldTurns int     // since the last of those came
}

// stop is some lanes that have stopped at one place.
type stop struct {
	lanes  laneSet
	reason board.Reason
	key    uint32 // of a barrier
	line   uint32
	place  place
}

// place rises along the order in which lanes must run to meet again.
type place int64

// start readies s for a block in which every thread is running.
func (s *scheduler) start(r *Runner, exchange *board.Exchange) {
	threads := int(r.thread.Ntid.Count())
	count := (threads + warpSize - 1) / warpSize
	s.runner, s.warps, s.liveWarps = r, extended(s.warps[:cap(s.warps)], count)[:count], uint32(count)
	for ; s.entered != 0; s.entered &= s.entered - 1 {
		s.barriers[bits.TrailingZeros32(s.entered)] = barrier{}
	}
	for i := range s.warps {
		w, first := &s.warps[i], i*warpSize
		all := laneSet(uint64(1)<<min(threads-first, warpSize) - 1)
		w.scheduler, w.first, w.stops, w.warpState = s, uint32(first), w.stops[:0], warpState{live: all, running: all}
		w.key, w.result = (*warpWord)(exchange.Key[first:]), (*warpWord)(exchange.Result[first:])
		w.low, w.high = (*warpWord)(exchange.Low[first:]), (*warpWord)(exchange.High[first:])
	}
}

// release forgets a launch, which may have ended in the middle of a block.
func (s *scheduler) release() { s.liveWarps, s.impatient = 0, s.impatient[:0] }

// stop sets aside lanes that were running.
func (w *warp) stop(at *stop) {
	w.running &^= at.lanes
	w.note(at)
	switch at.reason {
	case board.Join:
		w.ready |= at.lanes
	case board.Turn:
		w.spinning |= at.lanes
	case board.Lockstep:
		w.converging |= at.lanes
	case board.Barrier, board.BarrierVote, board.BarrierArrive:
		w.arrive(at)
	case board.ClusterArrive:
		w.arriveAtCluster(at)
	case board.ClusterWait:
		w.waitForCluster(at)
	default:
		w.meeting |= at.lanes
		w.tryMeetings(at.lanes, at.reason)
	}
}

func (w *warp) note(at *stop) {
	for i := range w.stops {
		if other := &w.stops[i]; other.place == at.place && other.reason == at.reason && other.key == at.key && other.line == at.line {
			other.lanes |= at.lanes
			return
		}
	}
	// A copy of the whole would be read in wider pieces than it has just been written in, which stalls.
	w.stops = append(w.stops, stop{})
	noted := &w.stops[len(w.stops)-1]
	noted.lanes, noted.reason, noted.key, noted.line, noted.place = at.lanes, at.reason, at.key, at.line, at.place
}

// resume marks ready lanes as running.
func (w *warp) resume(lanes laneSet) {
	w.ready, w.running = w.ready&^lanes, w.running|lanes
	left := w.stops[:0]
	for _, at := range w.stops {
		if at.lanes &^= lanes; at.lanes != 0 {
			left = append(left, at)
		}
	}
	w.stops = left
}

// exit removes lanes that were running, which may be all that others were waiting for.
func (w *warp) exit(lanes laneSet) {
	s := w.scheduler
	w.live, w.running = w.live&^lanes, w.running&^lanes
	s.runner.progressed = true
	for _, at := range w.stops {
		w.tryMeetings(at.lanes&w.meeting, at.reason)
	}
	if w.live == 0 {
		s.liveWarps--
	}
	w.leaveBarriers()
	s.tryClusterArrival()
}

// earliest returns the first place at which any of some lanes have stopped, and those that are there.
func (w *warp) earliest(among laneSet) (first place, lanes laneSet) {
	for _, at := range w.stops {
		switch here := at.lanes & among; {
		case here == 0:
		case lanes == 0 || at.place < first:
			first, lanes = at.place, here
		case at.place == first:
			lanes |= here
		}
	}
	return first, lanes
}

// canRun reports whether any lane is ready, after releasing some that are in lockstep if need be.
func (w *warp) canRun() bool {
	if w.ready == 0 && w.converging != 0 {
		w.converge()
	}
	return w.ready != 0
}

func (w *warp) converge() {
	s := w.scheduler
	at, lanes := w.earliest(w.converging)
	if w.spinning != 0 && !slices.Contains(s.impatient, at) {
		if w.heldTurns < stragglerTurns {
			return
		}
		s.impatient, w.held, w.heldTurns = append(s.impatient, at), 0, 0
	}
	w.result.fill(lanes, uint32(lanes))
	w.converging, w.ready = w.converging&^lanes, lanes
}

// idle is called when no lane can run. It returns once some may be able to.
func (s *scheduler) idle() {
	r, spinning := s.runner, false
	for i := range s.warps {
		w := &s.warps[i]
		if w.heldTurns++; w.converging == 0 {
			w.held, w.heldTurns = 0, 0
		} else if w.converging&^w.held != 0 {
			w.held, w.heldTurns = w.held|w.converging, 0
		}
		r.progressed = r.progressed || w.converging != 0 // the wait is not for another block, as far as is known yet
		spinning = spinning || w.spinning != 0
		w.ready, w.spinning = w.spinning, 0
	}
	if spinning {
		r.wait(r.progressed)
		r.progressed = false
	} else if r.awaited == 0 || !r.stall() {
		s.deadlock()
	}
	s.noticeCluster()
}

// deadlock faults on behalf of the first thread that has not exited. The sanitizer blames a collective first, if there is one.
func (s *scheduler) deadlock() {
	w := &s.warps[slices.IndexFunc(s.warps, func(w warp) bool { return w.live != 0 })]
	lane, kind := w.live.lowest(), fault.ErrDeadlock
	if i := slices.IndexFunc(s.warps, func(w warp) bool { return w.meeting != 0 }); i >= 0 && s.runner.thread.Watcher != nil {
		w, lane, kind = &s.warps[i], s.warps[i].meeting.lowest(), fault.ErrCollective
	}
	at := w.stops[slices.IndexFunc(w.stops, func(at stop) bool { return at.lanes>>lane&1 != 0 })]
	const stuck = "no thread of the block can go on; this one waits at "
	switch key := w.key[lane]; {
	case at.reason.IsCollective():
		absent := laneSet(key) & w.live &^ w.present(at.reason, key)
		w.raise(lane, at.line, fault.New(kind, stuck+"%s for lanes %#08x", collectiveName(at.reason), uint32(absent)))
	case at.reason == board.ClusterWait:
		w.raise(lane, at.line, fault.New(fault.ErrDeadlock, "no thread of the cluster can go on; this one waits at the cluster's barrier"))
	default:
		w.raise(lane, at.line, fault.New(fault.ErrDeadlock, stuck+"barrier %d", at.key>>board.BarrierShift))
	}
}

func (w *warp) raise(lane int, line uint32, e *fault.Error) {
	t := &w.scheduler.runner.thread
	t.Index = w.first + uint32(lane)
	t.raise(int(line), e)
}
