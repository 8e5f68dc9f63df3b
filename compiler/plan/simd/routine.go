package simd

import (
	"github.com/ptxgo/ptxgo/compiler/opt"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Routine returns a lanes function for the same group as b, which an OpCall may run. It shares the frame, and nothing else.
func (b *Builder) Routine(name string, build func(*Builder)) *ssa.Func {
	inner := &Builder{Builder: ssa.NewBuilder(ssa.LanesLevel.NewFunc(name)), Unit: b.Unit, Lanes: b.Lanes, Scratch: b.Scratch}
	build(inner)
	inner.Return()
	inner.Finish()
	for _, pass := range []func(*ssa.Func){opt.Fold, opt.SimplifyFlow, opt.CSE, opt.Fold, opt.LICM, opt.CSE} {
		pass(inner.Func)
	}
	return inner.Func
}
