// Package split removes a kernel's barriers by cutting it into phases, each of which every
// thread of a block finishes before any starts the next. It follows Jääskeläinen et al.,
// "pocl: A Performance-Portable OpenCL Implementation" (2015), but keeps uniform control flow
// outside the thread loops by cutting at its joins too.
//
// Of the values that cross a cut, cheap ones are computed again, uniform ones are kept once,
// and the rest are saved in the frame, in an array with an element for each thread.
package split

import (
	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/plan/canon"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Kernel is a kernel in phases.
type Kernel struct {
	Name   string
	Phases []*Phase // a block starts with the first
	Frame  Frame    // holds the saved values

	// Variables are what phases hand on through OpKeep and OpTally.
	Variables []*ssa.Variable
}

// Two of the variables have a fixed meaning.
const (
	nextVariable  = iota // the index of the phase to run next, or 0 when the block is done
	tallyVariable        // the count of a barrier
)

// Phase is the code from one cut to the next ones.
type Phase struct {
	Func   *ssa.Func // a thread function; its parameters are uniform
	Inputs []int     // the variable that supplies each parameter
	Next   []int     // the phases that can follow it
	Ends   bool      // the block can end in it
	Once   bool      // it does nothing for a particular thread, so it needs no thread loop
}

// Run splits a copy of f, for blocks of at most maxThreads. If threads may disagree
// on which barrier comes next, it returns that barrier instead.
func Run(f *ssa.Func, maxThreads int) (kernel *Kernel, divergent *ssa.Value) {
	f = f.Clone()
	rebase(f)
	s := &splitter{f: f, maxThreads: maxThreads, cutAt: map[*ssa.Block]*cut{}}
	s.Name = f.Name
	s.Variables = []*ssa.Variable{{Type: ssa.I32, Name: "next"}, {Type: ssa.I32, Name: "count"}}
	s.cutAtBarriers()
	s.varies = analysis.ThreadDependence(f, canon.Loops(f))
	if divergent := s.findLateBlocks(); divergent != nil {
		return nil, divergent
	}
	s.cutAtJoins()
	s.findCrossings()
	s.isolateCuts()
	for _, c := range s.cuts {
		s.Phases = append(s.Phases, s.extract(c))
	}
	return &s.Kernel, nil
}

type splitter struct {
	Kernel
	f          *ssa.Func
	maxThreads int
	varies     *analysis.Influence

	cuts  []*cut // the entry, and then the others in the order of execution
	cutAt map[*ssa.Block]*cut
	late  []bool // by block ID: threads may go there, never to return, while others go on to a cut
	alive *slot  // which threads have not exited; nil if all exit together

	crossings
}
