package regalloc

import (
	"cmp"
	"slices"
)

// A value's heir is a phi that it flows into, directly or by way of instructions that
// can each reuse its register. If it takes its heir's register, the phi needs no move.

// passHeirsBack lets a value that an instruction overwrites aim for the same register as its result.
func (a *allocator) passHeirsBack(b *Block) {
	for _, in := range slices.Backward(b.Instrs) {
		for _, use := range slices.Backward(in.Uses) {
			if use.Tied && use.next == never && use.Value.Kind == Computed {
				heir := &a.facts[use.Value.ID].heir
				*heir = cmp.Or(*heir, a.facts[in.Def.Value.ID].heir)
				break
			}
		}
	}
}

// findLineages makes a loop's phi the heir of each step from it to its next value, as in
//
//	x = phi(x0, z); y = x + a; z = y & b
//
// Otherwise, when registers are short, the variables of a loop drift into each other's.
func (a *allocator) findLineages() {
	seen := make([]bool, len(a.values))
	for _, b := range slices.Backward(a.Blocks) {
		for i, pred := range b.Preds {
			if !b.IsHeader() || pred.ID < b.ID || pred.Cold != b.Cold {
				continue
			}
			for _, phi := range b.Phis {
				a.descends(phi.Args[i], phi.Def, seen, maxLineage)
			}
		}
	}
}

// maxLineage bounds the steps of a chain, and so the depth of the search.
const maxLineage = 10000

// descends reports whether a chain of last uses leads from phi to v, and makes phi the heir of that chain.
func (a *allocator) descends(v, phi *Value, seen []bool, steps int) bool {
	if v == nil || v == phi || steps == 0 {
		return v == phi
	}
	facts, header := &a.facts[v.ID], a.facts[phi.ID].block
	if v.Kind != Computed || v.Class != phi.Class || seen[v.ID] || facts.block.Loop != header.Loop {
		return false
	}
	seen[v.ID] = true
	var found bool
	if facts.instr != nil {
		found = slices.ContainsFunc(facts.instr.Uses, func(use Operand) bool {
			return use.next == never && a.descends(use.Value, phi, seen, steps-1)
		})
	} else if facts.block != header {
		found = slices.ContainsFunc(facts.block.Preds, func(pred *Block) bool {
			return pred.Cold == header.Cold && a.descends(a.arriving(v, pred, facts.block), phi, seen, steps-1)
		})
	}
	if found {
		facts.heir = phi
	}
	return found
}
