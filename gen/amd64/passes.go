package amd64

import (
	"cmp"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// This file drafts orders for a run that needs more vector registers than there are. A draft works out
// the run's results in passes, each of which loads what it needs just in time. So sixteen sums of products
//
//	a0 += x*p; a1 += x*q; ... a15 += w*s; a0 += y*t; ...
//
// become two passes with eight sums in registers.

// pass is some of the results of a run.
type pass []*node

// drafts returns the orders of a run that are worth timing. The first has one pass.
func drafts(run []*node, registers int) [][]*node {
	var results, vectors pass
	for _, n := range run {
		if n.result {
			results = append(results, n)
			if n.vector && !n.waits() {
				vectors = append(vectors, n)
			}
		}
	}
	plain := inPasses(run, nil, results)
	all, cost := [][]*node{plain}, trafficOf(plain, registers)
	if negligible := len(run) / 16; cost <= unavoidableTraffic(run)+negligible {
		return all
	}
	onDemand := [][]pass{slices.Collect(slices.Chunk(vectors, 1))}
	for _, family := range [][][]pass{tilings(vectors, registers), strandGroups(run, vectors), onDemand} {
		best, least := plain, cost
		for _, passes := range family {
			draft := inPasses(run, passes, results)
			if traffic := trafficOf(draft, registers) + len(passes); traffic < least {
				best, least = draft, traffic
			}
		}
		if least < cost {
			all = append(all, best)
		}
	}
	return all
}

// waits reports whether n should be put off until it is needed.
func (n *node) waits() bool {
	return n.Op == ssa.OpHostLoad || n.Op == ssa.OpSplat || n.Op == ssa.OpZExt
}

// reloads reports whether each pass should compute n for itself. Another goroutine may change memory
// outside the frame, so what comes from there, and may have passed a bounds check, is read only once.
func (n *node) reloads() bool {
	return n.Op == ssa.OpSplat || n.Op == ssa.OpHostLoad && isInFrame(n.Args[0], addressDepth)
}

func isInFrame(address *ssa.Value, depth int) bool {
	return address.Op == ssa.OpFrame || address.Op == ssa.OpAdd && depth > 0 &&
		(isInFrame(address.Args[0], depth-1) || isInFrame(address.Args[1], depth-1))
}

// tilings takes results for a table whose rows and columns share operands, and divides it into tiles.
func tilings(results pass, registers int) (all [][]pass) {
	const tileWidth, longestRow = 4, 32
	byOperands := slices.SortedStableFunc(slices.Values(results), func(a, b *node) int {
		return slices.CompareFunc(a.args, b.args, func(x, y *node) int { return cmp.Compare(x.position, y.position) })
	})
	for rowLength := tileWidth; rowLength < len(results) && rowLength <= longestRow; rowLength *= 2 {
		var tiled pass
		for column := 0; column < rowLength; column += tileWidth {
			for row := range slices.Chunk(byOperands, rowLength) {
				tiled = append(tiled, row[min(column, len(row)):min(column+tileWidth, len(row))]...)
			}
		}
		for _, size := range []int{registers / 2, 3 * registers / 4} {
			// A last pass with few chains would wait on their latency.
			if last := len(tiled) % size; len(tiled) > size && (last == 0 || last >= size/2) {
				all = append(all, slices.Collect(slices.Chunk(tiled, size)))
			}
		}
	}
	return all
}

// strandGroups finds the results that share no vector arithmetic, as those of different
// threads do, and gives passes of one such strand and of two.
func strandGroups(run []*node, results pass) (all [][]pass) {
	for _, n := range run {
		n.link = n
		for _, arg := range n.args {
			if arg.position >= 0 && arg.vector && n.vector && !arg.waits() {
				arg.strand().link = n.strand()
			}
		}
	}
	var strands []pass
	index := map[*node]int{}
	for _, n := range results {
		if _, known := index[n.strand()]; !known {
			index[n.strand()], strands = len(strands), append(strands, nil)
		}
		strands[index[n.strand()]] = append(strands[index[n.strand()]], n)
	}
	for size := 1; size <= 2 && size < len(strands); size++ {
		var passes []pass
		for group := range slices.Chunk(strands, size) {
			passes = append(passes, slices.Concat(group...))
		}
		all = append(all, passes)
	}
	return all
}

func (n *node) strand() *node {
	for n.link != n {
		n.link, n = n.link.link, n.link.link
	}
	return n
}

// inPasses returns a draft that computes the results of each pass in turn, and then the rest.
func inPasses(run []*node, passes []pass, rest pass) (draft []*node) {
	for _, n := range run {
		n.pass = 0
	}
	number := 1
	var place func(n *node)
	place = func(n *node) {
		if n.position < 0 || n.pass == number || n.pass > 0 && !n.reloads() {
			return
		}
		n.pass = number
		for _, arg := range n.args {
			place(arg)
		}
		draft = append(draft, n)
	}
	for _, results := range append(slices.Clip(passes), rest) {
		for _, n := range slices.Concat(unplacedSlice(results), results) {
			if n.pass == 0 {
				place(n)
			}
		}
		number++
	}
	return draft
}

// unplacedSlice returns, in their first order, the nodes that results depend on and that neither wait nor have a place.
func unplacedSlice(results pass) (slice pass) {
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
