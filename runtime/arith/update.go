package arith

import "math"

// The functions in this file give what an atomic operation stores, from the old bits and its operand.

// And32 returns old & b.
func And32(old, b uint32) uint32 { return old & b }

// And64 returns old & b.
func And64(old, b uint64) uint64 { return old & b }

// Or32 returns old | b.
func Or32(old, b uint32) uint32 { return old | b }

// Or64 returns old | b.
func Or64(old, b uint64) uint64 { return old | b }

// Xor32 returns old ^ b.
func Xor32(old, b uint32) uint32 { return old ^ b }

// Xor64 returns old ^ b.
func Xor64(old, b uint64) uint64 { return old ^ b }

// Inc32 counts up from 0 to limit, and starts again.
func Inc32(old, limit uint32) uint32 { return Select32(old >= limit, 0, old+1) }

// Dec32 counts down from limit to 0, and starts again.
func Dec32(old, limit uint32) uint32 { return Select32(old == 0 || old > limit, limit, old-1) }

// AddFloat32 adds the bits of two float32s.
func AddFloat32(old, b uint32) uint32 {
	return math.Float32bits(math.Float32frombits(old) + math.Float32frombits(b))
}

// AddFloat64 adds the bits of two float64s.
func AddFloat64(old, b uint64) uint64 {
	return math.Float64bits(math.Float64frombits(old) + math.Float64frombits(b))
}

// AddFlushed32 is AddFloat32 with subnormal operands and results taken as zero.
func AddFlushed32(old, b uint32) uint32 {
	return math.Float32bits(AddFlushing(math.Float32frombits(old), math.Float32frombits(b)))
}
