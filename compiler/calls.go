package compiler

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// callGraph holds working copies of the kernels and of what they call.
type callGraph struct {
	kernels   []*ssa.Func
	callees   []*ssa.Func // each after those that it calls, apart from recursion
	recursive map[*ssa.Func]bool
	room      int // the values that inlining may still add to the module
}

func newCallGraph(kernels []*ssa.Kernel) *callGraph {
	g := &callGraph{recursive: map[*ssa.Func]bool{}, room: freeGrowth}
	var originals []*ssa.Func
	for _, kernel := range kernels {
		originals = append(originals, kernel.Func)
		g.kernels = append(g.kernels, kernel.Func.Clone())
	}
	copies := map[*ssa.Func]*ssa.Func{}
	for _, f := range calleesOf(originals) {
		copies[f] = f.Clone()
		g.callees = append(g.callees, copies[f])
	}
	// Every cycle has a call of a function that comes no earlier than its caller. Not inlining those ends it.
	seen := map[*ssa.Func]bool{}
	for _, f := range slices.Concat(g.callees, g.kernels) {
		for v := range f.Values {
			if v.Op == ssa.OpCall {
				callee := copies[v.Aux.(*ssa.Func)]
				v.Aux, g.recursive[callee] = callee, g.recursive[callee] || !seen[callee]
			}
		}
		seen[f] = true
		g.room += growth * f.Size()
	}
	return g
}

// calleesOf returns the functions that roots call, directly or not, in postorder.
func calleesOf(roots []*ssa.Func) (order []*ssa.Func) {
	seen := map[*ssa.Func]bool{}
	var visit func(f *ssa.Func)
	visit = func(f *ssa.Func) {
		for v := range f.Values {
			if callee, ok := v.Aux.(*ssa.Func); ok && !seen[callee] {
				seen[callee] = true
				visit(callee)
				order = append(order, callee)
			}
		}
	}
	for _, root := range roots {
		visit(root)
	}
	return order
}

// The sizes, in values, that decide on inlining. A call that stays runs one lane at a time,
// and one that synchronises costs the kernel its lanes, so they are generous.
const (
	tinyCallee  = 40     // always worth it
	maxCopies   = 20_000 // the most that the further copies of one callee may add
	maxFunction = 50_000 // beyond this a function takes nothing more in
)

// Inlining may add so many values to a module, and so many more for each that it had. Without that, a long chain
// of calls would take quadratic time, and each of many one-line kernels could grow to maxFunction.
const (
	freeGrowth = 500_000
	growth     = 16
)

// chooseInlined returns the callees to inline in f, and takes their copies from the module's room.
func (g *callGraph) chooseInlined(f *ssa.Func) map[*ssa.Func]bool {
	sites := map[*ssa.Func]int{}
	var callees []*ssa.Func
	for v := range f.Values {
		if callee, ok := v.Aux.(*ssa.Func); ok && !g.recursive[callee] {
			if sites[callee]++; sites[callee] == 1 {
				callees = append(callees, callee)
			}
		}
	}
	chosen, total := map[*ssa.Func]bool{}, f.Size()
	for _, callee := range callees {
		each := callee.Size()
		wanted := each <= tinyCallee || sites[callee]-1 <= maxCopies/each || needsCaller(callee)
		if wanted && sites[callee] <= min(maxFunction-total, g.room)/each {
			chosen[callee] = true
			total += each * sites[callee]
			g.room -= each * sites[callee]
		}
	}
	return chosen
}

// needsCaller reports whether f does something that only the threads plan can do in a call.
func needsCaller(f *ssa.Func) bool {
	return f.Holds(func(v *ssa.Value) bool { return v.Has(ssa.SyncsWarp|ssa.SyncsBlock) || analysis.IsLockstep(v) }) ||
		f.Holds(analysis.Observes) && len(analysis.FindLoops(f).All) > 0 ||
		slices.ContainsFunc(f.Blocks, func(b *ssa.Block) bool { return b.Kind == ssa.Exit && !analysis.Traps(b) })
}
