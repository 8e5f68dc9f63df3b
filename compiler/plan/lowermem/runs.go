package lowermem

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
func (a access) mayBeTwoRuns(elem ssa.Elem) bool {
	return a.HasMasks && a.LikelySteps(elem.Size()) && elem.Type().Size() == 4
}

// twoRuns returns the runs of the first and the last lane of vector i of the index, and the lanes that are in either.
func (a access) twoRuns(i int) (runs [2]run, covered *ssa.Value) {
	x := a.Index[i]
	for j, anchor := range [...]int{0, x.Type.Lanes() - 1} {
		start := a.Broadcast(x, anchor)
		steps := a.Constant(x.Type, func(lane int) uint64 { return uint64(int64(lane-anchor) * a.Step / a.Scale) })
		unwrapped := a.Op(ssa.OpLeU, start, x)
		if anchor > 0 {
			unwrapped = a.Op(ssa.OpLeU, x, start)
		}
		base, shift := a.addressOf(i*x.Type.Lanes() + anchor)
		runs[j] = run{a.Op(ssa.OpAnd, a.Op(ssa.OpEq, x, a.Op(ssa.OpAdd, start, steps)), unwrapped), base, shift - int64(anchor)*a.Step}
	}
	either := a.MaskBits(a.Op(ssa.OpOr, runs[0].mask, runs[1].mask))
	return runs, a.OpImm(ssa.OpShl, either, int64(i*x.Type.Lanes()))
}

// loadRuns sets loaded to vector i if its active lanes are two runs, and otherwise leaves that to byLane.
func (a access) loadRuns(i int, elem ssa.Elem, offset int64, loaded *ssa.Variable, byLane func()) {
	runs, covered := a.twoRuns(i)
	a.Either(func() {
		load := func(r run) *ssa.Value {
			return a.Emit(ssa.OpHostLoadMasked, loaded.Type, r.shift+offset, elem, r.base, r.mask)
		}
		a.Write(loaded, a.Op(ssa.OpSelect, runs[0].mask, load(runs[0]), load(runs[1])))
	}, byLane, a.IsEmpty(a.Without(a.Within(a.active, a.LanesOfVector(i)), covered)))
}

// storeRuns stores those of lanes that are in the two runs of vector i, and returns the others.
func (a access) storeRuns(i int, elem ssa.Elem, vector, lanes *ssa.Value) *ssa.Value {
	runs, covered := a.twoRuns(i)
	for _, r := range runs {
		// A run of inactive lanes may be in no page, and a processor takes a hundred cycles to find that it need not fault.
		mask := a.Op(ssa.OpAnd, r.mask, a.Masks(ssa.I32, lanes)[i])
		a.When(a.OpImm(ssa.OpNe, a.MaskBits(mask), 0), func() { a.Emit(ssa.OpHostStoreMasked, ssa.Void, r.shift, elem, r.base, vector, mask) })
	}
	return a.Without(lanes, covered)
}
