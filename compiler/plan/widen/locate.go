package widen

// This file turns an OpLocate into the host addresses of a group's lanes. It looks only in the
// window, and on any doubt says no, so that each access calls out for the full look-up.
// Sums are built with their most invariant parts first, so that those can be hoisted.

import (
	"math"
	"math/bits"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// place is where the lanes of an access are in host memory.
type place struct {
	valid []*ssa.Value // the Preds that must hold for the rest to mean anything
	base  *ssa.Value
	shift int64 // added to base

	// Each lane adds either a constant, or an unsigned index times scale.
	offsets []int64
	index   []*ssa.Value
	scale   int64

	// byLane returns the same place with only its active lanes checked. It is nil unless that is often needed.
	byLane func() *place

	// tame returns an index that keeps inactive lanes readable too. It is nil if they already are.
	tame func() []*ssa.Value

	guess *regularity // nil unless the index is likely to need no gather
	fresh bool        // the phase stores there too, and a wide load would wait for narrower stores to retire
	whole bool        // each lane's row must move in one piece
	own   bool        // no other worker touches it, so an inactive lane may be written back unchanged
}

// shifted returns the place so many bytes on.
func (p place) shifted(bytes int64) *place {
	p.shift += bytes
	return &p
}

func (p *place) isUniform() bool {
	return p.index == nil && slices.Min(p.offsets) == slices.Max(p.offsets)
}

// locator looks into one window.
type locator struct {
	*group
	span *ssa.Span

	start, extent, host *ssa.Value // the window's words
}

// locate returns the place of the start of v's span.
func (g *group) locate(v *ssa.Value) *place {
	l := locator{group: g, span: v.Aux.(*ssa.Span)}
	l.start, l.extent, l.host = g.window(l.span.Window)
	a := g.decompose(v.Args[0])
	if offsets := g.offsets(a); offsets != nil && allAligned(offsets, l.span.Align) {
		var p *place
		if fixed, index, ok := l.soleIndex(a); ok {
			p = l.patternedIndex(fixed, index, offsets)
		} else {
			p = l.patterned(a, offsets)
		}
		if !p.isUniform() && g.mayOverhang(v) {
			p.byLane = func() *place { return l.scattered(a.whole) }
		}
		return p
	}
	if l.hasOneIndex(a) {
		return l.indexed(a)
	}
	return l.scattered(a.whole)
}

// mayOverhang reports whether the inactive lanes of a group may be past the end of the buffer in every block,
// and not just in the last, as when the first few threads copy a short table.
func (g *group) mayOverhang(locate *ssa.Value) bool {
	if g.allActive() || sourcesOf(locate).ctaids != [3]bool{} {
		return false
	}
	for b := g.Parent(locate.Block); b != nil; b = g.Parent(b) {
		if g.Diverges(b) && sourcesOf(b.Controls[0]).ctaids == [3]bool{} {
			return true
		}
	}
	return false
}

func (w *widener) isFixed(window int) bool { return w.Windows.Origins[window-w.Windows.First].Fixed }

// window returns the device address, the size and the host address of a window's buffer.
func (w *widener) window(number int) (start, extent, host *ssa.Value) {
	word := func(i int64) *ssa.Value {
		offset := w.windowOffset(number) + i*wordSize
		if w.isFixed(number) {
			return w.Func.Floating(ssa.OpSetting, ssa.I64, offset, nil)
		}
		return w.peek(ssa.I64, ssa.ElemI64, w.framePointer(), offset)
	}
	return word(0), word(1), word(2)
}

// offsetOf returns how far lane 0's parts of a, plus extra, are into the window. With it comes
// the Pred that those of them that are fixed for the launch are aligned, and one for the rest.
func (l *locator) offsetOf(a address, extra int64) (offset, fixedAligned, restAligned *ssa.Value) {
	fixed, rest := l.Int(ssa.I64, extra), l.Int(ssa.I64, 0)
	restAligned = l.Int(ssa.Pred, 1)
	var others []*ssa.Value
	for _, part := range a.parts {
		x := part.from(l.Builder, l.scalar(part.value))
		if isLaunchConstant(part.value) {
			fixed = l.Op(ssa.OpAdd, x, fixed)
			continue
		}
		others = append(others, x)
		if !l.keepsAlignment(part) {
			rest = l.Op(ssa.OpAdd, rest, x)
		}
	}
	offset, fixedAligned = l.Op(ssa.OpSub, fixed, l.start), l.isAligned(fixed)
	if !rest.IsConst(0) {
		fixedAligned, restAligned = restAligned, l.isAligned(l.Op(ssa.OpAdd, rest, fixed))
	}
	for _, x := range others {
		offset = l.Op(ssa.OpAdd, offset, x)
	}
	return offset, fixedAligned, restAligned
}

func (l *locator) keepsAlignment(t term) bool {
	return l.Ranges.Aligned(t.value, 0, max(1, l.span.Align>>bits.TrailingZeros64(uint64(t.scale))))
}

func (l *locator) isAligned(x *ssa.Value) *ssa.Value {
	return l.OpImm(ssa.OpEq, l.OpImm(ssa.OpAnd, x, int64(l.span.Align-1)), 0)
}

// patterned checks the lowest and the highest lane, active or not, with one compare.
func (l *locator) patterned(a address, offsets []int64) *place {
	low, high := slices.Min(offsets), slices.Max(offsets)
	p := &place{shift: -low, offsets: offsets}
	for _, index := range a.indices {
		p.valid = append(p.valid, l.staysWhole(index))
	}
	offset, fixedAligned, restAligned := l.offsetOf(l.flattened(a), l.span.Start+low)
	starts := l.OpImm(ssa.OpMaxS, l.OpImm(ssa.OpAdd, l.extent, 1-(high-low+int64(l.span.Size))), 0)
	starts = l.Op(ssa.OpSelect, fixedAligned, starts, l.Int(ssa.I64, 0))
	p.valid = append(p.valid, restAligned, l.Op(ssa.OpLtU, offset, starts))
	p.base = l.Op(ssa.OpAdd, offset, l.host)
	return p
}

func allAligned(offsets []int64, align int) bool {
	return !slices.ContainsFunc(offsets, func(offset int64) bool { return offset%int64(align) != 0 })
}

// soleIndex divides a into what is fixed for the launch and one index, if there is no more to it and the window is fixed too.
func (l *locator) soleIndex(a address) (fixed address, index term, ok bool) {
	var others []term
	for _, t := range slices.Concat(a.parts, a.indices) {
		if isLaunchConstant(t.value) {
			fixed.parts = append(fixed.parts, t)
		} else {
			others = append(others, t)
		}
	}
	if len(others) != 1 {
		return address{}, term{}, false
	}
	return fixed, others[0], l.isFixed(l.span.Window) && others[0].value.Type == ssa.I32 && l.suits(others[0])
}

// suits reports whether an index's scale is positive and keeps the address aligned.
func (l *locator) suits(index term) bool {
	return index.scale > 0 && isNear(index.scale) && index.scale%int64(l.span.Align) == 0
}

// hasOneIndex reports whether a is a uniform base plus an index that suits.
func (l *locator) hasOneIndex(a address) bool {
	return !a.opaque && len(a.indices) == 1 && l.suits(a.indices[0]) &&
		!slices.ContainsFunc(a.parts, func(t term) bool { return !l.isUniform(t.value) })
}

// maxIndex leaves out the index after which a run of them would wrap.
const maxIndex = math.MaxUint32 - 1

// indexRange is the indices that a window holds.
type indexRange struct {
	low     *ssa.Value // the I32 first one
	last    *ssa.Value // the I64 distance from there to the last one; negative if there is none
	base    *ssa.Value // the host address that the first one gives
	aligned *ssa.Value // a Pred that must hold too
}

// indices returns the values that index may have in the sum with a's parts. Each must leave room
// for lanes whose index is from below less to above more, without wrapping.
func (l *locator) indices(a address, index term, below, above int64) indexRange {
	const far = 1 << 60
	offset, fixedAligned, restAligned := l.offsetOf(a, l.span.Start)
	offset = l.OpImm(ssa.OpMaxS, l.OpImm(ssa.OpMinS, offset, far), -far)
	least, most := int64(0), int64(math.MaxUint32)
	if index.op == ssa.OpSExt {
		least, most = math.MinInt32, math.MaxInt32
	}
	room := l.Op(ssa.OpSub, l.OpImm(ssa.OpAdd, l.extent, -int64(l.span.Size)), offset)
	low := l.OpImm(ssa.OpMaxS, l.Op(ssa.OpSub, l.Int(ssa.I64, 0), l.floorDivide(offset, index.scale)), least)
	high := l.OpImm(ssa.OpMinS, l.floorDivide(room, index.scale), most)
	if l.countsFromZero(a, index, below) {
		fixedAligned, low = l.Op(ssa.OpAnd, fixedAligned, l.OpImm(ssa.OpLeS, low, 0)), l.Int(ssa.I64, 0)
	}
	low, high = l.OpImm(ssa.OpAdd, low, below), l.OpImm(ssa.OpAdd, high, -above)
	return indexRange{
		low:     l.Convert(ssa.OpTrunc, ssa.I32, low),
		last:    l.Op(ssa.OpSelect, fixedAligned, l.OpImm(ssa.OpMinS, l.Op(ssa.OpSub, high, low), maxIndex), l.Int(ssa.I64, -1)),
		base:    l.Op(ssa.OpAdd, l.Op(ssa.OpAdd, offset, l.OpImm(ssa.OpMul, low, index.scale)), l.host),
		aligned: restAligned,
	}
}

// countsFromZero reports whether it is fair to leave negative indices to the full look-up, which saves a subtraction.
// They need a pointer into the middle of a buffer, and an index that comes from a table seldom has one.
func (l *locator) countsFromZero(a address, index term, below int64) bool {
	return len(a.parts) == 1 && analysis.IsLaunchPointer(a.parts[0].value) && l.span.Start >= 0 && below == 0 && index.value.Op == ssa.OpLoad
}

// patternedIndex is patterned where Setup can find the range of lane 0's index, which leaves one 32-bit compare.
func (l *locator) patternedIndex(fixed address, index term, offsets []int64) *place {
	r := l.indices(fixed, index, -slices.Min(offsets)/index.scale, slices.Max(offsets)/index.scale)
	count := l.OpImm(ssa.OpMaxS, l.OpImm(ssa.OpAdd, r.last, 1), 0)
	above := l.Op(ssa.OpSub, l.scalar(index.value), r.low)
	return &place{
		valid: []*ssa.Value{r.aligned, l.Op(ssa.OpLtU, above, l.Convert(ssa.OpTrunc, ssa.I32, count))},
		base:  l.Op(ssa.OpAdd, r.base, l.scaled(above, index.scale)), offsets: offsets,
	}
}

// indexed checks the indices of the active lanes against the range that the window holds.
func (l *locator) indexed(a address) *place {
	index := a.indices[0]
	r := l.indices(a, index, 0, 0)
	lows := l.splat(r.low)
	above := l.each(l.vectors(index.value), func(_ int, x *ssa.Value) *ssa.Value { return l.Op(ssa.OpSub, x, lows) })
	clamped, inside := l.clamp(above, l.Convert(ssa.OpTrunc, ssa.I32, r.last))
	valid := []*ssa.Value{r.aligned, l.isNatural(r.last), l.holdsForActive(inside)}
	p := &place{valid: valid, base: r.base, index: clamped, scale: index.scale}
	l.guessRegularity(p, index.value, index.scale, l.vectors(index.value), inside)
	return p
}

func (l *locator) isNatural(x *ssa.Value) *ssa.Value { return l.Op(ssa.OpLeS, l.Int(x.Type, 0), x) }

// floorDivide rounds down, where x is far from the limits of I64.
func (l *locator) floorDivide(x *ssa.Value, divisor int64) *ssa.Value {
	if divisor&(divisor-1) == 0 {
		return l.OpImm(ssa.OpShrS, x, int64(bits.TrailingZeros64(uint64(divisor))))
	}
	sign := l.OpImm(ssa.OpShrS, x, 63)
	return l.Op(ssa.OpXor, l.OpImm(ssa.OpDivU, l.Op(ssa.OpXor, x, sign), divisor), sign)
}

// scattered checks whole 64-bit addresses, and makes indices of them.
func (l *locator) scattered(addresses *ssa.Value) *place {
	align := int64(l.span.Align)
	shift := int64(bits.TrailingZeros64(uint64(align)))
	room := l.OpImm(ssa.OpAdd, l.extent, -int64(l.span.Size))
	origin := l.splat(l.OpImm(ssa.OpAdd, l.start, -l.span.Start))

	var indices, fits []*ssa.Value
	for _, x := range l.vectors(addresses) {
		offset := l.Op(ssa.OpSub, x, origin)
		fits = append(fits, l.OpImm(ssa.OpEq, l.OpImm(ssa.OpAnd, offset, ^(math.MaxUint32*align)), 0))
		indices = append(indices, l.Convert(ssa.OpTrunc, ssa.I32.Vector(x.Type.Lanes()), l.OpImm(ssa.OpShrU, offset, shift)))
	}
	last := l.OpImm(ssa.OpMinU, l.OpImm(ssa.OpShrU, room, shift), maxIndex)
	clamped, inside := l.clamp(l.joined(indices), l.Convert(ssa.OpTrunc, ssa.I32, last))
	fits = l.joined(fits)
	inside = l.each(inside, func(i int, mask *ssa.Value) *ssa.Value { return l.Op(ssa.OpAnd, mask, fits[i]) })
	valid := []*ssa.Value{l.isAligned(l.start), l.isNatural(room), l.holdsForActive(inside)}
	p := &place{valid: valid, base: l.host, index: clamped, scale: align}
	l.guessRegularity(p, addresses, 1, clamped, inside)
	return p
}

// clamp limits unsigned indices to last, which makes the inactive lanes safe, and says which it left alone.
func (g *group) clamp(indices []*ssa.Value, last *ssa.Value) (clamped, inside []*ssa.Value) {
	lasts := g.splat(last)
	clamped = g.each(indices, func(_ int, x *ssa.Value) *ssa.Value { return g.Op(ssa.OpMinU, x, lasts) })
	return clamped, g.each(indices, func(i int, x *ssa.Value) *ssa.Value { return g.Op(ssa.OpEq, x, clamped[i]) })
}

// holdsForActive returns the Pred that masks hold every active lane.
func (g *group) holdsForActive(masks []*ssa.Value) *ssa.Value {
	if !g.allActive() {
		return g.isEmpty(g.without(g.mask, g.maskBits(masks)))
	}
	all := masks[0]
	for _, mask := range masks[1:] {
		all = g.Op(ssa.OpAnd, all, mask)
	}
	return g.holdsForAll(all)
}

func (g *group) holdsForAll(mask *ssa.Value) *ssa.Value {
	return g.OpImm(ssa.OpEq, g.maskBits([]*ssa.Value{mask}), 1<<mask.Type.Lanes()-1)
}
