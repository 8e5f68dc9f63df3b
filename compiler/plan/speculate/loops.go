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
	clone, copied, changed := a.Source.Cloned(), 0, false
	for _, loop := range a.All {
		size, isInnermost := 0, true
		for _, b := range loop.Blocks {
			size, isInnermost = size+len(b.Values), isInnermost && a.Of(b) == loop
		}
		if gathers := a.Gathers(loop.Blocks); isInnermost && size <= largestLoop && gathers > 0 {
			e := findEntry(a, loop)
			switch changed = changed || e != nil; {
			case e == nil:
			case suitsPasses(a, loop, e.guesses):
				runInPasses(a, clone, loop, e)
			default:
				duplicate(a, clone, loop, e)
				copied += gathers
			}
		}
	}
	if !changed {
		return nil
	}
	clone.Into.Tidy()
	if simplify(clone.Into); gathersOf(clone.Into, a) >= a.Gathers(a.Blocks)+copied {
		return nil
	}
	return clone.Into
}

// entry is the varying integers that come into a loop, as far as they are likely to be regular.
// Most follow from one or two, so only those are tested, and the rest are computed again.
type entry struct {
	guesses []guess
	derived []*ssa.Value // after their operands
	seen    map[*ssa.Value]bool
}

// findEntry returns nil unless one of them is part of an address in the loop.
func findEntry(a *group.Analysis, loop *analysis.Loop) *entry {
	e, upFront, wanted, gains := &entry{seen: map[*ssa.Value]bool{}}, a.UpFront(), partsOfAddresses(a, loop.Blocks), false
	isGuessable := func(v *ssa.Value) bool {
		return v.Type.IsInt() && a.Shape(v).Varying && (!upFront[v.ID] || a.Flat) && a.LikelyOffsets(v) != nil
	}
	var add func(v *ssa.Value, whole bool)
	add = func(v *ssa.Value, whole bool) {
		if e.seen[v] || !a.Shape(v).Varying {
			return
		}
		e.seen[v] = true
		if whole || !keepsSteps(v) || v.Op == ssa.OpOr || slices.ContainsFunc(v.Args, func(arg *ssa.Value) bool { return a.Shape(arg).Varying && !isGuessable(arg) }) {
			e.guesses = append(e.guesses, guess{value: v, offsets: a.LikelyOffsets(v)})
			return
		}
		for _, arg := range v.Args {
			add(arg, false)
		}
		e.derived = append(e.derived, v)
	}
	// An index that has been extended is regular only as part of an address, so any other use needs a test of its own.
	onlyAddresses := a.OnlyAddresses()
	for _, whole := range []bool{true, false} {
		for v := range loop.Values {
			for _, arg := range v.Args {
				if !a.Contains(loop, arg.Block) && isGuessable(arg) && whole == (arg.Type == ssa.I64 && (v.Op == ssa.OpPhi || !onlyAddresses[arg.ID])) {
					add(arg, whole)
					gains = gains || wanted[arg.ID]
				}
			}
		}
	}
	if !gains {
		return nil
	}
	return e
}

// test emits the regular form of each of the values, in a clone of the source, and calls require with each Pred that this rests on.
func (e *entry) test(b *ssa.Builder, clone *ssa.Cloner, require func(*ssa.Value)) (regular *ssa.Cloner) {
	regular = ssa.NewCloner(clone.Into)
	for _, guess := range e.guesses {
		actual := clone.Value(guess.value)
		value, holds := guess.test(b, actual)
		regular.Values[actual] = value
		require(holds)
	}
	for _, v := range clone.All(e.derived) {
		regular.Values[v] = b.Block.Append(b.Func.NewLike(v, regular.All(v.Args)...))
	}
	return regular
}

// duplicate adds the faster copy of loop to a clone of the source. Values leave a loop only through phis, so only those need mending.
func duplicate(a *group.Analysis, clone *ssa.Cloner, loop *analysis.Loop, e *entry) {
	entries, _ := a.Edges(loop)
	header, test := clone.Blocks[loop.Header], clone.Blocks[entries[0]]
	general := test.SplitEdge(header)
	test.RemoveEdge(general)
	b := &ssa.Builder{Func: clone.Into, Block: test, Pos: test.Pos}
	fast := e.test(b, clone, func(holds *ssa.Value) { b.Unless(b.Emit(ssa.OpAllLanes, ssa.Pred, 0, nil, holds), general) })
	var blocks []*ssa.Block
	for _, block := range loop.Blocks {
		blocks = append(blocks, clone.Blocks[block])
	}
	for _, param := range clone.Into.Params {
		fast.Values[param] = param
	}
	fast.Clone(blocks)
	MarkFallback(blocks)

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
