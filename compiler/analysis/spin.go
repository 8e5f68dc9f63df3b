package analysis

import (
	"slices"
	"sync"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Spins returns, for each loop of f that may repeat a read until another thread writes, that read.
// Such a loop never ends unless the others get to run. observes says whether a callee makes ordered reads.
// Flow and Influence say what f must be like.
func Spins(f *ssa.Func, loops *Loops, observes func(*ssa.Func) bool) map[*Loop]*ssa.Value {
	s := &spinSearch{
		loops:     loops,
		observes:  observes,
		uses:      sync.OnceValue(f.UseCounts),
		writers:   sync.OnceValue(func() map[writer]bool { return writersOf(f) }),
		influence: sync.OnceValue(func() *Influence { return newInfluence(f, loops) }),
	}
	spins := map[*Loop]*ssa.Value{}
	for _, loop := range loops.All {
		if reads := s.reads(loop); len(reads) > 0 && s.decideExit(loop, reads) {
			spins[loop] = reads[0]
		}
	}
	return spins
}

// spinSearch holds what the loops of a function share. Most functions need none of it.
type spinSearch struct {
	loops     *Loops
	observes  func(*ssa.Func) bool
	uses      func() []int
	writers   func() map[writer]bool
	influence func() *Influence
}

// reads returns the values with which loop may wait for another thread, the ordered ones first.
func (s *spinSearch) reads(loop *Loop) []*ssa.Value {
	var reads []*ssa.Value
	for v := range loop.Values {
		switch {
		case isRetry(s.loops, loop, v):
			return nil
		case v.Op == ssa.OpCall && s.observes(v.Aux.(*ssa.Func)), Observes(v) && s.uses()[v.ID] > 0 && !s.makesProgress(loop, v):
			reads = append(reads, v)
		}
	}
	// A plain load behind a fence is a race, but a common way to wait.
	if loop.Holds(func(v *ssa.Value) bool { return v.Op == ssa.OpFence }) {
		for v := range loop.Values {
			if seesOthers(v) && s.uses()[v.ID] > 0 {
				reads = append(reads, v)
			}
		}
	}
	return reads
}

// decideExit reports whether what reads have seen can decide when loop ends. It can also get there
// through a local variable, or through any memory if threads synchronise.
func (s *spinSearch) decideExit(loop *Loop, reads []*ssa.Value) bool {
	relays := loop.Holds(func(v *ssa.Value) bool { return v.Has(ssa.SyncsWarp|ssa.SyncsBlock) || v.Op == ssa.OpCall })
	sources := map[*ssa.Value]bool{}
	for v := range loop.Values {
		isPrivate := v.Op == ssa.OpLoad && (v.Access().Space == ssa.Local || v.Access().Space == ssa.Generic)
		sources[v] = isPrivate || relays && seesOthers(v)
	}
	for _, v := range reads {
		sources[v] = true
	}
	// Nothing comes back to the loop from outside the outermost one round it.
	in := s.influence()
	blocks := in.span(loop.outermost())
	in.forget(blocks) // an earlier loop may have left threads waiting here
	defer in.forget(blocks)
	in.spread(blocks, func(v *ssa.Value) bool { return sources[v] })
	return len(in.Waiting(loop.Header)) > 0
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
func (s *spinSearch) makesProgress(loop *Loop, v *ssa.Value) bool {
	if v.Op != ssa.OpAtomic {
		return false
	}
	if atomic := v.Access().Atomic; atomic == ssa.AtomicAdd || atomic == ssa.AtomicInc {
		// A counter that only ever rises hands out tickets.
		step, known := v.Args[1].Const()
		return known && v.Type.Signed(step) > 0 && s.isOnlyWriter(v)
	}
	// A probe moves on through a table in which nothing ever frees a slot.
	return moves(s.loops, loop, v.Address()) && s.isOnlyWriter(v)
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
func (s *spinSearch) isOnlyWriter(atomic *ssa.Value) bool {
	own := writerOf(atomic)
	for other := range s.writers() {
		if other.update != own.update && other.mayOverlap(own.buffer) {
			return false
		}
	}
	return true
}

// writer sums up a store, an atomic or a call.
type writer struct {
	buffer
	update update
}

// update is what an atomic does. It is zero for any other write.
type update struct {
	op      ssa.AtomicOp
	operand *ssa.Value
}

// buffer is where an access goes.
type buffer struct {
	space  ssa.Space
	origin ssa.Op // that of a launch pointer, or OpInvalid if it is not known
	index  int64  // the launch pointer's immediate
}

func writersOf(f *ssa.Func) map[writer]bool {
	writers := map[writer]bool{}
	for v := range f.Values {
		if v.Op == ssa.OpCall || v.Access() != nil && v.Op != ssa.OpLoad {
			writers[writerOf(v)] = true
		}
	}
	return writers
}

func writerOf(v *ssa.Value) (w writer) {
	if v.Op == ssa.OpCall {
		return writer{buffer: buffer{space: ssa.Generic}}
	}
	w.space = v.Access().Space
	if origin, _ := Origin(v.Address()); !w.space.IsWindowed() && IsLaunchPointer(origin) {
		w.origin, w.index = origin.Op, origin.Int
	}
	if v.Op == ssa.OpAtomic {
		w.update = update{v.Access().Atomic, v.Args[1]}
	}
	return w
}

func (a buffer) mayOverlap(b buffer) bool {
	if a.space.IsWindowed() || b.space.IsWindowed() {
		return a.space == b.space || a.space == ssa.Generic || b.space == ssa.Generic
	}
	return a.origin == ssa.OpInvalid || b.origin == ssa.OpInvalid || a.origin == b.origin && a.index == b.index
}

// IsLockstep reports whether v may be a volatile access to shared memory, which orders a converged warp.
func IsLockstep(v *ssa.Value) bool {
	access := v.Access()
	return access != nil && v.Op != ssa.OpAtomic && access.Ordered && (access.Space == ssa.Shared || access.Space == ssa.Generic)
}
