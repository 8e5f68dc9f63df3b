package widen

import "github.com/ptxgo/ptxgo/compiler/ssa"

// isNative reports whether an atomic can be done in the lanes function. A narrow one may not have
// a whole word to itself, and a generic sum of floats flushes subnormals or not depending on its address.
func isNative(access *ssa.Access) bool {
	return access.Space.IsWindowed() || access.Elem.Size() >= 4 && (access.Space == ssa.Global || access.Elem != ssa.ElemF32)
}

// updater applies one atomic, a lane at a time.
type updater struct {
	*group
	*ssa.Access
	operands []func(lane *ssa.Value) *ssa.Value
	olds     *array // nil if nothing uses the result
}

func (g *group) atomic(v *ssa.Value, p *place) [][]*ssa.Value {
	u := updater{group: g, Access: v.Access()}
	for _, arg := range v.Args[1:] {
		u.operands = append(u.operands, g.lanesOf(arg))
	}
	if g.uses[v.ID] > 0 {
		olds := g.newArray(v.Type)
		u.olds = &olds
	}
	switch {
	case g.Lanes == 1:
		u.one(p, p.base, p.shift+p.offsets[0], g.Int(ssa.I32, 0))
	case p.isUniform():
		u.together(p)
	case p.own && g.Of(v.Block) != nil: // so cheap that the loop would cost as much
		g.mostly(g.Op(ssa.OpEq, g.mask, g.allLanes()), func() { u.unrolled(p) }, func() { u.looped(p) })
	default:
		u.looped(p)
	}
	if u.olds == nil {
		return nil
	}
	return [][]*ssa.Value{u.olds.all()}
}

func (u *updater) looped(p *place) {
	addressOf := u.runtimeAddresses(p)
	u.eachLane(u.mask, func(lane *ssa.Value) {
		base, shift := addressOf(lane)
		u.one(p, base, shift, lane)
	})
}

func (u *updater) unrolled(p *place) {
	for lane := range u.Lanes {
		base, shift := u.extractedAddresses(p)(lane)
		u.one(p, base, shift, u.Int(ssa.I32, int64(lane)))
	}
}

// one applies the atomic of one lane.
func (u *updater) one(p *place, base *ssa.Value, shift int64, lane *ssa.Value) {
	if !p.own && u.Elem.Type().IsInt() && u.Atomic <= ssa.AtomicCompareSwap {
		operands := []*ssa.Value{base}
		for _, operand := range u.operands {
			operands = append(operands, operand(lane))
		}
		u.record(lane, u.Emit(ssa.OpHostAtomic, u.Elem.Type(), shift, u.Atomic, operands...))
		return
	}
	u.update(p, base, shift, func(old *ssa.Value) *ssa.Value { return u.apply(old, lane) })
}

// together applies the atomics of all lanes to one element, which it reads and writes once.
func (u *updater) together(p *place) {
	u.update(p, p.base, p.shift+p.offsets[0], func(old *ssa.Value) *ssa.Value {
		current := &ssa.Variable{Type: old.Type}
		u.Write(current, old)
		u.eachLane(u.mask, func(lane *ssa.Value) { u.Write(current, u.apply(u.Read(current), lane)) })
		return u.Read(current)
	})
}

// update replaces an element by change of it, and tries again if another worker got there first.
func (u *updater) update(p *place, base *ssa.Value, shift int64, change func(old *ssa.Value) *ssa.Value) {
	if p.own {
		u.poke(u.Elem, base, shift, change(u.peek(u.Elem.Type(), u.Elem, base, shift)))
		return
	}
	retry, done := u.NewBlock(), u.NewBlock()
	u.Continue(retry)
	old := u.peek(u.Elem.Type(), u.Elem, base, shift)
	expected, wanted := u.asInt(old), u.asInt(change(old))
	if !u.Order.Releases() || !u.SpansWorkers() { // Earlier stores may pass a mere load.
		u.Unless(u.Op(ssa.OpNe, expected, wanted), done)
	}
	found := u.Emit(ssa.OpHostAtomic, expected.Type, shift, ssa.AtomicCompareSwap, base, expected, wanted)
	u.If(u.Op(ssa.OpEq, found, expected), done, retry)
	u.Block = done
	u.Emit(ssa.OpFence, ssa.Void, 0, ssa.Ordering{Order: ssa.Acquire, Scope: u.Scope}) // that load may acquire
}

func (u *updater) asInt(x *ssa.Value) *ssa.Value {
	switch x.Type {
	case ssa.F32:
		return u.Convert(ssa.OpBitcast, ssa.I32, x)
	case ssa.F64:
		return u.Convert(ssa.OpBitcast, ssa.I64, x)
	}
	return x
}

func (u *updater) record(lane, old *ssa.Value) {
	if u.olds != nil {
		u.olds.set(lane, old)
	}
}

var combiners = map[ssa.AtomicOp]ssa.Op{
	ssa.AtomicAdd: ssa.OpAdd, ssa.AtomicAnd: ssa.OpAnd, ssa.AtomicOr: ssa.OpOr, ssa.AtomicXor: ssa.OpXor,
	ssa.AtomicMinS: ssa.OpMinS, ssa.AtomicMinU: ssa.OpMinU, ssa.AtomicMaxS: ssa.OpMaxS, ssa.AtomicMaxU: ssa.OpMaxU,
}

// apply gives old to a lane, and returns what that lane stores.
func (u *updater) apply(old, lane *ssa.Value) *ssa.Value {
	u.record(lane, old)
	b := u.operands[0](lane)
	switch u.Atomic {
	case ssa.AtomicExchange:
		return b
	case ssa.AtomicCompareSwap:
		if u.Elem.Size() == 2 {
			b = u.OpImm(ssa.OpAnd, b, 0xffff)
		}
		return u.Op(ssa.OpSelect, u.Op(ssa.OpEq, old, b), u.operands[1](lane), old)
	case ssa.AtomicInc:
		return u.Op(ssa.OpSelect, u.Op(ssa.OpLtU, old, b), u.OpImm(ssa.OpAdd, old, 1), u.Int(old.Type, 0))
	case ssa.AtomicDec: // 0 wraps to the top
		return u.Op(ssa.OpMinU, u.OpImm(ssa.OpAdd, old, -1), b)
	}
	switch {
	case old.Type == ssa.F32 && u.Space != ssa.Shared:
		return u.flushingSum(old, b)
	case old.Type.IsFloat():
		return u.Op(ssa.OpFAdd, old, b)
	}
	return u.Op(combiners[u.Atomic], old, b)
}

// flushingSum adds two F32 with subnormals as zeros, which is rarely different from just adding them.
func (u *updater) flushingSum(a, b *ssa.Value) *ssa.Value {
	const leastNormal = 1 << 23
	sum, plain := &ssa.Variable{Type: ssa.F32}, u.Op(ssa.OpFAdd, a, b)
	zeroOrNormal := u.each([]*ssa.Value{b, a, plain}, func(_ int, x *ssa.Value) *ssa.Value {
		unsigned := u.OpImm(ssa.OpShl, u.asInt(x), 1)
		return u.Op(ssa.OpLeU, u.Int(ssa.I32, 2*leastNormal-1), u.OpImm(ssa.OpAdd, unsigned, -1))
	})
	u.mostlyAll(zeroOrNormal, func() { u.Write(sum, plain) }, func() { u.Write(sum, u.flush(u.Op(ssa.OpFAdd, u.flush(a), u.flush(b)))) })
	return u.Read(sum)
}

// flush turns a subnormal F32 into a zero of its sign.
func (u *updater) flush(x *ssa.Value) *ssa.Value {
	const exponent, sign = 0x7f800000, 1 << 31
	bits := u.asInt(x)
	tiny := u.OpImm(ssa.OpEq, u.OpImm(ssa.OpAnd, bits, exponent), 0)
	return u.Convert(ssa.OpBitcast, ssa.F32, u.Op(ssa.OpSelect, tiny, u.OpImm(ssa.OpAnd, bits, sign), bits))
}
