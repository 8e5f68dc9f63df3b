package opt

import (
	"cmp"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// always reports whether the integer compare is certain to hold.
func (fo *folder) always(op ssa.Op, x, y *ssa.Value) bool {
	if x == y {
		return op == ssa.OpEq || op == ssa.OpLeS || op == ssa.OpLeU
	}
	return analysis.Implies(op, fo.facts.Of(x), fo.facts.Of(y))
}

func (fo *folder) compare(op ssa.Op, x, y *ssa.Value) *ssa.Value {
	result := ssa.Pred.Vector(x.Type.Lanes())
	switch {
	case fo.always(op, x, y):
		return fo.f.Const(result, 1)
	case fo.always(analysis.Negations[op], y, x):
		return fo.f.Const(result, 0)
	case x.Type == ssa.I64:
		if w := fo.compareNarrow(op, x, y); w != nil {
			return w
		}
	}
	if op != ssa.OpEq && op != ssa.OpNe {
		return nil
	}
	if (x.Op == ssa.OpSub || x.Op == ssa.OpXor) && y.IsConst(0) && fo.usedOnce(x) {
		return fo.op(op, x.Args[0], x.Args[1])
	}
	return nil
}

// compareNarrow compares two I64 as I32, if both are extended from that in the same way.
func (fo *folder) compareNarrow(op ssa.Op, x, y *ssa.Value) *ssa.Value {
	isWidened := func(v *ssa.Value) bool { return v.Op == ssa.OpSExt || v.Op == ssa.OpZExt || v.Op == ssa.OpConst }
	kx, ky := fo.facts.Of(x), fo.facts.Of(y)
	switch {
	case !isWidened(x) || !isWidened(y):
		return nil
	case kx.FitsSigned(32) && ky.FitsSigned(32):
	case (kx.May|ky.May)>>32 != 0:
		return nil
	case op == ssa.OpLtS:
		op = ssa.OpLtU
	case op == ssa.OpLeS:
		op = ssa.OpLeU
	}
	return fo.op(op, fo.convert(ssa.OpTrunc, ssa.I32, x), fo.convert(ssa.OpTrunc, ssa.I32, y))
}

// choice simplifies cond ? x : y.
func (fo *folder) choice(cond, x, y *ssa.Value) *ssa.Value {
	switch {
	case x == y, cond.IsConst(1), y.Op == ssa.OpUndef:
		return x
	case cond.IsConst(0), x.Op == ssa.OpUndef:
		return y
	case cond.Op == ssa.OpNot:
		return fo.op(ssa.OpSelect, cond.Args[0], y, x)
	case x.Op == ssa.OpSelect && x.Args[0] == cond:
		return fo.op(ssa.OpSelect, cond, x.Args[1], y)
	case y.Op == ssa.OpSelect && y.Args[0] == cond:
		return fo.op(ssa.OpSelect, cond, x, y.Args[2])
	case x.Type == cond.Type:
		return fo.logicalChoice(cond, x, y)
	case cond.Op == ssa.OpLtS && cond.Args[0].Type == x.Type && cond.Args[1].IsConst(0) && x.IsConst(-1) && y.IsConst(0):
		return fo.imm(ssa.OpShrS, cond.Args[0], uint64(x.Type.Bits()-1))
	case cond.Op.Has(ssa.Compares) && x.Type.IsInt():
		return cmp.Or(fo.orderedChoice(cond, x, y), fo.countChoice(cond, x, y))
	}
	return nil
}

func (fo *folder) logicalChoice(cond, x, y *ssa.Value) *ssa.Value {
	switch {
	case x.IsConst(1), x == cond:
		return fo.op(ssa.OpOr, cond, y)
	case y.IsConst(0), y == cond:
		return fo.op(ssa.OpAnd, cond, x)
	case x.IsConst(0):
		return fo.op(ssa.OpAnd, fo.op(ssa.OpNot, cond), y)
	case y.IsConst(1):
		return fo.op(ssa.OpOr, fo.op(ssa.OpNot, cond), x)
	}
	return nil
}

// orderedChoice simplifies a choice between the two integers that cond compares.
func (fo *folder) orderedChoice(cond, x, y *ssa.Value) *ssa.Value {
	if otherOperand(cond, cond.Op, x) != y {
		return nil
	}
	extremes := [2]ssa.Op{ssa.OpMinU, ssa.OpMaxU}
	switch cond.Op {
	case ssa.OpEq:
		return y
	case ssa.OpNe:
		return x
	case ssa.OpLtS, ssa.OpLeS:
		extremes = [2]ssa.Op{ssa.OpMinS, ssa.OpMaxS}
	}
	return fo.op(extremes[slices.Index(cond.Args, x)], x, y)
}

// overChoice applies v to each constant that its one variable operand chooses among.
// It sees through the truth values that unoptimised code keeps as integers.
func (fo *folder) overChoice(v *ssa.Value) *ssa.Value {
	at := slices.IndexFunc(v.Args, func(arg *ssa.Value) bool { return arg.Op != ssa.OpConst })
	choice := v.Args[at]
	if v.Op == ssa.OpSelect || choice.Op != ssa.OpSelect && choice.Op != ssa.OpPhi || !allConstant(v.Args[at+1:]) ||
		choice.Type.Lanes() != v.Type.Lanes() || v.Type.IsVector() && choice.Type.Size() != v.Type.Size() ||
		!fo.usedOnce(choice) && !v.Op.Has(ssa.Compares) {
		return nil
	}
	options := choice.Args
	if choice.Op == ssa.OpSelect {
		options = options[1:]
	}
	if !allConstant(options) {
		return nil
	}
	results, args := make([]*ssa.Value, len(options)), slices.Clone(v.Args)
	for i, option := range options {
		args[at] = option
		results[i] = fo.evaluate(v, args)
	}
	if choice.Op == ssa.OpSelect {
		return fo.op(ssa.OpSelect, choice.Args[0], results[0], results[1])
	}
	phi := choice.Block.NewPhi(v.Type, results...)
	fo.facts.Learn(phi)
	return phi
}
