package arith

import "math"

// FMA32 returns a*b + c, rounded once to nearest.
//
// The product is exact in float64, so only the sum is rounded twice. That matters only when the
// first rounding lands halfway between two float32s, and the sum is then nudged toward its true
// value. The function is written to be inlined and to make no call, which would spill registers.
func FMA32(a, b, c float32) float32 {
	p, q := float64(a)*float64(b), float64(c)
	sum := p + q
	if MayTie(sum) {
		outward := (q - (sum - p) + (p - (sum - q))) * sum // see sumError
		if outward > 0 {
			sum *= 1 + nudge
		}
		if outward < 0 {
			sum *= 1 - nudge
		}
	}
	return float32(sum)
}

// WideFMA returns a*b + c rounded to a float64. It and MayTie are the common path
// of FMA32, in parts that Go inlines even into big functions.
func WideFMA(a, b, c float32) float64 { return float64(a)*float64(b) + float64(c) }

// MayTie reports whether sum may be halfway between two float32s. If not, float32(sum) is the result of FMA32.
func MayTie(sum float64) bool { return uint32(math.Float64bits(sum))&belowHalfway == 0 }

const (
	belowHalfway = 1<<28 - 1 // the bits of a float64 that are worth less than half a float32's last place
	nudge        = 0x1p-40   // a relative change that a float64 shows, far below a float32's last place
)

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
