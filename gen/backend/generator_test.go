package backend_test

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/diag"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// The frame of a generated function. Its first word records the call outs.
const (
	smallIndex = 8  // a word that holds 8
	inputs     = 64 // an array of each numeric type, never written
	inputBytes = 256
	scratch    = inputs + 4*inputBytes           // integers that are read and written
	handed     = scratch + inputBytes            // where call outs may leave what they give, which is not compared
	outputs    = handed + mostHanded*outputBytes // results

	mostHanded = 40
)

var numbers = []ssa.Type{ssa.I32, ssa.I64, ssa.F32, ssa.F64}

// outputBytes is the room for each result.
const outputBytes = 64

// unit gives the types of a vector unit.
type unit ssa.Unit

// full returns the vector of t that fills a register.
func (u unit) full(t ssa.Type) ssa.Type { return t.Vector(u.VectorBytes / t.Size()) }

func (u unit) half(t ssa.Type) ssa.Type { return t.Vector(u.full(t).Lanes() / 2) }

func (u unit) fillsRegister(t ssa.Type) bool {
	return !t.IsVector() || t.Scalar() == ssa.Pred || t == u.full(t)
}

// generator builds random lanes functions.
type generator struct {
	*ssa.Builder
	*rand.Rand
	unit
	pool     []*ssa.Value // values that dominate the current block
	results  int
	callOuts []ssa.CallOut
}

func newGenerator(u unit, name string, seed uint64) *generator {
	return &generator{unit: u, Builder: ssa.NewBuilder(ssa.LanesLevel.NewFunc(name)), Rand: rand.New(rand.NewPCG(seed, 1))}
}

func pick[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// trial ends the function, and gives it frames full of awkward numbers.
func (g *generator) trial(frames int) trial {
	g.Return()
	g.Finish()
	tr := trial{f: g.Func, unit: g.unit, callOuts: g.callOuts}
	for range frames {
		frame := make([]byte, outputs+outputBytes*g.results)
		frame[smallIndex] = 8
		for _, t := range numbers {
			for at := 0; at < inputBytes; at += t.Size() {
				write(frame, frameAddress+uint64(inputsOf(t))+uint64(at), t.Size(), g.bits(t))
			}
		}
		tr.frames = append(tr.frames, frame)
	}
	return tr
}

func inputsOf(t ssa.Type) int64 { return inputs + inputBytes*int64(t.Scalar()-ssa.I32) }

// bits returns an element of t, more often than not at or beside an edge.
func (g *generator) bits(t ssa.Type) uint64 {
	nudge := pick[uint64](g, 0, 0, 0, 1, math.MaxUint64)
	switch {
	case g.IntN(4) == 0 || t.Scalar() == ssa.Pred:
		return g.Uint64() >> pick(g, 0, 0, g.IntN(64)) & t.Ones()
	case t.IsInt():
		return (pick(g, 0, g.Uint64N(70), 1<<g.IntN(t.Bits()), t.SignBit(), 1<<31, 1<<8, -g.Uint64N(9)) + nudge) & t.Ones()
	}
	x := pick(g, 0, 0, 0.5, 1, 2.5, 65520, 0x1p-24, 0x1p-140, 0x1p-126, 0x1p-63, 0x1p23, 0x1p31, 0x1p32, 0x1p52, 0x1p63, 0x1p64,
		math.Inf(1), math.NaN(), math.Ldexp(g.Float64(), g.IntN(66)), g.Float64())
	x = math.Copysign(x, pick[float64](g, 1, -1))
	if t.Scalar() == ssa.F32 {
		return (uint64(math.Float32bits(float32(x))) + nudge) & t.Ones()
	}
	return math.Float64bits(x) + nudge
}

func (g *generator) constant(t ssa.Type) *ssa.Value {
	if !t.IsVector() || g.IntN(4) > 0 {
		return g.Func.Const(t, g.bits(t))
	}
	return g.Func.VectorConst(t, g.pattern(t, func() uint64 { return g.bits(t) }))
}

func (g *generator) pattern(t ssa.Type, lane func() uint64) (lanes []uint64) {
	for range t.Lanes() {
		lanes = append(lanes, lane())
	}
	return lanes
}

func (g *generator) emit(op ssa.Op, t ssa.Type, args ...*ssa.Value) *ssa.Value {
	return g.Emit(op, t, 0, nil, args...)
}

func (g *generator) frame() *ssa.Value { return g.Func.Floating(ssa.OpFrame, ssa.I64, 0, nil) }

// address returns a base and an offset that add up to somewhere in the 128 bytes from start, in one of many shapes.
func (g *generator) address(start int64) (*ssa.Value, int64) {
	base := g.frame()
	index := func(mask int64) *ssa.Value {
		return g.emit(ssa.OpZExt, ssa.I64, g.OpImm(ssa.OpAnd, g.setting(ssa.I32), mask))
	}
	for range pick(g, 0, 0, 1, 2, 3) {
		var term *ssa.Value
		switch g.IntN(4) {
		case 3:
			term = g.emit(ssa.OpZExt, ssa.I64, g.Emit(ssa.OpHostLoad, ssa.I32, smallIndex, ssa.ElemI32, g.frame()))
		case 0:
			n := pick[int64](g, 8, -1000, 1<<33)
			term, start = g.Builder.Int(ssa.I64, n), start-n
		case 1:
			term = index(24)
		default:
			term = g.OpImm(ssa.OpShl, index(4), 1+g.Int64N(3))
		}
		terms := []*ssa.Value{base, term}
		g.Shuffle(2, func(i, j int) { terms[i], terms[j] = terms[j], terms[i] })
		base = g.Op(ssa.OpAdd, terms...)
	}
	return base, start + 8*g.Int64N(4)
}

func (g *generator) peek(t ssa.Type) *ssa.Value {
	start, elem := inputsOf(t), ssa.ElemOf(t)
	if t.IsInt() && g.IntN(4) == 0 {
		start = scratch
	}
	if t.Scalar() == ssa.I32 && g.IntN(4) == 0 {
		elem = pick(g, ssa.ElemU8, ssa.ElemS8, ssa.ElemU16, ssa.ElemS16)
	}
	base, offset := g.address(start)
	return g.Emit(ssa.OpHostLoad, t, offset, elem, base)
}

func (g *generator) setting(t ssa.Type) *ssa.Value {
	return g.Func.Floating(ssa.OpSetting, t, inputsOf(t)+8*g.Int64N(8), nil)
}

// operand returns a value of type t: an earlier one, or one of the kinds that selection treats specially.
func (g *generator) operand(t ssa.Type) *ssa.Value {
	earlier := slices.DeleteFunc(slices.Clone(g.pool), func(v *ssa.Value) bool { return v.Type != t })
	switch choice := g.IntN(12); {
	case len(earlier) > 0 && g.IntN(4) > 0:
		return pick(g, earlier...)
	case choice < 2:
		return g.constant(t)
	case choice < 4 && g.fillsRegister(t):
		if t.IsFloat() {
			return g.Op(ssa.OpFNeg, g.operand(t))
		}
		return g.Op(ssa.OpNot, g.operand(t))
	case t.Scalar() == ssa.Pred:
		return g.predicate(t)
	case choice < 5 && t.IsVector():
		return g.emit(ssa.OpSplat, t, g.operand(t.Scalar()))
	case choice < 5:
		return g.setting(t)
	case choice < 7 && t.Scalar() == ssa.I64 && g.fillsRegister(t):
		return g.emit(pick(g, ssa.OpSExt, ssa.OpZExt), t, g.operand(ssa.I32.Vector(t.Lanes())))
	}
	return g.peek(t)
}

func (g *generator) predicate(t ssa.Type) *ssa.Value {
	of := pick(g, numbers...)
	if t.IsVector() {
		of = pick(g, slices.DeleteFunc(slices.Clone(numbers), func(n ssa.Type) bool { return g.full(n).Lanes() != t.Lanes() })...)
	}
	ops := slices.DeleteFunc(ssa.Ops(ssa.Compares), func(op ssa.Op) bool { return !slices.Contains(ssa.OperandTypes(op), of) })
	of = of.Vector(t.Lanes())
	return g.Op(pick(g, ops...), g.operand(of), g.operand(of))
}

// output writes v to a place of its own.
func (g *generator) output(v *ssa.Value) {
	switch v.Type {
	case ssa.Void:
		return
	case g.half(ssa.Pred), g.full(ssa.Pred):
		v = g.emit(ssa.OpMaskBits, ssa.I32, v)
	}
	elem := ssa.ElemI32
	if v.Type != ssa.Pred {
		elem = ssa.ElemOf(v.Type)
	}
	g.Emit(ssa.OpHostStore, ssa.Void, int64(outputs+outputBytes*g.results), elem, g.frame(), v)
	g.results++
}

// callOut hands Go some numbers of one type, which gives them back in reverse. Its line is their size.
func (g *generator) callOut() {
	t := pick(g, numbers...)
	c := ssa.CallOut{Pos: diag.Pos{Line: int32(t.Size())}, Uniform: g.IntN(2) == 0}
	if !c.Uniform {
		t = g.full(t)
	}
	var operands []*ssa.Value
	for i := range int64(pick(g, 0, 1, 3, mostHanded)) {
		operands = append(operands, g.operand(t))
		c.Operands, c.Results = append(c.Operands, min(t.Lanes(), 1)), append(c.Results, []int64{handed + i*outputBytes})
	}
	g.Emit(ssa.OpCallOut, ssa.Void, int64(len(g.callOuts)), nil, operands...)
	g.callOuts = append(g.callOuts, c)
	var results []*ssa.Value
	for _, offsets := range c.Results {
		results = append(results, g.Emit(ssa.OpCallOutResult, t, offsets[0], ssa.ElemOf(t)))
	}
	for _, result := range results {
		g.output(result)
	}
}
