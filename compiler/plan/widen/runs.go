package widen

// When a thread's loop steps by the width of a warp or a block, some lanes often make one more trip than
// the rest. nvcc does the odd trips first, so from there on a vector's index is two runs, and not one.
// A unit with masks takes those in two accesses.

import "github.com/ptxgo/ptxgo/compiler/ssa"

// run is the lanes of one vector whose elements lie side by side with that of a chosen lane.
type run struct {
	mask  *ssa.Value
	base  *ssa.Value
	shift int64 // added to base, it gives where lane 0 would be if it were one of them
}

// mayBeTwoRuns reports whether it is worth asking if a place that is not one run is two.
func (g *group) mayBeTwoRuns(p *place, elem ssa.Elem) bool {
	return g.HasMasks && p.likelySteps(elem.Size()) && elem.Type().Size() == 4
}

// twoRuns returns the runs of the first and the last lane of vector i of p's index, and the lanes that are in either.
func (g *group) twoRuns(p *place, i int) (runs [2]run, covered *ssa.Value) {
	x := p.index[i]
	for j, anchor := range [...]int{0, x.Type.Lanes() - 1} {
		start := g.mix(x, x, func(int) int { return anchor })
		steps := g.pattern(x.Type, func(lane int) uint64 { return uint64(int64(lane-anchor) * p.guess.bytes / p.scale) })
		unwrapped := g.Op(ssa.OpLeU, start, x)
		if anchor > 0 {
			unwrapped = g.Op(ssa.OpLeU, x, start)
		}
		base, shift := g.extractedAddresses(p)(i*x.Type.Lanes() + anchor)
		runs[j] = run{g.Op(ssa.OpAnd, g.Op(ssa.OpEq, x, g.Op(ssa.OpAdd, start, steps)), unwrapped), base, shift - int64(anchor)*p.guess.bytes}
	}
	either := g.maskBits([]*ssa.Value{g.Op(ssa.OpOr, runs[0].mask, runs[1].mask)})
	return runs, g.OpImm(ssa.OpShl, either, int64(i*x.Type.Lanes()))
}

// loadRuns sets loaded to vector i of p if its active lanes are two runs, and otherwise leaves that to byLane.
func (g *group) loadRuns(p *place, i int, elem ssa.Elem, offset int64, loaded *ssa.Variable, byLane func()) {
	runs, covered := g.twoRuns(p, i)
	g.either([]*ssa.Value{g.isEmpty(g.without(g.within(g.mask, g.lanesOfVector(i)), covered))}, func() {
		peek := func(r run) *ssa.Value {
			return g.Emit(ssa.OpHostLoadMasked, loaded.Type, r.shift+offset, elem, r.base, r.mask)
		}
		g.Write(loaded, g.Op(ssa.OpSelect, runs[0].mask, peek(runs[0]), peek(runs[1])))
	}, byLane)
}

// storeRuns stores those of lanes that are in the two runs of vector i of p, and returns the others.
func (g *group) storeRuns(p *place, i int, elem ssa.Elem, vector, lanes *ssa.Value) *ssa.Value {
	runs, covered := g.twoRuns(p, i)
	for _, r := range runs {
		g.Emit(ssa.OpHostStoreMasked, ssa.Void, r.shift, elem, r.base, vector, g.Op(ssa.OpAnd, r.mask, g.masks(lanes)[i]))
	}
	return g.without(lanes, covered)
}
