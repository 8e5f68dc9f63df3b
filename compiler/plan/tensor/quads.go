package tensor

// This file keeps the sums as the lanes hold them: a vector has four even or four odd columns of each of its rows.
// That takes a shuffle for each vector of A, but none for C or D, and any number of columns. So it suits shallow products.

import (
	"github.com/ptxgo/ptxgo/compiler/plan/simd"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// quadMultiplier emits one product, a block of sums at a time.
type quadMultiplier struct {
	*multiplier
	perValue     int // the vectors that hold an operand
	down, across int // the vectors of rows in a block, and the tiles
}

// inQuads needs sums of 4 bytes, so that a quad is the 16 within which shuffles are cheap.
func (m *multiplier) inQuads() {
	q := quadMultiplier{multiplier: m, perValue: m.VectorCount(m.sum), down: 4, across: 1}
	if m.Rows*q.perValue%q.down != 0 {
		q.down = 2
	}
	if m.Registers/2 >= 4*q.down && m.Columns%2 == 0 {
		q.across = 2
	}
	if m.Factors.ArePairs() { // to a value with the even columns, and one with the odd
		m.unpackTiles(0, m.Rows*m.Depth, func(i int) int {
			row, k := i%ssa.WarpSize/ssa.QuadLanes, i%ssa.QuadLanes*2+i/ssa.WarpSize
			if m.TransposedA {
				return k*ssa.TileRows + row
			}
			return row*ssa.TileRows + k
		})
	}
	m.unpackB()
	tilesDown := max(q.down/q.perValue, 1)
	m.repeat(m.Rows/tilesDown, func(band *ssa.Value) {
		m.repeat(max(q.perValue/q.down, 1), func(part *ssa.Value) {
			a := m.advance(m.advance(m.Frame(), part, q.down*m.VectorBytes), band, tilesDown*m.Depth*tileBytes(m.Product))
			c := m.advance(m.advance(m.sums.Base, part, q.down*m.VectorBytes), band, tilesDown*2*m.Columns*m.sums.Stride)
			excess := q.excess(a)
			m.repeat(m.Columns/q.across, func(block *ssa.Value) {
				b := m.advance(m.Frame(), block, q.across*m.Depth*tileBytes(m.Product))
				q.block(a, b, m.advance(c, block, 2*q.across*m.sums.Stride), excess)
			})
		})
	})
}

// rowOffset returns how far a vector of rows lies from the first of its block, in a matrix that has so many bytes in a row of tiles.
func (q quadMultiplier) rowOffset(row, stride int) int64 {
	return int64(row/q.perValue*stride + row%q.perValue*q.VectorBytes)
}

func (q quadMultiplier) load(base *ssa.Value, offset int64) *ssa.Value {
	return q.Load(q.VectorType(q.sum), ssa.ElemOf(q.sum), base, offset)
}

// loadQuad returns the vector that has the same four numbers in each quad.
func (q quadMultiplier) loadQuad(base *ssa.Value, offset int64) *ssa.Value {
	if q.PerVector(q.sum) == ssa.QuadLanes {
		return q.load(base, offset)
	}
	return q.Emit(ssa.OpHostLoadRepeated, q.VectorType(q.sum), offset, ssa.ElemOf(q.sum), base)
}

// rowsOfA reads a vector of rows from the tile at a, or from so many tiles later.
func (q quadMultiplier) rowsOfA(a *ssa.Value, row, later int) *ssa.Value {
	return q.load(a, q.startOfA()+q.rowOffset(row, q.Depth*tileBytes(q.Product))+int64(later*valueBytes(q.Product)))
}

// excess returns what flipping the bytes of B adds to each vector of rows, or nil if they are not flipped.
func (q quadMultiplier) excess(a *ssa.Value) (excess []*ssa.Value) {
	if !q.flipsB {
		return nil
	}
	t := q.VectorType(q.sum)
	for row := range q.down {
		sum := q.Int(t, 0)
		for step := range q.Depth {
			sum = q.term(q.rowsOfA(a, row, step), q.Int(t, ssa.ByteSigns), sum)
		}
		for distance := 1; distance < ssa.QuadLanes; distance *= 2 {
			sum = q.Op(ssa.OpAdd, sum, q.Shuffle(sum, sum, func(i int) int { return i ^ distance }))
		}
		excess = append(excess, sum)
	}
	return excess
}

// block computes the sums that are in registers together. Those of one vector of rows are neighbours in the list.
func (q quadMultiplier) block(a, b, c *ssa.Value, excess []*ssa.Value) {
	value, tile, columns := q.sums.Stride, tileBytes(q.Product), 2*q.across
	place := func(i int) int64 { return q.rowOffset(i/columns, 2*q.Columns*value) + int64(i%columns*value) }
	readC := func() []*ssa.Value {
		return simd.Map(make([]*ssa.Value, q.down*columns), func(i int, _ *ssa.Value) *ssa.Value {
			return q.load(c, q.sums.C+place(i))
		})
	}
	sums := q.startSums(q.down*columns, readC)
	for i, sum := range sums {
		if excess != nil {
			q.Write(sum, q.Op(ssa.OpSub, q.Read(sum), excess[i/columns]))
		}
	}
	q.repeat(q.Depth, func(step *ssa.Value) { q.addTerms(sums, q.advance(a, step, tile), q.advance(b, step, tile)) })
	for i, d := range q.finishSums(sums, readC) {
		q.StoreVectors(c, q.sums.D+place(i), []*ssa.Value{d})
	}
}

// addTerms adds the products of one tile of each row of A with one tile of each column of B.
func (q quadMultiplier) addTerms(sums []*ssa.Variable, a, b *ssa.Value) {
	tile, quad, perLane := tileBytes(q.Product), ssa.QuadLanes*q.sum.Size(), q.Factors.TileColumns()/ssa.QuadLanes
	for k := range q.Factors.TileColumns() {
		columns := make([]*ssa.Value, 2*q.across)
		for i := range columns {
			columns[i] = q.loadQuad(b, q.areas.factors+int64((q.Rows+i/2)*q.Depth*tile+(2*k+i%2)*quad))
		}
		for row := range q.down {
			x := q.inEachQuad(q.rowsOfA(a, row, k%perLane), k/perLane)
			for i, y := range columns {
				sum := sums[row*len(columns)+i]
				q.Write(sum, q.term(x, y, q.Read(sum)))
			}
		}
	}
}

// inEachQuad spreads one lane of each quad of x over that quad.
func (q quadMultiplier) inEachQuad(x *ssa.Value, lane int) *ssa.Value {
	if x.Type.Lanes() == ssa.QuadLanes { // which a multiplication may do by itself
		return q.Splat(q.Lane([]*ssa.Value{x}, lane))
	}
	return q.Shuffle(x, x, func(i int) int { return i&-ssa.QuadLanes + lane })
}
