package analysis

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Influence says which values depend on some sources, through operands or through the branches taken.
// A value that is used after its loop must get there through a phi, or its trip count goes unseen.
type Influence struct {
	*Flow
	reached []bool // by value ID
}

func newInfluence(f *ssa.Func, loops *Loops) *Influence {
	return &Influence{Flow: newFlow(loops), reached: make([]bool, f.ValueCount())}
}

// spread finds what the values for which isSource holds reach in blocks, a run of in.Blocks.
func (in *Influence) spread(blocks []*ssa.Block, isSource func(*ssa.Value) bool) {
	in.solve(blocks, func(v *ssa.Value) bool {
		if in.reached[v.ID] {
			return false
		}
		in.reached[v.ID] = isSource(v) || slices.ContainsFunc(v.Args, in.Reaches) || v.Op == ssa.OpPhi && in.Merges(v.Block)
		return in.reached[v.ID]
	}, in.Reaches)
}

// forget undoes a spread in blocks.
func (in *Influence) forget(blocks []*ssa.Block) {
	for _, b := range blocks {
		in.waiting[in.Place(b)] = nil
		for _, v := range b.Values {
			in.reached[v.ID] = false
		}
	}
}

// Reaches reports whether v depends on a source.
func (in *Influence) Reaches(v *ssa.Value) bool { return v.Block != nil && in.reached[v.ID] }

// ThreadDependence returns the values of a kernel that may differ among the threads of a block. Flow says what f must be like.
// Threads that load from one address at different times may see different values; races says which plain loads are open to that.
func ThreadDependence(f *ssa.Func, loops *Loops, races func(*ssa.Value) bool) *Influence {
	in := newInfluence(f, loops)
	in.spread(in.Blocks, func(v *ssa.Value) bool {
		switch v.Op {
		case ssa.OpSpecial:
			return ssa.Special(v.Int).PerThread()
		case ssa.OpLoad:
			return v.Access().IsOrdered() || isPrivate(f, v.Access().Space) || races(v)
		}
		return v.Op.Has(ssa.SideEffect) && v.Op != ssa.OpLocate
	})
	return in
}

// NoRaces makes the result of ThreadDependence a guess.
func NoRaces(*ssa.Value) bool { return false }

// isPrivate reports whether one address of space can name a different place for each thread of a kernel.
func isPrivate(kernel *ssa.Func, space ssa.Space) bool {
	return space == ssa.Local || space == ssa.Generic && kernel.LocalSize > 0
}
