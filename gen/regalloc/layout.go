package regalloc

import "slices"

// layOut orders the blocks: hot ones, then the moves of their side exits, then cold ones.
// A block on an edge follows its predecessor if it closes a loop, or leads to the block that comes next.
// Otherwise it goes before its successor, if nothing else would fall into that.
func (a *allocator) layOut() {
	var hot, cold, aside, order []*Block
	for _, b := range a.Blocks {
		if b.Cold {
			cold = append(cold, b)
		} else {
			hot = append(hot, b)
		}
	}
	isEdge := func(b *Block) bool { return b.ID >= len(a.blocks) }
	for _, blocks := range [][]*Block{hot, cold} {
		for i, b := range blocks {
			if at := lastEdgeTo(b, aside); at >= 0 && !mayFallInto(order[len(order)-1], b) {
				order = append(order, aside[at])
				aside = slices.Delete(aside, at, at+1)
			}
			order = append(order, b)
			var onward []*Block
			for _, edge := range b.Succs {
				switch {
				case !isEdge(edge):
				case edge.Cold == b.Cold && edge.Succs[0].Cold == b.Cold && edge.Succs[0].ID <= b.ID:
					order = append(order, edge)
				case i+1 < len(blocks) && edge.Succs[0] == blocks[i+1]:
					onward = append(onward, edge)
				default:
					aside = append(aside, edge)
				}
			}
			order = append(order, onward...)
		}
		order, aside = append(order, aside...), nil
	}
	a.Blocks = order
}

// lastEdgeTo returns the index of the last of edges that leads to b and is as cold, or -1.
func lastEdgeTo(b *Block, edges []*Block) int {
	for i, edge := range slices.Backward(edges) {
		if edge.Succs[0] == b && edge.Cold == b.Cold {
			return i
		}
	}
	return -1
}

// mayFallInto allows for a block with no code, which is not printed.
func mayFallInto(before, b *Block) bool {
	return slices.Contains(before.Succs, b) || len(b.Instrs) == 0 && len(b.Succs) == 1
}
