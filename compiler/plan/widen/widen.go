// Package widen turns a split kernel into a lanes function, in which a group of neighbouring
// threads runs at once.
//
// Each value takes the cheapest form that its shape allows: one scalar for the whole group, or
// one to eight vectors. The lanes that are active are the bits of a scalar, and branches on which
// they disagree run under that mask. Checks become compares and branches, and whatever fails one,
// or has no vector form, is a call out to Go.
package widen

import (
	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/opt"
	"github.com/ptxgo/ptxgo/compiler/plan/canon"
	"github.com/ptxgo/ptxgo/compiler/plan/guard"
	"github.com/ptxgo/ptxgo/compiler/plan/rebase"
	"github.com/ptxgo/ptxgo/compiler/plan/split"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Input is a kernel whose phases have been guarded, with what that took for granted.
type Input struct {
	General *split.Kernel // as it is split for any block
	Aligned *split.Kernel // and for those whose rows are whole warps, which may be the same
	Units   []ssa.Unit
	Bounds  guard.Bounds
	Windows *guard.Windows

	// Tune improves a lanes function, as the scalar optimiser does.
	Tune func(*ssa.Func)
}

// Run returns one version of the kernel.
func Run(in Input, version Version) *ssa.LanesPlan {
	k := version.Kernel
	w := &widener{Input: in, Kernel: k, Unit: version.Unit, Builder: ssa.NewBuilder(ssa.LanesLevel.NewFunc(k.Name)), version: version, callees: map[string]*ssa.Func{}}
	w.plan = &ssa.LanesPlan{Func: w.Func, Unit: version.Unit, Multiple: version.Multiple, Segments: k.HasSegments()}
	w.ctaids = ctaidsRead(k)
	w.layOutFrame()
	w.driver = &split.Driver{Builder: w.Builder, Kernel: k, Order: version.order(), Width: w.width, Height: w.height, Start: w.startPhase, Body: w.runStep}
	w.driver.Build()
	w.lowerScheduling()
	in.Tune(w.Func)
	opt.StepSums(w.Func)
	w.hoistSettings()
	return w.plan
}

// widener builds one version.
type widener struct {
	Input
	ssa.Unit
	*ssa.Builder
	Kernel  *split.Kernel
	driver  *split.Driver
	version Version
	plan    *ssa.LanesPlan
	frame   frame
	ctaids  [3]bool              // which of them the kernel reads
	callees map[string]*ssa.Func // the functions of call outs, by their text
}

// group widens one phase.
type group struct {
	*widener
	split.Step
	*analysis.Shapes

	source     *ssa.Func
	uses       []int  // by the ID of a source value
	positions  []int  // likewise: its index in its block
	wides      []wide // likewise
	bundles    map[*ssa.Value]*bundle
	mask       *ssa.Value
	mayBeEmpty bool                // the mask may have no lanes; see eager.go
	written    map[*ssa.Value]bool // the addresses through which the phase stores
	thread     *ssa.Value          // the linear index of the thread for which lane 0 is working

	scratchUsed  int
	nextProducts map[*ssa.Value]*ssa.Value // the products for which values are staged as soon as they exist
}

func (w *widener) width(phase *split.Phase) int { return w.version.Widths[phase] }

func (w *widener) height(phase *split.Phase) int { return max(1, w.version.Heights[phase]) }

func (w *widener) runStep(step split.Step) {
	if w.height(step.Phase) > 1 {
		w.runRows(step)
	} else {
		newGroup(w, step.Phase, w.width(step.Phase)).run(step)
	}
}

func (g *group) run(step split.Step) {
	g.begin(step)
	if cost := duration(g.Blocks, g.Lanes); cost >= longPhase {
		g.spend(cost)
	}
	fast := g.speculate()
	g.linearise(g.threadsInStep())
	if fast != nil {
		g.Continue(fast)
	}
}

// computeUpFront emits v, which depends only on where the thread is, ahead of the step.
func (g *group) computeUpFront(v *ssa.Value) {
	if v.Block == nil || g.wides[v.ID].scalar != nil || g.wides[v.ID].vectors != nil {
		return
	}
	for _, arg := range v.Args {
		g.computeUpFront(arg)
	}
	g.mask = g.threadsInStep()
	g.wides[v.ID] = g.widenValue(v)
}

// begin readies g to emit a step.
func (g *group) begin(step split.Step) {
	count := g.source.ValueCount()
	g.Step, g.uses, g.wides = step, g.source.UseCounts(), make([]wide, count)
	g.thread, g.written = step.Index, map[*ssa.Value]bool{}
	g.positions, g.bundles = make([]int, count), map[*ssa.Value]*bundle{}
	for _, b := range g.Blocks {
		for i, v := range b.Values {
			g.positions[v.ID] = i
			if v.Op == ssa.OpStore {
				g.written[v.Address()] = true
			}
		}
	}
}

// trialGroup is a group to ask questions of. It cannot emit code.
func trialGroup(in Input, version Version, phase *split.Phase, lanes int) *group {
	return newGroup(&widener{Input: in, Kernel: version.Kernel, Unit: version.Unit, version: version}, phase, lanes)
}

// newGroup analyses a copy of a phase for so many lanes.
func newGroup(w *widener, phase *split.Phase, lanes int) *group {
	f := phase.Func.Clone()
	if w.version.Flat && phase.Reads(ssa.TidX, ssa.TidY, ssa.TidZ) {
		flatten(f)
		w.Tune(f)
	}
	return analyse(w, f, lanes)
}

func analyse(w *widener, f *ssa.Func, lanes int) *group {
	rebase.Run(f, func(*analysis.Loops, *ssa.Block) bool { return true })
	loops := canon.Loops(f)
	threads := analysis.Group{Lanes: lanes, Flat: w.version.Flat, Multiple: w.version.Multiple}
	return &group{widener: w, source: f, Shapes: analysis.FindShapes(f, loops, analysis.FindRanges(f), threads)}
}

// threadsInStep returns the lanes that stand for threads.
func (g *group) threadsInStep() *ssa.Value {
	if g.Step.Mask != nil && g.Lanes > 1 {
		return g.Step.Mask
	}
	if g.Multiple >= g.Lanes {
		return g.allLanes()
	}
	return g.lowLanes(g.OpImm(ssa.OpMinU, g.Left, int64(g.Lanes)))
}

// widenValue emits what stands for v, which is no phi.
func (g *group) widenValue(v *ssa.Value) wide {
	g.Pos, g.scratchUsed = v.Pos, 0
	switch v.Op {
	case ssa.OpSpecial:
		return g.special(ssa.Special(v.Int))
	case ssa.OpParam, ssa.OpSymbol:
		return wide{scalar: g.Emit(v.Op, v.Type, v.Int, v.Aux)}
	case ssa.OpLocals:
		return wide{scalar: g.Int(ssa.I32, 0)}
	case ssa.OpExtract:
		return g.wides[v.Args[0].ID].part(int(v.Int))
	case ssa.OpKeep:
		g.Write(g.Kernel.Variables[v.Int], g.anyLane(v.Args[0]))
	case ssa.OpTally:
		count := g.Kernel.Variables[v.Int]
		g.Write(count, g.Op(ssa.OpAdd, g.Read(count), g.Op(ssa.OpPopCount, g.activeWhere(v.Args[0]))))
	case ssa.OpMark:
		g.driver.Mark(v, g.Step, g.mask)
	case ssa.OpSetThread:
		g.thread = g.scalar(v.Args[0])
	case ssa.OpFence:
		g.Emit(ssa.OpFence, ssa.Void, 0, ssa.Ordering{Order: ssa.Sequential, Scope: v.Aux.(ssa.Ordering).Scope})
	case ssa.OpYield:
		g.callOnce(v)
	case ssa.OpLocate:
		p := g.locate(v)
		g.prefetch(v, p)
		return wide{place: p}
	case ssa.OpCheck:
		g.check(v)
	case ssa.OpLoad, ssa.OpStore, ssa.OpAtomic:
		return g.access(v)
	case ssa.OpFrameLoad:
		return g.restore(v)
	case ssa.OpFrameBroadcast:
		return g.restoreFirst(v)
	case ssa.OpFrameStore:
		g.save(v)
	case ssa.OpWarpSync: // the lanes are together anyway
	default:
		if v.Has(ssa.SyncsWarp) {
			return g.collective(v)
		}
		if v.Op.Has(ssa.Arithmetic) && ssa.InLanes(v.Op, v.Rounding()) {
			return g.arithmetic(v)
		}
		return g.callOut(v)
	}
	return wide{}
}

func (g *group) special(s ssa.Special) wide {
	if !s.PerThread() {
		return wide{scalar: g.Special(s)}
	}
	if s == ssa.LaneID && !g.Flat && g.Multiple < g.Lanes {
		index := g.spread(g.Index, strided(g.Lanes, 1))
		return wide{vectors: g.each(index, func(_ int, part *ssa.Value) *ssa.Value { return g.OpImm(ssa.OpAnd, part, ssa.WarpSize-1) })}
	}
	return wide{scalar: g.First(g.Builder, s)}
}
