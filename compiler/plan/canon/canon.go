// Package canon puts loops into the form that the analyses of flow and uniformity need.
package canon

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Loops gives each loop of a reducible function one entry edge and one latch, both from blocks
// that only jump, and closes it: a value leaves a loop only as the operand of a phi.
// Func.Tidy undoes the closing.
func Loops(f *ssa.Func) *analysis.Loops {
	loops := analysis.FindLoops(f)
	for _, loop := range loops.All {
		entries, latches := loops.Edges(loop)
		for _, preds := range [][]*ssa.Block{entries, latches} {
			if len(preds) > 1 || preds[0].Kind != ssa.Jump {
				loop.Header.Funnel(preds)
			}
		}
	}
	loops = analysis.FindLoops(f)
	f.Blocks = loops.Order
	c := closer{loops: loops, outside: map[exitKey]*ssa.Value{}, phis: map[*ssa.Block][]*ssa.Value{}}
	c.close(f)
	return loops
}

// Latch returns the block that ends each trip round a loop in this form.
func Latch(loops *analysis.Loops, loop *analysis.Loop) *ssa.Block {
	_, latches := loops.Edges(loop)
	return latches[0]
}

type closer struct {
	loops   *analysis.Loops
	outside map[exitKey]*ssa.Value
	phis    map[*ssa.Block][]*ssa.Value
}

type exitKey struct {
	value *ssa.Value
	block *ssa.Block
}

func (c *closer) close(f *ssa.Func) {
	for _, b := range f.Blocks {
		b.EachUse(func(operand **ssa.Value, at *ssa.Block) { *operand = c.valueAt(*operand, at) })
	}
	for exit, phis := range c.phis {
		slices.Reverse(phis)
		exit.Values = append(phis, exit.Values...)
	}
}

// valueAt returns what stands for v in a block that v dominates, after as many loops as v leaves on the way.
func (c *closer) valueAt(v *ssa.Value, b *ssa.Block) *ssa.Value {
	for loop := c.loops.Of(v.Block); !c.loops.Contains(loop, b); loop = c.loops.Of(v.Block) {
		exit := b
		for !c.loops.Contains(loop, c.loops.Parent(exit)) {
			exit = c.loops.Parent(exit)
		}
		v = c.phiAt(v, exit)
	}
	return v
}

func (c *closer) phiAt(v *ssa.Value, exit *ssa.Block) *ssa.Value {
	key := exitKey{v, exit}
	if c.outside[key] == nil {
		phi := exit.Func.NewValue(ssa.OpPhi, v.Type)
		phi.Block, phi.Name = exit, v.Name
		c.outside[key], c.phis[exit] = phi, append(c.phis[exit], phi)
		for _, pred := range exit.Preds {
			phi.Args = append(phi.Args, c.valueAt(v, pred))
		}
	}
	return c.outside[key]
}
