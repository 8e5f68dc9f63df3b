package regalloc

// layOut orders the blocks: hot ones, then the moves of their side exits, then cold ones.
// A block on an edge follows its predecessor if it closes a loop, or leads to the block that comes next.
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
