package vectorise

// This file groups accesses that are best done at once. Where each thread reads or writes a row of its
// own a word at a time, its words together are a transposition. Loads that share a check can share its branch.

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/plan/lowermem"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// bundle is some loads, or some stores, at constant offsets from one address.
type bundle struct {
	members []*ssa.Value // by rising offset
	leader  *ssa.Value   // where they are done: at the first load, or at the last store
	start   int64        // the offset of the first, or of their row

	// If this is not 0, they lie in a row of so many, to be done as one access. Loads need not fill it.
	rowLength int
}

// isPacked reports whether b loads narrow elements. It does so as words, and only takes those apart once its paths
// have joined, since the kernel often puts them together again.
func (b *bundle) isPacked() bool {
	return b.rowLength > 1 && b.leader.Op == ssa.OpLoad && b.leader.Access().Elem.Size() < 4
}

// bundleOf returns the accesses to do together with v, which is at place p: often v alone.
func (w *widener) bundleOf(v *ssa.Value, p *place) *bundle {
	if w.bundles[v] != nil {
		return w.bundles[v]
	}
	var b *bundle
	if access := v.Access(); v.Op != ssa.OpAtomic && access.Count == 1 && !access.IsOrdered() {
		b = w.findBundle(v, p)
	}
	if b == nil {
		return &bundle{members: []*ssa.Value{v}, leader: v, start: v.Int, rowLength: 1}
	}
	for _, member := range b.members {
		w.bundles[member] = b
	}
	return b
}

func (w *widener) findBundle(v *ssa.Value, p *place) *bundle {
	size, loads := int64(v.Access().Elem.Size()), v.Op == ssa.OpLoad
	switch stride, _ := p.Stride(); {
	case p.Entries > 0:
	case stride == 2*size && (size >= 4 || !loads), stride == 3*size && (size >= 4 || size == 1 && !loads), stride == 4*size && size < 4 && !loads:
		return w.findRow(v, stride/size)
	case size == 4 && p.isSparse(4):
		if b := w.findRow(v, lowermem.RowElements); b != nil || !loads || p.Index == nil {
			return b
		}
		return w.findRow(v, 2)
	case loads && size < 4 && p.isWordsApart():
		return cmp.Or(w.findRow(v, 8/size), w.findRow(v, 4/size), w.findRow(v, 2))
	}
	if loads && !v.Access().Proven {
		return w.findLoads(v)
	}
	return nil
}

// findLoads returns v and as many of the next loads like it as there are likely to be registers for.
func (w *widener) findLoads(v *ssa.Value) *bundle {
	const registers = 6
	members := slices.SortedFunc(maps.Values(w.peers(v)), w.byPosition)
	members = members[:min(len(members), max(1, registers/max(1, w.VectorCount(v.Type))))]
	slices.SortFunc(members, func(x, y *ssa.Value) int { return cmp.Compare(x.Int, y.Int) })
	return &bundle{members: members, leader: v, start: members[0].Int}
}

func (w *widener) byPosition(x, y *ssa.Value) int { return w.positions[x.ID] - w.positions[y.ID] }

// isSparse reports whether the lanes of p are likely to be further apart than elements of that size.
func (p *place) isSparse(size int) bool {
	if p.Index != nil {
		return !p.LikelySteps(0) && !p.LikelySteps(size)
	}
	first := p.Offsets[:min(len(p.Offsets), 2*lowermem.RowElements)]
	return slices.Max(first)-slices.Min(first) >= int64(4*lowermem.RowElements*size)
}

// isWordsApart reports whether the lanes of p are likely to differ, and to be no closer than that where they do.
func (p *place) isWordsApart() bool {
	if p.Index != nil {
		return !p.Guessed || p.Step >= 4
	}
	offsets := slices.Compact(slices.Sorted(slices.Values(p.Offsets)))
	for i := range offsets[1:] {
		if offsets[i+1]-offsets[i] < 4 {
			return false
		}
	}
	return len(offsets) > 1
}

// findRow returns the row of count elements that holds v and the most of its peers, if that is enough of them.
// Words may leave gaps where they are loaded from a span, since that has been checked whole.
func (w *widener) findRow(v *ssa.Value, count int64) (best *bundle) {
	size, peers, least := int64(v.Access().Elem.Size()), w.peers(v), int(count)
	span, located := v.Args[0].Aux.(*ssa.Span)
	if located && v.Op == ssa.OpLoad && size == 4 && count == lowermem.RowElements {
		least = 2
	}
	for start := v.Int - (count-1)*size; start <= v.Int; start += size {
		if located && (start < span.Start || start+count*size > span.Start+int64(span.Size)) {
			continue
		}
		b := &bundle{leader: v, start: start, rowLength: int(count)}
		for i := range count {
			if peer := peers[start+i*size]; peer != nil {
				b.members = append(b.members, peer)
			}
		}
		if len(b.members) >= least {
			best, least = b, len(b.members)+1
		}
	}
	if best != nil && v.Op == ssa.OpStore {
		best.leader = slices.MaxFunc(best.members, w.byPosition)
	}
	return best
}

// peers returns, by offset, v and the accesses like it that follow, as far as they may be reordered.
func (w *widener) peers(v *ssa.Value) map[int64]*ssa.Value {
	const reach = 128
	peers := map[int64]*ssa.Value{}
	rest := v.Block.Values[w.positions[v.ID]:]
	for _, next := range rest[:min(reach, len(rest))] {
		alike := next.Op == v.Op && next.Args[0] == v.Args[0] && *next.Access() == *v.Access()
		if alike && peers[next.Int] == nil {
			if cond := next.Condition(); w.bundles[next] == nil && (cond == nil || cond.Block != v.Block || w.byPosition(cond, v) < 0) {
				peers[next.Int] = next
			}
		} else if keepsOrder(v, next) {
			break
		}
	}
	return peers
}

// keepsOrder reports whether an access like v must not move past other.
func keepsOrder(v, other *ssa.Value) bool {
	switch other.Op {
	case ssa.OpLocate, ssa.OpSetThread:
		return false
	case ssa.OpCheck:
		return other.Args[0] == v.Args[0]
	case ssa.OpLoad:
		return other.Access().IsOrdered() || v.Op == ssa.OpStore && !other.Access().ReadOnly
	case ssa.OpStore:
		return !v.Access().ReadOnly
	}
	return other.Has(ssa.SideEffect)
}
