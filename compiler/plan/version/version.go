// Package version chooses the ways in which the threads of a block are put into groups. A launch takes the
// first version that suits its CPU and the shape of its blocks. The choices decide only speed and size.
package version

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/plan/group"
	"github.com/ptxgo/ptxgo/compiler/plan/jam"
	"github.com/ptxgo/ptxgo/compiler/plan/speculate"
	"github.com/ptxgo/ptxgo/compiler/plan/split"
	"github.com/ptxgo/ptxgo/compiler/plan/straggle"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Input is a kernel whose phases have been guarded.
type Input struct {
	General        *split.Kernel   // as it is split for any block
	Aligned        *split.Kernel   // and for those whose rows are whole warps, which may be the same
	Narrow         *split.Kernel   // likewise, with as little as can be in phases that need a warp
	AlongX, AlongY *split.Kernel   // as it is retiled, or nil
	Simplify       func(*ssa.Func) // cleans up a phase function that has been rewritten
}

// Version is one way to put the threads of a block into groups.
type Version struct {
	Kernel   *split.Kernel
	Unit     ssa.Unit
	Multiple int  // it assumes that the block's width is a multiple of this
	Flat     bool // groups follow linear indices, so they may span rows
	Steps    map[*split.Phase]*Step

	simplify func(*ssa.Func)
}

// Step says how a version runs one phase. A group takes the first of its bodies whose guard it passes.
type Step struct {
	Lanes       int
	Rows, Warps int         // it runs so many of one or the other at once
	Bodies      []*ssa.Func // for one row; the last has no guard
	LastLanes   int         // if this is not 0, the last of those takes a group in parts of so many
	Jammed      []*ssa.Func // for those at once, if they are more than one
}

// Choose returns the versions for a unit that are worth having, the fastest first.
func Choose(in Input, unit ssa.Unit) (versions []*Version) {
	const fewVectors = 4 // for a warp: further phases then cost more than their own widths gain
	if ssa.WarpSize*ssa.I32.Size()/unit.VectorBytes > fewVectors {
		in.Aligned = in.Narrow
	}
	if in.AlongY != nil { // which a launch with few threads along y leaves to what follows
		if versions = in.forRetiled(in.AlongY, unit); unit.Optional {
			return versions
		}
	}
	if in.AlongX != nil {
		return append(versions, in.forRetiled(in.AlongX, unit)...)
	}
	return append(versions, in.forLaunchedBlocks(unit)...)
}

// forRetiled returns the one version that a retiled kernel needs, unless an optional unit would add nothing.
func (in Input) forRetiled(k *split.Kernel, unit ssa.Unit) []*Version {
	v := &Version{Kernel: k, Unit: unit, Multiple: ssa.WarpSize, simplify: in.Simplify}
	if v.chooseWidths(ssa.WarpSize); unit.Optional && v.widest() == 1 {
		return nil
	}
	return []*Version{v}
}

// forLaunchedBlocks returns the versions of a kernel that must keep the blocks that a launch gives it.
func (in Input) forLaunchedBlocks(unit ssa.Unit) []*Version {
	aligned := in.aligned(unit)
	if unit.Optional {
		return in.forOptionalUnit(aligned)
	}
	if aligned != nil && (in.Aligned.Required[0] > 0 || aligned.Multiple == 1 || needsWarps(in.General) && isHuge(in.General)) {
		return []*Version{aligned}
	}
	general := &Version{Kernel: in.General, Unit: unit, Multiple: 1, Flat: needsWarps(in.General) || in.General.HasSegments(), simplify: in.Simplify}
	general.chooseWidths(general.vectorLanes())
	if aligned == nil || aligned.Multiple == general.vectorLanes() && !aligned.gainsOver(general) {
		return []*Version{general}
	}
	return []*Version{aligned, general}
}

// forOptionalUnit returns at most one version, since odd rows would leave too many lanes idle, and another unit can take those.
func (in Input) forOptionalUnit(aligned *Version) []*Version {
	if aligned == nil || aligned.widest() == 1 {
		return nil
	}
	if flat := (&Version{Kernel: in.General, Unit: aligned.Unit, Multiple: 1, Flat: true, simplify: in.Simplify}); aligned.Multiple < ssa.WarpSize && flat.suitsLoops() {
		if flat.chooseWidths(ssa.WarpSize); flat.widest() > aligned.widest() {
			return []*Version{flat}
		}
	}
	return []*Version{aligned}
}

// suitsLoops reports whether a kernel has loops, and v needs no gather wherever code repeats. A loop that waits
// on its own arithmetic gains more from a wider group, though it spans rows, than the rest of the kernel loses.
func (v *Version) suitsLoops() bool {
	phases, hasLoops := v.Kernel.Leaves(), false
	for _, phase := range phases {
		a := v.Analyse(v.body(phase), ssa.WarpSize)
		if a.Gathers(slices.DeleteFunc(slices.Clone(a.Blocks), func(b *ssa.Block) bool { return len(phases) == 1 && a.Of(b) == nil })) > 0 {
			return false
		}
		hasLoops = hasLoops || len(a.All) > 0
	}
	return hasLoops
}

// aligned returns the version in which every group is whole, or nil if the kernel requires a block that rules it out.
func (in Input) aligned(unit ssa.Unit) *Version {
	required, warps := in.Aligned.Required[0], needsWarps(in.Aligned)
	v := &Version{Kernel: in.Aligned, Unit: unit, Multiple: ssa.WarpSize, simplify: in.Simplify}
	switch {
	case required > 0:
		v.Multiple = min(1<<bits.TrailingZeros(uint(required)), ssa.WarpSize)
	case !warps && v.Kernel.Reads(ssa.TidY, ssa.TidZ):
		v.Multiple = ssa.WarpSize / 2 // blocks of 16 by 16 are the commonest of those with rows
	}
	if v.Multiple < v.vectorLanes() || warps && v.Multiple < ssa.WarpSize {
		return nil
	}
	if v.chooseWidths(v.Multiple); required == 0 {
		v.Multiple = v.widest()
	}
	return v
}

func needsWarps(k *split.Kernel) bool {
	return slices.ContainsFunc(k.Leaves(), (*split.Phase).NeedsWarp)
}

// isHuge reports whether a second copy of k at a warp's width would cost more, to build and to
// vendor, than the rare block whose rows are not whole warps gains over the portable code.
func isHuge(k *split.Kernel) bool {
	limit, size := 2000, 0
	if !k.Reads(ssa.TidY, ssa.TidZ) {
		limit = 600 // Such a block is rarer still if it has one row, since it then ends in a part of a warp.
	}
	for _, phase := range k.Leaves() {
		size += phase.Func.Size()
	}
	return size > limit
}

// gainsOver reports whether v is worth its code beside a version that assumes nothing.
// Masks cost a long phase next to nothing, so it must be wider, or find more values that are regular.
func (v *Version) gainsOver(general *Version) bool {
	return v.Kernel != general.Kernel || slices.ContainsFunc(v.Kernel.Leaves(), func(phase *split.Phase) bool {
		own, other := v.Steps[phase], general.Steps[phase]
		if own.Lanes != other.Lanes {
			return true
		}
		a, without := v.Analyse(own.Bodies[0], own.Lanes), general.Analyse(other.Bodies[0], other.Lanes)
		return a.Gathers(a.Blocks) < without.Gathers(without.Blocks) || speculate.Body(a, v.simplify) != nil
	})
}

func (v *Version) String() string {
	return v.Unit.Name + "." + cmp.Or(v.Kernel.Assumed.Retiled.String(), fmt.Sprint(v.Multiple))
}

// vectorLanes returns how many 4-byte elements a vector holds.
func (v *Version) vectorLanes() int { return v.Unit.VectorBytes / ssa.I32.Size() }

func (v *Version) widest() int {
	most := 1
	for _, step := range v.Steps {
		most = max(most, step.Lanes)
	}
	return most
}

// Analyse analyses a body for groups of so many lanes.
func (v *Version) Analyse(body *ssa.Func, lanes int) *group.Analysis {
	return group.Analyse(body, analysis.Group{Lanes: lanes, Flat: v.Flat, Multiple: v.Multiple})
}

func (v *Version) chooseWidths(most int) {
	v.Steps = map[*split.Phase]*Step{}
	for _, phase := range v.Kernel.Leaves() {
		step := &Step{Rows: 1, Warps: 1, Bodies: []*ssa.Func{v.body(phase)}}
		switch v.Steps[phase] = step; {
		case phase.Once:
			step.Lanes = 1
		case phase.NeedsWarp():
			step.Lanes = ssa.WarpSize
		default:
			step.Lanes = v.cheapestWidth(step.Bodies[0], most)
		}
	}
}

// body returns the function of a phase. For a flat version it computes the thread's coordinates from its linear index.
func (v *Version) body(phase *split.Phase) *ssa.Func {
	if !v.Flat || !phase.Reads(ssa.TidX, ssa.TidY, ssa.TidZ) {
		return phase.Func
	}
	f := phase.Func.Clone()
	f.Entry().SplitAt(0)
	b := ssa.NewBuilder(f)
	tid := split.Coordinates(b, b.Special(ssa.ThreadIndex))
	for x := range f.Values {
		if x.Op == ssa.OpSpecial && ssa.Special(x.Int) <= ssa.TidZ {
			x.ReplaceWith(tid[x.Int])
		}
	}
	f.Tidy()
	v.simplify(f)
	return f
}

// Jam adds a body for several rows, or for several warps of a row, to each step that gains by one.
func (v *Version) Jam() {
	for phase, step := range v.Steps {
		if v.Flat || v.Multiple < step.Lanes || step.Lanes == 1 || phase.IsSegment {
			continue
		}
		// A grid-stride loop gains more by having all the groups of a row go round together.
		mayWiden := step.Lanes == ssa.WarpSize && 2*v.vectorLanes() >= ssa.WarpSize && !phase.MayStrideGrid()
		hasRows := phase.Reads(ssa.TidY)
		if !hasRows && !mayWiden {
			continue
		}
		a, axis := v.Analyse(step.Bodies[0], step.Lanes), ssa.TidY
		if hasRows {
			step.Rows = jam.Height(a, v.Unit)
		}
		if step.Rows == 1 && mayWiden {
			step.Warps, axis = jam.Breadth(a, v.Unit), ssa.TidX
		}
		if count := step.Rows * step.Warps; count > 1 {
			step.Jammed = []*ssa.Func{jam.Run(a, axis, count)}
			v.simplify(step.Jammed[0])
		}
	}
}

// Straggle lets the last lanes in a loop finish it one at a time, where they may be few.
func (v *Version) Straggle() {
	for _, step := range v.Steps {
		if step.Lanes == 1 || len(analysis.FindLoops(step.Bodies[0]).All) == 0 {
			continue
		}
		a := v.Analyse(step.Bodies[0], step.Lanes)
		if f := straggle.Run(a, func(loop *analysis.Loop) int { return v.breakEven(a, loop) }); f != nil {
			step.Bodies[0] = f
			v.simplify(f)
		}
	}
}

// Speculate puts a faster body ahead of each that has one, and gives the usual body faster loops.
func (v *Version) Speculate() {
	for phase, step := range v.Steps {
		step.Bodies, step.Jammed = v.speculate(step.Bodies, step.Lanes), v.speculate(step.Jammed, step.Lanes)
		if len(step.Bodies) > 1 && step.Lanes > v.vectorLanes() && !phase.NeedsWarp() && !phase.IsSegment && isLongAndStraight(step.Bodies[1]) {
			step.LastLanes = v.vectorLanes()
		}
	}
}

// isLongAndStraight reports whether a body keeps the processor busy with one vector at a time, in a fraction of the code.
func isLongAndStraight(body *ssa.Func) bool {
	const long = 200 // values
	return body.Size() >= long && len(analysis.FindLoops(body).All) == 0
}

func (v *Version) speculate(bodies []*ssa.Func, lanes int) []*ssa.Func {
	if len(bodies) == 0 {
		return nil
	}
	if lanes == 1 {
		return []*ssa.Func{cmp.Or(speculate.Peel(bodies[0], v.simplify), bodies[0])}
	}
	a := v.Analyse(bodies[0], lanes)
	if fast := speculate.Body(a, v.simplify); fast != nil {
		general := bodies[0].Clone()
		speculate.MarkFallback(general.Blocks)
		bodies, a = []*ssa.Func{fast, general}, v.Analyse(fast, lanes)
	}
	bodies[0] = cmp.Or(speculate.Loops(a, v.simplify), bodies[0])
	return bodies
}

// Bodies returns those of every step.
func (v *Version) Bodies() (bodies []*ssa.Func) {
	for _, phase := range v.Kernel.Leaves() {
		bodies = slices.Concat(bodies, v.Steps[phase].Jammed, v.Steps[phase].Bodies)
	}
	return bodies
}
