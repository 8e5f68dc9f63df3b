package vectorise

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/plan/group"
	"github.com/ptxgo/ptxgo/compiler/plan/simd"
	"github.com/ptxgo/ptxgo/compiler/plan/split"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// place is where the lanes of an access are in host memory, if some conditions hold.
type place struct {
	simd.Place
	valid []*ssa.Value // those Preds

	// retry returns the same place with a slower check that passes more often. It is nil unless that may be much needed.
	retry func() *place

	// clamped returns an index that keeps inactive lanes readable too. It is nil if they already are.
	clamped func() []*ssa.Value

	// addresses emits the device addresses of the lanes, which the usual path does without. It is nil unless there are pieces.
	addresses func() []*ssa.Value
}

// shifted returns the place so many bytes on.
func (p place) shifted(bytes int64) *place {
	p.Shift += bytes
	return &p
}

// access widens a load, a store or an atomic.
func (w *widener) access(v *ssa.Value) wide {
	if w.frame.local != nil && v.Access().Space == ssa.Local {
		return w.interleavedAccess(v)
	}
	p := w.placeOf(v)
	if p == nil {
		w.Remark(ssa.CallsOut)
		return w.results(v, w.lookUp(v))
	}
	b := w.bundleOf(v, p)
	if v != b.leader {
		return w.wides[v.ID]
	}
	var results [][]*ssa.Value
	if p = p.shifted(b.start - v.Int); v.Access().Proven {
		results = w.touchAll(b, p)
	} else {
		results = w.attempt(b, p)
	}
	if b.isPacked() {
		results = w.Unpack(v.Access().Elem, len(b.members), results)
	}
	if len(b.members) == 1 {
		return w.results(v, results)
	}
	for i := range results {
		w.wides[b.members[i].ID] = w.results(b.members[i], results[i:i+1])
	}
	return w.wides[v.ID]
}

// placeOf returns where v's lanes are, or nil if that is for Go to find out.
func (w *widener) placeOf(v *ssa.Value) *place {
	switch access := v.Access(); {
	case v.Op == ssa.OpAtomic && !isNative(access):
		return nil
	case access.Proven:
		return w.provenPlace(v)
	case access.Whole && w.StrictAtomics:
		return nil
	case v.Args[0].Op == ssa.OpLocate:
		span := v.Args[0].Aux.(*ssa.Span)
		p := w.of(v.Args[0]).place.shifted(v.Int - span.Start)
		if access.IsOrdered() && w.StrictAtomics {
			p.valid, p.retry = append(slices.Clip(p.valid), w.isAlignedOnHost(span.Window, access.Elem.Size())), nil
		}
		return p
	}
	return nil
}

// isAlignedOnHost returns the Pred that what is aligned in a window's buffer is so on the host too, as it is not in a slice such as b[1:].
func (w *widener) isAlignedOnHost(window, size int) *ssa.Value {
	start, _, host := w.window(window)
	return w.OpImm(ssa.OpEq, w.OpImm(ssa.OpAnd, w.Op(ssa.OpXor, start, host), int64(size-1)), 0)
}

// isNative reports whether an atomic can be done in assembly. A narrow one may not have
// a whole word to itself, and a generic sum of floats flushes subnormals or not depending on its address.
func isNative(access *ssa.Access) bool {
	return access.Space.IsWindowed() || access.Elem.Size() >= 4 && (access.Space == ssa.Global || access.Elem != ssa.ElemF32)
}

// attempt does the accesses of b at p if that is valid, and otherwise in the next best way.
func (w *widener) attempt(b *bundle, p *place) [][]*ssa.Value {
	var merged [][]*ssa.Variable
	w.Mostly(func() { w.merge(&merged, b.leader, w.touchAll(b, p)) }, func() {
		var slow [][]*ssa.Value
		if p.retry != nil {
			slow = w.attempt(b, p.retry().shifted(b.start-b.leader.Args[0].Aux.(*ssa.Span).Start))
		} else {
			for _, member := range b.members {
				slow = append(slow, w.lookUp(member)...)
			}
			if b.isPacked() {
				slow = w.Pack(b.leader.Access().Elem, slow)
			}
		}
		w.merge(&merged, b.leader, slow)
	}, p.valid...)
	return w.readMerged(merged)
}

func (w *widener) readMerged(merged [][]*ssa.Variable) (results [][]*ssa.Value) {
	for _, variables := range merged {
		results = append(results, w.ReadAll(variables))
	}
	return results
}

// merge assigns the results of one of v's paths to the variables that carry them to where the paths meet.
func (w *widener) merge(merged *[][]*ssa.Variable, v *ssa.Value, results [][]*ssa.Value) {
	if v.Op == ssa.OpAtomic && w.uses[v.ID] == 0 {
		return
	}
	for i, parts := range results {
		if w.Shape(v).Varying && !parts[0].Type.IsVector() {
			parts = w.Splats(parts[0])
		} else if !parts[0].Type.IsVector() && w.Lanes > 1 { // a load can broadcast for nothing, but not through a phi
			parts = []*ssa.Value{parts[0], w.Splat(parts[0])}
		}
		if i == len(*merged) {
			*merged = append(*merged, simd.Variables(v.Name, parts))
		}
		w.WriteAll((*merged)[i], parts)
	}
}

// touchAll does the accesses of b, at a place that is known to be valid.
func (w *widener) touchAll(b *bundle, p *place) (results [][]*ssa.Value) {
	var operands []*ssa.Value
	for _, member := range b.members {
		if b.rowLength == 0 {
			results = append(results, w.touch(member, p.shifted(member.Int-b.start), member.Access().Elem, 1, nil)...)
		}
		operands = append(operands, member.Args[1:]...)
	}
	if b.rowLength == 0 {
		return results
	}
	elem, count := b.leader.Access().Elem, b.leader.Access().Count*b.rowLength
	if b.isPacked() {
		elem, count = simd.Packing(elem, count)
	}
	row := w.touch(b.leader, p, elem, count, operands)
	if len(b.members) == b.rowLength {
		return row
	}
	for _, member := range b.members {
		results = append(results, row[(member.Int-b.start)/int64(elem.Size())])
	}
	return results
}

// touch does what v does, to count elements from p on.
func (w *widener) touch(v *ssa.Value, p *place, elem ssa.Elem, count int, operands []*ssa.Value) (results [][]*ssa.Value) {
	at := p.Place
	at.Access, at.Stored, at.InLoop = *v.Access(), w.written[v.Address()], w.Of(v.Block) != nil
	at.Elem, at.Count = elem, count
	var parts [][]*ssa.Value
	switch fenced := at.IsOrdered() && !at.Private; v.Op {
	case ssa.OpAtomic:
		for _, operand := range operands {
			parts = append(parts, w.parts(operand))
		}
		return w.atomic(v, at, parts)
	case ssa.OpStore:
		for _, operand := range operands {
			parts = append(parts, w.stored(&at, operand))
		}
		if fenced && at.Order.Releases() {
			w.Emit(ssa.OpFence, ssa.Void, 0, at.Ordering)
		}
		return w.Access(ssa.OpScatter, &at, w.mask, 0, parts...)
	default:
		if p.clamped != nil {
			if at.Index = p.clamped(); at.Guessed {
				w.expect(&at, at.Step, at.Index, nil)
			}
		}
		if results = w.Access(ssa.OpGather, &at, w.mask, count); fenced { // it may be the flag that says that later loads have something to read
			w.Emit(ssa.OpFence, ssa.Void, 0, at.Ordering)
		}
		return results
	}
}

// atomic needs no lock where the runtime has given the worker partial sums.
func (w *widener) atomic(v *ssa.Value, at simd.Place, operands [][]*ssa.Value) [][]*ssa.Value {
	apply := func(at simd.Place) [][]*ssa.Value {
		return w.Access(ssa.OpGroupAtomic, &at, w.mask, min(w.uses[v.ID], 1), operands...)
	}
	span, located := v.Args[0].Aux.(*ssa.Span)
	if !located || w.frame.isPartial[span.Window] == nil {
		return apply(at)
	}
	own := at
	own.Private = true
	w.Either(func() { apply(own) }, func() { apply(at) }, w.OpImm(ssa.OpNe, w.frame.isPartial[span.Window], 0))
	return nil
}

// stored returns v as a store to p takes it.
func (w *widener) stored(p *simd.Place, v *ssa.Value) []*ssa.Value {
	if p.IsUniform() {
		return []*ssa.Value{w.firstLane(v)}
	}
	return w.vectors(v)
}

// provenPlace returns the place of an access whose active lanes are known to be inside its space.
func (w *widener) provenPlace(v *ssa.Value) *place {
	address, space := v.Args[0], v.Access().Space
	p := w.spaceStart(space)
	if offsets := w.nearbyOffsets(address); offsets != nil && (space != ssa.Local || w.Lanes == 1) {
		p.Base = w.Op(ssa.OpAdd, p.Base, w.Convert(ssa.OpSExt, ssa.I64, w.scalar(address)))
		p.Shift, p.Offsets = p.Shift+v.Int, offsets
		return p
	}
	if table := w.provenTable(v); table != nil {
		return table
	}
	p.Index, p.Scale = w.EachImm(ssa.OpAdd, w.vectors(address), v.Int), 1
	if space == ssa.Local {
		p.Index = w.Zip(ssa.OpAdd, p.Index, w.Each(ssa.OpMul, w.Constants(ssa.I32, simd.Steps(1)), w.Splat(w.Special(ssa.LocalStride))))
		p.clamped = func() []*ssa.Value { return w.ZeroOthers(w.mask, p.Index) }
		return p
	}
	w.guessStep(p, address, 1, p.Index, nil)
	w.clampLoads(p, w.spaceSize(space))
	return p
}

// clampLoads says that an inactive lane of p can be read if its index is at most limit.
func (w *widener) clampLoads(p *place, limit *ssa.Value) {
	if !w.allActive() {
		p.clamped = func() []*ssa.Value { return w.Each(ssa.OpMinU, p.Index, w.Splat(limit)) }
	}
}

func (w *widener) spaceSize(space ssa.Space) *ssa.Value {
	if space == ssa.Shared {
		return w.Special(ssa.SharedSize)
	}
	return w.Int(ssa.I32, int64(w.Bounds.Of(space)))
}

func (w *widener) spaceStart(space ssa.Space) *place {
	p := &place{}
	switch p.Private = space == ssa.Shared || space == ssa.Local; space {
	case ssa.Shared:
		p.Base, p.Shift = w.Frame(), int64(w.plan.Frame)
	case ssa.Local:
		thread := w.Op(ssa.OpMul, w.Convert(ssa.OpZExt, ssa.I64, w.Index), w.Convert(ssa.OpZExt, ssa.I64, w.Special(ssa.LocalStride)))
		p.Base = w.Op(ssa.OpAdd, w.Special(ssa.HostLocal), thread)
	case ssa.Constant:
		p.Base = w.Special(ssa.HostConstant)
	default:
		p.Base = w.Special(ssa.HostParameter)
	}
	return p
}

// nearbyOffsets returns the pattern of a 32-bit address, unless an inactive lane could then be beyond the slack.
func (w *widener) nearbyOffsets(address *ssa.Value) []int64 {
	if w.Shape(address).Varying {
		return nil
	}
	const widestAccess = 64
	offsets := w.LaneOffsets(address)
	extent := slices.Max(offsets) - slices.Min(offsets)
	if extent > slack-widestAccess && (!w.allActive() || !group.IsNear(extent)) {
		return nil
	}
	return offsets
}

// guessStep guesses how far apart the lanes of p are, from the integer source, each unit of which is worth so many bytes.
// index is p's index plus anything uniform, and readable, if not nil, says which lanes are in bounds.
func (w *widener) guessStep(p *place, source *ssa.Value, bytes int64, index, readable []*ssa.Value) {
	step, ok := w.LikelyStep(source, w.PerVector(ssa.I32))
	if !ok && isLoadedByte(source) { // such as the number of a material, which neighbours mostly share
		step, ok = 0, true
	}
	if ok && step >= 0 && step*bytes <= split.CacheLine {
		w.expect(&p.Place, step*bytes, index, readable)
	}
}

func isLoadedByte(v *ssa.Value) bool { return v.Op == ssa.OpLoad && v.Access().Elem.Size() == 1 }

// expect emits the test of a guess.
func (w *widener) expect(p *simd.Place, bytes int64, index, readable []*ssa.Value) {
	if bytes%p.Scale != 0 {
		return
	}
	if bytes == 0 { // only the first lane is read, and p's own index keeps that in bounds
		index, readable = p.Index, nil
	}
	regular := w.RisingBy(index, bytes/p.Scale)
	if readable != nil {
		regular = w.Op(ssa.OpAnd, regular, w.MaskBits(readable...))
	}
	p.Guessed, p.Step, p.Strays = true, bytes, w.OtherLanes(regular)
}
