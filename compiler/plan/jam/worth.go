package jam

import (
	"github.com/ptxgo/ptxgo/compiler/plan/group"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Height returns how many rows are worth running at once on a unit: more than one if they share a good part of many loads.
func Height(a *group.Analysis, unit ssa.Unit) int {
	c := compare(a, ssa.TidY)
	if !c.canJam() {
		return 1
	}
	shared, all := 0, 0
	for v := range a.Source.Values {
		if v.Op == ssa.OpLoad {
			all += a.Frequency(v.Block)
			if !c.differs(v) && !a.IsUniform(v) {
				shared += a.Frequency(v.Block)
			}
		}
	}
	if shared < 8 || 4*shared < all {
		return 1
	}
	height := 1
	for live := liveVectors(a, unit); height < 4 && 2*live <= unit.Registers; live *= 2 {
		height *= 2
	}
	return height
}

func liveVectors(a *group.Analysis, unit ssa.Unit) int {
	return a.Pressure() * a.Lanes * ssa.I32.Size() / unit.VectorBytes
}

// Breadth returns how many warps of a row are worth running at once: two if one would mostly wait for its own results.
func Breadth(a *group.Analysis, unit ssa.Unit) int {
	const (
		largest   = 400 // values
		longChain = 100 // cycles; a processor sees past a shorter one to the next group
		inLoop    = 4   // and how much more a cycle counts in a loop
	)
	if a.Source.Size() > largest {
		return 1
	}
	ready, chain := make([]int, a.Source.ValueCount()), 0
	for v := range a.Source.Values {
		if !a.Shape(v).Varying || !v.Has(ssa.Arithmetic) && v.Op != ssa.OpPhi {
			continue
		}
		weight := 1 + (inLoop-1)*min(a.Depth(v.Block), 1)
		for _, arg := range v.Args {
			ready[v.ID] = max(ready[v.ID], ready[arg.ID]+weight*latency(v))
		}
		chain = max(chain, ready[v.ID])
	}
	if chain < longChain || a.Gathers(a.Blocks) > 0 || 2*liveVectors(a, unit) > unit.Registers || !compare(a, ssa.TidX).canJam() {
		return 1
	}
	return 2
}

// latency returns the cycles that most processors take over v.
func latency(v *ssa.Value) int {
	switch {
	case v.Op == ssa.OpPhi, v.Op == ssa.OpBitcast:
		return 0
	case v.Op == ssa.OpFDiv, v.Op == ssa.OpFSqrt:
		return 12
	case v.Type.IsFloat(), v.Op >= ssa.OpMul && v.Op <= ssa.OpRemU:
		return 4
	}
	return 2
}
