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

// mostOddTrips is more than nvcc leaves over when it unrolls a loop by four or eight.
const mostOddTrips = 8

// suitsPasses reports whether lanes may go through a loop at different times, and will take few turns to.
func suitsPasses(a *group.Analysis, loop *analysis.Loop, guesses []guess) bool {
	meets := func(v *ssa.Value) bool {
		return v.Has(ssa.SyncsWarp|ssa.SyncsBlock) || v.Access() != nil && v.Access().IsOrdered()
	}
	seen := map[*ssa.Value]bool{}
	return len(a.Exits(loop)) == 1 && !loop.Holds(meets) &&
		!slices.ContainsFunc(guesses, func(g guess) bool { return !hasFewClasses(a, g.value, seen) })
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
		return left != nil && (a.IsHeader(v.Block) && a.Of(v.Block) == left || !a.Contains(left, v.Block)) && !a.IsShort(left, mostOddTrips)
	}):
		return false
	}
	return !slices.ContainsFunc(v.Args, func(arg *ssa.Value) bool { return !hasFewClasses(a, arg, seen) })
}

// runInPasses rewrites a loop in a clone of the source.
func runInPasses(a *group.Analysis, clone *ssa.Cloner, loop *analysis.Loop, e *entry) {
	entries, _ := a.Edges(loop)
	header, exit := clone.Blocks[loop.Header], a.Exits(loop)[0]
	test := clone.Blocks[entries[0]].SplitEdge(header)
	enter := test.SplitEdge(header)
	test.RemoveEdge(enter)
	b := &ssa.Builder{Func: clone.Into, Block: test, Pos: header.Pos}
	mine := b.Bool(true)
	regular := e.test(b, clone, func(holds *ssa.Value) { mine = b.Op(ssa.OpAnd, mine, holds) })
	for _, block := range loop.Blocks {
		clone.Blocks[block].EachUse(func(operand **ssa.Value, _ *ssa.Block) { *operand = regular.Value(*operand) })
	}
	b.If(mine, enter, test)

	after := clone.Blocks[exit.To]
	b.Block = clone.Blocks[exit.From].SplitEdge(after)
	done := b.Block.SplitEdge(after)
	b.Block.RemoveEdge(done)
	group.EndTurn(b, done, test)
}
