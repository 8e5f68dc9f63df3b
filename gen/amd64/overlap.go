package amd64

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// This file overlaps independent chains of vector arithmetic that lie too far apart for the processor to see
// both. It follows the order that it is given until a model of the machine would wait, and then brings
// forward a later operation, if there is a register for its result all the way to where it stood.

const (
	lookAhead = 200 // operations

	// overdraft is how many more vectors may be live than there are registers, since spilling what will lie idle costs less than waiting.
	overdraft = 2
)

// unit is a part of the processor that operations queue for.
type unit uint8

const (
	anyUnit unit = iota
	multiplier
	adder
	divider
	shifter
	unitCount
)

// timing counts in the time that it takes to start one operation. The figures are those of the first
// Zen, where that is half a cycle. Later processors see further ahead, and depend less on the order.
type timing struct {
	unit          unit
	busy, latency int
}

func timingOf(v *ssa.Value) timing {
	switch v.Op {
	case ssa.OpFMA:
		return timing{multiplier, 2, 10}
	case ssa.OpFMul:
		return timing{multiplier, 2, 7}
	case ssa.OpMul, ssa.OpMulHiS, ssa.OpMulHiU:
		return timing{multiplier, 6, 10}
	case ssa.OpFAdd, ssa.OpFSub:
		return timing{adder, 2, 6}
	case ssa.OpFRound, ssa.OpSToF, ssa.OpFToS, ssa.OpFExt, ssa.OpFTrunc, ssa.OpFromHalf, ssa.OpToHalf:
		return timing{adder, 4, 10}
	case ssa.OpFDiv, ssa.OpFSqrt:
		return timing{divider, 18, 30}
	case ssa.OpShl, ssa.OpShrS, ssa.OpShrU:
		return timing{shifter, 4, 4}
	case ssa.OpPermute, ssa.OpPack, ssa.OpConcat:
		return timing{shifter, 4, 10}
	}
	return timing{anyUnit, 1, 3}
}

// follows reports whether n takes no time of its own in the vector unit, and so just goes with its first user.
func (n *node) follows() bool {
	return n.waits() || !n.vector || n.Op == ssa.OpBitcast || n.Op == ssa.OpFNeg || n.Op == ssa.OpNot
}

// progress is the state of a node in the overlapper.
type progress struct {
	placed bool
	done   int   // when its result is ready
	users  []int // the positions of those that are not placed yet, in order
}

type overlapper struct {
	run, order       []*node
	reach, registers int
	head             int   // the position of the first node that is not placed
	pressure         []int // by position: the vectors that are live after it, if the rest is placed in order
	now              int
	free             [unitCount]int
}

// overlap returns a run in an order that waits less, and the time that it takes.
// It brings nothing forward by more than reach, so for 0 it only times the run.
func overlap(run []*node, reach, registers int) (order []*node, time int) {
	o := &overlapper{run: run, order: make([]*node, 0, len(run)), reach: reach, registers: registers, pressure: make([]int, len(run)+1)}
	for _, n := range run {
		for _, arg := range n.args {
			arg.users = append(arg.users, n.position)
		}
	}
	o.findPressure()
	for o.head < len(run) {
		o.place(o.next())
		for o.head < len(run) && run[o.head].placed {
			o.head++
		}
	}
	return o.order, o.now
}

func (o *overlapper) findPressure() {
	count := func(n *node) {
		if n.vector {
			o.pressure[max(n.position, 0)]++
			o.pressure[o.lastUse(n)]--
		}
	}
	for _, n := range o.run {
		count(n)
		for i, arg := range n.args {
			if arg.position < 0 && arg.users[0] == n.position && !slices.Contains(n.args[:i], arg) {
				count(arg)
			}
		}
	}
	for i := range o.run {
		o.pressure[i+1] += o.pressure[i]
	}
}

func (o *overlapper) lastUse(n *node) int {
	switch {
	case n.result:
		return len(o.run)
	case len(n.users) == 0:
		return o.head
	}
	return n.users[len(n.users)-1]
}

// next returns the first node that can start now, or else the one that can start soonest.
func (o *overlapper) next() *node {
	first, horizon := o.head, min(o.head+lookAhead, len(o.run))
	for first < horizon && (o.run[first].placed || o.run[first].follows()) {
		first++
	}
	if first == horizon {
		return o.run[o.head]
	}
	best, peak := o.run[first], 0
	soonest, _ := o.start(best)
	for _, n := range o.run[first:min(first+o.reach, len(o.run))] {
		if soonest == o.now {
			break
		}
		if n.placed {
			continue
		}
		if !n.follows() {
			if start, ready := o.start(n); ready && start < soonest && o.hasRoom(n, peak) {
				best, soonest = n, start
			}
		}
		peak = max(peak, o.pressure[n.position])
	}
	return best
}

func (o *overlapper) hasRoom(n *node, peak int) bool {
	growth := o.growth(n)
	return growth <= 0 || peak+growth <= o.registers+overdraft
}

// start returns when n could start, and whether all that it needs is placed or follows it.
func (o *overlapper) start(n *node) (at int, ready bool) {
	const followers = 6 // as deep as a splat of a load goes, with its address
	at, ready = n.operandsDone(followers)
	return max(at, o.now, o.free[timingOf(n.Value).unit]), ready
}

func (n *node) operandsDone(depth int) (at int, ready bool) {
	for _, arg := range n.args {
		done := arg.done
		if !arg.placed && arg.position >= 0 {
			if depth == 0 || !arg.follows() {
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
func (o *overlapper) growth(n *node) int {
	growth := 1
	for i, arg := range n.args {
		if !arg.vector || slices.Contains(n.args[:i], arg) {
			continue
		}
		isLive := arg.placed || arg.position < 0
		if dies := !arg.result && arg.users[0] == n.position && o.lastUse(arg) == n.position; dies && isLive {
			growth--
		} else if !dies && !isLive {
			growth++
		}
	}
	return growth
}

func (o *overlapper) place(n *node) {
	for _, arg := range n.args {
		if !arg.placed && arg.position >= 0 {
			o.place(arg)
		}
		n.done = max(n.done, arg.done)
	}
	if !n.follows() {
		t := timingOf(n.Value)
		start := max(o.now, n.done, o.free[t.unit])
		o.now, o.free[t.unit], n.done = start+1, start+t.busy, start+t.latency
	}
	o.press(n, o.head, n.position, 1)
	for _, arg := range n.args {
		last := o.lastUse(arg)
		i, _ := slices.BinarySearch(arg.users, n.position)
		copy(arg.users[1:], arg.users[:i]) // It is near the start of a list that may be long.
		arg.users = arg.users[1:]
		o.press(arg, o.lastUse(arg), last, -1)
	}
	n.placed, o.order = true, append(o.order, n)
}

// press changes the pressure between two positions, if n is a vector.
func (o *overlapper) press(n *node, from, to, change int) {
	if n.vector {
		for i := from; i < to; i++ {
			o.pressure[i] += change
		}
	}
}
