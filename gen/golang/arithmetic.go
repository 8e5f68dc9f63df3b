package golang

import (
	"math"
	"slices"
	"strconv"

	"github.com/dave/jennifer/jen"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// constantExpr returns the constant of type t with the given bits.
func constantExpr(t ssa.Type, bits uint64) expr {
	switch t {
	case ssa.Pred:
		return boolean(bits != 0)
	case ssa.Ptr:
		return literal("nil")
	case ssa.F32:
		return floatLiteral(float64(math.Float32frombits(uint32(bits))), t, bits)
	case ssa.F64:
		return floatLiteral(math.Float64frombits(bits), t, bits)
	}
	return unsignedLiteral(bits)
}

func unsignedLiteral(n uint64) expr {
	if n < math.MaxUint16 || n < 1e12 && n%1000 == 0 {
		return literal(strconv.FormatUint(n, 10))
	}
	return literal("0x" + strconv.FormatUint(n, 16))
}

// floatLiteral spells out the bits of the numbers that Go has no constant for.
func floatLiteral(x float64, t ssa.Type, bits uint64) expr {
	if math.IsNaN(x) || math.IsInf(x, 0) || x == 0 && bits != 0 {
		return floatBits(t, "frombits", unsignedLiteral(bits))
	}
	return literal(strconv.FormatFloat(x, 'g', -1, t.Bits()))
}

// floatBits calls math.Float32bits or one of its kin.
func floatBits(t ssa.Type, way string, x expr) expr {
	return qualified("math", "Float"+strconv.Itoa(t.Bits())+way).call(x)
}

func meaningOf(v *ssa.Value) *ssa.Meaning {
	return ssa.MeaningOf(v.Op, v.Type, v.Args[0].Type, v.Rounding())
}

func isLogic(v *ssa.Value) bool { return v.Type == ssa.Pred && (v.Op == ssa.OpAnd || v.Op == ssa.OpOr) }

var directions = [...]string{ssa.TowardZero: "TowardZero", ssa.Down: "Down", ssa.Up: "Up"}

// arithmetic prints the Meaning of v, whose operands are not all constants.
func (f *function) arithmetic(v *ssa.Value) expr {
	if v.Rounding() == ssa.Flushing && f.fastPath[v.ID] {
		return f.flushing(v)
	}
	meaning := meaningOf(v)
	switch meaning.Form {
	case ssa.Infix:
		return f.infix(v, meaning)
	case ssa.Prefix:
		if v.Type == ssa.Pred {
			return f.negation(v.Args[0])
		}
		return prefix(meaning.Name, f.operand(v.Args[0]))
	case ssa.Cast:
		return f.operandAs(v.Args[0], meaning.Signed).to(goTypes[v.Type])
	}
	args := f.operands(v.Args)
	if isFMA32(v) && !mayTie(v) {
		return qualified(arithPath, "WideFMA").call(args...).to("float32")
	}
	if isFMA32(v) && f.runsOnce(v) {
		return qualified(arithPath, "FMA32Once").call(args...)
	}
	if meaning.Directed {
		args = append(args, qualified(arithPath, directions[v.Rounding()]))
	}
	return qualified(meaning.Package, meaning.Name).call(args...)
}

// mirrors turns a compare round, so that its constant comes last.
var mirrors = map[string]string{"==": "==", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}

func (f *function) infix(v *ssa.Value, meaning *ssa.Meaning) expr {
	a, b := v.Args[0], v.Args[1]
	bits, isConstant := f.constant(b)
	switch {
	case v.Has(ssa.Shifts):
		return f.shift(v, meaning)
	case isLogic(v) && a == b:
		return f.operand(a) // go vet rejects a && a
	case v.Op == ssa.OpAdd && isConstant && v.Type.Signed(bits) > math.MinInt32:
		return plus(f.operand(a), v.Type.Signed(bits))
	case v.Op == ssa.OpSub && a.IsConst(0):
		return prefix("-", f.operand(b))
	}
	operator := meaning.Name
	if a.Op == ssa.OpConst && mirrors[operator] != "" {
		a, operator, b = b, mirrors[operator], a
	}
	e := infix(f.operandAs(a, meaning.Signed), operator, f.operandAs(b, meaning.Signed))
	if v.Op == ssa.OpFMul || v.Op == ssa.OpFDiv {
		// Only a conversion stops Go from fusing a product with a sum, and it turns some quotients into products.
		return e.to(goTypes[v.Type])
	}
	return e
}

func (f *function) shift(v *ssa.Value, meaning *ssa.Meaning) expr {
	x, count := f.operandAs(v.Args[0], meaning.Signed), f.operand(v.Args[1])
	if bits, ok := f.constant(v.Args[1]); ok {
		count = unsignedLiteral(min(bits, uint64(v.Type.Bits()-1))) // go vet rejects more
	}
	if !meaning.Signed {
		return infix(x.typed(v.Type), meaning.Name, count)
	}
	if x.untyped {
		x = x.to(signedTypes[v.Type])
	}
	return infix(x, meaning.Name, count).to(goTypes[v.Type])
}

func (f *function) operandAs(v *ssa.Value, signed bool) expr {
	bits, isConstant := f.constant(v)
	switch {
	case !signed:
		return f.operand(v)
	case isConstant:
		return number(v.Type.Signed(bits))
	}
	return f.operand(v).to(signedTypes[v.Type])
}

var opposites = map[string]string{"==": "!=", "!=": "==", "<": ">=", "<=": ">"}

// negation returns the opposite of the Pred v.
func (f *function) negation(v *ssa.Value) expr {
	switch {
	case !f.inlined[v.ID]:
	case v.Op == ssa.OpNot:
		return f.operand(v.Args[0])
	case v.Op.Has(ssa.Compares) && v.Args[0].Type.IsInt() || v.Op == ssa.OpFEq:
		opposite := *meaningOf(v)
		opposite.Name = opposites[opposite.Name]
		return f.infix(v, &opposite)
	}
	return prefix("!", f.operand(v))
}

// flushing prints the Meaning of an operation that flushes subnormals, in parts that Go inlines. It spares the operands that have none.
func (f *function) flushing(v *ssa.Value) expr {
	flush, narrow, args := qualified(arithPath, "Flush32"), qualified(arithPath, "NarrowFlushing"), f.operands(v.Args)
	for i, arg := range v.Args {
		if !arg.NeverSubnormal() {
			args[i] = flush.call(args[i])
		}
	}
	if v.Op == ssa.OpFMA {
		return narrow.call(qualified(arithPath, "NudgedFMA").call(args...))
	}
	operator := ssa.MeaningOf(v.Op, ssa.F32, ssa.F32, ssa.Nearest).Name
	if v.Op == ssa.OpFAdd || v.Op == ssa.OpFSub {
		return flush.call(infix(args[0], operator, args[1]))
	}
	return narrow.call(infix(args[0].typed(ssa.F32).to("float64"), operator, args[1].typed(ssa.F32).to("float64")))
}

// mayTie reports whether the isFMA32 v could go wrong by being rounded twice.
// A mere product cannot. With a power of two as a factor it is a sum of two float32s, which cannot either.
func mayTie(v *ssa.Value) bool {
	const fraction = 1<<23 - 1
	return !v.Args[2].IsConst(0) && !slices.ContainsFunc(v.Args[:2], func(factor *ssa.Value) bool {
		bits, ok := factor.Const()
		return ok && bits&fraction == 0
	})
}

// splitFMA prints the common path of arith.FMA32 in parts that Go inlines into any function.
func (f *function) splitFMA(s *scope, v *ssa.Value) {
	sum, wide := ident("sum"), qualified(arithPath, "WideFMA").call(f.operands(v.Args)...)
	test := qualified(arithPath, "MayTie").call(sum)
	rare, common := s.branch(primary(jen.Add(sum.code).Op(":=").Add(wide.code).Op(";").Add(test.code), wide))
	rare.assign(f.variable(v), f.expression(v))
	common.assign(f.variable(v), sum.to("float32"))
}
