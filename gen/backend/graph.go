package backend

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/gen/regalloc"
)

// Graph is the machine code of a function. It starts as empty blocks, with the edges and loops of the SSA.
type Graph struct {
	*regalloc.Func
	Source *ssa.Func
	Loops  *analysis.Loops // of Source

	order  []*ssa.Block      // as in Blocks
	blocks []*regalloc.Block // by the ID of the block in Source

	callOuts map[*regalloc.Instr]*ssa.Value
	results  map[*regalloc.Instr]int64      // of call outs, with their offsets in the frame
	calls    map[*regalloc.Instr]*ssa.Value // of routines
	routines map[*ssa.Func]routine
}

func newGraph(f *ssa.Func, classes []*regalloc.Class) *Graph {
	g := &Graph{Func: &regalloc.Func{Classes: classes}, Source: f, Loops: analysis.FindLoops(f), blocks: make([]*regalloc.Block, f.BlockCount())}
	g.callOuts, g.results, g.calls = map[*regalloc.Instr]*ssa.Value{}, map[*regalloc.Instr]int64{}, map[*regalloc.Instr]*ssa.Value{}
	if g.order = g.Loops.Order; !g.Loops.Irreducible {
		g.order = g.Loops.Nested()
	}
	for i, b := range g.order {
		cold := i > 0 && (b.Cold || !slices.ContainsFunc(b.Preds, g.isHot))
		g.blocks[b.ID] = g.NewBlock()
		g.blocks[b.ID].Cold = cold
	}
	loops := g.copyLoops()
	for _, b := range g.order {
		block := g.blocks[b.ID]
		block.Loop = loops[g.Loops.Of(b)]
		for _, pred := range b.Preds {
			block.Preds = append(block.Preds, g.blocks[pred.ID])
		}
		for _, succ := range b.Succs {
			block.Succs = append(block.Succs, g.blocks[succ.ID])
		}
	}
	return g
}

func (g *Graph) isHot(b *ssa.Block) bool { return g.blocks[b.ID] != nil && !g.blocks[b.ID].Cold }

// copyLoops leaves out a hot loop that only cold paths repeat, as when a failed check is tried again.
func (g *Graph) copyLoops() map[*analysis.Loop]*regalloc.Loop {
	loops := map[*analysis.Loop]*regalloc.Loop{}
	for _, loop := range g.Loops.All {
		loops[loop] = loops[loop.Parent]
		if _, latches := g.Loops.Edges(loop); !g.isHot(loop.Header) || slices.ContainsFunc(latches, g.isHot) {
			loops[loop] = &regalloc.Loop{Header: g.blocks[loop.Header.ID], Parent: loops[loop.Parent]}
		}
	}
	return loops
}

// Fill calls selectBlock for each block, after its dominators. Then it adds the phis, for which register says where each value is.
func (g *Graph) Fill(selectBlock func(*ssa.Block, *regalloc.Block), register func(*ssa.Value) *regalloc.Value) {
	for _, b := range g.order {
		selectBlock(b, g.blocks[b.ID])
	}
	for _, b := range g.order {
		for _, phi := range b.Phis() {
			args := make([]*regalloc.Value, len(phi.Args))
			for i, arg := range phi.Args {
				if arg.Op != ssa.OpUndef {
					args[i] = register(arg)
				}
			}
			g.blocks[b.ID].Phis = append(g.blocks[b.ID].Phis, regalloc.Phi{Def: register(phi), Args: args})
		}
	}
}
