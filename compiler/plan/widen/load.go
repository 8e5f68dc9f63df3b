package widen

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// rowElements is how many 4-byte elements make a row: what a lane loads at once, to be transposed.
const rowElements = 4

// load returns count elements side by side from each lane's place: for each, a scalar or vectors.
func (g *group) load(p *place, elem ssa.Elem, count int) [][]*ssa.Value {
	elements := make([][]*ssa.Value, count)
	size := int64(elem.Size())
	if p.tame != nil {
		p = g.tamed(p)
	}
	switch {
	case p.isUniform() && p.whole:
		row := g.peek(elem.Type().Vector(rowElements), elem, p.base, p.shift+p.offsets[0])
		for i := range elements {
			elements[i] = []*ssa.Value{g.Emit(ssa.OpLane, elem.Type(), int64(i), nil, row)}
		}
	case p.isUniform():
		for i := range elements {
			elements[i] = []*ssa.Value{g.peek(elem.Type(), elem, p.base, p.shift+p.offsets[0]+int64(i)*size)}
		}
	case count > 1 && size < 4:
		return g.loadPacked(p, elem, count)
	case g.isDenseRows(p, elem, count):
		whole := g.peekVectors(elem.Type(), g.Lanes*count, p.base, p.shift+p.offsets[0])
		for i := range elements {
			elements[i] = g.rearrange(whole, g.vectorCount(elem.Type()), func(lane int) int { return lane*count + i })
		}
	case formsRows(elem, count):
		lanes := g.laneAddresses(p)
		for i := 0; i < count; i += rowElements {
			copy(elements[i:], g.loadRows(lanes, elem, int64(i)*size))
		}
	case p.index != nil:
		for i := range elements {
			elements[i] = g.gather(p, elem, int64(i)*size)
		}
	default:
		r := reader{group: g, place: p, elem: elem, perLane: int64(count) * size, chunks: map[chunk]*ssa.Value{}}
		r.low, r.end = slices.Min(p.offsets), slices.Max(p.offsets)+r.perLane
		for i := range elements {
			for offsets := range slices.Chunk(p.offsets, g.perVector(elem.Type())) {
				elements[i] = append(elements[i], r.vector(offsets, int64(i)*size))
			}
		}
	}
	return elements
}

// tamed returns p with an index that every lane can read through.
func (g *group) tamed(p *place) *place {
	tamed := *p
	tamed.index, tamed.tame = p.tame(), nil
	if p.guess != nil {
		g.expect(&tamed, p.guess.bytes, tamed.index, nil)
	}
	return &tamed
}

// formsRows reports whether count elements are whole rows.
func formsRows(elem ssa.Elem, count int) bool {
	return count%rowElements == 0 && elem.Size() == 4
}

// isDenseRows reports whether the lanes' rows leave no gap, and are best moved as whole vectors.
func (g *group) isDenseRows(p *place, elem ssa.Elem, count int) bool {
	return g.FreeShuffles && count == rowElements && elem.Size() == 4 && p.index == nil && isDense(p.offsets, int64(count*elem.Size()))
}

// packing returns the words in which count narrow elements travel.
func packing(elem ssa.Elem, count int) (word ssa.Elem, words int) {
	if size := elem.Size() * count; size >= 4 {
		return ssa.ElemI32, size / 4
	}
	return ssa.ElemU16, 1
}

// loadPacked loads narrow elements as words, and takes those apart.
func (g *group) loadPacked(p *place, elem ssa.Elem, count int) (elements [][]*ssa.Value) {
	word, wordCount := packing(elem, count)
	width := int64(8 * elem.Size())
	for _, words := range g.load(p, word, wordCount) {
		for bit := int64(0); bit < int64(8*word.Size()); bit += width {
			elements = append(elements, g.each(words, func(_ int, x *ssa.Value) *ssa.Value {
				if elem.IsSigned() {
					return g.OpImm(ssa.OpShrS, g.OpImm(ssa.OpShl, x, 32-width-bit), 32-width)
				}
				return g.OpImm(ssa.OpAnd, g.OpImm(ssa.OpShrU, x, bit), 1<<width-1)
			}))
		}
	}
	return elements
}

// laneAddress gives the host address of one lane, as a base and an offset.
type laneAddress func(lane int) (*ssa.Value, int64)

func (g *group) laneAddresses(p *place) laneAddress {
	if p.index == nil {
		return func(lane int) (*ssa.Value, int64) { return p.base, p.shift + p.offsets[lane] }
	}
	indices := g.stash(p.index)
	return func(lane int) (*ssa.Value, int64) {
		return g.Op(ssa.OpAdd, p.base, g.scaled(indices.at(g.Int(ssa.I32, int64(lane))), p.scale)), p.shift
	}
}

// extractedAddresses is laneAddresses for use between stores. It keeps the index out of memory,
// where reading it would have to wait for the address of the store before.
func (g *group) extractedAddresses(p *place) laneAddress {
	if p.index == nil {
		return g.laneAddresses(p)
	}
	return func(lane int) (*ssa.Value, int64) {
		return g.Op(ssa.OpAdd, p.base, g.scaled(g.laneOf(p.index, lane), p.scale)), p.shift
	}
}

func (g *group) laneOf(vectors []*ssa.Value, lane int) *ssa.Value {
	t := vectors[0].Type
	return g.Emit(ssa.OpLane, t.Scalar(), int64(lane%t.Lanes()), nil, vectors[lane/t.Lanes()])
}

// pack loads the vector that starts at lane first, one lane at a time.
// That is twice as fast as a gather instruction on AMD, and takes any element.
func (g *group) pack(t ssa.Type, lanes laneAddress, first int, elem ssa.Elem, offset int64) *ssa.Value {
	scalars := make([]*ssa.Value, t.Lanes())
	for i := range scalars {
		base, shift := lanes(first + i)
		scalars[i] = g.peek(elem.Type(), elem, base, shift+offset)
	}
	return g.Emit(ssa.OpPack, t, 0, nil, scalars...)
}

// gather loads through an index. Where that is likely to pay, it first asks of each vector whether plain loads will do.
func (g *group) gather(p *place, elem ssa.Elem, offset int64) (vectors []*ssa.Value) {
	t := g.vectorType(elem.Type())
	parts := g.perVector(ssa.I32) / t.Lanes()
	var lanes laneAddress
	if !p.likelySteps(elem.Size()) { // a load right after the store of its index would wait for it
		g.scratchUsed = 0
		lanes = g.laneAddresses(p)
	}
	for i, index := range p.index {
		loaded := make([]*ssa.Variable, parts)
		for j := range loaded {
			loaded[j] = &ssa.Variable{Type: t}
		}
		byLane := func() {
			from, first := lanes, i*index.Type.Lanes()
			if from == nil {
				g.scratchUsed = 0
				from, first = g.laneAddresses(&place{base: p.base, shift: p.shift, index: []*ssa.Value{index}, scale: p.scale}), 0
			}
			for j, x := range loaded {
				g.Write(x, g.pack(t, from, first+j*t.Lanes(), elem, offset))
			}
		}
		whole := func() {
			base, shift := g.extractedAddresses(p)(i * index.Type.Lanes())
			for j, x := range loaded {
				if p.likelySteps(0) {
					g.Write(x, g.splat(g.peek(elem.Type(), elem, base, shift+offset)))
				} else {
					g.Write(x, g.peek(t, elem, base, shift+offset+int64(j*t.Lanes()*elem.Size())))
				}
			}
		}
		otherwise := byLane
		if g.mayBeTwoRuns(p, elem) {
			otherwise = func() { g.loadRuns(p, i, elem, offset, loaded[0], byLane) }
		}
		if p.likelySteps(0) || p.likelySteps(elem.Size()) {
			g.either([]*ssa.Value{g.isEmpty(g.Op(ssa.OpAnd, p.guess.strays, g.lanesOfVector(i)))}, whole, otherwise)
		} else {
			byLane()
		}
		vectors = append(vectors, g.readAll(loaded)...)
	}
	return vectors
}

// loadRows loads a row for each lane, and returns the columns.
func (g *group) loadRows(lanes laneAddress, elem ssa.Elem, offset int64) [][]*ssa.Value {
	row := func(lane int) *ssa.Value {
		base, shift := lanes(lane)
		return g.peek(elem.Type().Vector(rowElements), elem, base, shift+offset)
	}
	columns := make([][]*ssa.Value, rowElements)
	for first := 0; first < g.Lanes; first += g.perVector(ssa.I32) {
		var rows [rowElements]*ssa.Value
		for i := range rows {
			rows[i] = g.fromRows(func(j int) *ssa.Value { return row(first + i + j*rowElements) })
		}
		for i, column := range g.transpose(rows) {
			columns[i] = append(columns[i], column)
		}
	}
	return columns
}

// fromRows returns the vector that is made of as many rows as it takes.
func (g *group) fromRows(row func(i int) *ssa.Value) *ssa.Value {
	parts := make([]*ssa.Value, g.perVector(ssa.I32)/rowElements)
	for i := range parts {
		parts[i] = row(i)
	}
	for len(parts) > 1 {
		parts = g.joined(parts)
	}
	return parts[0]
}

// rowsOf is the inverse of fromRows.
func (g *group) rowsOf(vector *ssa.Value) []*ssa.Value {
	parts := []*ssa.Value{vector}
	for parts[0].Type.Lanes() > rowElements {
		parts = g.halves(parts)
	}
	return parts
}

// transpose transposes each square matrix whose rows lie at the same place in the four vectors.
func (g *group) transpose(rows [rowElements]*ssa.Value) [rowElements]*ssa.Value {
	lanes := rows[0].Type.Lanes()
	inRows := func(a, b *ssa.Value, from [rowElements]int) *ssa.Value {
		return g.mix(a, b, func(i int) int { return from[i%rowElements] + i/rowElements*rowElements })
	}
	lows, highs := [...]int{0, lanes, 1, lanes + 1}, [...]int{2, lanes + 2, 3, lanes + 3}
	a, b := inRows(rows[0], rows[1], lows), inRows(rows[2], rows[3], lows)
	c, d := inRows(rows[0], rows[1], highs), inRows(rows[2], rows[3], highs)
	lows, highs = [...]int{0, 1, lanes, lanes + 1}, [...]int{2, 3, lanes + 2, lanes + 3}
	return [...]*ssa.Value{inRows(a, b, lows), inRows(a, b, highs), inRows(c, d, lows), inRows(c, d, highs)}
}

// isDense reports whether each of offsets is step above the one before.
func isDense(offsets []int64, step int64) bool {
	for i, offset := range offsets {
		if offset != offsets[0]+int64(i)*step {
			return false
		}
	}
	return true
}
