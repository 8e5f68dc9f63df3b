package simt

// This file holds the barrier of a cluster. Its parties are blocks, and one that has ended counts as arrived.

import (
	"github.com/ptxgo/ptxgo/runtime/internal/fault"
)

// clusterBarrier counts the blocks that have not ended, and those that have yet to arrive in this phase.
type clusterBarrier struct {
	live, pending uint32
	phase         uint64
}

// arrive counts a block, and returns the phase that starts when all have come.
func (c *clusterBarrier) arrive() (next uint64) {
	next = c.phase + 1
	if c.pending--; c.pending == 0 {
		c.phase, c.pending = next, c.live
	}
	return next
}

// leave takes out a block that has ended, given what its last arrival returned.
func (c *clusterBarrier) leave(awaited uint64) {
	if c.live--; awaited <= c.phase {
		c.arrive()
	}
}

// atCluster is the lanes of a warp that are between arriving at the cluster's barrier and having waited for it.
type atCluster struct {
	signalled laneSet // in the current phase
	awaiting  laneSet // those of them that are waiting
	cleared   laneSet // their phase is over
}

func (w *warp) arriveAtCluster(at *stop) {
	if again := at.lanes & w.signalled; again != 0 {
		w.raise(again.lowest(), at.line, fault.New(fault.ErrTrap, "the thread arrives at the cluster's barrier for a second time, without having waited"))
	}
	w.signalled, w.cleared, w.ready = w.signalled|at.lanes, w.cleared&^at.lanes, w.ready|at.lanes
	w.scheduler.runner.progressed = true
	w.scheduler.tryClusterArrival()
}

func (w *warp) waitForCluster(at *stop) {
	if early := at.lanes &^ (w.signalled | w.cleared); early != 0 {
		w.raise(early.lowest(), at.line, fault.New(fault.ErrDeadlock, "the thread waits at the cluster's barrier without having arrived"))
	}
	w.ready, w.awaiting, w.cleared = w.ready|at.lanes&w.cleared, w.awaiting|at.lanes&w.signalled, w.cleared&^at.lanes
}

// tryClusterArrival counts the block as arrived, if all its live threads have.
func (s *scheduler) tryClusterArrival() {
	r := s.runner
	if r.awaited != 0 || s.liveWarps == 0 {
		return
	}
	for i := range s.warps {
		if w := &s.warps[i]; w.live&^w.signalled != 0 {
			return
		}
	}
	if r.member == nil {
		s.passCluster()
		return
	}
	r.awaited = r.cluster.arrive()
	s.noticeCluster()
}

// noticeCluster releases the threads that wait, if the phase in which the block arrived is over.
func (s *scheduler) noticeCluster() {
	if r := s.runner; r.awaited != 0 && r.awaited <= r.cluster.phase {
		r.awaited = 0
		s.passCluster()
	}
}

func (s *scheduler) passCluster() {
	for i := range s.warps {
		w := &s.warps[i]
		w.ready |= w.awaiting
		w.atCluster = atCluster{cleared: w.cleared | w.signalled&^w.awaiting}
	}
}

// ClusterSync arrives at the cluster's barrier and waits, for the whole block. It must follow
// a barrier of the block, and every thread must call it: the first to do so waits for them all.
func (t *Thread) ClusterSync(int) {
	m := t.runner.member
	if m == nil {
		return
	}
	if m.threadWaits[t.Index]++; m.threadWaits[t.Index] > m.waits {
		m.waits++
		for next := m.cluster.arrive(); m.cluster.phase < next; {
			m.stall()
		}
	}
}
