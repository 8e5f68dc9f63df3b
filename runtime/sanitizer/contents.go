package sanitizer

// This file knows which bits of shared, local and heap memory have been written. Checked code follows them through
// registers, as MemorySanitizer does (Stepanov and Serebryany, 2015): beside a value it computes a mask of the bits that are
// unset, and an origin, which is the site that first loaded them, or 0 if there are none.

import (
	"encoding/binary"
	"math"

	"github.com/ptxgo/ptxgo/runtime/internal/simt"
	"github.com/ptxgo/ptxgo/runtime/sanitizer/site"
)

// contents is the state of some memory.
type contents struct {
	unsetBits []byte   // has room for a whole word at any offset
	origins   []uint32 // of each four bytes that were stored unset; nil until some are
}

// maxAccess is the most bytes that one instruction moves.
const maxAccess = 32

func (l *launch) newContents() *contents {
	c := new(contents)
	c.extend(l, pageSize)
	c.unset(0, pageSize)
	return c
}

// extend makes room for so many bytes.
func (c *contents) extend(l *launch, size uint32) {
	c.unsetBits = grown(l, c.unsetBits, int(size)+maxAccess)
}

func (c *contents) unset(from, to uint32) {
	if bits := c.unsetBits[from:to]; len(bits) > 0 {
		bits[0] = math.MaxUint8
		for done := 1; done < len(bits); done *= 2 {
			copy(bits[done:], bits[:done])
		}
	}
	clear(c.origins[min(int(from/4), len(c.origins)):min(int(to+3)/4, len(c.origins))])
}

func (c *contents) set(offset, size uint32) { clear(c.unsetBits[offset:][:size]) }

// word returns the unset bits of up to eight bytes.
func word(unsetBits []byte, size uint32) uint64 {
	return binary.LittleEndian.Uint64(unsetBits) << ((64 - 8*size) % 64) >> ((64 - 8*size) % 64)
}

// origin returns that of a load of some bytes.
func (c *contents) origin(offset, size, id uint32) uint32 {
	for at := offset; at < offset+size; at += min(size, 4) {
		if word(c.unsetBits[at:], min(size, 4)) == 0 {
			continue
		}
		if int(at/4) < len(c.origins) && c.origins[at/4] != 0 {
			return c.origins[at/4]
		}
		return id
	}
	return 0
}

// load returns the origin and the first eight bytes of the mask of a load, and keeps all of it for Part. Nil is all set.
func (b *block) load(c *contents, offset, size, id uint32) (origin uint32, mask uint64) {
	if c != nil {
		origin = c.origin(offset, size, id)
	}
	if origin == 0 {
		return 0, 0
	}
	copy(b.loaded[:], c.unsetBits[offset:][:size])
	return origin, word(b.loaded[:], min(size, 8))
}

// Part returns the origin and the mask of an element of the vector that has just been loaded, given the origin of the whole.
func Part(t *simt.Thread, whole, offset, size uint32) (origin uint32, mask uint64) {
	if whole != 0 {
		if mask = word(blockOf(t).loaded[offset:], size); mask != 0 {
			return whole, mask
		}
	}
	return 0, 0
}

// Spoil follows the check of a store or an atomic, for each element that may be unset. The address is generic.
func Spoil(t *simt.Thread, id uint32, addr uint64, size, origin uint32, mask uint64) {
	if origin != 0 {
		blockOf(t).spoil(t, id, addr, size, origin, mask)
	}
}

func (b *block) spoil(t *simt.Thread, id uint32, addr uint64, size, origin uint32, mask uint64) {
	var bits [8]byte
	binary.LittleEndian.PutUint64(bits[:], mask)
	if word(bits[:], size) == 0 || addr%uint64(size) != 0 || t.Bytes(addr, uint64(size)) == nil {
		return
	}
	c, offset := b.contentsAt(t, addr)
	if c == nil {
		b.reportUnset(t, id, origin, addr)
		return
	}
	copy(c.unsetBits[offset:], bits[:size])
	c.origins = grown(b.launch, c.origins, len(c.unsetBits)/4)
	c.origins[offset/4], c.origins[(offset+size-1)/4] = origin, origin
}

// Overrule follows the check of an atomic And or Or, and sets the bits whose old value makes no difference to it.
func Overrule(t *simt.Thread, addr uint64, size uint32, bits uint64) {
	if addr%uint64(size) != 0 || t.Bytes(addr, uint64(size)) == nil {
		return
	}
	if c, offset := blockOf(t).contentsAt(t, addr); c != nil {
		for i := range size {
			c.unsetBits[offset+i] &^= byte(bits >> (8 * i))
		}
	}
}

// contentsAt returns the state of the memory at a valid generic address, or nil for a buffer.
func (b *block) contentsAt(t *simt.Thread, addr uint64) (c *contents, offset uint32) {
	if offset := addr - t.LocalWindow; offset < uint64(t.LocalSize()) {
		return b.local(t), uint32(offset)
	}
	p, offset := b.pageAt(t, addr)
	if p == nil {
		return nil, 0
	}
	if p.contents == nil && b.launch.Memory.Space.Heap.Contains(addr) {
		p.contents = b.launch.newContents()
		p.contents.set(0, pageSize)
	}
	return p.contents, offset
}

func (b *block) local(t *simt.Thread) *contents {
	b.locals = grown(b.launch, b.locals, int(t.Index)+1)
	c := &b.locals[t.Index]
	c.extend(b.launch, t.LocalSize())
	return c
}

// Use comes before a branch, an access or a wait that a value decides.
func Use(t *simt.Thread, id, origin uint32) {
	if origin != 0 {
		blockOf(t).reportUnset(t, id, origin, 0)
	}
}

// NewLocals follows the allocation of local memory.
func NewLocals(t *simt.Thread, addr, size uint32) { blockOf(t).local(t).unset(addr, addr+size) }

// NewHeapBlock follows malloc. Whoever had the memory before is done with it.
func NewHeapBlock(t *simt.Thread, addr, size uint64) {
	b := blockOf(t)
	b.launch.judgeSuspects()
	if addr != 0 {
		b.eachPage(t, addr, size, func(at target) {
			c, _ := b.contentsAt(t, at.address)
			c.unset(at.offset, at.offset+at.size)
			at.forget(at.offset, at.offset+at.size)
		})
	}
}

// update applies an access to the state of its memory, and returns what it reads.
func (b *block) update(c *contents, offset uint32, s *site.Site, id uint32) (origin uint32, mask uint64) {
	if s.Kind != site.Store {
		origin, mask = b.load(c, offset, s.Size, id)
	}
	switch {
	case c == nil:
	case s.Kind == site.Store || s.Kind == site.Exchange:
		c.set(offset, s.Size)
	case s.Kind == site.Update && origin != 0: // the first atomic to find it unset is the one to blame
		c.origins = grown(b.launch, c.origins, len(c.unsetBits)/4)
		c.origins[offset/4] = origin
	}
	return origin, mask
}
