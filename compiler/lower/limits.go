package lower

import "github.com/ptxgo/ptxgo/compiler/diag"

// The limits on a module. Each is at or above what NVIDIA's own tools allow.
const (
	MaxRegisters     = 1 << 22  // registers that one function declares
	MaxVariableSize  = 1 << 30  // bytes in one variable
	MaxConstSize     = 1 << 20  // bytes of constant memory
	MaxSharedSize    = 1 << 20  // bytes of static shared memory that one kernel reaches
	MaxLocalSize     = 1 << 19  // bytes of local memory that one function declares
	MaxParamSize     = 32 << 10 // bytes of parameters of one kernel or function
	MaxAlignment     = 1 << 16  // of any variable
	MaxVariableRange = 256      // names in a range, such as x<4>, of anything but registers
)

// A module may expand to so many operations, and so many more for each byte of its source. No single instruction
// comes near that; it stops the products that a source can hide, such as indirect calls times their targets.
const (
	MaxOperations        = 1 << 20
	MaxOperationsPerByte = 8
)

// maxFunctionOperations keeps what one function takes to print within a few GiB.
const maxFunctionOperations = 1 << 19

// spend takes operations from the module's budget.
func (m *module) spend(pos diag.Pos, operations int) {
	if m.budget -= int64(operations); m.budget < 0 {
		panic(unsupported(pos, "a module that expands to more than %d operations, and %d for each byte of it", MaxOperations, MaxOperationsPerByte).
			WithHint("the cause is very many indirect calls with very many targets, or many calls with large parameters"))
	}
}

// charge spends what the function has grown by.
func (b *body) charge(pos diag.Pos) {
	before := b.charged
	b.charged = b.fn.ssa.ValueCount() + b.fn.ssa.BlockCount()
	b.module.spend(pos, b.charged-before)
	if b.charged > maxFunctionOperations {
		b.isTooLarge = true
		panic(unsupported(pos, "a function that expands to more than %d operations", maxFunctionOperations).WithHint("unroll its loops less"))
	}
}

// maxPathLength is how much of a .file name is kept for the report of a fault.
const maxPathLength = 256
