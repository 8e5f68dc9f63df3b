package analysis

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Flow says how a group of threads that share one program counter gets through a function,
// after Moll and Hack, "Partial Control-Flow Linearization" (PLDI 2018).
//
// The group visits blocks in one fixed order. Where its threads disagree on a branch, it goes on at
// the earliest block that any of them wants, and the others wait at theirs. A branch on which they
// agree stays a branch. Whether a phi is uniform falls out of the same bookkeeping: it is not if
// threads can join others that already wait at its block.
//
// The function must be reducible, and each loop must have one latch, which only jumps to the header.
type Flow struct {
	*Loops
	Blocks []*ssa.Block // in the order of execution

	place     []Place  // by block ID
	waiting   []Places // by place
	divergent []bool   // by block ID
}

// Place is a position in Flow.Blocks. The one after the last is where threads that have exited wait.
type Place int32

// Places is a sorted set of places. Sets share their memory, so none is ever changed.
type Places []Place

// Has reports whether p is in s.
func (s Places) Has(p Place) bool {
	_, found := slices.BinarySearch(s, p)
	return found
}

// With returns the union of s and more, which is sorted too. It is s itself if that has them all.
func (s Places) With(more ...Place) Places {
	if s.covers(more) {
		return s
	}
	union := make(Places, 0, len(s)+len(more))
	for _, p := range more {
		for len(s) > 0 && s[0] <= p {
			if s[0] < p {
				union = append(union, s[0])
			}
			s = s[1:]
		}
		union = append(union, p)
	}
	return append(union, s...)
}

func (s Places) covers(other Places) bool {
	for _, p := range s {
		if len(other) > 0 && other[0] == p {
			other = other[1:]
		}
	}
	return len(other) == 0
}

func newFlow(loops *Loops) *Flow {
	count := loops.Order[0].Func.BlockCount()
	fl := &Flow{Loops: loops, Blocks: loops.Nested(), place: make([]Place, count), divergent: make([]bool, count)}
	fl.waiting = make([]Places, len(fl.Blocks)+1)
	for i, b := range fl.Blocks {
		fl.place[b.ID] = Place(i)
	}
	return fl
}

// solve finds where threads wait in blocks, a run of fl.Blocks, together with the facts about values, since each depends on the other.
func (fl *Flow) solve(blocks []*ssa.Block, update func(*ssa.Value) (changed bool), differs func(*ssa.Value) bool) {
	settle(blocks, update, func(b *ssa.Block) (changed bool) {
		fl.divergent[b.ID] = b.Kind == ssa.If && differs(b.Controls[0])
		for _, route := range fl.Routes(b) {
			changed = fl.follow(route) || changed
		}
		if skip := fl.Waiting(b); len(skip) > 0 {
			changed = fl.follow(skip) || changed
		}
		return changed
	})
}

func (fl *Flow) follow(route Places) (changed bool) {
	before := fl.waiting[route[0]]
	fl.waiting[route[0]] = before.With(route[1:]...)
	return len(fl.waiting[route[0]]) != len(before)
}

// Routes returns, for each way in which the group can leave b, the places where threads then wait.
// It goes to the first of them. A uniform branch has a route for each successor, and a trap has none.
func (fl *Flow) Routes(b *ssa.Block) []Places {
	waiting := fl.Waiting(b)
	switch {
	case Traps(b):
		return nil
	case len(b.Succs) == 0:
		return []Places{waiting.With(fl.End())}
	case fl.Diverges(b):
		return []Places{waiting.With(fl.Place(b.Succs[0])).With(fl.Place(b.Succs[1]))}
	}
	routes := make([]Places, len(b.Succs))
	for i, succ := range b.Succs {
		routes[i] = waiting.With(fl.Place(succ))
	}
	return routes
}

// Traps reports whether b ends the launch with a fault.
func Traps(b *ssa.Block) bool {
	return b.Kind == ssa.Exit && len(b.Values) > 0 && b.Values[len(b.Values)-1].Op == ssa.OpTrap
}

// Place returns b's position in the order of execution.
func (fl *Flow) Place(b *ssa.Block) Place { return fl.place[b.ID] }

// span returns the run of fl.Blocks from loop's header to its last block.
func (fl *Flow) span(loop *Loop) []*ssa.Block {
	last := slices.MaxFunc(loop.Blocks, func(a, b *ssa.Block) int { return int(fl.Place(a) - fl.Place(b)) })
	return fl.Blocks[fl.Place(loop.Header) : fl.Place(last)+1]
}

// End returns the place where threads that have exited wait.
func (fl *Flow) End() Place { return Place(len(fl.Blocks)) }

// Waiting returns the places where other threads may be waiting while the group is at b.
func (fl *Flow) Waiting(b *ssa.Block) Places { return fl.waiting[fl.Place(b)] }

// Apart reports whether threads that have not exited may be waiting elsewhere while the group is at b.
func (fl *Flow) Apart(b *ssa.Block) bool {
	return len(fl.Waiting(b)) > 0 && fl.Waiting(b)[0] != fl.End()
}

// Diverges reports whether the threads may disagree on the branch that ends b.
func (fl *Flow) Diverges(b *ssa.Block) bool { return fl.divergent[b.ID] }

// Joins reports whether threads that go from pred to b may find others waiting there.
func (fl *Flow) Joins(pred, b *ssa.Block) bool { return fl.Waiting(pred).Has(fl.Place(b)) }

// Merges reports whether the threads at b may have come by different edges, or at different times.
func (fl *Flow) Merges(b *ssa.Block) bool {
	return slices.ContainsFunc(b.Preds, func(pred *ssa.Block) bool { return fl.Joins(pred, b) })
}

// Reconverges returns a dominator of b all of whose threads go on to b, or nil.
func (fl *Flow) Reconverges(b *ssa.Block) *ssa.Block {
	from := fl.Parent(b)
	for from != nil && fl.Of(from) != fl.Of(b) {
		from = fl.Parent(from)
	}
	if from == nil {
		return nil
	}
	for _, between := range fl.Blocks[fl.Place(from):fl.Place(b)] {
		escapes := slices.ContainsFunc(between.Succs, func(s *ssa.Block) bool { return fl.Place(s) > fl.Place(b) })
		if escapes || len(between.Succs) == 0 && !Traps(between) {
			return nil
		}
	}
	return from
}

// Reachable returns, by block ID, the blocks that threads waiting at places can still visit.
func (fl *Flow) Reachable(places Places) []bool {
	reached := make([]bool, len(fl.place))
	var visit func(b *ssa.Block)
	visit = func(b *ssa.Block) {
		if !reached[b.ID] {
			reached[b.ID] = true
			for _, succ := range b.Succs {
				visit(succ)
			}
		}
	}
	for _, p := range places {
		if p != fl.End() {
			visit(fl.Blocks[p])
		}
	}
	return reached
}
