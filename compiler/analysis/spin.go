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
	relays := false
	var uses []int
	for _, b := range loop.Blocks {
		for _, v := range b.Values {
			relays = relays || v.Has(ssa.SyncsWarp|ssa.SyncsBlock) || v.Op == ssa.OpCall
			if uses == nil && Observes(v) {
				uses = f.UseCounts()
			}
			if v.Op == ssa.OpCall && observes(v.Aux.(*ssa.Func)) || Observes(v) && uses[v.ID] > 0 && !makesProgress(f, loops, loop, v) {
				reads = append(reads, v)
			}
		}
	}
	if reads == nil {
		return nil
	}
	// What a read has seen can also reach the exit through a local variable, or through
	// any memory if threads synchronise.
	influence := Spread(f, loops, func(v *ssa.Value) bool {
		if v.Op == ssa.OpLoad && !v.Access().ReadOnly && loops.Contains(loop, v.Block) {
			space := v.Access().Space
			if space == ssa.Local || space == ssa.Generic || relays && space <= ssa.Shared {
				return true
			}
		}
		return slices.Contains(reads, v)
	})
	if len(influence.Waiting(loop.Header)) == 0 {
		return nil
	}
	return reads[0]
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
	switch v.Access().Atomic {
	case ssa.AtomicCompareSwap:
		// A retry expects what it last saw, so it fails only if another thread has succeeded.
		// A probe moves on through a table in which nothing ever frees a slot.
		return retries(loops, v) || moves(loops, loop, v.Address()) && isOnlyWriter(f, v)
	case ssa.AtomicAdd, ssa.AtomicInc:
		// A counter that only ever rises hands out tickets.
		step, known := v.Args[1].Const()
		return known && v.Type.Signed(step) > 0 && isOnlyWriter(f, v)
	}
	return moves(loops, loop, v.Address()) && isOnlyWriter(f, v)
}

// retries reports whether the value that a compare-and-swap expects is what the last one gave,
// or what has just been read from the same place.
func retries(loops *Loops, swap *ssa.Value) bool {
	expected := plain(swap.Args[1])
	if expected.Op == ssa.OpLoad {
		return expected.Address() == swap.Address() && loops.Of(expected.Block) == loops.Of(swap.Block)
	}
	return expected.Op == ssa.OpPhi && loops.IsHeader(expected.Block) &&
		slices.ContainsFunc(expected.Args, func(arg *ssa.Value) bool { return plain(arg) == swap })
}

// plain looks through what only changes how v's bits are typed or held.
func plain(v *ssa.Value) *ssa.Value {
	for v.Op == ssa.OpBitcast || v.Op == ssa.OpPhi && len(v.Args) == 1 || v.Op == ssa.OpAnd && v.Args[1].IsConst(0xffff) {
		v = v.Args[0]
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
