package tensormap

import (
	"encoding/binary"
	"iter"
	"unsafe"
)

// The methods in this file need a map that has passed Check.

// SharedAlignment divides the shared address of a box.
const SharedAlignment = 128

// Place is where a box lies in a tensor.
type Place struct {
	Corner [MaxRank]int32
	// Gathers makes the box four rows of a matrix. Corner then holds a column, and the number of each row.
	Gathers bool
}

// Run is rows of a box that lie a fixed stride apart. Of each, Size bytes are in the tensor, from Skip bytes into the row on.
type Run struct {
	First, Count    uint64 // rows of the box
	Address, Stride uint64 // of the parts that are in the tensor
	Skip, Size      uint64
}

// Span returns the bytes from the first that r has in the tensor to the last.
func (r *Run) Span() uint64 { return (r.Count-1)*r.Stride + r.Size }

func (m *Map) rowSize() uint64 { return uint64(m.Box[0]) * m.Element.Size() }

// pitch returns the bytes from one row to the next in shared memory.
func (m *Map) pitch() uint64 {
	if m.Swizzle == 0 {
		return m.rowSize()
	}
	return unit << m.Swizzle
}

func (m *Map) step(axis uint8) uint64 { return uint64(max(m.Steps[axis], 1)) }

// taken returns how many elements the box takes along an axis after the first.
func (m *Map) taken(axis uint8) uint64 { return (uint64(m.Box[axis])-1)/m.step(axis) + 1 }

// Extent returns the bytes that a box holds, and those that it takes up in shared memory.
func (m *Map) Extent(p *Place) (held, spanned uint64) {
	rows := uint64(1)
	for axis := range m.LastAxis {
		rows *= m.taken(axis + 1)
	}
	if p.Gathers {
		rows = MaxRank - 1
	}
	return rows * m.rowSize(), rows * m.pitch()
}

// Runs yields all the rows of the box at p.
func (m *Map) Runs(p *Place) iter.Seq[Run] {
	return func(yield func(Run) bool) {
		planes, rows := uint64(1), uint64(1)
		for axis := uint8(2); axis <= m.LastAxis; axis++ {
			planes *= m.taken(axis)
		}
		if m.LastAxis > 0 {
			rows = m.taken(1)
		}
		if p.Gathers {
			planes = MaxRank - 1
		}
		for plane := range planes {
			run := m.plane(p, plane)
			before, after := Run{First: plane * rows, Count: run.First}, Run{First: plane*rows + run.First + run.Count, Count: rows - run.First - run.Count}
			run.First += before.First
			for _, r := range [...]Run{before, run, after} {
				if r.Count > 0 && !yield(r) {
					return
				}
			}
		}
	}
}

// plane returns those rows of one two-dimensional slice of the box that are in the tensor, numbered within the slice.
func (m *Map) plane(p *Place, index uint64) Run {
	size, corner := m.Element.Size(), p.Corner
	skipped, taken, at := m.clip(0, corner[0], uint64(m.Box[0]), 1)
	run := Run{Count: 1, Address: m.Address + at*size, Skip: skipped * size, Size: taken * size}
	if p.Gathers {
		corner[1] = corner[1+index]
	}
	if m.LastAxis > 0 {
		run.First, run.Count, at = m.clip(1, corner[1], m.taken(1), m.step(1))
		run.Address, run.Stride = run.Address+at*m.Strides[0], m.step(1)*m.Strides[0]
	}
	for axis := uint8(2); axis <= m.LastAxis; axis++ {
		at, index = uint64(corner[axis])+index%m.taken(axis)*m.step(axis), index/m.taken(axis)
		if run.Address += at * m.Strides[axis-1]; at >= m.Dims[axis] {
			return Run{}
		}
	}
	if run.Size == 0 {
		return Run{}
	}
	return run
}

// clip takes n places a step apart on an axis. It returns how many come before the tensor, how many are in it, and the first of those.
func (m *Map) clip(axis uint8, start int32, n, step uint64) (before, inside, first uint64) {
	below := func(limit int64) uint64 { return min((uint64(max(limit-int64(start), 0))+step-1)/step, n) }
	before = below(0)
	return before, below(int64(m.Dims[axis])) - before, uint64(start) + before*step
}

// Tile is a box in shared memory.
type Tile struct {
	Map
	address uint64 // whose low bits choose the swizzle's pattern
	bytes   []byte

	rowSize, pitch uint64
	atom           uint64 // bytes, or 0 if there is no swizzle

	spare [maxBox * 8]byte // a row of the widest elements
}

// Open makes t the box of its map at a shared address, whose memory is bytes.
func (t *Tile) Open(address uint64, bytes []byte) {
	t.address, t.bytes, t.rowSize, t.pitch, t.atom = address, bytes, t.Map.rowSize(), t.Map.pitch(), 0
	if t.Swizzle != 0 {
		t.atom = atomSizes[t.Atom]
	}
}

// row returns a row of the tile, and what to XOR an offset into it with. A swizzle moves atoms only within a row.
func (t *Tile) row(index uint64) (row []byte, flip uint64) {
	start := index * t.pitch
	return t.bytes[start:][:t.pitch], (t.address + start) / SharedAlignment * t.atom & (t.pitch - 1)
}

// Put sets rows of the tile, given the span of the tensor that they cover.
func (t *Tile) Put(r Run, span []byte) {
	isPlain := r.Size == t.rowSize && t.Element < TF32
	for i := range r.Count {
		whole := span[i*r.Stride:][:r.Size]
		if !isPlain {
			whole = t.completed(r.Skip, whole)
		}
		row, flip := t.row(r.First + i)
		moveRow(row, whole, flip, 0)
	}
}

// moveRow copies the bytes that both rows have, with each offset XORed as given.
// A row that has a flip is a power of two that is longer than the flip, so no offset leaves it.
func moveRow(to, from []byte, flipTo, flipFrom uint64) {
	if flipTo|flipFrom == 0 {
		copy(to, from)
		return
	}
	target, source := unsafe.Pointer(unsafe.SliceData(to)), unsafe.Pointer(unsafe.SliceData(from))
	for at, end := uint64(0), uint64(min(len(to), len(from))); at < end; at += unit {
		*(*[unit]byte)(unsafe.Add(target, at^flipTo)) = *(*[unit]byte)(unsafe.Add(source, at^flipFrom))
	}
}

// outOfBounds is the NaN that fills what is outside a tensor, in every 16 bits of any type.
const outOfBounds = 0x7FF7

// completed returns a whole row, with its fill, and rounded if its type calls for that.
func (t *Tile) completed(skip uint64, inside []byte) []byte {
	whole := t.spare[:t.rowSize]
	clear(whole)
	for at := 0; t.FillNaN != 0 && at < len(whole); at += 2 {
		binary.LittleEndian.PutUint16(whole[at:], outOfBounds)
	}
	part := whole[skip:][:len(inside)]
	copy(part, inside)
	for at := 0; t.Element >= TF32 && at < len(part); at += 4 {
		binary.LittleEndian.PutUint32(part[at:], roundFraction(binary.LittleEndian.Uint32(part[at:]), 13))
	}
	return whole
}

// Get returns the part that is in the tensor of row i of a run. It is valid until the next call.
func (t *Tile) Get(r Run, i uint64) []byte {
	row, flip := t.row(r.First + i)
	if flip != 0 {
		moveRow(t.spare[:], row, 0, flip)
		row = t.spare[:]
	}
	return row[r.Skip:][:r.Size]
}
