package simt

// This file holds what the lanes of a warp do together, in the threads plan.
//
// A collective takes a mask of members. It waits for those that exist and have not exited, and involves
// only them. Lanes meet if they give the same mask to the same kind of collective, even at different lines.

// A collective is an exchange among lanes. Each leaves its operand in its lane, and when the last has come,
// resolve gives each its result, before any runs again. A new kind of exchange needs only one of these.
type collective struct {
	name    string
	resolve func(lanes []lane, present laneSet, variant uint32)
}

// meeting is what lanes must agree on to meet.
type meeting struct {
	collective *collective
	variant    uint32
	members    laneSet
}

func (t *Thread) meet(line int, c *collective, variant, members uint32, operand uint64) uint32 {
	l := t.lane
	l.line, l.operand, l.meeting = line, operand, meeting{c, variant, laneSet(members)}
	l.warp.meeting |= l.bit
	l.warp.tryMeeting(l)
	l.suspend()
	return l.result
}

// tryMeeting completes the collective that l waits at, if all its members have come.
func (w *warp) tryMeeting(l *lane) {
	awaited := l.meeting.members&w.live | l.bit
	if awaited&^w.meeting != 0 {
		return
	}
	if present := w.present(l.meeting); awaited&^present == 0 {
		l.meeting.collective.resolve(w.lanes, present, l.meeting.variant)
		w.meeting &^= present
		w.ready |= present
	}
}

// present returns the lanes that wait at m.
func (w *warp) present(m meeting) (lanes laneSet) {
	for i := range w.meeting.all() {
		if w.lanes[i].meeting == m {
			lanes |= 1 << i
		}
	}
	return lanes
}

func broadcast(lanes []lane, present laneSet, result uint32) {
	for i := range present.all() {
		lanes[i].result = result
	}
}

// WarpSync waits for the members.
func (t *Thread) WarpSync(line int, members uint32) { t.meet(line, &warpSync, 0, members, 0) }

var warpSync = collective{"a warp barrier", func([]lane, laneSet, uint32) {}}

// Shuffle returns the value of the source lane, or 0 if that takes no part. Only shuffles of the same mode meet.
func (t *Thread) Shuffle(line int, mode, members, value, source uint32) uint32 {
	return t.meet(line, &shuffle, mode, members, uint64(source%warpSize)<<32|uint64(value))
}

var shuffle = collective{"a shuffle", func(lanes []lane, present laneSet, _ uint32) {
	for i := range present.all() {
		lanes[i].result = 0
		if source := lanes[i].operand >> 32; present>>source&1 != 0 {
			lanes[i].result = uint32(lanes[source].operand)
		}
	}
}}

// Ballot returns the members whose vote is true.
func (t *Thread) Ballot(line int, members uint32, vote bool) uint32 {
	return t.meet(line, &ballot, uint32(ReduceOr), members, count(vote)<<t.LaneID())
}

var ballot = collective{"a vote", resolveReduction}

func count(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}

// Match returns the members whose value equals this lane's.
func (t *Thread) Match(line int, members uint32, value uint64) uint32 {
	return t.meet(line, &match, 0, members, value)
}

var match = collective{"a match", func(lanes []lane, present laneSet, _ uint32) {
	for present != 0 {
		var equal laneSet
		value := lanes[present.lowest()].operand
		for i := range present.all() {
			equal |= laneSet(count(lanes[i].operand == value)) << i
		}
		broadcast(lanes, equal, uint32(equal))
		present &^= equal
	}
}}

// Reduction is a way to combine the values of a warp.
type Reduction uint32

// The reductions. S and U say whether the values are signed.
const (
	ReduceAdd Reduction = iota
	ReduceAnd
	ReduceOr
	ReduceXor
	ReduceMinS
	ReduceMinU
	ReduceMaxS
	ReduceMaxU
)

var combiners = [...]func(a, b uint32) uint32{
	ReduceAdd:  func(a, b uint32) uint32 { return a + b },
	ReduceAnd:  func(a, b uint32) uint32 { return a & b },
	ReduceOr:   func(a, b uint32) uint32 { return a | b },
	ReduceXor:  func(a, b uint32) uint32 { return a ^ b },
	ReduceMinS: func(a, b uint32) uint32 { return uint32(min(int32(a), int32(b))) },
	ReduceMinU: func(a, b uint32) uint32 { return min(a, b) },
	ReduceMaxS: func(a, b uint32) uint32 { return uint32(max(int32(a), int32(b))) },
	ReduceMaxU: func(a, b uint32) uint32 { return max(a, b) },
}

// Reduce returns the values of the members, combined.
func (t *Thread) Reduce(line int, op Reduction, members, value uint32) uint32 {
	return t.meet(line, &reduce, uint32(op), members, uint64(value))
}

var reduce = collective{"a reduction", resolveReduction}

func resolveReduction(lanes []lane, present laneSet, op uint32) {
	total := uint32(lanes[present.lowest()].operand)
	for i := range (present & (present - 1)).all() {
		total = combiners[op](total, uint32(lanes[i].operand))
	}
	broadcast(lanes, present, total)
}

// Converge waits for the lanes that can still reach a site, so that the warp runs in lockstep.
// Within a function, sites are numbered in the order in which lanes must pass them to meet again.
func (t *Thread) Converge(site int) { t.ActiveMask(site) }

// ActiveMask converges, and returns the lanes that are here together.
func (t *Thread) ActiveMask(site int) uint32 {
	l, w := t.lane, t.lane.warp
	if w.ready|w.spinning|w.converging == 0 {
		return uint32(l.bit)
	}
	l.site = site
	w.converging |= l.bit
	l.suspend()
	return l.result
}

// converge releases the lanes at the earliest site. Those deeper in calls come first, since they have yet to return to the others.
func (w *warp) converge() {
	first, together := &w.lanes[w.converging.lowest()], laneSet(0)
	for i := range w.converging.all() {
		switch l := &w.lanes[i]; {
		case l.depth == first.depth && l.site == first.site:
			together |= l.bit
		case l.depth > first.depth || l.depth == first.depth && l.site < first.site:
			first, together = l, l.bit
		}
	}
	broadcast(w.lanes, together, uint32(together))
	w.converging &^= together
	w.ready |= together
}
