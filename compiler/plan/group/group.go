// Package group analyses a phase as a group of lanes would run it. Versions are chosen, and phases are vectorised, by what it finds.
package group

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/plan/canon"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Analysis holds the shapes and the flow of a phase function.
type Analysis struct {
	*analysis.Shapes
	Source *ssa.Func // a copy of the function, with its loops in canonical form

	trends  []trend   // by value ID; nil until one is wanted
	hopeful *Analysis // likewise
}

// Analyse returns the analysis of a copy of f.
func Analyse(f *ssa.Func, group analysis.Group) *Analysis {
	f = f.Clone()
	loops := canon.Loops(f)
	return &Analysis{Source: f, Shapes: analysis.FindShapes(f, loops, analysis.FindFacts(f), group)}
}

// IsUniform reports whether all lanes hold the same v.
func (a *Analysis) IsUniform(v *ssa.Value) bool { return a.Shape(v).IsUniform() }

// Frequency guesses how often b runs.
func (a *Analysis) Frequency(b *ssa.Block) int { return 1 << (3 * min(a.Depth(b), 5)) }

// Gathers counts the accesses in blocks whose lanes follow no constant pattern.
func (a *Analysis) Gathers(blocks []*ssa.Block) (count int) {
	for _, b := range blocks {
		for _, v := range b.Values {
			if v.Access() != nil && a.Shape(v.Address()).Varying && (v.Address().Type == ssa.I32 || a.Offsets(a.Decompose(v.Address())) == nil) {
				count++
			}
		}
	}
	return count
}

// MarkOperands marks v and what it is computed from, by ID, as far as they suit.
func MarkOperands(marked []bool, v *ssa.Value, suits func(*ssa.Value) bool) {
	if !marked[v.ID] && suits(v) {
		marked[v.ID] = true
		for _, arg := range v.Args {
			MarkOperands(marked, arg, suits)
		}
	}
}

// UpFront returns, by ID, the values that a group can compute before it does anything, from where its threads are.
func (a *Analysis) UpFront() []bool { return UpFront(a.Source) }

// UpFront is [Analysis.UpFront] for a phase function that has not been analysed.
func UpFront(f *ssa.Func) []bool {
	known := make([]bool, f.ValueCount())
	for v := range f.Values {
		known[v.ID] = v.IsPure() && !slices.ContainsFunc(v.Args, func(arg *ssa.Value) bool { return arg.Block != nil && !known[arg.ID] })
	}
	return known
}

// LanePattern emits the integer that is each lane's own offset.
func LanePattern(b *ssa.Builder, t ssa.Type, offsets []int64) *ssa.Value {
	p := &ssa.Pattern{}
	for _, offset := range offsets {
		p.Lanes = append(p.Lanes, uint64(offset)&t.Ones())
	}
	return b.Emit(ssa.OpLanePattern, t, 0, p)
}

// Guard builds the tests at the start of a phase function that is right only for some groups.
// For the others it ends in Return, before it has done anything, and the group goes on to a more general one.
type Guard struct {
	*ssa.Builder
	body, fail *ssa.Block
	copies     *ssa.Cloner
}

// NewGuard opens a place for tests ahead of f's code.
func NewGuard(f *ssa.Func) *Guard {
	g := &Guard{Builder: ssa.NewBuilder(f), body: f.Entry().SplitAt(0), fail: f.NewBlock(), copies: ssa.NewCloner(f)}
	f.Entry().RemoveEdge(g.body)
	g.fail.Kind = ssa.Return
	return g
}

// Compute returns a copy of a value that is up front.
func (g *Guard) Compute(v *ssa.Value) *ssa.Value { return g.copies.Recompute(g.Block, v) }

// Require leaves unless cond holds in every active lane.
func (g *Guard) Require(cond *ssa.Value) {
	g.Unless(g.Emit(ssa.OpAllLanes, ssa.Pred, 0, nil, cond), g.fail)
}

// Close goes on to the code.
func (g *Guard) Close() {
	g.Jump(g.body)
	g.Func.Tidy()
}
