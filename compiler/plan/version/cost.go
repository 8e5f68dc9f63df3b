package version

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/plan/group"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// cheapestWidth chooses the lanes for a phase, up to most. More vectors in flight hide latency and
// share scalar work, until they run out of registers. One lane wins where nearly all is gathers.
func (v *Version) cheapestWidth(f *ssa.Func, most int) int {
	const maxCode = 3000  // beyond so many instructions it would outgrow the instruction cache
	const leastJudged = 8 // lanes: a unit with narrower vectors shares its checks and branches among several
	width := v.vectorLanes()
	a := v.Analyse(f, width)
	judged := a
	if width < leastJudged && most >= leastJudged {
		judged = v.Analyse(f, leastJudged)
	}
	if prefersScalars(judged) {
		return 1
	}
	for pressure := a.Pressure(); width < most && 2*pressure <= v.Unit.Registers+2 && size(a.Blocks)*(1+2*width/a.Lanes) <= maxCode; pressure *= 2 {
		width *= 2
	}
	return width
}

func size(blocks []*ssa.Block) int {
	values := len(blocks)
	for _, b := range blocks {
		values += len(b.Values)
	}
	return values
}

// prefersScalars compares the instructions that a vector of threads takes in lanes and one at a time.
func prefersScalars(a *group.Analysis) bool {
	if a.Source.Holds(func(v *ssa.Value) bool { return isContended(a, v) }) {
		return true
	}
	const wrongGuess = 56 // instructions that a processor loses, at the end of a loop whose trips it cannot foresee
	addresses := a.OnlyAddresses()
	uneven := map[*analysis.Loop]bool{}
	for _, b := range a.Blocks {
		if loop := a.Of(b); a.Diverges(b) && (!a.Contains(loop, b.Succs[0]) || !a.Contains(loop, b.Succs[1])) {
			uneven[loop] = true
		}
	}
	lanes, scalars := 0, 0
	for _, b := range a.Blocks {
		inLanes := 0
		for _, v := range b.Values {
			if !addresses[v.ID] {
				inLanes += vectorCost(a, v)
			}
			// The lanes wait for one gather before they can start on the next, where one thread would run ahead.
			if uneven[a.Of(b)] && isIndirect(a, v) {
				inLanes += perLane * a.Lanes
			}
			scalars += a.Lanes * scalarCost(v) * a.Frequency(b)
		}
		if a.Of(b) != nil && a.Diverges(b) {
			inLanes += 8
		}
		// Lanes idle while the longest trip count runs out.
		if uneven[a.Of(b)] {
			inLanes *= 2
		}
		if a.IsHeader(b) && a.EndsByData(a.Of(b)) {
			scalars += a.Lanes * wrongGuess * a.Frequency(a.Parent(b))
		}
		lanes += inLanes * a.Frequency(b)
	}
	return scalars < lanes+lanes/16 // scalar units are more numerous
}

// breakEven returns how many threads can go round a loop one at a time while a whole group goes round once.
func (v *Version) breakEven(a *group.Analysis, loop *analysis.Loop) int {
	lanes, scalar := a.Gathers(loop.Blocks)*a.Lanes*perLane, 0
	for x := range loop.Values {
		scalar += scalarCost(x)
	}
	lanes += scalar * a.Lanes / v.vectorLanes()
	return min(max(lanes/scalar, 2), a.Lanes/2)
}

// isContended reports whether v is a compare-and-swap in a loop that is a good part of the phase.
// Lanes would keep defeating one another there.
func isContended(a *group.Analysis, v *ssa.Value) bool {
	if v.Op != ssa.OpAtomic || v.Access().Atomic != ssa.AtomicCompareSwap {
		return false
	}
	loop := a.Of(v.Block)
	return loop != nil && 16*size(loop.Blocks) > size(a.Blocks)
}

// isIndirect reports whether v is an access to x[index[i]], with both gathers in the same block.
func isIndirect(a *group.Analysis, v *ssa.Value) bool {
	isGathered := func(t group.Term) bool {
		return t.Value.Op == ssa.OpLoad && t.Value.Block == v.Block && isIrregular(a, t.Value.Address())
	}
	return v.Access() != nil && v.Address().Type == ssa.I64 && slices.ContainsFunc(a.Decompose(v.Address()).Indices, isGathered)
}

func scalarCost(v *ssa.Value) int {
	switch {
	case v.Op == ssa.OpLocate:
		return 5
	case v.Op == ssa.OpPhi, v.Op == ssa.OpExtract, len(v.Args) == 0:
		return 0
	case v.Access() != nil:
		return v.Access().Count + 1
	}
	return 1
}

// perLane is the instructions that a gather takes for each lane.
const perLane = 3

func vectorCost(a *group.Analysis, v *ssa.Value) int {
	const check = 24
	switch {
	case v.Op == ssa.OpLocate && isIrregular(a, v.Args[0]):
		return check
	case v.Access() != nil && isIrregular(a, v.Address()):
		return a.Lanes * (perLane + v.Access().Count - 1)
	}
	if v.Type == ssa.I64 && v.Op >= ssa.OpMul && v.Op <= ssa.OpRemU && !a.IsUniform(v) && !v.Args[0].Op.Has(ssa.Converts) {
		return 2 * a.Lanes // vector units multiply only 32 bits
	}
	return scalarCost(v) * v.Type.Size() / 4
}

// isIrregular reports whether an address is likely to need a load or a store for each lane.
func isIrregular(a *group.Analysis, address *ssa.Value) bool {
	step, ok := a.LikelyStep(address, a.Lanes/2)
	if !a.Shape(address).Varying || ok && step >= 0 && step <= 16 {
		return false
	}
	if address.Type == ssa.I64 {
		if sum := a.Decompose(address); !sum.Opaque && len(sum.Indices) == 1 && a.LikelyNear(sum.Indices[0].Value) {
			return false
		}
	}
	return !a.LikelyPatterned(address)
}
