package simt

import "github.com/ptxgo/ptxgo/runtime/internal/fault"

// This file holds the barriers of a block, in the threads plan.
//
// As on a GPU they count warps: a thread first waits for the live lanes of its own warp, and then the warp
// arrives as 32 threads. Wherever a method takes a number of threads, 0 stands for the whole block.

const barrierCount = 16

// barrier is the state of one numbered barrier since it last opened.
type barrier struct {
	needed           uint32 // warps, or 0 for all
	arrived, waiting uint32 // warps
	votes, voters    uint32 // threads
}

// arrival is one thread's part in a barrier.
type arrival struct {
	id      int
	threads uint32
	vote    bool
	stays   bool
	voters  uint32 // how many threads took part, once it has opened
}

// Barrier waits at the numbered barrier for every thread of the block that has not exited.
func (t *Thread) Barrier(line int, id uint32) { t.BarrierSync(line, id, 0) }

// BarrierCount is Barrier, and returns how many threads gave a true vote.
func (t *Thread) BarrierCount(line int, id uint32, vote bool) uint32 {
	votes, _ := t.BarrierReduce(line, id, 0, vote)
	return votes
}

// BarrierSync is bar.sync with a number of threads.
func (t *Thread) BarrierSync(line int, id, threads uint32) { t.arrive(line, id, threads, false, true) }

// BarrierArrive is bar.arrive, which does not wait for other warps.
func (t *Thread) BarrierArrive(line int, id, threads uint32) {
	t.arrive(line, id, threads, false, false)
}

// BarrierReduce is bar.red with a number of threads. It returns how many gave a true vote, and how many voted.
func (t *Thread) BarrierReduce(line int, id, threads uint32, vote bool) (votes, voters uint32) {
	t.arrive(line, id, threads, vote, true)
	return t.lane.result, t.lane.arrival.voters
}

func (t *Thread) arrive(line int, id, threads uint32, vote, stays bool) {
	if id >= barrierCount {
		t.raise(line, fault.New(fault.ErrTrap, "there is no barrier %d: a block has %d", id, barrierCount))
	}
	l := t.lane
	l.line, l.arrival = line, arrival{id: int(id), threads: threads, vote: vote, stays: stays}
	l.warp.arriving[id] |= l.bit
	l.warp.tryArrival(int(id))
	l.suspend()
}

// tryArrival counts the warp as arrived at a barrier, if all its live lanes are there.
func (w *warp) tryArrival(id int) {
	if w.arriving[id] != w.live || w.live == 0 {
		return
	}
	b := &w.scheduler.barriers[id]
	for i := range w.live.all() {
		l := &w.lanes[i]
		if !l.arrival.stays {
			w.ready |= l.bit
			continue
		}
		w.waiting[id] |= l.bit
		b.votes += uint32(count(l.arrival.vote))
		b.voters++
	}
	threads := w.lanes[w.live.lowest()].arrival.threads
	b.needed = uint32((uint64(threads) + warpSize - 1) / warpSize)
	b.arrived++
	b.waiting += uint32(count(w.waiting[id] == w.live))
	w.arriving[id] = 0
	w.scheduler.tryRelease(id)
}

// tryRelease opens a barrier if enough warps have arrived. Exited warps make up the number once no other can come.
func (s *scheduler) tryRelease(id int) {
	b := &s.barriers[id]
	exited := uint32(len(s.warps)) - s.liveWarps
	enough := b.needed != 0 && b.arrived >= b.needed
	everyone := b.waiting == s.liveWarps && b.arrived+exited >= b.needed
	if b.arrived == 0 || !enough && !everyone {
		return
	}
	for i := range s.warps {
		w := &s.warps[i]
		for j := range w.waiting[id].all() {
			w.lanes[j].result, w.lanes[j].arrival.voters = b.votes, b.voters
		}
		w.ready |= w.waiting[id]
		w.waiting[id] = 0
	}
	*b = barrier{}
	s.runner.progressed = true
}
