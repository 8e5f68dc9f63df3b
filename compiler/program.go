package compiler

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/diag"
	"github.com/ptxgo/ptxgo/compiler/lower"
	"github.com/ptxgo/ptxgo/compiler/plan"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
	"github.com/ptxgo/ptxgo/compiler/target"
	"github.com/ptxgo/ptxgo/internal/parallel"
)

// A Program is a module that has been checked, and whose device functions are planned. Its kernels are not yet,
// so their RequiredBlock may still be set. It is for package gen, and not promised.
type Program struct {
	Module *ssa.Module

	compilation
	file    *syntax.File
	planner *plan.Module
	calls   *callGraph
	inlined map[*ssa.Kernel]map[*ssa.Func]bool
	planned map[*ssa.Func]*ssa.Func // for each optimised function that may stay a callee, its copy in Module.Planned
}

// Prepare does all the work on a module that its kernels share. Only a bug can make planning them fail after that.
func Prepare(file *syntax.File, opts Options) (_ *Program, err error) {
	lowering := lower.Chosen
	if opts.Sanitize {
		lowering, opts.Plan = lower.WithNotes, min(cmp.Or(opts.Plan, Loops), Loops)
	}
	module, err := lowering(file, lower.Choice{Kernels: opts.Kernels, AllVariables: opts.AllVariables})
	if err != nil {
		return nil, err
	}
	if err := choose(module, opts); err != nil {
		return nil, err
	}
	if opts.Plan == 0 {
		opts.Plan = Lanes
	}
	if opts.Targets == nil {
		opts.Targets = target.All
	}
	p := &Program{Module: module, compilation: compilation{Options: opts, module: module}, file: file}
	defer p.Catch(&err)
	if opts.Sanitize {
		p.instrument()
	}
	p.prepareCallees()
	return p, nil
}

func (p *Program) prepareCallees() {
	p.calls = newCallGraph(p.Module.Kernels)
	for _, f := range p.calls.callees {
		p.optimise(unit{Func: f, inlined: p.calls.chooseInlined(f)})
	}
	// The choices share the module's room, so they are made in order, and the same on every run.
	p.inlined = map[*ssa.Kernel]map[*ssa.Func]bool{}
	var staying []*ssa.Func
	for _, k := range p.Module.Kernels {
		p.inlined[k] = p.calls.chooseInlined(k.Func)
		for _, callee := range directCallees(k.Func) {
			if p.inlined[k][callee] && !p.NoOptimise {
				staying = append(staying, directCallees(callee)...)
			} else {
				staying = append(staying, callee)
			}
		}
	}
	// Planning changes a function, and kernels have still to inline the optimised ones.
	p.Module.Planned, p.planned = cloneAll(reachedFrom(staying))
	p.planner = &plan.Module{Module: p.Module, Limit: p.Plan, Units: p.Targets}
	p.planner.Callees(!p.NoOptimise)
	p.inspect("guard", p.Module.Planned)
}

// kernelsAtOnce bounds memory on a machine with many processors. The versions of a kernel also go side by side.
const kernelsAtOnce = 8

// PlanEach plans the kernels, a few at a time, and hands each to done, on the goroutine that planned it.
// If done drops a kernel's code, memory follows the largest kernel and not the module.
// Afterwards Module.Planned holds only what some kernel still calls.
func (p *Program) PlanEach(done func(*ssa.Kernel)) (err error) {
	defer p.Catch(&err)
	var mu, heavy sync.Mutex
	var called []*ssa.Func
	parallel.EachOf(kernelsAtOnce, p.Module.Kernels, func(k *ssa.Kernel) {
		if k.Lower != nil {
			k.Func, k.Lower = k.Lower(), nil
		}
		u := unit{Func: k.Func, kernel: k, inlined: p.inlined[k]}
		p.optimise(u)
		redirect(u.Func, p.planned)
		mu.Lock()
		called = append(called, directCallees(u.Func)...)
		mu.Unlock()
		if weigh(u.Func) >= heavyWeight {
			heavy.Lock()
			defer heavy.Unlock()
		}
		p.planKernel(u)
		done(k)
	})
	isCalled := map[*ssa.Func]bool{}
	for _, f := range reachedFrom(called) {
		isCalled[f] = true
	}
	p.Module.Planned = slices.DeleteFunc(p.Module.Planned, func(f *ssa.Func) bool { return !isCalled[f] })
	return nil
}

func (p *Program) planKernel(u unit) {
	c := &p.compilation
	simplify := func(f *ssa.Func) { runPasses(c, u.Func, cleanup, unit{Func: f, kernel: u.kernel}, nil) }
	if p.Explain {
		u.kernel.Lines = analysis.LineCosts(u.Func)
	}
	module := *p.planner
	isTooLarge := module.Limit == Lanes && weigh(u.Func) > maxWeight
	if isTooLarge {
		module.Limit = Loops
	}
	k := module.Kernel(u.kernel, u.Func, simplify)
	runPasses(c, u.Func, planner, k, k.Funcs)
	if isTooLarge && k.Go.Plan == Loops {
		k.Obstacle = "it is too large for assembly"
	}
	if p.Survey {
		k.Outline()
		return
	}
	parallel.EachOf(AtOnce(u.kernel), k.Versions, func(v *plan.Version) { runPasses(c, u.Func, vectoriser, v, v.Funcs) })
	c.inspect("helpers", k.Finish())
}

// Catch, when deferred, turns a panic into an error of the kind Bug.
func (p *Program) Catch(err *error) {
	if failure := recover(); failure != nil {
		bug, placed := failure.(*diag.Error)
		if !placed {
			bug = p.bug(diag.Pos{}, fmt.Sprint(failure))
		}
		placeBug(bug, p.Module, p.file)
		*err = bug
	}
}
