package opt

import "github.com/ptxgo/ptxgo/compiler/ssa"

// maxSpeculation is the most work, in cheap operations, that is worth doing to be rid of a branch.
const maxSpeculation = 12

// IfConvert replaces a branch whose arms are short and pure, and meet at once, with selects.
// PTX's predicated instructions lower to such branches.
//
//	b0: if c b1, b2
//	b1: y = add x, 1; jump b2    =>    b0: y = add x, 1; z = select c, y, x
//	b2: z = phi x, y
func IfConvert(f *ssa.Func) {
	for round, changed := 0, true; changed && round < maxRounds; round++ {
		changed = false
		for _, b := range f.Blocks {
			for convertBranch(b) {
				changed = true
				absorbSuccessor(b)
			}
		}
		f.Tidy()
	}
}

func convertBranch(b *ssa.Block) bool {
	if b.Kind != ssa.If {
		return false
	}
	then, join := followArm(b, b.Succs[0])
	otherwise, otherJoin := followArm(b, b.Succs[1])
	if join != otherJoin || armCost(b, then)+armCost(b, otherwise) > maxSpeculation {
		return false
	}
	for _, arm := range []*ssa.Block{then, otherwise} {
		if arm != b {
			moveValues(arm, b)
		}
	}
	build := &ssa.Builder{Func: b.Func, Block: b, Pos: b.Pos}
	i, j := join.PredIndex(then), join.PredIndex(otherwise)
	for _, phi := range join.Phis() {
		if phi.Args[i] != phi.Args[j] {
			choice := build.Op(ssa.OpSelect, b.Controls[0], phi.Args[i], phi.Args[j])
			choice.Name, phi.Args[i], phi.Args[j] = phi.Name, choice, choice
		}
	}
	if then == b {
		then, otherwise = otherwise, then
	}
	b.RemoveEdge(then)
	then.RemoveEdge(join)
	if otherwise != b {
		absorbSuccessor(b)
	}
	return true
}

// followArm returns the edge by which the way from b through succ meets other flow.
func followArm(b, succ *ssa.Block) (last, join *ssa.Block) {
	if len(succ.Preds) == 1 && succ.Kind == ssa.Jump && succ.Cold == b.Cold {
		return succ, succ.Succs[0]
	}
	return b, succ
}

func armCost(b, arm *ssa.Block) (cost int) {
	if arm == b {
		return 0
	}
	for _, v := range arm.Values {
		cost += speculationCost(v)
	}
	return cost
}

func speculationCost(v *ssa.Value) int {
	switch v.Op {
	case ssa.OpCopy, ssa.OpBitcast, ssa.OpSpecial, ssa.OpParam:
		return 0
	case ssa.OpFDiv, ssa.OpFSqrt, ssa.OpMulHiS, ssa.OpMulHiU:
		if ssa.InLanes(v.Op, v.Rounding()) {
			return maxSpeculation / 2
		}
	case ssa.OpDivS, ssa.OpDivU, ssa.OpRemS, ssa.OpRemU:
	default:
		if v.IsPure() && ssa.InLanes(v.Op, v.Rounding()) {
			return 1
		}
	}
	return maxSpeculation + 1
}
