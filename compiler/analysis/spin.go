package analysis

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Spins returns a read that loop may repeat until another thread writes, or nil if there is none.
// Such a loop never ends unless the others get to run. observes says whether a callee makes ordered reads.
// Flow and Influence say what f must be like.
func Spins(f *ssa.Func, loops *Loops, loop *Loop, observes func(*ssa.Func) bool) *ssa.Value {
	var reads []*ssa.Value
	relays, fenced := false, false
	for _, b := range loop.Blocks {
		for _, v := range b.Values {
			if isRetry(loops, loop, v) {
				return nil
			}
			fenced = fenced || v.Op == ssa.OpFence
			relays = relays || v.Has(ssa.SyncsWarp|ssa.SyncsBlock) || v.Op == ssa.OpCall
			if v.Op == ssa.OpCall && observes(v.Aux.(*ssa.Func)) || Observes(v) && !makesProgress(f, loops, loop, v) {
				reads = append(reads, v)
			}
		}
	}
	if fenced { // a plain load behind a fence is a race, but a common way to wait
		for _, b := range loop.Blocks {
			reads = append(reads, slices.DeleteFunc(slices.Clone(b.Values), func(v *ssa.Value) bool { return !seesOthers(v) })...)
		}
	}
	if reads != nil {
		uses := f.UseCounts()
		reads = slices.DeleteFunc(reads, func(v *ssa.Value) bool { return v.Op != ssa.OpCall && uses[v.ID] == 0 })
	}
	if len(reads) == 0 {
		return nil
	}
	// What a read has seen can also reach the exit through a local variable, or through
	// any memory if threads synchronise.
	influence := Spread(f, loops, func(v *ssa.Value) bool {
		isPrivate := v.Op == ssa.OpLoad && (v.Access().Space == ssa.Local || v.Access().Space == ssa.Generic)
		return loops.Contains(loop, v.Block) && (isPrivate || relays && seesOthers(v) || slices.Contains(reads, v))
	})
	if len(influence.Waiting(loop.Header)) == 0 {
		return nil
	}
	return reads[0]
}

// seesOthers reports whether v is a load from where other threads may write.
func seesOthers(v *ssa.Value) bool {
	return v.Op == ssa.OpLoad && !v.Access().ReadOnly && v.Access().Space <= ssa.Shared
}

// Observes reports whether v's result can show what another running thread has done.
func Observes(v *ssa.Value) bool {
	switch v.Op {
	case ssa.OpAtomic:
		return true
	case ssa.OpLoad:
		return v.Access().Ordered && v.Access().Space != ssa.Local
	case ssa.OpIntrinsic:
		return v.Aux.(*ssa.Intrinsic).Ordered
	}
	return false
}

// makesProgress recognises the atomics that a loop repeats without waiting for anyone.
func makesProgress(f *ssa.Func, loops *Loops, loop *Loop, v *ssa.Value) bool {
	if v.Op != ssa.OpAtomic {
		return false
	}
	if atomic := v.Access().Atomic; atomic == ssa.AtomicAdd || atomic == ssa.AtomicInc {
		// A counter that only ever rises hands out tickets.
		step, known := v.Args[1].Const()
		return known && v.Type.Signed(step) > 0 && isOnlyWriter(f, v)
	}
	// A probe moves on through a table in which nothing ever frees a slot.
	return moves(loops, loop, v.Address()) && isOnlyWriter(f, v)
}

// isRetry reports whether each trip round loop tries the compare-and-swap v, expecting what it last saw,
// and leaves once that has worked. It then goes round again only if another thread has got on.
func isRetry(loops *Loops, loop *Loop, v *ssa.Value) bool {
	if v.Op != ssa.OpAtomic || v.Access().Atomic != ssa.AtomicCompareSwap || loops.Of(v.Block) != loop || v.Block.Kind != ssa.If {
		return false
	}
	_, latches := loops.Edges(loop)
	expected, test := plain(v.Args[1]), v.Block.Controls[0]
	isFresh := expected.Op == ssa.OpLoad && expected.Address() == v.Address() && loops.Of(expected.Block) == loop ||
		expected.Op == ssa.OpPhi && expected.Block == loop.Header && plain(expected.Args[loop.Header.PredIndex(latches[0])]) == v
	if !isFresh || !loops.Dominates(v.Block, latches[0]) || !test.Op.Has(ssa.Compares) {
		return false
	}
	// Left alone, the thread finds what it expected, and on the next trip what it stored.
	found := []*ssa.Value{plain(test.Args[0]), plain(test.Args[1])}
	stored := plain(v.Args[2])
	if !slices.Contains(found, v) || !slices.Contains(found, expected) && (!slices.Contains(found, stored) || loops.Contains(loop, stored.Block)) {
		return false
	}
	whenEqual := ssa.Eval(test.Op, ssa.Pred, test.Args[0].Type, ssa.Nearest, 0, 0)
	return !loops.Contains(loop, v.Block.Succs[1-whenEqual])
}

// plain looks through what only changes how v's bits are typed or held.
func plain(v *ssa.Value) *ssa.Value {
	switch {
	case v.Op == ssa.OpBitcast, v.Op == ssa.OpPhi && len(v.Args) == 1, v.Op == ssa.OpAnd && v.Args[1].IsConst(0xffff):
		return plain(v.Args[0])
	case v.Op == ssa.OpShrS && v.Args[1].IsConst(16) && v.Args[0].Op == ssa.OpShl && v.Args[0].Args[1].IsConst(16):
		return plain(v.Args[0].Args[0])
	}
	return v
}

// moves reports whether an address follows a variable of loop. Unoptimised code recomputes fixed addresses too.
func moves(loops *Loops, loop *Loop, address *ssa.Value) bool {
	seen := map[*ssa.Value]bool{}
	var visit func(v *ssa.Value) bool
	visit = func(v *ssa.Value) bool {
		if seen[v] || !loops.Contains(loop, v.Block) {
			return false
		}
		seen[v] = true
		return v.Op == ssa.OpPhi && v.Block == loop.Header || slices.ContainsFunc(v.Args, visit)
	}
	return visit(address)
}

// isOnlyWriter reports whether, as far as origins show, whatever else writes to atomic's buffer does as it does.
func isOnlyWriter(f *ssa.Func, atomic *ssa.Value) bool {
	for v := range f.Values {
		if v.Op == ssa.OpCall {
			return false
		}
		if v.Access() != nil && v.Op != ssa.OpLoad && mayShareBuffer(v, atomic) && !sameUpdate(v, atomic) {
			return false
		}
	}
	return true
}

func sameUpdate(a, b *ssa.Value) bool {
	return a == b || a.Op == b.Op && a.Access().Atomic == b.Access().Atomic && a.Args[1] == b.Args[1]
}

func mayShareBuffer(a, b *ssa.Value) bool {
	spaceA, spaceB := a.Access().Space, b.Access().Space
	if spaceA.IsWindowed() || spaceB.IsWindowed() {
		return spaceA == spaceB || spaceA == ssa.Generic || spaceB == ssa.Generic
	}
	originA, _ := Origin(a.Address())
	originB, _ := Origin(b.Address())
	return !IsLaunchPointer(originA) || !IsLaunchPointer(originB) || originA.Op == originB.Op && originA.Int == originB.Int
}

// IsLockstep reports whether v may be a volatile access to shared memory, which orders a converged warp.
func IsLockstep(v *ssa.Value) bool {
	access := v.Access()
	return access != nil && v.Op != ssa.OpAtomic && access.Ordered && (access.Space == ssa.Shared || access.Space == ssa.Generic)
}
