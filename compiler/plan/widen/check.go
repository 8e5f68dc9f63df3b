package widen

import (
	"math/bits"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// check widens an OpCheck. It tries one scalar for the whole group, then the active lanes, and then asks Go.
func (g *group) check(v *ssa.Value) {
	span, address := v.Aux.(*ssa.Span), v.Args[0]
	size := g.spaceSize(span.Space)
	byLane := func() {
		g.rarely(g.Op(ssa.OpNot, g.lanesFit(address, span, size)), func() { g.probe(address, span) })
	}
	offsets := g.nearbyOffsets(address)
	if offsets == nil || !allAligned(offsets, span.Align) {
		byLane()
		return
	}
	if g.allActive() || g.isUniform(address) {
		byLane = func() { g.probe(address, span) }
	}
	low, high := slices.Min(offsets), slices.Max(offsets)
	lowest := g.OpImm(ssa.OpAdd, g.scalar(address), span.Start+low)
	fits := g.Op(ssa.OpLtU, g.misalignedHigh(lowest, span), g.startsThatFit(size, high-low+int64(span.Size), span))
	g.mostly(fits, func() {}, byLane)
}

func (g *group) lanesFit(address *ssa.Value, span *ssa.Span, size *ssa.Value) *ssa.Value {
	limit := g.splat(g.startsThatFit(size, int64(span.Size), span))
	return g.holdsForActive(g.each(g.vectors(address), func(_ int, x *ssa.Value) *ssa.Value {
		return g.Op(ssa.OpLtU, g.misalignedHigh(g.OpImm(ssa.OpAdd, x, span.Start), span), limit)
	}))
}

// misalignedHigh rotates the bits that misalign x to its top, so that one compare checks them too.
func (g *group) misalignedHigh(x *ssa.Value, span *ssa.Span) *ssa.Value {
	n := doubtfulBits(span)
	if n == 0 {
		return x
	}
	return g.Op(ssa.OpOr, g.OpImm(ssa.OpShrU, x, n), g.OpImm(ssa.OpShl, x, 32-n))
}

// startsThatFit returns the bound on misalignedHigh of the addresses from which extent bytes are inside size.
func (g *group) startsThatFit(size *ssa.Value, extent int64, span *ssa.Span) *ssa.Value {
	last := g.OpImm(ssa.OpShrS, g.OpImm(ssa.OpAdd, size, -extent), doubtfulBits(span))
	return g.OpImm(ssa.OpMaxS, g.OpImm(ssa.OpAdd, last, 1), 0)
}

func doubtfulBits(span *ssa.Span) int64 {
	if span.Aligned {
		return 0
	}
	return int64(bits.TrailingZeros(uint(span.Align)))
}

// probe has Go make the accesses that stand for a span, so that the right one takes the blame.
func (g *group) probe(address *ssa.Value, span *ssa.Span) {
	for _, probe := range span.Probes {
		g.Pos, g.scratchUsed = probe.Pos, 0
		e := g.newErrand()
		one := &ssa.Span{Space: span.Space, Size: probe.Size, Align: probe.Size, Probes: []ssa.Probe{{Size: probe.Size, Write: probe.Write}}}
		e.callee.Emit(ssa.OpCheck, ssa.Void, 0, one, e.callee.Op(ssa.OpAdd, e.operand(address), e.pass(g.Int(ssa.I32, probe.Offset))))
		e.send(nil)
	}
}
