package speculate

// After the odd trips of an unrolled loop, the lanes fall into a few classes, each of which is regular. Such a loop
// needs no general copy. It runs for the class of the first lane, and again for the next, until none is left:
//
//	loop { load a[i] }    =>    do { first = firstlane i-lane; mine = i-lane == first
//	                                 if mine { loop { load a[first+lane] } }
//	                            } while !mine

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/plan/group"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// suitsPasses reports whether lanes may go through a loop at different times, and will take few turns to.
func suitsPasses(a *group.Analysis, loop *analysis.Loop, guesses []guess) bool {
	meets := func(v *ssa.Value) bool {
		return v.Has(ssa.SyncsWarp|ssa.SyncsBlock) || v.Access() != nil && v.Access().IsOrdered()
	}
	seen := map[*ssa.Value]bool{}
	return len(exitsOf(a, loop)) == 1 && !loop.Holds(meets) &&
		!slices.ContainsFunc(guesses, func(g guess) bool { return !hasFewClasses(a, g.value, seen) })
}

// exitsOf returns the edges that leave a loop.
func exitsOf(a *group.Analysis, loop *analysis.Loop) (edges [][2]*ssa.Block) {
	for _, from := range loop.Blocks {
		for _, to := range from.Succs {
			if !a.Contains(loop, to) {
				edges = append(edges, [2]*ssa.Block{from, to})
			}
		}
	}
	return edges
}

// hasFewClasses reports whether v varies only by the way that lanes have come, through branches and short loops.
func hasFewClasses(a *group.Analysis, v *ssa.Value, seen map[*ssa.Value]bool) bool {
	if seen[v] || !a.Shape(v).Varying {
		return true
	}
	switch seen[v] = true; {
	case v.Op != ssa.OpPhi && !keepsSteps(v):
		return false
	case v.Op == ssa.OpPhi && slices.ContainsFunc(v.Block.Preds, func(from *ssa.Block) bool {
		left := a.Of(from)
		return left != nil && (a.IsHeader(v.Block) && a.Of(v.Block) == left || !a.Contains(left, v.Block)) && !isShort(a, left)
	}):
		return false
	}
	return !slices.ContainsFunc(v.Args, func(arg *ssa.Value) bool { return !hasFewClasses(a, arg, seen) })
}

// mostOddTrips is more than nvcc leaves over when it unrolls a loop by four or eight.
const mostOddTrips = 8

// isShort reports whether the end of a loop depends on a small number that comes into it.
func isShort(a *group.Analysis, loop *analysis.Loop) (found bool) {
	marked := make([]bool, a.Source.ValueCount())
	for _, exit := range exitsOf(a, loop) {
		group.MarkOperands(marked, exit[0].Controls[0], func(v *ssa.Value) bool {
			isInside := a.Contains(loop, v.Block)
			found = found || !isInside && v.Type.IsInt() && a.Shape(v).Varying && a.Facts.Of(v).Max < mostOddTrips
			return isInside
		})
	}
	return found
}

// runInPasses rewrites a loop in a clone of the source.
func runInPasses(a *group.Analysis, clone *ssa.Cloner, loop *analysis.Loop, e *entry) {
	entries, _ := a.Edges(loop)
	header, exit := clone.Blocks[loop.Header], exitsOf(a, loop)[0]
	test := clone.Blocks[entries[0]].SplitEdge(header)
	enter := test.SplitEdge(header)
	test.RemoveEdge(enter)
	b := &ssa.Builder{Func: clone.Into, Block: test, Pos: header.Pos}
	mine := b.Bool(true)
	regular := e.test(b, clone, func(holds *ssa.Value) { mine = b.Op(ssa.OpAnd, mine, holds) })
	for _, block := range loop.Blocks {
		clone.Blocks[block].EachUse(func(operand **ssa.Value, _ *ssa.Block) { *operand = regular.Value(*operand) })
	}

	after := clone.Blocks[exit[1]]
	join := clone.Blocks[exit[0]].SplitEdge(after)
	done := join.SplitEdge(after)
	join.RemoveEdge(done)
	b.If(mine, enter, join)
	for _, phi := range after.Phis() {
		if result := &phi.Args[after.PredIndex(done)]; (*result).Block != nil {
			*result = join.NewPhi(phi.Type, *result, b.Func.Const(phi.Type, 0))
		}
	}
	b.Block = join
	b.If(mine, done, test)
}
