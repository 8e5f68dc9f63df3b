package widen

import (
	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// MeetsAcrossArms returns a collective at which lanes may have to wait for lanes on the other side
// of a branch, or nil. From sm_70 on, two instructions of one kind and member mask are one collective,
// and a version that runs one side after the other would get that wrong.
func MeetsAcrossArms(in Input, version Version) *ssa.Value {
	for _, phase := range in.Kernel.Phases {
		if !phase.NeedsWarp() {
			continue
		}
		g := trialGroup(in, version, phase, ssa.WarpSize)
		for v := range g.source.Values {
			if namesMembers(v) && g.hasPartnerAhead(v) {
				return v
			}
		}
	}
	return nil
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
