package schedule

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// This file is a list scheduler. It overlaps independent chains of vector arithmetic that lie too far apart for the
// processor to see both. It follows the order that it is given until the model of the machine would stall. Then it
// brings a later operation forward, if a register is free for its result all the way to where it stood.

// isFree reports whether n takes no time of its own in the vector unit, and so just goes with its first user.
func (n *node) isFree() bool {
	return n.isDeferred() || !n.vector || n.Op == ssa.OpBitcast || n.Op == ssa.OpFNeg || n.Op == ssa.OpNot
}

// progress is the state of a node in the listScheduler.
type progress struct {
	placed    bool
	done      int // when its result is ready
	userCount int
	users     []int // the positions of those that are not placed yet, in order
}

type listScheduler struct {
	*scheduler
	region, order []*node
	reach         int
	head          int   // the position of the first node that is not placed
	pressure      []int // by position: the vectors that are live after it, if the rest is placed in order
	now           int
	free          [portCount]int
}

// list returns a region in an order that stalls less, and the time that it takes.
// It brings nothing forward by more than reach, so for 0 it only times the region.
func (s *scheduler) list(region []*node, reach int) (order []*node, time int) {
	l := &listScheduler{scheduler: s, region: region, order: make([]*node, 0, len(region)), reach: reach, pressure: make([]int, len(region)+1)}
	for _, n := range region {
		for _, arg := range n.args {
			arg.users = append(arg.users, n.position)
		}
	}
	l.findPressure()
	for l.head < len(region) {
		l.place(l.next())
		for l.head < len(region) && region[l.head].placed {
			l.head++
		}
	}
	return l.order, l.now
}

func (l *listScheduler) findPressure() {
	count := func(n *node) {
		if n.vector {
			l.pressure[max(n.position, 0)]++
			l.pressure[l.lastUse(n)]--
		}
	}
	for _, n := range l.region {
		count(n)
		for i, arg := range n.args {
			if arg.position < 0 && arg.users[0] == n.position && !slices.Contains(n.args[:i], arg) {
				count(arg)
			}
		}
	}
	for i := range l.region {
		l.pressure[i+1] += l.pressure[i]
	}
}

func (l *listScheduler) lastUse(n *node) int {
	switch {
	case n.result:
		return len(l.region)
	case len(n.users) == 0:
		return l.head
	}
	return n.users[len(n.users)-1]
}

// next returns the first node that can start now, or else the one that can start soonest.
func (l *listScheduler) next() *node {
	first, horizon := l.head, min(l.head+l.LookAhead, len(l.region))
	for first < horizon && (l.region[first].placed || l.region[first].isFree()) {
		first++
	}
	if first == horizon {
		return l.region[l.head]
	}
	best, peak := l.region[first], 0
	soonest, _ := l.start(best)
	for _, n := range l.region[first:min(first+l.reach, len(l.region))] {
		if soonest == l.now {
			break
		}
		if n.placed {
			continue
		}
		if !n.isFree() {
			if start, ready := l.start(n); ready && start < soonest && l.hasRoom(n, peak) {
				best, soonest = n, start
			}
		}
		peak = max(peak, l.pressure[n.position])
	}
	return best
}

func (l *listScheduler) hasRoom(n *node, peak int) bool {
	growth := l.growth(n)
	return growth <= 0 || peak+growth <= l.Registers+l.Excess
}

// start returns when n could start, and whether all that it needs is placed or free.
func (l *listScheduler) start(n *node) (at int, ready bool) {
	const freeDepth = 6 // as deep as a splat of a load goes, with its address
	at, ready = n.operandsDone(freeDepth)
	return max(at, l.now, l.free[n.timing.Port]), ready
}

func (n *node) operandsDone(depth int) (at int, ready bool) {
	for _, arg := range n.args {
		done := arg.done
		if !arg.placed && arg.position >= 0 {
			if depth == 0 || !arg.isFree() {
				return at, false
			}
			if done, ready = arg.operandsDone(depth - 1); !ready {
				return at, false
			}
		}
		at = max(at, done)
	}
	return at, true
}

// growth returns how many more vectors would be live after n was placed.
func (l *listScheduler) growth(n *node) int {
	growth := 1
	for i, arg := range n.args {
		if !arg.vector || slices.Contains(n.args[:i], arg) {
			continue
		}
		isLive := arg.placed || arg.position < 0
		if dies := !arg.result && arg.users[0] == n.position && l.lastUse(arg) == n.position; dies && isLive {
			growth--
		} else if !dies && !isLive {
			growth++
		}
	}
	return growth
}

func (l *listScheduler) place(n *node) {
	for _, arg := range n.args {
		if !arg.placed && arg.position >= 0 {
			l.place(arg)
		}
		n.done = max(n.done, arg.done)
	}
	if !n.isFree() {
		t := n.timing
		start := max(l.now, n.done, l.free[t.Port])
		l.now, l.free[t.Port], n.done = start+1, start+t.Busy, start+t.Latency
	}
	l.addPressure(n, l.head, n.position, 1)
	for _, arg := range n.args {
		last := l.lastUse(arg)
		i, _ := slices.BinarySearch(arg.users, n.position)
		copy(arg.users[1:], arg.users[:i]) // It is near the start of a list that may be long.
		arg.users = arg.users[1:]
		l.addPressure(arg, l.lastUse(arg), last, -1)
	}
	n.placed, l.order = true, append(l.order, n)
}

// addPressure changes the pressure between two positions, if n is a vector.
func (l *listScheduler) addPressure(n *node, from, to, change int) {
	if n.vector {
		for i := from; i < to; i++ {
			l.pressure[i] += change
		}
	}
}
