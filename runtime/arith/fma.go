//go:build !(gc && (amd64.v3 || arm64 || loong64 || ppc64le || riscv64))

package arith

import "math"

// FMA32 returns a*b + c, rounded once to nearest.
func FMA32(a, b, c float32) float32 { return float32(NudgedFMA(a, b, c)) }

// WideFMA returns a*b + c rounded to a float64. It and MayTie are the common path
// of FMA32, in parts that Go inlines even into big functions.
func WideFMA(a, b, c float32) float64 {
	return float64(a)*float64(b) + float64(c)
}

// MayTie reports whether sum may be halfway between two float32s. If not, float32(sum) is the result of FMA32.
func MayTie(sum float64) bool { return uint32(math.Float64bits(sum))&belowHalfway == 0 }
