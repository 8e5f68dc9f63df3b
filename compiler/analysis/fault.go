package analysis

import "github.com/ptxgo/ptxgo/compiler/ssa"

// MayFault reports whether v can end the launch with a fault that names its thread.
func MayFault(v *ssa.Value) bool {
	if access := v.Access(); access != nil {
		return !access.Proven
	}
	return v.Op == ssa.OpCheck || v.Op == ssa.OpCall || v.Op == ssa.OpIntrinsic || v.Op == ssa.OpTrap
}
