package opt

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// retype makes the chosen values work in another type. Their operands of the old type are
// converted by into, and their results by back. Folding cancels the conversions between two of them.
func retype(f *ssa.Func, chosen []*ssa.Value, newType func(ssa.Type) ssa.Type, into, back ssa.Op) {
	twins := make(map[*ssa.Value]*ssa.Value, len(chosen))
	for _, v := range chosen {
		twins[v] = f.NewLike(v, slices.Clone(v.Args)...)
		twins[v].Type = newType(v.Type)
	}
	convertOperand := func(v *ssa.Value, i int, in *ssa.Block) {
		if arg := v.Args[i]; arg.Type == v.Type {
			converted := twins[arg]
			if converted == nil {
				converted = in.Append(f.NewValue(into, twins[v].Type, arg))
				converted.Pos = v.Pos
			}
			twins[v].Args[i] = converted
		}
	}
	for _, b := range f.Blocks {
		values := b.Values
		b.Values = nil
		for _, v := range values {
			if twins[v] != nil && v.Op == ssa.OpPhi {
				b.Append(twins[v])
			} else if v.Op == ssa.OpPhi {
				b.Append(v)
			}
		}
		for _, v := range values {
			if twins[v] != nil && v.Op != ssa.OpPhi {
				for i := range v.Args {
					convertOperand(v, i, b)
				}
				b.Append(twins[v])
			}
			if twins[v] != nil || v.Op != ssa.OpPhi {
				b.Append(v)
			}
		}
	}
	for _, v := range chosen {
		for i := 0; v.Op == ssa.OpPhi && i < len(v.Args); i++ {
			convertOperand(v, i, v.Block.Preds[i])
		}
		v.Op, v.Args, v.Int, v.Aux = back, []*ssa.Value{twins[v]}, 0, nil
	}
}
