package schedule

import (
	"math"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// This file estimates the loads and stores of an order, by simulating the allocator on the vector registers.

const (
	afterRegion = math.MaxInt - 1
	unused      = math.MaxInt
)

// spillState is the state of a node in the model.
type spillState struct {
	nextUse int
	stored  bool
}

func unavoidableLoads(region []*node) (loads int) {
	outside := map[*node]bool{}
	for _, n := range region {
		if n.Op == ssa.OpHostLoad {
			loads++
		}
		for _, arg := range n.args {
			if arg.position < 0 && arg.vector {
				outside[arg] = true
			}
		}
	}
	return loads + len(outside)
}

// memoryCost returns the price of the loads and spills of an order. It evicts the value whose next use is furthest away.
func (s *scheduler) memoryCost(order []*node) (cost int) {
	var held []*node
	next := nextUses(order)
	hold := func(n *node, stored bool) {
		if len(held) == s.Registers-1 { // one is left for constants and sequences
			victim := slices.MaxFunc(held, func(a, b *node) int { return a.nextUse - b.nextUse })
			if !victim.stored {
				cost += s.Spill
			}
			held = slices.DeleteFunc(held, func(n *node) bool { return n == victim })
		}
		held, n.stored = append(held, n), stored
	}
	for _, n := range order {
		for _, arg := range n.args {
			if arg.vector && !slices.Contains(held, arg) {
				cost++
				hold(arg, true)
			}
		}
		for _, arg := range n.args {
			arg.nextUse, next = next[len(next)-1], next[:len(next)-1]
		}
		held = slices.DeleteFunc(held, func(h *node) bool { return h.nextUse == unused || h == n })
		n.nextUse, next = next[len(next)-1], next[:len(next)-1]
		if n.Op == ssa.OpHostLoad {
			cost++
		}
		if n.vector {
			hold(n, false)
		}
	}
	return cost
}

// nextUses returns a stack that gives, for each node of order in turn, when each operand and then the node is next used.
func nextUses(order []*node) []int {
	size := 0
	for _, n := range order {
		size += 1 + len(n.args)
		for _, arg := range n.args {
			arg.nextUse = unused
		}
	}
	for _, n := range order {
		if n.nextUse = unused; n.result {
			n.nextUse = afterRegion
		}
	}
	stack := make([]int, 0, size)
	for i, n := range slices.Backward(order) {
		stack, n.nextUse = append(stack, n.nextUse), unused
		for _, arg := range slices.Backward(n.args) {
			stack = append(stack, arg.nextUse)
		}
		for _, arg := range n.args {
			arg.nextUse = i
		}
	}
	return stack
}
