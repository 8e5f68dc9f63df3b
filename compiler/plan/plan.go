// Package plan turns optimised kernels into the forms that the emitters print.
//
// A kernel gets the loops plan as its portable code, and versions in lanes, unless it synchronises
// in a call that cannot be inlined. The methods of [Kernel] are the steps, in order.
package plan

import (
	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/plan/guard"
	"github.com/ptxgo/ptxgo/compiler/plan/split"
	"github.com/ptxgo/ptxgo/compiler/plan/stream"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Module plans the kernels of one module.
type Module struct {
	*ssa.Module
	Limit ssa.Plan // the fastest plan to consider
	Units []ssa.Unit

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
	Versions []*Version

	simplify func(*ssa.Func)
	module   *Module
	thread   *ssa.Func // the optimised thread function
	splits   bool      // it need not take the threads plan
	spins    bool      // a loop of it may wait for another block

	// The kernel as it is split for single threads, for any groups of lanes, and for those that each lie in a row.
	// They share the phases that need no further splitting. All are nil if it takes the threads plan.
	loops, general, aligned, narrow *split.Kernel

	counted *split.Kernel // for single threads, in blocks that fill the count of each barrier; or nil

	// It is cut afresh along these axes, where that is possible and worth it.
	alongX, alongY *split.Kernel

	windows guard.Windows
	guarded bool // its checks are explicit, so stretches can share them
}

// Kernel starts to plan kernel, whose optimised function is f. simplify is to clean up a phase that has been rewritten.
func (m *Module) Kernel(kernel *ssa.Kernel, f *ssa.Func, simplify func(*ssa.Func)) *Kernel {
	for v := range f.Values {
		if v.Op == ssa.OpLocals {
			v.ReplaceWith(f.Const(ssa.I32, 0))
		}
	}
	f.Tidy()
	kernel.LocalSize = f.LocalSize
	kernel.UsesStack = f.Holds(func(v *ssa.Value) bool { return v.Op == ssa.OpCall || isPrivate(v) })
	kernel.Windows = m.windows.Count()
	return &Kernel{Kernel: kernel, simplify: simplify, module: m, thread: f, windows: guard.Windows{First: m.windows.Count()}}
}

// ChoosePlan settles whether the kernel must take the threads plan. The steps up to Split then leave it alone.
func (k *Kernel) ChoosePlan() {
	if k.module.Limit < ssa.Loops {
		k.Obstacle = "the threads plan was asked for"
	} else if reason, at := k.module.needsThreads(k.thread); at != nil {
		k.Obstacle, k.ObstaclePos = reason, at.Pos
	} else {
		k.splits = true
	}
}

// SplitChoices gives an access through a choice of buffers a copy for each.
func (k *Kernel) SplitChoices() { k.beforeSplit(guard.SplitChoices) }

// MarkStreams marks the accesses that are worth prefetching for.
func (k *Kernel) MarkStreams() { k.beforeSplit(stream.Mark) }

// AddTurns makes the loops that may be waiting let others run.
func (k *Kernel) AddTurns() {
	k.beforeSplit(func(f *ssa.Func) { k.module.addTurns(f, analysis.EndsAlone) })
}

func (k *Kernel) beforeSplit(pass func(*ssa.Func)) {
	if k.splits {
		pass(k.thread)
	}
}

// Split cuts the kernel into phases.
func (k *Kernel) Split() {
	if !k.splits {
		return
	}
	k.spins = k.thread.Holds(split.IsYield)
	phased := split.AtBarriers(gatherAtClusterWaits(k.thread), k.RequiredBlock)
	base := phased
	if phased == nil || !phased.Suits(split.AnyRows) {
		base = split.Whole(k.thread, k.RequiredBlock)
	}
	if phased == nil {
		if phased = k.splitAtCountedBarriers(); phased != nil && phased.Suits(split.AnyRows) {
			k.counted = phased.InLoops()
		}
	}
	if k.loops = base.InLoops(); k.module.Limit < ssa.Lanes {
		k.Obstacle = "the loops plan was asked for"
		return
	}
	k.general = base.InLanes(split.AnyRows)
	switch {
	case base != phased && phased != nil && phased.Suits(split.WholeWarps):
		k.aligned = phased.InLanes(split.WholeWarps)
	case base.DependsOnRows():
		k.aligned = base.InLanes(split.WholeWarps)
	default:
		k.aligned = k.general
	}
	if k.narrow = k.aligned.Apart(split.WholeWarps); k.aligned == k.general {
		k.general = k.narrow
	} else {
		k.general = k.general.Apart(split.AnyRows)
	}
}

// Guard makes the bounds checks explicit. The plans that follow are right without it, but slow.
func (k *Kernel) Guard() {
	if k.loops == nil {
		guard.Run(k.thread, k.bounds(), &k.windows)
	}
	for _, phase := range k.phases() {
		guard.Run(phase.Func, k.bounds(), &k.windows)
	}
	k.Windows, k.guarded = k.windows.Count(), true
}

func (k *Kernel) bounds() guard.Bounds {
	return guard.Bounds{
		Shared: k.SharedSize, Local: k.LocalSize, Constant: k.module.ConstSize, Parameter: k.ParamSize,
		Block: analysis.BlockLimits{Required: k.RequiredBlock, MaxThreads: k.MaxThreads},
	}
}

// phases returns those that run in any plan, each once.
func (k *Kernel) phases() []*split.Phase {
	return phasesOf(k.aligned, k.narrow, k.general, k.loops, k.counted)
}

func phasesOf(kernels ...*split.Kernel) (phases []*split.Phase) {
	seen := map[*split.Phase]bool{}
	for _, kernel := range kernels {
		if kernel == nil {
			continue
		}
		for _, phase := range kernel.Leaves() {
			if !seen[phase] {
				seen[phase], phases = true, append(phases, phase)
			}
		}
	}
	return phases
}

// Portable builds the plan that is printed as Go.
func (k *Kernel) Portable() {
	if k.loops != nil {
		f := k.loops.Loops(k.counted, k.guarded)
		k.simplify(f)
		k.Go = &ssa.GoPlan{Plan: ssa.Loops, Func: f, Frame: k.loops.Frame.Size, Segments: k.loops.HasSegments(), Spins: k.spins}
		k.Go.Pauses, k.Go.Pause = k.loops.Pauses(), k.loops.Pause
		if k.counted != nil {
			k.Go.Frame = max(k.Go.Frame, k.counted.Frame.Size)
		}
		return
	}
	does := k.module.effectsOf(k.thread)
	sites := k.module.sites
	k.module.instrument(k.thread, &sites)
	k.Go = &ssa.GoPlan{Plan: ssa.Threads, Func: k.thread, Synchronises: does&synchronises != 0, Spins: does&spins != 0}
}

// Funcs returns the thread function, or the phases that it has been split into.
func (k *Kernel) Funcs() (funcs []*ssa.Func) {
	if k.loops == nil {
		return []*ssa.Func{k.thread}
	}
	for _, phase := range k.phases() {
		funcs = append(funcs, phase.Func)
	}
	return funcs
}
