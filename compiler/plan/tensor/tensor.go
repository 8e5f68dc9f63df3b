// Package tensor builds the matrix product of a warp as a loop nest, on operands in the frame. It unpacks the factors once,
// and then keeps a block of sums in registers while it runs down the depth, as in Goto and van de Geijn,
// "Anatomy of High-Performance Matrix Multiplication" (2008). A row of eight sums has its even columns first.
package tensor

import (
	"math"

	"github.com/ptxgo/ptxgo/compiler/plan/simd"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Areas is the frame offsets of the arrays that products use. Results have an array of their
// own, since the operands of the next product may be put in place before they have all been read.
type Areas struct{ operands, factors, results int64 }

// LayOut reserves areas that are large enough for each of products.
func LayOut(products []*ssa.Value, reserve func(size int) int) Areas {
	var operands, factors, results int
	for _, v := range products {
		p := v.Aux.(ssa.Product)
		operands = max(operands, len(v.Args)*valueBytes(p))
		factors = max(factors, (p.Rows+p.Columns)*p.Depth*tileBytes(p))
		results = max(results, p.Sums()*valueBytes(p))
	}
	return Areas{int64(reserve(operands)), int64(reserve(factors)), int64(reserve(results))}
}

// valueBytes returns the size of all lanes of one operand or result.
func valueBytes(p ssa.Product) int { return ssa.WarpSize * p.Factors.Sum().Size() }

// tileBytes returns the size of a tile of unpacked factors.
func tileBytes(p ssa.Product) int {
	return ssa.TileRows * p.Factors.TileColumns() * p.Factors.Sum().Size()
}

// SetOperand puts operand i of a product in place.
func (areas Areas) SetOperand(b *simd.Builder, p ssa.Product, i int, vectors []*ssa.Value) {
	b.StoreVectors(b.Frame(), areas.operands+int64(i*valueBytes(p)), vectors)
}

// Result reads result i of the last product.
func (areas Areas) Result(b *simd.Builder, p ssa.Product, i int) []*ssa.Value {
	return b.LoadVectors(p.Factors.Sum(), b.Lanes, b.Frame(), areas.results+int64(i*valueBytes(p)))
}

// multiplier emits one product.
type multiplier struct {
	*simd.Builder
	ssa.Product
	areas Areas
	sum   ssa.Type

	blockRows, blockTiles int // the rows of sums that are in registers, and the tiles across
	strip                 int // how many of those tiles share each vector
}

// stripTiles returns how many tiles side by side it takes for a row of their sums to fill a vector.
func stripTiles(unit ssa.Unit, p ssa.Product) int {
	return max(1, unit.VectorBytes/(ssa.TileRows*p.Factors.Sum().Size()))
}

// Suits reports whether the rows of a product come to whole vectors of a unit.
func Suits(unit ssa.Unit, p ssa.Product) bool { return p.Columns%stripTiles(unit, p) == 0 }

// Multiply emits a product whose operands are in place.
func (areas Areas) Multiply(b *simd.Builder, p ssa.Product) {
	m := multiplier{Builder: b, Product: p, areas: areas, sum: p.Factors.Sum(), strip: stripTiles(b.Unit, p)}
	// Half of the registers hold sums, which hides the latency of a multiply and add.
	m.blockTiles = m.strip
	if b.PerVector(m.sum) >= ssa.TileRows && p.Columns%(2*m.strip) == 0 {
		m.blockTiles *= 2
	}
	m.blockRows = min(ssa.TileRows, b.Registers/2*b.PerVector(m.sum)/(m.blockTiles*ssa.TileRows))

	m.unpack()
	m.repeat(p.Rows, func(tileRow *ssa.Value) {
		m.repeat(ssa.TileRows/m.blockRows, func(band *ssa.Value) {
			m.repeat(p.Columns/m.blockTiles, func(block *ssa.Value) { m.block(tileRow, band, block) })
		})
	})
}

// repeat emits body for the I32 values from 0 to below n.
func (m *multiplier) repeat(n int, body func(i *ssa.Value)) {
	if n == 1 {
		body(m.Int(ssa.I32, 0))
		return
	}
	m.Count("tile", m.Int(ssa.I32, int64(n)), m.Int(ssa.I32, 1), body)
}

func (m *multiplier) advance(base, index *ssa.Value, stride int) *ssa.Value {
	return m.Advance(base, index, int64(stride))
}

// unpack makes numbers of pairs, and lays out each tile of B as rows that suit the sums.
func (m *multiplier) unpack() {
	tilesOfA, width := m.Rows*m.Depth, m.Factors.TileColumns()
	if m.Factors.ArePairs() {
		m.unpackTiles(0, tilesOfA, func(i int) int { return i })
	}
	m.unpackTiles(tilesOfA, m.Columns*m.Depth, func(i int) int {
		k, column := i/ssa.TileRows, i%ssa.QuadLanes*2+i/ssa.QuadLanes%2
		if m.TransposedB {
			return k*width + column
		}
		return column*width + k
	})
}

func (m *multiplier) unpackTiles(first, count int, from func(i int) int) {
	packed, unpacked := valueBytes(m.Product), tileBytes(m.Product)
	m.repeat(count, func(tile *ssa.Value) {
		vectors := m.readTile(m.advance(m.Frame(), tile, packed), m.areas.operands+int64(first*packed))
		m.StoreVectors(m.advance(m.Frame(), tile, unpacked), m.areas.factors+int64(first*unpacked), m.Rearrange(vectors, len(vectors), from))
	})
}

// readTile returns the factors of an operand in row-major order.
func (m *multiplier) readTile(base *ssa.Value, offset int64) (vectors []*ssa.Value) {
	if !m.Factors.ArePairs() {
		return m.LoadVectors(m.sum, m.Lanes, base, offset)
	}
	for at := 0; at < valueBytes(m.Product); at += m.VectorBytes / 2 {
		halves := m.Load(m.VectorType(ssa.I32), ssa.ElemU16, base, offset+int64(at))
		if m.Factors == ssa.HalfPairs {
			vectors = append(vectors, m.Convert(ssa.OpFromHalf, m.VectorType(m.sum), halves))
		} else {
			vectors = append(vectors, m.Convert(ssa.OpBitcast, m.VectorType(m.sum), m.OpImm(ssa.OpShl, halves, 16)))
		}
	}
	return vectors
}

// stridesOfA returns the bytes from one row of a tile of A to the next, and from one column to the next.
func (m *multiplier) stridesOfA() (down, across int) {
	down, across = m.Factors.TileColumns()*m.sum.Size(), m.sum.Size()
	if m.TransposedA {
		return across, down
	}
	return down, across
}

// block computes the sums that are in registers together: a band of rows from one row of tiles.
func (m *multiplier) block(tileRow, band, block *ssa.Value) {
	value, tile := valueBytes(m.Product), tileBytes(m.Product)
	down, _ := m.stridesOfA()
	a := m.advance(m.advance(m.Frame(), tileRow, m.Depth*tile), band, m.blockRows*down)
	b := m.advance(m.Frame(), block, m.blockTiles*m.Depth*tile)
	c := m.advance(m.Frame(), tileRow, 2*m.Columns*value)
	c = m.advance(m.advance(c, band, m.blockRows*value/ssa.TileRows), block, 2*m.blockTiles*value)

	readC := func(i int) []*ssa.Value {
		return m.readSums(c, m.areas.operands+int64(((m.Rows+m.Columns)*m.Depth+2*i*m.strip)*value))
	}
	sums := make([][]*ssa.Variable, m.blockTiles/m.strip)
	for i := range sums {
		sums[i] = m.startSums(readC(i))
	}
	m.repeat(m.Depth, func(step *ssa.Value) { m.addTerms(sums, m.advance(a, step, tile), m.advance(b, step, tile)) })
	for i := range sums {
		d := m.ReadAll(sums[i])
		if m.Saturates {
			d = simd.Map(readC(i), func(j int, old *ssa.Value) *ssa.Value { return m.saturatingSum(old, d[j]) })
		}
		m.writeSums(c, m.areas.results+int64(2*i*m.strip*value), d)
	}
}

func (m *multiplier) startSums(c []*ssa.Value) (sums []*ssa.Variable) {
	for _, start := range c {
		sum := &ssa.Variable{Type: start.Type, Name: "sum"}
		if m.Saturates {
			start = m.Int(start.Type, 0)
		}
		m.Write(sum, start)
		sums = append(sums, sum)
	}
	return sums
}

// saturatingSum first limits x to the range from which adding y does not overflow.
func (m *multiplier) saturatingSum(x, y *ssa.Value) *ssa.Value {
	least := m.Op(ssa.OpSub, m.Int(x.Type, math.MinInt32), m.OpImm(ssa.OpMinS, y, 0))
	most := m.Op(ssa.OpSub, m.Int(x.Type, math.MaxInt32), m.OpImm(ssa.OpMaxS, y, 0))
	return m.Op(ssa.OpAdd, m.Op(ssa.OpMinS, m.Op(ssa.OpMaxS, x, least), most), y)
}

// readSums returns a band of a strip of C, row by row, from the even columns and the odd ones of each tile.
func (m *multiplier) readSums(base *ssa.Value, offset int64) []*ssa.Value {
	n, parts := m.blockRows*ssa.QuadLanes, 2*m.strip
	var vectors []*ssa.Value
	for part := range parts {
		vectors = append(vectors, m.LoadVectors(m.sum, n, base, offset+int64(part*valueBytes(m.Product)))...)
	}
	return m.Rearrange(vectors, len(vectors), func(i int) int {
		quad := i / ssa.QuadLanes
		return quad%parts*n + quad/parts*ssa.QuadLanes + i%ssa.QuadLanes
	})
}

// writeSums is the inverse of readSums.
func (m *multiplier) writeSums(base *ssa.Value, offset int64, rows []*ssa.Value) {
	parts := 2 * m.strip
	for part := range parts {
		m.StoreVectors(base, offset+int64(part*valueBytes(m.Product)), m.Rearrange(rows, len(rows)/parts, func(i int) int {
			return (i/ssa.QuadLanes*parts+part)*ssa.QuadLanes + i%ssa.QuadLanes
		}))
	}
}

// rowOfB returns a row of a strip of B, whose first tile has it at the given place.
func (m *multiplier) rowOfB(base *ssa.Value, offset int64) []*ssa.Value {
	if m.strip == 1 {
		return m.LoadVectors(m.sum, ssa.TileRows, base, offset)
	}
	half := func(tile int) *ssa.Value {
		return m.Load(m.sum.Vector(ssa.TileRows), ssa.ElemOf(m.sum), base, offset+int64(tile*m.Depth*tileBytes(m.Product)))
	}
	return []*ssa.Value{m.Concat(half(0), half(1))}
}

// addTerms adds the products of one tile of A with one strip of B for each strip of sums.
func (m *multiplier) addTerms(sums [][]*ssa.Variable, a, b *ssa.Value) {
	tile, startOfA := tileBytes(m.Product), m.areas.operands
	if m.Factors.ArePairs() {
		startOfA = m.areas.factors
	}
	down, across := m.stridesOfA()
	for k := range m.Factors.TileColumns() {
		rowsOfB := make([][]*ssa.Value, len(sums))
		for i := range sums {
			rowsOfB[i] = m.rowOfB(b, m.areas.factors+int64((m.Rows+i*m.strip)*m.Depth*tile+k*ssa.TileRows*m.sum.Size()))
		}
		for row := range m.blockRows {
			x := m.Splat(m.Load(m.sum, ssa.ElemOf(m.sum), a, startOfA+int64(row*down+k*across)))
			for i, vectors := range rowsOfB {
				for j, y := range vectors {
					m.addTerm(sums[i][row*len(vectors)+j], x, y)
				}
			}
		}
	}
}

func (m *multiplier) addTerm(sum *ssa.Variable, x, y *ssa.Value) {
	if m.sum.IsInt() {
		m.Write(sum, m.Op(ssa.OpAdd, m.Read(sum), m.Op(ssa.OpMul, x, y)))
	} else {
		m.Write(sum, m.Op(ssa.OpFMA, x, y, m.Read(sum)))
	}
}
