package arith

import "math"

// This file has the arithmetic of .ftz, which rounds to nearest, and takes subnormal operands and results as zeros of the same sign.
// A result is subnormal if it is so when rounded to 24 digits: in IEEE 754's words, tininess is detected after rounding.
//
// Go is slow to compile all these branches, so the operations stay calls. Where they are worth it, generated code spells them out.

// leastKept is the bits of the least float64 whose 24 digits round to a normal float32: 2⁻¹²⁶ × (1 - 2⁻²⁵).
const leastKept = (1023-126)<<52 - 1<<28

// Flush32 returns a, or a zero of its sign if it is subnormal. It is a branch, which adds nothing to a's latency.
func Flush32(a float32) float32 {
	if math.Float32bits(a)<<1-1 < 1<<24-1 {
		return a * 0
	}
	return a
}

// AddFlushing returns a + b.
//
//go:noinline
func AddFlushing(a, b float32) float32 { return Flush32(Flush32(a) + Flush32(b)) }

// SubFlushing returns a - b.
//
//go:noinline
func SubFlushing(a, b float32) float32 { return Flush32(Flush32(a) - Flush32(b)) }

// MulFlushing returns a * b.
//
//go:noinline
func MulFlushing(a, b float32) float32 {
	return NarrowFlushing(float64(Flush32(a)) * float64(Flush32(b)))
}

// DivFlushing returns a / b.
//
//go:noinline
func DivFlushing(a, b float32) float32 {
	return NarrowFlushing(float64(Flush32(a)) / float64(Flush32(b)))
}

// FMAFlushing returns a*b + c, rounded once.
func FMAFlushing(a, b, c float32) float32 {
	return NarrowFlushing(NudgedFMA(Flush32(a), Flush32(b), Flush32(c)))
}

// NarrowFlushing rounds x to a float32, or to a zero of its sign if that would be subnormal.
func NarrowFlushing(x float64) float32 {
	if math.Float64bits(x)<<1-1 < leastKept<<1-1 {
		x *= 0
	}
	return float32(x)
}
