package opt

import (
	"cmp"
	"math/bits"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// integer simplifies arithmetic on integers and predicates.
func (fo *folder) integer(v *ssa.Value) *ssa.Value {
	if v.Op == ssa.OpNot {
		return fo.not(v.Args[0])
	}
	if len(v.Args) != 2 {
		return nil
	}
	x, y := v.Args[0], v.Args[1]
	if v.Op.Has(ssa.Commutative) && v.Op != ssa.OpMulHiS && v.Op != ssa.OpMulHiU &&
		x.Op == v.Op && x.Args[1].Op == ssa.OpConst && y.Op == ssa.OpConst {
		return fo.op(v.Op, x.Args[0], fo.op(v.Op, x.Args[1], y))
	}
	if fo.inAddress {
		if w := fo.liftOffset(v.Op, x, y); w != nil {
			return w
		}
		if w := fo.exposeIndex(v.Op, x, y); w != nil {
			return w
		}
	}
	switch v.Op {
	case ssa.OpAdd:
		return fo.add(x, y)
	case ssa.OpSub:
		return fo.sub(x, y)
	case ssa.OpMul:
		return fo.mul(x, y)
	case ssa.OpDivS, ssa.OpDivU, ssa.OpRemS, ssa.OpRemU:
		return fo.divide(v.Op, x, y)
	case ssa.OpMinS, ssa.OpMinU, ssa.OpMaxS, ssa.OpMaxU:
		return fo.extreme(v.Op, x, y)
	case ssa.OpAnd:
		return fo.and(x, y)
	case ssa.OpOr:
		return fo.or(x, y)
	case ssa.OpXor:
		return fo.xor(x, y)
	case ssa.OpShl, ssa.OpShrS, ssa.OpShrU:
		return fo.shift(v.Op, x, y)
	}
	return nil
}

func isNegation(v *ssa.Value) bool { return v.Op == ssa.OpSub && v.Args[0].IsConst(0) }

func (fo *folder) add(x, y *ssa.Value) *ssa.Value {
	switch {
	case y.IsConst(0):
		return x
	case x.Op == ssa.OpSub && x.Args[1] == y:
		return x.Args[0]
	case y.Op == ssa.OpSub && y.Args[1] == x:
		return y.Args[0]
	case isNegation(y):
		return fo.op(ssa.OpSub, x, y.Args[1])
	case isNegation(x) && y.Op != ssa.OpConst:
		return fo.op(ssa.OpSub, y, x.Args[1])
	}
	whole, some, isPart := withConst(x, ssa.OpAnd)
	if same, others, ok := withConst(y, ssa.OpAnd); ok && isPart && same == whole && some&others == 0 {
		return fo.imm(ssa.OpAnd, whole, some|others)
	}
	return nil
}

func (fo *folder) sub(x, y *ssa.Value) *ssa.Value {
	switch {
	case x == y:
		return fo.like(x, 0)
	case y.Op == ssa.OpConst:
		return fo.op(ssa.OpAdd, x, fo.op(ssa.OpSub, fo.like(y, 0), y))
	case isNegation(y):
		return fo.op(ssa.OpAdd, x, y.Args[1])
	case y.Op == ssa.OpSub && y.Args[0] == x:
		return y.Args[1]
	}
	if base, mask, ok := withConst(y, ssa.OpAnd); ok && base == x {
		return fo.imm(ssa.OpAnd, x, ^mask)
	}
	if base, offset, ok := withConst(y, ssa.OpAdd); ok && base == x {
		return fo.like(x, -offset)
	}
	return otherOperand(x, ssa.OpAdd, y)
}

func (fo *folder) mul(x, y *ssa.Value) *ssa.Value {
	n, ok := y.Const()
	switch {
	case !ok:
		return nil
	case bits.OnesCount64(n) == 1:
		return fo.imm(ssa.OpShl, x, uint64(bits.TrailingZeros64(n)))
	case y.IsConst(-1):
		return fo.op(ssa.OpSub, fo.like(x, 0), x)
	}
	if base, count, ok := withConst(x, ssa.OpShl); ok {
		return fo.imm(ssa.OpMul, base, n<<count)
	}
	return nil
}

func (fo *folder) extreme(op ssa.Op, x, y *ssa.Value) *ssa.Value {
	order := ssa.OpLeU
	if op == ssa.OpMinS || op == ssa.OpMaxS {
		order = ssa.OpLeS
	}
	switch {
	case fo.always(order, y, x):
		x, y = y, x
	case !fo.always(order, x, y):
		return nil
	}
	if op == ssa.OpMinS || op == ssa.OpMinU {
		return x
	}
	return y
}

func (fo *folder) not(x *ssa.Value) *ssa.Value {
	if x.Op == ssa.OpNot {
		return x.Args[0]
	}
	if opposite, ok := analysis.Negations[x.Op]; ok && fo.usedOnce(x) && !x.Type.IsVector() {
		if opposite.Has(ssa.Commutative) {
			return fo.op(opposite, x.Args[0], x.Args[1])
		}
		return fo.op(opposite, x.Args[1], x.Args[0])
	}
	return nil
}

func complementary(x, y *ssa.Value) bool {
	return x.Op == ssa.OpNot && x.Args[0] == y || y.Op == ssa.OpNot && y.Args[0] == x
}

// absorb simplifies x op y, where op is And or Or and dual is the other, if y is built from x.
func absorb(op, dual ssa.Op, x, y *ssa.Value) *ssa.Value {
	switch {
	case x == y, otherOperand(y, dual, x) != nil:
		return x
	case otherOperand(y, op, x) != nil:
		return y
	}
	return nil
}

func (fo *folder) and(x, y *ssa.Value) *ssa.Value {
	kx, ky := fo.facts.Of(x), fo.facts.Of(y)
	switch {
	case kx.May&ky.May == 0, complementary(x, y):
		return fo.like(x, 0)
	case kx.May&^ky.Must == 0:
		return x
	case ky.May&^kx.Must == 0:
		return y
	}
	if simpler := fo.within(x, ky.May); simpler != x {
		return fo.op(ssa.OpAnd, simpler, y)
	}
	return cmp.Or(absorb(ssa.OpAnd, ssa.OpOr, x, y), absorb(ssa.OpAnd, ssa.OpOr, y, x), fo.raiseBound(x, y), fo.raiseBound(y, x))
}

func (fo *folder) or(x, y *ssa.Value) *ssa.Value {
	kx, ky := fo.facts.Of(x), fo.facts.Of(y)
	switch {
	case ky.May&^kx.Must == 0:
		return x
	case kx.May&^ky.Must == 0:
		return y
	case complementary(x, y):
		return fo.like(x, x.Type.Ones())
	case x.Op == ssa.OpAnd && y.Op == ssa.OpAnd:
		if w := fo.factor(x, y); w != nil {
			return w
		}
	}
	if fo.inAddress && x.Type.IsInt() && kx.May&ky.May == 0 {
		return fo.op(ssa.OpAdd, x, y)
	}
	return cmp.Or(absorb(ssa.OpOr, ssa.OpAnd, x, y), absorb(ssa.OpOr, ssa.OpAnd, y, x))
}

// factor turns s&a | s&b into s & (a|b), where a|b is constant. It joins the halves of a
// register that was taken apart, and the masks of the arms of a branch.
func (fo *folder) factor(x, y *ssa.Value) *ssa.Value {
	for i, shared := range x.Args {
		a, b := x.Args[1-i], otherOperand(y, ssa.OpAnd, shared)
		if b != nil && (complementary(a, b) || a.Op == ssa.OpConst && b.Op == ssa.OpConst) {
			return fo.op(ssa.OpAnd, shared, fo.op(ssa.OpOr, a, b))
		}
	}
	return nil
}

func (fo *folder) xor(x, y *ssa.Value) *ssa.Value {
	switch {
	case y.IsConst(0):
		return x
	case y.IsConst(-1):
		return fo.op(ssa.OpNot, x)
	case x == y:
		return fo.like(x, 0)
	}
	return cmp.Or(otherOperand(x, ssa.OpXor, y), otherOperand(y, ssa.OpXor, x))
}

// within returns x, or a value that x is built from and that equals it in the bits of mask.
func (fo *folder) within(x *ssa.Value, mask uint64) *ssa.Value {
	if x.Op != ssa.OpAnd && x.Op != ssa.OpOr && x.Op != ssa.OpXor && x.Op != ssa.OpAdd {
		return x
	}
	mask &= x.Type.Ones()
	if x.Op == ssa.OpAdd {
		mask = lowMask(bits.Len64(mask))
	}
	for i, arg := range x.Args {
		if k := fo.facts.Of(arg); x.Op == ssa.OpAnd && mask&^k.Must == 0 || x.Op != ssa.OpAnd && mask&k.May == 0 {
			return x.Args[1-i]
		}
	}
	return x
}

func (fo *folder) shift(op ssa.Op, x, count *ssa.Value) *ssa.Value {
	n, constant := count.Const()
	width := uint64(x.Type.Bits())
	switch {
	case op == ssa.OpShrS && fo.nonNegative(x):
		return fo.op(ssa.OpShrU, x, count)
	case count.Op == ssa.OpSplat && count.Args[0].Type == ssa.I32:
		return fo.op(op, x, count.Args[0])
	case !constant:
		return nil
	case n == 0:
		return x
	case n >= width && op == ssa.OpShrS:
		return fo.imm(op, x, width-1)
	case n >= width:
		return fo.like(x, 0)
	case count.Type != ssa.I32:
		return fo.imm(op, x, n)
	}
	kept := x.Type.Ones() << n
	if op == ssa.OpShl {
		kept = x.Type.Ones() >> n
	}
	if simpler := fo.within(x, kept); simpler != x && (op != ssa.OpShl || !fo.inAddress) {
		return fo.op(op, simpler, count)
	}
	return fo.secondShift(op, x, n)
}

// secondShift combines a shift by n with the shift or the product that x is.
func (fo *folder) secondShift(op ssa.Op, x *ssa.Value, n uint64) *ssa.Value {
	if base, factor, ok := withConst(x, ssa.OpMul); ok && op == ssa.OpShl && fo.usedOnce(x) {
		return fo.imm(ssa.OpMul, base, factor<<n)
	}
	if !x.Op.Has(ssa.Shifts) {
		return nil
	}
	base, first, ok := withConst(x, x.Op)
	switch {
	case !ok:
		return nil
	case x.Op == op:
		return fo.imm(op, base, first+n)
	case op == ssa.OpShrS && x.Op == ssa.OpShl && first >= n && fo.facts.Of(base).FitsSigned(x.Type.Bits()-int(min(first, 64))):
		return fo.imm(ssa.OpShl, base, first-n)
	case first != n || op == ssa.OpShrS:
		return nil
	case op == ssa.OpShl:
		return fo.imm(ssa.OpAnd, base, x.Type.Ones()<<n)
	case x.Op == ssa.OpShl:
		return fo.imm(ssa.OpAnd, base, x.Type.Ones()>>n)
	}
	return nil
}
