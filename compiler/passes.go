package compiler

import (
	"fmt"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/opt"
	"github.com/ptxgo/ptxgo/compiler/plan"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// pass is one step of the pipeline, on a T.
type pass[T any] struct {
	name     string
	run      func(T)
	shows    func(T) []*ssa.Func // what it makes, if that is not the usual
	required bool                // the result is wrong or cannot be printed without it
}

// unit is a thread function on its way through the optimiser.
type unit struct {
	*ssa.Func
	kernel  *ssa.Kernel        // nil for a device function
	inlined map[*ssa.Func]bool // the callees to inline
}

// optimiser runs on every function, callees first. Promoting locals uncovers
// pointers whose space can be inferred, and that uncovers more locals.
var optimiser = []pass[unit]{
	{name: "inline", run: inline},
	{name: "arrivals", run: on(plan.InlineArrivals)},
	{name: "flow", run: on(opt.SimplifyFlow)},
	{name: "fold", run: on(opt.Fold)},
	{name: "locals", run: on(opt.PromoteLocals)},
	{name: "specialise", run: specialise},
	{name: "spaces", run: on(opt.InferSpaces)},
	{name: "fold", run: on(opt.Fold)},
	{name: "locals", run: on(opt.PromoteLocals)},
	{name: "specialise", run: specialise},
	{name: "cse", run: on(opt.CSE)},
	{name: "ifconvert", run: on(opt.IfConvert)},
	{name: "flow", run: on(opt.SimplifyFlow)},
	{name: "reducible", run: on(opt.MakeReducible), required: true},
	{name: "nest", run: on(opt.SeparateLoops), required: true},
	{name: "rounding", run: on(opt.ExpandRounding)},
	{name: "fold", run: on(opt.Fold)},
	{name: "cse", run: on(opt.CSE)},
	{name: "forward", run: on(opt.ForwardLoads)},
	{name: "fold", run: on(opt.Fold)},
	{name: "products", run: on(opt.FuseProducts)},
	{name: "licm", run: on(opt.LICM)},
	{name: "cse", run: on(opt.CSE)},
}

// planner runs on every kernel.
var planner = []pass[*plan.Kernel]{
	{name: "plan", run: (*plan.Kernel).ChoosePlan, required: true, shows: nothing},
	{name: "choices", run: (*plan.Kernel).SplitChoices},
	{name: "streams", run: (*plan.Kernel).MarkStreams},
	{name: "grid", run: (*plan.Kernel).FindGridBarriers},
	{name: "turns", run: (*plan.Kernel).AddTurns, required: true},
	{name: "deferrable", run: (*plan.Kernel).MarkDeferrable},
	{name: "split", run: (*plan.Kernel).Split, required: true},
	{name: "guard", run: (*plan.Kernel).Guard},
	{name: "portable", run: (*plan.Kernel).Portable, required: true, shows: func(k *plan.Kernel) []*ssa.Func { return []*ssa.Func{k.Go.Func} }},
	{name: "rebase", run: (*plan.Kernel).Rebase},
	{name: "retile", run: (*plan.Kernel).Retile, shows: (*plan.Kernel).Retiled},
	{name: "version", run: (*plan.Kernel).ChooseVersions, required: true, shows: nothing},
}

func nothing(*plan.Kernel) []*ssa.Func { return nil }

// vectoriser runs on every version of a kernel. The back end's own table carries on from here.
var vectoriser = slices.Concat([]pass[*plan.Version]{
	{name: "jam", run: (*plan.Version).Jam},
	{name: "straggle", run: (*plan.Version).Straggle},
	{name: "speculate", run: (*plan.Version).Speculate},
	{name: "vectorise", run: (*plan.Version).Vectorise, required: true},
	{name: "lowermem", run: (*plan.Version).LowerMemory, required: true},
}, onVersion(cleanup), onVersion([]pass[unit]{
	{name: "strength", run: on(opt.ReduceStrength)},
}), []pass[*plan.Version]{
	{name: "settings", run: (*plan.Version).HoistSettings, required: true},
})

// cleanup follows each step of planning that builds a function.
var cleanup = []pass[unit]{
	{name: "specialise", run: specialise},
	{name: "fold", run: on(opt.Fold)},
	{name: "flow", run: on(opt.SimplifyFlow)},
	{name: "cse", run: on(opt.CSE)},
	{name: "fold", run: on(opt.Fold)},
	{name: "licm", run: on(opt.LICM)},
	{name: "cse", run: on(opt.CSE)},
}

func onVersion(passes []pass[unit]) (lifted []pass[*plan.Version]) {
	for _, p := range passes {
		lifted = append(lifted, pass[*plan.Version]{name: p.name, run: func(v *plan.Version) { p.run(unit{Func: v.Plan.Func, kernel: v.Of.Kernel}) }})
	}
	return lifted
}

func on(pass func(*ssa.Func)) func(unit) { return func(u unit) { pass(u.Func) } }

func inline(u unit) { opt.Inline(u.Func, func(callee *ssa.Func) bool { return u.inlined[callee] }) }

func specialise(u unit) {
	if u.kernel != nil {
		opt.Specialise(u.Func, u.kernel)
	}
}

// compilation takes one module through the passes. Kernels go through them side by side.
type compilation struct {
	Options
	module *ssa.Module
}

func (c *compilation) optimise(u unit) {
	self := func() []*ssa.Func { return []*ssa.Func{u.Func} }
	c.inspect("lower", self())
	runPasses(c, u.Func, optimiser, u, self)
}

// runPasses takes subject, which stands for f, through passes. If one panics, it says which.
// Unless results is nil, it returns what to trace and verify after each.
func runPasses[T any](c *compilation, f *ssa.Func, passes []pass[T], subject T, results func() []*ssa.Func) {
	var current pass[T]
	defer func() {
		if failure := recover(); failure != nil {
			panic(c.bug(f.Pos, fmt.Sprintf("in pass %s of %s: %v", current.name, f, failure)))
		}
	}()
	for _, current = range passes {
		if current.required || !c.NoOptimise {
			if current.run(subject); current.shows != nil {
				c.inspect(current.name, current.shows(subject))
			} else if results != nil {
				c.inspect(current.name, results())
			}
		}
	}
}

func (c *compilation) inspect(pass string, funcs []*ssa.Func) {
	for _, f := range funcs {
		if c.Trace != nil {
			c.Trace(pass, f)
		}
		if !c.Verify {
			continue
		}
		if err := ssa.Verify(f); err != nil {
			panic(err)
		}
	}
}
