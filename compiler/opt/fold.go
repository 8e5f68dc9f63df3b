package opt

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Fold evaluates what is constant, branches included, and applies exact algebraic identities.
//
// It leaves constants on the right of commutative operations, subtracts none, multiplies by no
// power of two, and divides by none. An address ends as x + constant where wrapping allows.
//
//	a = sub x, 1; b = mul a, 4; load b    =>    c = shl x, 2; b = add c, -4; load b
func Fold(f *ssa.Func) {
	f.Tidy()
	facts := analysis.NewFacts(f)
	for round, changed := 0, true; changed && round < maxRounds; round++ {
		facts.Forget()
		changed = foldOnce(f, facts)
		changed = narrow(f) || changed
		changed = retypeFloatPhis(f) || changed
		changed = unpackHalfPhis(f) || changed
	}
}

// folder rebuilds each block in turn. A rule returns a simpler equal of its value, or nil.
// It builds that with op and its kin, which simplify what they build.
type folder struct {
	f     *ssa.Func
	facts *analysis.Facts
	uses  []int // by ID, for the values that were there at the start

	root      *ssa.Value // the value being simplified
	inAddress bool       // root is a term of some address
	changed   bool
}

func foldOnce(f *ssa.Func, facts *analysis.Facts) bool {
	fo := &folder{f: f, uses: f.UseCounts(), facts: facts}
	terms, visited := addressTerms(f), make([]bool, f.BlockCount())
	var values []*ssa.Value
	for _, b := range f.Blocks {
		if b != f.Entry() && !slices.ContainsFunc(b.Preds, func(pred *ssa.Block) bool { return visited[pred.ID] }) {
			// Dropping the edges of dead blocks at once lets the phis ahead fold in this round.
			for len(b.Preds) == 0 && len(b.Succs) > 0 {
				b.RemoveEdge(b.Succs[0])
			}
			continue
		}
		visited[b.ID] = true
		values, b.Values = append(values[:0], b.Values...), b.Values[:0]
		for _, v := range values {
			fo.root, fo.inAddress = v, terms[v.ID]
			fo.visit(v)
		}
		fo.branch(b)
	}
	f.Tidy()
	return fo.changed
}

func (fo *folder) visit(v *ssa.Value) {
	resolveOperands(v)
	if w := fo.place(v); w != v {
		if w.ID < len(fo.uses) {
			fo.uses[w.ID] += fo.uses[v.ID] - 1
		}
		v.ReplaceWith(w)
		fo.changed = true
	}
}

// place returns a simpler equal of v, or else appends v to the current block.
func (fo *folder) place(v *ssa.Value) *ssa.Value {
	if w := fo.simplify(v); w != nil {
		return w
	}
	if k := fo.facts.Learn(v); k.IsConst() && !v.Op.Has(ssa.SideEffect) {
		return fo.f.Const(v.Type, k.Must)
	}
	return fo.root.Block.Append(v)
}

func (fo *folder) simplify(v *ssa.Value) *ssa.Value {
	switch {
	case v.Op == ssa.OpPhi:
		return fo.phi(v)
	case !v.Op.Has(ssa.Arithmetic):
		return fo.nonArithmetic(v)
	case allConstant(v.Args):
		return fo.evaluate(v, v.Args)
	case v.Op.Has(ssa.Commutative) && v.Args[0].Op == ssa.OpConst && v.Args[1].Op != ssa.OpConst:
		v.Args[0], v.Args[1] = v.Args[1], v.Args[0]
	}
	if w := fo.overChoice(v); w != nil {
		return w
	}
	switch t := v.Args[0].Type; {
	case v.Op == ssa.OpSelect:
		return fo.choice(v.Args[0], v.Args[1], v.Args[2])
	case v.Op.Has(ssa.Converts):
		return fo.conversion(v, v.Args[0])
	case t.IsFloat():
		return fo.float(v)
	case v.Op.Has(ssa.Compares):
		return fo.compare(v.Op, v.Args[0], v.Args[1])
	}
	return fo.integer(v)
}

func (fo *folder) phi(v *ssa.Value) *ssa.Value {
	first := v.Args[0]
	if fo.facts.Knows(first) && !slices.ContainsFunc(v.Args, func(arg *ssa.Value) bool { return arg != first && arg != v }) {
		return first
	}
	return nil
}

func (fo *folder) branch(b *ssa.Block) {
	if b.Kind != ssa.If {
		return
	}
	cond := b.Controls[0].Source()
	if bits, ok := cond.Const(); ok {
		b.RemoveEdge(b.Succs[bits])
		fo.changed = true
	} else if cond.Op == ssa.OpNot {
		b.Controls[0] = cond.Args[0]
		slices.Reverse(b.Succs)
	}
}

func allConstant(values []*ssa.Value) bool {
	return !slices.ContainsFunc(values, func(v *ssa.Value) bool { return v.Op != ssa.OpConst })
}

// laneOf returns lane i of a constant. A scalar counts as the same in every lane.
func laneOf(constant *ssa.Value, i int) uint64 {
	if pattern, ok := constant.Aux.(*ssa.Pattern); ok {
		return pattern.Lanes[i]
	}
	return uint64(constant.Int)
}

// lanewise returns the constant of type t, a vector or a scalar, whose lanes lane gives.
func (fo *folder) lanewise(t ssa.Type, lane func(i int) uint64) *ssa.Value {
	lanes := make([]uint64, max(t.Lanes(), 1))
	for i := range lanes {
		lanes[i] = lane(i) & t.Ones()
	}
	return fo.f.VectorConst(t, lanes)
}

// evaluate returns what v would give for constant operands.
func (fo *folder) evaluate(v *ssa.Value, args []*ssa.Value) *ssa.Value {
	return fo.lanewise(v.Type, func(i int) uint64 {
		operands := make([]uint64, len(args))
		for j, arg := range args {
			operands[j] = laneOf(arg, i)
		}
		if v.Op.Has(ssa.Shifts) {
			operands[1] = min(operands[1], 64)
		}
		return ssa.Eval(v.Op, v.Type.Scalar(), args[0].Type.Scalar(), v.Rounding(), operands...)
	})
}

// emit builds a simplified operation of any kind.
func (fo *folder) emit(op ssa.Op, t ssa.Type, immediate int64, args ...*ssa.Value) *ssa.Value {
	v := fo.f.NewValue(op, t, args...)
	v.Int, v.Pos = immediate, fo.root.Pos
	return fo.place(v)
}

// op builds simplified arithmetic whose type follows from its operands.
func (fo *folder) op(op ssa.Op, args ...*ssa.Value) *ssa.Value {
	t := args[len(args)-1].Type
	if op.Has(ssa.Shifts) {
		t = args[0].Type
	} else if op.Has(ssa.Compares) {
		t = ssa.Pred.Vector(t.Lanes())
	}
	return fo.emit(op, t, 0, args...)
}

// imm is op with a constant on the right.
func (fo *folder) imm(op ssa.Op, x *ssa.Value, n uint64) *ssa.Value {
	if op.Has(ssa.Shifts) {
		return fo.op(op, x, fo.f.Const(ssa.I32, n))
	}
	return fo.op(op, x, fo.like(x, n))
}

// convert builds a simplified conversion to the element type t.
func (fo *folder) convert(op ssa.Op, t ssa.Type, x *ssa.Value) *ssa.Value {
	return fo.emit(op, t.Vector(x.Type.Lanes()), 0, x)
}

// like returns the constant n of x's type.
func (fo *folder) like(x *ssa.Value, n uint64) *ssa.Value { return fo.f.Const(x.Type, n) }

// usedOnce reports whether v dies with its user, so that a rule may rebuild it at no cost.
func (fo *folder) usedOnce(v *ssa.Value) bool { return v.ID >= len(fo.uses) || fo.uses[v.ID] <= 1 }

// withConst matches x op n, for a constant n that is the same in every lane.
func withConst(v *ssa.Value, op ssa.Op) (x *ssa.Value, n uint64, ok bool) {
	if v.Op != op {
		return nil, 0, false
	}
	n, ok = v.Args[1].Const()
	return v.Args[0], n, ok
}

// otherOperand matches x op other or other op x.
func otherOperand(v *ssa.Value, op ssa.Op, x *ssa.Value) (other *ssa.Value) {
	if i := slices.Index(v.Args, x); v.Op == op && i >= 0 {
		return v.Args[1-i]
	}
	return nil
}

func (fo *folder) nonNegative(v *ssa.Value) bool { return fo.facts.Of(v).Min >= 0 }

// lowMask returns the number whose low n bits are set.
func lowMask(n int) uint64 { return 1<<n - 1 }
