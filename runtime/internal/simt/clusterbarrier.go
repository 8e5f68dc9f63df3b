package simt

import (
	"slices"

	"github.com/ptxgo/ptxgo/runtime/internal/fault"
)

// This file holds the barrier of a cluster. A party that has ended counts as arrived.

// start readies the barrier for new blocks.
func (c *cluster) start(l *Launch) {
	c.live, c.deadlocked = uint32(l.Cluster.Count()), false
	if l.threadsWait() {
		c.live *= uint32(l.Block.Count())
	}
	c.pending, c.waiters = c.live, c.waiters[:0]
}

// arrive counts a party, and returns the phase that starts when all have come.
func (c *cluster) arrive() (next uint64) {
	next = c.phase + 1
	if c.pending--; c.pending == 0 {
		c.phase, c.pending = next, c.live
		for _, l := range c.waiters {
			l.warp.ready |= l.bit
		}
		c.waiters = c.waiters[:0]
	}
	return next
}

// leave takes out a party that has ended, given what its last arrival returned.
func (c *cluster) leave(awaited uint64) {
	if c.live--; awaited <= c.phase {
		c.arrive()
	}
}

// ClusterArrive is barrier.cluster.arrive. Unless threads are coroutines, the block arrives when it waits.
func (t *Thread) ClusterArrive(line int) {
	l, c := t.lane, t.runner.cluster
	if l == nil {
		return
	}
	if l.awaited > c.phase {
		t.raise(line, fault.New(fault.ErrTrap, "the thread arrives at the cluster's barrier for a second time, without having waited"))
	}
	l.awaited, t.runner.progressed = c.arrive(), true
}

// ClusterWait is barrier.cluster.wait. Unless threads are coroutines it must follow a barrier
// of the block, and then the first thread to come waits for them all.
func (t *Thread) ClusterWait(line int) {
	l, c := t.lane, t.runner.cluster
	switch {
	case l == nil:
		t.runner.member.waitAsBlock(t.Index)
		return
	case l.awaited == 0:
		t.raise(line, fault.New(fault.ErrDeadlock, "the thread waits at the cluster's barrier without having arrived"))
	case l.awaited > c.phase:
		l.line, c.waiters = line, append(c.waiters, l)
		l.suspend()
	}
	l.awaited = 0
}

// waitAsBlock does nothing for a block that is alone, whose member is nil.
func (m *member) waitAsBlock(thread uint32) {
	if m == nil {
		return
	}
	if m.threadWaits[thread]++; m.threadWaits[thread] > m.waits {
		m.waits++
		for next := m.cluster.arrive(); m.cluster.phase < next; {
			m.stall()
		}
	}
}

// holds reports whether a thread of the block that s runs is waiting at the barrier.
func (c *cluster) holds(s *scheduler) bool {
	return slices.ContainsFunc(c.waiters, func(l *lane) bool { return l.warp.scheduler == s })
}
