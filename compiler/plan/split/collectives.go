package split

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/plan/canon"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// atCollectives splits p wherever a warp must be together, for running one thread at a time. A collective is a cut
// at which lanes exchange values through the frame. It returns nil if threads may disagree on which comes next.
func (k *Kernel) atCollectives(p *Phase) *Sequence {
	before := *k
	x := exchanger{Builder: ssa.NewBuilder(p.Func.Clone()), kernel: k}
	joinButterflies(x.Func)
	ExpandMatrices(x.Func)
	x.expandAll()
	inner := k.split(x.Func)
	if inner == nil {
		*k = before
		return nil
	}
	for _, leaf := range inner.Phases {
		leaf.clears = x.wordsSetBy(leaf.Func)
	}
	return inner
}

// exchanger turns collectives into barriers between writes and reads of the frame.
type exchanger struct {
	*ssa.Builder
	kernel *Kernel
	words  []int64 // the offsets of arrays that hold a set of lanes for each warp

	// The same threads come to all the collectives of one block, so only the first of them has to find out which.
	allHere bool       // they are all there are
	first   *ssa.Value // that asks
	present int64      // the offset of the array that then holds them
}

func (x *exchanger) expandAll() {
	flow := analysis.ThreadDependence(x.Func, canon.Loops(x.Func), analysis.MayRace)
	for _, b := range slices.Clone(x.Func.Blocks) {
		x.allHere = len(flow.Waiting(b)) == 0
		if i := slices.IndexFunc(b.Values, asksWhoIsPresent); i >= 0 && !x.allHere {
			x.first, x.present = b.Values[i], x.newWords()
		}
		for i, v := range slices.Backward(b.Values) {
			if !needsWarp(v) {
				continue
			}
			rest := b.SplitAt(i)
			b.RemoveEdge(rest)
			x.Block, x.Pos = b, v.Pos
			if result := x.expand(v); result != nil {
				v.ReplaceWith(result)
			}
			x.Jump(rest)
		}
	}
	x.Finish()
}

func asksWhoIsPresent(v *ssa.Value) bool {
	return v.Op == ssa.OpActiveMask || v.Op == ssa.OpShuffle || v.Op == ssa.OpMatch || v.Op == ssa.OpReduce
}

// expand emits what goes before v, and returns what replaces v, if anything does.
func (x *exchanger) expand(v *ssa.Value) *ssa.Value {
	switch v.Op {
	case ssa.OpActiveMask:
		return x.meet(v)
	case ssa.OpBallot:
		words := x.newWords()
		x.vote(words, v.Args[1])
		return x.Op(ssa.OpAnd, x.votes(words), v.Args[0])
	case ssa.OpShuffle, ssa.OpMatch, ssa.OpReduce:
		valueOf := x.publish(v.Args[1])
		return x.combine(v, x.Op(ssa.OpAnd, x.meet(v), v.Args[0]), valueOf)
	}
	x.Emit(ssa.OpBarrier, ssa.Void, 0, nil)
	if v.Op == ssa.OpWarpSync {
		return x.Bool(true)
	}
	return nil
}

// meet waits for all threads, and returns the lanes of this warp that have come to v.
func (x *exchanger) meet(v *ssa.Value) *ssa.Value {
	if x.allHere {
		x.Emit(ssa.OpBarrier, ssa.Void, 0, nil)
		left := x.Op(ssa.OpSub, threadCount(x.Builder), x.OpImm(ssa.OpAnd, x.Special(ssa.ThreadIndex), -ssa.WarpSize))
		return x.Op(ssa.OpNot, x.Op(ssa.OpShl, x.Int(ssa.I32, -1), left))
	}
	if v == x.first {
		x.vote(x.present, x.Bool(true))
	}
	return x.votes(x.present)
}

// newWords returns the frame offset of an array that holds a set of lanes for each warp.
func (x *exchanger) newWords() int64 {
	x.words = append(x.words, int64(x.kernel.Frame.Reserve(ssa.MaxBlockThreads/ssa.WarpSize*ssa.I32.Size())))
	return x.words[len(x.words)-1]
}

// vote adds this lane to its warp's set in words, if cond holds.
func (x *exchanger) vote(words int64, cond *ssa.Value) {
	warp := warpOf(x.Builder, x.Special(ssa.ThreadIndex))
	mine := x.laneBit(cond, x.Special(ssa.LaneID))
	x.Emit(ssa.OpFrameStore, ssa.Void, words, nil, warp, x.Op(ssa.OpOr, x.Emit(ssa.OpFrameLoad, ssa.I32, words, nil, warp), mine))
}

// votes waits for all threads, and returns this warp's set in words.
func (x *exchanger) votes(words int64) *ssa.Value {
	x.Emit(ssa.OpBarrier, ssa.Void, 0, nil)
	return x.Emit(ssa.OpFrameLoad, ssa.I32, words, nil, warpOf(x.Builder, x.Special(ssa.ThreadIndex)))
}

func (x *exchanger) laneBit(cond, lane *ssa.Value) *ssa.Value {
	return x.Op(ssa.OpShl, x.Op(ssa.OpSelect, cond, x.Int(ssa.I32, 1), x.Int(ssa.I32, 0)), lane)
}

// publish writes v where the other lanes can read it after the next barrier.
func (x *exchanger) publish(v *ssa.Value) (valueOf func(lane *ssa.Value) *ssa.Value) {
	array := x.kernel.newArray(v.Type)
	x.Emit(ssa.OpFrameStore, ssa.Void, array, nil, x.Special(ssa.ThreadIndex), v)
	return func(lane *ssa.Value) *ssa.Value {
		first := x.OpImm(ssa.OpAnd, x.Special(ssa.ThreadIndex), -ssa.WarpSize)
		return x.Emit(ssa.OpFrameLoad, v.Type, array, nil, x.Op(ssa.OpOr, first, x.OpImm(ssa.OpAnd, lane, ssa.WarpSize-1)))
	}
}

// combine returns the result of a collective from the values of its members.
func (x *exchanger) combine(v, members *ssa.Value, valueOf func(lane *ssa.Value) *ssa.Value) *ssa.Value {
	isMember := func(lane *ssa.Value) *ssa.Value {
		return x.OpImm(ssa.OpNe, x.OpImm(ssa.OpAnd, x.Op(ssa.OpShrU, members, lane), 1), 0)
	}
	if v.Op == ssa.OpShuffle {
		return x.Op(ssa.OpSelect, isMember(v.Args[2]), valueOf(v.Args[2]), x.Int(ssa.I32, 0))
	}
	total := &ssa.Variable{Type: ssa.I32, Name: v.Name}
	op := ssa.OpOr
	if v.Op == ssa.OpReduce {
		op = ssa.Op(v.Int)
	}
	x.Write(total, x.Func.Const(ssa.I32, op.Identity(ssa.I32)))
	x.Count("lane", x.Int(ssa.I32, ssa.WarpSize), x.Int(ssa.I32, 1), func(lane *ssa.Value) {
		part := valueOf(lane)
		if v.Op == ssa.OpMatch {
			part = x.laneBit(x.Op(ssa.OpEq, part, v.Args[1]), lane)
		}
		x.Write(total, x.Op(ssa.OpSelect, isMember(lane), x.Op(op, x.Read(total), part), x.Read(total)))
	})
	return x.Read(total)
}

func (x *exchanger) wordsSetBy(f *ssa.Func) (words []int64) {
	for v := range f.Values {
		if v.Op == ssa.OpFrameStore && slices.Contains(x.words, v.Int) {
			words = append(words, v.Int)
		}
	}
	return words
}

// clearWarpWords empties arrays that hold a set of lanes for each warp.
func (d *Driver) clearWarpWords(arrays []int64) {
	if len(arrays) == 0 {
		return
	}
	d.Count("thread", threadCount(d.Builder), d.Int(ssa.I32, ssa.WarpSize), func(thread *ssa.Value) {
		for _, words := range arrays {
			d.Emit(ssa.OpFrameStore, ssa.Void, words, nil, warpOf(d.Builder, thread), d.Int(ssa.I32, 0))
		}
	})
}

func warpOf(b *ssa.Builder, thread *ssa.Value) *ssa.Value {
	const warpBits = 5
	return b.OpImm(ssa.OpShrU, thread, warpBits)
}
