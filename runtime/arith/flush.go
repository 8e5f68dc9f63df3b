package arith

import "math"

// This file has the arithmetic of .ftz, which rounds to nearest, and takes subnormal operands and results as zeros of the same sign.
// A result is subnormal if it is so when rounded to 24 digits: in IEEE 754's words, tininess is detected after rounding.

const (
	leastNormal32 = 0x1p-126
	leastKept     = leastNormal32 * (1 - 0x1p-25) // the least number whose 24 digits round to that
)

// Flush32 returns a, or a zero of its sign if it is subnormal.
func Flush32(a float32) float32 { return math.Float32frombits(flush(math.Float32bits(a))) }

// AddFlushing returns a + b.
func AddFlushing(a, b float32) float32 { return Flush32(Flush32(a) + Flush32(b)) }

// SubFlushing returns a - b.
func SubFlushing(a, b float32) float32 { return Flush32(Flush32(a) - Flush32(b)) }

// MulFlushing returns a * b.
func MulFlushing(a, b float32) float32 {
	return narrowFlushing(float64(Flush32(a)) * float64(Flush32(b)))
}

// DivFlushing returns a / b.
func DivFlushing(a, b float32) float32 {
	return narrowFlushing(float64(Flush32(a)) / float64(Flush32(b)))
}

// FMAFlushing returns a*b + c, rounded once.
func FMAFlushing(a, b, c float32) float32 {
	a, b, c = Flush32(a), Flush32(b), Flush32(c)
	sum := FMA32(a, b, c)
	if Abs32(sum) == leastNormal32 && Abs32(FMA32(a+a, b, c+c)) < 2*leastNormal32 { // twice the sum has the 24th digit
		return sum * 0
	}
	return Flush32(sum)
}

func narrowFlushing(x float64) float32 {
	if math.Abs(x) < leastKept {
		x *= 0
	}
	return float32(x)
}
