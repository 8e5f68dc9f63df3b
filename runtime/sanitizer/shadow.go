package sanitizer

// This file holds shadow memory, and keeps it within its limit.

import (
	"math/bits"
	"slices"
	"sync"
	"unsafe"

	"github.com/ptxgo/ptxgo/runtime/internal/fault"
)

const (
	pageBits = 12
	pageSize = 1 << pageBits

	widestCell = 16
	recentBits = 12
)

// page is the shadow of some shared or global memory. It is cut into cells as wide as the narrowest access that it has
// seen, and has an array for each class of access only once there has been one, so that most bytes cost two or four.
type page struct {
	cellSize  uint32
	shift     uint8   // its logarithm
	present   classes // the sets that are in use
	isShared  bool
	isPrivate bool   // only one block can reach it
	number    uint64 // its address over pageSize
	sets      [classCount]accesses
	quiet     []record // a mark for each cell of global memory; nil until there is one

	flags    map[uint32]*flag // by word
	contents *contents        // nil unless it is shared memory, or has a block that this launch has allocated
}

// accesses is those of one class that a later access could race with, for each cell of a page.
type accesses struct {
	latest   []record
	furthest []record // from the latest; nil until there is one
	others   []crowd  // likewise
}

// crowd is any number of accesses.
type crowd []record

// spend takes bytes from the launch's limit.
func (l *launch) spend(bytes int) {
	if l.room -= int64(bytes); l.room < 0 {
		panic(fault.New(fault.ErrLimit, "the sanitizer needs more than %d MiB for this launch; use a smaller input, or raise Options.SanitizerLimit",
			l.Instance.SanitizerLimit>>20))
	}
}

// grown returns s with a length of at least n, and pays for any new room. What that adds may be stale if s was cut short.
func grown[S ~[]T, T any](l *launch, s S, n int) S {
	if n > cap(s) {
		room := max(n, 2*cap(s))
		l.spend((room - cap(s)) * int(unsafe.Sizeof(s[0])))
		s = append(make(S, 0, room), s...)
	}
	return s[:max(n, len(s))]
}

// spareRecords holds the arrays of pages whose launch is over, by the logarithm of their cells' size.
// To clear one takes a fraction of the time that the system needs to map it.
var spareRecords [5]sync.Pool

func (p *page) newRecords(l *launch) []record {
	cells := pageSize >> p.shift
	l.spend(cells * int(unsafe.Sizeof(record(0))))
	first, ok := spareRecords[p.shift].Get().(*record)
	if !ok {
		return make([]record, cells)
	}
	records := unsafe.Slice(first, cells)
	clear(records)
	return records
}

func (l *launch) recycle() {
	for _, p := range l.pages {
		spare := func(records []record) {
			if records != nil {
				spareRecords[p.shift].Put(&records[0])
			}
		}
		spare(p.quiet)
		for _, set := range p.sets {
			spare(set.latest)
			spare(set.furthest)
		}
	}
}

func (l *launch) newPage(number uint64) *page {
	l.spend(int(unsafe.Sizeof(page{})))
	return &page{number: number, cellSize: widestCell, shift: uint8(bits.TrailingZeros(widestCell))}
}

func (l *launch) newSharedPages() (pages []*page) {
	for number := range uint64(l.SharedSize+pageSize-1) / pageSize {
		p := l.newPage(number)
		p.isShared, p.isPrivate, p.contents = true, l.Cluster.Count() == 1, l.newContents()
		pages = append(pages, p)
	}
	return pages
}

// slot returns the one place among the recent pages where that of a global address may be.
func (l *launch) slot(addr uint64) **page {
	const golden = 0x9e3779b97f4a7c15
	return &l.recent[addr>>pageBits*golden>>(64-recentBits)]
}

// recentPage is pageAt, but may return nil.
func (l *launch) recentPage(addr uint64) *page {
	if p := *l.slot(addr); p != nil && p.number == addr>>pageBits {
		return p
	}
	return nil
}

// pageAt returns the page of a global address.
func (l *launch) pageAt(addr uint64) *page {
	if p := l.recentPage(addr); p != nil {
		return p
	}
	number, slot := addr>>pageBits, l.slot(addr)
	if *slot = l.pages[number]; *slot == nil {
		*slot = l.newPage(number)
		l.pages[number] = *slot
	}
	return *slot
}

// admit readies the page for accesses of a class.
func (p *page) admit(l *launch, c class) {
	if p.present |= 1 << c; p.sets[c].latest == nil {
		p.sets[c].latest = p.newRecords(l)
	}
}

func (p *page) setFurthest(l *launch, set *accesses, cell uint32, r record) {
	if set.furthest == nil {
		set.furthest = p.newRecords(l)
	}
	set.furthest[cell] = r
}

// narrow cuts the page's cells to a smaller size.
func (p *page) narrow(l *launch, size uint32) {
	factor := int(p.cellSize / size)
	p.quiet = nil
	p.cellSize, p.shift = size, uint8(bits.TrailingZeros32(size))
	for i := range p.sets {
		set := &p.sets[i]
		set.latest, set.furthest, set.others = stretched(l, set.latest, factor), stretched(l, set.furthest, factor), stretched(l, set.others, factor)
		for cell, others := range set.others {
			if cell%factor != 0 {
				set.others[cell] = slices.Clip(grown(l, crowd(nil), len(others)))
				copy(set.others[cell], others)
			}
		}
	}
}

// stretched returns s with each element repeated.
func stretched[T any](l *launch, s []T, factor int) []T {
	if s == nil {
		return nil
	}
	l.spend(len(s) * (factor - 1) * int(unsafe.Sizeof(s[0])))
	longer := make([]T, len(s)*factor)
	for i := range longer {
		longer[i] = s[i/factor]
	}
	return longer
}

// forget drops the accesses of some cells.
func (set *accesses) forget(from, to uint32) {
	if set.latest != nil {
		clear(set.latest[from:to])
	}
	if set.furthest != nil {
		clear(set.furthest[from:to])
	}
	for cell := from; cell < to && set.others != nil; cell++ {
		set.others[cell] = set.others[cell][:0]
	}
}

// forget drops all that is known of the accesses to some bytes, and to the rest of their cells.
func (p *page) forget(from, to uint32) {
	for i := range p.sets {
		p.sets[i].forget(from>>p.shift, (to+p.cellSize-1)>>p.shift)
	}
}

// reset readies a page of shared memory for another block.
func (p *page) reset(l *launch) {
	p.forget(0, pageSize)
	p.contents.unset(0, pageSize)
	l.room += int64(len(p.flags)) * clockBytes
	p.present, p.flags = 0, nil
}
