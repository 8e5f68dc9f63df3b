package widen

import (
	"math"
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
	var results [][]*ssa.Value
	if p = p.shifted(b.members[0].Int - v.Int); v.Access().Proven {
		results = g.touch(b, p)
	} else {
		results = g.attempt(b, p)
	}
	if len(b.members) == 1 {
		return g.results(v, results)
	}
	for i := range results {
		g.wides[b.members[i].ID] = g.results(b.members[i], results[i:i+1])
	}
	return g.wides[v.ID]
}

// attempt does the accesses of b at p if that is valid, and otherwise in the next best way.
func (g *group) attempt(b *bundle, p *place) [][]*ssa.Value {
	var joined joinedResults
	otherwise := func() {
		var results [][]*ssa.Value
		if p.byLane != nil {
			span := b.leader.Args[0].Aux.(*ssa.Span)
			results = g.attempt(b, p.byLane().shifted(b.members[0].Int-span.Start))
		} else {
			for _, member := range b.members {
				results = append(results, g.lookUp(member)...)
			}
		}
		joined.write(g, b.leader, results)
	}
	g.mostlyAll(p.valid, func() { joined.write(g, b.leader, g.touch(b, p)) }, func() { g.ifAnyLane(otherwise) })
	return joined.read(g)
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
	p.fresh, p.whole = g.written[v.Address()], access.Whole
	switch {
	case v.Op == ssa.OpAtomic:
		return g.atomic(v, p)
	case v.Op == ssa.OpLoad && b.isRow:
		results = g.load(p, access.Elem, access.Count*len(b.members))
		if access.IsOrdered() && !p.own { // it may be the flag that says that later loads have something to read
			g.Emit(ssa.OpFence, ssa.Void, 0, access.Ordering)
		}
		return results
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
	operands := e.operands(v.Args[1:])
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
		} else if !parts[0].Type.IsVector() && g.Lanes > 1 { // a load can broadcast for nothing, but not through a phi
			parts = []*ssa.Value{parts[0], g.splat(parts[0])}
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
