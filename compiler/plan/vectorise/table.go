package vectorise

// Where the lanes of a load lie close together in no fixed pattern, the memory round them is a table, which can be read whole.
// That is sure if facts bound the index, as for a cipher's tables. It is likely if the index moves smoothly with the thread,
// as where an image is resampled, and then the table starts wherever the group turns out to be.

import (
	"math/bits"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/plan/group"
	"github.com/ptxgo/ptxgo/compiler/plan/simd"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// boundedTable returns a place without a base, if facts leave an index few enough values. Those go from first to last.
func (w *widener) boundedTable(index group.Term, size int) (_ *place, first, last int64) {
	k := w.Facts.Of(index.Value)
	level := min(bits.TrailingZeros64(k.May^k.Must), ssa.I32.Bits()) // the low bits that all those values share
	first = k.Min + int64((k.Must-uint64(k.Min))&(1<<level-1))
	p := &place{}
	p.Entries, p.Scale = (k.Max-first)>>level+1, index.Scale<<level
	switch {
	case p.Entries < 2, k.Min < 0 && index.Op != ssa.OpSExt, !group.IsNear(k.Max - k.Min), !group.IsNear((k.Max - k.Min) * index.Scale):
		return nil, 0, 0
	case p.Entries > simd.FewEntries && !w.Permutes(p.Entries, p.Scale, size):
		return nil, 0, 0
	}
	p.Index = w.EachImm(ssa.OpShrU, w.EachImm(ssa.OpAdd, w.vectors(index.Value), -first), int64(level))
	return p, first, first + (p.Entries-1)<<level
}

// provenTable returns the place of a proven load as a table, or nil. The slack covers the entries that no active lane takes.
func (w *widener) provenTable(v *ssa.Value) *place {
	access := v.Access()
	if v.Op != ssa.OpLoad || access.Space == ssa.Local || access.Fallback || w.Lanes == 1 {
		return nil
	}
	p, first, last := w.boundedTable(group.Term{Value: v.Args[0], Scale: 1, Op: ssa.OpSExt}, access.Elem.Size())
	if p == nil || last-first > slack-int64(access.Size()) {
		return nil
	}
	start := w.spaceStart(access.Space)
	p.Base, p.Shift, p.Private = start.Base, start.Shift+first+v.Int, start.Private
	return p
}

// table returns the place of a span with one index as a table, or nil.
func (l *locator) table(locate *ssa.Value, a group.Address) *place {
	index := a.Indices[0]
	if l.span.Write || l.Lanes == 1 || isFallback(locate.Block) || isLoadedByte(index.Value) && index.Scale > 1 {
		return nil
	}
	var first *ssa.Value
	p, low, high := l.boundedTable(index, l.span.Align)
	switch entries := int64(2 * l.Lanes); {
	case p != nil:
		first = l.Int(ssa.I32, low)
	case l.Permutes(entries, index.Scale, l.span.Align) && l.LikelyNear(index.Value):
		p, first, high = &place{}, l.nearbyStart(index.Value, entries), entries-1
		p.Entries, p.Scale, p.Index = entries, index.Scale, l.Each(ssa.OpSub, l.vectors(index.Value), l.Splat(first))
		p.valid = append(p.valid, l.Cover(l.EachImm(ssa.OpLtU, p.Index, entries), l.mask))
	default:
		return nil
	}
	r := l.indices(a, index, 0, high-low)
	above := l.Op(ssa.OpSub, first, r.first)
	p.Base, p.valid = l.Advance(r.base, above, index.Scale), append(p.valid, r.aligned, l.Op(ssa.OpLtU, above, r.count))
	p.retry = func() *place { return l.indexed(a) }
	return p
}

// isFallback reports whether b has a faster copy, so that its size matters more than its speed.
func isFallback(b *ssa.Block) bool {
	i := slices.IndexFunc(b.Values, func(v *ssa.Value) bool { return v.Access() != nil })
	return i >= 0 && b.Values[i].Access().Fallback
}

// nearbyStart returns the first of so many indices whose middle is halfway between the first and the last lane.
func (w *widener) nearbyStart(index *ssa.Value, entries int64) *ssa.Value {
	first, last := w.Lane(w.vectors(index), 0), w.Lane(w.vectors(index), w.Lanes-1)
	return w.OpImm(ssa.OpAdd, w.OpImm(ssa.OpShrS, w.Op(ssa.OpAdd, first, last), 1), 1-entries/2)
}
