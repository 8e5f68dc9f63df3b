package vectorise

// Where the lanes of a load lie close together in no fixed pattern, the memory round them is a table, which a permute can index.
// That is sure if facts bound the index, as for a cipher's tables. It is likely if the index moves smoothly with the thread,
// as where an image is resampled, and then the table starts wherever the group turns out to be.

import (
	"math/bits"

	"github.com/ptxgo/ptxgo/compiler/plan/group"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// entriesFor returns the length of a table that holds so many elements, or 0 if permuting that would be no faster than a load for each lane.
func (w *widener) entriesFor(elements int64) int {
	perVector := w.PerVector(ssa.I32)
	most := 4 * perVector
	if w.FreeShuffles {
		most = perVector * perVector
	}
	if w.Lanes == 1 || elements <= 0 || elements > int64(most) {
		return 0
	}
	return max(perVector, 1<<bits.Len64(uint64(elements-1)))
}

// tableElement returns the size of the elements of an access that could be looked up in a table, and otherwise 0.
func tableElement(v *ssa.Value) int64 {
	if a := v.Access(); v.Op == ssa.OpLoad && a.Count == 1 && a.Elem.Size() <= 4 && !a.IsOrdered() && !a.Fallback {
		return int64(a.Elem.Size())
	}
	return 0
}

func (w *widener) noteTableElement(v *ssa.Value) {
	size := tableElement(v)
	if other, seen := w.tableElements[v.Args[0]]; seen && other != size {
		size = 0
	}
	w.tableElements[v.Args[0]] = size
}

// provenTable returns the place of a proven access as a table, or nil. The slack covers the entries that no active lane takes.
func (w *widener) provenTable(v *ssa.Value) *place {
	address, size := v.Args[0], tableElement(v)
	k := w.Facts.Of(address)
	if size == 0 || v.Access().Space == ssa.Local || !k.Aligned(-k.Min, int(size)) {
		return nil
	}
	p := w.spaceStart(v.Access().Space)
	if p.Entries = w.entriesFor((k.Max-k.Min)/size + 1); p.Entries == 0 {
		return nil
	}
	p.Index, p.Scale = w.EachImm(ssa.OpAdd, w.vectors(address), -k.Min), 1
	p.Shift += k.Min + v.Int
	return p
}

// table returns the place of a span with one index as a table, or nil.
func (l *locator) table(locate *ssa.Value, a group.Address) *place {
	index := a.Indices[0]
	if l.tableElements[locate] != index.Scale {
		return nil
	}
	k, p := l.Facts.Of(index.Value), &place{}
	first := l.Int(ssa.I32, k.Min)
	if p.Entries = l.entriesFor(k.Max - k.Min + 1); p.Entries == 0 || isLoadedByte(index.Value) {
		if !l.LikelyNear(index.Value) {
			return nil
		}
		p.Entries = l.entriesFor(int64(2 * l.Lanes))
		first = l.nearbyStart(index.Value, p.Entries)
	}
	if p.Entries == 0 {
		return nil
	}
	r := l.indices(a, index, 0, int64(p.Entries-1))
	above := l.Op(ssa.OpSub, first, r.first)
	p.Base, p.Scale = l.Advance(r.base, above, index.Scale), index.Scale
	p.Index = l.Each(ssa.OpSub, l.vectors(index.Value), l.Splat(first))
	p.valid = []*ssa.Value{r.aligned, l.Op(ssa.OpLtU, above, r.count), l.Cover(l.EachImm(ssa.OpLtU, p.Index, int64(p.Entries)), l.mask)}
	p.retry = func() *place { return l.indexed(a) }
	return p
}

// nearbyStart returns the first of so many indices whose middle is halfway between the first and the last lane.
func (w *widener) nearbyStart(index *ssa.Value, entries int) *ssa.Value {
	first, last := w.Lane(w.vectors(index), 0), w.Lane(w.vectors(index), w.Lanes-1)
	return w.OpImm(ssa.OpAdd, w.OpImm(ssa.OpShrS, w.Op(ssa.OpAdd, first, last), 1), int64(1-entries/2))
}
