// Package schedule orders the operations of a lanes function so that they need fewer vector registers, and wait less
// for each other. It knows a target only by its number of registers and its [Costs].
//
// It works on one region at a time: a long stretch of a block with no write or side effect in it.
// It lists a few candidate orders that need fewer registers (batches.go), lets independent work overlap
// in each by list scheduling (list.go), and keeps the one whose time and spills (spills.go) cost least.
//
//	a1 = fma x, a0, c          a1 = fma x, a0, c
//	a2 = fma x, a1, c    =>    b1 = fma y, b0, c
//	b1 = fma y, b0, c          a2 = fma x, a1, c
//	b2 = fma y, b1, c          b2 = fma y, b1, c
package schedule

import (
	"cmp"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Costs models a processor. The unit of time is what it takes to issue one operation.
type Costs struct {
	Timings Timings // of operations on vectors and floats
	Other   Timing  // of those that are not listed

	Spill     int // the price of a spill, with the wait for the value to come back, where a load costs 1
	LookAhead int // how many operations one may be moved ahead of

	// Excess is how many more vectors than registers may be live, where spilling an idle one costs less than waiting.
	Excess int
}

// Timing says that an operation keeps a port busy for a time, and gives its result after a latency.
type Timing struct {
	Port          Port
	Busy, Latency int
}

// Timings holds the timing of each operation.
type Timings map[ssa.Op]Timing

// With adds a row to the table.
func (t Timings) With(port Port, busy, latency int, ops ...ssa.Op) Timings {
	for _, op := range ops {
		t[op] = Timing{port, busy, latency}
	}
	return t
}

// Port is a part of the processor that operations queue for.
type Port uint8

// The ports.
const (
	AnyPort Port = iota
	Multiplier
	Adder
	Divider
	Shifter
	portCount
)

// shortRegion is the length below which a region is left alone.
const shortRegion = 24

// Run schedules the hot blocks of f.
func Run(f *ssa.Func, unit ssa.Unit, costs *Costs) {
	s := &scheduler{Unit: unit, Costs: costs, f: f, uses: f.UseCounts(), nodes: make([]*node, f.ValueCount())}
	for _, b := range f.Blocks {
		ordered, rest := b.Phis(), b.Values[len(b.Phis()):]
		if len(rest) < shortRegion || b.Cold {
			continue
		}
		for len(rest) > 0 {
			n := slices.IndexFunc(rest, func(v *ssa.Value) bool { return v.Op.Has(ssa.SideEffect | ssa.Writes) })
			if n < 0 {
				n = len(rest)
			}
			end := min(n+1, len(rest))
			ordered, rest = append(append(ordered, s.reorder(rest[:n])...), rest[n:end]...), rest[end:]
		}
		b.Values = ordered
	}
}

type scheduler struct {
	ssa.Unit
	*Costs
	f     *ssa.Func
	uses  []int
	nodes []*node // by value ID, while a graph is being built

	// These are reused from region to region.
	stack       []int
	trial, best arena
}

// arena holds the nodes of one graph.
type arena struct {
	nodes []node
	args  []*node
	users []int
}

// node is a value that a region computes or reads.
type node struct {
	*ssa.Value
	args     []*node // without the floating ones
	position int     // in the region, or -1 if it comes from before
	result   bool    // it is used after the region
	repeat   bool    // an earlier node computes the same value
	vector   bool    // it takes a vector register
	timing   Timing

	batch int   // the last batch that an order has put it in, counting from 1
	link  *node // its parent in the union-find of components, or else its latest copy
	spillState
	progress
}

func (s *scheduler) reorder(values []*ssa.Value) []*ssa.Value {
	if len(values) < shortRegion {
		return values
	}
	region := s.graph(values)
	if !slices.ContainsFunc(region, func(n *node) bool { return !n.isFree() }) {
		return values
	}
	var best []*node
	least := 0
	for _, candidate := range s.candidates(region) {
		for _, reach := range []int{0, s.LookAhead} {
			order, time := s.list(s.trial.renumber(candidate), reach)
			if cost := time + s.memoryCost(order); best == nil || cost < least {
				best, least, s.best, s.trial = order, cost, s.trial, s.best
			}
		}
	}
	return s.rewrite(best)
}

func (s *scheduler) inVectorRegister(t ssa.Type) bool {
	return t.IsFloat() || t.IsVector() && (t.Scalar() != ssa.Pred || !s.HasMasks)
}

// graph returns the dependence graph of a region.
func (s *scheduler) graph(values []*ssa.Value) (region []*node) {
	usesInside, nodes := make([]int, len(values)), make([]node, len(values))
	for i, v := range values {
		n := &nodes[i]
		*n = node{Value: v, args: make([]*node, 0, len(v.Args)), position: i, vector: s.inVectorRegister(v.Type), timing: cmp.Or(s.Timings[v.Op], s.Other)}
		for _, arg := range v.Args {
			if arg.Block == nil {
				continue
			}
			if s.nodes[arg.ID] == nil {
				s.nodes[arg.ID] = &node{Value: arg, position: -1, vector: s.inVectorRegister(arg.Type)}
			}
			from := s.nodes[arg.ID]
			if from.position >= 0 {
				usesInside[from.position]++
			}
			n.args = append(n.args, from)
		}
		s.nodes[v.ID], region = n, append(region, n)
	}
	for i, n := range region {
		n.result, s.nodes[n.ID] = usesInside[i] < s.uses[n.ID], nil
		for _, arg := range n.args {
			s.nodes[arg.ID] = nil
		}
	}
	return region
}

// renumber returns a new graph for an order, in which a node may come more than once.
func (a *arena) renumber(order []*node) []*node {
	edges := 0
	for _, n := range order {
		n.link, edges = nil, edges+len(n.args)
		for _, arg := range n.args {
			arg.link = nil
		}
	}
	a.nodes, a.args, a.users = slices.Grow(a.nodes[:0], len(order)+edges), slices.Grow(a.args[:0], edges), slices.Grow(a.users[:0], edges)
	region, args := make([]*node, len(order)), a.args[:edges]
	add := func(n node) *node {
		a.nodes = append(a.nodes, n)
		return &a.nodes[len(a.nodes)-1]
	}
	for i, n := range order {
		repeat := n.link != nil
		region[i] = add(node{Value: n.Value, args: args[:len(n.args)], position: i, result: n.result && !repeat, repeat: repeat, vector: n.vector, timing: n.timing})
		args = args[len(n.args):]
		for j, arg := range n.args {
			if arg.link == nil {
				arg.link = add(node{Value: arg.Value, position: -1, vector: arg.vector})
			}
			region[i].args[j] = arg.link
			arg.link.userCount++
		}
		n.link = region[i]
	}
	users := a.users[:edges]
	for i := range a.nodes {
		n := &a.nodes[i]
		n.users, users = users[:0:n.userCount], users[n.userCount:]
	}
	return region
}

// rewrite returns the values of an order, with a new one for each repeat.
func (s *scheduler) rewrite(order []*node) (values []*ssa.Value) {
	for _, n := range order {
		if n.repeat {
			b := n.Block
			n.Value = s.f.NewLike(n.Value, slices.Clone(n.Args)...)
			n.Block = b
		}
		args := n.args
		for i, arg := range n.Args {
			if arg.Block != nil {
				n.Args[i], args = args[0].Value, args[1:]
			}
		}
		values = append(values, n.Value)
	}
	return values
}
