package analysis

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// MostTrips returns a bound on the trips of a loop with one entry and one latch, if every trip
// steps a counter from one constant, and leaves when that is another.
func (l *Loops) MostTrips(loop *Loop) (trips int64, ok bool) {
	entries, latches := l.Edges(loop)
	for b := latches[0]; l.Contains(loop, b); b = l.Parent(b) {
		if b.Kind != ssa.If {
			continue
		}
		test, exit := b.Controls[0], slices.IndexFunc(b.Succs, func(to *ssa.Block) bool { return !l.Contains(loop, to) })
		if (test.Op != ssa.OpEq || exit != 0) && (test.Op != ssa.OpNe || exit != 1) || test.Args[0].Op != ssa.OpAdd {
			continue
		}
		next := test.Args[0]
		phi := next.Args[0]
		if phi.Op != ssa.OpPhi || phi.Block != loop.Header || phi.Args[loop.Header.PredIndex(latches[0])] != next {
			continue
		}
		first, knowsFirst := phi.Args[loop.Header.PredIndex(entries[0])].Const()
		step, knowsStep := next.Args[1].Const()
		last, knowsLast := test.Args[1].Const()
		distance, pace := next.Type.Signed(last-first), next.Type.Signed(step)
		if knowsFirst && knowsStep && knowsLast && pace != 0 && distance%pace == 0 && distance/pace > 0 {
			return distance / pace, true
		}
	}
	return 0, false
}
