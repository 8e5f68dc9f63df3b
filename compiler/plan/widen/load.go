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
		tamed := *p
		tamed.index, tamed.tame = p.tame(), nil
		p = &tamed
	}
	switch {
	case p.isUniform():
		for i := range elements {
			elements[i] = []*ssa.Value{g.peek(elem.Type(), elem, p.base, p.shift+p.offsets[0]+int64(i)*size)}
		}
	case count > 1 && size < 4:
		return g.loadPacked(p, elem, count)
	case g.formsRows(elem, count):
		lanes := g.laneAddresses(p)
		for i := 0; i < count; i += rowElements {
			copy(elements[i:], g.loadRows(lanes, elem, int64(i)*size))
		}
	case p.index != nil:
		lanes := g.laneAddresses(p)
		for i := range elements {
			elements[i] = g.gather(p, lanes, elem, int64(i)*size)
		}
	default:
		r := reader{group: g, place: p, elem: elem, low: slices.Min(p.offsets), end: slices.Max(p.offsets) + int64(count)*size, chunks: map[int64]*ssa.Value{}}
		for i := range elements {
			for offsets := range slices.Chunk(p.offsets, g.perVector(elem.Type())) {
				elements[i] = append(elements[i], r.vector(offsets, int64(i)*size))
			}
		}
	}
	return elements
}

// formsRows reports whether count elements are whole rows, two of which fill a vector.
func (g *group) formsRows(elem ssa.Elem, count int) bool {
	return count%rowElements == 0 && elem.Size() == 4 && g.perVector(ssa.I32) == 2*rowElements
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

// pack loads the vector that starts at lane first, one lane at a time.
// That is twice as fast as a gather instruction on AMD, and takes any element.
func (g *group) pack(lanes laneAddress, first int, elem ssa.Elem, offset int64) *ssa.Value {
	t := g.vectorType(elem.Type())
	scalars := make([]*ssa.Value, t.Lanes())
	for i := range scalars {
		base, shift := lanes(first + i)
		scalars[i] = g.peek(elem.Type(), elem, base, shift+offset)
	}
	return g.Emit(ssa.OpPack, t, 0, nil, scalars...)
}

// gather loads through an index. Where that is likely to pay, it first asks of each vector whether one load will do.
func (g *group) gather(p *place, lanes laneAddress, elem ssa.Elem, offset int64) []*ssa.Value {
	t := g.vectorType(elem.Type())
	vectors := make([]*ssa.Value, g.vectorCount(elem.Type()))
	for i := range vectors {
		first := i * t.Lanes()
		if !p.likelySteps(0) && !p.likelySteps(elem.Size()) {
			vectors[i] = g.pack(lanes, first, elem, offset)
			continue
		}
		loaded := &ssa.Variable{Type: t}
		g.either(g.stepsAsLikely(p, first, t.Lanes()), func() {
			base, shift := lanes(first)
			if p.likelySteps(0) {
				g.Write(loaded, g.splat(g.peek(elem.Type(), elem, base, shift+offset)))
			} else {
				g.Write(loaded, g.peek(t, elem, base, shift+offset))
			}
		}, func() { g.Write(loaded, g.pack(lanes, first, elem, offset)) })
		vectors[i] = g.Read(loaded)
	}
	return vectors
}

func (p *place) likelySteps(bytes int) bool {
	return p.likely != nil && *p.likely == int64(bytes) && *p.likely%p.scale == 0
}

// stepsAsLikely returns the Pred that count lanes from first, which share a vector of indices, are the likely distance apart.
func (g *group) stepsAsLikely(p *place, first, count int) *ssa.Value {
	perVector := g.perVector(ssa.I32)
	index, start := p.index[first/perVector], first%perVector
	steps := g.pattern(index.Type, func(lane int) uint64 { return uint64(int64(lane-start) * *p.likely / p.scale) })
	// An index that is about to wrap is no start, or the lanes after it would seem to follow.
	starts := g.OpImm(ssa.OpMinU, g.mix(index, index, func(int) int { return start }), -1<<16)
	same := g.maskBits([]*ssa.Value{g.Op(ssa.OpEq, index, g.Op(ssa.OpAdd, starts, steps))})
	wanted := int64(1<<count-1) << start
	return g.OpImm(ssa.OpEq, g.OpImm(ssa.OpAnd, same, wanted), wanted)
}

// loadRows loads a row for each lane, and returns the columns.
func (g *group) loadRows(lanes laneAddress, elem ssa.Elem, offset int64) [][]*ssa.Value {
	row := func(lane int) *ssa.Value {
		base, shift := lanes(lane)
		return g.peek(elem.Type().Vector(rowElements), elem, base, shift+offset)
	}
	columns := make([][]*ssa.Value, rowElements)
	for first := 0; first < g.Lanes; first += 2 * rowElements {
		var rows [rowElements]*ssa.Value
		for i := range rows {
			rows[i] = g.concat(row(first+i), row(first+i+rowElements))
		}
		for i, column := range g.transpose(rows) {
			columns[i] = append(columns[i], column)
		}
	}
	return columns
}

// transpose transposes the two square matrices whose rows are the low and the high halves of rows.
func (g *group) transpose(rows [rowElements]*ssa.Value) [rowElements]*ssa.Value {
	const lanes = 2 * rowElements
	inHalves := func(a, b *ssa.Value, from [rowElements]int) *ssa.Value {
		return g.mix(a, b, func(i int) int { return from[i%rowElements] + i/rowElements*rowElements })
	}
	lows, highs := [...]int{0, lanes, 1, lanes + 1}, [...]int{2, lanes + 2, 3, lanes + 3}
	a, b := inHalves(rows[0], rows[1], lows), inHalves(rows[2], rows[3], lows)
	c, d := inHalves(rows[0], rows[1], highs), inHalves(rows[2], rows[3], highs)
	lows, highs = [...]int{0, 1, lanes, lanes + 1}, [...]int{2, 3, lanes + 2, lanes + 3}
	return [...]*ssa.Value{inHalves(a, b, lows), inHalves(a, b, highs), inHalves(c, d, lows), inHalves(c, d, highs)}
}

// reader loads vectors whose lanes are at constant offsets, from as few whole-vector chunks as will cover them.
type reader struct {
	*group
	place    *place
	elem     ssa.Elem
	low, end int64 // the offsets that it may read
	chunks   map[int64]*ssa.Value
}

func (r *reader) vector(offsets []int64, element int64) *ssa.Value {
	p, size, lanes := r.place, int64(r.elem.Size()), int64(len(offsets))
	low, high := slices.Min(offsets), slices.Max(offsets)
	if low == high {
		return r.splat(r.peek(r.elem.Type(), r.elem, p.base, p.shift+low+element))
	}
	chunkSize := lanes * size
	first := min(low, r.end-chunkSize)
	second := min(first+chunkSize, r.end-chunkSize)
	if first < r.low || high+element+size > second+chunkSize || !allAligned(offsets, int(size)) {
		return r.pack(func(lane int) (*ssa.Value, int64) { return p.base, p.shift + offsets[lane] }, 0, r.elem, element)
	}
	if high+element+size <= first+chunkSize {
		second = first
	}
	if element == 0 && first == low && isDense(offsets, size) {
		return r.chunk(first)
	}
	return r.mix(r.chunk(first), r.chunk(second), func(lane int) int {
		at := offsets[lane] + element
		if at < first+chunkSize {
			return int((at - first) / size)
		}
		return int(lanes + (at-second)/size)
	})
}

func (r *reader) chunk(offset int64) *ssa.Value {
	if r.chunks[offset] == nil {
		r.chunks[offset] = r.peek(r.vectorType(r.elem.Type()), r.elem, r.place.base, r.place.shift+offset)
	}
	return r.chunks[offset]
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
