// Package plan turns optimised kernels into the forms that the emitters print.
//
// Each kernel gets the fastest portable plan that analysis proves right for it, threads or loops,
// and versions in lanes if those are right too. The methods of [Kernel] are the steps, in order.
package plan

import (
	"cmp"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/opt"
	"github.com/ptxgo/ptxgo/compiler/plan/guard"
	"github.com/ptxgo/ptxgo/compiler/plan/split"
	"github.com/ptxgo/ptxgo/compiler/plan/widen"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/internal/parallel"
)

// Module plans the kernels of one module.
type Module struct {
	*ssa.Module
	Limit ssa.Plan // the fastest plan to consider

	effects map[*ssa.Func]effects

	// What the device functions have taken. Each kernel numbers its own from there on.
	windows guard.Windows
	sites   sites
}

// Callees readies the device functions in m.Planned, which are callees first, to be called under any plan.
func (m *Module) Callees(guarded bool) {
	m.findEffects()
	for _, f := range m.Planned {
		m.instrument(f, &m.sites)
		if guarded {
			guard.Run(f, guard.Bounds{Constant: m.ConstSize}, &m.windows)
		}
	}
}

// Kernel plans one kernel.
type Kernel struct {
	*ssa.Kernel
	module  *Module
	thread  *ssa.Func     // the optimised thread function
	split   *split.Kernel // nil if the kernel cannot be split
	loops   *split.Kernel // the same, split at collectives too; nil if that cannot be done
	windows guard.Windows
}

// Kernel starts to plan kernel, whose optimised function is f.
func (m *Module) Kernel(kernel *ssa.Kernel, f *ssa.Func) *Kernel {
	for v := range f.Values {
		if v.Op == ssa.OpLocals {
			v.ReplaceWith(f.Const(ssa.I32, 0))
		}
	}
	f.Tidy()
	kernel.LocalSize = f.LocalSize
	kernel.UsesStack = f.Holds(func(v *ssa.Value) bool { return v.Op == ssa.OpCall || isPrivate(v) })
	kernel.Windows = m.windows.Count()
	return &Kernel{Kernel: kernel, module: m, thread: f, windows: guard.Windows{First: m.windows.Count()}}
}

// Split cuts the kernel into phases, unless something in it needs the threads plan.
func (k *Kernel) Split() {
	if k.module.Limit < ssa.Loops {
		k.Obstacle = "the threads plan was asked for"
		return
	}
	thread := gatherAtClusterWaits(k.thread)
	if reason, at := k.module.needsThreads(thread); at != nil {
		k.Obstacle, k.ObstaclePos = reason, at.Pos
		return
	}
	if yielding := k.module.withYields(thread); yielding != nil {
		if at := thread.Find(waitsAsBlock); at != nil {
			k.Obstacle, k.ObstaclePos = "a block that waits here as one may have left another spinning", at.Pos
			return
		}
		thread = yielding
	}
	var divergent *ssa.Value
	if k.split, divergent = split.Run(thread, k.RequiredBlock); divergent != nil {
		k.Obstacle, k.ObstaclePos = "threads may disagree on whether to wait at this barrier", divergent.Pos
		return
	}
	k.loops = k.split.AtCollectives()
}

// Guard makes the bounds checks explicit. The plans that follow are right without it, but slow.
func (k *Kernel) Guard() {
	if k.loops == nil {
		guard.Run(k.thread, k.bounds(), &k.windows)
	}
	for _, phase := range k.phases() {
		guard.Run(phase.Func, k.bounds(), &k.windows)
	}
	k.Windows = k.windows.Count()
}

func (k *Kernel) bounds() guard.Bounds {
	return guard.Bounds{Shared: k.SharedSize, Local: k.LocalSize, Constant: k.module.ConstSize, Parameter: k.ParamSize}
}

// phases returns those of both splittings, which share the phases that have no collective.
func (k *Kernel) phases() (phases []*split.Phase) {
	if k.split != nil {
		phases = slices.Clone(k.split.Phases)
	}
	if k.loops != nil {
		for _, phase := range k.loops.Phases {
			phases = append(phases, phase.Parts()...)
		}
	}
	return phases
}

// Portable builds the plan that is printed as Go.
func (k *Kernel) Portable() {
	if k.loops != nil {
		f := k.loops.Loops()
		k.tune(f)
		k.Go = &ssa.GoPlan{Plan: ssa.Loops, Func: f, Frame: k.loops.Frame.Size, Spins: f.Holds(split.IsYield)}
		return
	}
	does := k.module.effectsOf(k.thread)
	sites := k.module.sites
	k.module.instrument(k.thread, &sites)
	k.Go = &ssa.GoPlan{Plan: ssa.Threads, Func: k.thread, Synchronises: does&synchronises != 0, Spins: does&spins != 0}
}

// Widen builds the versions that are printed as assembly.
func (k *Kernel) Widen() {
	if k.split == nil {
		return
	}
	if k.module.Limit < ssa.Lanes {
		k.Obstacle = "the loops plan was asked for"
		return
	}
	if at := widen.NestsTooDeeply(k.split); at != nil {
		k.Obstacle, k.ObstaclePos = "branches on which threads may disagree nest too deeply here", at.Pos
		return
	}
	in := widen.Input{Kernel: k.split, Bounds: k.bounds(), Windows: &k.windows, Tune: k.tune}
	var right []widen.Version
	for _, version := range widen.Versions(in) {
		reason, at := version.Prove(in)
		if at == nil {
			right = append(right, version)
		} else if len(right) == 0 {
			k.Obstacle, k.ObstaclePos = reason, at.Pos
			return
		}
	}
	if wide, ok := widen.WideVersion(in); ok {
		right = slices.Insert(right, 0, wide)
	}
	k.Lanes = parallel.Map(right, func(version widen.Version) *ssa.LanesPlan { return widen.Run(in, version) })
	k.shareCallees()
}

// shareCallees makes the versions use one function where their call outs do the same.
func (k *Kernel) shareCallees() {
	byText, shared := map[string]*ssa.Func{}, map[*ssa.Func]*ssa.Func{}
	for _, f := range k.Callees() {
		text := f.Text()
		byText[text] = cmp.Or(byText[text], f)
		shared[f] = byText[text]
	}
	for _, version := range k.Lanes {
		for i, callOut := range version.CallOuts {
			version.CallOuts[i].Func = shared[callOut.Func]
		}
	}
}

// tune cleans up after a plan has been built.
func (k *Kernel) tune(f *ssa.Func) {
	opt.Specialise(f, k.Kernel)
	for _, pass := range []func(*ssa.Func){opt.Fold, opt.SimplifyFlow, opt.CSE, opt.Fold, opt.LICM, opt.CSE} {
		pass(f)
	}
}

// Funcs returns the functions that the last step has made or changed.
func (k *Kernel) Funcs() (funcs []*ssa.Func) {
	for _, lanes := range k.Lanes {
		funcs = append(funcs, lanes.Func, lanes.Setup, lanes.Begin)
	}
	funcs = append(funcs, k.Callees()...)
	switch {
	case funcs != nil:
	case k.Go != nil:
		funcs = append(funcs, k.Go.Func)
	case k.split == nil:
		funcs = append(funcs, k.thread)
	default:
		for _, phase := range k.phases() {
			funcs = append(funcs, phase.Func)
		}
	}
	return funcs
}
