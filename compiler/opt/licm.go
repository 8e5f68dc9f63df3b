package opt

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// LICM moves each pure value out of the loops in which its operands do not change.
// It leaves cold blocks alone. Every loop ends up with one entry edge, from a block that only jumps to it.
//
//	b0: jump b1                                   b0: a = mul x, y; jump b1
//	b1: a = mul x, y; use a; if c b1, b2    =>    b1: use a; if c b1, b2
func LICM(f *ssa.Func) {
	addPreheaders(f)
	loops := analysis.FindLoops(f)
	preheaders := map[*analysis.Loop]*ssa.Block{}
	room := map[*analysis.Loop]int{}
	for _, loop := range loops.All {
		preheaders[loop], room[loop] = loops.Parent(loop.Header), max(minHoisted, hoistingBudget/len(loop.Blocks))
	}
	for _, b := range loops.Order {
		if b.Cold || loops.Of(b) == nil {
			continue
		}
		b.Values = slices.DeleteFunc(b.Values, func(v *ssa.Value) bool {
			loop := outermostInvariant(loops, v, room)
			if loop != nil {
				preheaders[loop].Append(v)
				room[loop]--
			}
			return loop != nil
		})
	}
}

// What leaves a loop is live in all its blocks, so a huge loop gives up fewer values.
const (
	minHoisted     = 100
	hoistingBudget = 400_000 // values times blocks
)

func addPreheaders(f *ssa.Func) {
	loops := analysis.FindLoops(f)
	for _, loop := range loops.All {
		if entries, _ := loops.Edges(loop); len(entries) > 1 || entries[0].Kind != ssa.Jump {
			loop.Header.Funnel(entries)
		}
	}
	f.Tidy()
}

// outermostInvariant returns the outermost loop that v can leave, or nil.
func outermostInvariant(loops *analysis.Loops, v *ssa.Value, room map[*analysis.Loop]int) (left *analysis.Loop) {
	if !v.IsPure() {
		return nil
	}
	for loop := loops.Of(v.Block); room[loop] > 0; loop = loop.Parent {
		if slices.ContainsFunc(v.Args, func(arg *ssa.Value) bool { return loops.Contains(loop, arg.Block) }) {
			break
		}
		left = loop
	}
	return left
}
