package regalloc

import (
	"cmp"
	"slices"
)

// distance counts instructions along the shortest path to a use. Unlikely edges count as very long.
type distance int32

const (
	loopExit distance = 1 << 17
	coldEdge distance = 1 << 22
	furthest distance = 1 << 28
	never    distance = 1 << 30
)

func (d distance) plus(e distance) distance { return min(d+e, furthest) }

// maxFloating bounds the floating values that a block looks ahead to. Without a bound,
// each would be live from the entry, and the live sets would grow with the square of the function.
const maxFloating = 40

// nextUse says how far away the next use of the value with an ID is.
type nextUse struct {
	id int32
	at distance
}

// liveSet is the values that are live at a point, in order of ID.
type liveSet []nextUse

func (s liveSet) distanceTo(v *Value) distance {
	i, found := slices.BinarySearchFunc(s, int32(v.ID), func(u nextUse, id int32) int { return cmp.Compare(u.id, id) })
	if !found {
		return never
	}
	return s[i].at
}

// union fills merged with the values of s and of t, which lies offset further on, each at its nearer use.
func union(merged, s, t liveSet, offset distance) liveSet {
	merged = merged[:0]
	for _, u := range t {
		for len(s) > 0 && s[0].id < u.id {
			merged, s = append(merged, s[0]), s[1:]
		}
		u.at = u.at.plus(offset)
		if len(s) > 0 && s[0].id == u.id {
			u.at, s = min(u.at, s[0].at), s[1:]
		}
		merged = append(merged, u)
	}
	return append(merged, s...)
}

// normalised sorts uses into a liveSet.
func normalised(uses []nextUse) liveSet {
	slices.SortFunc(uses, func(x, y nextUse) int { return cmp.Or(cmp.Compare(x.id, y.id), cmp.Compare(x.at, y.at)) })
	return slices.CompactFunc(uses, func(x, y nextUse) bool { return x.id == y.id })
}

// findLiveness fills in each block's live sets. The one on entry holds the block's phis.
func (a *allocator) findLiveness() {
	exposed := make([]liveSet, len(a.Blocks))
	stale := make([]bool, len(a.Blocks))
	for _, b := range a.Blocks {
		exposed[b.ID], stale[b.ID] = a.exposedUses(b), true
	}
	for slices.Contains(stale, true) {
		for _, b := range slices.Backward(a.Blocks) {
			if !stale[b.ID] {
				continue
			}
			stale[b.ID] = false
			if a.updateLiveness(b, exposed[b.ID]) {
				for _, pred := range b.Preds {
					stale[pred.ID] = true
				}
			}
		}
	}
}

// exposedUses returns the first use in b of each value that b's instructions do not define.
func (a *allocator) exposedUses(b *Block) liveSet {
	var uses []nextUse
	for i, in := range b.Instrs {
		for _, use := range in.Uses {
			if !a.definedBy(b, use.Value.ID) {
				uses = append(uses, nextUse{int32(use.Value.ID), distance(i)})
			}
		}
	}
	return normalised(uses)
}

func (a *allocator) definedBy(b *Block, id int) bool {
	return a.infos[id].block == b && a.infos[id].instr != nil
}

func (a *allocator) updateLiveness(b *Block, exposed liveSet) (changed bool) {
	info, out, spare := &a.blocks[b.ID], a.scratch[0][:0], a.scratch[1]
	for _, succ := range b.Succs {
		out, spare = union(spare, out, a.liveOnEdge(b, succ), edgeLength(b, succ)), out
	}
	live := union(spare, exposed, out, distance(len(b.Instrs)))
	live = a.nearFloating(slices.DeleteFunc(live, func(u nextUse) bool { return a.definedBy(b, int(u.id)) }))
	changed = !slices.Equal(live, info.liveIn)
	info.liveIn, info.liveOut = append(info.liveIn[:0], live...), append(info.liveOut[:0], out...)
	a.scratch[0], a.scratch[1] = out, live
	return changed
}

func edgeLength(from, to *Block) distance {
	switch {
	case turnsCold(from, to):
		return coldEdge
	case leavesLoop(from, to):
		return loopExit
	}
	return 1
}

// liveOnEdge returns what is live on entry to succ, with its phis replaced by their arguments. The next call overwrites it.
func (a *allocator) liveOnEdge(pred, succ *Block) liveSet {
	live := a.blocks[succ.ID].liveIn
	if len(succ.Phis) == 0 {
		return live
	}
	edge := a.edge(pred, succ)
	args := make([]nextUse, 0, len(succ.Phis))
	for _, phi := range succ.Phis {
		if arg := phi.Args[edge]; arg != nil && arg.Kind == Computed {
			args = append(args, nextUse{int32(arg.ID), min(live.distanceTo(phi.Def), furthest)})
		}
	}
	others := slices.DeleteFunc(append(a.scratch[2][:0], live...), func(u nextUse) bool { return a.infos[u.id].block == succ })
	a.scratch[2], a.scratch[3] = others, union(a.scratch[3], others, normalised(args), 0)
	return a.scratch[3]
}

// nearFloating drops from live the floating values that are not among the next to be used.
func (a *allocator) nearFloating(live liveSet) liveSet {
	rank := func(u nextUse) int64 { return int64(u.at)<<32 | int64(u.id) }
	ranks := make([]int64, 0, 2*maxFloating)
	for _, u := range live {
		if a.values[u.id].Kind != Computed {
			ranks = append(ranks, rank(u))
		}
	}
	horizon := rank(nextUse{at: loopExit})
	if len(ranks) > maxFloating {
		slices.Sort(ranks)
		horizon = min(horizon, ranks[maxFloating])
	}
	return slices.DeleteFunc(live, func(u nextUse) bool { return rank(u) >= horizon && a.values[u.id].Kind != Computed })
}

// markNextUses tells each operand in b when its value is used again. It leaves useInfos, by value ID, as it found them.
func (a *allocator) markNextUses(b *Block, useInfos []useInfo) {
	end := distance(len(b.Instrs))
	liveOut := a.blocks[b.ID].liveOut
	for _, u := range liveOut {
		useInfos[u.id] = useInfo{u.at.plus(end), 1}
	}
	for i, in := range slices.Backward(b.Instrs) {
		if def := in.Def.Value; def != nil {
			in.Def.useInfo, useInfos[def.ID] = useInfos[def.ID], noUse
		}
		for j := range in.Uses {
			use := &in.Uses[j]
			if use.useInfo = useInfos[use.Value.ID]; use.next-distance(i) > reuseHorizon {
				use.reuses = 0
			}
		}
		for _, use := range in.Uses {
			useInfos[use.Value.ID] = useInfo{distance(i), use.reuses + 1}
		}
	}
	for _, u := range liveOut {
		useInfos[u.id] = noUse
	}
	for _, in := range b.Instrs {
		for _, use := range in.Uses {
			useInfos[use.Value.ID] = noUse
		}
	}
}

var noUse = useInfo{next: never}
