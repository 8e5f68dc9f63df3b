package arith

import "math"

// Go only rounds to nearest. The functions here do that, find on which side of
// the result the true value lies, and step to the neighbour if the direction asks.

// Direction is a way to round other than to nearest.
type Direction int

// The directions.
const (
	TowardZero Direction = iota + 1
	Down
	Up
)

// outward reports whether d rounds a number of the given sign away from zero.
func (d Direction) outward(negative bool) bool { return d == Up && !negative || d == Down && negative }

// step returns what to add to the bits of a nearest result, whose true value exceeds it by something with the sign of excess.
func (d Direction) step(negative bool, excess float64) int {
	if negative {
		excess = -excess
	}
	switch outward := d.outward(negative); {
	case outward && excess > 0:
		return 1
	case !outward && excess < 0:
		return -1
	}
	return 0
}

func (d Direction) adjust32(nearest float32, excess float64) float32 {
	bits := math.Float32bits(nearest)
	return math.Float32frombits(bits + uint32(d.step(int32(bits) < 0, excess)))
}

func (d Direction) adjust64(nearest, excess float64) float64 {
	return math.Float64frombits(math.Float64bits(nearest) + uint64(d.step(math.Signbit(nearest), excess)))
}

// Narrow returns a as a float32, rounded toward d.
func Narrow(a float64, d Direction) float32 {
	nearest := float32(a)
	return d.adjust32(nearest, a-float64(nearest))
}

// AddToward32 returns a + b, rounded toward d.
func AddToward32(a, b float32, d Direction) float32 { return narrowSum(float64(a), float64(b), d) }

// SubToward32 returns a - b, rounded toward d.
func SubToward32(a, b float32, d Direction) float32 { return AddToward32(a, -b, d) }

// MulToward32 returns a * b, rounded toward d.
func MulToward32(a, b float32, d Direction) float32 { return Narrow(float64(a)*float64(b), d) }

// DivToward32 returns a / b, rounded toward d. An inexact quotient is never so near a float32 that a float64 confuses them.
func DivToward32(a, b float32, d Direction) float32 { return Narrow(float64(a)/float64(b), d) }

// SqrtToward32 returns the square root of a, rounded toward d. A float64 is exact enough, as for a quotient.
func SqrtToward32(a float32, d Direction) float32 { return Narrow(math.Sqrt(float64(a)), d) }

// FMAToward32 returns a*b + c, rounded once toward d.
func FMAToward32(a, b, c float32, d Direction) float32 {
	return narrowSum(float64(a)*float64(b), float64(c), d)
}

func narrowSum(p, q float64, d Direction) float32 {
	sum := p + q
	if sum == 0 && d == Down {
		return float32(-(-p - q)) // cancellation gives -0 in this direction alone
	}
	nearest := float32(sum)
	excess := sum - float64(nearest)
	if excess == 0 {
		excess = sumError(p, q, sum)
	}
	return d.adjust32(nearest, excess)
}

// sumError returns a number with the sign of p + q - sum, where sum is p + q rounded. One half of
// the expression is that error exactly, and the other is zero or agrees with it.
func sumError(p, q, sum float64) float64 { return q - (sum - p) + (p - (sum - q)) }

// AddToward64 returns a + b, rounded toward d.
func AddToward64(a, b float64, d Direction) float64 { return FMAToward64(a, 1, b, d) }

// SubToward64 returns a - b, rounded toward d.
func SubToward64(a, b float64, d Direction) float64 { return FMAToward64(a, 1, -b, d) }

// MulToward64 returns a * b, rounded toward d.
func MulToward64(a, b float64, d Direction) float64 {
	nearest := float64(a * b)
	return d.adjust64(nearest, residual(a, b, 0, nearest))
}

// DivToward64 returns a / b, rounded toward d.
func DivToward64(a, b float64, d Direction) float64 {
	nearest := a / b
	if math.IsInf(nearest, 0) && finite(a) && b != 0 {
		return d.adjust64(nearest, -nearest)
	}
	if b < 0 {
		a, b = -a, -b
	}
	return d.adjust64(nearest, residual(-nearest, b, a, 0))
}

// SqrtToward64 returns the square root of a, rounded toward d.
func SqrtToward64(a float64, d Direction) float64 {
	nearest := math.Sqrt(a)
	return d.adjust64(nearest, residual(-nearest, nearest, a, 0))
}

// FMAToward64 returns a*b + c, rounded once toward d.
func FMAToward64(a, b, c float64, d Direction) float64 {
	nearest := math.FMA(a, b, c)
	excess := residual(a, b, c, nearest)
	if nearest == 0 && excess == 0 && d == Down {
		return -math.FMA(-a, b, -c) // cancellation gives -0 in this direction alone
	}
	return d.adjust64(nearest, excess)
}

func finite(a float64) bool { return math.Abs(a) <= math.MaxFloat64 }

// residual returns a number with the sign of a*b + c - r, or 0 unless a, b and c are finite.
// Either r is a*b + c rounded to nearest, or it is 0 and c nearly cancels the product.
func residual(a, b, c, r float64) float64 {
	switch {
	case !finite(a) || !finite(b) || !finite(c):
		return 0
	case !finite(r) || a == 0 || b == 0:
		return c - r
	}
	// Scale the product to about 1, so that nothing overflows or underflows.
	const negligible = 200 // an exponent well beyond the product's 106 bits
	a, expA := math.Frexp(a)
	b, expB := math.Frexp(b)
	c, expC := math.Frexp(c)
	expC -= expA + expB
	high := float64(a * b)
	if c != 0 && expC > negligible {
		return high // r is c
	}
	return leadingTerm([4]float64{math.FMA(a, b, -high), high, math.Ldexp(c, max(expC, -negligible)), -math.Ldexp(r, -expA-expB)})
}

// leadingTerm returns a number with the sign of the exact sum of terms. It grows an expansion as in Shewchuk,
// "Adaptive Precision Floating-Point Arithmetic and Fast Robust Geometric Predicates" (1997).
func leadingTerm(terms [4]float64) (leading float64) {
	for i := range terms {
		for j := range i {
			terms[i], terms[j] = twoSum(terms[i], terms[j])
		}
	}
	for _, term := range terms {
		if term != 0 {
			leading = term
		}
	}
	return leading
}

// twoSum returns p + q rounded, and what the rounding lost.
func twoSum(p, q float64) (sum, lost float64) {
	sum = p + q
	fromQ := sum - p
	return sum, p - (sum - fromQ) + (q - fromQ)
}
