package opt

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Inline replaces the calls in f whose callee should chooses with copies of that callee.
// It leaves the calls inside those copies alone, so its caller goes bottom-up.
//
// The callees' local memory follows f's own. They share it, since no two of them run at once.
//
//	func twice(x): y = add x, x; return y
//	r = call twice, a                        =>    r = add a, a
func Inline(f *ssa.Func, should func(callee *ssa.Func) bool) {
	ownSize := f.LocalSize
	for _, b := range f.Blocks {
		// Going backward, each value moves to a new block only once.
		for i, v := range slices.Backward(b.Values) {
			if callee, ok := v.Aux.(*ssa.Func); ok && should(callee) {
				inlineCall(b, i, reserveFrame(f, callee, ownSize))
			}
		}
	}
	for v := range f.Values {
		resolveOperands(v)
	}
	f.Tidy()
}

// frameAlign is the least alignment of an inlined frame, which suits any access.
const frameAlign = 16

// reserveFrame makes room in f for callee's local memory, at or after from, and returns its offset.
func reserveFrame(f, callee *ssa.Func, from int) int {
	if callee.LocalSize == 0 {
		return from
	}
	align := max(callee.LocalAlign, frameAlign)
	offset := (from + align - 1) / align * align
	f.LocalSize = max(f.LocalSize, offset+callee.LocalSize)
	f.LocalAlign = max(f.LocalAlign, align)
	return offset
}

func inlineCall(b *ssa.Block, index, frameOffset int) {
	f, call := b.Func, b.Values[index]
	callee := call.Aux.(*ssa.Func)
	build, after := openGap(b, index)

	cloner := ssa.NewCloner(f)
	for i, param := range callee.Params {
		cloner.Values[param] = call.Args[i]
	}
	cloner.Clone(callee.Blocks)

	frame := build.OpImm(ssa.OpAdd, build.Emit(ssa.OpLocals, ssa.I32, 0, nil), int64(frameOffset))
	build.Jump(cloner.Blocks[callee.Entry()])

	var results []*ssa.Value
	for _, t := range callee.Results {
		results = append(results, after.NewPhi(t))
	}
	replaceResults(call, results...)
	for _, original := range callee.Blocks {
		copied := cloner.Blocks[original]
		copied.Cold = copied.Cold || b.Cold
		for _, v := range copied.Values {
			if v.Op == ssa.OpLocals {
				v.ReplaceWith(frame)
			}
		}
		if copied.Kind == ssa.Return {
			returnTo(copied, after, results)
		}
	}
}

// returnTo turns b's return into a jump to after, whose phis take the results.
func returnTo(b, after *ssa.Block, results []*ssa.Value) {
	for i, phi := range results {
		phi.Args = append(phi.Args, b.Controls[i])
	}
	b.Kind, b.Controls = ssa.Jump, nil
	b.AddEdge(after)
}
