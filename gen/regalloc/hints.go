package regalloc

import (
	"cmp"
	"slices"
)

// A value's register hint is a phi that it flows into, directly or by way of instructions that
// can each reuse its register. If the value takes that phi's register, the phi needs no move.

// propagateHints lets a value that an instruction overwrites aim for the same register as its result.
func (a *allocator) propagateHints(b *Block) {
	for _, in := range slices.Backward(b.Instrs) {
		for _, use := range slices.Backward(in.Uses) {
			if use.Tied && use.next == never && use.Value.Kind == Computed {
				hint := &a.infos[use.Value.ID].hint
				*hint = cmp.Or(*hint, a.infos[in.Def.Value.ID].hint)
				break
			}
		}
	}
}

// hintLoopChains makes a loop's phi the hint of each step from it to its next value, as in
//
//	x = phi(x0, z); y = x + a; z = y & b
//
// Otherwise, when registers are short, the variables of a loop drift into each other's registers.
func (a *allocator) hintLoopChains() {
	seen := make([]bool, len(a.values))
	for _, b := range slices.Backward(a.Blocks) {
		for i, pred := range b.Preds {
			if !b.IsHeader() || pred.ID < b.ID || pred.Cold != b.Cold {
				continue
			}
			for _, phi := range b.Phis {
				a.hintChain(phi.Args[i], phi.Def, seen, maxChain)
			}
		}
	}
}

// maxChain bounds the steps of a chain, and so the depth of the search.
const maxChain = 10000

// hintChain reports whether a chain of last uses leads from phi to v, and makes phi the hint of that chain.
func (a *allocator) hintChain(v, phi *Value, seen []bool, steps int) bool {
	if v == nil || v == phi || steps == 0 {
		return v == phi
	}
	infos, header := &a.infos[v.ID], a.infos[phi.ID].block
	if v.Kind != Computed || v.Class != phi.Class || seen[v.ID] || infos.block.Loop != header.Loop {
		return false
	}
	seen[v.ID] = true
	var found bool
	if infos.instr != nil {
		found = slices.ContainsFunc(infos.instr.Uses, func(use Operand) bool {
			return use.next == never && a.hintChain(use.Value, phi, seen, steps-1)
		})
	} else if infos.block != header {
		found = slices.ContainsFunc(infos.block.Preds, func(pred *Block) bool {
			return pred.Cold == header.Cold && a.hintChain(a.arriving(v, pred, infos.block), phi, seen, steps-1)
		})
	}
	if found {
		infos.hint = phi
	}
	return found
}
