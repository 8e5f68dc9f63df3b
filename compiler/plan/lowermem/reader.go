package lowermem

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// reader loads vectors whose lanes are at constant offsets, from as few chunks as will cover them.
type reader struct {
	access
	elem     ssa.Elem
	perLane  int64 // the bytes of all the elements of one lane
	low, end int64 // the offsets that it may read
	chunks   map[chunk]*ssa.Value
}

// chunk is elements that lie side by side, and that one load fetches.
type chunk struct{ offset, lanes int64 }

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
	at := func(lane int) (*ssa.Value, int64) { return r.Base, r.Shift + offsets[lane] }
	return r.pack(r.elem.Type().Vector(len(offsets)), at, 0, r.elem, element)
}

// fromChunks returns nil unless a few chunks that may be read hold every lane.
func (r *reader) fromChunks(offsets []int64, element int64) *ssa.Value {
	t, size, lanes := r.elem.Type().Vector(len(offsets)), int64(r.elem.Size()), int64(len(offsets))
	low, high := slices.Min(offsets), slices.Max(offsets)
	if low == high {
		return r.Emit(ssa.OpSplat, t, 0, nil, r.Load(t.Scalar(), r.elem, r.Base, r.Shift+low+element))
	}
	for lanes*size > r.end-r.low && lanes*int64(t.Size()) >= int64(r.LeastShuffle) {
		lanes /= 2
	}
	starts := r.cover(offsets, lanes*size)
	if len(starts) == 0 || len(starts) > 2 && (!r.FreeShuffles || 2*len(starts) > len(offsets) || r.Stored) || !ssa.AreAligned(offsets, int(size)) {
		return nil
	}
	chunks := make([]*ssa.Value, len(starts))
	for i, start := range starts {
		chunks[i] = r.chunk(t, chunk{start, lanes})
	}
	return r.Pick(chunks, func(lane int) int {
		at := offsets[lane] + element
		i := slices.IndexFunc(starts, func(start int64) bool { return at < start+lanes*size })
		return i*len(offsets) + int((at-starts[i])/size)
	})
}

// cover returns the rising starts of the fewest chunks that hold all the elements of each lane, or nil if no chunk may be read.
func (r *reader) cover(offsets []int64, chunkSize int64) (starts []int64) {
	if chunkSize > r.end-r.low {
		return nil
	}
	covered := r.low
	for _, offset := range slices.Sorted(slices.Values(offsets)) {
		for covered < offset+r.perLane {
			starts = append(starts, min(max(offset, covered), r.end-chunkSize))
			covered = starts[len(starts)-1] + chunkSize
		}
	}
	return starts
}

// chunk returns a vector of type t that starts with c.
func (r *reader) chunk(t ssa.Type, c chunk) *ssa.Value {
	if r.chunks[c] == nil {
		r.chunks[c] = r.Load(t.Vector(int(c.lanes)), r.elem, r.Base, r.Shift+c.offset)
	}
	x := r.chunks[c]
	for x.Type != t {
		x = r.Concat(x, x)
	}
	return x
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
		start := min(slices.Min(run), r.end-rowSize)
		if start < r.low || slices.Max(run)+element+size > start+rowSize {
			return nil
		}
		starts = append(starts, start)
		for _, offset := range run {
			positions = append(positions, offset+element-start)
		}
	}
	rows := r.fromRows(func(i int) *ssa.Value {
		return r.Load(ssa.I32.Vector(RowElements), ssa.ElemI32, r.Base, r.Shift+starts[i])
	})
	words := r.Shuffle(rows, rows, func(lane int) int { return lane/RowElements*RowElements + int(positions[lane]/4) })
	above := r.Constant(words.Type, func(lane int) uint64 { return uint64(32 - 8*(positions[lane]%4+size)) })
	extend := ssa.OpShrU
	if r.elem.IsSigned() {
		extend = ssa.OpShrS
	}
	return r.OpImm(extend, r.Op(ssa.OpShl, words, above), 32-8*size)
}
