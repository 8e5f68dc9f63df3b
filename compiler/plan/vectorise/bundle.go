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
	isRow   bool         // they are neighbours, to be done as one access
}

// isPacked reports whether b loads narrow elements. It does so as words, and only takes those apart once its paths
// have joined, since the kernel often puts them together again.
func (b *bundle) isPacked() bool {
	return b.isRow && len(b.members) > 1 && b.leader.Access().Elem.Size() < 4
}

// bundleOf returns the accesses to do together with v, which is at place p: often v alone.
func (w *widener) bundleOf(v *ssa.Value, p *place) *bundle {
	if w.bundles[v] != nil {
		return w.bundles[v]
	}
	var b *bundle
	if access := v.Access(); v.Op != ssa.OpAtomic && access.Count == 1 && !access.IsOrdered() {
		stride, _ := p.Stride()
		if size := int64(access.Elem.Size()); p.Entries > 0 {
			b = w.findLoads(v)
		} else if size >= 4 && (stride == 2*size || stride == 3*size) {
			b = w.findRow(v, stride/size)
		} else if size == 4 && p.isSparse(4) {
			b = w.findRow(v, lowermem.RowElements)
		} else if v.Op == ssa.OpLoad && size < 4 && p.isWordsApart() {
			b = cmp.Or(w.findRow(v, 8/size), w.findRow(v, 4/size))
		} else if v.Op == ssa.OpLoad && !access.Proven {
			b = w.findLoads(v)
		}
	}
	if b == nil {
		return &bundle{members: []*ssa.Value{v}, leader: v, isRow: true}
	}
	for _, member := range b.members {
		w.bundles[member] = b
	}
	return b
}

// findLoads returns v and as many of the next loads like it as there are likely to be registers for.
func (w *widener) findLoads(v *ssa.Value) *bundle {
	const registers = 6
	members := slices.SortedFunc(maps.Values(w.peers(v)), w.byPosition)
	members = members[:min(len(members), max(1, registers/max(1, w.VectorCount(v.Type))))]
	slices.SortFunc(members, func(x, y *ssa.Value) int { return cmp.Compare(x.Int, y.Int) })
	return &bundle{members: members, leader: v}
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

func (w *widener) findRow(v *ssa.Value, count int64) *bundle {
	size := int64(v.Access().Elem.Size())
	peers := w.peers(v)
	start := v.Int
	for start > v.Int-(count-1)*size && peers[start-size] != nil {
		start -= size
	}
	b := &bundle{leader: v, isRow: true}
	for i := range count {
		b.members = append(b.members, peers[start+i*size])
	}
	if slices.Contains(b.members, nil) {
		return nil
	}
	if v.Op == ssa.OpStore {
		b.leader = slices.MaxFunc(b.members, w.byPosition)
	}
	return b
}

// peers returns, by offset, v and the accesses like it that follow, as far as they may be reordered.
func (w *widener) peers(v *ssa.Value) map[int64]*ssa.Value {
	const reach = 128
	peers := map[int64]*ssa.Value{}
	rest := v.Block.Values[w.positions[v.ID]:]
	for _, next := range rest[:min(reach, len(rest))] {
		alike := next.Op == v.Op && next.Args[0] == v.Args[0] && *next.Access() == *v.Access()
		if alike && peers[next.Int] == nil {
			if w.bundles[next] == nil {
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
