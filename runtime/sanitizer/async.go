package sanitizer

// This file learns the order of asynchronous accesses. They are made at once, but are ordered before nothing,
// not even the rest of their own thread, until that has waited for them or they have completed on an mbarrier.

import (
	"cmp"
	"encoding/binary"
	"slices"
	"sort"

	"github.com/ptxgo/ptxgo/runtime/internal/simt"
	"github.com/ptxgo/ptxgo/runtime/sanitizer/site"
)

// ticket stands for asynchronous accesses of one thread that complete together.
type ticket struct {
	owner         agent
	signalled     agent  // the mbarrier that they have completed on, if any
	signal        tick   // in its time
	read, written record // the waits by which their reads and their writes were over, if there have been any
}

// queue is the asynchronous accesses of one kind that a thread has not waited for.
type queue struct {
	open    uint32 // the ticket that the next access joins, or 0
	groups  uint32 // how many have been committed
	pending []pending
}

// pending is a ticket, and the number of the group that it is part of.
type pending struct{ ticket, group uint32 }

// stampAsync is stamp for an access in a queue.
func (b *block) stampAsync(thread, id uint32, in site.Queue) record {
	l, q := b.launch, &b.thread(thread).queues[in]
	if q.open == 0 {
		q.open = uint32(len(l.tickets))
		l.tickets = grown(l, l.tickets, len(l.tickets)+1)
		l.tickets[q.open].owner = b.agent
		q.pending = append(q.pending, pending{q.open, q.groups})
	}
	return asynchronous | tick(q.open).record() | record(thread<<site.Bits|id)
}

func (b *block) gapFromAsync(earlier, access record) gap {
	l := b.launch
	group, s := &l.tickets[earlier.time()], &l.sites[earlier.site()]
	awaited := group.read
	if s.Kind.Writes() {
		awaited = group.written
	}
	switch {
	case earlier>>timeShift == access>>timeShift && s.Line == l.sites[access.site()].Line, // one instruction may fill and then copy
		awaited != 0 && b.gap(awaited, access) == ordered,
		group.signalled != 0 && group.signal < b.thread(access.thread()).ordered.before(group.signalled, 0):
		return ordered
	}
	return max(b.apart(group.owner, earlier.thread(), access.thread()), inBlock)
}

// Commit closes a thread's open group.
func Commit(t *simt.Thread, in uint32) {
	q := &blockOf(t).thread(t.Index).queues[in]
	q.open, q.groups = 0, q.groups+1
}

// Await waits for all but the latest groups of a thread, or only until they have read their sources.
func Await(t *simt.Thread, in, latest uint32, sourcesOnly bool) {
	b := blockOf(t)
	q, now := &b.thread(t.Index).queues[in], b.stamp(t.Index, 0)
	over := sort.Search(len(q.pending), func(i int) bool { return q.groups-q.pending[i].group <= latest })
	for _, p := range slices.Backward(q.pending[:over]) {
		group := &b.launch.tickets[p.ticket]
		if sourcesOnly && group.read != 0 {
			break
		}
		if group.read = cmp.Or(group.read, now); !sourcesOnly {
			group.written = now
		}
	}
	if !sourcesOnly {
		q.pending = slices.Delete(q.pending, 0, over)
	}
}

// mbarrier is the order that an mbarrier carries.
type mbarrier struct {
	agent              agent
	signals            tick
	parity             uint64
	arrived, completed knowledge // in all its phases, and in those that are over
}

// mbarrierAt returns the mbarrier at a generic address, brought up to date, or nil if the kernel is about to fault.
// Every operation that can end a phase comes here first, so no change of parity is missed.
func (b *block) mbarrierAt(t *simt.Thread, addr uint64) *mbarrier {
	home, offset := b.sharedAt(t, addr)
	word := t.Bytes(addr, 8)
	if home == nil || word == nil {
		return nil
	}
	m := home.mbarriers[offset]
	if m == nil {
		if home.mbarriers == nil {
			home.mbarriers = map[uint32]*mbarrier{}
		}
		m = new(mbarrier)
		home.mbarriers[offset] = m
	}
	if parity := binary.LittleEndian.Uint64(word) >> 63; parity != m.parity {
		m.parity, m.completed = parity, m.arrived
	}
	return m
}

// InitMBarrier comes before mbarrier.init and mbarrier.inval.
func InitMBarrier(t *simt.Thread, addr uint64) {
	if home, offset := blockOf(t).sharedAt(t, addr); home != nil {
		delete(home.mbarriers, offset)
	}
}

// UseMBarrier comes before any other change to an mbarrier. An arrival releases what its thread has done.
func UseMBarrier(t *simt.Thread, addr uint64, arrives bool) {
	b := blockOf(t)
	if m := b.mbarrierAt(t, addr); m != nil && arrives {
		b.contribute(&m.arrived, t.Index)
	}
}

// TestMBarrier comes before a test of a phase.
func TestMBarrier(t *simt.Thread, addr uint64) {
	b := blockOf(t)
	if m := b.mbarrierAt(t, addr); m != nil {
		b.thread(t.Index).add(&m.completed)
	}
}

// Signal makes all the accesses in one of a thread's queues complete with the current phase of an mbarrier.
func Signal(t *simt.Thread, addr uint64, in uint32) {
	b := blockOf(t)
	l, m, q := b.launch, b.mbarrierAt(t, addr), &b.thread(t.Index).queues[in]
	if m == nil {
		return
	}
	if m.agent == 0 {
		m.agent = l.newAgent(t.Ctaid)
	}
	for _, p := range slices.Backward(q.pending) {
		group := &l.tickets[p.ticket]
		if group.signalled != 0 {
			break
		}
		group.signalled, group.signal = m.agent, m.signals
	}
	if q.open = 0; site.Queue(in) == site.Signalled {
		q.pending = q.pending[:0]
	}
	m.signals++
	m.arrived.ordered = m.arrived.ordered.join((&clock{floor: m.signals}).of(m.agent))
}
