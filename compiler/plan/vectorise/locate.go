package vectorise

// This file turns an OpLocate into the host addresses of a group's lanes. It looks only in the
// window, and on any doubt says no, so that each access calls out for the full look-up.
// Sums are built with their most invariant parts first, so that those can be hoisted.

import (
	"math"
	"math/bits"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/plan/group"
	"github.com/ptxgo/ptxgo/compiler/plan/simd"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// locator looks into one window.
type locator struct {
	*widener
	span *ssa.Span

	start, extent, host *ssa.Value // the window's words
}

// locate returns the place of the start of v's span.
func (w *widener) locate(v *ssa.Value) *place {
	l := locator{widener: w, span: v.Aux.(*ssa.Span)}
	l.start, l.extent, l.host = w.window(l.span.Window)
	a := w.Decompose(v.Args[0])
	if offsets := w.Offsets(a); offsets != nil && ssa.AreAligned(offsets, l.span.Align) {
		var p *place
		if fixed, index, ok := l.soleIndex(a); ok {
			p = l.patternedIndex(fixed, index, offsets)
			if w.Lanes == 1 && index.Value.Op == ssa.OpLoad && (w.Of(v.Block) != nil || index.Value.Condition() != nil) && l.span.Start >= 0 {
				general := p
				p = l.naturalIndex(fixed, index)
				p.retry = func() *place { return general }
			}
		} else {
			p = l.patterned(a, offsets)
		}
		if !p.IsUniform() && w.mayOverhang(v) {
			p.retry = func() *place { return l.activeOnly(a, offsets) }
		}
		return p
	}
	if !w.mayOverhang(v) && w.Shape(a.Whole).Varying {
		if pieces := w.Pieces(a.Whole); pieces != nil && ssa.AreAligned(pieces.Offsets, l.span.Align) {
			return l.inPieces(a.Whole, pieces)
		}
	}
	if l.hasOneIndex(a) {
		if p := l.table(v, a); p != nil {
			return p
		}
		return l.indexed(a)
	}
	return l.scattered(a.Whole)
}

// mayOverhang reports whether the inactive lanes of a group may be past the end of the buffer in every block,
// and not just in the last, as when the first few threads copy a short table.
func (w *widener) mayOverhang(locate *ssa.Value) bool {
	if w.allActive() || movesWithBlock(locate) {
		return false
	}
	for b := w.Parent(locate.Block); b != nil; b = w.Parent(b) {
		if w.Diverges(b) && !movesWithBlock(b.Controls[0]) {
			return true
		}
	}
	return false
}

// movesWithBlock reports whether v is computed from the index of the block, as far as a short search shows.
func movesWithBlock(v *ssa.Value) bool {
	const budget = 256
	seen := map[*ssa.Value]bool{}
	var moves func(v *ssa.Value) bool
	moves = func(v *ssa.Value) bool {
		if seen[v] || len(seen) == budget {
			return false
		}
		seen[v] = true
		special := ssa.Special(v.Int)
		return v.Op == ssa.OpSpecial && special >= ssa.CtaidX && special <= ssa.CtaidZ || slices.ContainsFunc(v.Args, moves)
	}
	return moves(v)
}

// offsetOf returns how far lane 0's parts of a, plus extra, are into the window. With it comes
// the Pred that those of them that are fixed for the launch are aligned, and one for the rest.
func (l *locator) offsetOf(a group.Address, extra int64) (offset, fixedAligned, restAligned *ssa.Value) {
	fixed, rest := l.Int(ssa.I64, extra), l.Int(ssa.I64, 0)
	restAligned = l.Int(ssa.Pred, 1)
	var others []*ssa.Value
	for _, part := range a.Parts {
		x := part.From(l.Builder.Builder, l.scalar(part.Value))
		if group.IsLaunchConstant(part.Value) {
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

func (l *locator) keepsAlignment(t group.Term) bool {
	return l.Facts.Of(t.Value).Aligned(0, max(1, l.span.Align>>bits.TrailingZeros64(uint64(t.Scale))))
}

func (l *locator) isAligned(x *ssa.Value) *ssa.Value {
	return l.OpImm(ssa.OpEq, l.OpImm(ssa.OpAnd, x, int64(l.span.Align-1)), 0)
}

// starts returns the bound on the offset into the window of the lowest of some lanes, if the highest is so far above it.
func (l *locator) starts(above int64) *ssa.Value {
	return l.OpImm(ssa.OpMaxS, l.OpImm(ssa.OpAdd, l.extent, 1-above-int64(l.span.Size)), 0)
}

// patterned checks the lowest and the highest lane, active or not, with one compare.
func (l *locator) patterned(a group.Address, offsets []int64) *place {
	low, high := slices.Min(offsets), slices.Max(offsets)
	p := &place{}
	p.Shift, p.Offsets = -low, offsets
	for _, index := range a.Indices {
		p.valid = append(p.valid, l.staysWhole(index))
	}
	offset, fixedAligned, restAligned := l.offsetOf(l.Flattened(a), l.span.Start+low)
	starts := l.Op(ssa.OpSelect, fixedAligned, l.starts(high-low), l.Int(ssa.I64, 0))
	p.valid = append(p.valid, restAligned, l.Op(ssa.OpLtU, offset, starts))
	p.Base = l.Op(ssa.OpAdd, offset, l.host)
	return p
}

// activeOnly is patterned for the active lanes. If their addresses rise evenly, it is enough
// to check the first and the last, and the other lanes can stand in for the nearer of those.
func (l *locator) activeOnly(a group.Address, offsets []int64) *place {
	stride := offsets[1] - offsets[0]
	if stride <= 0 || !ssa.AreSpaced(offsets, stride) {
		return l.scattered(a.Whole)
	}
	p := &place{}
	for _, index := range a.Indices {
		p.valid = append(p.valid, l.staysWhole(index))
	}
	offset, fixedAligned, restAligned := l.offsetOf(l.Flattened(a), l.span.Start+offsets[0])
	starts := l.starts(0)
	first, last := l.LowestLane(l.mask), l.OpImm(ssa.OpXor, l.Op(ssa.OpLeadingZeros, l.mask), ssa.WarpSize-1)
	holds := func(lane *ssa.Value) *ssa.Value { return l.Op(ssa.OpLtU, l.Advance(offset, lane, stride), starts) }
	p.valid = append(p.valid, fixedAligned, restAligned, holds(first), holds(last))
	p.Base, p.Scale = l.Op(ssa.OpAdd, offset, l.host), stride
	p.Index = l.Each(ssa.OpMinU, l.Each(ssa.OpMaxU, l.Constants(ssa.I32, simd.Steps(1)), l.Splat(first)), l.Splat(last))
	return p
}

// soleIndex divides a into what is fixed for the launch and one index, if there is no more to it and the window is fixed too.
func (l *locator) soleIndex(a group.Address) (fixed group.Address, index group.Term, ok bool) {
	var others []group.Term
	for _, t := range slices.Concat(a.Parts, a.Indices) {
		if group.IsLaunchConstant(t.Value) {
			fixed.Parts = append(fixed.Parts, t)
		} else {
			others = append(others, t)
		}
	}
	if len(others) != 1 {
		return group.Address{}, group.Term{}, false
	}
	return fixed, others[0], l.isFixed(l.span.Window) && others[0].Value.Type == ssa.I32 && l.suits(others[0])
}

// suits reports whether an index's scale is positive and keeps the address aligned.
func (l *locator) suits(index group.Term) bool {
	return index.Scale > 0 && group.IsNear(index.Scale) && l.keepsAlignment(index)
}

// hasOneIndex reports whether a is a uniform base plus an index that suits.
func (l *locator) hasOneIndex(a group.Address) bool {
	return !a.Opaque && len(a.Indices) == 1 && l.suits(a.Indices[0]) &&
		!slices.ContainsFunc(a.Parts, func(t group.Term) bool { return !l.IsUniform(t.Value) })
}

// maxIndex leaves out the index after which a run of them would wrap.
const maxIndex = math.MaxUint32 - 1

// indexRange is the indices that a window holds.
type indexRange struct {
	first, count *ssa.Value // I32
	last         *ssa.Value // the I32 distance from the first to the last
	base         *ssa.Value // the host address that the first one gives

	isAny, aligned *ssa.Value // Preds: that last means something, and one that must hold too
}

// indices returns the values that index may have in the sum with a's parts. Each must leave room
// for lanes whose index is from below less to above more, without wrapping.
func (l *locator) indices(a group.Address, index group.Term, below, above int64) indexRange {
	if l.isFixed(l.span.Window) && a.HasFixedParts() {
		if r, ok := l.settledIndices(a, index, below, above); ok {
			return r
		}
	}
	const far = 1 << 60
	offset, fixedAligned, restAligned := l.offsetOf(a, l.span.Start)
	offset = l.OpImm(ssa.OpMaxS, l.OpImm(ssa.OpMinS, offset, far), -far)
	least, most := int64(0), int64(math.MaxUint32)
	if index.Op == ssa.OpSExt {
		least, most = math.MinInt32, math.MaxInt32
	}
	room := l.Op(ssa.OpSub, l.OpImm(ssa.OpAdd, l.extent, -int64(l.span.Size)), offset)
	low := l.OpImm(ssa.OpMaxS, l.Op(ssa.OpSub, l.Int(ssa.I64, 0), l.floorDivide(offset, index.Scale)), least)
	high := l.OpImm(ssa.OpMinS, l.floorDivide(room, index.Scale), most)
	low, high = l.OpImm(ssa.OpAdd, low, below), l.OpImm(ssa.OpAdd, high, -above)
	last := l.Op(ssa.OpSelect, fixedAligned, l.OpImm(ssa.OpMinS, l.Op(ssa.OpSub, high, low), maxIndex), l.Int(ssa.I64, -1))
	return indexRange{
		first:   l.Convert(ssa.OpTrunc, ssa.I32, low),
		count:   l.Convert(ssa.OpTrunc, ssa.I32, l.OpImm(ssa.OpMaxS, l.OpImm(ssa.OpAdd, last, 1), 0)),
		last:    l.Convert(ssa.OpTrunc, ssa.I32, last),
		base:    l.Op(ssa.OpAdd, l.Op(ssa.OpAdd, offset, l.OpImm(ssa.OpMul, low, index.Scale)), l.host),
		isAny:   l.isNatural(last),
		aligned: restAligned,
	}
}

// patternedIndex is patterned where Setup can find the range of lane 0's index, which leaves one 32-bit compare.
func (l *locator) patternedIndex(fixed group.Address, index group.Term, offsets []int64) *place {
	r := l.indices(fixed, index, -slices.Min(offsets)/index.Scale, slices.Max(offsets)/index.Scale)
	above := l.Op(ssa.OpSub, l.scalar(index.Value), r.first)
	p := &place{valid: []*ssa.Value{r.aligned, l.Op(ssa.OpLtU, above, r.count)}}
	p.Base, p.Offsets = l.Advance(r.base, above, index.Scale), offsets
	return p
}

// naturalIndex is patternedIndex for one lane whose index is not negative, as one from a table seldom is. It needs no subtraction.
func (l *locator) naturalIndex(fixed group.Address, index group.Term) *place {
	r, zero := l.indices(fixed, index, 0, 0), l.Int(ssa.I32, 0)
	skipped := l.Op(ssa.OpSub, zero, r.first)
	count := l.Op(ssa.OpSelect, l.Op(ssa.OpLtU, skipped, r.count), l.Op(ssa.OpSub, r.count, skipped), zero)
	p := &place{valid: []*ssa.Value{r.aligned, l.Op(ssa.OpLtU, l.scalar(index.Value), count)}}
	p.Base, p.Offsets = l.Advance(l.Advance(r.base, skipped, index.Scale), l.scalar(index.Value), index.Scale), []int64{0}
	return p
}

// indexed checks the indices of the active lanes against the range that the window holds.
func (l *locator) indexed(a group.Address) *place {
	index := a.Indices[0]
	r := l.indices(a, index, 0, 0)
	above := l.Each(ssa.OpSub, l.vectors(index.Value), l.Splat(r.first))
	clamped, inside := l.clamp(above, r.last)
	valid := []*ssa.Value{r.aligned, r.isAny, l.Cover(inside, l.mask)}
	p := &place{valid: valid}
	p.Base, p.Index, p.Scale = r.base, clamped, index.Scale
	if l.guessStep(p, index.Value, index.Scale, l.vectors(index.Value), inside); !p.Guessed && l.isStrided(a) {
		l.expect(&p.Place, index.Scale, l.vectors(index.Value), inside)
	}
	return p
}

// isStrided reports whether a span is one element of x[i*increment], where as in BLAS the increment is mostly 1.
func (l *locator) isStrided(a group.Address) bool {
	rises := func(x *ssa.Value) bool {
		step, ok := l.LikelyStep(x, l.Lanes)
		return ok && step == 1
	}
	index := a.Indices[0].Value
	return index.Op == ssa.OpMul && slices.ContainsFunc(index.Args, l.IsUniform) && slices.ContainsFunc(index.Args, rises) &&
		l.span.Size == l.span.Align && a.HasFixedParts()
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
	origin := l.Splat(l.OpImm(ssa.OpAdd, l.start, -l.span.Start))

	var indices, fits []*ssa.Value
	for _, x := range l.vectors(addresses) {
		offset := l.Op(ssa.OpSub, x, origin)
		fits = append(fits, l.OpImm(ssa.OpEq, l.OpImm(ssa.OpAnd, offset, ^(math.MaxUint32*align)), 0))
		indices = append(indices, l.Convert(ssa.OpTrunc, ssa.I32.Vector(x.Type.Lanes()), l.OpImm(ssa.OpShrU, offset, shift)))
	}
	last := l.OpImm(ssa.OpMinU, l.OpImm(ssa.OpShrU, room, shift), maxIndex)
	clamped, inside := l.clamp(l.Join(indices), l.Convert(ssa.OpTrunc, ssa.I32, last))
	inside = l.Zip(ssa.OpAnd, inside, l.Join(fits))
	valid := []*ssa.Value{l.isAligned(l.start), l.isNatural(room), l.Cover(inside, l.mask)}
	p := &place{valid: valid}
	p.Base, p.Index, p.Scale = l.host, clamped, align
	l.guessStep(p, addresses, 1, clamped, inside)
	return p
}

// clamp limits unsigned indices to last, which makes the inactive lanes safe, and says which it left alone.
func (w *widener) clamp(indices []*ssa.Value, last *ssa.Value) (clamped, inside []*ssa.Value) {
	clamped = w.Each(ssa.OpMinU, indices, w.Splat(last))
	return clamped, w.Zip(ssa.OpEq, indices, clamped)
}

// staysWhole returns the Pred that an index, which is not varying, does not wrap within the group.
func (l *locator) staysWhole(index group.Term) *ssa.Value {
	if l.NeverWraps(index.Value, index.Op == ssa.OpSExt) {
		return l.Bool(true)
	}
	return l.spansNoWrap(l.scalar(index.Value), index.Op, l.LaneOffsets(index.Value))
}

// spansNoWrap returns the Pred that an I32 plus each of offsets is in the range of an extension.
func (l *locator) spansNoWrap(first *ssa.Value, extension ssa.Op, offsets []int64) *ssa.Value {
	low, high := slices.Min(offsets), slices.Max(offsets)
	lowest, atMost, top := l.OpImm(ssa.OpAdd, first, low), ssa.OpLeU, int64(math.MaxUint32)
	if extension == ssa.OpSExt {
		atMost, top = ssa.OpLeS, math.MaxInt32
	}
	return l.OpImm(atMost, lowest, top-(high-low))
}
