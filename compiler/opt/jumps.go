package opt

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// threadJumps sends edges past the blocks that only merge and branch, where the edge decides the branch:
// the condition is a phi with a constant for it, or has just been tested. Loop headers are never
// passed, since that would give the loop a second entry.
//
//	b0: jump b2                              b0: jump b3
//	b2: c = phi true, d; if c b3, b4    =>   b2: if d b3, b4
func threadJumps(f *ssa.Func) (changed bool) {
	t := threader{Builder: ssa.NewBuilder(f), variables: map[*ssa.Value]*ssa.Variable{}}
	headers := cycleHeaders(f)
	for _, b := range f.Blocks {
		if b.Kind != ssa.If || headers[b.ID] || len(b.Phis()) < len(b.Values) {
			continue
		}
		for _, pred := range slices.Clone(b.Preds) {
			if target := decidedTarget(pred, b); target != nil {
				t.skip(pred, b, target)
				changed = true
			}
		}
	}
	if changed {
		t.Repair(t.variables)
	}
	return changed
}

// decidedTarget returns where b must branch when it is entered from pred, or nil.
func decidedTarget(pred, b *ssa.Block) *ssa.Block {
	cond := b.Controls[0]
	if cond.Block == b {
		cond = cond.Args[b.PredIndex(pred)]
	}
	if bits, ok := cond.Const(); ok {
		return b.Succs[1-bits]
	}
	if way := wayTaken(cond, pred, b); way >= 0 {
		return b.Succs[way]
	}
	return nil
}

// wayTaken returns which successor a recent branch on cond has taken to reach the edge from one block to another, or -1.
func wayTaken(cond *ssa.Value, from, to *ssa.Block) int {
	const maxSteps = 4
	for range maxSteps {
		if from.Kind == ssa.If && from.Controls[0] == cond {
			return slices.Index(from.Succs, to)
		}
		if len(from.Preds) != 1 {
			break
		}
		from, to = from.Preds[0], from
	}
	return -1
}

// threader treats each phi of a skipped block as a variable, which the new edges assign too.
type threader struct {
	*ssa.Builder
	variables map[*ssa.Value]*ssa.Variable
}

func (t *threader) skip(pred, b, target *ssa.Block) {
	edge := pred.SplitEdge(b)
	for _, phi := range b.Phis() {
		x := t.variables[phi]
		if x == nil {
			x = &ssa.Variable{Type: phi.Type, Name: phi.Name}
			t.variables[phi], t.Block = x, b
			t.Write(x, phi)
		}
		// The operand may need repair itself, which a copy gets like any other use.
		t.Block = edge
		t.Write(x, t.Op(ssa.OpCopy, phi.Args[b.PredIndex(edge)]))
	}
	redirect(edge, b, target)
}
