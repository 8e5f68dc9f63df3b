package arith

import "math"

// Sqrt32 returns the square root of a, rounded to nearest.
func Sqrt32(a float32) float32 { return float32(math.Sqrt(float64(a))) }

// Abs32 returns a with its sign cleared.
func Abs32(a float32) float32 { return math.Float32frombits(math.Float32bits(a) &^ (1 << 31)) }

// Min32 returns the lesser of a and b. It ignores one NaN, and orders -0 below +0.
func Min32(a, b float32) float32 {
	if a != a {
		return b
	}
	if b != b {
		return a
	}
	return min(a, b)
}

// Max32 returns the greater of a and b. It ignores one NaN, and orders -0 below +0.
func Max32(a, b float32) float32 {
	if a != a {
		return b
	}
	if b != b {
		return a
	}
	return max(a, b)
}

// Min64 returns the lesser of a and b. It ignores one NaN, and orders -0 below +0.
func Min64(a, b float64) float64 {
	if a != a {
		return b
	}
	if b != b {
		return a
	}
	return min(a, b)
}

// Max64 returns the greater of a and b. It ignores one NaN, and orders -0 below +0.
func Max64(a, b float64) float64 {
	if a != a {
		return b
	}
	if b != b {
		return a
	}
	return max(a, b)
}

// Unordered32 reports whether a or b is NaN.
func Unordered32(a, b float32) bool { return a != a || b != b }

// Unordered64 reports whether a or b is NaN.
func Unordered64(a, b float64) bool { return a != a || b != b }

// RoundToEven32 returns the nearest whole number, and the even one of two.
func RoundToEven32(a float32) float32 { return float32(math.RoundToEven(float64(a))) }

// Trunc32 returns the whole part of a.
func Trunc32(a float32) float32 { return float32(math.Trunc(float64(a))) }

// Floor32 returns the greatest whole number that is not above a.
func Floor32(a float32) float32 { return float32(math.Floor(float64(a))) }

// Ceil32 returns the least whole number that is not below a.
func Ceil32(a float32) float32 { return float32(math.Ceil(float64(a))) }
