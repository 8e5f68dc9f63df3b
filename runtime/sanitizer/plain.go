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
	b, offset := blockOf(t), addr%pageSize
	if p := b.ownPage(addr, provenance, size); p != nil && (p.isQuiet(offset, b.quietKey(weakRead, size), t.Index) ||
		p.contents.isSet(offset, size) && b.read(p, weakRead, offset, size, b.stamp(t.Index, id))) {
		return 0, 0
	}
	return Shared(t, id, addr, provenance)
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

// ReduceShared is [Shared] for a relaxed, synchronous atomic of the given size and the device's scope, whose result is not used.
func ReduceShared(t *simt.Thread, id, addr, provenance, size uint32) {
	const deviceWrite = class(2*site.Device + 1)
	b, offset := blockOf(t), addr%pageSize
	if p := b.ownPage(addr, provenance, size); p != nil && !b.informed && p.flags == nil && len(b.launch.suspects) == 0 &&
		(p.isQuiet(offset, b.quietKey(deviceWrite, size), t.Index) ||
			p.contents.isSet(offset, size) && b.read(p, deviceWrite, offset, size, b.stamp(t.Index, id))) {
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
	if p := b.launch.recentPage(addr); p != nil && p.contents == nil && offset&(size-1) == 0 &&
		(p.isQuiet(offset, b.quietKey(weakRead, size), t.Index) || b.read(p, weakRead, offset, size, b.stamp(t.Index, id))) {
		return 0, 0
	}
	return Generic(t, id, addr, provenance)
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

// quietKey stands for the accesses of one class and size that a block makes at the present time.
func (b *block) quietKey(c class, size uint32) record { return b.now | record(c) | record(size)<<4 }

func warpKey(thread uint32) record { return record(thread|(warpSize-1)) << site.Bits }

// isQuiet reports whether an access can tell nothing new. Once two unordered threads have made one, it is known to be valid, and
// any write that races with another does so with one of theirs. That holds for their own warp, or for all if they are of two.
func (p *page) isQuiet(offset uint32, key record, thread uint32) bool {
	cell := int(offset >> (p.shift % 32))
	return cell < len(p.quiet) && (p.quiet[cell] == key || p.quiet[cell] == key|warpKey(thread))
}

// read remembers an access whose class has no conflict with itself, and reports whether it is sure to have no race.
// If not, it may have been remembered in part, which does no harm.
func (b *block) read(p *page, c class, offset, size uint32, access record) bool {
	reads := &p.sets[c]
	if p.present&^(1<<weakWrite) != 1<<c || size < p.cellSize {
		return false
	}
	for cell, end := offset>>(p.shift%32), (offset+size)>>(p.shift%32); cell < end; cell++ {
		write := recordAt(p.sets[weakWrite].latest, cell)
		isPast := write == 0 || write-b.since < b.settled
		if !isPast && b.glance(write, access) != ordered {
			return false
		}
		if latest := &reads.latest[cell]; *latest == 0 || b.glance(*latest, access) == ordered {
			*latest = access
		} else if b.remember(p, reads, cell, access); isPast && size == p.cellSize && b.launch.irregular == ordered {
			b.quieten(p, cell, b.quietKey(c, size), recordAt(reads.furthest, cell), access)
		}
	}
	return true
}

func (b *block) quieten(p *page, cell uint32, key, furthest, access record) {
	switch apart := b.gap(furthest, access); {
	case apart == ordered:
		return
	case apart <= inWarp:
		key |= warpKey(access.thread())
	}
	if p.quiet == nil {
		p.quiet = p.newRecords(b.launch)
	}
	p.quiet[cell] = key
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
