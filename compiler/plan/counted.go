package plan

// A barrier that counts its threads is a plain one in a block that has just so many. That is known only at launch,
// so each plan has a form that assumes it, and leaves other blocks to one that schedules them.
//
//	wait [barrier] 1<<12 | ntid.x    =>    barrier 1        if the block is one row

import (
	"github.com/ptxgo/ptxgo/compiler/opt"
	"github.com/ptxgo/ptxgo/compiler/plan/split"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/runtime/board"
)

// splitAtCountedBarriers returns the kernel in phases, for blocks in which every count is of all the threads, or nil.
func (k *Kernel) splitAtCountedBarriers() *split.Kernel {
	if !k.thread.Holds(func(v *ssa.Value) bool { return v.WaitsFor(board.Barrier) }) {
		return nil
	}
	f, assumed := k.thread.Clone(), ssa.Assumption{}
	ssa.Expand(f, func(b *ssa.Builder, v *ssa.Value) {
		if v.WaitsFor(board.Barrier) {
			if id, ok := coversBlock(v.Args[0], &assumed); ok {
				b.Emit(ssa.OpBarrier, ssa.Void, id, nil)
				return
			}
		}
		b.Block.Append(v)
	})
	if k.RequiredBlock[0] > 0 && !assumed.Holds(k.RequiredBlock) {
		return nil
	}
	opt.Fold(f)
	phased := split.AtBarriers(f, k.RequiredBlock)
	if phased == nil || phased.LosesThreads { // a count is then more likely of those that stay
		return nil
	}
	phased.Assumed = assumed
	return phased
}

// coversBlock returns the barrier that a key names, if its count can be assumed to be of the whole block.
func coversBlock(key *ssa.Value, assumed *ssa.Assumption) (id int64, ok bool) {
	var fixed uint64
	var rest []*ssa.Value
	for _, part := range orTerms(key) {
		if bits, isConst := part.Const(); isConst {
			fixed |= bits
		} else {
			rest = append(rest, part)
		}
	}
	id, count := int64(fixed>>board.BarrierShift), int(fixed%(1<<board.BarrierShift))
	switch {
	case id >= board.Barriers:
		return 0, false
	case len(rest) == 0 && count > 0 && (assumed.Threads == 0 || assumed.Threads == count):
		assumed.Threads = count
	case len(rest) == 1 && count == 0 && rest[0].IsSpecial(ssa.NtidX):
		assumed.OneRow = true
	default:
		return 0, false
	}
	return id, true
}

func orTerms(v *ssa.Value) []*ssa.Value {
	if v.Op == ssa.OpOr {
		return v.Args
	}
	return []*ssa.Value{v}
}
