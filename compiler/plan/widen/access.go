package widen

import (
	"math"
	"math/bits"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// access widens a load, a store or an atomic.
func (g *group) access(v *ssa.Value) wide {
	if g.frame.local != nil && v.Access().Space == ssa.Local {
		return g.interleavedAccess(v)
	}
	p := g.placeOf(v)
	if p == nil {
		return g.results(v, g.lookUp(v))
	}
	b := g.bundleOf(v, p)
	if v != b.leader {
		return g.wides[v.ID]
	}
	p = p.shifted(b.members[0].Int - v.Int)
	var results [][]*ssa.Value
	if v.Access().Proven {
		results = g.touch(b, p)
	} else {
		var joined joinedResults
		g.mostlyAll(p.valid, func() { joined.write(g, v, g.touch(b, p)) }, func() {
			for _, member := range b.members {
				results = append(results, g.lookUp(member)...)
			}
			joined.write(g, v, results)
		})
		results = joined.read(g)
	}
	if len(b.members) == 1 {
		return g.results(v, results)
	}
	for i := range results {
		g.wides[b.members[i].ID] = g.results(b.members[i], results[i:i+1])
	}
	return g.wides[v.ID]
}

// placeOf returns where v's lanes are, or nil if that is for Go to find out.
func (g *group) placeOf(v *ssa.Value) *place {
	switch {
	case v.Op == ssa.OpAtomic && !isNative(v.Access()):
		return nil
	case v.Access().Proven:
		return g.provenPlace(v)
	case v.Args[0].Op == ssa.OpLocate:
		return g.of(v.Args[0]).place.shifted(v.Int - v.Args[0].Aux.(*ssa.Span).Start)
	}
	return nil
}

// touch does the accesses of b, at a place that is known to be valid.
func (g *group) touch(b *bundle, p *place) (results [][]*ssa.Value) {
	v, access := b.leader, b.leader.Access()
	switch {
	case v.Op == ssa.OpAtomic:
		return g.atomic(v, p)
	case v.Op == ssa.OpLoad && b.isRow:
		return g.load(p, access.Elem, access.Count*len(b.members))
	case v.Op == ssa.OpLoad:
		for _, member := range b.members {
			g.scratchUsed = 0
			results = append(results, g.load(p.shifted(member.Int-b.members[0].Int), access.Elem, 1)...)
		}
		return results
	}
	var elements []*ssa.Value
	for _, member := range b.members {
		elements = append(elements, member.Args[1:]...)
	}
	g.store(p, access.Elem, elements)
	return nil
}

// lookUp leaves an access to Go, which finds each lane's buffer or faults, and refills the window.
func (g *group) lookUp(v *ssa.Value) [][]*ssa.Value {
	g.Pos, g.scratchUsed = v.Pos, 0
	e := g.newErrand()
	var address *ssa.Value
	if v.Access().Space.IsWindowed() {
		address = e.callee.Op(ssa.OpAdd, e.operand(v.Address()), e.pass(g.Int(ssa.I32, v.Int)))
	} else {
		address = e.address(g.decompose(v.Address()), v.Int)
	}
	access := *v.Access()
	access.Proven, access.ReadOnly = false, false
	operands := g.each(v.Args[1:], func(_ int, arg *ssa.Value) *ssa.Value { return e.operand(arg) })
	outputs := e.perform(&ssa.Value{Op: v.Op, Type: v.Type, Aux: &access}, append([]*ssa.Value{address}, operands...))

	last := &ssa.Variable{Type: address.Type, Name: "address"}
	e.callee.Write(last, address)
	e.send(func() {
		if span, located := v.Args[0].Aux.(*ssa.Span); located && !g.isFixed(span.Window) {
			window := e.pass(g.Int(ssa.I32, g.windowOffset(span.Window)))
			e.callee.Intrinsic(fillWindow, e.callee.Read(last), window, e.callee.Int(ssa.Pred, bit(span.Write)))
		}
	})
	results := make([][]*ssa.Value, len(outputs))
	for i, output := range outputs {
		results[i] = g.collect(output, g.Shape(v))
		if access.Elem == ssa.ElemU8 { // so that it is plainly a byte on both paths
			results[i] = g.each(results[i], func(_ int, x *ssa.Value) *ssa.Value { return g.OpImm(ssa.OpAnd, x, math.MaxUint8) })
		}
	}
	return results
}

// joinedResults carries the results of an access from its two paths to where they meet.
type joinedResults [][]*ssa.Variable

func (r *joinedResults) write(g *group, v *ssa.Value, results [][]*ssa.Value) {
	if v.Op == ssa.OpAtomic && g.uses[v.ID] == 0 {
		return
	}
	for i, parts := range results {
		if g.Shape(v).Varying && !parts[0].Type.IsVector() {
			parts = g.splats(parts[0])
		}
		if i == len(*r) {
			*r = append(*r, nil)
			for _, part := range parts {
				(*r)[i] = append((*r)[i], &ssa.Variable{Type: part.Type, Name: v.Name})
			}
		}
		for j, part := range parts {
			g.Write((*r)[i][j], part)
		}
	}
}

func (r joinedResults) read(g *group) (results [][]*ssa.Value) {
	for _, variables := range r {
		results = append(results, g.readAll(variables))
	}
	return results
}

// provenPlace returns the place of an access whose active lanes are known to be inside its space.
func (g *group) provenPlace(v *ssa.Value) *place {
	address, space := v.Args[0], v.Access().Space
	p := g.spaceStart(space)
	if offsets := g.nearbyOffsets(address); offsets != nil && (space != ssa.Local || g.Lanes == 1) {
		p.base = g.Op(ssa.OpAdd, p.base, g.Convert(ssa.OpSExt, ssa.I64, g.scalar(address)))
		p.shift, p.offsets = p.shift+v.Int, offsets
		return p
	}
	p.index = g.each(g.vectors(address), func(_ int, x *ssa.Value) *ssa.Value { return g.OpImm(ssa.OpAdd, x, v.Int) })
	p.scale = 1
	if space == ssa.Local {
		stride := g.splat(g.Special(ssa.LocalStride))
		for i, lanes := range g.constants(ssa.I32, strided(g.Lanes, 1).Offset) {
			p.index[i] = g.Op(ssa.OpAdd, p.index[i], g.Op(ssa.OpMul, lanes, stride))
		}
		p.tame = func() []*ssa.Value { return g.blend(g.mask, p.index, g.splats(g.Int(ssa.I32, 0))) }
		return p
	}
	g.guessRegularity(p, address, 1, p.index, nil)
	g.tameBy(p, g.spaceSize(space))
	return p
}

// tameBy says that an inactive lane of p can be read if its index is at most limit.
func (g *group) tameBy(p *place, limit *ssa.Value) {
	if !g.allActive() {
		p.tame = func() []*ssa.Value {
			clamped, _ := g.clamp(p.index, limit)
			return clamped
		}
	}
}

func (g *group) spaceSize(space ssa.Space) *ssa.Value {
	if space == ssa.Shared {
		return g.Special(ssa.SharedSize)
	}
	return g.Int(ssa.I32, int64(g.Bounds.Of(space)))
}

func (g *group) spaceStart(space ssa.Space) *place {
	switch space {
	case ssa.Shared:
		return &place{base: g.framePointer(), shift: int64(g.plan.Frame), own: true}
	case ssa.Local:
		thread := g.Op(ssa.OpMul, g.Convert(ssa.OpZExt, ssa.I64, g.Index), g.Convert(ssa.OpZExt, ssa.I64, g.Special(ssa.LocalStride)))
		return &place{base: g.Op(ssa.OpAdd, g.Special(ssa.HostLocal), thread), own: true}
	case ssa.Constant:
		return &place{base: g.Special(ssa.HostConstant)}
	}
	return &place{base: g.Special(ssa.HostParameter)}
}

// nearbyOffsets returns the pattern of a 32-bit address, unless an inactive lane could then be beyond the slack.
func (g *group) nearbyOffsets(address *ssa.Value) []int64 {
	shape := g.Shape(address)
	if shape.Varying {
		return nil
	}
	const widestAccess = 64
	offsets := signedOffsets(shape, ssa.I32, g.Lanes)
	extent := slices.Max(offsets) - slices.Min(offsets)
	if extent > slack-widestAccess && (!g.allActive() || !isNear(extent)) {
		return nil
	}
	return offsets
}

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

// mostlyAll builds "if all of conds { usual } else { rare }".
func (w *widener) mostlyAll(conds []*ssa.Value, usual, rare func()) {
	away, after := w.NewBlock(), w.NewBlock()
	for _, cond := range conds {
		w.Unless(cond, away)
	}
	usual()
	w.Jump(after)
	w.Block, away.Cold = away, true
	rare()
	w.Continue(after)
}
