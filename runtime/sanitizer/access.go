package sanitizer

// This file is what checked code calls before an access, with the index of its site and the provenance of its address.
// Each returns the origin and the mask of what it reads. One that is about to fault is left alone.

import (
	"github.com/ptxgo/ptxgo/runtime/internal/memory"
	"github.com/ptxgo/ptxgo/runtime/internal/simt"
	"github.com/ptxgo/ptxgo/runtime/sanitizer/site"
)

// Shared checks any access to the block's own shared memory.
func Shared(t *simt.Thread, id, addr, provenance uint32) (origin uint32, mask uint64) {
	return Generic(t, id, t.SharedWindow+uint64(addr), provenance)
}

// Local checks any access to local memory.
func Local(t *simt.Thread, id, addr uint32) (origin uint32, mask uint64) {
	b := blockOf(t)
	s := &b.launch.sites[id]
	if uint64(addr)+uint64(s.Size) > uint64(t.LocalSize()) {
		return 0, 0
	}
	return b.update(b.local(t), addr, s, id)
}

// Constant checks a load from constant memory.
func Constant(t *simt.Thread, id, addr, provenance uint32) {
	if b := blockOf(t); !b.launch.isInside(addr, provenance, b.launch.sites[id].Size) && addr < t.ConstSize {
		b.checkVariable(t, id, true, addr, provenance)
	}
}

// Generic checks any access to a generic or global address.
func Generic(t *simt.Thread, id uint32, addr uint64, provenance uint32) (origin uint32, mask uint64) {
	b := blockOf(t)
	s := &b.launch.sites[id]
	if addr&uint64(s.Size-1) != 0 {
		return 0, 0
	}
	switch addr &^ (memory.WindowSize - 1) {
	case t.LocalWindow:
		return Local(t, id, uint32(addr-t.LocalWindow))
	case t.ConstWindow:
		Constant(t, id, uint32(addr-t.ConstWindow), provenance)
	}
	p, offset := b.pageAt(t, addr)
	if p == nil {
		return 0, 0
	}
	if inBlock := uint32(addr % simt.SharedSlot); p.isShared && !b.launch.isInside(inBlock, provenance, s.Size) {
		b.checkVariable(t, id, false, inBlock, provenance)
	}
	b.access(t, target{p, offset, s.Size, addr}, id)
	return b.update(p.contents, offset, s, id)
}

// sharedAt returns the block in whose shared memory a generic address is, if any, and the address there.
func (b *block) sharedAt(t *simt.Thread, addr uint64) (home *block, offset uint32) {
	slot, offset := (addr-t.SharedWindow)/simt.SharedSlot, uint32(addr%simt.SharedSlot)
	switch {
	case offset >= t.SharedSize || slot > uint64(len(b.cluster.blocks)):
		return nil, 0
	case slot == 0:
		return b, offset
	}
	return b.cluster.blocks[slot-1], offset
}

// pageAt returns the page of a generic address, or nil if no other thread can write there.
func (b *block) pageAt(t *simt.Thread, addr uint64) (p *page, offset uint32) {
	switch offset = uint32(addr % pageSize); addr &^ (memory.WindowSize - 1) {
	case t.LocalWindow, t.ConstWindow, t.ParamWindow:
	case t.SharedWindow:
		if home, inBlock := b.sharedAt(t, addr); home != nil {
			p = home.shared[inBlock/pageSize]
		}
	default:
		p = b.launch.pageAt(addr)
	}
	return p, offset
}

// eachPage visits the parts of a run of bytes, if that is valid.
func (b *block) eachPage(t *simt.Thread, addr, size uint64, visit func(target)) {
	if size == 0 || t.Bytes(addr, size) == nil {
		return
	}
	for end := addr + size; addr < end; addr = addr&^(pageSize-1) + pageSize {
		if p, offset := b.pageAt(t, addr); p != nil {
			visit(target{p, offset, uint32(min(end-addr, uint64(pageSize-offset))), addr})
		}
	}
}

// transfer checks one side of a copy.
func (b *block) transfer(t *simt.Thread, id uint32, addr, size uint64) {
	s := &b.launch.sites[id]
	b.eachPage(t, addr, size, func(at target) {
		for (at.offset|at.size)&(at.cellSize-1) != 0 {
			at.narrow(b.launch, at.cellSize/2)
		}
		b.access(t, at, id)
		if at.contents != nil && s.Kind == site.Store {
			at.contents.set(at.offset, at.size)
		}
	})
}

// Copy checks a bulk copy, whose sites are a load and then a store.
func Copy(t *simt.Thread, id uint32, to, from uint64, size, toProvenance, fromProvenance uint32) {
	b := blockOf(t)
	for i, side := range [...]struct {
		addr       uint64
		provenance uint32
	}{{from, fromProvenance}, {to, toProvenance}} {
		if home, offset := b.sharedAt(t, side.addr); home != nil && size > 0 && !b.launch.isInside(offset, side.provenance, size) {
			b.reportStray(t, id+uint32(i), offset, size, &b.launch.variables[side.provenance-site.FirstVariable])
		}
		b.transfer(t, id+uint32(i), side.addr, uint64(size))
	}
	b.eachPage(t, from, uint64(size), func(at target) {
		for done := uint32(0); done+8 <= at.size && at.contents != nil; done += 8 {
			origin, mask := b.load(at.contents, at.offset+done, 8, id)
			Spoil(t, id+1, to+at.address-from+uint64(done), 8, origin, mask)
		}
	})
}

// CopyBox comes before a copy through a tensor map. It has a site for each [simt.Transfer], in their order.
func CopyBox(t *simt.Thread, id uint32) { blockOf(t).boxSites = id }

// Transfer is told by the runtime of each part of that copy.
func (b *block) Transfer(t *simt.Thread, how simt.Transfer, addr, size uint64) {
	b.transfer(t, b.boxSites+uint32(how), addr, size)
}

// isInside reports whether some bytes are in the variable that their address was derived from, or that is not known.
func (l *launch) isInside(addr, provenance, size uint32) bool {
	i := provenance - site.FirstVariable
	return i >= uint32(len(l.variables)) || uint64(addr-l.variables[i].Start)+uint64(size) <= uint64(l.variables[i].Size)
}

// checkVariable reports an access that is not inside its variable. A wide load may take in the padding that follows one.
func (b *block) checkVariable(t *simt.Thread, id uint32, isConstant bool, addr, provenance uint32) {
	v, s := &b.launch.variables[provenance-site.FirstVariable], &b.launch.sites[id]
	if v.Constant == isConstant && (s.Kind.Writes() || isConstant || addr-v.Start >= v.Size) {
		b.reportStray(t, id, addr, s.Size, v)
	}
}

// Members comes before a collective whose mask is not known to hold every lane.
func Members(t *simt.Thread, id, members uint32) {
	if members>>t.LaneID()&1 == 0 {
		blockOf(t).reportOutsider(t, id, members)
	}
}
