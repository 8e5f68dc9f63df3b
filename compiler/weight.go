package compiler

import "github.com/ptxgo/ptxgo/compiler/ssa"

// The weight of an optimised kernel estimates the memory that its versions in lanes take to compile. A unit is about 16 KB.
const (
	heavyWeight = 20_000  // from here on a kernel is planned alone, and only two of its versions at once
	maxWeight   = 150_000 // beyond this it gets no assembly
)

// weigh counts operations. A branch or a wait counts for many, since each brings masks, checks and paths for some lanes only.
func weigh(f *ssa.Func) int {
	const perBlock, perBarrier = 20, 30
	weight := f.Size() + perBlock*len(f.Blocks)
	for v := range f.Values {
		if v.Has(ssa.SyncsBlock) {
			weight += perBarrier
		}
	}
	return weight
}

// AtOnce returns how many versions of a kernel are to be worked on side by side. It is not promised.
func AtOnce(k *ssa.Kernel) int {
	const few, all = 2, 64
	if weigh(k.Func) >= heavyWeight {
		return few
	}
	return all
}
