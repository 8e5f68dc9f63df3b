package plan

import (
	"github.com/ptxgo/ptxgo/compiler/plan/canon"
	"github.com/ptxgo/ptxgo/compiler/plan/split"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/runtime/board"
)

// instrument readies a thread function to run as a coroutine. It proves nothing about the function:
// every synchronisation becomes an OpWait, every loop polls, and every loop with an observer takes turns.
//
// Each wait for lockstep gets a site number that rises along the order of execution. The scheduler
// releases the lowest first, so lanes that are behind catch up, as they do in the lanes plan.
func (m *Module) instrument(f *ssa.Func, sites *sites) {
	split.ExpandMatrices(f)
	m.addTurns(f, noExemptions)
	split.WaitEverywhere(f, m.reconverges)
	split.AddPolls(f)
	for _, block := range canon.Loops(f).Nested() {
		for _, v := range block.Values {
			if v.WaitsFor(board.Lockstep) {
				v.Args[0] = f.Const(ssa.I32, sites.next())
			}
		}
	}
	f.Tidy()
}

// sites counts the places to reconverge that have been numbered.
type sites uint64

func (s *sites) next() uint64 {
	*s++
	return uint64(*s)
}
