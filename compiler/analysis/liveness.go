package analysis

import (
	"cmp"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// LiveIn returns, by block ID, the values that are live once the block's phis have been
// assigned, in order of ID. Floating values other than parameters are left out.
func LiveIn(f *ssa.Func) [][]*ssa.Value {
	usedIn := make([][]*ssa.Block, f.ValueCount())
	var values []*ssa.Value
	use := func(v *ssa.Value, b *ssa.Block) {
		if v.Block == nil && v.Op != ssa.OpArg {
			return
		}
		if usedIn[v.ID] == nil {
			values = append(values, v)
		}
		usedIn[v.ID] = append(usedIn[v.ID], b)
	}
	for _, b := range f.Blocks {
		b.EachUse(func(operand **ssa.Value, at *ssa.Block) { use(*operand, at) })
	}
	slices.SortFunc(values, func(a, b *ssa.Value) int { return cmp.Compare(a.ID, b.ID) })

	live := make([][]*ssa.Value, f.BlockCount())
	for _, v := range values {
		for work := usedIn[v.ID]; len(work) > 0; {
			b := work[len(work)-1]
			work = work[:len(work)-1]
			in := live[b.ID]
			if len(in) > 0 && in[len(in)-1] == v || b == v.Block && v.Op != ssa.OpPhi {
				continue
			}
			live[b.ID] = append(in, v)
			if b != v.Block {
				work = append(work, b.Preds...)
			}
		}
	}
	return live
}
