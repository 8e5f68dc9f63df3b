package golang

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// web is a set of values that are never live together, and so share a variable.
type web struct {
	owner *ssa.Value // the member that it is named after
	live  map[*ssa.Block][]span
	size  int // of live, in spans
}

// span is the points [from, to) of a block. Phis are at 0, value i is at i+1, and the ending follows.
type span struct{ from, to int }

type point struct {
	block *ssa.Block
	at    int
}

func ending(b *ssa.Block) point { return point{b, len(b.Values) + 1} }

// coalescer joins phis with their operands. It only spares the reader some copies, so it
// gives up when its budget is spent, which keeps it linear however long values live.
type coalescer struct {
	*layout
	defined []int     // by value ID, as a point of the value's block
	used    [][]point // by value ID
	budget  int
}

const coalescingEffort = 50 // steps for each value of the function

// coalesce returns, by value ID, the web of each value that shares a variable with others.
func coalesce(fn *ssa.Func, order []*ssa.Block, l *layout) []*web {
	n := fn.ValueCount()
	c := coalescer{l, make([]int, n), make([][]point, n), coalescingEffort * n}
	for _, b := range order {
		c.survey(b)
	}
	webs, shared := analysis.NewWebs(c.newWeb), make([]*web, n)
	var joined []*ssa.Value
	analysis.EachPhiOperand(order, func(phi, arg *ssa.Value) {
		if c.budget > 0 && c.hasVariable(phi) && c.hasVariable(arg) {
			webs.Join(phi, arg, c.merge)
			joined = append(joined, phi, arg)
		}
	})
	for _, v := range joined {
		shared[v.ID] = webs.Of(v)
	}
	return shared
}

// survey notes where the statements of b define and use variables.
func (c *coalescer) survey(b *ssa.Block) {
	for i, v := range b.Values {
		switch {
		case v.Op == ssa.OpPhi && c.isPrinted(v):
			for j, arg := range v.Args {
				c.use(arg, ending(b.Preds[j]))
			}
		case v.Op == ssa.OpExtract:
			c.defined[v.ID] = c.defined[v.Args[0].ID]
		case c.isStatement(v):
			c.defined[v.ID] = i + 1
			c.useOperands(v, point{b, i + 1})
		}
	}
	for _, control := range b.Controls {
		c.use(control, ending(b))
	}
}

func (c *coalescer) useOperands(v *ssa.Value, at point) {
	if v.Op == ssa.OpAtomic {
		at.at++ // it may read them after it has set its result
	}
	for _, arg := range c.printedOperands(v) {
		c.use(arg, at)
	}
	if isLocated(v) && c.fastPath[v.ID] {
		c.use(v.Address(), at) // for the full look-up
	}
}

func (c *coalescer) use(v *ssa.Value, at point) {
	c.leaves(v, func(leaf *ssa.Value) { c.used[leaf.ID] = append(c.used[leaf.ID], at) })
}

func (c *coalescer) newWeb(v *ssa.Value) *web {
	live := c.liveRange(v)
	return &web{owner: v, live: live, size: len(live)}
}

// liveRange walks back from each use of v to its definition.
func (c *coalescer) liveRange(v *ssa.Value) map[*ssa.Block][]span {
	live := map[*ssa.Block][]span{v.Block: {{c.defined[v.ID], c.defined[v.ID] + 1}}}
	for work := c.used[v.ID]; len(work) > 0; c.budget-- {
		use := work[len(work)-1]
		work = work[:len(work)-1]
		if spans := live[use.block]; spans != nil {
			spans[0].to = max(spans[0].to, use.at)
			continue
		}
		live[use.block] = []span{{0, use.at}}
		for _, pred := range use.block.Preds {
			work = append(work, point{pred, ending(pred).at + 1})
		}
	}
	return live
}

func (c *coalescer) merge(small, large *web) *web {
	if small.size > large.size {
		small, large = large, small
	}
	if c.interfere(small, large) {
		return nil
	}
	for b, spans := range small.live {
		large.live[b] = append(large.live[b], spans...)
	}
	if small.owner.Name != "" && (large.owner.Name == "" || small.owner.Op == ssa.OpPhi && large.owner.Op != ssa.OpPhi) {
		large.owner = small.owner
	}
	large.size += small.size
	small.live = nil
	return large
}

// interfere does not stop at the first overlap, so that what it spends does not depend on the order of a map.
func (c *coalescer) interfere(x, y *web) (overlap bool) {
	for b, spans := range x.live {
		for _, s := range spans {
			c.budget -= 1 + len(y.live[b])
			overlap = overlap || slices.ContainsFunc(y.live[b], func(t span) bool { return s.from < t.to && t.from < s.to })
		}
	}
	return overlap
}
