package flushmode

// This file chooses the modes, by dynamic programming over the loop nest and then along each block.
// A loop has one mode, in which each of its own blocks starts and ends.

import (
	"math"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Costs count simple instructions.
const (
	switchCost = 40 // the CPU may wait for all that it has begun
	flushCost  = 3  // of one value, by arithmetic
	doubleCost = 3  // of computing twice a product, to see its last digit
	usualTrips = 8
	coldShare  = 1.0 / 64
)

// costs has a cost for each Mode.
type costs [2]float64

// from returns the least cost, and its mode, for one who is in a mode already and must pay toll to use the other.
func (c costs) from(mode Mode, toll float64) (float64, Mode) {
	if switched := c[mode.other()] + toll; switched < c[mode] {
		return switched, mode.other()
	}
	return c[mode], mode
}

type planner struct {
	loops    *analysis.Loops
	tininess Tininess
	routines map[*ssa.Func]bool // whether each depends on starting in Keep
}

// callsInKeep reports whether v calls a routine that depends on the mode, which like any function takes that to be Keep.
func (p planner) callsInKeep(v *ssa.Value) bool {
	f, isCall := v.Aux.(*ssa.Func)
	if _, known := p.routines[f]; isCall && !known {
		p.routines[f] = f.Holds(func(v *ssa.Value) bool { return v.KeepsSubnormals() || v.Flushes() || p.callsInKeep(v) })
	}
	return p.routines[f]
}

// costsOf returns what each mode adds to the cost of v.
func (p planner) costsOf(v *ssa.Value) (c costs) {
	if v.KeepsSubnormals() || p.callsInKeep(v) {
		return costs{Flush: math.Inf(1)}
	}
	if !v.Flushes() {
		return c
	}
	c[Keep] = flushCost
	for _, arg := range v.Args {
		if v.Op != ssa.OpFlush && !arg.NeverSubnormal() {
			c[Keep] += flushCost
		}
	}
	if losesDigit(v) {
		c[Keep] += doubleCost
	}
	if p.tininess == BeforeRounding && roundsUpToNormal(v) {
		c[Flush] = doubleCost + flushCost
	}
	return c
}

// remaining returns, for each of b's values and for their end, the cost from there on for one who arrives in each mode.
func (p planner) remaining(b *ssa.Block, last Mode) []costs {
	rest := make([]costs, len(b.Values)+1)
	rest[len(b.Values)][last.other()] = switchCost
	for i, v := range slices.Backward(b.Values) {
		here := p.costsOf(v).plus(rest[i+1])
		rest[i][Keep], _ = here.from(Keep, switchCost)
		rest[i][Flush], _ = here.from(Flush, switchCost)
	}
	return rest
}

func (c costs) plus(other costs) costs { return costs{c[Keep] + other[Keep], c[Flush] + other[Flush]} }

// chooseLoopModes returns the mode of each loop, and under nil that of the function.
func (p planner) chooseLoopModes() map[*analysis.Loop]Mode {
	trip := map[*analysis.Loop]costs{}
	for _, b := range p.loops.Order {
		var c costs
		for mode := range Mode(len(c)) {
			first, last := ends(b, mode)
			c[mode] = p.remaining(b, last)[0][first] * share(b)
		}
		trip[p.loops.Of(b)] = trip[p.loops.Of(b)].plus(c)
	}
	const inAndOut = 2 * switchCost
	choose := func(loop *analysis.Loop, around Mode) (float64, Mode) {
		return costs{usualTrips * trip[loop][Keep], usualTrips * trip[loop][Flush]}.from(around, inAndOut*share(loop.Header))
	}
	for _, loop := range slices.Backward(p.loops.All) {
		var c costs
		c[Keep], _ = choose(loop, Keep)
		c[Flush], _ = choose(loop, Flush)
		trip[loop.Parent] = trip[loop.Parent].plus(c)
	}
	modes := map[*analysis.Loop]Mode{}
	_, modes[nil] = trip[nil].from(Keep, 0)
	for _, loop := range p.loops.All {
		_, modes[loop] = choose(loop, modes[loop.Parent])
	}
	return modes
}

func share(b *ssa.Block) float64 {
	if b.Cold {
		return coldShare
	}
	return 1
}

// chooseModes returns the mode of each value in a block. It switches as late as it can, but for what ends the block, which stays with its branch.
func (p planner) chooseModes(b *ssa.Block, first, last Mode) []Mode {
	rest, modes, mode := p.remaining(b, last), make([]Mode, len(b.Values)), first
	for i, v := range b.Values {
		_, mode = p.costsOf(v).plus(rest[i+1]).from(mode, switchCost)
		modes[i] = mode
	}
	for i := len(modes) - 1; i >= len(b.Phis()) && p.costsOf(b.Values[i]) == (costs{}); i-- {
		modes[i] = last
	}
	return modes
}
