package compiler

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// callGraph holds working copies of the functions that the kernels call.
type callGraph struct {
	callees   []*ssa.Func // each after those that it calls, apart from recursion
	recursive map[*ssa.Func]bool
	source    map[*ssa.Func]int // about how many values a function and all that it reaches had, before any inlining
	room      int               // the values that inlining may still add to the module
}

// newCallGraph makes the kernels call the copies.
func newCallGraph(kernels []*ssa.Kernel) *callGraph {
	g := &callGraph{recursive: map[*ssa.Func]bool{}, source: map[*ssa.Func]int{}, room: moduleGrowth}
	var roots, called []*ssa.Func
	for _, kernel := range kernels {
		roots, called = append(roots, kernel.Func), append(called, directCallees(kernel.Func)...)
	}
	var copies map[*ssa.Func]*ssa.Func
	g.callees, copies = cloneAll(reachedFrom(called))
	all := 0
	for _, f := range g.callees {
		all += f.Size()
	}
	for _, f := range roots {
		redirect(f, copies)
	}
	// Every cycle has a call of a function that comes no earlier than its caller. Not inlining those ends it.
	for _, f := range slices.Concat(g.callees, roots) {
		reached := 0
		for _, callee := range directCallees(f) {
			size, seen := g.source[callee]
			g.recursive[callee] = g.recursive[callee] || !seen
			reached = min(reached+size, all) // The sum counts twice what two callees share.
		}
		g.source[f] = f.Size() + reached
		g.room += growth * f.Size()
	}
	return g
}

// directCallees returns the functions that f calls, each once, in order.
func directCallees(f *ssa.Func) (callees []*ssa.Func) {
	seen := map[*ssa.Func]bool{}
	for v := range f.Values {
		if callee, ok := v.Aux.(*ssa.Func); ok && !seen[callee] {
			seen[callee], callees = true, append(callees, callee)
		}
	}
	return callees
}

// reachedFrom returns roots and the functions that they call, directly or not, in postorder.
func reachedFrom(roots []*ssa.Func) (order []*ssa.Func) {
	seen := map[*ssa.Func]bool{}
	var visit func(funcs []*ssa.Func)
	visit = func(funcs []*ssa.Func) {
		for _, f := range funcs {
			if !seen[f] {
				seen[f] = true
				visit(directCallees(f))
				order = append(order, f)
			}
		}
	}
	visit(roots)
	return order
}

// cloneAll copies functions that call only each other, and makes the copies do so too.
func cloneAll(funcs []*ssa.Func) (clones []*ssa.Func, cloneOf map[*ssa.Func]*ssa.Func) {
	cloneOf = map[*ssa.Func]*ssa.Func{}
	for _, f := range funcs {
		cloneOf[f] = f.Clone()
		clones = append(clones, cloneOf[f])
	}
	for _, f := range clones {
		redirect(f, cloneOf)
	}
	return clones, cloneOf
}

// redirect makes f call what stands for each of its callees.
func redirect(f *ssa.Func, to map[*ssa.Func]*ssa.Func) {
	for v := range f.Values {
		if callee, ok := v.Aux.(*ssa.Func); ok {
			v.Aux = to[callee]
		}
	}
}

// The sizes, in values, that decide on inlining. A call that stays runs one lane at a time,
// and one that synchronises costs the kernel its lanes, so they are generous.
const (
	tinyCallee  = 40     // always worth it
	maxCopies   = 20_000 // the most that the further copies of one callee may add
	maxFunction = 50_000 // beyond this a function takes nothing more in
)

// A function may grow to so many values, and so many more for each in the source that it reaches, so that calls
// which double at each level cost no more than their text. It may go further to keep the kernel off the threads plan.
const (
	freeGrowth   = 500
	growth       = 16
	neededGrowth = 4 // times as far
)

// moduleGrowth, and growth for each value that it had, is what inlining may add to a module. Without that, a long
// chain of calls would take quadratic time, and each of many one-line kernels could grow to maxFunction.
const moduleGrowth = 500_000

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
		each, limit, needed := callee.Size(), freeGrowth+growth*g.source[f], needsCaller(callee)
		if needed {
			limit *= neededGrowth
		}
		wanted := each <= tinyCallee || sites[callee]-1 <= maxCopies/each || needed
		if wanted && sites[callee] <= min(min(limit, maxFunction)-total, g.room)/each {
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
