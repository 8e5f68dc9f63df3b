package compiler

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/opt"
	"github.com/ptxgo/ptxgo/compiler/sanitize"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// beforeChecks runs ahead of the sanitizer's pass. It leaves every access as the program has it.
var beforeChecks = []pass[unit]{
	{name: "inline", run: inline},
	{name: "flow", run: on(opt.SimplifyFlow)},
	{name: "fold", run: on(opt.Fold)},
}

// instrument adds the sanitizer's checks, ahead of the optimiser. Inlining comes first, since a call that stays must pass shadows too.
func (p *Program) instrument() {
	calls := newCallGraph(p.Module.Kernels)
	var kernels, called []*ssa.Func
	for _, k := range p.Module.Kernels {
		kernels = append(kernels, k.Func)
	}
	for _, f := range slices.Concat(calls.callees, kernels) {
		runPasses(&p.compilation, f, beforeChecks, unit{Func: f, inlined: calls.chooseInlined(f)}, nil)
	}
	for _, f := range kernels {
		called = append(called, directCallees(f)...)
	}
	callees := reachedFrom(called)
	if err := sanitize.Module(p.Module, callees); err != nil {
		panic(err)
	}
	p.inspect("sanitize", slices.Concat(callees, kernels))
}
