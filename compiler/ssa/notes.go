package ssa

import (
	"github.com/ptxgo/ptxgo/compiler/diag"
	sites "github.com/ptxgo/ptxgo/runtime/sanitizer/site"
)

// Notes is what only a module that is compiled for the sanitizer has.
type Notes struct {
	// Lowering keeps what its operations no longer show.
	Instructions map[diag.Pos]Note
	Variables    []sites.Variable // without their starts, which may differ between kernels

	// The instrumenting pass describes its work to the runtime.
	Table   sites.Table
	Kernels map[*Kernel]sites.Kernel
}

// Note is what an instruction says of all the accesses that it expands to.
type Note struct {
	Queue sites.Queue
	Ordering
}

// VariableMark gives its first operand, and says that this is the address of Notes.Variables[b].
// The instrumenting pass removes it.
var VariableMark = &Intrinsic{Method: "variable", Results: []Type{I32}}

// Check appends a call of a function of package sanitizer, and returns its results.
func (b *Builder) Check(function string, results []Type, args ...*Value) []*Value {
	return b.Intrinsic(&Intrinsic{Method: function, Results: results, InSanitizer: true}, args...)
}
