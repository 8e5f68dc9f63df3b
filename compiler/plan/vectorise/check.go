package vectorise

import (
	"math/bits"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/plan/simd"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// check widens an OpCheck. It tries one scalar for the whole group, then the active lanes, and then asks Go.
func (w *widener) check(v *ssa.Value) {
	span, address := v.Aux.(*ssa.Span), v.Args[0]
	size := w.spaceSize(span.Space)
	byLane := func() {
		w.Rarely(w.Op(ssa.OpNot, w.lanesFit(address, span, size)), func() { w.probe(address, span) })
	}
	offsets := w.nearbyOffsets(address)
	if offsets == nil || !ssa.AreAligned(offsets, span.Align) {
		byLane()
		return
	}
	if w.allActive() || w.IsUniform(address) {
		byLane = func() { w.probe(address, span) }
	}
	low, high := slices.Min(offsets), slices.Max(offsets)
	lowest := w.OpImm(ssa.OpAdd, w.scalar(address), span.Start+low)
	fits := w.Op(ssa.OpLtU, w.misalignedHigh(lowest, span), w.startsThatFit(size, high-low+int64(span.Size), span))
	w.Mostly(func() {}, byLane, fits)
}

func (w *widener) lanesFit(address *ssa.Value, span *ssa.Span, size *ssa.Value) *ssa.Value {
	limit := w.Splat(w.startsThatFit(size, int64(span.Size), span))
	return w.Cover(simd.Map(w.vectors(address), func(_ int, x *ssa.Value) *ssa.Value {
		return w.Op(ssa.OpLtU, w.misalignedHigh(w.OpImm(ssa.OpAdd, x, span.Start), span), limit)
	}), w.mask)
}

// misalignedHigh rotates the bits that misalign x to its top, so that one compare checks them too.
func (w *widener) misalignedHigh(x *ssa.Value, span *ssa.Span) *ssa.Value {
	n := doubtfulBits(span)
	if n == 0 {
		return x
	}
	return w.Op(ssa.OpOr, w.OpImm(ssa.OpShrU, x, n), w.OpImm(ssa.OpShl, x, 32-n))
}

// startsThatFit returns the bound on misalignedHigh of the addresses from which extent bytes are inside size.
func (w *widener) startsThatFit(size *ssa.Value, extent int64, span *ssa.Span) *ssa.Value {
	last := w.OpImm(ssa.OpShrS, w.OpImm(ssa.OpAdd, size, -extent), doubtfulBits(span))
	return w.OpImm(ssa.OpMaxS, w.OpImm(ssa.OpAdd, last, 1), 0)
}

func doubtfulBits(span *ssa.Span) int64 {
	if span.Aligned {
		return 0
	}
	return int64(bits.TrailingZeros(uint(span.Align)))
}
