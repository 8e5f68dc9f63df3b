package ssa

import "slices"

// Dominators is the dominator tree of a function, found as in Cooper, Harvey and Kennedy,
// "A Simple, Fast Dominance Algorithm" (2001). It lives here because the verifier needs it.
type Dominators struct {
	Order []*Block // the reachable blocks in reverse postorder

	nodes []domNode // by block ID
}

type domNode struct {
	parent       *Block
	children     []*Block
	index        int // in Order
	enter, leave int // the extent of its subtree in a preorder walk
}

// Dominators returns f's dominator tree.
func (f *Func) Dominators() *Dominators {
	d := &Dominators{Order: f.Postorder(), nodes: make([]domNode, f.blockCount)}
	slices.Reverse(d.Order)
	for i, b := range d.Order {
		d.nodes[b.ID].index = i
	}
	for d.refine() {
	}
	for _, b := range d.Order[1:] {
		parent := &d.nodes[d.Parent(b).ID]
		parent.children = append(parent.children, b)
	}
	d.number(f.Entry(), 0)
	return d
}

func (d *Dominators) refine() (changed bool) {
	for _, b := range d.Order[1:] {
		var parent *Block
		for _, pred := range d.deepestFirst(b.Preds) {
			switch {
			case pred != d.Order[0] && d.Parent(pred) == nil:
			case parent == nil:
				parent = pred
			default:
				parent = d.Common(parent, pred)
			}
		}
		changed = changed || parent != d.Parent(b)
		d.nodes[b.ID].parent = parent
	}
	return changed
}

// deepestFirst orders many predecessors so that finding their common dominator climbs the tree only once.
func (d *Dominators) deepestFirst(preds []*Block) []*Block {
	const few = 8
	if len(preds) <= few {
		return preds
	}
	return slices.SortedFunc(slices.Values(preds), func(a, b *Block) int { return d.Index(b) - d.Index(a) })
}

func (d *Dominators) number(b *Block, next int) int {
	node := &d.nodes[b.ID]
	node.enter = next
	next++
	for _, child := range node.children {
		next = d.number(child, next)
	}
	node.leave = next
	return next
}

// Parent returns b's immediate dominator, or nil for the entry.
func (d *Dominators) Parent(b *Block) *Block { return d.nodes[b.ID].parent }

// Children returns the blocks that b immediately dominates, in reverse postorder.
func (d *Dominators) Children(b *Block) []*Block { return d.nodes[b.ID].children }

// Index returns b's position in Order.
func (d *Dominators) Index(b *Block) int { return d.nodes[b.ID].index }

// Dominates reports whether every path to b goes through a, which is so if they are the same.
func (d *Dominators) Dominates(a, b *Block) bool {
	return d.nodes[a.ID].enter <= d.nodes[b.ID].enter && d.nodes[b.ID].enter < d.nodes[a.ID].leave
}

// Common returns the nearest block that dominates both a and b.
func (d *Dominators) Common(a, b *Block) *Block {
	for a != b {
		if d.Index(a) > d.Index(b) {
			a = d.Parent(a)
		} else {
			b = d.Parent(b)
		}
	}
	return a
}
