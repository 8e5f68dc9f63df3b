package tensor

import (
	"github.com/ptxgo/ptxgo/compiler/plan/simd"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// inlineProducts is how many products of one kind a function spells out. The rest call a routine, which costs them next to nothing.
const inlineProducts = 2

// kind is all that the code for a product depends on, if its sums are at fixed places in the frame.
type kind struct {
	product ssa.Product
	sums    Sums
}

type uses struct {
	count   int
	routine *ssa.Func
}

// Multiply emits a product whose operands are in place.
func (areas Areas) Multiply(b *simd.Builder, p ssa.Product, sums Sums) {
	k := kind{p, sums}
	u := areas.uses[k]
	if u.count++; u.count <= inlineProducts || sums.Base != b.Frame() {
		areas.emit(b, p, sums)
	} else {
		if u.routine == nil {
			u.routine = b.Routine("product", func(b *simd.Builder) {
				sums.Base = b.Frame()
				areas.emit(b, p, sums)
			})
		}
		b.Emit(ssa.OpCall, ssa.Void, 0, u.routine)
	}
	areas.uses[k] = u
}
