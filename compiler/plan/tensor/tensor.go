// Package tensor builds the matrix product of a warp as a loop nest, on operands in the frame. It unpacks the factors once,
// and then keeps a block of sums in registers while it runs down the depth, as in Goto and van de Geijn,
// "Anatomy of High-Performance Matrix Multiplication" (2008). That block has two layouts, in rows.go and quads.go.
package tensor

import (
	"math"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/plan/simd"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Areas is the frame offsets of the arrays that products use. Results have an array of their
// own, since the operands of the next product may be put in place before they have all been read.
type Areas struct {
	operands, factors, results int64

	uses map[kind]uses
}

// LayOut reserves areas that are large enough for each of products.
func LayOut(products []*ssa.Value, reserve func(size int) int) Areas {
	var operands, factors, results int
	for _, v := range products {
		p := v.Aux.(ssa.Product)
		operands = max(operands, len(v.Args)*valueBytes(p))
		factors = max(factors, (p.Rows+p.Columns)*p.Depth*tileBytes(p))
		results = max(results, p.Sums()*valueBytes(p))
	}
	return Areas{int64(reserve(operands)), int64(reserve(factors)), int64(reserve(results)), map[kind]uses{}}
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

// Sums says where a product finds C, and where it leaves D.
type Sums struct {
	Base      *ssa.Value
	C, D      int64 // the offsets of their first values
	Stride    int   // the bytes from each value to the next
	FromZero  bool  // C is zero, and lies nowhere
	AreNormal bool  // no element of C is subnormal
}

// Sums returns the usual places: C is among the operands, and D has an area of its own.
func (areas Areas) Sums(b *simd.Builder, p ssa.Product) Sums {
	return Sums{Base: b.Frame(), C: areas.operands + int64((p.Rows+p.Columns)*p.Depth*valueBytes(p)), D: areas.results, Stride: valueBytes(p)}
}

// Result reads value i of D.
func (s Sums) Result(b *simd.Builder, p ssa.Product, i int) []*ssa.Value {
	return b.LoadVectors(p.Factors.Sum(), b.Lanes, s.Base, s.D+int64(i*s.Stride))
}

// multiplier emits one product.
type multiplier struct {
	*simd.Builder
	ssa.Product
	areas Areas
	sums  Sums
	sum   ssa.Type

	flipsB bool // the bytes of B are given the other sign, which suits the unit
}

// shallow is the depth, in tiles, up to which it costs more to rearrange the sums than to shuffle A.
const shallow = 2

func (areas Areas) emit(b *simd.Builder, p ssa.Product, sums Sums) {
	m := &multiplier{Builder: b, Product: p, areas: areas, sum: p.Factors.Sum(), sums: sums}
	m.flipsB = p.Factors.AreBytes() && !b.Dots.Has(p.Factors.Signs())
	if p.Factors != ssa.Doubles && (p.Factors.AreBytes() || p.Depth <= shallow || p.Columns%m.stripTiles() != 0) {
		m.inQuads()
	} else {
		m.inRows()
	}
}

// startOfA returns the frame offset of A, once it is unpacked.
func (m *multiplier) startOfA() int64 {
	if m.Factors.ArePairs() {
		return m.areas.factors
	}
	return m.areas.operands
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

// unpackB lays out each tile of B as a row for each term, with its even columns first.
func (m *multiplier) unpackB() {
	width := m.Factors.TileColumns()
	m.unpackTiles(m.Rows*m.Depth, m.Columns*m.Depth, func(i int) int {
		k, column := i/ssa.TileRows, i%ssa.QuadLanes*2+i/ssa.QuadLanes%2
		if m.TransposedB {
			return k*width + column
		}
		return column*width + k
	})
}

// unpackTiles makes numbers of pairs, and rearranges the factors of each tile.
func (m *multiplier) unpackTiles(first, count int, from func(i int) int) {
	packed, unpacked := valueBytes(m.Product), tileBytes(m.Product)
	m.repeat(count, func(tile *ssa.Value) {
		vectors := m.readTile(m.advance(m.Frame(), tile, packed), m.areas.operands+int64(first*packed))
		if m.flipsB { // bytes of A need no unpacking
			vectors = m.EachImm(ssa.OpXor, vectors, ssa.ByteSigns)
		}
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

// startSums returns the variables for so many vectors of sums, whose part of C readC gives.
func (m *multiplier) startSums(count int, readC func() []*ssa.Value) []*ssa.Variable {
	starts := slices.Repeat([]*ssa.Value{m.Int(m.VectorType(m.sum), 0)}, count)
	if !m.sums.FromZero && !m.Saturates {
		starts = readC()
	}
	sums := simd.Variables("sum", starts)
	m.WriteAll(sums, starts)
	return sums
}

// finishSums returns the part of D for which startSums made the variables.
func (m *multiplier) finishSums(sums []*ssa.Variable, readC func() []*ssa.Value) []*ssa.Value {
	d := m.ReadAll(sums)
	if m.sums.FromZero || !m.Saturates {
		return d
	}
	return simd.Map(readC(), func(i int, c *ssa.Value) *ssa.Value { return m.saturatingSum(c, d[i]) })
}

// term returns sum plus the product of x, from A, and y, from B as it is unpacked.
func (m *multiplier) term(x, y, sum *ssa.Value) *ssa.Value {
	if m.Factors == ssa.HalfPairs && m.sums.AreNormal { // Terms are multiples of 2^-48, so they leave no sum subnormal.
		return m.Emit(ssa.OpFMA, sum.Type, ssa.Indifferent, nil, x, y, sum)
	}
	if !m.Factors.AreBytes() {
		return m.Op(ssa.OpFMA, x, y, sum)
	}
	signs := m.Factors.Signs()
	signs[1] = signs[1] != m.flipsB
	return m.Dot(signs, x, y, sum)
}

// saturatingSum first limits x to the range from which adding y does not overflow.
func (m *multiplier) saturatingSum(x, y *ssa.Value) *ssa.Value {
	least := m.Op(ssa.OpSub, m.Int(x.Type, math.MinInt32), m.OpImm(ssa.OpMinS, y, 0))
	most := m.Op(ssa.OpSub, m.Int(x.Type, math.MaxInt32), m.OpImm(ssa.OpMaxS, y, 0))
	return m.Op(ssa.OpAdd, m.Op(ssa.OpMinS, m.Op(ssa.OpMaxS, x, least), most), y)
}
