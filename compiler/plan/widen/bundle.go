package widen

// This file finds the accesses by which each thread reads or writes a row of its own, one word at
// a time. Taken singly, each would touch memory once for each lane. Taken together they are a transposition.

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// bundle is some loads, or some stores, of neighbouring elements in rising order, which are done at once.
type bundle struct {
	members []*ssa.Value
	leader  *ssa.Value // where they are done: at the first load, or at the last store
}

// bundleOf returns the accesses to do together with v, which is at place p: often v alone.
func (g *group) bundleOf(v *ssa.Value, p *place) *bundle {
	if g.bundles[v] != nil {
		return g.bundles[v]
	}
	access := v.Access()
	if v.Op != ssa.OpAtomic && access.Count == 1 && access.Elem.Size() == 4 && !access.Ordered && p.isSparse(4) {
		if b := g.findRow(v); b != nil {
			for _, member := range b.members {
				g.bundles[member] = b
			}
			return b
		}
	}
	return &bundle{members: []*ssa.Value{v}, leader: v}
}

// isSparse reports whether the lanes of p are likely to be further apart than elements of that size.
func (p *place) isSparse(size int) bool {
	if p.index != nil {
		return !p.likelySteps(0) && !p.likelySteps(size)
	}
	first := p.offsets[:min(len(p.offsets), 2*rowElements)]
	return slices.Max(first)-slices.Min(first) >= int64(4*rowElements*size)
}

func (g *group) findRow(v *ssa.Value) *bundle {
	size := int64(v.Access().Elem.Size())
	peers := g.peers(v)
	start := v.Int
	for start > v.Int-(rowElements-1)*size && peers[start-size] != nil {
		start -= size
	}
	b := &bundle{leader: v}
	for i := range int64(rowElements) {
		b.members = append(b.members, peers[start+i*size])
	}
	if slices.Contains(b.members, nil) {
		return nil
	}
	if v.Op == ssa.OpStore {
		b.leader = slices.MaxFunc(b.members, func(x, y *ssa.Value) int { return g.positions[x.ID] - g.positions[y.ID] })
	}
	return b
}

// peers returns, by offset, v and the accesses like it that follow, as far as they may be reordered.
func (g *group) peers(v *ssa.Value) map[int64]*ssa.Value {
	const reach = 128
	peers := map[int64]*ssa.Value{}
	rest := v.Block.Values[g.positions[v.ID]:]
	for _, next := range rest[:min(reach, len(rest))] {
		alike := next.Op == v.Op && next.Args[0] == v.Args[0] && *next.Access() == *v.Access()
		if alike && peers[next.Int] == nil {
			if g.bundles[next] == nil {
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
	switch {
	case other.Op == ssa.OpLocate:
		return false
	case other.Op == ssa.OpCheck:
		return other.Args[0] == v.Args[0]
	case other.Op == ssa.OpLoad:
		return other.Access().Ordered || v.Op == ssa.OpStore && !other.Access().ReadOnly
	case other.Op == ssa.OpStore:
		return !v.Access().ReadOnly
	}
	return other.Has(ssa.Stays)
}
