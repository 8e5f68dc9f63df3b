// Package vectorise turns a version of a split kernel into a group function, in which neighbouring threads run at once.
//
// Each value takes the cheapest form that its shape allows: one scalar for the whole group, or some vectors.
// The lanes that are active are the bits of a scalar, and branches on which they disagree run under that mask.
// Checks become compares and branches, and whatever fails one, or has no vector form, is a call out to Go.
// An access is left as one operation that says where its lanes are:
//
//	p = locate a+4*tid.x          if index < count { x0, x1 = gather [stride 4] host+4*index }
//	x = load p              =>    else { callout }
//	y = fadd x, x                 y0 = fadd x0, x0; y1 = fadd x1, x1
package vectorise

import (
	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/plan/guard"
	"github.com/ptxgo/ptxgo/compiler/plan/simd"
	"github.com/ptxgo/ptxgo/compiler/plan/split"
	"github.com/ptxgo/ptxgo/compiler/plan/version"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Guards is what the guard pass took for granted in the kernel's phases.
type Guards struct {
	Bounds  guard.Bounds
	Windows *guard.Windows
}

// Run returns the plan of a version, and where it has left room in the frame for later passes.
func Run(v *version.Version, guards Guards) (*ssa.LanesPlan, Frame) {
	k := v.Kernel
	name := k.Name + "." + v.String()
	z := &vectoriser{Guards: guards, Builder: &simd.Builder{Builder: ssa.NewBuilder(ssa.GroupLevel.NewFunc(name)), Unit: v.Unit}, version: v, order: order(v)}
	z.plan = &ssa.LanesPlan{Func: z.Func, Unit: v.Unit, Multiple: v.Multiple, Assumption: k.Assumed, Segments: k.HasSegments()}
	for _, phase := range k.Leaves() {
		if !phase.Once {
			z.plan.Widths = append(z.plan.Widths, v.Steps[phase].Lanes)
		}
	}
	z.layOutFrame()
	z.startSetUp(name + ".setup")
	z.driver = &split.Driver{
		Builder: z.Builder.Builder, Kernel: k, Order: z.order, Start: z.startPhase, Body: z.runAlong,
		Width:  func(p *split.Phase) int { return v.Steps[p].Lanes * v.Steps[p].Warps },
		Height: func(p *split.Phase) int { return v.Steps[p].Rows },
	}
	z.driver.Build()
	z.finishRounds()
	z.lowerScheduling()
	return z.plan, z.frame.Frame
}

// vectoriser builds one version.
type vectoriser struct {
	Guards
	*simd.Builder
	version *version.Version
	order   split.Order
	driver  *split.Driver
	plan    *ssa.LanesPlan
	frame   frame
	setUp   setUp

	isWhole bool // each lane of the step that is being emitted has a thread

	rounds    *rounds // of the phase that is being emitted, or nil
	allRounds []*rounds
}

func order(v *version.Version) split.Order {
	switch {
	case v.Flat:
		return split.Flat
	case v.Kernel.Assumed.Retiled != 0 && len(analysis.FindLoops(v.Kernel.Phases[0].Func).All) == 0:
		return split.ByRows // which streams through memory; only loops gain by what the rows of a column share
	case v.Multiple >= ssa.WarpSize/2 && v.Kernel.Reads(ssa.TidY):
		return split.ByColumns
	}
	return split.ByRows
}

// runStep emits one trip round a loop over threads.
func (z *vectoriser) runStep(step split.Step) {
	how := z.version.Steps[step.Phase]
	if z.Lanes = how.Lanes; how.Jammed == nil {
		z.runBodies(step, how.Bodies, nil)
		return
	}
	present, most, each, move := step.Rows, how.Rows, 1, step.Below
	if how.Warps > 1 {
		most, each, move = how.Warps*how.Lanes, how.Lanes, step.Beside
		present = z.OpImm(ssa.OpMinS, step.Left, int64(most))
	}
	apart, after := z.NewBlock(), z.NewBlock()
	z.Unless(z.OpImm(ssa.OpEq, present, int64(most)), apart)
	z.isWhole = how.Warps > 1
	z.runBodies(step, how.Jammed, apart)
	z.isWhole = false
	z.Jump(after)
	z.Block = apart
	z.Count("part", present, z.Int(ssa.I32, int64(each)), func(n *ssa.Value) { z.runBodies(move(z.Builder.Builder, n), how.Bodies, nil) })
	z.Continue(after)
}

// runBodies emits the first of bodies whose guard holds, or goes to otherwise.
func (z *vectoriser) runBodies(step split.Step, bodies []*ssa.Func, otherwise *ssa.Block) {
	if cost := duration(bodies[len(bodies)-1].Blocks, z.Lanes); cost >= longPhase {
		z.spend(cost)
	}
	end := z.NewBlock()
	for i, body := range bodies {
		next := otherwise
		if i+1 < len(bodies) {
			next = z.NewBlock()
		}
		if lanes := z.version.Steps[step.Phase].LastLanes; next == nil && lanes != 0 {
			z.runInParts(step, body, lanes)
			z.Jump(end)
		} else {
			z.newWidener(body, step).linearise(end, next)
		}
		z.Block = next
	}
	z.Block = end
}

// lowerScheduling rewrites what the driver does with the frame, which is in terms of a block function.
func (z *vectoriser) lowerScheduling() {
	if !z.plan.Segments && !z.version.Kernel.Pauses() {
		return
	}
	ssa.Expand(z.Func, func(b *ssa.Builder, v *ssa.Value) {
		switch z.Builder.Builder = b; v.Op {
		case ssa.OpFrameLoad:
			t := numberType(v.Type)
			v.ReplaceWith(z.fromNumber(v.Type, z.Load(t, ssa.ElemOf(t), z.frameElement(v.Args[0], t), v.Int)))
		case ssa.OpFrameStore:
			x := z.numbers(v.Args[1:])[0]
			z.Store(ssa.ElemOf(x.Type), z.frameElement(v.Args[0], x.Type), v.Int, x)
		case ssa.OpIntrinsic:
			z.callOnce(v)
		default:
			b.Block.Append(v)
		}
	})
}
