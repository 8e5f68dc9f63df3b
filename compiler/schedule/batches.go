package schedule

import (
	"cmp"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// This file lists orders for a region that needs more vector registers than there are. Such an order computes
// the region's results in batches, each of which loads what it needs just in time. So sixteen sums of products
//
//	a0 += x*p; a1 += x*q; ... a15 += w*s; a0 += y*t; ...
//
// become two batches with eight sums in registers.

// batch is some of the results of a region.
type batch []*node

// candidates returns the orders of a region that are worth timing. The first has one batch.
func (s *scheduler) candidates(region []*node) [][]*node {
	var results, vectors batch
	for _, n := range region {
		if n.result {
			results = append(results, n)
			if n.vector && !n.isDeferred() {
				vectors = append(vectors, n)
			}
		}
	}
	plain := inBatches(region, nil, results)
	all, cost := [][]*node{plain}, s.memoryCost(plain)
	if negligible := len(region) / 16; cost <= unavoidableLoads(region)+negligible {
		return all
	}
	onDemand := [][]batch{slices.Collect(slices.Chunk(vectors, 1))}
	for _, family := range [][][]batch{tilings(vectors, s.Registers), componentGroups(region, vectors), onDemand} {
		best, least := plain, cost
		for _, batches := range family {
			order := inBatches(region, batches, results)
			if spent := s.memoryCost(order) + len(batches); spent < least {
				best, least = order, spent
			}
		}
		if least < cost {
			all = append(all, best)
		}
	}
	return all
}

// isDeferred reports whether n should be put off until it is needed.
func (n *node) isDeferred() bool {
	return n.Op == ssa.OpHostLoad || n.Op == ssa.OpSplat || n.Op == ssa.OpZExt
}

// isRematerialised reports whether each batch should compute n for itself. Another goroutine may change memory
// outside the frame, so what comes from there, and may have passed a bounds check, is read only once.
func (n *node) isRematerialised() bool {
	return n.Op == ssa.OpSplat || n.Op == ssa.OpHostLoad && analysis.IsInFrame(n.Args[0])
}

// tilings treats results as a matrix whose rows and columns share operands, and returns ways to divide it into tiles.
func tilings(results batch, registers int) (all [][]batch) {
	const tileWidth, longestRow = 4, 32
	byOperands := slices.SortedStableFunc(slices.Values(results), func(a, b *node) int {
		return slices.CompareFunc(a.args, b.args, func(x, y *node) int { return cmp.Compare(x.position, y.position) })
	})
	for rowLength := tileWidth; rowLength < len(results) && rowLength <= longestRow; rowLength *= 2 {
		var tiled batch
		for column := 0; column < rowLength; column += tileWidth {
			for row := range slices.Chunk(byOperands, rowLength) {
				tiled = append(tiled, row[min(column, len(row)):min(column+tileWidth, len(row))]...)
			}
		}
		for _, size := range []int{registers / 2, 3 * registers / 4} {
			// A last batch with few chains would wait on their latency.
			if last := len(tiled) % size; len(tiled) > size && (last == 0 || last >= size/2) {
				all = append(all, slices.Collect(slices.Chunk(tiled, size)))
			}
		}
	}
	return all
}

// componentGroups finds the results that share no vector arithmetic, as those of different
// threads do, and gives batches of one such component and of two.
func componentGroups(region []*node, results batch) (all [][]batch) {
	for _, n := range region {
		n.link = n
		for _, arg := range n.args {
			if arg.position >= 0 && arg.vector && n.vector && !arg.isDeferred() {
				arg.component().link = n.component()
			}
		}
	}
	var components []batch
	index := map[*node]int{}
	for _, n := range results {
		if _, known := index[n.component()]; !known {
			index[n.component()], components = len(components), append(components, nil)
		}
		components[index[n.component()]] = append(components[index[n.component()]], n)
	}
	for size := 1; size <= 2 && size < len(components); size++ {
		var batches []batch
		for group := range slices.Chunk(components, size) {
			batches = append(batches, slices.Concat(group...))
		}
		all = append(all, batches)
	}
	return all
}

func (n *node) component() *node {
	for n.link != n {
		n.link, n = n.link.link, n.link.link
	}
	return n
}

// inBatches returns an order that computes the results of each batch in turn, and then the rest.
func inBatches(region []*node, batches []batch, rest batch) (order []*node) {
	for _, n := range region {
		n.batch = 0
	}
	number := 1
	var place func(n *node)
	place = func(n *node) {
		if n.position < 0 || n.batch == number || n.batch > 0 && !n.isRematerialised() {
			return
		}
		n.batch = number
		for _, arg := range n.args {
			place(arg)
		}
		order = append(order, n)
	}
	for _, results := range append(slices.Clip(batches), rest) {
		for _, n := range slices.Concat(unplacedSlice(results), results) {
			if n.batch == 0 {
				place(n)
			}
		}
		number++
	}
	return order
}

// unplacedSlice returns, in their first order, the nodes that results depend on and that are neither deferred nor placed.
func unplacedSlice(results batch) (slice batch) {
	const found = -1
	for work := slices.Clone(results); len(work) > 0; {
		n := work[len(work)-1]
		if work = work[:len(work)-1]; n.position >= 0 && n.batch == 0 {
			n.batch = found
			slice, work = append(slice, n), append(work, n.args...)
		}
	}
	for _, n := range slice {
		n.batch = 0
	}
	slices.SortFunc(slice, func(a, b *node) int { return cmp.Compare(a.position, b.position) })
	return slices.DeleteFunc(slice, (*node).isDeferred)
}
