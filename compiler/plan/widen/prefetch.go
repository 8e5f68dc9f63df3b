package widen

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/plan/split"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// How far beyond a group's bytes those are that it asks for early. A worker runs neighbouring blocks in turn,
// so in a grid of one dimension it will come to them however far they are.
const lookAhead, lookFarAhead = 256, 2048

// prefetch asks for the memory that the threads to the right will want. A kernel written for a GPU
// touches a line or two of many rows in turn, which is more streams than a processor follows.
func (g *group) prefetch(locate *ssa.Value, p *place) {
	size := int64(locate.Aux.(*ssa.Span).Size)
	if p.index != nil || g.Lanes == 1 || p.offsets[1] <= 0 || p.offsets[1] > 16 || !g.isStream(locate) {
		return
	}
	span := slices.Max(p.offsets) + min(size, p.offsets[1])
	ahead := max(lookAhead, 2*span)
	if g.ctaids == [3]bool{true} {
		ahead = lookFarAhead
	}
	for offset := int64(0); offset < span; offset += split.CacheLine {
		g.Emit(ssa.OpPrefetch, ssa.Void, ahead+offset, nil, p.base)
	}
}

// isStream reports whether an address changes with every block and every trip round the loops
// that hold it. Anything else is used again and again, and is in the cache already.
func (g *group) isStream(locate *ssa.Value) bool {
	from := sourcesOf(locate)
	for loop := g.Of(locate.Block); loop != nil; loop = loop.Parent {
		if !from.phis[loop.Header] {
			return false
		}
	}
	return from.ctaids == g.ctaids
}

// sources is what a value changes with, as far as a short search shows.
type sources struct {
	ctaids [3]bool
	phis   map[*ssa.Block]bool // the blocks that hold them
}

func sourcesOf(v *ssa.Value) sources {
	const budget = 256
	from, seen := sources{phis: map[*ssa.Block]bool{}}, map[*ssa.Value]bool{}
	var visit func(v *ssa.Value)
	visit = func(v *ssa.Value) {
		if seen[v] || len(seen) == budget {
			return
		}
		seen[v] = true
		if special := ssa.Special(v.Int); v.Op == ssa.OpSpecial && special >= ssa.CtaidX && special <= ssa.CtaidZ {
			from.ctaids[special-ssa.CtaidX] = true
		} else if v.Op == ssa.OpPhi {
			from.phis[v.Block] = true
		}
		for _, arg := range v.Args {
			visit(arg)
		}
	}
	visit(v)
	return from
}

// ctaidsRead says which of the block's coordinates a kernel uses.
func ctaidsRead(k *split.Kernel) (read [3]bool) {
	for i := range read {
		read[i] = k.Reads(ssa.CtaidX + ssa.Special(i))
	}
	return read
}
