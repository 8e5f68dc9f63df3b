package split

// One collective makes its whole phase run a warp at a time, so each operation takes up to eight vectors, which then
// do not fit in the registers. Most often the work is in a long loop, and the collectives only add up what that gives.
// This file sets such stretches apart as phases, which take the lanes that suit them.

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/plan/canon"
	"github.com/ptxgo/ptxgo/compiler/plan/group"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// longStretch is how many values it takes to be worth a phase.
const longStretch = 40

// Apart returns k with such stretches of its phases set apart, or k itself if there are none.
func (k *Kernel) Apart(rows Rows) *Kernel {
	apart := k.splitAgain(func(again *Kernel, p *Phase) *Sequence { return again.aroundCollectives(p, rows) })
	if slices.Equal(apart.Phases, k.Phases) {
		return k
	}
	return apart
}

// aroundCollectives splits p so that its long stretches need no warp. It returns nil if there are none, or if that would cost gathers.
func (k *Kernel) aroundCollectives(p *Phase, rows Rows) *Sequence {
	if p.inner != nil || !p.NeedsWarp() || p.Func.Size() < longStretch {
		return nil
	}
	f := p.Func.Clone()
	points := stretchEnds(analysis.ThreadDependence(f, canon.Loops(f), analysis.NoRaces))
	if points == nil {
		return nil
	}
	for _, at := range slices.Backward(points) {
		barrier := f.NewValue(ssa.OpBarrier, ssa.Void)
		barrier.Int, barrier.Block = ssa.ImposedBarrier, at.block
		at.block.Values = slices.Insert(at.block.Values, at.index, barrier)
	}
	f.Tidy()
	before := *k
	k.LosesThreads = false
	inner := k.split(f)
	if inner == nil || k.LosesThreads || k.gathers(inner.Phases, rows) > k.gathers([]*Phase{p}, rows) {
		*k = before
		return nil
	}
	k.LosesThreads = before.LosesThreads
	return inner
}

// Gathers counts the accesses whose lanes follow no constant pattern, where rows are whole warps.
func (k *Kernel) Gathers() int { return k.gathers(k.Leaves(), WholeWarps) }

func (k *Kernel) gathers(phases []*Phase, rows Rows) (count int) {
	for _, p := range phases {
		a := group.Analyse(p.Func, k.refine(rows).warp())
		count += a.Gathers(a.Blocks)
	}
	return count
}

// point is a place that all threads come to once, and together.
type point struct {
	block  *ssa.Block
	index  int // of the value that follows
	values int // that come before it in the function
}

// stretchEnds returns, in order, the points at which long stretches meet code that needs a warp.
func stretchEnds(dependence *analysis.Influence) (ends []point) {
	var first, last *point // since the last collective
	values, anyCollective := 0, false
	finish := func(end *point) {
		if first != nil && end.values-first.values >= longStretch {
			if anyCollective {
				ends = append(ends, *first)
			}
			if end.block != nil {
				ends = append(ends, *end)
			}
		}
		first, anyCollective = nil, true
	}
	uses, extracts := dependence.Blocks[0].Func.UseCounts(), 0 // those that are yet to come; no tuple can cross a cut
	for _, b := range dependence.Blocks {
		isCommon := dependence.Of(b) == nil && len(dependence.Waiting(b)) == 0
		for i := len(b.Phis()); i <= len(b.Values); i, values = i+1, values+1 {
			if isCommon && extracts == 0 {
				if last = (&point{b, i, values}); first == nil {
					first = last
				}
			}
			if i == len(b.Values) {
				continue
			}
			v := b.Values[i]
			if v.Type == ssa.Tuple {
				extracts += uses[v.ID]
			} else if v.Op == ssa.OpExtract {
				extracts--
			}
			if needsWarp(v) {
				finish(last)
			}
		}
	}
	finish(&point{values: values})
	return ends
}
