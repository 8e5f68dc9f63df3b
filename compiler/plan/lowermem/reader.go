package lowermem

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// reader loads vectors whose lanes are at constant offsets, from as few chunks as will cover them.
type reader struct {
	access
	elem    ssa.Elem
	perLane int64 // the bytes of all the elements of one lane
	chunks  map[chunk]*ssa.Value
}

// bounds returns the offsets that may be read with one: those from the first to the last lane of its piece.
func (r *reader) bounds(offset int64) (low, end int64) {
	length := r.Lanes / r.Pieces()
	piece := r.Offsets[int(offset/ssa.PieceDistance)*length:][:length]
	return slices.Min(piece), slices.Max(piece) + r.perLane
}

// chunk is elements that lie side by side, and that one load fetches.
type chunk struct {
	elem          ssa.Elem
	offset, lanes int64
}

func (c chunk) grain() int64 { return int64(c.elem.Size()) }

// holds reports whether so many bytes at offset lie within one element of c.
func (c chunk) holds(offset, size int64) bool {
	offset -= c.offset
	return offset >= 0 && offset < c.lanes*c.grain() && offset%c.grain()+size <= c.grain()
}

// vector returns the element that is so many bytes on from each of offsets.
func (r *reader) vector(offsets []int64, element int64) *ssa.Value {
	if whole := r.fromChunks(offsets, element); whole != nil {
		return whole
	}
	if fields := r.fields(offsets, element); fields != nil {
		return fields
	}
	if half := len(offsets) / 2; half*r.elem.Type().Size() >= r.LeastShuffle {
		return r.Concat(r.vector(offsets[:half], element), r.vector(offsets[half:], element))
	}
	at := func(lane int) (*ssa.Value, int64) { return r.At(offsets[lane]) }
	return r.pack(r.elem.Type().Vector(len(offsets)), at, 0, r.elem, element)
}

// fromChunks returns nil unless a few chunks that may be read hold every lane.
func (r *reader) fromChunks(offsets []int64, element int64) *ssa.Value {
	const fieldCost = 2 // the shifts that take a field out of a word
	t, size := r.elem.Type().Vector(len(offsets)), int64(r.elem.Size())
	chunks := r.cover(offsets, r.elem)
	if size < 4 { // A chunk of words reaches further than one that is widened as it is loaded.
		if words := r.cover(offsets, ssa.ElemI32); words != nil && (chunks == nil || 2*len(words)+fieldCost <= 2*len(chunks)) {
			chunks = words
		}
	}
	if places := distinct(offsets); len(places) == 1 || 2*len(places) <= len(offsets) && (chunks == nil || len(places) <= len(chunks)) {
		splats := make([]*ssa.Value, len(places))
		for i, offset := range places {
			splats[i] = r.Emit(ssa.OpSplat, t, 0, nil, r.scalar(offset+element))
		}
		return r.Pick(splats, func(lane int) int { return slices.Index(places, offsets[lane])*len(offsets) + lane })
	}
	if chunks == nil {
		return nil
	}
	vectors := make([]*ssa.Value, len(chunks))
	for i, c := range chunks {
		vectors[i] = r.chunk(t, c)
	}
	place := func(lane int) (i int, position int64) {
		i = slices.IndexFunc(chunks, func(c chunk) bool { return c.holds(offsets[lane]+element, size) })
		return i, offsets[lane] + element - chunks[i].offset
	}
	picked := r.Pick(vectors, func(lane int) int {
		i, position := place(lane)
		return i*len(offsets) + int(position/chunks[i].grain())
	})
	if chunks[0].elem == r.elem {
		return picked
	}
	return r.field(picked, func(lane int) int64 {
		_, position := place(lane)
		return position
	})
}

// cover returns the fewest chunks of elem that hold all the elements of each lane, or nil if those are too many or may not be read.
func (r *reader) cover(offsets []int64, elem ssa.Elem) (chunks []chunk) {
	size := int64(r.elem.Size())
	most := 2
	if r.FreeShuffles && !r.Stored {
		most = max(most, len(offsets)/2)
	}
	for _, offset := range slices.Sorted(slices.Values(offsets)) {
		low, end := r.bounds(offset)
		next := chunk{elem: elem, lanes: int64(len(offsets))}
		for next.lanes*next.grain() > end-low && next.lanes*int64(elem.Type().Size()) >= int64(r.LeastShuffle) {
			next.lanes /= 2
		}
		for at := offset; at < offset+r.perLane; at += size {
			if slices.ContainsFunc(chunks, func(c chunk) bool { return c.holds(at, size) }) {
				continue
			}
			excess := max(0, at+next.lanes*next.grain()-end)
			if next.offset = at - (excess+size-1)/size*size; next.offset < low || !next.holds(at, size) || len(chunks) == most {
				return nil
			}
			chunks = append(chunks, next)
		}
	}
	return chunks
}

// chunk returns a vector of type t that starts with c.
func (r *reader) chunk(t ssa.Type, c chunk) *ssa.Value {
	if r.chunks[c] == nil {
		r.chunks[c] = r.loadAt(t.Vector(int(c.lanes)), c.elem, c.offset)
	}
	x := r.chunks[c]
	for x.Type != t {
		x = r.Concat(x, x)
	}
	return x
}

// scalar returns one element.
func (r *reader) scalar(offset int64) *ssa.Value {
	c := chunk{r.elem, offset, 1}
	if r.chunks[c] == nil {
		r.chunks[c] = r.loadAt(r.elem.Type(), r.elem, offset)
	}
	return r.chunks[c]
}

// field takes a narrow element out of each lane of words, which were loaded from where position counts its bytes.
func (r *reader) field(words *ssa.Value, position func(lane int) int64) *ssa.Value {
	size, extend := int64(r.elem.Size()), ssa.OpShrU
	if r.elem.IsSigned() {
		extend = ssa.OpShrS
	}
	above := r.Constant(words.Type, func(lane int) uint64 { return uint64(32 - 8*(position(lane)%4+size)) })
	return r.OpImm(extend, r.Op(ssa.OpShl, words, above), 32-8*size)
}

// fields loads narrow elements that lie apart, such as one colour of some pixels, as parts of the words of rows.
// It returns nil unless a row that may be read covers each run of lanes that it would fill.
func (r *reader) fields(offsets []int64, element int64) *ssa.Value {
	const rowSize = 4 * RowElements
	size := int64(r.elem.Size())
	if size >= 4 || len(offsets) != r.PerVector(ssa.I32) || !ssa.AreAligned(offsets, int(size)) {
		return nil
	}
	var starts, positions []int64
	for run := range slices.Chunk(offsets, RowElements) {
		low, end := r.bounds(run[0])
		start := min(slices.Min(run), end-rowSize)
		if start < low || slices.Max(run)+element+size > start+rowSize {
			return nil
		}
		starts = append(starts, start)
		for _, offset := range run {
			positions = append(positions, offset+element-start)
		}
	}
	rows := r.fromRows(func(i int) *ssa.Value {
		return r.loadAt(ssa.I32.Vector(RowElements), ssa.ElemI32, starts[i])
	})
	words := r.Shuffle(rows, rows, func(lane int) int { return lane/RowElements*RowElements + int(positions[lane]/4) })
	return r.field(words, func(lane int) int64 { return positions[lane] })
}
