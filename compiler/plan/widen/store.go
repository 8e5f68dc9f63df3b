package widen

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// store writes elements side by side at each active lane's place.
func (g *group) store(p *place, elem ssa.Elem, elements []*ssa.Value) {
	if g.mayBeEmpty {
		g.storeEagerly(p, elem, elements)
		return
	}
	if p.isUniform() {
		g.storeLane(p, p.base, p.shift+p.offsets[0], elem, len(elements), func(i int) *ssa.Value { return g.anyLane(elements[i]) })
		return
	}
	vectors := make([][]*ssa.Value, len(elements))
	for i, element := range elements {
		vectors[i] = g.vectors(element)
	}
	if len(vectors) > 1 && elem.Size() < 4 {
		elem, vectors = g.packNarrow(elem, vectors)
	}
	g.storeVectors(p, elem, vectors)
}

// storeLane stores the elements of one lane of p at a host address.
func (g *group) storeLane(p *place, base *ssa.Value, shift int64, elem ssa.Elem, count int, element func(i int) *ssa.Value) {
	if p.whole {
		g.poke(elem, base, shift, g.Emit(ssa.OpPack, elem.Type().Vector(rowElements), 0, nil, element(0), element(1), element(2), element(3)))
		return
	}
	for i := range count {
		g.poke(elem, base, shift+int64(i*elem.Size()), element(i))
	}
}

// packNarrow is the inverse of loadPacked.
func (g *group) packNarrow(elem ssa.Elem, elements [][]*ssa.Value) (word ssa.Elem, words [][]*ssa.Value) {
	word, _ = packing(elem, len(elements))
	width := int64(8 * elem.Size())
	for fields := range slices.Chunk(elements, word.Size()/elem.Size()) {
		words = append(words, g.each(fields[0], func(i int, x *ssa.Value) *ssa.Value {
			packed := g.Int(x.Type, 0)
			for j, field := range fields {
				packed = g.Op(ssa.OpOr, packed, g.OpImm(ssa.OpShl, g.OpImm(ssa.OpAnd, field[i], 1<<width-1), int64(j)*width))
			}
			return packed
		}))
	}
	return word, words
}

func (g *group) storeVectors(p *place, elem ssa.Elem, elements [][]*ssa.Value) {
	switch {
	case len(elements) == 1 && p.likelySteps(elem.Size()):
		g.scatterIndexed(p, elem, elements)
	case g.allActive():
		g.storeAll(p, elem, elements)
	default:
		g.mostly(g.Op(ssa.OpEq, g.mask, g.allLanes()),
			func() { g.storeAll(p, elem, elements) },
			func() { g.storeSome(p, elem, elements) })
	}
}

// storeAll stores every lane.
func (g *group) storeAll(p *place, elem ssa.Elem, elements [][]*ssa.Value) {
	if count := len(elements); g.isDenseRows(p, elem, count) {
		sources := slices.Concat(elements...)
		g.pokeVectors(p.base, p.shift+p.offsets[0], g.rearrange(sources, len(sources), func(i int) int { return i%count*g.Lanes + i/count }))
		return
	}
	for i := range elements[0] {
		vectors := make([]*ssa.Value, len(elements))
		for j := range elements {
			vectors[j] = elements[j][i]
		}
		g.storeLanes(p, i*g.perVector(elem.Type()), elem, vectors)
	}
}

// storeLanes stores a vector of each element, whose lane 0 is the group's lane first.
func (g *group) storeLanes(p *place, first int, elem ssa.Elem, vectors []*ssa.Value) {
	t, size, lanes := vectors[0].Type, int64(elem.Size()), g.extractedAddresses(p)
	mayBeDense := p.index == nil && len(vectors) <= 2
	switch n := t.Lanes(); {
	case formsRows(elem, len(vectors)):
		for j := 0; j < len(vectors); j += rowElements {
			for k, rows := range g.transpose([rowElements]*ssa.Value(vectors[j:])) {
				for i, row := range g.rowsOf(rows) {
					base, shift := lanes(first + k + i*rowElements)
					g.poke(elem, base, shift+int64(j)*size, row)
				}
			}
		}
	case mayBeDense && isDense(slices.Sorted(slices.Values(p.offsets[first:][:n])), int64(len(vectors))*size):
		g.storeDense(p, p.offsets[first:][:n], elem, vectors)
	case mayBeDense && n*t.Size() > leastMix:
		for i := range 2 {
			g.storeLanes(p, first+i*n/2, elem, g.each(vectors, func(_ int, x *ssa.Value) *ssa.Value { return g.half(x, i) }))
		}
	default:
		for lane := range n {
			base, shift := lanes(first + lane)
			for j, vector := range vectors {
				g.poke(elem, base, shift+int64(j)*size, g.Emit(ssa.OpLane, elem.Type(), int64(lane), nil, vector))
			}
		}
	}
}

// storeDense stores one or two vectors whose lanes, in some order, leave no gap.
func (g *group) storeDense(p *place, offsets []int64, elem ssa.Elem, vectors []*ssa.Value) {
	size, low, lanes := int64(elem.Size()), slices.Min(offsets), len(offsets)
	if isDense(offsets, size) {
		g.poke(elem, p.base, p.shift+low, vectors[0])
		return
	}
	for chunk := range vectors {
		g.poke(elem, p.base, p.shift+low+int64(chunk*lanes)*size, g.mix(vectors[0], vectors[len(vectors)-1], func(i int) int {
			position := chunk*lanes + i
			element := position % len(vectors)
			return element*lanes + slices.Index(offsets, low+int64(position-element)*size)
		}))
	}
}

// isOneRun reports whether each lane stores one element, right after that of the lane before.
func isOneRun(p *place, elem ssa.Elem, elements [][]*ssa.Value) bool {
	return p.index == nil && len(elements) == 1 && isDense(p.offsets, int64(elem.Size()))
}

// storeSome is storeAll for the active lanes.
func (g *group) storeSome(p *place, elem ssa.Elem, elements [][]*ssa.Value) {
	if !isOneRun(p, elem, elements) || !p.own && elem.Size() < 4 && !g.HasMasks {
		g.scatter(p, g.mask, elem, elements)
		return
	}
	for i, mask := range g.masksFor(elem.Type(), g.mask) {
		vector := elements[0][i]
		offset := p.shift + p.offsets[i*vector.Type.Lanes()]
		if p.own && !g.HasMasks {
			g.poke(elem, p.base, offset, g.Op(ssa.OpSelect, mask, vector, g.peek(vector.Type, elem, p.base, offset)))
		} else {
			g.Emit(ssa.OpHostStoreMasked, ssa.Void, offset, elem, p.base, vector, mask)
		}
	}
}

// scatterIndexed stores through an index: whole vectors where they turn out to be dense, and the rest by lane.
func (g *group) scatterIndexed(p *place, elem ssa.Elem, elements [][]*ssa.Value) {
	left := &ssa.Variable{Type: ssa.I32}
	g.Write(left, g.mask)
	unfit := g.Op(ssa.OpOr, p.guess.strays, g.otherLanes(g.mask))
	for i := range p.index {
		g.either([]*ssa.Value{g.isEmpty(g.Op(ssa.OpAnd, unfit, g.lanesOfVector(i)))}, func() {
			base, shift := g.extractedAddresses(p)(i * g.perVector(ssa.I32))
			parts := len(elements[0]) / len(p.index)
			for j, vector := range elements[0][i*parts:][:parts] {
				g.poke(elem, base, shift+int64(j*vector.Type.Lanes()*elem.Size()), vector)
			}
			g.Write(left, g.without(g.Read(left), g.lanesOfVector(i)))
		}, func() {
			if g.mayBeTwoRuns(p, elem) {
				g.Write(left, g.storeRuns(p, i, elem, elements[0][i], g.Read(left)))
			}
		})
	}
	rest := g.Read(left)
	g.When(g.OpImm(ssa.OpNe, rest, 0), func() { g.scatter(p, rest, elem, elements) })
}

// scatter stores lanes one at a time.
func (g *group) scatter(p *place, lanes *ssa.Value, elem ssa.Elem, elements [][]*ssa.Value) {
	addressOf := g.runtimeAddresses(p)
	arrays := make([]array, len(elements))
	for i, vectors := range elements {
		arrays[i] = g.stash(vectors)
	}
	g.eachLane(lanes, func(lane *ssa.Value) {
		base, shift := addressOf(lane)
		g.storeLane(p, base, shift, elem, len(arrays), func(i int) *ssa.Value { return arrays[i].at(lane) })
	})
}

// runtimeAddresses is like laneAddresses, for a lane that is chosen at run time.
func (g *group) runtimeAddresses(p *place) func(lane *ssa.Value) (*ssa.Value, int64) {
	if p.index == nil && p.offsets[1] > p.offsets[0] && isDense(p.offsets, p.offsets[1]-p.offsets[0]) {
		return func(lane *ssa.Value) (*ssa.Value, int64) {
			return g.Op(ssa.OpAdd, p.base, g.scaled(lane, p.offsets[1]-p.offsets[0])), p.shift + p.offsets[0]
		}
	}
	index, scale, shift := p.index, p.scale, p.shift
	if index == nil {
		low := slices.Min(p.offsets)
		index, scale, shift = g.constants(ssa.I32, func(lane int) uint64 { return uint64(p.offsets[lane] - low) }), 1, shift+low
	}
	indices := g.stash(index)
	return func(lane *ssa.Value) (*ssa.Value, int64) {
		return g.Op(ssa.OpAdd, p.base, g.scaled(indices.at(lane), scale)), shift
	}
}
