package amd64_test

import (
	"fmt"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// recipe builds one use of an operation, or of a pattern that selection looks for.
type recipe struct {
	name  string
	build func(g *generator) *ssa.Value
}

type recipes []recipe

func (r *recipes) add(name string, t ssa.Type, build func(g *generator) *ssa.Value) {
	*r = append(*r, recipe{fmt.Sprint(name, " ", t), build})
}

func allRecipes() (r recipes) {
	for _, op := range ssa.Ops(ssa.Arithmetic) {
		for _, rounding := range []ssa.Rounding{ssa.Nearest, ssa.TowardZero, ssa.Down, ssa.Up} {
			if ssa.InLanes(op, rounding) {
				r.addArithmetic(op, rounding)
			}
		}
	}
	for _, t := range numbers {
		r.addLaneOps(t)
		if t.IsInt() {
			r.addIntegerPatterns(t)
			r.addIntegerPatterns(full(t))
			r.addAtomics(t)
		} else {
			r.addFloatPatterns(t)
			r.addFloatPatterns(full(t))
		}
	}
	r.addMaskOps(predx4)
	r.addMaskOps(predx8)
	r.addWordOps()
	return r
}

func (r *recipes) addArithmetic(op ssa.Op, rounding ssa.Rounding) {
	name := fmt.Sprint(op, ".", rounding)
	for _, pair := range ssa.Conversions(op) {
		for _, n := range []int{0, min(full(pair[0]).Lanes(), full(pair[1]).Lanes())} {
			from, to := pair[0].Vector(n), pair[1].Vector(n)
			r.add(fmt.Sprint(name, " ", from), to, func(g *generator) *ssa.Value {
				return g.Emit(op, to, int64(rounding), nil, g.convertible(op, from))
			})
		}
	}
	if op.Has(ssa.Converts) {
		return
	}
	for _, scalar := range ssa.OperandTypes(op) {
		types := []ssa.Type{scalar, full(scalar)}
		if scalar == ssa.Pred {
			types = append(types, predx4)
		}
		for _, t := range types {
			r.add(name, t, func(g *generator) *ssa.Value {
				v := g.Op(op, g.operands(op, t)...)
				v.Int = int64(rounding)
				return v
			})
		}
	}
}

// convertible returns an operand for a conversion. It is not NaN if the result would show its payload.
func (g *generator) convertible(op ssa.Op, t ssa.Type) *ssa.Value {
	x := g.operand(t)
	if t.IsFloat() && (op == ssa.OpBitcast || op == ssa.OpToHalf) {
		return g.Op(ssa.OpSelect, g.Op(ssa.OpFUnordered, x, x), g.Float(t, 1), x)
	}
	return x
}

func (g *generator) operands(op ssa.Op, t ssa.Type) (args []*ssa.Value) {
	types := slices.Repeat([]ssa.Type{t}, op.Arity())
	switch op {
	case ssa.OpSelect:
		types[0] = pick(g, ssa.Pred, ssa.Pred.Vector(t.Lanes()))
	case ssa.OpShl, ssa.OpShrS, ssa.OpShrU:
		count := g.operand(ssa.I32)
		switch {
		case t.IsVector() && g.IntN(2) == 0:
			count = g.OpImm(ssa.OpAnd, g.operand(t), pick[int64](g, 127, 1<<32-1))
		case g.IntN(2) == 0:
			count = g.OpImm(ssa.OpAnd, count, pick[int64](g, 7, 31, 63, 127))
		}
		return []*ssa.Value{g.operand(t), count}
	}
	for _, t := range types {
		args = append(args, g.operand(t))
	}
	return args
}

func (r *recipes) addLaneOps(scalar ssa.Type) {
	t := full(scalar)
	n, mask := t.Lanes(), ssa.Pred.Vector(t.Lanes())
	r.add("pack", t, func(g *generator) *ssa.Value {
		var args []*ssa.Value
		for range n {
			args = append(args, g.operand(scalar))
		}
		return g.emit(ssa.OpPack, t, args...)
	})
	r.add("lane", t, func(g *generator) *ssa.Value {
		return g.Emit(ssa.OpLane, scalar, g.Int64N(int64(n)), nil, g.operand(t))
	})
	r.add("mix", t, func(g *generator) *ssa.Value {
		return g.Emit(ssa.OpMix, t, 0, &ssa.Pattern{Lanes: g.order(t, 2*n)}, g.operand(t), g.operand(t))
	})
	r.add("pokemasked", t, func(g *generator) *ssa.Value {
		g.results++
		frame := g.frame()
		return g.Emit(ssa.OpPokeMasked, ssa.Void, int64(outputs+32*(g.results-1)), ssa.ElemOf(t), frame, g.operand(t), g.operand(mask))
	})
	if n == 8 {
		r.addHalves(t)
		r.add("permute", t, func(g *generator) *ssa.Value {
			return g.emit(ssa.OpPermute, t, g.operand(t), pick(g, g.operand(i32x8), g.Func.VectorConst(i32x8, g.order(t, n))))
		})
	}
}

// order returns lanes below limit, most often in one of the regular shapes that have instructions of their own.
func (g *generator) order(t ssa.Type, limit int) []uint64 {
	var steps [3]int
	for i := range steps {
		steps[i] = pick(g, 1<<i, 1<<i, 1<<g.IntN(4), 0)
	}
	start, turn, i := pick(g, 0, g.IntN(limit)), pick(g, 0, 0, g.IntN(limit)), -1
	if g.IntN(4) == 0 {
		return g.pattern(t, func() uint64 { return uint64(g.IntN(limit)) })
	}
	return g.pattern(t, func() uint64 {
		i++
		return uint64((start ^ i&1*steps[0] ^ i>>1&1*steps[1] ^ i>>2*steps[2] + turn) % limit)
	})
}

func (r *recipes) addHalves(t ssa.Type) {
	r.add("half", t, func(g *generator) *ssa.Value { return g.Emit(ssa.OpHalf, t.Vector(4), g.Int64N(2), nil, g.operand(t)) })
	r.add("concat", t, func(g *generator) *ssa.Value {
		return g.emit(ssa.OpConcat, t, g.operand(t.Vector(4)), g.operand(t.Vector(4)))
	})
}

func (r *recipes) addIntegerPatterns(t ssa.Type) {
	mask := ssa.Pred.Vector(t.Lanes())
	r.add("rotate", t, func(g *generator) *ssa.Value {
		x, n := g.operand(t), pick(g, 8, 16, 24, g.Int64N(int64(t.Bits())))
		return g.Op(pick(g, ssa.OpOr, ssa.OpXor, ssa.OpAdd), g.OpImm(ssa.OpShl, x, n), g.OpImm(ssa.OpShrU, x, int64(t.Bits())-n))
	})
	r.add("scaled add", t, func(g *generator) *ssa.Value {
		return g.Op(ssa.OpAdd, g.operand(t), g.OpImm(pick(g, ssa.OpShl, ssa.OpMul), g.operand(t), g.Int64N(10)))
	})
	r.add("clear lowest bit", t, func(g *generator) *ssa.Value {
		x := g.operand(t)
		return g.Op(ssa.OpAnd, x, g.OpImm(ssa.OpAdd, x, -1))
	})
	r.add("whole product", t, func(g *generator) *ssa.Value {
		a, b := g.operand(t), g.operand(t)
		return g.Op(ssa.OpXor, g.Op(ssa.OpMul, b, a), g.Op(pick(g, ssa.OpMulHiS, ssa.OpMulHiU), a, b))
	})
	r.add("narrow product", t, func(g *generator) *ssa.Value {
		narrow := func() *ssa.Value {
			x, width := g.operand(t), pick[int64](g, 8, 15, 16, 17, 31, 32)
			masked := g.OpImm(ssa.OpAnd, x, 1<<width-1)
			return pick(g, x, masked, g.Op(ssa.OpAdd, masked, masked), g.OpImm(pick(g, ssa.OpShrS, ssa.OpShrU), x, int64(t.Bits())-width))
		}
		return g.Op(ssa.OpMul, narrow(), narrow())
	})
	r.add("test bits", t, func(g *generator) *ssa.Value {
		return g.OpImm(pick(g, ssa.OpEq, ssa.OpNe), g.Op(ssa.OpAnd, g.operand(t), g.operand(t)), 0)
	})
	r.add("select of constants", t, func(g *generator) *ssa.Value {
		arm := func() *ssa.Value { return pick(g, g.Builder.Int(t, g.Int64N(3)-1), g.operand(t)) }
		return g.Op(ssa.OpSelect, g.operand(pick(g, mask, ssa.Pred)), arm(), arm())
	})
	r.add("conditional add", t, func(g *generator) *ssa.Value {
		x := g.operand(t)
		arms := []*ssa.Value{x, g.Op(ssa.OpAdd, x, pick(g, g.Builder.Int(t, 1), g.operand(t)))}
		first := g.IntN(2)
		return g.Op(ssa.OpSelect, g.operand(mask), arms[first], arms[1-first])
	})
	r.add("poke", t, func(g *generator) *ssa.Value {
		x, elem := g.operand(t), ssa.ElemOf(t)
		switch {
		case t.IsVector() && g.IntN(3) == 0:
			x = g.Emit(ssa.OpLane, t.Scalar(), g.Int64N(int64(t.Lanes())), nil, x)
		case t == i32x8 && g.IntN(2) == 0:
			x = pick(g, g.operand(t.Vector(4)), g.emit(ssa.OpToHalf, t, g.convertible(ssa.OpToHalf, full(ssa.F32))))
		}
		if elem == ssa.ElemI32 {
			elem = pick(g, elem, ssa.ElemU8, ssa.ElemU16)
		}
		base, offset := g.address(scratch)
		return g.Emit(ssa.OpPoke, ssa.Void, offset, elem, base, x)
	})
}

func (r *recipes) addFloatPatterns(t ssa.Type) {
	r.add("clamp", t, func(g *generator) *ssa.Value {
		arms, first := []*ssa.Value{g.operand(t), g.operand(t)}, g.IntN(2)
		return g.Op(ssa.OpSelect, g.Op(ssa.OpFLt, arms...), arms[first], arms[1-first])
	})
}

func (r *recipes) addAtomics(t ssa.Type) {
	r.add("atomic", t, func(g *generator) *ssa.Value {
		op := pick(g, ssa.AtomicAdd, ssa.AtomicExchange, ssa.AtomicCompareSwap)
		base, offset := g.address(scratch)
		args := []*ssa.Value{base, g.operand(t)}
		if op == ssa.AtomicCompareSwap {
			args = []*ssa.Value{base, pick(g, args[1], g.Builder.Int(t, 0)), g.operand(t)}
		}
		return pick(g, g.Emit(ssa.OpHostAtomic, t, offset, op, args...), g.emit(ssa.OpFence, ssa.Void))
	})
}

func (r *recipes) addMaskOps(t ssa.Type) {
	r.add("bitsmask", t, func(g *generator) *ssa.Value {
		return g.Emit(ssa.OpBitsMask, t, g.Int64N(33-int64(t.Lanes())), nil, g.operand(ssa.I32))
	})
	r.add("all or none", t, func(g *generator) *ssa.Value {
		return g.OpImm(pick(g, ssa.OpEq, ssa.OpNe), g.emit(ssa.OpMaskBits, ssa.I32, g.operand(t)), pick[int64](g, 0, 1<<t.Lanes()-1))
	})
}

func (r *recipes) addWordOps() {
	r.addHalves(predx8)
	r.add("concat of truncations", i32x8, func(g *generator) *ssa.Value {
		half := func() *ssa.Value { return g.emit(ssa.OpTrunc, ssa.I32.Vector(4), g.operand(full(ssa.I64))) }
		return g.emit(ssa.OpConcat, i32x8, half(), half())
	})
	r.add("division by a splat", i32x8, func(g *generator) *ssa.Value {
		divisor := g.emit(ssa.OpSplat, i32x8, g.operand(ssa.I32))
		multiple := g.Op(ssa.OpMul, divisor, g.Op(ssa.OpShrS, g.operand(i32x8), g.operand(ssa.I32)))
		dividend := pick(g, g.operand(i32x8), multiple, g.OpImm(ssa.OpAdd, multiple, -1))
		return g.Op(pick(g, ssa.OpDivS, ssa.OpDivU, ssa.OpRemS, ssa.OpRemU), dividend, divisor)
	})
	r.add("lowbits", ssa.I32, func(g *generator) *ssa.Value {
		return g.emit(ssa.OpLowBits, ssa.I32, g.operand(ssa.I32), g.OpImm(ssa.OpAnd, g.operand(ssa.I32), 255))
	})
	r.add("firstbit", ssa.I32, func(g *generator) *ssa.Value {
		return g.emit(ssa.OpFirstBit, ssa.I32, g.OpImm(ssa.OpOr, g.operand(ssa.I32), 1<<31))
	})
	r.add("spend", ssa.Pred, func(g *generator) *ssa.Value { return g.Emit(ssa.OpSpend, ssa.Pred, 300_007, nil) })
}
