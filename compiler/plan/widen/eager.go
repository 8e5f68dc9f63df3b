package widen

// A group skips a block that no lane wants. Where loaded data decides that, as in "if (x < a[i]) a[i] = x",
// the branch is often guessed wrong, and costs more than a store that writes nothing.

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// runsEagerly reports whether b is to run even if it has no lanes.
func (g *group) runsEagerly(b *ssa.Block) bool {
	const mostValues, depth = 8, 4
	if !g.HasMasks || len(b.Preds) != 1 || len(b.Succs) != 1 || len(b.Values) > mostValues || !g.Diverges(b.Preds[0]) {
		return false
	}
	rejoins := slices.Contains(b.Preds[0].Succs, b.Succs[0]) && len(g.Waiting(b)) > 0 && g.Waiting(b)[0] == g.Place(b.Succs[0])
	return rejoins && comesFromLoad(b.Preds[0].Controls[0], depth) && !slices.ContainsFunc(b.Values, g.needsALane)
}

func comesFromLoad(v *ssa.Value, depth int) bool {
	return v.Op == ssa.OpLoad || depth > 0 && slices.ContainsFunc(v.Args, func(arg *ssa.Value) bool { return comesFromLoad(arg, depth-1) })
}

// needsALane is false of what can do without a branch under an empty mask: arithmetic, and a global store of one run.
func (g *group) needsALane(v *ssa.Value) bool {
	switch v.Op {
	case ssa.OpLocate:
		span := v.Aux.(*ssa.Span)
		offsets := g.offsets(g.decompose(v.Args[0]))
		return offsets == nil || !isDense(offsets, int64(span.Size))
	case ssa.OpStore:
		span, located := v.Args[0].Aux.(*ssa.Span)
		return !located || v.Args[0].Block != v.Block || span.Size != v.Access().Elem.Size()
	}
	return !v.Op.Has(ssa.Arithmetic) || !ssa.InLanes(v.Op, v.Rounding())
}

// storeEagerly is store under a mask that may be empty.
func (g *group) storeEagerly(p *place, elem ssa.Elem, elements []*ssa.Value) {
	if vectors := [][]*ssa.Value{g.vectors(elements[0])}; len(elements) == 1 && isOneRun(p, elem, vectors) {
		g.storeSome(p, elem, vectors)
	} else {
		g.ifAnyLane(func() { g.store(p, elem, elements) })
	}
}

// ifAnyLane emits body, which may count on an active lane.
func (g *group) ifAnyLane(body func()) {
	if !g.mayBeEmpty {
		body()
		return
	}
	g.mayBeEmpty = false
	g.When(g.OpImm(ssa.OpNe, g.mask, 0), body)
	g.mayBeEmpty = true
}
