package opt

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// MakeReducible gives every cycle one entry. Where a cycle has several, all edges to them go to
// a new header instead, which branches on the number of the entry that was meant. Nothing is copied.
//
//	b0: if c b1, b2          b0: entry = c ? 1 : 2; jump h
//	b1: ...; jump b2    =>   h:  if entry == 1 b1, b2
//	b2: ...; jump b1         b1: ...; entry = 2; jump h
//	                         b2: ...; entry = 1; jump h
func MakeReducible(f *ssa.Func) {
	if analysis.FindLoops(f).Irreducible {
		reduceRegion(slices.Clone(f.Blocks))
		f.Tidy()
	}
}

func reduceRegion(region []*ssa.Block) {
	for _, cycle := range findCycles(region) {
		inside := setOf(cycle)
		entries := slices.DeleteFunc(slices.Clone(cycle), func(b *ssa.Block) bool {
			return !slices.ContainsFunc(b.Preds, func(pred *ssa.Block) bool { return !inside[pred] })
		})
		if len(entries) > 1 {
			dispatch(entries, inside)
		} else {
			cycle = slices.DeleteFunc(cycle, func(b *ssa.Block) bool { return b == entries[0] })
		}
		reduceRegion(cycle)
	}
}

func setOf(blocks []*ssa.Block) map[*ssa.Block]bool {
	set := make(map[*ssa.Block]bool, len(blocks))
	for _, b := range blocks {
		set[b] = true
	}
	return set
}

// dispatch sends all edges to the entries through one header. Only their phis need to move:
// since each entry could be reached from outside, no other value loses its dominance.
func dispatch(entries []*ssa.Block, inside map[*ssa.Block]bool) {
	f := entries[0].Func
	build := &ssa.Builder{Func: f, Block: f.NewBlock(), Pos: entries[0].Pos}
	header := build.Block
	meant := build.Emit(ssa.OpPhi, ssa.I32, 0, nil)
	for i, entry := range entries {
		// Edges from outside and from inside merge apart, or their merge would be another entry.
		outer := slices.DeleteFunc(slices.Clone(entry.Preds), func(pred *ssa.Block) bool { return inside[pred] })
		inner := slices.DeleteFunc(slices.Clone(entry.Preds), func(pred *ssa.Block) bool { return !inside[pred] })
		header.Preds = append(header.Preds, entry.Funnel(outer), entry.Funnel(inner))
		meant.Args = append(meant.Args, build.Int(ssa.I32, int64(i)), build.Int(ssa.I32, int64(i)))
	}
	movePhis(entries, header)
	for _, entry := range entries {
		for _, gate := range entry.Preds {
			gate.Succs[0] = header
		}
		entry.Preds = nil
	}
	last := len(entries) - 1
	for i, entry := range entries[:last] {
		build.Unless(build.OpImm(ssa.OpNe, meant, int64(i)), entry)
	}
	build.Jump(entries[last])
}

// movePhis moves the phis of each entry, which has two predecessors, to the header. Those of one
// register share a phi there, so a register that the cycle does not change ends up needing none.
func movePhis(entries []*ssa.Block, header *ssa.Block) {
	build := &ssa.Builder{Func: header.Func, Block: header}
	shared := map[ssa.Variable][]*ssa.Value{}
	for i, entry := range entries {
		taken := map[ssa.Variable]int{}
		for _, phi := range entry.Phis() {
			x := ssa.Variable{Type: phi.Type, Name: phi.Name}
			if taken[x] == len(shared[x]) {
				zeros := slices.Repeat([]*ssa.Value{header.Func.Const(x.Type, 0)}, len(header.Preds))
				shared[x] = append(shared[x], build.Emit(ssa.OpPhi, x.Type, 0, nil, zeros...))
			}
			moved := shared[x][taken[x]]
			taken[x]++
			copy(moved.Args[2*i:], phi.Args)
			phi.ReplaceWith(moved)
		}
	}
}

// findCycles returns the strongly connected components of region that have several blocks,
// by Kosaraju's two searches.
func findCycles(region []*ssa.Block) (cycles [][]*ssa.Block) {
	var finished []*ssa.Block
	unseen := setOf(region)
	for _, b := range region {
		finished = search(b, func(b *ssa.Block) []*ssa.Block { return b.Succs }, unseen, finished)
	}
	unseen = setOf(region)
	for _, b := range slices.Backward(finished) {
		if cycle := search(b, func(b *ssa.Block) []*ssa.Block { return b.Preds }, unseen, nil); len(cycle) > 1 {
			cycles = append(cycles, cycle)
		}
	}
	return cycles
}

// search appends to order, in postorder, the unseen blocks that b leads to.
func search(b *ssa.Block, next func(*ssa.Block) []*ssa.Block, unseen map[*ssa.Block]bool, order []*ssa.Block) []*ssa.Block {
	if !unseen[b] {
		return order
	}
	delete(unseen, b)
	for _, neighbour := range next(b) {
		order = search(neighbour, next, unseen, order)
	}
	return append(order, b)
}
