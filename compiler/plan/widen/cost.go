package widen

import (
	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/plan/split"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// cheapestWidth chooses the lanes for a phase, up to most. More vectors in flight hide latency and
// share scalar work, until they run out of registers. One lane wins where nearly all is gathers.
func cheapestWidth(in Input, phase *split.Phase, version Version, most int) int {
	const maxWeight = 3000 // beyond this the code would outgrow the instruction cache
	width := wordsIn(version.Unit)
	g := trialGroup(in, version, phase, width)
	if g.prefersScalars() {
		return 1
	}
	for pressure := g.pressure(); width < most && 2*pressure <= g.Registers+2 && weight(g.Blocks, 2*width/g.Lanes) <= maxWeight; pressure *= 2 {
		width *= 2
	}
	return width
}

// weight estimates the instructions that blocks come to, for so many vectors of lanes.
func weight(blocks []*ssa.Block, vectors int) int {
	values := len(blocks)
	for _, b := range blocks {
		values += len(b.Values)
	}
	return values * (1 + vectors)
}

// frequency guesses how often b runs.
func (g *group) frequency(b *ssa.Block) int { return 1 << (3 * min(g.Depth(b), 5)) }

// pressure returns the number of vectors that are live on average, where the time is spent, for one vector of lanes.
func (g *group) pressure() int {
	const maxWeight = 20_000 // beyond this liveness takes too long, and more lanes are out of the question
	if weight(g.Blocks, 0) > maxWeight {
		return g.Registers
	}
	addresses := g.onlyAddresses()
	registers := func(v *ssa.Value) int {
		if v.Block == nil || !g.Shape(v).Varying || addresses[v.ID] || !v.Type.IsInt() && !v.Type.IsFloat() {
			return 0
		}
		return v.Type.Size() / 4
	}
	liveIn := analysis.LiveIn(g.source)
	liveAt := make([]*ssa.Block, g.source.ValueCount()) // the last block in which each value was seen to be live
	sum, count := 0, 1
	for _, b := range g.Blocks {
		now := 0
		use := func(v *ssa.Value) {
			if liveAt[v.ID] != b {
				liveAt[v.ID], now = b, now+registers(v)
			}
		}
		for _, succ := range b.Succs {
			for _, v := range liveIn[succ.ID] {
				if v.Op == ssa.OpPhi && v.Block == succ {
					v = v.Args[succ.PredIndex(b)]
				}
				use(v)
			}
		}
		for i := len(b.Values) - 1; i >= len(b.Phis()); i-- {
			v := b.Values[i]
			sum, count = sum+now*g.frequency(b), count+g.frequency(b)
			if liveAt[v.ID] == b {
				now -= registers(v)
			}
			for _, arg := range v.Args {
				use(arg)
			}
		}
	}
	return (sum + count - 1) / count
}

// onlyAddresses returns, by ID, the 64-bit values that never become vectors because they are parts of an address.
func (g *group) onlyAddresses() []bool {
	marked := make([]bool, g.source.ValueCount())
	for v := range g.source.Values {
		if v.Op == ssa.OpLocate && !g.decompose(v.Args[0]).opaque {
			markOperands(marked, v.Args[0], func(x *ssa.Value) bool { return x.Type == ssa.I64 && x.Op.Has(ssa.Arithmetic) })
		}
	}
	return marked
}

// markOperands marks v and what it is computed from, by ID, as far as they suit.
func markOperands(marked []bool, v *ssa.Value, suits func(*ssa.Value) bool) {
	if !marked[v.ID] && suits(v) {
		marked[v.ID] = true
		for _, arg := range v.Args {
			markOperands(marked, arg, suits)
		}
	}
}

// prefersScalars compares the instructions that a vector of threads takes in lanes and one at a time.
func (g *group) prefersScalars() bool {
	if g.source.Holds(g.isContended) {
		return true
	}
	addresses := g.onlyAddresses()
	uneven := map[*analysis.Loop]bool{}
	for _, b := range g.Blocks {
		if loop := g.Of(b); g.Diverges(b) && (!g.Contains(loop, b.Succs[0]) || !g.Contains(loop, b.Succs[1])) {
			uneven[loop] = true
		}
	}
	lanes, scalars := 0, 0
	for _, b := range g.Blocks {
		inLanes := 0
		for _, v := range b.Values {
			if !addresses[v.ID] {
				inLanes += g.vectorCost(v)
			}
			scalars += g.Lanes * scalarCost(v) * g.frequency(b)
		}
		if g.Of(b) != nil && g.Diverges(b) {
			inLanes += 8
		}
		// Lanes idle while the longest trip count runs out.
		if uneven[g.Of(b)] {
			inLanes *= 2
		}
		lanes += inLanes * g.frequency(b)
	}
	return scalars < lanes+lanes/16 // scalar units are more numerous, but pay for each branch that they guess wrong
}

// isContended reports whether v is a compare-and-swap in a loop that is a good part of the phase.
// Lanes would keep defeating one another there.
func (g *group) isContended(v *ssa.Value) bool {
	if v.Op != ssa.OpAtomic || v.Access().Atomic != ssa.AtomicCompareSwap {
		return false
	}
	loop := g.Of(v.Block)
	return loop != nil && 16*weight(loop.Blocks, 0) > weight(g.Blocks, 0)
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

func (g *group) vectorCost(v *ssa.Value) int {
	const check, perLane = 24, 3
	switch {
	case v.Op == ssa.OpLocate && g.isIrregular(v.Args[0]):
		return check
	case v.Access() != nil && g.isIrregular(v.Address()):
		return g.Lanes * (perLane + v.Access().Count - 1)
	}
	if v.Type == ssa.I64 && v.Op >= ssa.OpMul && v.Op <= ssa.OpRemU && !g.isUniform(v) && !v.Args[0].Op.Has(ssa.Converts) {
		return 2 * g.Lanes // vector units multiply only 32 bits
	}
	return scalarCost(v) * v.Type.Size() / 4
}

// isIrregular reports whether an address is likely to need a load or a store for each lane.
func (g *group) isIrregular(address *ssa.Value) bool {
	step, ok := g.likelyStep(address)
	return g.Shape(address).Varying && (!ok || step < 0 || step > 16)
}
