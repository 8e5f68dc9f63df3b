package tensormap

import (
	"encoding/binary"
	"iter"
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

// Row is one row of a box. What of it is in the tensor is Size bytes at Address, and starts Skip bytes into the row.
type Row struct {
	Index      uint64
	Address    uint64
	Skip, Size uint64
}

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

// Rows yields the rows of the box at p, in the order that they have in shared memory.
func (m *Map) Rows(p *Place) iter.Seq[Row] {
	return func(yield func(Row) bool) {
		size, left := m.Element.Size(), int64(p.Corner[0])
		first, end := max(left, 0), min(left+int64(m.Box[0]), int64(m.Dims[0]))
		var inside Row
		if first < end {
			inside = Row{Address: m.Address + uint64(first)*size, Skip: uint64(first-left) * size, Size: uint64(end-first) * size}
		}
		var within [MaxRank]uint64
		for index, more := uint64(0), true; more; index++ {
			row := inside
			for axis := range m.LastAxis {
				at := uint64(int64(p.Corner[axis+1])) + within[axis+1]
				if p.Gathers {
					at = uint64(int64(p.Corner[1+index]))
				}
				if row.Address += at * m.Strides[axis]; at >= m.Dims[axis+1] {
					row.Size = 0
				}
			}
			row.Index = index
			more = yield(row) && (m.advance(&within) || p.Gathers && index+2 < MaxRank)
		}
	}
}

// advance moves to the next row of the box, and reports whether there is one.
func (m *Map) advance(within *[MaxRank]uint64) bool {
	for axis := uint8(1); axis <= m.LastAxis; axis++ {
		if within[axis] += m.step(axis); within[axis] < uint64(m.Box[axis]) {
			return true
		}
		within[axis] = 0
	}
	return false
}

// Tile is a box in shared memory.
type Tile struct {
	*Map
	Address uint64 // whose low bits choose the swizzle's pattern
	Bytes   []byte

	spare [maxBox * 8]byte // a row of the widest elements
}

// row returns a row of the tile, and what to XOR an offset into it with. A swizzle moves atoms only within a row.
func (t *Tile) row(index uint64) (row []byte, flip uint64) {
	pitch := t.pitch()
	if t.Swizzle != 0 {
		flip = (t.Address + index*pitch) / SharedAlignment * atomSizes[t.Atom] & (pitch - 1)
	}
	return t.Bytes[index*pitch:][:pitch], flip
}

// Put sets a row of the tile, given the part of it that is in the tensor.
func (t *Tile) Put(r Row, inside []byte) {
	whole := inside
	if r.Size < t.rowSize() || t.Element >= TF32 {
		whole = t.completed(r, inside)
	}
	row, flip := t.row(r.Index)
	if flip == 0 {
		copy(row, whole)
		return
	}
	for at := uint64(0); at < uint64(len(whole)); at += unit {
		*(*[unit]byte)(row[at^flip:]) = [unit]byte(whole[at:])
	}
}

// outOfBounds is the NaN that fills what is outside a tensor, in every 16 bits of any type.
const outOfBounds = 0x7FF7

// completed returns a whole row, with its fill, and rounded if its type calls for that.
func (t *Tile) completed(r Row, inside []byte) []byte {
	whole := t.spare[:t.rowSize()]
	clear(whole)
	for at := 0; t.FillNaN != 0 && at < len(whole); at += 2 {
		binary.LittleEndian.PutUint16(whole[at:], outOfBounds)
	}
	part := whole[r.Skip:][:r.Size]
	copy(part, inside)
	for at := 0; t.Element >= TF32 && at < len(part); at += 4 {
		binary.LittleEndian.PutUint32(part[at:], roundFraction(binary.LittleEndian.Uint32(part[at:]), 13))
	}
	return whole
}

// Get returns the part of a row of the tile that is in the tensor. It is valid until the next call.
func (t *Tile) Get(r Row) []byte {
	row, flip := t.row(r.Index)
	if flip == 0 {
		return row[r.Skip:][:r.Size]
	}
	for at := uint64(0); at < uint64(len(row)); at += unit {
		*(*[unit]byte)(t.spare[at:]) = [unit]byte(row[at^flip:])
	}
	return t.spare[r.Skip:][:r.Size]
}
