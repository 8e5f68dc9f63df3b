package lowermem

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/plan/simd"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// regroup returns a function that makes each vector of the result of an OpRegroup. It comes after the loads
// have been lowered, since it often undoes their transposition. If halves part, it moves each as a word of its own.
func regroup(b *simd.Builder, v *ssa.Value) func(i int) *ssa.Value {
	b.Lanes = ssa.WarpSize
	how, parts, count := v.Aux.(ssa.Regrouping), 1, b.VectorCount(ssa.I32)
	sources := v.Args
	if !how.MovesWords() {
		parts, sources = 2, nil
		for word := range slices.Chunk(v.Args, count) {
			sources = slices.Concat(sources, b.EachImm(ssa.OpAnd, word, 0xffff), b.EachImm(ssa.OpShrU, word, 16))
		}
	}
	return func(i int) *ssa.Value {
		half := func(half int) *ssa.Value {
			return b.Rearrange(sources, 1, func(lane int) int {
				from := how.Source(ssa.Spot{Word: i / count, Lane: i%count*b.PerVector(ssa.I32) + lane, Half: half})
				return (from.Word*parts+from.Half)*ssa.WarpSize + from.Lane
			})[0]
		}
		if parts == 1 {
			return half(0)
		}
		return b.Op(ssa.OpOr, half(0), b.OpImm(ssa.OpShl, half(1), 16))
	}
}
