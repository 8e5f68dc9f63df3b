package vectorise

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
func (w *widener) prefetch(locate *ssa.Value, p *place) {
	size := int64(locate.Aux.(*ssa.Span).Size)
	if p.Index != nil || w.Lanes == 1 || p.Offsets[1] <= 0 || p.Offsets[1] > 16 || !w.isStream(locate) {
		return
	}
	span := slices.Max(p.Offsets) + min(size, p.Offsets[1])
	ahead := max(lookAhead, 2*span)
	if w.ctaids == [3]bool{true} {
		ahead = lookFarAhead
	}
	for offset := int64(0); offset < span; offset += split.CacheLine {
		w.Emit(ssa.OpPrefetch, ssa.Void, ahead+offset, nil, p.Base)
	}
}

// isStream reports whether an address changes with every block and every trip round the loops
// that hold it. Anything else is used again and again, and is in the cache already.
func (w *widener) isStream(locate *ssa.Value) bool {
	from := sourcesOf(locate)
	for loop := w.Of(locate.Block); loop != nil; loop = loop.Parent {
		if !from.phis[loop.Header] {
			return false
		}
	}
	return from.ctaids == w.ctaids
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
