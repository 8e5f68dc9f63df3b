package vectorise

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/plan/split"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// lookAhead is how far beyond a group's bytes those are that it asks for early.
// A worker runs neighbouring blocks in turn, so it will come to those of a sweep however far they are.
var lookAhead = [...]int64{ssa.Tiles: 256, ssa.Sweep: 8192, ssa.Walk: 1024}

// prefetch asks for the memory that later groups will want in place of what the access v touches.
func (w *widener) prefetch(v *ssa.Value) {
	const longestStep = split.CacheLine
	stream, locate := v.Access().Stream, v.Args[0]
	if stream == ssa.NoStream && !v.Access().Strides || locate.Op != ssa.OpLocate {
		return
	}
	p := w.of(locate).place.shifted(v.Int - locate.Aux.(*ssa.Span).Start)
	switch {
	case w.canStride(v, p):
		w.prefetchNextTile(v, p)
		return
	case stream != ssa.NoStream && p.Index != nil && w.takesRecords(locate):
		w.prefetchNextRecords(locate, p)
		return
	case stream == ssa.NoStream, p.Index != nil, w.Lanes == 1 && stream != ssa.Walk:
		return
	case w.Lanes > 1 && (p.Offsets[1] <= 0 || p.Offsets[1] > longestStep):
		return
	}
	if stream == ssa.Tiles && w.plan.Retiled != 0 && w.Of(v.Block) == nil { // its blocks are so wide that it goes along whole rows
		stream = ssa.Sweep
	}
	ahead := max(lookAhead[stream], 2*int64(w.Lanes*v.Access().Size()))
	if w.rounds != nil {
		ahead = lookAhead[ssa.Walk] // the next block's turn is many trips away
	} else if stream == ssa.Sweep && w.Of(v.Block) != nil {
		ahead *= 2 // to get beyond this block, whose groups take its bytes in no useful order
	}
	w.eachNewLine(locate, p, func(base *ssa.Value, offset int64) { w.Emit(ssa.OpPrefetch, ssa.Void, ahead+offset, nil, base) })
}

// takesRecords reports whether each lane takes a cache line at once, and the lanes are evenly spaced, as in a[i*length+j].
func (w *widener) takesRecords(locate *ssa.Value) bool {
	const maxDepth = 12
	var isEven func(v *ssa.Value, depth int) bool
	isEven = func(v *ssa.Value, depth int) bool {
		if shape := w.Shape(v); !shape.Varying {
			_, hasStride := shape.Stride(v.Type)
			return hasStride
		}
		isLinear := v.Op == ssa.OpAdd || v.Op == ssa.OpSub || v.Op == ssa.OpSExt || v.Op == ssa.OpZExt ||
			(v.Op == ssa.OpMul || v.Op == ssa.OpShl) && slices.ContainsFunc(v.Args, w.IsUniform)
		return isLinear && depth > 0 && !slices.ContainsFunc(v.Args, func(arg *ssa.Value) bool { return !isEven(arg, depth-1) })
	}
	return locate.Aux.(*ssa.Span).Size >= split.CacheLine && isEven(locate.Args[0], maxDepth)
}

// prefetchNextRecords asks for what each lane of the next group will take, unless records are so long that it would not stay in the cache.
func (w *widener) prefetchNextRecords(locate *ssa.Value, p *place) {
	if w.prefetched[locate] != nil {
		return
	}
	w.prefetched[locate] = []int64{0}
	first := w.Advance(p.Base, w.Lane(p.Index, 0), p.Scale)
	pitch := w.Op(ssa.OpSub, w.Advance(p.Base, w.Lane(p.Index, 1), p.Scale), first)
	w.When(w.OpImm(ssa.OpLtU, pitch, lookAhead[ssa.Walk]), func() {
		next := w.Op(ssa.OpAdd, first, w.OpImm(ssa.OpMul, pitch, int64(w.Lanes)))
		for range w.Lanes {
			w.Emit(ssa.OpPrefetch, ssa.Void, p.Shift, nil, next)
			next = w.Op(ssa.OpAdd, next, pitch)
		}
	})
}

// eachNewLine visits the cache lines of a place that has Offsets, but for those that it has visited for the same OpLocate.
func (w *widener) eachNewLine(locate *ssa.Value, p *place, visit func(base *ssa.Value, offset int64)) {
	const mostLines = 32
	// The accesses of one span start a few bytes apart, which must not spill into one more line.
	start := p.Shift - p.Shift%split.CacheLine
	offsets := p.Offsets
	if _, even := p.Stride(); !even && len(p.Later) == 0 { // The lanes take parts of records, and the last of those goes on.
		offsets = append(slices.Clip(offsets), slices.Max(offsets)+split.CacheLine/2)
	}
	for _, offset := range offsets {
		line := (start + offset) &^ (split.CacheLine - 1)
		if done := w.prefetched[locate]; len(done) < mostLines && !slices.Contains(done, line) {
			w.prefetched[locate] = append(done, line)
			base, shift := p.At(offset)
			visit(base, line+shift-p.Shift-offset)
		}
	}
}
