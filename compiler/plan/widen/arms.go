package widen

import (
	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/plan/split"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// meetsAcrossArms returns a collective at which lanes may have to wait for lanes on the other side
// of a branch, or nil. From sm_70 on, two instructions of one kind and member mask are one collective,
// and a version that runs one side after the other would get that wrong.
func (v *Version) meetsAcrossArms(in Input, phase *split.Phase) *ssa.Value {
	if !phase.NeedsWarp() {
		return nil
	}
	g := trialGroup(in, *v, phase, ssa.WarpSize)
	return g.source.Find(func(x *ssa.Value) bool { return namesMembers(x) && g.hasPartnerAhead(x) })
}

func namesMembers(v *ssa.Value) bool {
	return v.Has(ssa.SyncsWarp) && v.Op != ssa.OpActiveMask && !v.IsAligned()
}

// hasPartnerAhead reports whether lanes that wait while v runs go on to an instruction that would meet it.
func (g *group) hasPartnerAhead(v *ssa.Value) bool {
	waiting := g.Waiting(v.Block)
	if len(waiting) == 0 || !g.isUniform(v.Args[0]) {
		return false
	}
	reached := make([]bool, g.End()+1)
	for _, p := range waiting {
		reached[p] = true
	}
	for p := waiting[0]; p < g.End(); p++ {
		if reached[p] && g.visit(g.Blocks[p], reached, v) {
			return true
		}
	}
	return false
}

func (g *group) visit(b *ssa.Block, reached []bool, v *ssa.Value) (partnered bool) {
	for _, other := range b.Values {
		if other.Op == v.Op && other.Int == v.Int && other.Args[0] == v.Args[0] {
			return true
		}
	}
	for _, succ := range b.Succs {
		reached[g.Place(succ)] = !analysis.Traps(succ)
	}
	return false
}
