package backend

import "github.com/ptxgo/ptxgo/compiler/ssa"

// CanRepeatToHalf reports whether v is an OpToHalf that may as well be done here, with its results side by side.
// In another block, its operand then takes its register. One that keeps subnormals might find the CPU flushing them.
func (c *Cursor) CanRepeatToHalf(v *ssa.Value) bool {
	return v.Op == ssa.OpToHalf && (c.IsLocal(v) || c.Uses(v) == 1 && !v.KeepsSubnormals())
}
