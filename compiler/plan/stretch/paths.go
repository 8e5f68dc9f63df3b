package stretch

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// paths says which blocks of a phase are *decided*: all the threads of a stretch reach them once, or none does.
// Its tables are by block ID.
type paths struct {
	dom     *ssa.Dominators
	guards  []*ssa.Block // the decided block that a thread must pass to get here; the earliest, of those that go together
	decided []bool
	headers []bool       // of loops
	reached []*ssa.Value // for a guard, the Pred that the stretch reaches it, once that has been emitted
}

func findPaths(f *ssa.Func, isSteady func(cond *ssa.Value) bool) paths {
	dom, count := f.Dominators(), f.BlockCount()
	p := paths{dom, make([]*ssa.Block, count), make([]bool, count), make([]bool, count), make([]*ssa.Value, count)}
	joins := findJoins(f, dom)
	isOpen := func(from *ssa.Block) bool {
		return !p.decided[from.ID] || from.Kind == ssa.If && !isSteady(from.Controls[0])
	}
	p.guards[f.Entry().ID], p.decided[f.Entry().ID] = f.Entry(), true
	for _, b := range dom.Order[1:] {
		parent := dom.Parent(b)
		p.guards[b.ID] = p.guards[parent.ID]
		switch {
		case slices.ContainsFunc(b.Preds, func(from *ssa.Block) bool { return dom.Index(from) >= dom.Index(b) }):
			p.headers[b.ID] = true
		case joins[parent.ID] == b:
			p.decided[b.ID] = p.decided[parent.ID]
		case !slices.ContainsFunc(b.Preds, isOpen):
			p.guards[b.ID], p.decided[b.ID] = b, true
		}
	}
	return p
}

// findJoins returns, by block ID, the nearest block that every path from there comes to before it loops or ends.
func findJoins(f *ssa.Func, dom *ssa.Dominators) []*ssa.Block {
	joins := make([]*ssa.Block, f.BlockCount())
	for _, b := range slices.Backward(dom.Order) {
		if len(b.Succs) == 0 || slices.ContainsFunc(b.Succs, func(to *ssa.Block) bool { return dom.Index(to) <= dom.Index(b) }) {
			continue
		}
		x, y := b.Succs[0], b.Succs[len(b.Succs)-1]
		for x != y && x != nil && y != nil {
			if dom.Index(x) > dom.Index(y) {
				x, y = y, x
			}
			x = joins[x.ID]
		}
		if x == y {
			joins[b.ID] = x
		}
	}
	return joins
}

func (p *paths) isDecided(b *ssa.Block) bool { return p.decided[b.ID] }

// reaches returns the Pred that the stretch reaches the decided block b.
func (s *Splitter) reaches(b *ssa.Block) *ssa.Value {
	b = s.guards[b.ID]
	if s.reached[b.ID] != nil {
		return s.reached[b.ID]
	}
	reached := s.Bool(len(b.Preds) == 0)
	for _, from := range b.Preds {
		edge := s.reaches(from)
		if from.Kind == ssa.If {
			cond := s.follow(from.Controls[0]).first
			if from.Succs[0] != b {
				cond = s.Op(ssa.OpNot, cond)
			}
			edge = s.Op(ssa.OpAnd, edge, cond)
		}
		reached = s.Op(ssa.OpOr, reached, edge)
	}
	s.reached[b.ID] = reached
	return reached
}

// assume makes the phase go straight to the guard b, as far as there is one way there.
func (s *Splitter) assume(b *ssa.Block) {
	s.reached[b.ID] = s.Bool(true)
	for ; len(b.Preds) == 1; b = s.guards[b.Preds[0].ID] {
		if from := b.Preds[0]; from.Kind == ssa.If {
			from.Controls[0] = s.phase.Const(ssa.Pred, uint64(1-slices.Index(from.Succs, b)))
		}
	}
}
