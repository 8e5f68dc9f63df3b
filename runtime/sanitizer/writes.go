package sanitizer

// This file checks weak writes, which are no race with each other if they are all of one value.
//
// So the set of a cell's weak writes holds all that have stored its present value, and reading after any one of them is enough.
// In place of the furthest it holds the last access that knew another value, since the next writer of this one must follow that.

import (
	"bytes"
	"cmp"
	"math/bits"

	"github.com/ptxgo/ptxgo/runtime/internal/simt"
	"github.com/ptxgo/ptxgo/runtime/sanitizer/site"
)

// suspect is a weak write whose meaning depends on whether it changes its cell, which shows only once it has been made.
type suspect struct {
	target
	thread *simt.Thread
	block  *block
	access record
	rivals [2]record // that it then races with
	prior  record    // that has then known another value
	before [widestCell]byte
	cell   []byte
}

// overwrite checks a weak write of a cell.
func (b *block) overwrite(t *simt.Thread, at target, access record) {
	l, cell, writes := b.launch, at.offset>>at.shift, &at.sets[weakWrite]
	s := suspect{target: at, thread: t, block: b, access: access}
	write, other := b.beyond(writes, cell, ordered, access), b.rival(at, weakWrite, access)
	if write != 0 {
		if prior := recordAt(writes.furthest, cell); b.gap(prior, access) != ordered {
			b.reportRace(t, at.address, prior, access)
		}
		b.addOther(at.page, writes, cell, writes.latest[cell], access)
		writes.latest[cell], s.rivals = access, [...]record{write, other}
	} else {
		if other != 0 {
			b.reportRace(t, at.address, other, access)
		}
		prior, isSure := b.prior(at.page, cell)
		if isSure {
			at.supersede(l, cell, access, prior)
			return
		}
		s.prior = prior
		at.supersede(l, cell, access, recordAt(writes.furthest, cell))
	}
	s.cell = t.Bytes(at.address, uint64(at.size))
	copy(s.before[:], s.cell)
	l.suspects = append(l.suspects, s)
}

func recordAt(records []record, cell uint32) record {
	if int(cell) < len(records) {
		return records[cell]
	}
	return 0
}

// prior returns the last access to have known another value of a cell, given a write that follows them all, or 0 if
// no other writer could fail to follow it too. Unless it is sure, that holds only if the write changes the cell.
func (b *block) prior(p *page, cell uint32) (prior record, isSure bool) {
	write, read := p.sets[weakWrite].latest[cell], recordAt(p.sets[weakRead].latest, cell)
	last := cmp.Or(read, write)
	switch {
	case last == 0 || p.isPrivate && last-b.since < b.settled:
		return 0, true
	case write == 0 || read != 0 && write-b.since < b.settled:
		return read, true
	}
	if known := recordAt(p.sets[weakWrite].furthest, cell); known>>site.Bits == last>>site.Bits {
		return known, true
	}
	return last, false
}

// supersede makes a weak write the only access to a cell. Whatever races with an earlier one now races with it.
func (p *page) supersede(l *launch, cell uint32, write, prior record) {
	for rest := p.present; rest != 0; rest &= rest - 1 {
		p.sets[bits.TrailingZeros16(uint16(rest))].forget(cell, cell+1)
	}
	writes := &p.sets[weakWrite]
	if writes.latest[cell] = write; prior != 0 {
		p.setFurthest(l, writes, cell, prior)
	}
}

// judgeSuspects must be called between a write and the next change to memory.
func (l *launch) judgeSuspects() {
	for i := range l.suspects {
		if s := &l.suspects[i]; !bytes.Equal(s.cell, s.before[:len(s.cell)]) {
			s.convict(l)
		}
	}
	l.suspects = l.suspects[:0]
}

func (s *suspect) convict(l *launch) {
	for _, rival := range s.rivals {
		if rival != 0 {
			s.block.reportRace(s.thread, s.address, rival, s.access)
		}
	}
	for offset := s.offset; offset < s.offset+s.size; offset += s.cellSize {
		if cell := offset >> s.shift; s.prior == 0 {
			s.supersede(l, cell, s.access, 0)
		} else {
			s.setFurthest(l, &s.sets[weakWrite], cell, s.prior)
		}
	}
}
