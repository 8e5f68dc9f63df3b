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
	nextUse      int
	held, stored bool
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
	held, next := make([]*node, 0, s.Registers), s.nextUses(order)
	drop := func(n *node) {
		if n.held {
			i := slices.Index(held, n)
			held, n.held = append(held[:i], held[i+1:]...), false
		}
	}
	hold := func(n *node, stored bool) {
		if len(held) == s.Registers-1 { // one is left for constants and sequences
			victim := held[0]
			for _, other := range held {
				if other.nextUse > victim.nextUse {
					victim = other
				}
			}
			if drop(victim); !victim.stored {
				cost += s.Spill
			}
		}
		held, n.held, n.stored = append(held, n), true, stored
	}
	for _, n := range order {
		for _, arg := range n.args {
			if arg.vector && !arg.held {
				cost++
				hold(arg, true)
			}
		}
		for _, arg := range n.args {
			if arg.nextUse, next = next[len(next)-1], next[:len(next)-1]; arg.nextUse == unused {
				drop(arg)
			}
		}
		drop(n)
		n.nextUse, next = next[len(next)-1], next[:len(next)-1]
		if n.Op == ssa.OpHostLoad {
			cost++
		}
		if n.vector && n.nextUse != unused {
			hold(n, false)
		}
	}
	for _, n := range held {
		n.held = false
	}
	return cost
}

// nextUses returns a stack that gives, for each node of order in turn, when each operand and then the node is next used.
func (s *scheduler) nextUses(order []*node) []int {
	for _, n := range order {
		for _, arg := range n.args {
			arg.nextUse = unused
		}
	}
	for _, n := range order {
		if n.nextUse = unused; n.result {
			n.nextUse = afterRegion
		}
	}
	stack := s.stack[:0]
	for i, n := range slices.Backward(order) {
		stack, n.nextUse = append(stack, n.nextUse), unused
		for _, arg := range slices.Backward(n.args) {
			stack = append(stack, arg.nextUse)
		}
		for _, arg := range n.args {
			arg.nextUse = i
		}
	}
	s.stack = stack
	return stack
}
