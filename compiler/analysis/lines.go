package analysis

import "github.com/ptxgo/ptxgo/compiler/ssa"

// LineCosts describes each line of PTX in f. Of a line that has been copied, it gives the worst.
func LineCosts(f *ssa.Func) map[int32]ssa.LineCost {
	costs, loops := map[int32]ssa.LineCost{}, FindLoops(f)
	for _, b := range f.Blocks {
		depth, operations := 0, map[int32]int{}
		if loop := loops.Of(b); loop != nil {
			depth = loop.Depth
		}
		for _, v := range b.Values {
			line := v.Pos.Line
			if v.Op.Has(ssa.Arithmetic) && v.Op != ssa.OpBitcast && !b.Cold {
				operations[line]++
			}
			costs[line] = ssa.LineCost{Depth: max(costs[line].Depth, depth), Operations: max(costs[line].Operations, operations[line])}
		}
	}
	return costs
}
