package widen

// This file turns an OpLocate into the host addresses of a group's lanes. It looks only in the
// window, and on any doubt gives no base, so that each access calls out for the full look-up.

import (
	"math"
	"math/bits"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// place is where the lanes of an access are in host memory. Every lane may be read, active or not.
type place struct {
	base  *ssa.Value
	shift int64 // added to base

	// Each lane adds either a constant, or an unsigned index times scale.
	offsets []int64
	index   []*ssa.Value
	scale   int64

	likely *int64 // the bytes from each lane to the next that an index is likely to give
	own    bool   // no other worker touches it, so an inactive lane may be written back unchanged
}

// shifted returns the place so many bytes on.
func (p place) shifted(bytes int64) *place {
	p.shift += bytes
	return &p
}

func (p *place) isUniform() bool {
	return p.index == nil && slices.Min(p.offsets) == slices.Max(p.offsets)
}

// locator holds the state of one look into a window.
type locator struct {
	*group
	span *ssa.Span
	miss *ssa.Block
}

// locate returns the place of the start of v's span. Its base is 0 on a miss.
func (g *group) locate(v *ssa.Value) *place {
	l := locator{group: g, span: v.Aux.(*ssa.Span), miss: g.NewBlock()}
	l.miss.Cold = true
	a := g.decompose(v.Args[0])
	var p *place
	if offsets := g.offsets(a); offsets != nil {
		p = l.patterned(a, offsets)
	} else if l.hasOneIndex(a) {
		p = l.indexed(a)
	} else {
		p = l.scattered(a.whole)
	}
	parts, after := append([]*ssa.Value{p.base}, p.index...), g.NewBlock()
	variables := make([]*ssa.Variable, len(parts))
	for i, part := range parts {
		variables[i] = &ssa.Variable{Type: part.Type}
		g.Write(variables[i], part)
	}
	g.Jump(after)
	g.Block = l.miss
	for _, x := range variables {
		g.Write(x, g.nothing(x.Type))
	}
	g.Continue(after)
	parts = g.readAll(variables)
	p.base = parts[0]
	copy(p.index, parts[1:])
	return p
}

// nothing returns what a variable holds on a path where it means nothing: zero, or any vector.
func (g *group) nothing(t ssa.Type) *ssa.Value {
	if t.IsVector() {
		return g.Func.Floating(ssa.OpUndef, t, 0, nil)
	}
	return g.Int(t, 0)
}

func (l *locator) require(cond *ssa.Value) { l.Unless(cond, l.miss) }

// The words of a window.
const (
	windowBase = iota
	windowExtent
	windowHost
)

func (l *locator) window(word int64) *ssa.Value {
	return l.peek(ssa.I64, ssa.ElemI64, l.framePointer(), l.windowOffset(l.span.Window)+word*wordSize)
}

func (l *locator) isAligned(x *ssa.Value) *ssa.Value {
	return l.OpImm(ssa.OpEq, l.OpImm(ssa.OpAnd, x, int64(l.span.Align-1)), 0)
}

// patterned checks the lowest and the highest lane, active or not.
func (l *locator) patterned(a address, offsets []int64) *place {
	low, high := slices.Min(offsets), slices.Max(offsets)
	lowest := l.sumOfParts(a, l.span.Start+low)
	for _, index := range a.indices {
		l.require(l.staysWhole(index))
		lowest = l.Op(ssa.OpAdd, lowest, index.extended(l.Builder, l.scalar(index.value)))
	}
	if !allAligned(offsets, l.span.Align) {
		l.require(l.Int(ssa.Pred, 0))
	}
	offset := l.Op(ssa.OpSub, lowest, l.window(windowBase))
	l.require(l.isAligned(lowest))
	l.require(l.Op(ssa.OpLtU, offset, l.window(windowExtent)))
	l.require(l.Op(ssa.OpLeU, l.OpImm(ssa.OpAdd, offset, high-low+int64(l.span.Size)), l.window(windowExtent)))
	return &place{base: l.Op(ssa.OpAdd, offset, l.window(windowHost)), shift: -low, offsets: offsets}
}

func allAligned(offsets []int64, align int) bool {
	return !slices.ContainsFunc(offsets, func(offset int64) bool { return offset%int64(align) != 0 })
}

// hasOneIndex reports whether a is a uniform base plus an index whose scale keeps it aligned.
func (l *locator) hasOneIndex(a address) bool {
	if a.opaque || len(a.indices) != 1 || slices.ContainsFunc(a.parts, func(t term) bool { return !l.isUniform(t.value) }) {
		return false
	}
	scale := a.indices[0].scale
	return scale > 0 && isNear(scale) && scale%int64(l.span.Align) == 0
}

// indexed finds the range of indices that the window holds, and checks the active lanes against that.
func (l *locator) indexed(a address) *place {
	const far = 1 << 60
	index := a.indices[0]
	start := l.sumOfParts(a, l.span.Start)
	offset := l.Op(ssa.OpSub, start, l.window(windowBase))
	l.require(l.isAligned(start))
	l.require(l.OpImm(ssa.OpLtU, l.OpImm(ssa.OpAdd, offset, far), 2*far))

	least, most := int64(0), int64(math.MaxUint32)
	if index.signed {
		least, most = math.MinInt32, math.MaxInt32
	}
	room := l.Op(ssa.OpSub, l.OpImm(ssa.OpAdd, l.window(windowExtent), -int64(l.span.Size)), offset)
	low := l.OpImm(ssa.OpMaxS, l.Op(ssa.OpSub, l.Int(ssa.I64, 0), l.floorDivide(offset, index.scale)), least)
	high := l.OpImm(ssa.OpMinS, l.floorDivide(room, index.scale), most)
	l.require(l.Op(ssa.OpLeS, low, high))

	lows := l.splat(l.Convert(ssa.OpTrunc, ssa.I32, low))
	above := l.each(l.vectors(index.value), func(_ int, x *ssa.Value) *ssa.Value { return l.Op(ssa.OpSub, x, lows) })
	clamped, inside := l.clamp(above, l.Convert(ssa.OpTrunc, ssa.I32, l.Op(ssa.OpSub, high, low)))
	l.require(l.holdsForActive(inside))
	base := l.Op(ssa.OpAdd, l.Op(ssa.OpAdd, offset, l.OpImm(ssa.OpMul, low, index.scale)), l.window(windowHost))
	return &place{base: base, index: clamped, scale: index.scale, likely: l.likelyBytes(index.value, index.scale)}
}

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
	room := l.OpImm(ssa.OpAdd, l.window(windowExtent), -int64(l.span.Size))
	l.require(l.Op(ssa.OpLeS, l.Int(ssa.I64, 0), room))
	l.require(l.isAligned(l.window(windowBase)))
	origin := l.splat(l.OpImm(ssa.OpAdd, l.window(windowBase), -l.span.Start))

	var indices, fits []*ssa.Value
	for _, x := range l.vectors(addresses) {
		offset := l.Op(ssa.OpSub, x, origin)
		fits = append(fits, l.OpImm(ssa.OpEq, l.OpImm(ssa.OpAnd, offset, ^(math.MaxUint32*align)), 0))
		indices = append(indices, l.Convert(ssa.OpTrunc, ssa.I32.Vector(x.Type.Lanes()), l.OpImm(ssa.OpShrU, offset, shift)))
	}
	last := l.OpImm(ssa.OpMinU, l.OpImm(ssa.OpShrU, room, shift), math.MaxUint32)
	clamped, inside := l.clamp(l.joined(indices), l.Convert(ssa.OpTrunc, ssa.I32, last))
	fits = l.joined(fits)
	l.require(l.holdsForActive(l.each(inside, func(i int, mask *ssa.Value) *ssa.Value { return l.Op(ssa.OpAnd, mask, fits[i]) })))
	return &place{base: l.window(windowHost), index: clamped, scale: align, likely: l.likelyBytes(addresses, 1)}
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

func (g *group) likelyBytes(index *ssa.Value, scale int64) *int64 {
	step, ok := g.likelyStep(index)
	if !ok {
		return nil
	}
	step *= scale
	return &step
}
