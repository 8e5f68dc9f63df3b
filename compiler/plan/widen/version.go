package widen

import (
	"math/bits"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/plan/canon"
	"github.com/ptxgo/ptxgo/compiler/plan/split"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Version is one way to put the threads of a block into groups.
type Version struct {
	Kernel   *split.Kernel
	Unit     ssa.Unit
	Multiple int                  // it assumes that the block's width is a multiple of this
	Flat     bool                 // groups follow linear indices, so they may span rows
	Widths   map[*split.Phase]int // the lanes of a group
	Heights  map[*split.Phase]int // the rows that run at once, where that is more than one
}

// Versions returns the versions that are worth having, the fastest first. A block that none suits runs in Go.
func Versions(in Input) []Version {
	var versions []Version
	for _, unit := range in.Units {
		if !unit.Optional {
			versions = append(versions, narrowVersions(in, unit)...)
		} else if wide, ok := wideVersion(in, unit); ok {
			versions = append(versions, wide)
		}
	}
	return versions
}

func narrowVersions(in Input, unit ssa.Unit) []Version {
	general := Version{Kernel: in.General, Unit: unit, Multiple: 1, Flat: needsWarps(in.General) || in.General.HasSegments()}
	aligned, ok := alignedVersion(in, unit)
	if ok && (in.Aligned.Required[0] > 0 || aligned.Multiple == 1 || needsWarps(in.General) && isHuge(in.General)) {
		return []Version{aligned}
	}
	vector := wordsIn(unit)
	general.Widths = chooseWidths(in, general, vector)
	if !ok || aligned.Multiple == vector && !gainsByAlignment(in, aligned, general) {
		return []Version{general}
	}
	return []Version{aligned, general}
}

// wideVersion returns a version for the wide unit, if one has a use for its vectors.
// Odd rows would leave too many of its lanes idle, so unless its groups span rows, those stay with the narrow unit.
func wideVersion(in Input, unit ssa.Unit) (_ Version, ok bool) {
	version, ok := alignedVersion(in, unit)
	if !ok || version.widest() == 1 || slices.ContainsFunc(in.Aligned.Leaves(), func(p *split.Phase) bool { return hasNarrowProduct(p, unit) }) {
		return version, false
	}
	if flat := (Version{Kernel: in.General, Unit: unit, Multiple: 1, Flat: true}); version.Multiple < ssa.WarpSize && loopsInRegisters(in, flat) {
		flat.Widths = chooseWidths(in, flat, ssa.WarpSize)
		if flat.widest() > version.widest() {
			version = flat
		}
	}
	return version, true
}

// loopsInRegisters reports whether a kernel is one phase with loops, in which lanes only load what is the same for all.
// Such a loop waits on its own arithmetic, so it gains more from a group that spans rows than the rest loses.
func loopsInRegisters(in Input, version Version) bool {
	phases := version.Kernel.Leaves()
	if len(phases) != 1 {
		return false
	}
	g := trialGroup(in, version, phases[0], ssa.WarpSize)
	return len(g.All) > 0 && !g.source.Holds(func(v *ssa.Value) bool {
		return v.Access() != nil && g.Of(v.Block) != nil && (v.Op != ssa.OpLoad || !g.isUniform(v))
	})
}

// hasNarrowProduct reports whether the rows of a matrix product do not come to whole vectors of the wide unit.
func hasNarrowProduct(phase *split.Phase, unit ssa.Unit) bool {
	return phase.Func.Holds(func(v *ssa.Value) bool {
		p, ok := v.Aux.(ssa.Product)
		return ok && p.Columns%stripTiles(unit, p) != 0
	})
}

// alignedVersion returns the version in which every group is whole, unless the kernel requires a block that rules it out.
func alignedVersion(in Input, unit ssa.Unit) (_ Version, ok bool) {
	required, warps := in.Aligned.Required[0], needsWarps(in.Aligned)
	v := Version{Kernel: in.Aligned, Unit: unit, Multiple: ssa.WarpSize}
	switch {
	case required > 0:
		v.Multiple = min(1<<bits.TrailingZeros(uint(required)), ssa.WarpSize)
	case !warps && v.Kernel.Reads(ssa.TidY, ssa.TidZ):
		v.Multiple = ssa.WarpSize / 2 // blocks of 16 by 16 are the commonest of those with rows
	}
	if v.Multiple < wordsIn(unit) || warps && v.Multiple < ssa.WarpSize {
		return v, false
	}
	v.Widths = chooseWidths(in, v, v.Multiple)
	v.Heights = chooseHeights(in, v)
	if required == 0 {
		v.Multiple = v.widest()
	}
	return v, true
}

func needsWarps(k *split.Kernel) bool {
	return slices.ContainsFunc(k.Leaves(), (*split.Phase).NeedsWarp)
}

// wordsIn returns how many 4-byte elements a unit's vector holds.
func wordsIn(unit ssa.Unit) int { return unit.VectorBytes / ssa.I32.Size() }

func (v *Version) order() split.Order {
	switch {
	case v.Flat:
		return split.Flat
	case v.Multiple >= ssa.WarpSize/2 && v.Kernel.Reads(ssa.TidY):
		return split.ByColumns
	}
	return split.ByRows
}

func (v *Version) widest() int {
	most := 1
	for _, width := range v.Widths {
		most = max(most, width)
	}
	return most
}

// NestsTooDeeply returns a block at which lanes may be waiting in so many other places that their
// masks would take time and room out of proportion to the kernel, or nil.
func NestsTooDeeply(k *split.Kernel) *ssa.Block {
	const maxWaiting = 200
	for _, phase := range k.Leaves() {
		if len(phase.Func.Blocks) <= maxWaiting {
			continue
		}
		f := phase.Func.Clone()
		flow := analysis.ThreadDependence(f, canon.Loops(f), analysis.NoRaces)
		for _, b := range flow.Blocks {
			if b.Kind == ssa.If && len(flow.Waiting(b)) > maxWaiting {
				return b
			}
		}
	}
	return nil
}

// isHuge reports whether a second copy of k at a warp's width would cost more, to build and to
// vendor, than the rare block whose rows are not whole warps gains over the portable code.
func isHuge(k *split.Kernel) bool {
	const limit = 2000
	size := 0
	for _, phase := range k.Leaves() {
		size += phase.Func.Size()
	}
	return size > limit
}

// gainsByAlignment reports whether a version is worth its code beside one with the same widths that assumes nothing.
// Masks cost a long phase next to nothing, so it must find more values that are regular.
func gainsByAlignment(in Input, aligned, general Version) bool {
	return aligned.Kernel != general.Kernel || slices.ContainsFunc(aligned.Kernel.Leaves(), func(phase *split.Phase) bool {
		width := aligned.Widths[phase]
		if width != general.Widths[phase] {
			return true
		}
		with := trialGroup(in, aligned, phase, width)
		without := trialGroup(in, general, phase, width)
		return with.irregularAccesses() < without.irregularAccesses() || with.fasterBody() != nil
	})
}

func chooseWidths(in Input, version Version, most int) map[*split.Phase]int {
	widths := map[*split.Phase]int{}
	for _, phase := range version.Kernel.Leaves() {
		switch {
		case phase.Once:
			widths[phase] = 1
		case phase.NeedsWarp():
			widths[phase] = ssa.WarpSize
		default:
			widths[phase] = cheapestWidth(in, phase, version, most)
		}
	}
	return widths
}

func chooseHeights(in Input, version Version) map[*split.Phase]int {
	heights := map[*split.Phase]int{}
	for _, phase := range version.Kernel.Leaves() {
		if width := version.Widths[phase]; width > 1 && !phase.IsSegment && phase.Reads(ssa.TidY) {
			heights[phase] = trialGroup(in, version, phase, width).bestHeight()
		}
	}
	return heights
}

// flatten computes the thread's coordinates from its linear index.
func flatten(f *ssa.Func) {
	f.Entry().SplitAt(0)
	b := ssa.NewBuilder(f)
	tid := split.Coordinates(b, b.Special(ssa.ThreadIndex))
	for v := range f.Values {
		if v.Op == ssa.OpSpecial && ssa.Special(v.Int) <= ssa.TidZ {
			v.ReplaceWith(tid[v.Int])
		}
	}
	f.Tidy()
}
