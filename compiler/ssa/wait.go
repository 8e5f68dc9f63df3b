package ssa

import "github.com/ptxgo/ptxgo/runtime/board"

// Wait appends an OpWait. Its key and operands are zero where they are left out.
func (b *Builder) Wait(reason board.Reason, operands ...*Value) *Value {
	args := []*Value{b.Int(I32, 0), b.Int(I32, 0), b.Int(I32, 0)}
	copy(args, operands)
	return b.Emit(OpWait, I32, int64(reason), nil, args...)
}

// WaitsFor reports whether v is an OpWait for the reason.
func (v *Value) WaitsFor(reason board.Reason) bool {
	return v.Op == OpWait && board.Reason(v.Int) == reason
}

// MBarrierArrive takes a generic address, a count, and whether to drop that many from later phases. It gives the state before.
var MBarrierArrive = &Intrinsic{Method: "MBarrierArrive", Results: []Type{I64}}

// GridBarrier marks an OpBarrier that also waits for every other block of the launch.
const GridBarrier = -2
