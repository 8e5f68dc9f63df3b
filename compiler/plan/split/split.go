// Package split removes a kernel's synchronisation, by cutting it into pieces that threads can run one after another.
//
// Where all the threads of a block are known to come to the same barriers, the pieces are phases, each of which
// every thread finishes before any starts the next. That follows Jääskeläinen et al., "pocl: A Performance-Portable
// OpenCL Implementation" (2015), but keeps uniform control flow outside the thread loops by cutting at its joins too.
// Whatever cannot be put in order beforehand is cut into segments, whose order a scheduler chooses as they run.
//
// Of the values that cross a cut, cheap ones are computed again, uniform ones are kept once between phases,
// and the rest are saved in the frame, in an array with an element for each thread.
package split

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/diag"
	"github.com/ptxgo/ptxgo/compiler/plan/rebase"
	"github.com/ptxgo/ptxgo/compiler/plan/retile"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Kernel is a kernel in phases.
type Kernel struct {
	Sequence
	Name     string
	Required [3]int         // the shape of block that the kernel requires, or zeros
	Assumed  ssa.Assumption // it is right only for such blocks
	Frame    Frame          // holds the saved values

	LosesThreads bool // some may end while others go on to a cut

	// Variables are what phases hand on through OpKeep, OpTally and OpMark.
	Variables []*ssa.Variable

	board    int64 // the frame offset of the one that all its segments use
	hasBoard bool
	pauses
}

// tallyVariable holds the count of a barrier.
const tallyVariable = 0

// Sequence is the phases or the segments of one function.
type Sequence struct {
	Phases []*Phase // it starts with the first

	next   int   // the variable that holds the index of the phase to run next, or 0 at the end
	params []int // the variables that hold the function's parameters
	board  int64 // for segments, its frame offset
}

// Phase is the code from one cut to the next ones.
type Phase struct {
	Func      *ssa.Func // a thread function; its parameters are uniform
	Once      bool      // it does nothing for a particular thread, so it needs no thread loop
	IsSegment bool

	inputs []int     // the variable that supplies each parameter
	heads  bool      // it starts each trip round a loop of phases
	inner  *Sequence // runs in place of Func, which has been split again

	// These are for a phase that is no segment.
	next      []int          // the phases that can follow it
	ends      bool           // the sequence can end in it
	counts    bool           // it can end at a counting barrier
	clears    []int64        // the frame offsets of the words that it gathers each warp's lanes in
	loose     bool           // it starts at a cut that is no barrier, past which the program lets a thread go alone
	beyond    kinds          // if so, the collectives that a thread can come to from there before a barrier
	unsettled map[Rows]kinds // remembers Kernel.unsettled

	// These are for a kernel that pauses.
	resumes   bool     // it follows a barrier across the grid
	pos       diag.Pos // of that
	reentered bool     // it heads a loop that holds such a barrier

	// These are for a segment.
	stops []stop
	warp  bool // it was cut from code that needs whole warps
}

func newKernel(f *ssa.Func, required [3]int) *Kernel {
	return &Kernel{Name: f.Name, Required: required, Variables: []*ssa.Variable{{Type: ssa.I32, Name: "count"}}}
}

// AtBarriers splits a copy of f, for blocks of the required shape if there is one.
// It returns nil if threads may disagree on which barrier comes next, or if only some take part in one.
func AtBarriers(f *ssa.Func, required [3]int) *Kernel {
	if f.Holds(func(v *ssa.Value) bool { return v.Op == ssa.OpWait }) {
		return nil
	}
	k, f := newKernel(f, required), f.Clone()
	if f.Holds(isBarrier) {
		rebase.Run(f, func(loops *analysis.Loops, b *ssa.Block) bool {
			return loops.Of(b) == nil || loops.Of(b).Holds(isBarrier)
		})
	}
	sequence := k.split(f)
	if sequence == nil {
		return nil
	}
	k.Sequence = *sequence
	k.findBeyond()
	return k
}

// Whole returns a copy of f as a single phase, which keeps its barriers until it is split again.
func Whole(f *ssa.Func, required [3]int) *Kernel {
	k := newKernel(f, required)
	k.Phases, k.next = []*Phase{{Func: f.Clone(), ends: true, unsettled: map[Rows]kinds{}}}, k.newVariable(ssa.I32, "next")
	return k
}

// Retiled returns k for blocks that the runtime cuts afresh along an axis, or nil if its threads could tell.
func (k *Kernel) Retiled(axis ssa.Axis) *Kernel {
	const maxLocal = 1 << 10 // bytes for each thread, of which a block may then have many more
	phase := *k.Phases[0]
	if len(k.Phases) > 1 || phase.inner != nil || phase.Once || phase.NeedsWarp() || k.Required[0] > 0 || phase.Func.LocalSize > maxLocal {
		return nil
	}
	if phase.Func = retile.Run(phase.Func, axis); phase.Func == nil {
		return nil
	}
	retiled := *k
	retiled.Phases, retiled.Assumed.Retiled = []*Phase{&phase}, axis
	return &retiled
}

// Leaves returns the phases that are not split again, and what the others are split into.
func (s *Sequence) Leaves() (leaves []*Phase) {
	for _, p := range s.Phases {
		if p.inner == nil {
			leaves = append(leaves, p)
		} else {
			leaves = append(leaves, p.inner.Phases...)
		}
	}
	return leaves
}

// Reads reports whether any phase reads any of the specials.
func (s *Sequence) Reads(specials ...ssa.Special) bool {
	return slices.ContainsFunc(s.Leaves(), func(p *Phase) bool { return p.Reads(specials...) })
}

// Reads reports whether p reads any of the specials.
func (p *Phase) Reads(specials ...ssa.Special) bool {
	return p.Func.Holds(func(v *ssa.Value) bool { return slices.ContainsFunc(specials, v.IsSpecial) })
}

// MayStrideGrid reports whether p knows the grid's width, as a grid-stride loop must.
func (p *Phase) MayStrideGrid() bool { return p.Reads(ssa.NctaidX, ssa.Extent) }

// NeedsWarp reports whether p relies on the lanes of a warp running together.
func (p *Phase) NeedsWarp() bool { return p.warp || p.Func.Holds(needsWarp) }

// HasSegments reports whether any phase of k is split into segments.
func (k *Kernel) HasSegments() bool { return k.hasBoard }

func (k *Kernel) newVariable(t ssa.Type, name string) int {
	k.Variables = append(k.Variables, &ssa.Variable{Type: t, Name: name})
	return len(k.Variables) - 1
}

// split consumes f, and cuts it at its barriers. It returns nil if threads may disagree on which comes next.
func (k *Kernel) split(f *ssa.Func) *Sequence {
	s := k.newSplitter(f)
	s.cutAtBarriers()
	varies := s.findUniformValues()
	s.flow, s.varies = varies.Flow, varies.Reaches
	if s.findLateBlocks(); s.holdsMeeting(s.late) {
		return nil
	}
	s.cutAtJoins()
	s.trackExits()
	sequence := s.finish()
	s.findPauses()
	return sequence
}

type splitter struct {
	kernel   *Kernel
	sequence Sequence
	f        *ssa.Func
	flow     *analysis.Flow
	varies   func(*ssa.Value) bool // among the threads of a block, or for segments, of a warp

	cuts  []*cut // the entry, and then the others in the order of execution
	cutAt map[*ssa.Block]*cut
	late  []bool // by block ID: threads may go there, never to return, while others go on to a cut
	alive *slot  // which threads have not exited; nil if all exit together

	crossings
	*scheduling // nil unless it makes segments
}

func (k *Kernel) newSplitter(f *ssa.Func) *splitter {
	s := &splitter{kernel: k, f: f, cutAt: map[*ssa.Block]*cut{f.Entry(): {gate: f.Entry()}}}
	s.sequence.next = k.newVariable(ssa.I32, "next")
	for _, param := range f.Params {
		s.sequence.params = append(s.sequence.params, k.newVariable(param.Type, param.Name))
	}
	return s
}

func (s *splitter) makesSegments() bool { return s.scheduling != nil }

// finish copies out the code between the cuts.
func (s *splitter) finish() *Sequence {
	s.findCrossings()
	s.isolateCuts()
	for _, c := range s.cuts {
		s.sequence.Phases = append(s.sequence.Phases, s.extract(c))
	}
	return &s.sequence
}
