package widen

// This file widens an OpProduct to a matrix kernel on operands in the frame. It unpacks the factors once,
// and then keeps a block of sums in registers while it runs down the depth, as in Goto and van de Geijn,
// "Anatomy of High-Performance Matrix Multiplication" (2008). A row of eight sums has its even columns first.

import (
	"math"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// productAreas is the frame offsets of the arrays that products use. Results have an array of their
// own, since the operands of the next product may be put in place before they have all been read.
type productAreas struct{ operands, factors, results int64 }

func (w *widener) layOutProducts(reserve func(size int) int) {
	var operands, factors, results int
	for _, phase := range w.Kernel.Leaves() {
		for v := range phase.Func.Values {
			if p, ok := v.Aux.(ssa.Product); ok {
				operands = max(operands, len(v.Args)*valueBytes(p))
				factors = max(factors, (p.Rows+p.Columns)*p.Depth*tileBytes(p))
				results = max(results, p.Sums()*valueBytes(p))
			}
		}
	}
	w.frame.products = productAreas{int64(reserve(operands)), int64(reserve(factors)), int64(reserve(results))}
}

// valueBytes returns the size of all lanes of one operand or result.
func valueBytes(p ssa.Product) int { return ssa.WarpSize * p.Factors.Sum().Size() }

// tileBytes returns the size of a tile of unpacked factors.
func tileBytes(p ssa.Product) int {
	return ssa.TileRows * p.Factors.TileColumns() * p.Factors.Sum().Size()
}

// stageEarly puts v in place if the next product of its block takes it. A product has more operands
// than there are registers, so each would otherwise be spilled first.
func (g *group) stageEarly(v *ssa.Value) {
	if g.nextProducts == nil {
		g.findNextProducts()
	}
	if next := g.nextProducts[v]; next != nil {
		g.stage(next, func(arg *ssa.Value) bool { return arg == v })
	}
}

func (g *group) findNextProducts() {
	g.nextProducts = map[*ssa.Value]*ssa.Value{}
	for _, b := range g.Blocks {
		since := 0
		for i, v := range b.Values {
			if v.Op != ssa.OpProduct {
				continue
			}
			for _, arg := range v.Args {
				if arg.Block == b && g.positions[arg.ID] >= since {
					g.nextProducts[arg] = v
				}
			}
			since = i
		}
	}
}

// stage writes the chosen operands of a product to the frame.
func (g *group) stage(product *ssa.Value, chosen func(arg *ssa.Value) bool) {
	size := valueBytes(product.Aux.(ssa.Product))
	for i, arg := range product.Args {
		if chosen(arg) {
			g.pokeVectors(g.framePointer(), g.frame.products.operands+int64(i*size), g.offered(arg))
		}
	}
}

func (g *group) pokeVectors(base *ssa.Value, offset int64, vectors []*ssa.Value) {
	for i, vector := range vectors {
		g.poke(ssa.ElemOf(vector.Type), base, offset+int64(i*g.VectorBytes), vector)
	}
}

// peekVectors reads so many elements of type t.
func (g *group) peekVectors(t ssa.Type, elements int, base *ssa.Value, offset int64) (vectors []*ssa.Value) {
	for i := range elements / g.perVector(t) {
		vectors = append(vectors, g.peek(g.vectorType(t), ssa.ElemOf(t), base, offset+int64(i*g.VectorBytes)))
	}
	return vectors
}

// multiplier emits one product.
type multiplier struct {
	*group
	ssa.Product
	areas productAreas
	sum   ssa.Type

	blockRows, blockTiles int // the rows of sums that are in registers, and the tiles across
	strip                 int // how many of those tiles share each vector
}

// stripTiles returns how many tiles side by side it takes for a row of their sums to fill a vector.
func stripTiles(unit ssa.Unit, p ssa.Product) int {
	return max(1, unit.VectorBytes/(ssa.TileRows*p.Factors.Sum().Size()))
}

func (g *group) product(v *ssa.Value) wide {
	g.stage(v, func(arg *ssa.Value) bool { return g.nextProducts[arg] != v })
	p := v.Aux.(ssa.Product)
	m := multiplier{group: g, Product: p, areas: g.frame.products, sum: p.Factors.Sum(), strip: stripTiles(g.Unit, p)}
	// Half of the registers hold sums, which hides the latency of a multiply and add.
	m.blockTiles = m.strip
	if g.perVector(m.sum) >= ssa.TileRows && p.Columns%(2*m.strip) == 0 {
		m.blockTiles *= 2
	}
	m.blockRows = min(ssa.TileRows, g.Registers/2*g.perVector(m.sum)/(m.blockTiles*ssa.TileRows))

	g.spend(p.Sums() * p.Depth * p.Factors.TileColumns() * g.vectorCount(m.sum))
	m.unpack()
	m.repeat(p.Rows, func(tileRow *ssa.Value) {
		m.repeat(ssa.TileRows/m.blockRows, func(band *ssa.Value) {
			m.repeat(p.Columns/m.blockTiles, func(block *ssa.Value) { m.block(tileRow, band, block) })
		})
	})
	return wide{part: func(i int) wide {
		return wide{vectors: g.peekVectors(m.sum, g.Lanes, g.framePointer(), m.areas.results+int64(i*valueBytes(p)))}
	}}
}

// repeat emits body for the I32 values from 0 to below n.
func (m *multiplier) repeat(n int, body func(i *ssa.Value)) {
	if n == 1 {
		body(m.Int(ssa.I32, 0))
		return
	}
	m.Count("tile", m.Int(ssa.I32, int64(n)), m.Int(ssa.I32, 1), body)
}

// advance returns the host address that is index times stride bytes after base.
func (m *multiplier) advance(base, index *ssa.Value, stride int) *ssa.Value {
	return m.Op(ssa.OpAdd, base, m.scaled(index, int64(stride)))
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
		vectors := m.readTile(m.advance(m.framePointer(), tile, packed), m.areas.operands+int64(first*packed))
		m.pokeVectors(m.advance(m.framePointer(), tile, unpacked), m.areas.factors+int64(first*unpacked), m.rearrange(vectors, len(vectors), from))
	})
}

// readTile returns the factors of an operand in row-major order.
func (m *multiplier) readTile(base *ssa.Value, offset int64) (vectors []*ssa.Value) {
	if !m.Factors.ArePairs() {
		return m.peekVectors(m.sum, m.Lanes, base, offset)
	}
	for at := 0; at < valueBytes(m.Product); at += m.VectorBytes / 2 {
		halves := m.peek(m.vectorType(ssa.I32), ssa.ElemU16, base, offset+int64(at))
		if m.Factors == ssa.HalfPairs {
			vectors = append(vectors, m.Convert(ssa.OpFromHalf, m.vectorType(m.sum), halves))
		} else {
			vectors = append(vectors, m.Convert(ssa.OpBitcast, m.vectorType(m.sum), m.OpImm(ssa.OpShl, halves, 16)))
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
	a := m.advance(m.advance(m.framePointer(), tileRow, m.Depth*tile), band, m.blockRows*down)
	b := m.advance(m.framePointer(), block, m.blockTiles*m.Depth*tile)
	c := m.advance(m.framePointer(), tileRow, 2*m.Columns*value)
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
		d := m.readAll(sums[i])
		if m.Saturates {
			d = m.each(readC(i), func(j int, old *ssa.Value) *ssa.Value { return m.saturatingSum(old, d[j]) })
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
		vectors = append(vectors, m.peekVectors(m.sum, n, base, offset+int64(part*valueBytes(m.Product)))...)
	}
	return m.rearrange(vectors, len(vectors), func(i int) int {
		quad := i / ssa.QuadLanes
		return quad%parts*n + quad/parts*ssa.QuadLanes + i%ssa.QuadLanes
	})
}

// writeSums is the inverse of readSums.
func (m *multiplier) writeSums(base *ssa.Value, offset int64, rows []*ssa.Value) {
	parts := 2 * m.strip
	for part := range parts {
		m.pokeVectors(base, offset+int64(part*valueBytes(m.Product)), m.rearrange(rows, len(rows)/parts, func(i int) int {
			return (i/ssa.QuadLanes*parts+part)*ssa.QuadLanes + i%ssa.QuadLanes
		}))
	}
}

// rowOfB returns a row of a strip of B, whose first tile has it at the given place.
func (m *multiplier) rowOfB(base *ssa.Value, offset int64) []*ssa.Value {
	if m.strip == 1 {
		return m.peekVectors(m.sum, ssa.TileRows, base, offset)
	}
	half := func(tile int) *ssa.Value {
		return m.peek(m.sum.Vector(ssa.TileRows), ssa.ElemOf(m.sum), base, offset+int64(tile*m.Depth*tileBytes(m.Product)))
	}
	return []*ssa.Value{m.concat(half(0), half(1))}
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
			x := m.splat(m.peek(m.sum, ssa.ElemOf(m.sum), a, startOfA+int64(row*down+k*across)))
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
