// Package flushmode runs the operations that flush subnormals in the CPU's own mode for that, in which they are plain instructions.
// The mode applies to all floats, so the operations that keep subnormals must run outside it, and to switch takes time.
// Where that is not worth it, an operation flushes by arithmetic instead.
//
//	v3 = fmul [ftz] v1, v2          flushmode [1]; v3 = fmul v1, v2
//	v4 = fext v3              =>    flushmode; v4 = fext v3
//
// Each switch is a block of its own, so passes that keep operations in their blocks may follow, and no others.
package flushmode

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Tininess says when a CPU in its flush mode judges whether a result is subnormal.
type Tininess uint8

// The two ways that IEEE 754 allows.
const (
	AfterRounding Tininess = iota // as a GPU does
	BeforeRounding
)

// A Mode is what the CPU does with subnormals. It is the Int of an OpFlushMode.
type Mode int64

// The modes. Go runs in the first.
const (
	Keep Mode = iota
	Flush
)

func (m Mode) other() Mode { return Keep + Flush - m }

// Run leaves no operation in a lanes function that flushes, other than by the mode that it runs in.
// The function starts and ends in Keep. A call out sets the mode aside by itself.
func Run(f *ssa.Func, tininess Tininess) {
	if !f.Holds((*ssa.Value).Flushes) {
		return
	}
	p := planner{loops: analysis.FindLoops(f), tininess: tininess, routines: map[*ssa.Func]bool{}}
	modes := p.chooseLoopModes()
	modeOf := func(b *ssa.Block) Mode { return modes[p.loops.Of(b)] }
	r := newRewriter(f, tininess)
	for _, b := range p.loops.Order {
		for _, succ := range b.Succs {
			if modeOf(succ) != modeOf(b) {
				switchOn(b, succ, modeOf(succ))
			}
		}
	}
	for _, b := range p.loops.Order {
		first, last := ends(b, modeOf(b))
		for _, c := range slices.Backward(r.rewrite(b, first, p.chooseModes(b, first, last), last)) {
			switchOn(b, b.SplitAt(c.index), c.to)
		}
	}
	f.Tidy()
}

// ends returns the modes in which a block starts and ends, given that of its loop.
func ends(b *ssa.Block, usual Mode) (first, last Mode) {
	first, last = usual, usual
	if len(b.Preds) == 0 {
		first = Keep
	}
	if len(b.Succs) == 0 {
		last = Keep
	}
	return first, last
}

// switchOn sets the mode on the edge between two blocks.
func switchOn(from, to *ssa.Block, mode Mode) {
	b := ssa.Builder{Func: from.Func, Block: from.SplitEdge(to)}
	b.Emit(ssa.OpFlushMode, ssa.Void, int64(mode), nil)
}
