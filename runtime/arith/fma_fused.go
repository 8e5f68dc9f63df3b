//go:build gc && (amd64.v3 || arm64 || loong64 || ppc64le || riscv64)

package arith

// These CPUs have a fused multiply-add of float32, which Go uses for every product that goes straight into a sum.
// It does not promise to, so the tests hold it to that.

// one hides the factors from Go, which would round a product of constants, and turn x*2 into a sum that can overflow.
var one float32 = 1

// FMA32 returns a*b + c, rounded once to nearest.
func FMA32(a, b, c float32) float32 { return float32(a*one)*float32(b*one) + float32(c) }

// WideFMA is FMA32, in the form in which big functions take it.
func WideFMA(a, b, c float32) float32 { return float32(a*one)*float32(b*one) + float32(c) }

// MayTie reports whether float32(sum), for a result of WideFMA, may be other than the result of FMA32.
func MayTie(sum float32) bool { return false }
