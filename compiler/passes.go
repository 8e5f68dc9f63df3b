package compiler

import (
	"github.com/ptxgo/ptxgo/compiler/opt"
	"github.com/ptxgo/ptxgo/compiler/plan"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// pass is one step of the pipeline, on a T.
type pass[T any] struct {
	name     string
	run      func(T)
	required bool // the result is wrong or cannot be printed without it
}

// unit is a thread function on its way through the optimiser.
type unit struct {
	*ssa.Func
	kernel *ssa.Kernel // nil for a device function
	calls  *callGraph
}

// optimiser runs on every function, callees first. Promoting locals uncovers
// pointers whose space can be inferred, and that uncovers more locals.
var optimiser = []pass[unit]{
	{name: "inline", run: inline},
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
	{name: "split", run: (*plan.Kernel).Split, required: true},
	{name: "guard", run: (*plan.Kernel).Guard},
	{name: "portable", run: (*plan.Kernel).Portable, required: true},
	{name: "widen", run: (*plan.Kernel).Widen, required: true},
}

func on(pass func(*ssa.Func)) func(unit) { return func(u unit) { pass(u.Func) } }

func inline(u unit) { opt.Inline(u.Func, u.calls.worthInlining(u.Func)) }

func specialise(u unit) {
	if u.kernel != nil {
		opt.Specialise(u.Func, u.kernel)
	}
}

// vectorBytes is the register size that lanes functions are built for.
const vectorBytes = 32

// compilation takes one module through the passes.
type compilation struct {
	Options
	module *ssa.Module

	pass    string // what is running, for the report of a bug
	current *ssa.Func
}

func (c *compilation) run() {
	calls := newCallGraph(c.module.Kernels)
	for _, f := range calls.callees {
		c.optimise(unit{Func: f, calls: calls})
	}
	for i, kernel := range c.module.Kernels {
		c.optimise(unit{Func: calls.kernels[i], kernel: kernel, calls: calls})
	}
	c.module.Planned = calleesOf(calls.kernels)
	module := &plan.Module{Module: c.module, Limit: c.Plan, VectorBytes: vectorBytes}
	module.Callees(!c.NoOptimise)
	c.inspect("guard", c.module.Planned...)
	for i, kernel := range c.module.Kernels {
		c.current = kernel.Func
		planned := module.Kernel(kernel, calls.kernels[i])
		runPasses(c, planner, planned, planned.Funcs)
	}
}

func (c *compilation) optimise(u unit) {
	c.current = u.Func
	c.inspect("lower", u.Func)
	runPasses(c, optimiser, u, func() []*ssa.Func { return []*ssa.Func{u.Func} })
}

func runPasses[T any](c *compilation, passes []pass[T], subject T, results func() []*ssa.Func) {
	for _, p := range passes {
		if p.required || !c.NoOptimise {
			c.pass = p.name
			p.run(subject)
			c.inspect(p.name, results()...)
		}
	}
}

func (c *compilation) inspect(pass string, funcs ...*ssa.Func) {
	c.pass = pass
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
