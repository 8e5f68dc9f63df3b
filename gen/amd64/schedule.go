package amd64

import (
	"cmp"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// This file reorders the runs of operations between writes that need more vector registers than there are.
// It puts each load just before its first use. If that is not enough, it works out the run's results
// in several passes, each of which loads again what it needs. So sixteen sums of products
//
//	a0 += x*p; a1 += x*q; ... a15 += w*s; a0 += y*t; ...
//
// become two passes with eight sums in registers. An order is kept only if a model says that it saves traffic.

// shortRun is the length below which a run is left alone.
const shortRun = 24

func schedule(f *ssa.Func) {
	s := &scheduler{f: f, uses: f.UseCounts(), nodes: make([]*node, f.ValueCount())}
	for _, b := range f.Blocks {
		rest := b.Values[len(b.Phis()):]
		ordered := b.Phis()
		for len(rest) > 0 {
			n := slices.IndexFunc(rest, func(v *ssa.Value) bool { return v.Op.Has(ssa.Stays | ssa.Writes) })
			if n < 0 {
				n = len(rest)
			}
			end := min(n+1, len(rest))
			ordered = append(append(ordered, s.reorder(rest[:n])...), rest[n:end]...)
			rest = rest[end:]
		}
		b.Values = ordered
	}
}

type scheduler struct {
	f     *ssa.Func
	uses  []int
	nodes []*node // by value ID, for the current run
}

// node is a value that a run computes or reads.
type node struct {
	*ssa.Value
	args     []*node // but for floating ones
	position int     // in the run, or -1 if it comes from before
	result   bool    // it is used after the run
	reloads  bool    // it may be computed again in a later pass

	pass int // the last pass that an order has put it in, counting from 1
	traffic
}

func (s *scheduler) reorder(run []*ssa.Value) []*ssa.Value {
	if len(run) < shortRun {
		return run
	}
	original := s.graph(run)
	defer s.forget(original)
	best, least := original, trafficOf(original)
	if least <= unavoidableTraffic(original) {
		return run
	}
	for _, passes := range candidatePasses(original) {
		// Each pass has fewer independent chains than the whole, so it must save more than a little.
		order := inPasses(original, passes)
		if cost := trafficOf(order) + (len(passes)-1)*passCost; cost < least {
			best, least = order, cost
		}
	}
	return s.rewrite(best)
}

const passCost = 12

func (s *scheduler) graph(run []*ssa.Value) (nodes []*node) {
	usesInside := make([]int, len(run))
	for i, v := range run {
		n := &node{Value: v, position: i, reloads: canReload(v)}
		for _, arg := range v.Args {
			if arg.Block == nil {
				continue
			}
			if s.nodes[arg.ID] == nil {
				s.nodes[arg.ID] = &node{Value: arg, position: -1}
			}
			from := s.nodes[arg.ID]
			if from.position >= 0 {
				usesInside[from.position]++
			}
			n.args = append(n.args, from)
		}
		s.nodes[v.ID], nodes = n, append(nodes, n)
	}
	for i, n := range nodes {
		n.result = usesInside[i] < s.uses[n.ID]
	}
	return nodes
}

func (s *scheduler) forget(nodes []*node) {
	for _, n := range nodes {
		s.nodes[n.ID] = nil
		for _, arg := range n.args {
			s.nodes[arg.ID] = nil
		}
	}
}

// canReload reports whether v is a load, or a splat, that it is safe to repeat. Another goroutine may change
// memory outside the frame, so what comes from there, and may have passed a bounds check, is read only once.
func canReload(v *ssa.Value) bool {
	return v.Op == ssa.OpSplat || v.Op == ssa.OpPeek && isInFrame(v.Args[0], addressDepth)
}

func isInFrame(address *ssa.Value, depth int) bool {
	return address.Op == ssa.OpFrame || address.Op == ssa.OpAdd && depth > 0 &&
		(isInFrame(address.Args[0], depth-1) || isInFrame(address.Args[1], depth-1))
}

// waits reports whether n should be put off until it is needed.
func (n *node) waits() bool { return n.Op == ssa.OpPeek || n.Op == ssa.OpSplat || n.Op == ssa.OpZExt }

// candidatePasses returns some ways to divide the results of a run among passes.
// Results often form a table whose rows and columns share loads, and then a pass should be a tile of it.
func candidatePasses(run []*node) (candidates [][][]*node) {
	const tileWidth = 4
	var vectors, others []*node
	for _, n := range run {
		switch {
		case !n.result:
		case classOf(n.Type) == vector && !n.waits():
			vectors = append(vectors, n)
		default:
			others = append(others, n)
		}
	}
	candidates = append(candidates, [][]*node{slices.Concat(vectors, others)})
	for rowLength := tileWidth; rowLength < len(vectors) && rowLength <= 32; rowLength *= 2 {
		var tiled []*node
		for column := 0; column < rowLength; column += tileWidth {
			for row := range slices.Chunk(vectors, rowLength) {
				tiled = append(tiled, row[min(column, len(row)):min(column+tileWidth, len(row))]...)
			}
		}
		for _, size := range []int{8, 12} {
			// A last pass with few chains would wait on their latency.
			if last := len(tiled) % size; len(tiled) > size && (last == 0 || last >= size/2) {
				passes := slices.Collect(slices.Chunk(tiled, size))
				passes[len(passes)-1] = append(passes[len(passes)-1], others...)
				candidates = append(candidates, passes)
			}
		}
	}
	return candidates
}

// inPasses returns an order that computes the results of each pass in turn. A node that reloads may be in it again.
func inPasses(run []*node, passes [][]*node) (order []*node) {
	for _, n := range run {
		n.pass = 0
	}
	for i, results := range passes {
		pass := i + 1
		var place func(n *node)
		place = func(n *node) {
			if n.position < 0 || n.pass == pass || n.pass > 0 && !n.reloads {
				return
			}
			n.pass = pass
			for _, arg := range n.args {
				place(arg)
			}
			order = append(order, n)
		}
		for _, n := range unplacedSlice(results) {
			place(n)
		}
		for _, n := range results {
			if n.pass == 0 {
				place(n)
			}
		}
	}
	return order
}

// unplacedSlice returns, in their first order, the nodes that results depend on and that neither wait nor have a place.
func unplacedSlice(results []*node) (slice []*node) {
	const found = -1
	for work := slices.Clone(results); len(work) > 0; {
		n := work[len(work)-1]
		if work = work[:len(work)-1]; n.position >= 0 && n.pass == 0 {
			n.pass = found
			slice, work = append(slice, n), append(work, n.args...)
		}
	}
	for _, n := range slice {
		n.pass = 0
	}
	slices.SortFunc(slice, func(a, b *node) int { return cmp.Compare(a.position, b.position) })
	return slices.DeleteFunc(slice, (*node).waits)
}

// rewrite returns the values of an order, with a new one for each repeat.
func (s *scheduler) rewrite(order []*node) (values []*ssa.Value) {
	latest := make([]*ssa.Value, len(order)) // by position
	for _, n := range order {
		v := n.Value
		if latest[n.position] != nil {
			v = s.f.NewLike(v, slices.Clone(v.Args)...)
			v.Block = n.Block
		}
		args := n.args
		for i, arg := range v.Args {
			if arg.Block != nil {
				if from := args[0]; from.position >= 0 {
					v.Args[i] = latest[from.position]
				}
				args = args[1:]
			}
		}
		latest[n.position], values = v, append(values, v)
	}
	return values
}
