package opt

import "github.com/ptxgo/ptxgo/compiler/ssa"

// rewrite visits the values of a tidy function in reverse postorder. What visit builds goes
// before the value, which stays unless visit replaces it or turns it into a result list.
func rewrite(f *ssa.Func, visit func(build *ssa.Builder, v *ssa.Value)) {
	build := ssa.NewBuilder(f)
	for _, b := range f.Blocks {
		values := b.Values
		build.Block, b.Values = b, make([]*ssa.Value, 0, len(values))
		for _, v := range values {
			resolveOperands(v)
			build.Pos = v.Pos
			visit(build, v)
			b.Append(v)
		}
	}
	build.Finish()
}

// openGap splits b before a value. It returns a builder for a new block that follows the first
// part, and the second part, which nothing jumps to yet.
func openGap(b *ssa.Block, index int) (build *ssa.Builder, after *ssa.Block) {
	after = b.SplitAt(index)
	gap := b.SplitEdge(after)
	gap.RemoveEdge(after)
	return &ssa.Builder{Func: b.Func, Block: gap, Pos: after.Values[0].Pos}, after
}

// opResults marks what is left of a call or an access that has been done away with:
// a list of its results, for its extracts to find.
const opResults = ssa.OpInvalid

// replaceResults does away with v, whose users get results instead once resolveOperands has seen its extracts.
func replaceResults(v *ssa.Value, results ...*ssa.Value) {
	if v.Type == ssa.Tuple || v.Type == ssa.Void {
		v.Op, v.Args, v.Aux = opResults, results, nil
	} else {
		v.ReplaceWith(results[0])
	}
}

// resolveOperands makes v refer to what has replaced its operands.
func resolveOperands(v *ssa.Value) {
	if v.Op == ssa.OpExtract && v.Args[0].Op == opResults {
		v.ReplaceWith(v.Args[0].Args[v.Int])
	}
	for i, arg := range v.Args {
		if arg.Op == ssa.OpCopy {
			v.Args[i] = arg.Source()
		}
	}
}

// splitOffset returns an address as a base, which is nil for a constant, plus a signed offset.
func splitOffset(address *ssa.Value) (base *ssa.Value, offset int64) {
	if n, ok := address.Const(); ok {
		return nil, address.Type.Signed(n)
	}
	if base, n, ok := withConst(address, ssa.OpAdd); ok {
		return base, address.Type.Signed(n)
	}
	return address, 0
}

// bitsOf returns the integer that has x's bits.
func bitsOf(build *ssa.Builder, x *ssa.Value) *ssa.Value {
	if x.Type.IsInt() {
		return x
	}
	return build.Convert(ssa.OpBitcast, otherKind(x.Type), x)
}

// reinterpret returns x as t, which is of the same size.
func reinterpret(build *ssa.Builder, x *ssa.Value, t ssa.Type) *ssa.Value {
	if x.Type == t {
		return x
	}
	return build.Convert(ssa.OpBitcast, t, x)
}

// otherKind returns the float of a scalar integer's size, or the integer of a float's.
func otherKind(t ssa.Type) ssa.Type {
	return [...]ssa.Type{ssa.I32: ssa.F32, ssa.I64: ssa.F64, ssa.F32: ssa.I32, ssa.F64: ssa.I64}[t]
}

// fromBits returns the value that reading elem gives, from an integer that has its bytes at the bottom.
func fromBits(build *ssa.Builder, x *ssa.Value, elem ssa.Elem) *ssa.Value {
	x = reinterpret(build, x, elem.Type())
	switch spare := int64(32 - 8*elem.Size()); {
	case spare <= 0:
		return x
	case elem.IsSigned():
		return build.OpImm(ssa.OpShrS, build.OpImm(ssa.OpShl, x, spare), spare)
	default:
		return build.OpImm(ssa.OpAnd, x, int64(lowMask(8*elem.Size())))
	}
}
