package arith

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"
)

// TestFlushing holds the functions against exact arithmetic, for results round the least normal number.
func TestFlushing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	operand := func() (float32, *big.Float) {
		near := []float32{0x1p-126, 0x1p-125, 0x1p-63, 0.5, 1, 2, 0x1p127}[random.IntN(7)]
		x := math.Float32frombits(math.Float32bits(near) + random.Uint32N(7) - 3 | random.Uint32N(2)<<31)
		if Abs32(x) < 0x1p-126 {
			return x, big.NewFloat(float64(x * 0))
		}
		return x, big.NewFloat(float64(x))
	}
	digits := func(n uint) *big.Float { return new(big.Float).SetPrec(n) }
	for range 20000 {
		a, x := operand()
		b, y := operand()
		c, z := operand()
		check := func(name string, got float32, rounded *big.Float) {
			wide, _ := rounded.Float64()
			if math.Abs(wide) < 0x1p-126 {
				wide *= 0
			}
			if want := float32(wide); math.Float32bits(got) != math.Float32bits(want) {
				t.Fatalf("%s of %x, %x, %x = %x, want %x", name, a, b, c, got, want)
			}
		}
		check("sum", AddFlushing(a, b), digits(24).Add(x, y))
		check("difference", SubFlushing(a, b), digits(24).Sub(x, y))
		check("product", MulFlushing(a, b), digits(24).Mul(x, y))
		check("fma", FMAFlushing(a, b, c), digits(24).Add(digits(48).Mul(x, y), z))
		if y.Sign() != 0 {
			check("quotient", DivFlushing(a, b), digits(24).Quo(x, y))
		}
	}
}
