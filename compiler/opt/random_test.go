package opt_test

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

var scalars = []ssa.Type{ssa.Pred, ssa.I32, ssa.I64, ssa.F32, ssa.F64}

func pick[T any](r *rand.Rand, items ...T) T { return items[r.IntN(len(items))] }

// randomBits favours the values at which identities and roundings break.
func randomBits(r *rand.Rand, t ssa.Type) uint64 {
	if t.IsFloat() && r.IntN(4) > 0 {
		x := pick(r, 0, 1, 0.5, 252, 12582913, math.Inf(1), math.NaN(), math.MaxFloat32, math.MaxFloat64, 0x1p-149, 0x1p-126, 0x1p-1074,
			0x1p31, 0x1p63, r.Float64(), r.Float64(), r.ExpFloat64()*1000, math.Ldexp(r.Float64(), -r.IntN(600))) * pick(r, 1.0, -1)
		if t.Scalar() == ssa.F32 {
			return uint64(math.Float32bits(float32(x)))
		}
		return math.Float64bits(x)
	}
	bit := uint64(1) << r.IntN(t.Bits())
	return pick(r, 0, 1, math.MaxUint64, 16, 24, 32, 0xff, 0xffff, 0xffffffff, bit, bit-1, -bit,
		r.Uint64N(12), -r.Uint64N(12), r.Uint64N(bit), r.Uint64()) & t.Ones()
}

func randomLanes(r *rand.Rand, t ssa.Type) lanes {
	return each(t, func(int) uint64 { return randomBits(r, t) })
}

// recipe says what a random function is made of.
type recipe struct {
	lanes  int
	blocks int
	memory bool
}

// maker builds a random function over a few variables of each type.
type maker struct {
	*ssa.Builder
	*rand.Rand
	recipe
	variables map[ssa.Type][]*ssa.Variable
	leaves    []*ssa.Value // that the current statement has used
}

func randomFunc(r *rand.Rand, kind recipe) *ssa.Func {
	f := ssa.NewFunc("random")
	if kind.lanes > 0 {
		f.Level = ssa.LanesLevel
	}
	f.LocalSize, f.LocalAlign = memorySize, 16
	m := &maker{Builder: ssa.NewBuilder(f), Rand: r, recipe: kind, variables: map[ssa.Type][]*ssa.Variable{}}
	var all []*ssa.Variable
	for _, t := range slices.Repeat(scalars, 2) {
		x := &ssa.Variable{Type: t.Vector(m.lanes)}
		m.Write(x, f.NewParam(x.Type, ""))
		m.variables[x.Type], all = append(m.variables[x.Type], x), append(all, x)
	}
	m.body()
	var results []*ssa.Value
	for _, x := range all {
		if r.IntN(3) > 0 {
			f.Results, results = append(f.Results, x.Type), append(results, m.Read(x))
		}
	}
	m.Return(results...)
	m.Finish()
	return f
}

// body makes blocks that branch anywhere, and go backward only while fuel lasts.
func (m *maker) body() {
	fuel := &ssa.Variable{Type: ssa.I32}
	blocks := make([]*ssa.Block, m.blocks+1)
	for i := range blocks {
		blocks[i] = m.Func.NewBlock()
	}
	m.Jump(blocks[0])
	for i, b := range blocks[:m.blocks] {
		m.Block, b.Cold = b, m.IntN(12) == 0
		for range m.IntN(2 + 12/m.blocks) {
			m.statement()
		}
		target, cond := pick(m.Rand, m.IntN(len(blocks)), min(i+2, m.blocks)), m.scalarCondition()
		if target <= i {
			m.Write(fuel, m.OpImm(ssa.OpAdd, m.Read(fuel), 1))
			cond = m.Op(ssa.OpAnd, cond, m.OpImm(ssa.OpLtS, m.Read(fuel), 8))
		}
		m.If(cond, blocks[target], blocks[min(i+1+m.IntN(4)/3, m.blocks)])
	}
	m.Block = blocks[m.blocks]
}

func (m *maker) scalarCondition() *ssa.Value {
	cond := m.value(ssa.Pred.Vector(m.lanes), m.IntN(3)/2)
	if m.lanes > 0 {
		return m.OpImm(ssa.OpNe, m.Convert(ssa.OpMaskBits, ssa.I32, cond), 0)
	}
	return cond
}

func (m *maker) statement() {
	m.leaves = nil
	if m.memory && m.IntN(4) > 0 {
		m.access()
		return
	}
	t := pick(m.Rand, ssa.I32, pick(m.Rand, scalars...)).Vector(m.lanes)
	m.Write(pick(m.Rand, m.variables[t]...), m.value(t, m.IntN(5)))
	m.leaves = nil
}

func (m *maker) value(t ssa.Type, depth int) *ssa.Value {
	if old := slices.IndexFunc(m.leaves, func(v *ssa.Value) bool { return v.Type == t && v.Block == m.Block && m.IntN(6) == 0 }); old >= 0 {
		return m.leaves[old]
	}
	var v *ssa.Value
	switch {
	case m.IntN(4) == 0 && t.IsVector() && m.IntN(3) == 0:
		return m.Func.VectorConst(t, randomLanes(m.Rand, t))
	case m.IntN(4) == 0:
		return m.Func.Const(t, randomBits(m.Rand, t))
	case depth <= 0:
		return m.Read(pick(m.Rand, m.variables[t]...))
	case t.IsFloat() && m.IntN(5) == 0:
		x, bound := m.value(t, depth-1), m.Func.Const(t, randomBits(m.Rand, t))
		beyond := pick(m.Rand, m.Op(ssa.OpFLt, x, bound), m.Op(ssa.OpFLe, bound, x))
		v = pick(m.Rand, m.Op(ssa.OpSelect, beyond, bound, x), m.Op(ssa.OpSelect, beyond, x, bound))
	case t.IsVector() && m.IntN(4) == 0:
		v = m.acrossLanes(t, depth-1)
	}
	for v == nil {
		v = m.arithmetic(t, depth-1)
	}
	m.leaves = append(m.leaves, v)
	return v
}

// arithmetic tries a random operation, and returns nil if that cannot give t.
func (m *maker) arithmetic(t ssa.Type, depth int) *ssa.Value {
	op, operand := pick(m.Rand, ssa.Ops(ssa.Arithmetic)...), pick(m.Rand, scalars...)
	if m.IntN(3) == 0 {
		op = pick(m.Rand, ssa.OpAdd, ssa.OpSub, ssa.OpAnd, ssa.OpOr, ssa.OpShl, ssa.OpShrS, ssa.OpShrU, ssa.OpZExt, ssa.OpSExt, ssa.OpTrunc)
	}
	rounding := ssa.Nearest
	if op.Has(ssa.Rounds) && m.IntN(3) == 0 {
		rounding = pick(m.Rand, ssa.TowardZero, ssa.Down, ssa.Up, ssa.Flushing, ssa.Flushing)
	}
	if ssa.MeaningOf(op, t.Scalar(), operand, rounding) == nil {
		return nil
	}
	args := []*ssa.Value{m.value(operand.Vector(m.lanes), depth)}
	for len(args) < op.Arity() {
		switch op {
		case ssa.OpSelect:
			args = append(args, m.value(t, depth))
		case ssa.OpShl, ssa.OpShrS, ssa.OpShrU:
			args = append(args, pick(m.Rand, m.Builder.Int(ssa.I32, pick(m.Rand, 16, 32, m.Int64N(66))), m.scalar(ssa.I32, 0)))
		default:
			args = append(args, m.value(args[0].Type, depth))
		}
	}
	if op == ssa.OpBitcast || op == ssa.OpToHalf {
		args[0] = m.withoutNaN(args[0])
	}
	return m.Emit(op, t, int64(rounding), nil, args...)
}

// withoutNaN keeps payloads, which are free, from showing as integers.
func (m *maker) withoutNaN(x *ssa.Value) *ssa.Value {
	if !x.Type.IsFloat() {
		return x
	}
	return m.Op(ssa.OpSelect, m.Op(ssa.OpFEq, x, x), x, m.Float(x.Type, 3))
}

func (m *maker) scalar(t ssa.Type, depth int) *ssa.Value {
	v := m.value(t.Vector(m.lanes), depth)
	if m.lanes == 0 {
		return v
	}
	return m.Emit(ssa.OpLane, t.Scalar(), m.Int64N(int64(m.lanes)), nil, v)
}

func (m *maker) acrossLanes(t ssa.Type, depth int) *ssa.Value {
	x, y := m.value(t, depth), m.value(t, depth)
	half := func(v *ssa.Value) *ssa.Value { return m.Emit(ssa.OpHalf, t.Vector(m.lanes/2), m.Int64N(2), nil, v) }
	switch choice := m.IntN(5); {
	case choice == 0 && t.Size() == 4:
		return m.Emit(ssa.OpConcat, t, 0, nil, half(x), half(y))
	case t.Scalar() == ssa.Pred:
		bits := m.OpImm(ssa.OpShl, m.Convert(ssa.OpMaskBits, ssa.I32, x), m.Int64N(3))
		return m.Emit(ssa.OpBitsMask, t, m.Int64N(3), nil, m.Op(ssa.OpOr, bits, m.OpImm(ssa.OpShl, m.scalar(ssa.I32, 0), m.Int64N(8))))
	case choice == 1 && t.Size() == 4:
		return m.Emit(ssa.OpPermute, t, 0, nil, x, m.value(ssa.I32.Vector(m.lanes), 0))
	case choice == 2:
		from := each(ssa.I32.Vector(m.lanes), func(i int) uint64 { return uint64(pick(m.Rand, i, i, i, m.IntN(2*m.lanes))) })
		return m.Emit(ssa.OpShuffleVector, t, 0, &ssa.Pattern{Lanes: from}, x, y)
	case choice == 3:
		return m.Emit(ssa.OpPack, t, 0, nil, slices.Repeat([]*ssa.Value{m.scalar(t, 0), m.scalar(t, 0)}, m.lanes/2)...)
	}
	return m.Convert(ssa.OpSplat, t, m.scalar(t, depth))
}

func (m *maker) access() {
	access := &ssa.Access{Elem: ssa.Elem(m.IntN(int(ssa.ElemF64) + 1)), Count: pick(m.Rand, 1, 1, 2)}
	t := access.Elem.Type()
	address := m.address(access)
	if m.IntN(2) == 0 {
		m.Store(access, address, []*ssa.Value{m.withoutNaN(m.value(t, 1)), m.withoutNaN(m.value(t, 0))}[:access.Count]...)
		return
	}
	for _, element := range m.Load(access, address) {
		m.Write(pick(m.Rand, m.variables[t]...), element)
	}
}

// address picks the space of an access, and an address that is seldom invalid.
func (m *maker) address(access *ssa.Access) *ssa.Value {
	size := int64(access.Size())
	offset := m.Builder.Int(ssa.I32, m.Int64N(32/size)*size)
	switch m.IntN(40) {
	case 0:
		offset = m.value(ssa.I32, 3)
	case 1, 2, 3:
		offset = m.Op(pick(m.Rand, ssa.OpAdd, ssa.OpOr), m.OpImm(ssa.OpAnd, m.value(ssa.I32, 2), pick(m.Rand, size, 31&-size)), offset)
	}
	if access.Space = pick(m.Rand, ssa.Shared, ssa.Local, ssa.Local); access.Space == ssa.Local {
		offset = m.Op(ssa.OpAdd, m.Emit(ssa.OpLocals, ssa.I32, 0, nil), offset)
	}
	if m.IntN(4) > 0 {
		return offset
	}
	address := m.Op(ssa.OpAdd, m.Special(access.Space.Window()), m.Convert(ssa.OpZExt, ssa.I64, offset))
	access.Space = ssa.Generic
	switch m.IntN(8) {
	case 0: // by way of a slot that nothing else uses
		slot := &ssa.Access{Space: ssa.Local, Elem: ssa.ElemI64, Count: 1}
		at := m.OpImm(ssa.OpAdd, m.Emit(ssa.OpLocals, ssa.I32, 0, nil), memorySize-8)
		m.Store(slot, at, address)
		return m.Load(slot, at)[0]
	case 1: // into the other space, or between the two
		return m.Op(ssa.OpAdd, address, m.Op(ssa.OpSelect, m.value(ssa.Pred, 0), m.Builder.Int(ssa.I64, 0), m.Builder.Int(ssa.I64, pick[int64](m.Rand, 1<<32, -1<<40))))
	}
	return address
}
