package tensor

// This file keeps the sums as rows, each with its even columns first. A factor of A then serves a whole vector,
// so the innermost loop has no shuffles, but C and D must be rearranged. That suits deep products.

import (
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// rowMultiplier emits one product, a block of sums at a time.
type rowMultiplier struct {
	*multiplier
	blockRows, blockTiles int // the rows of sums that are in registers, and the tiles across
	strip                 int // how many of those tiles share each vector
}

// stripTiles returns how many tiles side by side it takes for a row of their sums to fill a vector.
func (m *multiplier) stripTiles() int { return max(1, m.PerVector(m.sum)/ssa.TileRows) }

// inRows needs whole strips.
func (m *multiplier) inRows() {
	r := rowMultiplier{multiplier: m, strip: m.stripTiles(), blockTiles: m.stripTiles()}
	// Half of the registers hold sums, which hides the latency of a multiply and add.
	if m.PerVector(m.sum) >= ssa.TileRows && m.Columns%(2*r.strip) == 0 {
		r.blockTiles *= 2
	}
	r.blockRows = min(ssa.TileRows, m.Registers/2*m.PerVector(m.sum)/(r.blockTiles*ssa.TileRows))

	if m.Factors.ArePairs() {
		m.unpackTiles(0, m.Rows*m.Depth, func(i int) int { return i })
	}
	m.unpackB()
	m.repeat(m.Rows, func(tileRow *ssa.Value) {
		m.repeat(ssa.TileRows/r.blockRows, func(band *ssa.Value) {
			m.repeat(m.Columns/r.blockTiles, func(block *ssa.Value) { r.block(tileRow, band, block) })
		})
	})
}

// stridesOfA returns the bytes from one row of a tile of A to the next, and from one column to the next.
func (m rowMultiplier) stridesOfA() (down, across int) {
	down, across = m.Factors.TileColumns()*m.sum.Size(), m.sum.Size()
	if m.TransposedA {
		return across, down
	}
	return down, across
}

// block computes the sums that are in registers together: a band of rows from one row of tiles.
func (m rowMultiplier) block(tileRow, band, block *ssa.Value) {
	value, tile := m.sums.Stride, tileBytes(m.Product)
	down, _ := m.stridesOfA()
	a := m.advance(m.advance(m.Frame(), tileRow, m.Depth*tile), band, m.blockRows*down)
	b := m.advance(m.Frame(), block, m.blockTiles*m.Depth*tile)
	c := m.advance(m.sums.Base, tileRow, 2*m.Columns*value)
	c = m.advance(m.advance(c, band, m.blockRows*valueBytes(m.Product)/ssa.TileRows), block, 2*m.blockTiles*value)

	sums, perStrip := make([][]*ssa.Variable, m.blockTiles/m.strip), m.blockRows*m.strip*ssa.TileRows/m.PerVector(m.sum)
	for i := range sums {
		sums[i] = m.startSums(perStrip, func() []*ssa.Value { return m.readSums(c, m.sums.C+int64(2*i*m.strip*value)) })
	}
	m.repeat(m.Depth, func(step *ssa.Value) { m.addTerms(sums, m.advance(a, step, tile), m.advance(b, step, tile)) })
	for i := range sums {
		m.writeSums(c, m.sums.D+int64(2*i*m.strip*value), m.ReadAll(sums[i]))
	}
}

// readSums returns a band of a strip of C, row by row, from the even columns and the odd ones of each tile.
func (m rowMultiplier) readSums(base *ssa.Value, offset int64) []*ssa.Value {
	n, parts := m.blockRows*ssa.QuadLanes, 2*m.strip
	var vectors []*ssa.Value
	for part := range parts {
		vectors = append(vectors, m.LoadVectors(m.sum, n, base, offset+int64(part*m.sums.Stride))...)
	}
	return m.Rearrange(vectors, len(vectors), func(i int) int {
		quad := i / ssa.QuadLanes
		return quad%parts*n + quad/parts*ssa.QuadLanes + i%ssa.QuadLanes
	})
}

// writeSums is the inverse of readSums.
func (m rowMultiplier) writeSums(base *ssa.Value, offset int64, rows []*ssa.Value) {
	parts := 2 * m.strip
	for part := range parts {
		m.StoreVectors(base, offset+int64(part*m.sums.Stride), m.Rearrange(rows, len(rows)/parts, func(i int) int {
			return (i/ssa.QuadLanes*parts+part)*ssa.QuadLanes + i%ssa.QuadLanes
		}))
	}
}

// rowOfB returns a row of a strip of B, whose first tile has it at the given place.
func (m rowMultiplier) rowOfB(base *ssa.Value, offset int64) []*ssa.Value {
	if m.strip == 1 {
		return m.LoadVectors(m.sum, ssa.TileRows, base, offset)
	}
	half := func(tile int) *ssa.Value {
		return m.Load(m.sum.Vector(ssa.TileRows), ssa.ElemOf(m.sum), base, offset+int64(tile*m.Depth*tileBytes(m.Product)))
	}
	return []*ssa.Value{m.Concat(half(0), half(1))}
}

// addTerms adds the products of one tile of A with one strip of B for each strip of sums.
func (m rowMultiplier) addTerms(sums [][]*ssa.Variable, a, b *ssa.Value) {
	tile := tileBytes(m.Product)
	down, across := m.stridesOfA()
	for k := range m.Factors.TileColumns() {
		rowsOfB := make([][]*ssa.Value, len(sums))
		for i := range sums {
			rowsOfB[i] = m.rowOfB(b, m.areas.factors+int64((m.Rows+i*m.strip)*m.Depth*tile+k*ssa.TileRows*m.sum.Size()))
		}
		for row := range m.blockRows {
			x := m.Splat(m.Load(m.sum, ssa.ElemOf(m.sum), a, m.startOfA()+int64(row*down+k*across)))
			for i, vectors := range rowsOfB {
				for j, y := range vectors {
					sum := sums[i][row*len(vectors)+j]
					m.Write(sum, m.term(x, y, m.Read(sum)))
				}
			}
		}
	}
}
