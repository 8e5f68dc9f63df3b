package arith

import "math"

// AddToOdd32 returns a + b if that is exact, and otherwise the neighbour of the sum whose last digit is odd.
func AddToOdd32(a, b float32) float32 {
	sum := a + b
	bits := math.Float32bits(sum)
	if err := b - (sum - a) + (a - (sum - b)); err < 0 || err > 0 { // one term is the error, and the other has its sign or is 0
		bits = (bits - (bits^math.Float32bits(err))>>31) | 1
	}
	return math.Float32frombits(bits)
}

// AddToOdd64 is AddToOdd32 for float64.
func AddToOdd64(a, b float64) float64 {
	sum := a + b
	bits := math.Float64bits(sum)
	if err := b - (sum - a) + (a - (sum - b)); err < 0 || err > 0 {
		bits = (bits - (bits^math.Float64bits(err))>>63) | 1
	}
	return math.Float64frombits(bits)
}
