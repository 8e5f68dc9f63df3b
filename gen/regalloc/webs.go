package regalloc

import (
	"cmp"
	"slices"
)

// web is a set of values that phis connect and that are never live together.
// They share a slot, and try to share a register, so that those phis cost nothing.
type web struct {
	members []*Value
	spans   []span // where a member is live, in order
	extent  span   // covers the spans, and the edges on which a phi's slot is written
	reg     Reg    // the register that its members should take, or Memory if none is known yet
	offset  int    // of its slot
}

// span is a half-open range of positions, which number the instructions of all blocks in order.
type span struct{ from, to int }

func (s span) cover(t span) span { return span{min(s.from, t.from), max(s.to, t.to)} }

// buildWebs gives each value a web of its own, and then joins them along phis, on the busiest edges first.
func (a *allocator) buildWebs() {
	webs := make([]web, len(a.values))
	for i, v := range a.values {
		webs[i] = web{members: a.values[i : i+1 : i+1], reg: Memory}
		v.web = &webs[i]
	}
	ends := a.findSpans()
	type link struct {
		phi, arg  *Value
		frequency float64
	}
	var links []link
	for _, b := range a.Blocks {
		for _, phi := range b.Phis {
			for i, pred := range b.Preds {
				phi.Def.web.extent = phi.Def.web.extent.cover(span{ends[pred.ID] - 1, ends[pred.ID]})
				if arg := phi.Args[i]; arg != nil && arg.Kind == Computed {
					links = append(links, link{phi.Def, arg, a.edgeFrequency(pred, b)})
				}
			}
		}
	}
	slices.SortStableFunc(links, func(x, y link) int { return cmp.Compare(y.frequency, x.frequency) })
	for _, l := range links {
		if l.phi.Size == l.arg.Size {
			join(l.phi.web, l.arg.web)
		}
		if hint := &a.infos[l.arg.ID].hint; *hint == nil {
			*hint = l.phi
		}
	}
}

// findSpans records where each computed value is live, and returns the position at which each block ends.
func (a *allocator) findSpans() (ends []int) {
	position := 0
	for _, b := range a.Blocks {
		start := position
		for _, u := range a.blocks[b.ID].liveIn {
			a.values[u.id].startSpan(start)
		}
		for _, in := range b.Instrs {
			position++
			for _, use := range in.Uses {
				use.Value.extendSpan(position)
			}
			if def := in.Def.Value; def != nil {
				def.startSpan(position)
			}
		}
		position += 2
		for _, u := range a.blocks[b.ID].liveOut {
			a.values[u.id].extendSpan(position)
		}
		ends = append(ends, position)
	}
	for _, v := range a.values {
		if spans := v.web.spans; len(spans) > 0 {
			v.web.extent = spans[0].cover(spans[len(spans)-1])
		}
	}
	return ends
}

func (v *Value) startSpan(at int) {
	if spans := v.web.spans; v.Kind == Computed && (len(spans) == 0 || spans[len(spans)-1].to < at) {
		v.web.spans = append(spans, span{at, at})
	}
	v.extendSpan(at + 1)
}

func (v *Value) extendSpan(to int) {
	if v.Kind == Computed {
		v.web.spans[len(v.web.spans)-1].to = to
	}
}

// join makes one web of two, unless they are live together.
func join(large, small *web) {
	if len(large.spans) < len(small.spans) {
		large, small = small, large
	}
	if slices.ContainsFunc(small.spans, large.overlaps) {
		return
	}
	for _, s := range small.spans {
		large.spans = slices.Insert(large.spans, large.firstAfter(s.from), s)
	}
	for _, v := range small.members {
		v.web = large
	}
	large.members = append(large.members, small.members...)
	large.extent = large.extent.cover(small.extent)
}

func (w *web) overlaps(s span) bool {
	i := w.firstAfter(s.from)
	return i < len(w.spans) && w.spans[i].from < s.to
}

// firstAfter returns the index of the first span that ends after a position.
func (w *web) firstAfter(position int) int {
	i, _ := slices.BinarySearchFunc(w.spans, position+1, func(s span, to int) int { return cmp.Compare(s.to, to) })
	return i
}
