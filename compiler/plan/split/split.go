// Package split removes a kernel's barriers by cutting it into phases, each of which every
// thread of a block finishes before any starts the next. It follows Jääskeläinen et al.,
// "pocl: A Performance-Portable OpenCL Implementation" (2015), but keeps uniform control flow
// outside the thread loops by cutting at its joins too.
//
// Of the values that cross a cut, cheap ones are computed again, uniform ones are kept once,
// and the rest are saved in the frame, in an array with an element for each thread.
package split

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/plan/canon"
	"github.com/ptxgo/ptxgo/compiler/plan/rebase"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Kernel is a kernel in phases.
type Kernel struct {
	Sequence
	Name     string
	Required [3]int // the shape of block that the kernel requires, or zeros
	Frame    Frame  // holds the saved values

	// Variables are what phases hand on through OpKeep and OpTally.
	Variables []*ssa.Variable
}

// tallyVariable holds the count of a barrier.
const tallyVariable = 0

// Sequence is the phases of one function.
type Sequence struct {
	Phases []*Phase // it starts with the first

	next   int   // the variable that holds the index of the phase to run next, or 0 at the end
	params []int // the variables that hold the function's parameters
}

// Phase is the code from one cut to the next ones.
type Phase struct {
	Func *ssa.Func // a thread function; its parameters are uniform
	Once bool      // it does nothing for a particular thread, so it needs no thread loop

	inputs []int     // the variable that supplies each parameter
	next   []int     // the phases that can follow it
	ends   bool      // the sequence can end in it
	loose  bool      // it can end at a cut that is no barrier, past which the program lets a thread go alone
	heads  bool      // it starts each trip round a loop of phases
	counts bool      // it can end at a counting barrier
	inner  *Sequence // runs in place of Func, which has been split again
	clears []int64   // the frame offsets of the words that it gathers each warp's lanes in
}

// Run splits a copy of f, for blocks of the required shape if there is one. If threads may disagree
// on which barrier comes next, it returns that barrier instead.
func Run(f *ssa.Func, required [3]int) (k *Kernel, divergent *ssa.Value) {
	k = &Kernel{Name: f.Name, Required: required, Variables: []*ssa.Variable{{Type: ssa.I32, Name: "count"}}}
	f = f.Clone()
	if f.Holds(isBarrier) {
		rebase.Run(f, func(loops *analysis.Loops, b *ssa.Block) bool { return loops.Of(b) == nil || holdsBarrier(loops.Of(b)) })
	}
	if k.Sequence, divergent = k.split(f); divergent != nil {
		return nil, divergent
	}
	return k, nil
}

// Parts returns the phases that p has been split into, if any.
func (p *Phase) Parts() []*Phase {
	if p.inner == nil {
		return nil
	}
	return p.inner.Phases
}

// Reads reports whether any phase reads any of the specials.
func (s *Sequence) Reads(specials ...ssa.Special) bool {
	return slices.ContainsFunc(s.Phases, func(p *Phase) bool { return p.Reads(specials...) })
}

// Reads reports whether p reads any of the specials.
func (p *Phase) Reads(specials ...ssa.Special) bool {
	if p.inner != nil {
		return p.inner.Reads(specials...)
	}
	return p.Func.Holds(func(v *ssa.Value) bool { return slices.ContainsFunc(specials, v.IsSpecial) })
}

func (k *Kernel) newVariable(t ssa.Type, name string) int {
	k.Variables = append(k.Variables, &ssa.Variable{Type: t, Name: name})
	return len(k.Variables) - 1
}

// split consumes f.
func (k *Kernel) split(f *ssa.Func) (_ Sequence, divergent *ssa.Value) {
	s := &splitter{kernel: k, f: f, cutAt: map[*ssa.Block]*cut{}}
	s.sequence.next = k.newVariable(ssa.I32, "next")
	for _, param := range f.Params {
		s.sequence.params = append(s.sequence.params, k.newVariable(param.Type, param.Name))
	}
	s.cutAtBarriers()
	s.varies = analysis.ThreadDependence(f, canon.Loops(f))
	if divergent := s.findLateBlocks(); divergent != nil {
		return Sequence{}, divergent
	}
	s.cutAtJoins()
	s.findCrossings()
	s.isolateCuts()
	for _, c := range s.cuts {
		s.sequence.Phases = append(s.sequence.Phases, s.extract(c))
	}
	return s.sequence, nil
}

type splitter struct {
	kernel   *Kernel
	sequence Sequence
	f        *ssa.Func
	varies   *analysis.Influence

	cuts  []*cut // the entry, and then the others in the order of execution
	cutAt map[*ssa.Block]*cut
	late  []bool // by block ID: threads may go there, never to return, while others go on to a cut
	alive *slot  // which threads have not exited; nil if all exit together

	crossings
}
