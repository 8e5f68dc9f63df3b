package stretch

// A CPU looks ahead by only so many operations. If a thread is one long chain of them, it waits for each in turn.
// This file cuts such a chain into sections. Each gets a loop of its own, in which the CPU overlaps several threads:
//
//	for k { a; b; c; d }    =>    for k { a; b; save }; for k { restore; c; d }

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/plan/canon"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// The cycles in this file are those of a recent x86 core, on which a fused multiply-add of F32 goes by way of F64.
const (
	leastChain   = 40 // cycles of latency in a section
	maxCrossings = 6  // floats that a section saves
	maxSections  = 24 // in a phase
)

// CutChains puts imposed barriers between the sections of the phase f, and reports whether it has found any.
// Threads then run in another order, so f must have no check left that could blame another thread for that.
func CutChains(f *ssa.Func) bool {
	if !f.Holds(isFloatArithmetic) || f.Holds(isForWarp) {
		return false
	}
	flow := analysis.ThreadDependence(f, canon.Loops(f), analysis.MayRace)
	defer f.Tidy()
	failsForAll := func(v *ssa.Value) bool {
		return v.Op == ssa.OpCheck && !flow.Reaches(v.Args[0]) && len(flow.Waiting(v.Block)) == 0
	}
	if f.Holds(func(v *ssa.Value) bool { return analysis.MayFault(v) && !failsForAll(v) }) {
		return false
	}
	uses, sections := f.UseCounts(), 1
	for _, b := range f.Blocks {
		if len(flow.Waiting(b)) > 0 {
			continue
		}
		cuts := findCuts(b.Values, uses)
		if sections+len(cuts) > maxSections {
			continue
		}
		for _, i := range slices.Backward(cuts) {
			barrier := f.NewValue(ssa.OpBarrier, ssa.Void)
			barrier.Int, barrier.Block = ssa.ImposedBarrier, b
			b.Values = slices.Insert(b.Values, i, barrier)
		}
		sections += len(cuts)
	}
	return sections > 1
}

// isForWarp reports whether v writes a word of the frame that several threads update in turn.
func isForWarp(v *ssa.Value) bool {
	return v.Op == ssa.OpFrameStore && !v.Args[0].IsSpecial(ssa.ThreadIndex)
}

func isFloatArithmetic(v *ssa.Value) bool { return v.Type.IsFloat() && v.Has(ssa.Arithmetic) }

// cost returns the latency of v from its last operand and from its others, and how many floating-point operations it takes.
func cost(v *ssa.Value) (fromLast, fromOthers, ops int) {
	switch {
	case !isFloatArithmetic(v):
		return 1, 1, 0
	case v.Op == ssa.OpFMA && v.Type == ssa.F32:
		return 8, 11, 5
	case v.Op == ssa.OpFDiv, v.Op == ssa.OpFSqrt, v.Op == ssa.OpFRound:
		return 11, 11, 4
	}
	return 3, 3, 1
}

// section is the values from one cut to the next, as far as they have been read.
type section struct {
	ready      map[*ssa.Value]int // the cycle at which each is
	unused     map[*ssa.Value]int // how many uses are yet to come, of those that would have to be saved
	chain, ops int
}

func newSection() *section {
	return &section{ready: map[*ssa.Value]int{}, unused: map[*ssa.Value]int{}}
}

func (s *section) add(v *ssa.Value, uses int) {
	fromLast, fromOthers, ops := cost(v)
	s.ready[v] = fromLast
	for i, arg := range v.Args {
		latency := fromOthers
		if i == len(v.Args)-1 {
			latency = fromLast
		}
		s.ready[v] = max(s.ready[v], s.ready[arg]+latency)
		if s.unused[arg]--; s.unused[arg] <= 0 {
			delete(s.unused, arg)
		}
	}
	if v.Type.IsFloat() && v.Op != ssa.OpPhi && uses > 0 {
		s.unused[v] = uses
	}
	s.chain, s.ops = max(s.chain, s.ready[v]), s.ops+ops
}

// isStalled reports whether s is a chain that starts less than one operation in a cycle.
func (s *section) isStalled() bool { return s.chain >= leastChain && s.chain > s.ops }

// findCuts returns the indices of the values that are to start sections.
func findCuts(values []*ssa.Value, uses []int) (cuts []int) {
	s := newSection()
	for i, v := range values {
		if s.add(v, uses[v.ID]); isFloatArithmetic(v) && s.isStalled() && len(s.unused) <= maxCrossings {
			cuts, s = append(cuts, i+1), newSection()
		}
	}
	if len(cuts) > 0 && s.chain < leastChain/2 {
		cuts = cuts[:len(cuts)-1]
	}
	return cuts
}
