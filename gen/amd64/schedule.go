package amd64

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// The scheduler reorders each long run of operations between writes. It drafts a few orders that
// need fewer registers (passes.go), lets independent work overlap in each (overlap.go), and keeps the
// one for which models of the machine's timing and of its spills (traffic.go) give the least cost.

// shortRun is the length below which a run is left alone.
const shortRun = 24

func schedule(f *ssa.Func, t *target) {
	s := &scheduler{target: t, f: f, uses: f.UseCounts(), nodes: make([]*node, f.ValueCount())}
	for _, b := range f.Blocks {
		ordered, rest := b.Phis(), b.Values[len(b.Phis()):]
		if len(rest) < shortRun || b.Cold {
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
	*target
	f     *ssa.Func
	uses  []int
	nodes []*node // by value ID, while a graph is being built
}

// node is a value that a run computes or reads.
type node struct {
	*ssa.Value
	args     []*node // but for floating ones
	position int     // in the run, or -1 if it comes from before
	result   bool    // it is used after the run
	repeat   bool    // an earlier node computes the same value
	vector   bool    // it takes a vector register

	pass int   // the last pass that a draft has put it in, counting from 1
	link *node // toward the node that stands for its strand, or to its latest copy
	traffic
	progress
}

func (s *scheduler) reorder(values []*ssa.Value) []*ssa.Value {
	if len(values) < shortRun {
		return values
	}
	run := s.graph(values)
	if !slices.ContainsFunc(run, func(n *node) bool { return !n.follows() }) {
		return values
	}
	var best []*node
	least, registers := 0, len(s.vector.Regs)
	for _, draft := range drafts(run, registers) {
		for _, reach := range []int{0, lookAhead} {
			order, time := overlap(renumber(draft), reach, registers)
			if cost := time + trafficOf(order, registers); best == nil || cost < least {
				best, least = order, cost
			}
		}
	}
	return s.rewrite(best)
}

func (s *scheduler) graph(values []*ssa.Value) (run []*node) {
	usesInside := make([]int, len(values))
	for i, v := range values {
		n := &node{Value: v, position: i, vector: s.classOf(v.Type) == s.vector}
		for _, arg := range v.Args {
			if arg.Block == nil {
				continue
			}
			if s.nodes[arg.ID] == nil {
				s.nodes[arg.ID] = &node{Value: arg, position: -1, vector: s.classOf(arg.Type) == s.vector}
			}
			from := s.nodes[arg.ID]
			if from.position >= 0 {
				usesInside[from.position]++
			}
			n.args = append(n.args, from)
		}
		s.nodes[v.ID], run = n, append(run, n)
	}
	for i, n := range run {
		n.result, s.nodes[n.ID] = usesInside[i] < s.uses[n.ID], nil
		for _, arg := range n.args {
			s.nodes[arg.ID] = nil
		}
	}
	return run
}

// renumber returns a new graph whose run is draft, in which a node may have come more than once.
func renumber(draft []*node) []*node {
	edges := 0
	for _, n := range draft {
		n.link, edges = nil, edges+len(n.args)
		for _, arg := range n.args {
			arg.link = nil
		}
	}
	run, nodes, args := make([]*node, len(draft)), make([]node, len(draft)), make([]*node, edges)
	for i, n := range draft {
		repeat := n.link != nil
		nodes[i] = node{Value: n.Value, position: i, result: n.result && !repeat, repeat: repeat, vector: n.vector}
		run[i], nodes[i].args, args = &nodes[i], args[:len(n.args)], args[len(n.args):]
		for j, arg := range n.args {
			if arg.link == nil {
				arg.link = &node{Value: arg.Value, position: -1, vector: arg.vector}
			}
			run[i].args[j] = arg.link
		}
		n.link = run[i]
	}
	return run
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
