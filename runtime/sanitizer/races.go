package sanitizer

// This file finds races: it holds each access against the earlier ones to its cells, and then adds it to them.

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/ptxgo/ptxgo/runtime/internal/simt"
	"github.com/ptxgo/ptxgo/runtime/sanitizer/site"
)

// A class is the accesses that conflict with the same others: twice their strength, plus 1 if they write.
// A strength is a scope, or lockstep.
type class uint8

const (
	weakRead, weakWrite class = 0, 1

	// lockstep is the strength of a volatile access to shared memory, which is also in order with all that its warp does.
	lockstep   = site.Device + 1
	classCount = 2 * class(lockstep+1)
)

// classes is a set of them.
type classes uint16

const weakOnly classes = 1<<weakRead | 1<<weakWrite

func (c class) writes() bool         { return c%2 == 1 }
func (c class) strength() site.Scope { return site.Scope(c / 2) }

func classOf(s *site.Site, p *page) class {
	c := class(2 * s.Scope)
	if s.Volatile && p.isShared {
		c = class(2 * lockstep)
	}
	if s.Kind.Writes() {
		c++
	}
	return c
}

// tolerated gives the widest gap between accesses of two classes that is no race.
var tolerated = func() (table [classCount][classCount]gap) {
	for a := range classCount {
		for b := range classCount {
			table[a][b] = within[min(a.strength(), b.strength(), site.Device)]
			if max(a.strength(), b.strength()) == lockstep {
				table[a][b] = max(table[a][b], inWarp)
			}
			if !a.writes() && !b.writes() {
				table[a][b] = inGrid
			}
		}
	}
	return table
}()

// target is the bytes of one page that an access touches.
type target struct {
	*page
	offset, size uint32
	address      uint64 // generic
}

// access checks and remembers an access whose size and place are multiples of its site's size, or of widestCell.
func (b *block) access(t *simt.Thread, at target, id uint32) {
	l, p := b.launch, at.page
	s := &l.sites[id]
	access, c := b.stamp(t.Index, id), classOf(s, p)
	if s.Queue != site.Synchronous {
		access = b.stampAsync(t.Index, id, s.Queue)
	}
	if s.Size < p.cellSize {
		p.narrow(l, s.Size)
	}
	if p.present>>c&1 == 0 {
		p.admit(l, c)
	}
	if c.writes() {
		l.judgeSuspects()
	}
	observes := s.Scope != site.Weak && s.Kind != site.Store && !s.Blind
	if observes && p.flags != nil {
		b.acquire(p, at.offset, s, access)
	}
	for offset := at.offset; offset < at.offset+at.size; offset += p.cellSize {
		cell := target{p, offset, p.cellSize, at.address + uint64(offset-at.offset)}
		if c == weakWrite {
			b.overwrite(t, cell, access)
			continue
		}
		if rival := b.rival(cell, c, access); rival != 0 {
			b.reportRace(t, cell.address, rival, access)
		}
		if observes {
			b.observe(cell, c, access)
		}
		b.remember(p, &p.sets[c], offset>>p.shift, access)
	}
	if c.writes() && (p.flags != nil || s.Releases || b.informed && s.Scope != site.Weak) {
		b.publish(p, at.offset, s, access)
	}
}

// rival returns an earlier access to a cell with which one of class c races, or 0.
func (b *block) rival(at target, c class, access record) record {
	cell := at.offset >> at.shift
	for rest := at.present; rest != 0; rest &= rest - 1 {
		other := class(bits.TrailingZeros16(uint16(rest)))
		set, limit := &at.sets[other], tolerated[c][other]
		switch {
		case limit == inGrid || set.latest[cell] == 0:
		case other == weakWrite && (c == weakWrite || !c.writes() && b.followsWrite(set, cell, access)):
		case other != weakWrite && other.writes() && b.hasObserved(at.page, at.offset, access):
		default:
			if rival := b.beyond(set, cell, limit, access); rival != 0 {
				return rival
			}
		}
	}
	return 0
}

// beyond returns an access in a cell's set whose gap is wider than limit, or 0.
func (b *block) beyond(set *accesses, cell uint32, limit gap, access record) record {
	if r := set.latest[cell]; b.gap(r, access) > limit {
		return r
	}
	if r := recordAt(set.furthest, cell); b.gap(r, access) > limit {
		return r
	}
	if set.others != nil {
		for _, r := range slices.Backward(set.others[cell]) {
			if b.gap(r, access) > limit {
				return r
			}
		}
	}
	return 0
}

// followsWrite reports whether an access is ordered after any of a cell's weak writes. They are all of one value, so one is enough.
func (b *block) followsWrite(writes *accesses, cell uint32, access record) bool {
	return b.gap(writes.latest[cell], access) == ordered || writes.others != nil && b.followsAny(writes.others[cell], access)
}

func (b *block) followsAny(earlier crowd, access record) bool {
	for _, r := range slices.Backward(earlier) {
		if b.gap(r, access) == ordered {
			return true
		}
	}
	return false
}

// observe notes that a strong access has read the cell's strong writes, which puts them before whatever follows it.
func (b *block) observe(at target, c class, access record) {
	cell := at.offset >> at.shift
	if c.writes() {
		if c.strength() >= site.Device {
			at.sets[c].forget(cell, cell+1)
		}
		return
	}
	for other := weakWrite + 2; other < classCount; other += 2 {
		if at.present>>other&1 != 0 && b.gap(at.sets[other].latest[cell], access) > tolerated[weakRead][other] {
			f := at.flag(b.launch, at.offset/4)
			f.observers = b.joined(f.observers, access, access)
			return
		}
	}
}

// remember adds an access to a cell's set, and returns a gap that some other member has from it.
func (b *block) remember(p *page, set *accesses, cell uint32, access record) gap {
	near := set.latest[cell]
	set.latest[cell] = access
	nearGap := b.gap(near, access)
	if nearGap == ordered {
		return ordered
	}
	far := recordAt(set.furthest, cell)
	farGap := b.gap(far, access)
	if nearGap > farGap {
		p.setFurthest(b.launch, set, cell, near)
		near, nearGap, farGap = far, farGap, nearGap
	}
	if nearGap != ordered && farGap <= b.launch.irregular {
		b.addOther(p, set, cell, near, access)
	}
	return farGap
}

func (b *block) addOther(p *page, set *accesses, cell uint32, other, access record) {
	set.others = grown(b.launch, set.others, pageSize>>p.shift)
	set.others[cell] = b.joined(set.others[cell], other, access)
}

// joined returns c with one more member. If it is full, it first drops those that tell nothing which the access
// at hand, or a later one of their own thread, does not.
func (b *block) joined(c crowd, member, access record) crowd {
	const few = 64
	n := len(c)
	if n > 0 && c[n-1]>>site.Bits == member>>site.Bits {
		return c
	}
	if n == cap(c) && n >= few {
		owner := b.launch.owner
		c = slices.DeleteFunc(c, func(r record) bool { return r != access && b.gap(r, access) == ordered })
		slices.SortFunc(c, func(x, y record) int {
			return cmp.Or(cmp.Compare(owner(x), owner(y)), cmp.Compare(x.thread(), y.thread()), cmp.Compare(y, x))
		})
		c = slices.CompactFunc(c, func(x, y record) bool {
			return (x|y)&asynchronous == 0 && x.thread() == y.thread() && owner(x) == owner(y)
		})
		if len(c) > n/2 {
			c = grown(b.launch, c, n+1)[:len(c)]
		}
	}
	c = grown(b.launch, c, len(c)+1)
	c[len(c)-1] = member
	return c
}

func (l *launch) owner(r record) agent {
	if r&asynchronous != 0 {
		return l.tickets[r.time()].owner
	}
	return l.owners[r.time()/span]
}
