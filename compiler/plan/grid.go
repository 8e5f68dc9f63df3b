package plan

// PTX has no barrier for a whole grid. Cooperative groups build one on a word of the launch's workspace, whose sign
// changes once every block has added its part of 2^31. Where that is all that a kernel does with the workspace,
// the barrier becomes a cut, at which the block returns to the runtime. Any other use runs as the loop that it is.
//
//	barrier
//	if tid.x+tid.y+tid.z == 0 {
//		old = atomic add workspace+4, part      =>    barrier [grid]
//		while sign(load workspace+4) == sign(old) {}
//	}
//	barrier

import (
	"maps"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/opt"
	"github.com/ptxgo/ptxgo/compiler/plan/split"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// FindGridBarriers makes cuts of the kernel's grid barriers, if it can of them all.
func (k *Kernel) FindGridBarriers() {
	if !k.splits || !k.thread.Holds(isWorkspace) || k.thread.Holds(reachesOtherFrames) {
		return
	}
	f := k.thread.Clone()
	for _, b := range f.Blocks {
		k.replaceGridBarrier(b)
	}
	if f.Tidy(); usesWorkspace(f) {
		return
	}
	opt.SimplifyFlow(f)
	trial := f.Clone() // goes through what AddTurns and Split will do, since segments have no such barrier
	k.module.addTurns(trial, analysis.EndsAlone)
	if phased := split.AtBarriers(trial, k.RequiredBlock); phased != nil && phased.Suits(split.AnyRows) {
		k.thread = f
	}
}

// reachesOtherFrames reports whether v may need more of a block than its own frame, which is all that a pause keeps.
func reachesOtherFrames(v *ssa.Value) bool {
	return v.Op == ssa.OpCall || v.IsSpecial(ssa.ClusterWindow)
}

// replaceGridBarrier does so if one starts at the end of b.
func (k *Kernel) replaceGridBarrier(b *ssa.Block) {
	before := effectsIn(b)
	if b.Kind != ssa.If || len(before) == 0 || before[len(before)-1].Op != ssa.OpBarrier {
		return
	}
	first, rest := k.firstThreadsArm(b)
	if first == nil {
		return
	}
	arrival, poll := soleEffect(first, ssa.OpAtomic), first.Succs
	if arrival == nil || first.Kind != ssa.Jump || len(first.Preds) > 1 || !isArrival(arrival) {
		return
	}
	after := effectsIn(rest)
	if !awaitsChangeOfSign(poll[0], arrival, rest) || len(rest.Phis()) > 0 || len(rest.Preds) > 2 || len(after) == 0 || after[0].Op != ssa.OpBarrier {
		return
	}
	last := before[len(before)-1]
	after[0].Int, after[0].Pos = ssa.GridBarrier, arrival.Pos
	b.Values = slices.DeleteFunc(b.Values, func(v *ssa.Value) bool { return v == last })
	b.RemoveEdge(first)
	b.Kind, b.Controls = ssa.Jump, nil
}

// effectsIn returns the values of b that are not pure, but for fences, which a grid barrier implies.
func effectsIn(b *ssa.Block) []*ssa.Value {
	return slices.DeleteFunc(slices.Clone(b.Values), func(v *ssa.Value) bool { return v.IsPure() || v.Op == ssa.OpFence })
}

func soleEffect(b *ssa.Block, op ssa.Op) *ssa.Value {
	if effects := effectsIn(b); len(effects) == 1 && effects[0].Op == op {
		return effects[0]
	}
	return nil
}

// firstThreadsArm returns where a branch sends a block's first thread and the others, if it sets just that one apart.
func (k *Kernel) firstThreadsArm(b *ssa.Block) (first, rest *ssa.Block) {
	var axes []ssa.Special
	for i, size := range k.RequiredBlock {
		if size != 1 {
			axes = append(axes, ssa.TidX+ssa.Special(i))
		}
	}
	if arm, ok := whenAllZero(b.Controls[0], axes...); ok {
		return b.Succs[arm], b.Succs[1-arm]
	}
	return nil, nil
}

// whenAllZero returns 0 if cond says that the sum of some indices is zero, and 1 if it says that it is not.
func whenAllZero(cond *ssa.Value, indices ...ssa.Special) (arm int, ok bool) {
	if cond.Op != ssa.OpEq && cond.Op != ssa.OpNe {
		return 0, false
	}
	if cond.Op == ssa.OpNe {
		arm = 1
	}
	sum, x, y := analysis.Polynomial{}, analysis.Expand(cond.Args[0]), analysis.Expand(cond.Args[1])
	for _, index := range indices {
		sum[analysis.Product(index)] = 1
	}
	return arm, x != nil && y != nil && (maps.Equal(x.Minus(y), sum) || maps.Equal(y.Minus(x), sum))
}

// isArrival reports whether an atomic adds 1 to the barrier, or in the first block, what the others leave of 2^31.
func isArrival(atomic *ssa.Value) bool {
	part := atomic.Args[1]
	if atomic.Access().Atomic != ssa.AtomicAdd || !isBarrierWord(atomic) || part.Op != ssa.OpSelect {
		return false
	}
	arm, ok := whenAllZero(part.Args[0], ssa.CtaidX, ssa.CtaidY, ssa.CtaidZ)
	remainder := analysis.Polynomial{analysis.Product(): 1<<31 + 1, analysis.Product(ssa.NctaidX, ssa.NctaidY, ssa.NctaidZ): 1<<32 - 1}
	return ok && part.Args[2-arm].IsConst(1) && maps.Equal(analysis.Expand(part.Args[1+arm]), remainder)
}

// awaitsChangeOfSign reports whether b is a loop that goes on to next once the barrier's sign is not the one that arrival saw.
func awaitsChangeOfSign(b *ssa.Block, arrival *ssa.Value, next *ssa.Block) bool {
	load, again := soleEffect(b, ssa.OpLoad), slices.Index(b.Succs, b)
	if load == nil || !load.Access().IsOrdered() || !isBarrierWord(load) || b.Kind != ssa.If || again < 0 || len(b.Preds) > 2 {
		return false
	}
	exit := b.Succs[1-again]
	if exit.Kind == ssa.Jump && len(effectsIn(exit)) == 0 && len(exit.Preds) == 1 {
		exit = exit.Succs[0]
	}
	both, holdsIfNegative := signTest(b.Controls[0])
	return exit == next && both != nil && holdsIfNegative == (again == 1) && both.Op == ssa.OpXor && slices.Contains(both.Args, load) && slices.Contains(both.Args, arrival)
}

// signTest returns the value whose sign cond tests, or nil.
func signTest(cond *ssa.Value) (x *ssa.Value, holdsIfNegative bool) {
	bound := map[ssa.Op][2]int64{ssa.OpLtS: {-1, 0}, ssa.OpLeS: {0, -1}}
	switch limits, ok := bound[cond.Op]; {
	case ok && cond.Args[0].IsConst(limits[0]):
		return cond.Args[1], false
	case ok && cond.Args[1].IsConst(limits[1]):
		return cond.Args[0], true
	}
	return nil, false
}

func isBarrierWord(access *ssa.Value) bool {
	const offset = 4
	address := access.Address()
	return access.Access().Size() == ssa.I32.Size() && address.Op == ssa.OpAdd && isWorkspace(address.Args[0]) && address.Args[1].IsConst(offset)
}

func isWorkspace(v *ssa.Value) bool { return v.IsSpecial(ssa.Workspace) }

// usesWorkspace reports whether f does more with the workspace's address than to ask if there is one.
func usesWorkspace(f *ssa.Func) bool {
	return f.Holds(func(v *ssa.Value) bool { return !v.Has(ssa.Compares) && slices.ContainsFunc(v.Args, isWorkspace) })
}
