package split

import (
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

var (
	give     = &ssa.Intrinsic{Method: "Give"}
	regroup  = &ssa.Intrinsic{Method: "Regroup"}
	multiply = &ssa.Intrinsic{Method: "Multiply"}
	take     = &ssa.Intrinsic{Method: "Take", Results: []ssa.Type{ssa.I32}}
)

// ExpandMatrices hands the matrix operations of a thread function to the runtime, for running one
// thread at a time. All that is left of the collective is a wait between giving and taking words.
//
//	d = product a, b, c    =>    Give(a, b, c); warpsync; Multiply(shape); d = Take(0)
func ExpandMatrices(f *ssa.Func) {
	if !f.Holds(isMatrixOperation) {
		return
	}
	ssa.Expand(f, func(b *ssa.Builder, v *ssa.Value) {
		switch {
		case isMatrixOperation(v):
			handOver(b, v)
		case v.Op == ssa.OpExtract && isMatrixOperation(v.Args[0]):
			v.ReplaceWith(takeResult(b, v.Type, v.Int))
		default:
			b.Block.Append(v)
		}
	})
}

func isMatrixOperation(v *ssa.Value) bool { return v.Op == ssa.OpProduct || v.Op == ssa.OpRegroup }

func handOver(b *ssa.Builder, v *ssa.Value) {
	word := func(n int) *ssa.Value { return b.Int(ssa.I32, int64(n)) }
	b.Intrinsic(give, b.Words(v.Args...)...)
	b.Emit(ssa.OpWarpSync, ssa.Void, ssa.AlignedSync, nil, word(-1))
	switch how := v.Aux.(type) {
	case ssa.Regrouping:
		b.Intrinsic(regroup, word(how.Words), b.Func.Const(ssa.I64, how.Routes))
	case ssa.Product:
		b.Intrinsic(multiply, word(int(how.Factors)), word(how.Rows), word(how.Columns), word(how.Depth),
			b.Bool(how.TransposedA), b.Bool(how.TransposedB), b.Bool(how.Saturates))
	}
}

func takeResult(b *ssa.Builder, t ssa.Type, index int64) *ssa.Value {
	count := int64(t.Size() / ssa.I32.Size())
	var words []*ssa.Value
	for i := range count {
		words = append(words, b.Intrinsic(take, b.Int(ssa.I32, index*count+i))...)
	}
	return b.FromWords(t, words...)
}
