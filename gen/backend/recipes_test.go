package backend_test

import (
	"fmt"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/plan/simd"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// recipe builds one use of an operation, or of a pattern that selection looks for.
type recipe struct {
	name  string
	build func(g *generator) *ssa.Value
}

type recipes struct {
	unit
	all []recipe
}

func (r *recipes) add(name string, t ssa.Type, build func(g *generator) *ssa.Value) {
	r.all = append(r.all, recipe{fmt.Sprint(name, " ", t), build})
}

func allRecipes(u unit) []recipe {
	r := &recipes{unit: u}
	for _, op := range ssa.Ops(ssa.Arithmetic) {
		for _, rounding := range []ssa.Rounding{ssa.Nearest, ssa.TowardZero, ssa.Down, ssa.Up, ssa.Flushing, ssa.ToOdd} {
			if rounding == ssa.Nearest || op.Has(ssa.Rounds) && ssa.InLanes(op, rounding) {
				r.addArithmetic(op, rounding)
			}
		}
	}
	for _, t := range numbers {
		r.addLaneOps(t)
		if t.IsInt() {
			r.addIntegerPatterns(t)
			r.addIntegerPatterns(r.full(t))
			r.addAtomics(t)
		} else {
			r.addFloatPatterns(t)
			r.addFloatPatterns(r.full(t))
		}
	}
	r.addMaskOps(r.half(ssa.Pred))
	r.addMaskOps(r.full(ssa.Pred))
	r.addWordOps()
	return r.all
}

func (r *recipes) addArithmetic(op ssa.Op, rounding ssa.Rounding) {
	name := fmt.Sprint(op, ".", rounding)
	for _, pair := range ssa.Conversions(op) {
		for _, n := range []int{0, min(r.full(pair[0]).Lanes(), r.full(pair[1]).Lanes())} {
			from, to := pair[0].Vector(n), pair[1].Vector(n)
			if ssa.MeaningOf(op, pair[1], pair[0], rounding) == nil {
				continue
			}
			r.add(fmt.Sprint(name, " ", from), to, func(g *generator) *ssa.Value {
				return g.Emit(op, to, int64(rounding), nil, g.convertible(op, from))
			})
		}
	}
	if op.Has(ssa.Converts) {
		return
	}
	for _, scalar := range ssa.OperandTypes(op) {
		if op.Has(ssa.Rounds) && ssa.MeaningOf(op, scalar, scalar, rounding) == nil {
			continue
		}
		types := []ssa.Type{scalar, r.full(scalar)}
		if scalar == ssa.Pred {
			types = append(types, r.half(ssa.Pred))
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
	case ssa.OpDotS, ssa.OpDotU, ssa.OpDotUS:
		factor := func() *ssa.Value {
			x := g.operand(t)
			if t.IsVector() && g.IntN(4) == 0 {
				return g.emit(ssa.OpSplat, t, g.Emit(ssa.OpLane, t.Scalar(), g.Int64N(int64(t.Lanes())), nil, x))
			}
			return pick(g, x, x, g.OpImm(ssa.OpAnd, x, 0x7f7f7f7f))
		}
		return []*ssa.Value{factor(), factor(), g.operand(t)}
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
	t := r.full(scalar)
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
		t := pick(g, t, t, t.Vector(r.LeastShuffle/t.Size()))
		return g.Emit(ssa.OpShuffleVector, t, 0, &ssa.Pattern{Lanes: g.order(t, 2*t.Lanes())}, g.operand(t), g.operand(t))
	})
	if r.LeastMaskedStore > 0 {
		r.add("pokemasked", t, func(g *generator) *ssa.Value {
			g.results++
			elem := ssa.ElemOf(t)
			if elem == ssa.ElemI32 && r.HasMasks {
				elem = pick(g, elem, ssa.ElemU8, ssa.ElemU16)
			}
			return g.Emit(ssa.OpHostStoreMasked, ssa.Void, int64(outputs+outputBytes*(g.results-1)), elem, g.frame(), g.operand(t), g.operand(mask))
		})
	}
	if r.HasMasks {
		r.add("scatter", t, func(g *generator) *ssa.Value {
			g.results++
			scale, below := pick(g, 1, 2, 4, t.Size()), g.IntN(n)
			var index []uint64
			for _, place := range g.Perm(n) {
				index = append(index, uint64(uint32((place-below)*t.Size()/scale)))
			}
			offset := int64(outputs + outputBytes*(g.results-1) + below*t.Size())
			return g.Emit(ssa.OpHostScatter, ssa.Void, offset, ssa.ElemOf(t),
				g.frame(), g.operand(t), g.operand(mask), g.Func.VectorConst(ssa.I32.Vector(n), index), g.Func.Const(ssa.I32, uint64(scale)))
		})
		r.add("peekmasked", t, func(g *generator) *ssa.Value {
			whole := g.peek(t)
			return g.Emit(ssa.OpHostLoadMasked, t, whole.Int, whole.Aux, whole.Args[0], g.operand(mask))
		})
	}
	if r.VectorBytes > 16 {
		r.add("peekrepeated", t, func(g *generator) *ssa.Value {
			base, offset := g.address(inputsOf(t))
			return g.Emit(ssa.OpHostLoadRepeated, t, offset, ssa.ElemOf(t), base)
		})
	}
	r.add("neighbours", t, func(g *generator) *ssa.Value {
		of := pick(g, scalar, t)
		size, elem := int64(of.Size()*max(of.Lanes(), 1)), ssa.ElemOf(t)
		base, offset := g.address(inputsOf(t))
		first, order := int64(outputs+outputBytes*g.results), g.Perm(8)
		if g.IntN(2) == 0 {
			slices.Sort(order)
		}
		for run := range slices.Chunk(order, 1+g.IntN(8)) {
			var loaded []*ssa.Value
			for _, i := range run {
				loaded = append(loaded, g.Emit(ssa.OpHostLoad, of, offset+int64(i)*size%128, elem, base))
			}
			for j, i := range run {
				g.Emit(ssa.OpHostStore, ssa.Void, first+int64(i)*size, elem, g.frame(), loaded[j])
			}
		}
		g.results += max(1, 8*int(size)/outputBytes)
		return g.operand(t)
	})
	r.addHalves(t)
	if r.half(t).Lanes()*t.Size() > 16 {
		r.addHalves(r.half(t))
	}
	if t.Size() == 4 && r.FreeShuffles {
		r.add("permutetwo", t, func(g *generator) *ssa.Value {
			return g.emit(ssa.OpPermuteTwo, t, g.operand(t), g.operand(t), g.operand(r.full(ssa.I32)))
		})
	}
	if t.Size() == 4 {
		r.add("permute", t, func(g *generator) *ssa.Value {
			return g.emit(ssa.OpPermute, t, g.operand(t), pick(g, g.operand(r.full(ssa.I32)), g.Func.VectorConst(r.full(ssa.I32), g.order(t, n))))
		})
	}
}

// order returns lanes below limit, most often in one of the regular shapes that have instructions of their own.
func (g *generator) order(t ssa.Type, limit int) []uint64 {
	var steps [4]int
	for i := range steps {
		steps[i] = pick(g, 1<<i, 1<<i, 1<<i, 1<<g.IntN(5), 0)
	}
	start, turn, i := pick(g, 0, g.IntN(limit)), pick(g, 0, 0, g.IntN(limit)), -1
	if g.IntN(4) == 0 {
		return g.pattern(t, func() uint64 { return uint64(g.IntN(limit)) })
	}
	return g.pattern(t, func() uint64 {
		i++
		source := start
		for bit, step := range steps {
			source ^= i >> bit & 1 * step
		}
		return uint64((source + turn) % limit)
	})
}

func (r *recipes) addHalves(t ssa.Type) {
	halfOf := func(g *generator, x *ssa.Value) *ssa.Value {
		return g.Emit(ssa.OpHalf, t.Vector(x.Type.Lanes()/2), g.Int64N(2), nil, x)
	}
	half := t.Vector(t.Lanes() / 2)
	r.add("half", t, func(g *generator) *ssa.Value {
		if t != r.full(t) && g.IntN(2) == 0 {
			return halfOf(g, halfOf(g, g.operand(r.full(t))))
		}
		return halfOf(g, g.operand(t))
	})
	r.add("concat", t, func(g *generator) *ssa.Value { return g.emit(ssa.OpConcat, t, g.operand(half), g.operand(half)) })
}

func (r *recipes) addIntegerPatterns(t ssa.Type) {
	mask := ssa.Pred.Vector(t.Lanes())
	r.add("rotate", t, func(g *generator) *ssa.Value {
		x, n := g.operand(t), pick(g, 8, 16, 24, g.Int64N(int64(t.Bits())))
		return g.Op(pick(g, ssa.OpOr, ssa.OpXor, ssa.OpAdd), g.OpImm(ssa.OpShl, x, n), g.OpImm(ssa.OpShrU, x, int64(t.Bits())-n))
	})
	r.add("logic", t, func(g *generator) *ssa.Value {
		leaves := []*ssa.Value{g.operand(t), g.operand(t), g.operand(t), g.operand(t)}
		var tree func(depth int) *ssa.Value
		tree = func(depth int) *ssa.Value {
			if g.IntN(depth+1) == 0 {
				return pick(g, leaves...)
			}
			return g.Op(pick(g, ssa.OpAnd, ssa.OpOr, ssa.OpXor), tree(depth-1), pick(g, tree(depth-1), g.Op(ssa.OpNot, tree(0))))
		}
		return tree(3)
	})
	r.add("bit select", t, func(g *generator) *ssa.Value {
		either := func(op ssa.Op, x, y *ssa.Value) *ssa.Value { return pick(g, g.Op(op, x, y), g.Op(op, y, x)) }
		otherwise := g.operand(t)
		return either(ssa.OpXor, either(ssa.OpAnd, either(ssa.OpXor, g.operand(t), otherwise), g.operand(t)), otherwise)
	})
	r.add("shifted operand", t, func(g *generator) *ssa.Value {
		shifted := g.OpImm(pick(g, ssa.OpShl, ssa.OpShrS, ssa.OpShrU), g.operand(t), g.Int64N(int64(t.Bits())+1))
		args, first := []*ssa.Value{g.operand(t), pick(g, shifted, g.Op(ssa.OpMul, g.operand(t), g.operand(t)))}, g.IntN(2)
		return g.Op(pick(g, ssa.OpAdd, ssa.OpSub, ssa.OpAnd, ssa.OpOr, ssa.OpXor), args[first], args[1-first])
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
		case t == r.full(ssa.I32) && g.IntN(2) == 0:
			x = pick(g, g.operand(r.half(t)), g.emit(ssa.OpToHalf, t, g.convertible(ssa.OpToHalf, r.full(ssa.F32))))
		}
		if elem == ssa.ElemI32 {
			elem = pick(g, elem, ssa.ElemU8, ssa.ElemU16)
		}
		base, offset := g.address(scratch)
		return g.Emit(ssa.OpHostStore, ssa.Void, offset, elem, base, x)
	})
}

func (r *recipes) addFloatPatterns(t ssa.Type) {
	r.add("conditional update", t, func(g *generator) *ssa.Value {
		x := g.operand(t)
		arms, first := []*ssa.Value{x, g.Op(pick(g, ssa.OpFAdd, ssa.OpFSub, ssa.OpFMul), x, g.operand(t))}, g.IntN(2)
		return g.Op(ssa.OpSelect, g.operand(ssa.Pred.Vector(t.Lanes())), arms[first], arms[1-first])
	})
	if t.IsVector() {
		r.add("product by a lane", t, func(g *generator) *ssa.Value {
			factor := g.emit(ssa.OpSplat, t, g.Emit(ssa.OpLane, t.Scalar(), g.Int64N(int64(t.Lanes())), nil, g.operand(t)))
			return pick(g, g.Op(ssa.OpFMul, factor, g.operand(t)), g.Op(ssa.OpFMA, g.operand(t), factor, g.operand(t)))
		})
	}
	r.add("clamp", t, func(g *generator) *ssa.Value {
		arms, first := []*ssa.Value{g.operand(t), g.operand(t)}, g.IntN(2)
		return g.Op(ssa.OpSelect, g.Op(ssa.OpFLt, arms...), arms[first], arms[1-first])
	})
}

func (r *recipes) addAtomics(t ssa.Type) {
	r.add("add to memory", t, func(g *generator) *ssa.Value {
		base, offset := g.address(scratch)
		step, elem := g.operand(t), ssa.ElemOf(t)
		old := g.Emit(ssa.OpHostLoad, t, offset+pick[int64](g, 0, 0, 0, 8), elem, base)
		return g.Emit(ssa.OpHostStore, ssa.Void, offset, elem, base, g.Op(ssa.OpAdd, old, step))
	})
	r.add("atomic", t, func(g *generator) *ssa.Value {
		op := pick(g, ssa.AtomicAdd, ssa.AtomicExchange, ssa.AtomicCompareSwap)
		base, offset := g.address(scratch)
		args := []*ssa.Value{base, g.operand(t)}
		if op == ssa.AtomicCompareSwap {
			args = []*ssa.Value{base, pick(g, args[1], g.Builder.Int(t, 0)), g.operand(t)}
		}
		return pick(g, g.Emit(ssa.OpHostAtomic, t, offset, op, args...), g.Emit(ssa.OpFence, ssa.Void, 0, ssa.Ordering{Order: ssa.Sequential, Scope: ssa.DeviceScope}))
	})
}

func (r *recipes) addMaskOps(t ssa.Type) {
	r.add("bitsmask", t, func(g *generator) *ssa.Value {
		return g.Emit(ssa.OpBitsMask, t, g.Int64N(33-int64(t.Lanes())), nil, g.operand(ssa.I32))
	})
	r.add("set of masks", t, func(g *generator) *ssa.Value {
		masks, negated := []*ssa.Value{g.operand(t)}, g.IntN(2) == 0
		for range min(1<<g.IntN(4), ssa.WarpSize/t.Lanes()) - 1 { // masks that are alike make sets that are empty or full
			masks = append(masks, pick(g, g.operand(t), masks[0], masks[0]))
		}
		if negated {
			masks = simd.Map(masks, func(_ int, mask *ssa.Value) *ssa.Value { return g.Op(ssa.OpNot, mask) })
		}
		set := (&simd.Builder{Builder: g.Builder}).MaskBits(masks...)
		if g.IntN(2) == 0 {
			return set
		}
		return g.OpImm(pick(g, ssa.OpEq, ssa.OpNe), set, pick[int64](g, 0, 1<<(len(masks)*t.Lanes())-1))
	})
	r.add("all or none", t, func(g *generator) *ssa.Value {
		return g.OpImm(pick(g, ssa.OpEq, ssa.OpNe), g.emit(ssa.OpMaskBits, ssa.I32, g.operand(t)), pick[int64](g, 0, 1<<t.Lanes()-1))
	})
}

func (r *recipes) addWordOps() {
	r.addHalves(r.full(ssa.Pred))
	r.add("concat of truncations", r.full(ssa.I32), func(g *generator) *ssa.Value {
		half := func() *ssa.Value { return g.emit(ssa.OpTrunc, r.half(ssa.I32), g.operand(r.full(ssa.I64))) }
		return g.emit(ssa.OpConcat, r.full(ssa.I32), half(), half())
	})
	r.add("division by a splat", r.full(ssa.I32), func(g *generator) *ssa.Value {
		divisor := g.emit(ssa.OpSplat, r.full(ssa.I32), g.operand(ssa.I32))
		multiple := g.Op(ssa.OpMul, divisor, g.Op(ssa.OpShrS, g.operand(r.full(ssa.I32)), g.operand(ssa.I32)))
		dividend := pick(g, g.operand(r.full(ssa.I32)), multiple, g.OpImm(ssa.OpAdd, multiple, -1))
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
