package group

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// LikelyNear guesses whether the lanes of an index with no likely step still lie close together. That is taken to be so if
// it follows from where the threads are by way of floats, as coordinates do, or of a factor that is more likely a stride than a pitch.
func (a *Analysis) LikelyNear(index *ssa.Value) bool {
	const budget = 64
	seen := map[*ssa.Value]bool{}
	var strays func(v *ssa.Value) bool
	strays = func(v *ssa.Value) bool {
		if seen[v] || a.IsUniform(v) {
			return false
		}
		seen[v] = true
		if v.Type.IsInt() {
			if step, ok := a.LikelyStep(v, a.Lanes); ok {
				return step < -2 || step > 2
			}
		}
		return len(seen) > budget || !a.isSmooth(v) || slices.ContainsFunc(v.Args, func(arg *ssa.Value) bool { return arg.Type != ssa.Pred && strays(arg) })
	}
	_, hasStep := a.LikelyStep(index, a.Lanes)
	return !hasStep && !strays(index)
}

// isSmooth reports whether v is likely to be near in neighbouring lanes if its operands are.
func (a *Analysis) isSmooth(v *ssa.Value) bool {
	switch v.Op {
	case ssa.OpPhi, ssa.OpSelect, ssa.OpAdd, ssa.OpSub, ssa.OpMinS, ssa.OpMinU, ssa.OpMaxS, ssa.OpMaxU, ssa.OpSToF, ssa.OpUToF, ssa.OpFToS, ssa.OpFToU:
		return true
	case ssa.OpMul: // a column times something, as in a pooling layer, or a row that was found in floats
		return slices.ContainsFunc(v.Args, func(arg *ssa.Value) bool { return a.isColumn(arg) })
	}
	return v.Type.IsFloat() && v.Has(ssa.Arithmetic) && v.Op != ssa.OpBitcast
}

// isColumn reports whether v looks like a remainder.
func (a *Analysis) isColumn(v *ssa.Value) bool {
	return !a.IsUniform(v) && (v.Op == ssa.OpRemS || v.Op == ssa.OpRemU || v.Op == ssa.OpSub && v.Args[1].Op == ssa.OpMul)
}
