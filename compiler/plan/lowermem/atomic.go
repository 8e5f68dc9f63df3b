package lowermem

import (
	"github.com/ptxgo/ptxgo/compiler/plan/simd"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// updater applies one atomic, a lane at a time.
type updater struct {
	access
	operands []func(lane *ssa.Value) *ssa.Value
	olds     *simd.Array // nil if nothing uses the result
}

func (a access) atomic(operands [][]*ssa.Value) []*ssa.Value {
	if a.Private && a.Lanes > 1 && a.hasStride(a.Size()) && a.Atomic == ssa.AtomicAdd && a.Elem.Type().IsInt() {
		return a.addDense(operands[0])
	}
	u := updater{access: a}
	for _, operand := range operands {
		u.operands = append(u.operands, a.ByLane(operand))
	}
	if len(a.Parts) > 0 {
		olds := a.NewArray(a.Elem.Type())
		u.olds = &olds
	}
	if !a.Private && a.Atomic == ssa.AtomicCompareSwap && a.Order.Releases() { // one that fails may be only a load
		a.Emit(ssa.OpFence, ssa.Void, 0, ssa.Ordering{Order: ssa.Release, Scope: a.Scope})
	}
	if !a.IsUniform() {
		a.Remark(ssa.ByLane)
	}
	switch {
	case a.Lanes == 1:
		u.one(a.Base, a.Shift+a.Offsets[0], a.Int(ssa.I32, 0))
	case a.IsUniform() && a.Atomic == ssa.AtomicAdd && a.Elem == ssa.ElemI32 && !operands[0][0].Type.IsVector():
		return u.addUniform(operands[0][0])
	case a.IsUniform():
		u.together()
	case a.Private && a.InLoop: // so cheap that the loop would cost as much
		a.Mostly(u.unrolled, u.looped, a.IsFull(a.active))
	default:
		u.looped()
	}
	if u.olds == nil {
		return nil
	}
	return u.olds.All()
}

// addDense adds to elements that lie side by side, and that no other worker touches.
func (a access) addDense(x []*ssa.Value) (olds []*ssa.Value) {
	if !x[0].Type.IsVector() {
		x = a.Splats(x[0])
	}
	olds = a.load(a.Elem, 1)[0]
	a.store(a.Elem, [][]*ssa.Value{a.Zip(ssa.OpAdd, olds, x)})
	return olds
}

// addUniform adds x for every lane at once, as in handing out tickets.
func (u *updater) addUniform(x *ssa.Value) (olds []*ssa.Value) {
	base, shift, total := u.Base, u.Shift+u.Offsets[0], u.Op(ssa.OpMul, u.Op(ssa.OpPopCount, u.active), x)
	var old *ssa.Value
	if u.Private {
		old = u.Load(ssa.I32, u.Elem, base, shift)
		u.Store(u.Elem, base, shift, u.Op(ssa.OpAdd, old, total))
	} else {
		old = u.Emit(ssa.OpHostAtomic, ssa.I32, shift, ssa.AtomicAdd, base, total)
	}
	below := u.Each(ssa.OpAnd, u.Constants(ssa.I32, func(lane int) uint64 { return 1<<lane - 1 }), u.Splat(u.active))
	earlier := simd.Map(below, func(_ int, lanes *ssa.Value) *ssa.Value { return u.Op(ssa.OpPopCount, lanes) })
	return u.Each(ssa.OpAdd, u.Each(ssa.OpMul, earlier, u.Splat(x)), u.Splat(old))
}

func (u *updater) looped() {
	addressOf := u.runtimeAddresses()
	u.EachLane(u.active, func(lane *ssa.Value) {
		base, shift := addressOf(lane)
		u.one(base, shift, lane)
	})
}

func (u *updater) unrolled() {
	if u.Index == nil {
		for lane, offset := range u.Offsets {
			base, shift := u.At(offset)
			u.one(base, shift, u.Int(ssa.I32, int64(lane)))
		}
		return
	}
	for lane, index := range u.Spill(u.Index...).Indices { // loads of them are cheaper than moves out of a vector
		u.one(u.Op(ssa.OpAdd, u.Base, u.OpImm(ssa.OpMul, index, u.Scale)), u.Shift, lane)
	}
}

// one applies the atomic of one lane.
func (u *updater) one(base *ssa.Value, shift int64, lane *ssa.Value) {
	if !u.Private && u.Elem.Type().IsInt() && u.Atomic <= ssa.AtomicCompareSwap {
		operands := []*ssa.Value{base}
		for _, operand := range u.operands {
			operands = append(operands, operand(lane))
		}
		u.record(lane, u.Emit(ssa.OpHostAtomic, u.Elem.Type(), shift, u.Atomic, operands...))
		return
	}
	u.update(base, shift, func(old *ssa.Value) *ssa.Value { return u.apply(old, lane) })
}

// together applies the atomics of all lanes to one element, which it reads and writes once.
func (u *updater) together() {
	u.update(u.Base, u.Shift+u.Offsets[0], func(old *ssa.Value) *ssa.Value {
		current := &ssa.Variable{Type: old.Type}
		u.Write(current, old)
		u.EachLane(u.active, func(lane *ssa.Value) { u.Write(current, u.apply(u.Read(current), lane)) })
		return u.Read(current)
	})
}

// update replaces an element by change of it, and tries again if another worker got there first.
func (u *updater) update(base *ssa.Value, shift int64, change func(old *ssa.Value) *ssa.Value) {
	if u.Private {
		u.Store(u.Elem, base, shift, change(u.Load(u.Elem.Type(), u.Elem, base, shift)))
		return
	}
	retry, done := u.NewBlock(), u.NewBlock()
	u.Continue(retry)
	old := u.Load(u.Elem.Type(), u.Elem, base, shift)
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
		u.olds.Set(lane, old)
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
		return u.Rounded(ssa.OpFAdd, ssa.Flushing, old, b)
	case old.Type.IsFloat():
		return u.Op(ssa.OpFAdd, old, b)
	}
	return u.Op(combiners[u.Atomic], old, b)
}
