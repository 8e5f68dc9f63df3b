package ssa

import "slices"

// Dominators is the dominator tree of a function, found as in Cooper, Harvey and Kennedy,
// "A Simple, Fast Dominance Algorithm" (2001). It lives here because the verifier needs it.
type Dominators struct {
	Order    []*Block // the reachable blocks in reverse postorder
	Preorder []*Block // the same in a walk of the tree, which takes children in that order

	nodes []domNode // by block ID
}

type domNode struct {
	parent      *Block
	index       int32 // in Order
	enter, size int32 // the extent of its subtree in Preorder
}

// Dominators returns f's dominator tree.
func (f *Func) Dominators() *Dominators {
	d := &Dominators{Order: f.Postorder(), nodes: make([]domNode, f.blockCount)}
	slices.Reverse(d.Order)
	for i, b := range d.Order {
		d.nodes[b.ID].index = int32(i)
	}
	for d.refine() {
	}
	d.number()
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

// number lays the tree out in preorder. A parent comes before its children in Order, so it needs no recursion.
func (d *Dominators) number() {
	for _, b := range slices.Backward(d.Order) {
		node := &d.nodes[b.ID]
		if node.size++; node.parent != nil {
			d.nodes[node.parent.ID].size += node.size
		}
	}
	d.Preorder = make([]*Block, len(d.Order))
	placed := make([]int32, len(d.nodes)) // by block ID: how much of its subtree has places
	for _, b := range d.Order {
		node := &d.nodes[b.ID]
		if parent := node.parent; parent != nil {
			node.enter = d.nodes[parent.ID].enter + placed[parent.ID]
			placed[parent.ID] += node.size
		}
		d.Preorder[node.enter], placed[b.ID] = b, 1
	}
}

// Parent returns b's immediate dominator, or nil for the entry.
func (d *Dominators) Parent(b *Block) *Block { return d.nodes[b.ID].parent }

// Index returns b's position in Order.
func (d *Dominators) Index(b *Block) int { return int(d.nodes[b.ID].index) }

// Dominates reports whether every path to b goes through a, which is so if they are the same.
func (d *Dominators) Dominates(a, b *Block) bool {
	below := d.nodes[b.ID].enter - d.nodes[a.ID].enter
	return 0 <= below && below < d.nodes[a.ID].size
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
