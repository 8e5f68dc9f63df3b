package analysis

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Loop is a natural loop: a header, and the blocks that reach a back edge to it without passing it.
type Loop struct {
	Header *ssa.Block
	Parent *Loop        // nil for an outermost loop
	Depth  int          // 1 for an outermost loop
	Blocks []*ssa.Block // in reverse postorder, those of inner loops included
}

// Loops is the loop nest of a function, with its dominator tree.
type Loops struct {
	*ssa.Dominators
	All         []*Loop // outer loops before those inside them
	Irreducible bool    // some cycle has several entries, and so is no Loop

	innermost []*Loop // by block ID
}

// FindLoops returns the loop nest of f.
func FindLoops(f *ssa.Func) *Loops {
	l := &Loops{Dominators: f.Dominators(), innermost: make([]*Loop, f.BlockCount())}
	for _, b := range slices.Backward(l.Order) {
		var latches []*ssa.Block
		for _, pred := range b.Preds {
			if l.Dominates(b, pred) {
				latches = append(latches, pred)
			} else if l.Index(pred) > l.Index(b) {
				l.Irreducible = true
			}
		}
		if latches != nil {
			l.collect(b, latches)
		}
	}
	slices.Reverse(l.All)
	for _, loop := range l.All {
		loop.Depth = 1 + loop.Parent.depth()
	}
	for _, b := range l.Order {
		for loop := l.Of(b); loop != nil; loop = loop.Parent {
			loop.Blocks = append(loop.Blocks, b)
		}
	}
	return l
}

// collect walks back from the latches to the header, adopting the inner loops on the way.
func (l *Loops) collect(header *ssa.Block, work []*ssa.Block) {
	loop := &Loop{Header: header}
	l.All = append(l.All, loop)
	l.innermost[header.ID] = loop
	for len(work) > 0 {
		b := work[len(work)-1]
		work = work[:len(work)-1]
		inner := l.innermost[b.ID]
		if inner == nil {
			l.innermost[b.ID] = loop
			work = append(work, b.Preds...)
			continue
		}
		if inner = inner.Outermost(); inner != loop {
			inner.Parent = loop
			work = append(work, inner.Header.Preds...)
		}
	}
}

// Of returns the innermost loop that holds b. It is nil if there is none, or if b is nil or newer than l.
func (l *Loops) Of(b *ssa.Block) *Loop {
	if b == nil || b.ID >= len(l.innermost) {
		return nil
	}
	return l.innermost[b.ID]
}

// Depth returns the number of loops that hold b.
func (l *Loops) Depth(b *ssa.Block) int { return l.Of(b).depth() }

// IsHeader reports whether b is the header of a loop.
func (l *Loops) IsHeader(b *ssa.Block) bool { return l.Of(b) != nil && l.Of(b).Header == b }

// Contains reports whether loop holds b. The nil loop stands for the whole function.
func (l *Loops) Contains(loop *Loop, b *ssa.Block) bool {
	inner := l.Of(b)
	for inner.depth() > loop.depth() {
		inner = inner.Parent
	}
	return inner == loop
}

// Edges divides the predecessors of loop's header into those outside the loop and those inside.
func (l *Loops) Edges(loop *Loop) (entries, latches []*ssa.Block) {
	for _, pred := range loop.Header.Preds {
		if l.Contains(loop, pred) {
			latches = append(latches, pred)
		} else {
			entries = append(entries, pred)
		}
	}
	return entries, latches
}

// Values iterates over the values in loop's blocks.
func (loop *Loop) Values(yield func(*ssa.Value) bool) {
	for _, b := range loop.Blocks {
		for _, v := range b.Values {
			if !yield(v) {
				return
			}
		}
	}
}

// Holds reports whether any value of loop matches.
func (loop *Loop) Holds(matches func(*ssa.Value) bool) bool {
	return slices.ContainsFunc(loop.Blocks, func(b *ssa.Block) bool { return slices.ContainsFunc(b.Values, matches) })
}

// Outermost returns the loop round loop that no other holds, which may be itself.
func (loop *Loop) Outermost() *Loop {
	for loop.Parent != nil {
		loop = loop.Parent
	}
	return loop
}

func (loop *Loop) depth() int {
	if loop == nil {
		return 0
	}
	return loop.Depth
}

// Nested returns the blocks of a reducible function in an order that follows every edge but back
// edges, and keeps together both each loop and, within a loop, what each block dominates.
func (l *Loops) Nested() []*ssa.Block {
	// A block that leaves loops follows the outermost of them, and not its own dominator.
	inside := map[*ssa.Block][]*ssa.Block{}
	after := map[*ssa.Block][]*ssa.Block{}
	for _, b := range l.Order[1:] {
		var left *Loop
		for loop := l.Of(l.Parent(b)); !l.Contains(loop, b); loop = loop.Parent {
			left = loop
		}
		if Traps(b) && len(b.Preds) == 1 { // it never comes back, so it need not wait for anything
			inside[b.Preds[0]] = slices.Insert(inside[b.Preds[0]], 0, b)
		} else if left == nil {
			inside[l.Parent(b)] = append(inside[l.Parent(b)], b)
		} else {
			after[left.Header] = append(after[left.Header], b)
		}
	}
	order := make([]*ssa.Block, 0, len(l.Order))
	var visit func(b *ssa.Block)
	visit = func(b *ssa.Block) {
		order = append(order, b)
		for _, next := range slices.Concat(inside[b], after[b]) {
			visit(next)
		}
	}
	visit(l.Order[0])
	return order
}
