package split

// This file shortens the lives of restored and saved values. A phase may carry more of them
// than there are registers, and would otherwise copy each to a spill slot and back.

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// sinkRestores moves the values of the block start, which have no effects, down to their first use outside loops.
// It relies on saves being at the very end of the phase, in blocks of their own.
func sinkRestores(f *ssa.Func, start *ssa.Block) {
	loops := analysis.FindLoops(f)
	homes := map[*ssa.Value]*ssa.Block{}
	use := func(v *ssa.Value, at *ssa.Block) {
		if v.Block != start {
			return
		}
		if homes[v] != nil {
			at = loops.Common(at, homes[v])
		}
		for loops.Of(at) != nil {
			at = loops.Parent(at)
		}
		homes[v] = at
	}
	for _, b := range f.Blocks {
		if b != start {
			b.EachUse(func(operand **ssa.Value, at *ssa.Block) { use(*operand, at) })
		}
	}
	arrivals := map[*ssa.Block][]*ssa.Value{}
	for _, v := range slices.Backward(start.Values) {
		for _, arg := range v.Args {
			use(arg, homes[v])
		}
		arrivals[homes[v]] = append(arrivals[homes[v]], v)
	}
	start.Values = nil
	for _, b := range f.Blocks {
		if len(arrivals[b]) > 0 {
			placeBeforeUses(b, arrivals[b])
		}
	}
}

// placeBeforeUses puts each of values into b as late as it can be, but before any save.
func placeBeforeUses(b *ssa.Block, values []*ssa.Value) {
	unplaced := map[*ssa.Value]bool{}
	for _, v := range values {
		unplaced[v] = true
	}
	var place func(operands []*ssa.Value)
	place = func(operands []*ssa.Value) {
		for _, v := range operands {
			if unplaced[v] {
				delete(unplaced, v)
				place(v.Args)
				b.Append(v)
			}
		}
	}
	old := b.Values
	b.Values = nil
	for _, v := range old {
		if v.Op == ssa.OpFrameStore && len(unplaced) > 0 {
			place(values)
		} else if v.Op != ssa.OpPhi {
			place(v.Args)
		}
		b.Append(v)
	}
	place(values)
}

// hoistSaves moves each save up to its value, or to the last use of its slot in the block.
func hoistSaves(f *ssa.Func) {
	for _, b := range f.Blocks {
		position := map[*ssa.Value]int{}
		lastUse := map[int64]int{}
		after := make([][]*ssa.Value, len(b.Values)+1) // what follows the first so many values
		for i, v := range b.Values {
			at := i + 1
			switch v.Op {
			case ssa.OpFrameStore:
				at = max(len(b.Phis()), lastUse[v.Int], position[v.Args[1]])
				if index := v.Args[0]; index.Block == b && position[index] > at {
					v.Args[0] = f.NewLike(index)
					after[at] = append(after[at], v.Args[0])
				}
				lastUse[v.Int] = at
			case ssa.OpFrameLoad, ssa.OpFrameBroadcast:
				lastUse[v.Int] = at
			}
			position[v], after[at] = at, append(after[at], v)
		}
		b.Values = nil
		for _, v := range slices.Concat(after...) {
			b.Append(v)
		}
	}
	f.Tidy()
}
