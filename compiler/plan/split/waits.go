package split

// This file rewrites the ways in which threads meet as one operation, OpWait, which the runtime's scheduler carries out.
//
//	d = shuffle members, x, lane    =>    d = wait [shuffle] members, x, lane
//	load [shared volatile] p        =>    wait [lockstep]; load [shared volatile] p

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/plan/canon"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/runtime/board"
)

// InLockstep reports whether v depends on which lanes of its warp are together, without naming them.
// PTX no longer promises that for volatile shared memory, but shipped reductions still assume it.
func InLockstep(v *ssa.Value) bool { return v.Op == ssa.OpActiveMask || analysis.IsLockstep(v) }

// IsYield reports whether v gives other threads a turn.
func IsYield(v *ssa.Value) bool { return v.Op == ssa.OpYield }

func needsWarp(v *ssa.Value) bool { return v.Has(ssa.SyncsWarp) || InLockstep(v) }

func isCollective(v *ssa.Value) bool { return v.Has(ssa.SyncsWarp) && v.Op != ssa.OpActiveMask }

// WaitEverywhere leaves f, which has no matrix operation, with no synchronisation but OpWait and OpYield.
func WaitEverywhere(f *ssa.Func, inLockstep func(*ssa.Value) bool) {
	addLockstepWaits(f, inLockstep)
	ssa.Expand(f, func(b *ssa.Builder, v *ssa.Value) {
		switch {
		case v.Op == ssa.OpActiveMask:
			v.ReplaceWith(b.Block.Values[len(b.Block.Values)-1])
		case isCollective(v), isBarrier(v):
			v.ReplaceWith(waitFor(b, v))
		default:
			b.Block.Append(v)
		}
	})
}

// addLockstepWaits puts a wait before each value that needs lockstep, and at the end of each trip
// round a loop that holds one, where lanes that skip it would otherwise lap the rest.
func addLockstepWaits(f *ssa.Func, inLockstep func(*ssa.Value) bool) {
	if !f.Holds(inLockstep) {
		return
	}
	loops := canon.Loops(f)
	for _, loop := range loops.All {
		if !loop.Holds(inLockstep) {
			continue
		}
		latch := canon.Latch(loops, loop)
		(&ssa.Builder{Func: f, Block: latch, Pos: latch.Pos}).Wait(board.Lockstep)
		if i := slices.IndexFunc(latch.Values, IsYield); i >= 0 { // lanes take their turn together
			yield := latch.Values[i]
			latch.Values = append(slices.Delete(latch.Values, i, i+1), yield)
		}
	}
	ssa.Expand(f, func(b *ssa.Builder, v *ssa.Value) {
		if inLockstep(v) {
			b.Wait(board.Lockstep)
		}
		b.Block.Append(v)
	})
}

var reductions = map[ssa.Op]board.Reason{
	ssa.OpAdd: board.ReduceAdd, ssa.OpAnd: board.ReduceAnd, ssa.OpOr: board.ReduceOr, ssa.OpXor: board.ReduceXor,
	ssa.OpMinS: board.ReduceMinS, ssa.OpMinU: board.ReduceMinU, ssa.OpMaxS: board.ReduceMaxS, ssa.OpMaxU: board.ReduceMaxU,
}

// reasonOf returns what a collective waits for. Only those with the same reason can meet.
func reasonOf(v *ssa.Value) board.Reason {
	switch {
	case v.IsAligned():
		return board.AlignedSync
	case v.Op == ssa.OpBallot:
		return board.Ballot
	case v.Op == ssa.OpMatch:
		return board.Match
	case v.Op == ssa.OpShuffle:
		return board.ShuffleUp + board.Reason(v.Int)
	case v.Op == ssa.OpReduce:
		return reductions[ssa.Op(v.Int)]
	}
	return board.WarpSync
}

// waitFor emits the OpWait that does what a barrier or a collective does.
func waitFor(b *ssa.Builder, v *ssa.Value) *ssa.Value {
	var operands []*ssa.Value
	for _, arg := range v.Args {
		if arg.Type == ssa.Pred {
			arg = b.Op(ssa.OpSelect, arg, b.Int(ssa.I32, 1), b.Int(ssa.I32, 0))
		}
		operands = append(operands, b.Words(arg)...)
	}
	switch key := b.Int(ssa.I32, v.Int<<board.BarrierShift); v.Op {
	case ssa.OpBarrier:
		return b.Wait(board.Barrier, key)
	case ssa.OpBarrierCount:
		return b.Wait(board.BarrierVote, key, operands[0])
	}
	return b.Wait(reasonOf(v), operands...)
}
