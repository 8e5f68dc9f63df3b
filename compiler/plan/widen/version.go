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
	Unit     ssa.Unit
	Multiple int                  // it assumes that the block's width is a multiple of this
	OneRow   bool                 // and that its height and depth are 1
	Flat     bool                 // groups follow linear indices, so they may span rows
	Widths   map[*split.Phase]int // the lanes of a group
	Heights  map[*split.Phase]int // the rows that run at once, where that is more than one
}

// Versions returns the versions for the narrow unit that are worth having, the fastest first. A block that none suits runs in Go.
func Versions(in Input) []Version {
	general := Version{Unit: ssa.Narrow, Multiple: 1, Flat: needsWarps(in.Kernel)}
	aligned, ok := alignedVersion(in, ssa.Narrow)
	if ok && (in.Kernel.Required[0] > 0 || aligned.Multiple == 1 || general.Flat && isHuge(in.Kernel)) {
		return []Version{aligned}
	}
	vector := wordsIn(ssa.Narrow)
	general.Widths = chooseWidths(in, general, vector)
	if !ok || aligned.Multiple == vector && !gainsByAlignment(in, aligned, general) {
		return []Version{general}
	}
	return []Version{aligned, general}
}

// WideVersion returns a version for the wide unit, if one is right and has a use for its vectors.
// Odd rows would leave too many of its lanes idle, so unless its groups span rows, those stay with the narrow unit.
func WideVersion(in Input) (_ Version, ok bool) {
	version, ok := alignedVersion(in, ssa.Wide)
	if !ok || version.widest() == 1 || slices.ContainsFunc(in.Kernel.Phases, hasNarrowProduct) {
		return version, false
	}
	if flat := (Version{Unit: ssa.Wide, Multiple: 1, Flat: true}); version.Multiple < ssa.WarpSize && loopsInRegisters(in, flat) {
		flat.Widths = chooseWidths(in, flat, ssa.WarpSize)
		if flat.widest() > version.widest() {
			version = flat
		}
	}
	_, wrong := version.Prove(in)
	return version, wrong == nil
}

// loopsInRegisters reports whether a kernel is one phase with loops, in which lanes only load what is the same for all.
// Such a loop waits on its own arithmetic, so it gains more from a group that spans rows than the rest loses.
func loopsInRegisters(in Input, version Version) bool {
	if len(in.Kernel.Phases) != 1 {
		return false
	}
	g := trialGroup(in, version, in.Kernel.Phases[0], ssa.WarpSize)
	return len(g.All) > 0 && !g.source.Holds(func(v *ssa.Value) bool {
		return v.Access() != nil && g.Of(v.Block) != nil && (v.Op != ssa.OpLoad || !g.isUniform(v))
	})
}

// hasNarrowProduct reports whether the rows of a matrix product do not come to whole vectors of the wide unit.
func hasNarrowProduct(phase *split.Phase) bool {
	return phase.Func.Holds(func(v *ssa.Value) bool {
		p, ok := v.Aux.(ssa.Product)
		return ok && p.Columns%stripTiles(ssa.Wide, p) != 0
	})
}

// alignedVersion returns the version in which every group is whole, unless the kernel requires a block that rules it out.
func alignedVersion(in Input, unit ssa.Unit) (_ Version, ok bool) {
	required, warps := in.Kernel.Required[0], needsWarps(in.Kernel)
	v := Version{Unit: unit, Multiple: ssa.WarpSize}
	switch {
	case required > 0:
		v.Multiple = min(1<<bits.TrailingZeros(uint(required)), ssa.WarpSize)
	case !warps && in.Kernel.Reads(ssa.TidY, ssa.TidZ):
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

func needsWarps(k *split.Kernel) bool { return slices.ContainsFunc(k.Phases, (*split.Phase).NeedsWarp) }

// wordsIn returns how many 4-byte elements a unit's vector holds.
func wordsIn(unit ssa.Unit) int { return unit.VectorBytes / ssa.I32.Size() }

func (v *Version) order(k *split.Kernel) split.Order {
	switch {
	case v.Flat:
		return split.Flat
	case v.Multiple >= ssa.WarpSize/2 && k.Reads(ssa.TidY) && !v.OneRow:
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

// Prove returns an operation that v would get wrong, and why, or nil. It may add to what v assumes.
func (v *Version) Prove(in Input) (reason string, at *ssa.Value) {
	for _, phase := range in.Kernel.Phases {
		if at := v.meetsAcrossArms(in, phase); at != nil {
			return "lanes at this collective may wait for lanes at another", at
		}
		if at := v.spinsOnOwnBlock(in, phase); at != nil {
			return "a loop may repeat this until another thread of the block writes", at
		}
	}
	return "", nil
}

// NestsTooDeeply returns a block at which lanes may be waiting in so many other places that their
// masks would take time and room out of proportion to the kernel, or nil.
func NestsTooDeeply(k *split.Kernel) *ssa.Block {
	const maxWaiting = 200
	for _, phase := range k.Phases {
		if len(phase.Func.Blocks) <= maxWaiting {
			continue
		}
		f := phase.Func.Clone()
		flow := analysis.ThreadDependence(f, canon.Loops(f))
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
	for _, phase := range k.Phases {
		size += phase.Func.Size()
	}
	return size > limit
}

// gainsByAlignment reports whether a version is worth its code beside one with the same widths that assumes nothing.
// Masks cost a long phase next to nothing, so it must find more values that are regular.
func gainsByAlignment(in Input, aligned, general Version) bool {
	return slices.ContainsFunc(in.Kernel.Phases, func(phase *split.Phase) bool {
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
	for _, phase := range in.Kernel.Phases {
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
	for _, phase := range in.Kernel.Phases {
		if width := version.Widths[phase]; width > 1 && phase.Reads(ssa.TidY) {
			heights[phase] = trialGroup(in, version, phase, width).bestHeight()
		}
	}
	return heights
}

// flatten computes the thread's coordinates from its linear index.
func flatten(f *ssa.Func) {
	f.Entry().SplitAt(0)
	b := ssa.NewBuilder(f)
	// For numbers up to 1024, multiplying by a reciprocal of this many bits divides exactly.
	const precision = 20
	divide := func(x *ssa.Value, by ssa.Special) (quotient, remainder *ssa.Value) {
		divisor := b.Special(by)
		reciprocal := b.Op(ssa.OpDivU, b.OpImm(ssa.OpAdd, divisor, 1<<precision-1), divisor)
		quotient = b.OpImm(ssa.OpShrU, b.Op(ssa.OpMul, x, reciprocal), precision)
		return quotient, b.Op(ssa.OpSub, x, b.Op(ssa.OpMul, quotient, divisor))
	}
	var tid [3]*ssa.Value
	row, x := divide(b.Special(ssa.ThreadIndex), ssa.NtidX)
	tid[0] = x
	tid[2], tid[1] = divide(row, ssa.NtidY)
	for v := range f.Values {
		if v.Op == ssa.OpSpecial && ssa.Special(v.Int) <= ssa.TidZ {
			v.ReplaceWith(tid[v.Int])
		}
	}
	f.Tidy()
}
