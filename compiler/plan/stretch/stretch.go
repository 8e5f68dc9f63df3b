// Package stretch takes branches and checks out of the loops over a block's threads.
//
// It divides a row into stretches: runs of threads that agree on each compare of an index, and for which each address
// moves evenly inside one buffer. The first thread of a stretch makes the checks for all, and finds how long it is:
//
//	for x := range width {               for x := 0; x < width; x += length {
//	    if base+x < n {                      length = the threads until base+x < n changes
//	        check a+4*(base+x)     =>        if base+x < n {
//	        store a+4*(base+x)                   p = check a+4*(base+x); length = no more than its buffer holds
//	    }                                        for k := range length { store p+4*k }
//	}                                    }   }
//
// A stretch ends before the first thread that would fault. That thread then starts the next, and is checked in
// the order of its accesses, so no second copy of the code is needed. This is index-set splitting, done as the code runs.
package stretch

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/opt"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Row is the threads that a loop has yet to run a phase for.
type Row struct {
	Args []*ssa.Value // for the phase's parameters
	Left *ssa.Value   // how many there are

	First func(ssa.Special) *ssa.Value // returns the first one's value of a special register
	Keep  func(*ssa.Value)             // emits an OpKeep
}

// Splitter builds one stretch of a phase, which it rewrites to rely on the first thread.
type Splitter struct {
	*ssa.Builder // in the block function
	trends
	paths

	phase  *ssa.Func
	checks []check
	busy   []*ssa.Block // a thread that reaches none of them has no work of its own; nil if any thread may have some

	row  Row
	more *ssa.Variable // how many threads follow the first
}

// New analyses the phase f.
func New(f *ssa.Func) *Splitter {
	s := &Splitter{phase: f, trends: findTrends(f)}
	s.paths = findPaths(f, s.isSteady)
	s.checks, s.busy = s.chooseChecks(), s.findBusyBlocks()
	return s
}

// Gains reports whether a stretch would spare its threads anything.
func (s *Splitter) Gains() bool { return s.checks != nil || s.busy != nil }

// Build emits the first stretch of row at b, and returns its length. It has run emit the loop over its threads.
func (s *Splitter) Build(b *ssa.Builder, row Row, run func(args []*ssa.Value, length *ssa.Value)) *ssa.Value {
	s.Builder, s.row, s.more = b, row, &ssa.Variable{Type: ssa.I32, Name: "more"}
	s.row.Args = slices.Clone(row.Args)
	s.Write(s.more, s.OpImm(ssa.OpAdd, row.Left, -1))
	s.hoistKeeps()
	works := s.Bool(s.busy == nil)
	for _, block := range s.busy {
		works = s.Op(ssa.OpOr, works, s.reaches(block))
	}
	s.When(works, func() {
		if len(s.busy) == 1 {
			s.assume(s.busy[0])
		}
		s.hoistChecks()
		s.shareSteadyValues()
		run(s.row.Args, s.length())
	})
	return s.length()
}

func (s *Splitter) length() *ssa.Value {
	length := s.OpImm(ssa.OpAdd, s.Read(s.more), 1)
	length.Name = "length"
	return length
}

// pass returns a new parameter of the phase, which gets the value v of the block function.
func (s *Splitter) pass(v *ssa.Value) *ssa.Value {
	s.row.Args = append(s.row.Args, v)
	return s.phase.NewParam(v.Type, v.Name)
}

// shareSteadyValues makes the phase take from the first thread what has been made the same for all.
func (s *Splitter) shareSteadyValues() {
	for v := range s.phase.Values {
		if v.ID < len(s.courses) && s.courses[v.ID].first != nil && s.isSteady(v) {
			v.ReplaceWith(s.pass(s.courses[v.ID].first))
		}
	}
	s.phase.Tidy()
	opt.SimplifyFlow(s.phase)
}

// isSharedKeep reports whether v hands on a value for every thread, which the first can do for the rest.
func (s *Splitter) isSharedKeep(v *ssa.Value) bool {
	return v.Op == ssa.OpKeep && s.isDecided(v.Block) && s.guards[v.Block.ID] == s.phase.Entry() && s.isSteady(v.Args[0])
}

func (s *Splitter) hoistKeeps() {
	for _, b := range s.phase.Blocks {
		b.Values = slices.DeleteFunc(b.Values, func(v *ssa.Value) bool {
			isShared := s.isSharedKeep(v)
			if isShared {
				s.row.Keep(s.Func.NewLike(v, s.follow(v.Args[0]).first))
			}
			return isShared
		})
	}
}

func (s *Splitter) findBusyBlocks() (busy []*ssa.Block) {
	const most = 8
	for _, b := range s.phase.Blocks {
		guard := s.guards[b.ID]
		if !s.headers[b.ID] && !slices.ContainsFunc(b.Values, s.isWork) {
			continue
		}
		if !slices.ContainsFunc(busy, func(other *ssa.Block) bool { return s.dom.Dominates(other, guard) }) {
			busy = append(busy, guard)
		}
		if guard == s.phase.Entry() || len(busy) > most {
			return nil
		}
	}
	return busy
}

func (s *Splitter) isWork(v *ssa.Value) bool {
	if v.Op == ssa.OpLoad {
		return analysis.MayFault(v) || v.Access().IsOrdered()
	}
	return v.Has(ssa.SideEffect) && v.Op != ssa.OpLocate && !s.isSharedKeep(v)
}
