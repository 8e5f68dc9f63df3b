//go:build !(gc && (arm64 || riscv64))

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
