package speculate

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/plan/group"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Loops returns a function in which the innermost loops that gain by it have a faster copy, or nil if none does.
// nvcc does the odd trips of an unrolled loop first, after which the index is not provably regular.
func Loops(a *group.Analysis, simplify func(*ssa.Func)) *ssa.Func {
	const largestLoop = 3000 // values
	if !mayGain(a) {
		return nil
	}
	clone, copied := a.Source.Cloned(), 0
	for _, loop := range a.All {
		size, isInnermost := 0, true
		for _, b := range loop.Blocks {
			size, isInnermost = size+len(b.Values), isInnermost && a.Of(b) == loop
		}
		if gathers := a.Gathers(loop.Blocks); isInnermost && size <= largestLoop && gathers > 0 {
			if guesses := entryGuesses(a, loop); len(guesses) > 0 {
				duplicate(a, clone, loop, guesses)
				copied += gathers
			}
		}
	}
	if copied == 0 {
		return nil
	}
	clone.Into.Tidy()
	if simplify(clone.Into); gathersOf(clone.Into, a) >= a.Gathers(a.Blocks)+copied {
		return nil
	}
	return clone.Into
}

// entryGuesses returns guesses at the varying integers that come into loop, if one is part of an address there.
func entryGuesses(a *group.Analysis, loop *analysis.Loop) (guesses []guess) {
	seen, upFront := map[*ssa.Value]bool{}, a.UpFront()
	for v := range loop.Values {
		for _, arg := range v.Args {
			if seen[arg] || a.Contains(loop, arg.Block) || !arg.Type.IsInt() || !a.Shape(arg).Varying || upFront[arg.ID] && !a.Flat {
				continue
			}
			if offsets := a.LikelyOffsets(arg); offsets != nil {
				seen[arg], guesses = true, append(guesses, guess{arg, offsets})
			}
		}
	}
	wanted := partsOfAddresses(a, loop.Blocks)
	if !slices.ContainsFunc(guesses, func(g guess) bool { return wanted[g.value.ID] }) {
		return nil
	}
	return guesses
}

// duplicate adds the faster copy of loop to a clone of the source. Values leave a loop only through phis, so only those need mending.
func duplicate(a *group.Analysis, clone *ssa.Cloner, loop *analysis.Loop, guesses []guess) {
	entries, _ := a.Edges(loop)
	header, test := clone.Blocks[loop.Header], clone.Blocks[entries[0]]
	general := test.SplitEdge(header)
	test.RemoveEdge(general)
	b, fast := &ssa.Builder{Func: clone.Into, Block: test, Pos: test.Pos}, ssa.NewCloner(clone.Into)
	for _, guess := range guesses {
		actual := clone.Value(guess.value)
		regular, holds := guess.test(b, actual)
		b.Unless(b.Emit(ssa.OpAllLanes, ssa.Pred, 0, nil, holds), general)
		fast.Values[actual] = regular
	}
	var blocks []*ssa.Block
	for _, block := range loop.Blocks {
		blocks = append(blocks, clone.Blocks[block])
	}
	for _, param := range clone.Into.Params {
		fast.Values[param] = param
	}
	fast.Clone(blocks)

	b.Jump(fast.Blocks[header])
	for _, phi := range header.Phis() {
		fast.Values[phi].Args = append(fast.Values[phi].Args, fast.Value(phi.Args[header.PredIndex(general)]))
	}
	for _, block := range blocks {
		from := fast.Blocks[block]
		for i, to := range block.Succs {
			if fast.Blocks[to] != nil {
				continue
			}
			for _, phi := range to.Phis() {
				phi.Args = append(phi.Args, fast.Value(phi.Args[to.PredIndex(block)]))
			}
			from.Succs, to.Preds = slices.Insert(from.Succs, i, to), append(to.Preds, from)
		}
	}
}
