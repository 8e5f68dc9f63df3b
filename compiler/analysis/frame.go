package analysis

import "github.com/ptxgo/ptxgo/compiler/ssa"

// IsInFrame reports whether a host address is plainly the frame's plus something. No other goroutine writes there.
func IsInFrame(address *ssa.Value) bool { return isInFrame(address, 3) }

func isInFrame(address *ssa.Value, depth int) bool {
	return address.Op == ssa.OpFrame || address.Op == ssa.OpAdd && depth > 0 &&
		(isInFrame(address.Args[0], depth-1) || isInFrame(address.Args[1], depth-1))
}
