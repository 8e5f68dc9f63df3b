package backend

// This file holds the patterns that every target's selection looks for.

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// ConstantLast returns the first two operands of v, swapped if v allows it and only the first is a constant.
func ConstantLast(v *ssa.Value) (a, b *ssa.Value) {
	a, b = v.Args[0], v.Args[1]
	if v.Op.Has(ssa.Commutative) && a.Op == ssa.OpConst && b.Op != ssa.OpConst {
		return b, a
	}
	return a, b
}

// WithoutBitcast returns a value with the same bits as v, in whichever class of register they are first.
func WithoutBitcast(v *ssa.Value) *ssa.Value {
	if v.Op == ssa.OpBitcast {
		return v.Args[0]
	}
	return v
}

// IsCheapToRepeat reports whether the operands of the compare v take no more registers than its result.
func IsCheapToRepeat(v *ssa.Value) bool {
	return !v.Args[0].Type.IsFloat() && slices.ContainsFunc(v.Args, func(arg *ssa.Value) bool { return arg.Block == nil })
}

// Rotation matches x<<n | x>>(width-n), in which the bits could as well be added or exclusive-ored.
func Rotation(v *ssa.Value) (x *ssa.Value, left int64, ok bool) {
	if v.Op != ssa.OpOr && v.Op != ssa.OpXor && v.Op != ssa.OpAdd {
		return nil, 0, false
	}
	up, down := v.Args[0], v.Args[1]
	if up.Op == ssa.OpShrU {
		up, down = down, up
	}
	if up.Op != ssa.OpShl || down.Op != ssa.OpShrU || up.Args[0] != down.Args[0] {
		return nil, 0, false
	}
	count, known := up.Args[1].Const()
	left, width := int64(count), int64(v.Type.Bits())
	return up.Args[0], left, known && 0 < left && left < width && down.Args[1].IsConst(width-left)
}

// ByteRotation returns the order of 16 bytes that rotates each lane, of size bytes, left by whole bytes.
func ByteRotation(size, left int) []uint64 {
	order := make([]uint64, 16)
	for i := range order {
		order[i] = uint64(i - i%size + (i+size-left)%size)
	}
	return order
}

// MaskLanes turns the zeros and ones of a constant mask into lanes of all zeros or all ones.
func MaskLanes(lanes []uint64) []uint64 {
	lanes = slices.Clone(lanes)
	for i := range lanes {
		lanes[i] = -lanes[i]
	}
	return lanes
}

// SlotArea returns how far below the frame the first slot is.
func (w *Writer) SlotArea() int { return w.slotArea }
