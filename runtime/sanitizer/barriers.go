package sanitizer

// This file learns order from barriers. A thread calls in once it is past one. The first to do so finds all the others
// still waiting there, so it can settle the order for them, whatever the plan and however the scheduler has run them.

import (
	"math"
	"math/bits"

	"github.com/ptxgo/ptxgo/runtime/board"
	"github.com/ptxgo/ptxgo/runtime/internal/simt"
)

// released is the threads that have been let go from a meeting, and have yet to leave it.
type released [maxWarps]uint32

// leave reports whether another thread has settled the meeting that this one is leaving.
func (r *released) leave(thread uint32) bool {
	lanes, lane := &r[thread/warpSize%maxWarps], uint32(1)<<(thread%warpSize)
	was := *lanes&lane != 0
	*lanes &^= lane
	return was
}

// PassBlock follows a barrier of the whole block. Threads that have exited count as having come.
func PassBlock(t *simt.Thread) {
	b := blockOf(t)
	if !b.fromBarrier.leave(t.Index) {
		var m meeting
		for warp := range m.waiting {
			m.waiting[warp] = math.MaxUint32
		}
		b.raiseFloor()
		b.meet(&m, &b.fromBarrier)
		b.fromBarrier.leave(t.Index)
	}
	// Some plans take a lane that waits at a barrier for one that has exited, and go on with a collective that names it.
	if warp := t.Index / warpSize; b.fromCollective[warp]>>t.LaneID()&1 != 0 {
		b.reportAbsent(warp, b.fromCollective[warp])
		b.fromCollective[warp] = 0
	}
}

// PassWarp follows a collective. A barrier orders all that its members have done. Any other only hands on what
// they have acquired, since libraries let one lane wait for a flag and then tell the rest with a shuffle.
func PassWarp(t *simt.Thread, id, members uint32, isBarrier bool) {
	if b, warp := blockOf(t), t.Index/warpSize; !b.fromCollective.leave(t.Index) {
		b.meetInWarp(warp, members, isBarrier)
		b.collectives[warp] = b.stamp(t.Index, id)
		b.fromCollective.leave(t.Index)
	}
}

func (b *block) meetInWarp(warp, members uint32, isBarrier bool) {
	var m meeting
	switch m.waiting[warp] = members; {
	case isBarrier && members == math.MaxUint32:
		b.hasWarpFloors = true
		b.warpFloors[warp] = b.advance()
	case isBarrier:
		m.ordered = b.lanesClock(warp, members, b.advance()).of(b.agent)
	}
	b.meet(&m, &b.fromCollective)
}

// meeting is the threads that are at one barrier.
type meeting struct {
	knowledge                  // of those that have gone on without waiting
	arrived   [maxWarps]uint32 // lanes
	waiting   [maxWarps]uint32
	warps     uint32 // how many have arrived
	isOver    bool
}

// meet gives the waiting threads what any of them knows, and lets them go.
func (b *block) meet(m *meeting, from *released) {
	for warp, lanes := range m.waiting {
		from[warp] |= lanes
	}
	if !b.informed && m.ordered == nil {
		return
	}
	each := func(visit func(*thread)) {
		for warp, lanes := range m.waiting {
			for ; lanes != 0; lanes &= lanes - 1 {
				if i := warp*warpSize + bits.TrailingZeros32(lanes); uint64(i) < b.launch.Block.Count() {
					visit(b.thread(uint32(i)))
				}
			}
		}
	}
	var latest knowledge
	each(func(t *thread) {
		if t.knowledge != latest {
			latest = t.knowledge
			m.add(&latest)
		}
	})
	each(func(t *thread) { t.knowledge = m.knowledge })
}

// Arrive comes before a barrier that has the given key of package board, at which the thread may go on without waiting.
func Arrive(t *simt.Thread, key uint32, waits bool) {
	b, id, threads := blockOf(t), key>>board.BarrierShift, key%(1<<board.BarrierShift)
	if threads == 0 || id >= uint32(len(b.barriers)) {
		return
	}
	m, warp, lane := b.barriers[id], t.Index/warpSize, uint32(1)<<t.LaneID()
	if m != nil && (m.arrived[warp]&lane != 0 || m.arrived[warp] == 0 && m.warps*warpSize >= threads) {
		b.open(m)
	}
	if m == nil || m.isOver {
		m = new(meeting)
		b.barriers[id] = m
	}
	if m.arrived[warp] == 0 {
		m.warps++
	}
	if m.arrived[warp] |= lane; waits {
		m.waiting[warp] |= lane
		b.thread(t.Index).meeting = m
	} else {
		b.contribute(&m.knowledge, t.Index)
	}
}

// contribute adds all that a thread knows and has done to k.
func (b *block) contribute(k *knowledge, thread uint32) {
	own := b.thread(thread).knowledge
	own.ordered = b.release(thread)
	k.add(&own)
}

// PassCounted follows a barrier for which the thread has called Arrive, and waited.
func PassCounted(t *simt.Thread, key uint32) {
	if key%(1<<board.BarrierShift) == 0 {
		PassBlock(t)
		return
	}
	b := blockOf(t)
	b.open(b.thread(t.Index).meeting)
	b.fromBarrier.leave(t.Index)
}

func (b *block) open(m *meeting) {
	if m.isOver {
		return
	}
	var own *clock
	now := b.advance()
	for warp, lanes := range m.waiting {
		if lanes != 0 {
			own = own.join(b.lanesClock(uint32(warp), lanes, now))
		}
	}
	if m.isOver = true; own != nil {
		m.ordered = m.ordered.join(own.of(b.agent))
		b.meet(m, &b.fromBarrier)
	}
}

// ArriveAtCluster comes before barrier.cluster.arrive.
func ArriveAtCluster(t *simt.Thread) {
	b := blockOf(t)
	b.contribute(&b.cluster.arrivals[b.thread(t.Index).phase], t.Index)
}

// PassCluster follows barrier.cluster.wait. No thread can be two phases ahead of another.
func PassCluster(t *simt.Thread) {
	b := blockOf(t)
	self := b.thread(t.Index)
	self.add(&b.cluster.arrivals[self.phase])
	self.phase ^= 1
}
