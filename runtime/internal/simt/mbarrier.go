package simt

import (
	"github.com/ptxgo/ptxgo/runtime/board"
	"github.com/ptxgo/ptxgo/runtime/internal/fault"
)

// An mbarrier lives in 8 bytes of shared memory, in a form that PTX leaves open. Only its block can reach it,
// so nothing here is atomic. The methods take its generic address.
//
// From the lowest bit, it holds three counts and then the parity of the current phase. That is the top bit, which
// generated code reads for itself to test a phase.
const (
	countBits = board.MBarrierCountBits
	countMask = 1<<countBits - 1
	maxCount  = 1<<20 - 1
)

type mbarrier struct {
	pending, expected uint32 // arrivals
	bytes             uint32 // of transactions that are outstanding; it may wrap below zero
	parity            uint32
}

func unpack(word uint64) mbarrier {
	field := func(i int) uint32 { return uint32(word>>(i*countBits)) & countMask }
	return mbarrier{pending: field(0), expected: field(1), bytes: field(2), parity: field(3)}
}

func (m mbarrier) pack() uint64 {
	field := func(i int, value uint32) uint64 { return uint64(value&countMask) << (i * countBits) }
	return field(0, m.pending) | field(1, m.expected) | field(2, m.bytes) | field(3, m.parity)
}

func (t *Thread) mbarrierAt(line int, addr uint64) *uint64 {
	if own := addr - t.SharedWindow; own < uint64(t.SharedSize) {
		return (*uint64)(t.SharedAt(line, uint32(own), 8, true))
	}
	return (*uint64)(t.Writable(line, addr, 8, nil))
}

// settle stores m, after starting its next phase if the current one is complete.
func (t *Thread) settle(word *uint64, m mbarrier) {
	if m.pending == 0 && m.bytes&countMask == 0 {
		m.pending, m.parity = m.expected, m.parity^1
		t.runner.progressed = true
	}
	*word = m.pack()
}

// MBarrierInit is mbarrier.init.
func (t *Thread) MBarrierInit(line int, addr uint64, count uint32) {
	if count == 0 || count > maxCount {
		t.raise(line, fault.New(fault.ErrTrap, "an mbarrier cannot expect %d arrivals", count))
	}
	*t.mbarrierAt(line, addr) = mbarrier{pending: count, expected: count}.pack()
}

// MBarrierInvalidate is mbarrier.inval.
func (t *Thread) MBarrierInvalidate(line int, addr uint64) { *t.mbarrierAt(line, addr) = 0 }

// MBarrierArrive is mbarrier.arrive, or mbarrier.arrive_drop. It returns the state before the arrival.
func (t *Thread) MBarrierArrive(line int, addr uint64, count uint32, drop bool) uint64 {
	word := t.mbarrierAt(line, addr)
	state, m := *word, unpack(*word)
	if count > m.pending {
		t.tooManyArrivals(line, count, m.pending)
	}
	if m.pending -= count; drop {
		m.expected -= count
	}
	t.settle(word, m)
	return state
}

func (t *Thread) tooManyArrivals(line int, count, pending uint32) {
	t.raise(line, fault.New(fault.ErrTrap, "%d arrivals at an mbarrier that awaits %d", count, pending))
}

// MBarrierSettle follows an arrival that generated code has subtracted from the low word, where no more than count were pending.
// Other lanes may have subtracted theirs since, and those belong to the next phases.
func (t *Thread) MBarrierSettle(line int, addr uint64, pending, count uint32) {
	const spare = 32 - countBits
	word := t.mbarrierAt(line, addr)
	left := int32(*word) << spare >> spare
	m := unpack(*word>>32<<32 | uint64(uint32(*word)-uint32(left)))
	isComplete := m.bytes == 0 && m.expected > 0
	if pending > 0 && count > pending || count > maxCount || left < 0 && !isComplete {
		t.tooManyArrivals(line, count, pending)
	}
	for ; left <= 0 && isComplete; left += int32(m.expected) {
		m.parity, t.runner.progressed = m.parity^1, true
	}
	m.pending = uint32(left)
	*word = m.pack()
}

// MBarrierExpect is mbarrier.expect_tx.
func (t *Thread) MBarrierExpect(line int, addr uint64, bytes uint32) {
	word := t.mbarrierAt(line, addr)
	m := unpack(*word)
	m.bytes += bytes
	t.settle(word, m)
}

// MBarrierComplete is mbarrier.complete_tx.
func (t *Thread) MBarrierComplete(line int, addr uint64, bytes uint32) {
	t.MBarrierExpect(line, addr, -bytes)
}
