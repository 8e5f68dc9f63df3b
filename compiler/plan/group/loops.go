package group

import (
	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Edge is a way from one block to another.
type Edge struct{ From, To *ssa.Block }

// Exits returns the edges that leave a loop.
func (a *Analysis) Exits(loop *analysis.Loop) (edges []Edge) {
	for _, from := range loop.Blocks {
		for _, to := range from.Succs {
			if !a.Contains(loop, to) {
				edges = append(edges, Edge{from, to})
			}
		}
	}
	return edges
}

// IsShort reports whether the end of a loop depends on a number below limit that comes into it.
func (a *Analysis) IsShort(loop *analysis.Loop, limit int64) (found bool) {
	marked := make([]bool, a.Source.ValueCount())
	for _, exit := range a.Exits(loop) {
		MarkOperands(marked, exit.From.Controls[0], func(v *ssa.Value) bool {
			isInside := a.Contains(loop, v.Block)
			found = found || !isInside && v.Type.IsInt() && a.Shape(v).Varying && a.Facts.Of(v).Max < limit
			return isInside
		})
	}
	return found
}

// EndsByData reports whether what each lane has loaded decides when it leaves a loop.
func (a *Analysis) EndsByData(loop *analysis.Loop) bool {
	var branches []*ssa.Block
	for _, exit := range a.Exits(loop) {
		branches = append(branches, exit.From)
	}
	return a.DivergeByData(branches)
}

// DivergeByData reports whether what each lane has loaded decides the branch that ends any of some blocks.
func (a *Analysis) DivergeByData(branches []*ssa.Block) bool {
	found, marked := false, make([]bool, a.Source.ValueCount())
	for i := 0; i < len(branches) && !found; i++ {
		if !a.Diverges(branches[i]) {
			continue
		}
		MarkOperands(marked, branches[i].Controls[0], func(v *ssa.Value) bool {
			if !a.Shape(v).Varying {
				return false
			}
			if found = found || v.Access() != nil; v.Op == ssa.OpPhi { // which depends on the branch that its arms come from too
				branches = append(branches, a.Parent(v.Block))
			}
			return true
		})
	}
	return found
}

// EndTurn ends the code that some lanes run while the others wait for their turn at again. They go on to next.
// The way back is never taken, but keeps that code inside the loop of turns. Outside, it would wait for all lanes and run them together.
func EndTurn(b *ssa.Builder, next, again *ssa.Block) {
	b.If(b.OpImm(ssa.OpNe, b.Emit(ssa.OpCountLanes, ssa.I32, 0, nil), 0), next, again)
}
