package split

// Threads that load from one address at different times may see different values, if another thread or block
// writes there. A value that is kept once for the block, or that decides which barrier comes next, cannot allow that.
// So such a load ends its phase: all threads then go on with what the last of them saw, as they may on a GPU.
// Any other load that may race counts as differing among threads, so the choice decides only speed.

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/plan/canon"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// findUniformValues cuts after the loads that are worth it, and returns what differs among threads.
func (s *splitter) findUniformValues() *analysis.Influence {
	guess := analysis.ThreadDependence(s.f, canon.Loops(s.f), analysis.NoRaces)
	isDoubtful := func(v *ssa.Value) bool { return analysis.MayRace(v) && !guess.Reaches(v) }
	if len(s.cutAt) == 1 || !s.f.Holds(isDoubtful) {
		return guess
	}
	wanted, agreed := s.wantedUniform(guess), map[*ssa.Value]bool{}
	beforeCut := s.blocksBeforeCuts()
	for _, b := range guess.Blocks {
		isTogether := !slices.ContainsFunc(guess.Waiting(b), func(p analysis.Place) bool { return p != guess.End() && beforeCut[guess.Blocks[p]] })
		if loop := guess.Of(b); !isTogether || loop != nil && !slices.ContainsFunc(loop.Blocks, s.isCut) {
			continue
		}
		// Neighbouring loads share a cut, as long as no thread does anything of its own in between.
		open := false
		for _, v := range slices.Clone(b.Values) {
			agreed[v] = isDoubtful(v) && wanted[v]
			if open && !agreed[v] && (guess.Reaches(v) || !v.IsPure() && v.Op != ssa.OpExtract) {
				b, open = s.cutLoosely(b, slices.Index(b.Values, v)), false
			}
			open = open || agreed[v]
		}
		if open {
			s.cutLoosely(b, len(b.Values))
		}
	}
	return analysis.ThreadDependence(s.f, canon.Loops(s.f), func(v *ssa.Value) bool { return analysis.MayRace(v) && !agreed[v] })
}

// cutLoosely cuts b before a value, but for the parts of earlier tuples, since no tuple can cross a cut.
func (s *splitter) cutLoosely(b *ssa.Block, i int) (gate *ssa.Block) {
	gate = b.SplitAt(i)
	gate.Values = slices.DeleteFunc(gate.Values, func(v *ssa.Value) bool {
		stays := v.Op == ssa.OpExtract && v.Args[0].Block == b
		if stays {
			b.Append(v)
		}
		return stays
	})
	s.cutAt[gate] = &cut{gate: gate}
	return gate
}

// wantedUniform returns what the integers that cross cuts, and the branches that decide cuts, are computed from.
func (s *splitter) wantedUniform(guess *analysis.Influence) map[*ssa.Value]bool {
	wanted := map[*ssa.Value]bool{}
	var want func(v *ssa.Value)
	want = func(v *ssa.Value) {
		if !wanted[v] {
			wanted[v] = true
			for _, arg := range v.Args {
				want(arg)
			}
		}
	}
	live, dominatesCut := analysis.LiveIn(s.f), map[*ssa.Block]bool{}
	for gate := range s.cutAt {
		for _, v := range live[gate.ID] {
			if !guess.Reaches(v) && !v.Type.IsFloat() {
				want(v)
			}
		}
		for b := gate; b != nil && !dominatesCut[b]; b = guess.Parent(b) {
			dominatesCut[b] = true
		}
	}
	for _, b := range guess.Blocks {
		loop := guess.Of(b)
		decides := func(to *ssa.Block) bool {
			return len(to.Preds) == 1 && dominatesCut[to] || !guess.Contains(loop, to) && slices.ContainsFunc(loop.Blocks, s.isCut)
		}
		if b.Kind == ssa.If && !guess.Diverges(b) && slices.ContainsFunc(b.Succs, decides) {
			want(b.Controls[0])
		}
	}
	return wanted
}

// blocksBeforeCuts returns the blocks from which a thread can come to a cut.
func (s *splitter) blocksBeforeCuts() map[*ssa.Block]bool {
	found := map[*ssa.Block]bool{}
	var visit func(b *ssa.Block)
	visit = func(b *ssa.Block) {
		if !found[b] {
			found[b] = true
			for _, pred := range b.Preds {
				visit(pred)
			}
		}
	}
	for gate := range s.cutAt {
		visit(gate)
	}
	return found
}
