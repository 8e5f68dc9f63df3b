package vectorise

// A loop that copies one tile after another to shared memory waits for each, since its rows are too many and too far apart for a
// processor to follow. How far the next tile lies is seldom plain from the code. So each group remembers where its first lane
// last was, and asks for what lies as far ahead again.

import (
	"github.com/ptxgo/ptxgo/compiler/plan/split"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// leastStridingLanes is the narrowest group that has a place to remember.
const leastStridingLanes = 8

// layOutStrides reserves an array for each access that strides, with the low half of an address for each group.
func (z *vectoriser) layOutStrides(reserve func(size int) int) {
	z.frame.lastAddresses = map[*ssa.Access]int64{}
	for _, phase := range z.version.Kernel.Leaves() {
		for v := range phase.Func.Values {
			if access := v.Access(); access != nil && access.Strides {
				z.frame.lastAddresses[access] = int64(reserve(ssa.MaxBlockThreads / leastStridingLanes * ssa.I32.Size()))
			}
		}
	}
}

// canStride reports whether the access v, at p, has an array to remember in, and rows that lie apart by more than a constant.
func (w *widener) canStride(v *ssa.Value, p *place) bool {
	_, hasArray := w.frame.lastAddresses[v.Access()]
	return hasArray && w.Lanes >= leastStridingLanes && (p.Index != nil || len(p.Later) > 0)
}

// prefetchNextTile asks for what the access v is likely to touch on the next trip of its loop.
func (w *widener) prefetchNextTile(v *ssa.Value, p *place) {
	first := p.Base
	if p.Index != nil {
		first = w.Advance(first, w.Lane(p.Index, 0), p.Scale)
	}
	array, slot := w.frame.lastAddresses[v.Access()], w.frameElement(w.OpImm(ssa.OpDivU, w.Index, int64(w.Lanes)), ssa.I32)
	here := w.Convert(ssa.OpTrunc, ssa.I32, first)
	step := w.Convert(ssa.OpSExt, ssa.I64, w.Op(ssa.OpSub, here, w.Load(ssa.I32, ssa.ElemI32, slot, array)))
	w.Store(ssa.ElemI32, slot, array, here)
	ask := func(base *ssa.Value, offset int64) { w.Emit(ssa.OpPrefetch, ssa.Void, offset, ssa.Distant{}, base) }
	if p.Index == nil {
		w.eachNewLine(v.Args[0], p, func(base *ssa.Value, offset int64) { ask(w.Op(ssa.OpAdd, base, step), offset) })
		return
	}
	next := w.Op(ssa.OpAdd, p.Base, step)
	for lane := 0; lane < w.Lanes; lane += split.CacheLine / v.Access().Size() { // neighbours mostly share a line
		ask(w.Advance(next, w.Lane(p.Index, lane), p.Scale), p.Shift)
	}
}
