package sanitizer

// This file is the fast path of plain loads, stores and reductions, which are nearly all that a kernel makes.
// It does what races.go would, for a page that has seen no other class of access, and leaves any doubt to that.

import (
	"encoding/binary"

	"github.com/ptxgo/ptxgo/runtime/internal/simt"
	"github.com/ptxgo/ptxgo/runtime/sanitizer/site"
)

// LoadShared is [Shared] for a weak, synchronous load of the given size.
func LoadShared(t *simt.Thread, id, addr, provenance, size uint32) (origin uint32, mask uint64) {
	if b := blockOf(t); isQuiet(b.quiet, addr/4, b.quietKey(weakRead, size, provenance), t.Index) {
		return 0, 0
	}
	return readShared(t, weakRead, id, addr, provenance, size)
}

// ReduceShared is [Shared] for a relaxed, synchronous atomic of the given size and the device's scope, whose result is not used.
func ReduceShared(t *simt.Thread, id, addr, provenance, size uint32) {
	const deviceWrite = class(2*site.Device + 1)
	if b := blockOf(t); b.informed || len(b.launch.suspects) > 0 {
		Shared(t, id, addr, provenance)
	} else if !isQuiet(b.quiet, addr/4, b.quietKey(deviceWrite, size, provenance), t.Index) {
		readShared(t, deviceWrite, id, addr, provenance, size)
	}
}

func readShared(t *simt.Thread, c class, id, addr, provenance, size uint32) (origin uint32, mask uint64) {
	b, offset := blockOf(t), addr%pageSize
	p := b.ownPage(addr, provenance, size)
	if p == nil || p.flags != nil || !p.contents.isSet(offset, size) {
		return Shared(t, id, addr, provenance)
	}
	switch spread := b.read(p, c, offset, size, b.stamp(t.Index, id)); {
	case spread == unsure:
		return Shared(t, id, addr, provenance)
	case spread != ordered && size >= 4:
		b.quiet[addr/4] = quietMark(b.quietKey(c, size, provenance), spread, t.Index)
	}
	return 0, 0
}

// StoreShared is [Shared] for a weak, synchronous store of the given size.
func StoreShared(t *simt.Thread, id, addr, provenance, size uint32) {
	b := blockOf(t)
	if p, offset := b.ownPage(addr, provenance, size), addr%pageSize; p != nil && b.write(p, offset, size, b.stamp(t.Index, id)) {
		p.contents.set(offset, size)
		return
	}
	Shared(t, id, addr, provenance)
}

// ownPage returns the page of an access to the block's shared memory, if that is aligned and inside its variable.
func (b *block) ownPage(addr, provenance, size uint32) *page {
	if number := int(addr / pageSize); number < len(b.shared) && addr&(size-1) == 0 && b.launch.isInside(addr, provenance, size) {
		return b.shared[number]
	}
	return nil
}

// LoadGlobal is [Generic] for a weak, synchronous load of the given size.
func LoadGlobal(t *simt.Thread, id uint32, addr uint64, provenance, size uint32) (origin uint32, mask uint64) {
	b, offset := blockOf(t), uint32(addr%pageSize)
	p := b.launch.recentPage(addr)
	if p == nil || p.contents != nil || offset&(size-1) != 0 {
		return Generic(t, id, addr, provenance)
	}
	cell, key := offset>>(p.shift%32), b.quietKey(weakRead, size, 0)
	if isQuiet(p.quiet, cell, key, t.Index) {
		return 0, 0
	}
	switch spread := b.read(p, weakRead, offset, size, b.stamp(t.Index, id)); {
	case spread == unsure:
		return Generic(t, id, addr, provenance)
	case spread != ordered:
		if p.quiet == nil {
			p.quiet = p.newRecords(b.launch)
		}
		p.quiet[cell] = quietMark(key, spread, t.Index)
	}
	return 0, 0
}

// StoreGlobal is [Generic] for a weak, synchronous store of the given size.
func StoreGlobal(t *simt.Thread, id uint32, addr uint64, provenance, size uint32) {
	b, offset := blockOf(t), uint32(addr%pageSize)
	if p := b.launch.recentPage(addr); p == nil || p.contents != nil || offset&(size-1) != 0 || !b.write(p, offset, size, b.stamp(t.Index, id)) {
		Generic(t, id, addr, provenance)
	}
}

// isSet reports whether some bytes have been written, and their neighbours in the same words of eight too.
func (c *contents) isSet(offset, size uint32) bool {
	var unset uint64
	for at := offset &^ 7; at < offset+size; at += 8 {
		unset |= binary.LittleEndian.Uint64(c.unsetBits[at:])
	}
	return unset == 0
}

// Once two unordered threads have made the same valid read, a third can tell nothing new: any write that races with it
// races with one of theirs. A mark says so for their own warp, or for their block if they are of two warps, until time
// moves on. If they are of two blocks, it says so for the rest of the launch.

// quietKey stands for the reads of one class, size and variable that a block makes at the present time.
func (b *block) quietKey(c class, size, provenance uint32) record {
	return b.now | record(c) | record(size<<4) | record((provenance+provenance>>site.Bits)%1024<<10)
}

func warpKey(thread uint32) record { return record(thread|(warpSize-1)) << site.Bits }

func timeless(key record) record { return key % (1 << timeShift) }

func quietMark(key record, spread gap, thread uint32) record {
	switch {
	case spread <= inWarp:
		return key | warpKey(thread)
	case spread == inGrid:
		return timeless(key)
	}
	return key
}

func isQuiet(marks []record, at uint32, key record, thread uint32) bool {
	if int(at) >= len(marks) {
		return false
	}
	mark := marks[at]
	return mark == key || mark == key|warpKey(thread) || mark == timeless(key)
}

// read remembers an access whose class has no conflict with itself. If that may have a race it returns unsure, having
// perhaps remembered a part, which does no harm. Otherwise it returns the spread for a quiet mark, or ordered for no mark.
func (b *block) read(p *page, c class, offset, size uint32, access record) (spread gap) {
	reads := &p.sets[c]
	if p.present&^(1<<weakWrite) != 1<<c || size < p.cellSize {
		return unsure
	}
	spread = inGrid
	for cell, end := offset>>(p.shift%32), (offset+size)>>(p.shift%32); cell < end; cell++ {
		if write := recordAt(p.sets[weakWrite].latest, cell); write != 0 && write-b.since >= b.settled {
			if spread = ordered; b.glance(write, access) != ordered {
				return unsure
			}
		}
		if latest := &reads.latest[cell]; *latest == 0 || b.glance(*latest, access) == ordered {
			*latest, spread = access, ordered
		} else {
			spread = min(spread, b.remember(p, reads, cell, access))
		}
	}
	if b.launch.irregular != ordered {
		return ordered
	}
	return spread
}

// write is read for a weak store.
func (b *block) write(p *page, offset, size uint32, access record) bool {
	reads, writes := &p.sets[weakRead], &p.sets[weakWrite]
	if p.present|1<<weakRead != weakOnly || size < p.cellSize || len(b.launch.suspects) > 0 || reads.others != nil || writes.others != nil {
		return false
	}
	for cell, end := offset>>(p.shift%32), (offset+size)>>(p.shift%32); cell < end; cell++ {
		write, near, far := writes.latest[cell], recordAt(reads.latest, cell), recordAt(reads.furthest, cell)
		if write|near != 0 {
			prior, isSure := b.prior(p, cell)
			if !isSure || b.glance(write, access)|b.glance(near, access)|b.glance(far, access) != ordered {
				return false
			}
			if prior != 0 {
				p.setFurthest(b.launch, writes, cell, prior)
			}
		}
		if writes.latest[cell] = access; near != 0 {
			reads.latest[cell] = 0
		}
		if far != 0 {
			reads.furthest[cell] = 0
		}
	}
	return true
}
