package plan

// A loop that can see what other threads do may be waiting for them, and nothing here tries to tell.
// It gets a budget of trips, after which it lets the others have a turn:
//
//	for { body }    =>    for { for range tripsPerTurn { body }; yield }

import (
	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/plan/canon"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// tripsPerTurn is enough for the lanes of a warp to win a compare-and-swap one after another.
const tripsPerTurn = 32

// addTurns gives a budget to each loop of f that has an observer and is not exempt.
func (m *Module) addTurns(f *ssa.Func, exemptions func(*ssa.Func, *analysis.Loops) func(*analysis.Loop) bool) {
	if !f.Holds(m.observes) {
		return
	}
	loops := canon.Loops(f)
	observers, isExempt := m.observers(f, loops), exemptions(f, loops)
	var chosen []*analysis.Loop
	for _, loop := range loops.All {
		if observers[loop] != nil && !isExempt(loop) {
			chosen = append(chosen, loop)
		}
	}
	for _, loop := range chosen {
		entries, latches := loops.Edges(loop)
		turn := latches[0]
		if !onlyWaits(loop) {
			turn = countTrips(loop.Header, entries[0], latches[0])
		}
		turn.Append(f.NewValue(ssa.OpYield, ssa.Void)).Pos = observers[loop].Pos
	}
	f.Tidy()
}

func noExemptions(*ssa.Func, *analysis.Loops) func(*analysis.Loop) bool {
	return func(*analysis.Loop) bool { return false }
}

// onlyWaits reports whether a trip round loop hands nothing to the next, which is then likely to do no better.
func onlyWaits(loop *analysis.Loop) bool {
	return len(loop.Header.Phis()) == 0 && !loop.Holds(func(v *ssa.Value) bool { return v.Op == ssa.OpStore || v.Op == ssa.OpCall })
}

// countTrips wraps a loop in another, and returns the block by which it goes round that one when its budget is spent.
func countTrips(header, entry, latch *ssa.Block) (turn *ssa.Block) {
	b := &ssa.Builder{Func: header.Func, Block: latch, Pos: latch.Pos}
	turn, again := latch.SplitAt(len(latch.Values)), b.NewBlock()
	latch.RemoveEdge(turn)
	for _, phi := range header.Phis() {
		phi.Args = append(phi.Args, phi.Args[header.PredIndex(turn)])
	}
	b.Block = again
	b.Jump(header)
	header.Funnel([]*ssa.Block{entry, turn})

	b.Block, turn.Cold = latch, true
	trips := header.NewPhi(ssa.I32)
	next := b.OpImm(ssa.OpAdd, trips, 1)
	trips.Name, trips.Args = "trips", []*ssa.Value{next, b.Int(ssa.I32, 0)}
	b.If(b.OpImm(ssa.OpEq, next, tripsPerTurn), turn, again)
	return turn
}
