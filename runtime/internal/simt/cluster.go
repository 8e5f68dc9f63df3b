package simt

import (
	"iter"
	"slices"

	"github.com/ptxgo/ptxgo/runtime/internal/memory"
)

// The blocks of a cluster take turns on one worker, each on a coroutine with a runner of its own.
// So what they share needs no locks, and a cluster that waits is set aside as a whole.

// MaxClusterBlocks is the most blocks that a cluster may have.
const MaxClusterBlocks = 16

// SharedSlot divides the shared window. A block finds its own memory in the first slot, and that of rank r in slot r+1.
const SharedSlot = 1 << 19

// ClusterRules is what a kernel declares about its clusters.
type ClusterRules struct {
	Required  [3]int // .reqnctapercluster, or zeros
	MaxBlocks int    // .maxclusterrank, or 0
	Explicit  bool   // a launch must have clusters
	AsBlocks  bool   // .blocksareclusters: a launch's grid counts clusters
}

// cluster is the blocks that run together. A block that was launched alone has one with no members.
type cluster struct {
	members []*member // by rank; those beyond its length are kept for later launches

	clusterBarrier
	deadlocked bool
}

// member is one block of a cluster.
type member struct {
	Runner
	resume func() (turn, bool) // nil once the block has ended
	yield  func(turn) bool

	// These count the waits of the block in ClusterSync, and the calls of each thread.
	waits       uint32
	threadWaits [MaxThreads]uint32
}

// turn is how a block's turn ended. A higher one shows more life.
type turn uint8

const (
	stalled    turn = iota // nothing in it can run until the barrier opens
	spinning               // it is waiting for memory to change
	progressed             // likewise, but some of its threads have got further
)

// Wait ends the block's turn.
func (m *member) Wait(further bool) {
	if further {
		m.yield(progressed)
	} else {
		m.yield(spinning)
	}
}

func (c *cluster) bind(l *Launch) {
	size := int(l.Cluster.Count())
	c.members = slices.Grow(c.members, size)[:size]
	for rank, m := range c.members {
		if m == nil {
			m = new(member)
			c.members[rank] = m
		}
		m.bind(l, m)
		m.cluster, m.member = c, m
	}
}

func (c *cluster) release() {
	for _, m := range c.members {
		m.Release()
	}
	c.members = c.members[:0]
}

// run runs the cluster of the given linear index. Its blocks always run to their ends, which come soon if the launch stops.
func (c *cluster) run(l *Launch, index uint64, waiter Waiter) {
	c.live, c.pending, c.deadlocked = uint32(len(c.members)), uint32(len(c.members)), false
	at := l.Clusters().Position(index)
	for rank, m := range c.members {
		within := l.Cluster.Position(uint64(rank))
		m.start(Dim3{at.X*l.Cluster.X + within.X, at.Y*l.Cluster.Y + within.Y, at.Z*l.Cluster.Z + within.Z})
	}
	for {
		phase := c.phase
		switch liveliest, running := c.round(); {
		case !running:
			return
		case liveliest > stalled:
			waiter.Wait(liveliest == progressed || c.phase != phase)
		case c.phase == phase:
			c.deadlocked = true
		}
	}
}

// round gives each block a turn.
func (c *cluster) round() (liveliest turn, running bool) {
	for _, m := range c.members {
		if m.resume == nil {
			continue
		}
		if ended, more := m.resume(); more {
			liveliest, running = max(liveliest, ended), true
		} else {
			m.resume = nil
		}
	}
	return liveliest, running
}

func (m *member) start(block Dim3) {
	m.waits, m.awaited = 0, 0
	clear(m.threadWaits[:m.launch.Block.Count()])
	m.resume, _ = iter.Pull(func(yield func(turn) bool) {
		m.yield = yield
		m.runBlocks(block, 1)
		m.cluster.leave(m.awaited)
	})
}

// stall ends the turn of a block that needs the barrier to open, and reports whether it still may.
func (r *Runner) stall() bool {
	if r.member == nil {
		return false
	}
	r.member.yield(stalled)
	r.poll()
	return !r.cluster.deadlocked
}

// sharedNear returns the shared memory that a generic address is in or near: that of a block in the cluster, or else the block's own.
func (t *Thread) sharedNear(addr uint64) memory.Region {
	members, slot := t.runner.cluster.members, (addr-t.SharedWindow+SharedSlot/4)/SharedSlot
	if slot-1 >= uint64(len(members)) {
		return t.sharedRegion(t.SharedWindow)
	}
	return region("the shared memory of a block in the cluster", t.SharedWindow+slot*SharedSlot, t.SharedSize, members[slot-1].thread.Shared, false)
}
