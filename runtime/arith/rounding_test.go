package arith_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/ptxgo/ptxgo/runtime/arith"
)

// nearest stands for the rounding that has no Direction.
const nearest arith.Direction = 0

var modes = [...]big.RoundingMode{
	nearest: big.ToNearestEven, arith.TowardZero: big.ToZero, arith.Down: big.ToNegativeInf, arith.Up: big.ToPositiveInf,
}

// format is an IEEE 754 format, whose normal numbers lie in [2^minExp, 2^(maxExp+1)).
type format struct{ precision, minExp, maxExp int }

var (
	f16 = format{11, -14, 15}
	f32 = format{24, -126, 127}
	f64 = format{53, -1022, 1023}
)

// round returns x rounded to the format, subnormals and overflow included.
func (f format) round(x *big.Float, d arith.Direction) float64 {
	sign := 1.0
	if x.Signbit() {
		sign = -1
	}
	// A subnormal rounds as its sum with the least normal number does.
	offset := 0.0
	if x.MantExp(nil) <= f.minExp {
		offset = math.Ldexp(sign, f.minExp)
	}
	rounded, _ := new(big.Float).SetPrec(uint(f.precision)).SetMode(modes[d]).Add(x, exact(offset)).Float64()
	greatest := math.Ldexp(2-math.Ldexp(2, -f.precision), f.maxExp)
	switch {
	case x.IsInf() || math.Abs(rounded) <= greatest:
		return math.Copysign(rounded-offset, sign)
	case d == nearest || d == arith.Up && sign > 0 || d == arith.Down && sign < 0:
		return math.Inf(int(sign))
	}
	return sign * greatest
}

// random returns a number of the format. Long runs of equal bits and clustered exponents provoke ties, cancellation, overflow and underflow.
func (f format) random(r *rand.Rand) float64 {
	sign := float64(r.IntN(2)*2 - 1)
	if r.IntN(12) == 0 {
		return sign * [...]float64{0, 0, 1, math.Inf(1)}[r.IntN(4)]
	}
	centres := [...]int{0, 0, 0, -f.precision, -2 * f.precision, f.minExp, f.minExp - f.precision, f.minExp / 2, f.maxExp / 2, f.maxExp, r.IntN(2*f.maxExp) + f.minExp}
	exp := min(centres[r.IntN(len(centres))]+r.IntN(7)-3, f.maxExp)
	significand := (randomBits(r) | 1<<63) >> (64 - f.precision)
	return sign * f.round(exact(math.Ldexp(float64(significand), exp+1-f.precision)), nearest)
}

func randomBits(r *rand.Rand) uint64 {
	switch r.IntN(4) {
	case 0:
		return r.Uint64()
	case 1:
		return r.Uint64() << r.IntN(64)
	case 2:
		return 1<<r.IntN(64) + 1<<r.IntN(64)
	}
	high, low := r.IntN(64), r.IntN(64)
	return 1<<high - 1<<low
}

func exact(x float64) *big.Float { return big.NewFloat(x) }

// wide returns a number that holds any sum of a product exactly.
func wide(d arith.Direction) *big.Float { return new(big.Float).SetPrec(4400).SetMode(modes[d]) }

// reference returns what compute gives, rounded, or NaN if it is undefined.
func (f format) reference(d arith.Direction, compute func() *big.Float) (result float64) {
	defer func() {
		if problem := recover(); problem != nil {
			_ = problem.(big.ErrNaN)
			result = math.NaN()
		}
	}()
	return f.round(compute(), d)
}

func same(a, b float64) bool {
	return math.Float64bits(a) == math.Float64bits(b) || math.IsNaN(a) && math.IsNaN(b)
}

// sum adds as IEEE 754 does; math/big gives opposite zeros a positive sum in every mode.
func sum(a, b *big.Float, d arith.Direction) *big.Float {
	result := wide(d).Add(a, b)
	if result.Sign() == 0 && d == arith.Down && a.Signbit() != b.Signbit() {
		return exact(math.Copysign(0, -1))
	}
	return result
}

type operations[T float32 | float64] struct {
	add, sub, mul, div func(a, b T, d arith.Direction) T
	sqrt               func(a T, d arith.Direction) T
	fma                func(a, b, c T, d arith.Direction) T
}

func (ops operations[T]) test(t *testing.T, f format) {
	r := rand.New(rand.NewPCG(1, 2))
	for i := range 60000 {
		a, b, c, d := f.random(r), f.random(r), f.random(r), arith.Direction(1+i%3)
		if product := T(a * b); i%5 == 0 && product == product {
			c = -float64(product)
		}
		check := func(name string, got T, compute func() *big.Float) {
			if want := f.reference(d, compute); !same(float64(got), want) {
				t.Fatalf("%s of %x, %x, %x %v = %x, want %x", name, a, b, c, modes[d], got, want)
			}
		}
		check("add", ops.add(T(a), T(b), d), func() *big.Float { return sum(exact(a), exact(b), d) })
		check("sub", ops.sub(T(a), T(b), d), func() *big.Float { return sum(exact(a), exact(-b), d) })
		check("mul", ops.mul(T(a), T(b), d), func() *big.Float { return wide(d).Mul(exact(a), exact(b)) })
		check("div", ops.div(T(a), T(b), d), func() *big.Float { return wide(d).SetPrec(256).Quo(exact(a), exact(b)) })
		check("sqrt", ops.sqrt(T(a), d), func() *big.Float { return new(big.Float).SetPrec(256).Set(new(big.Float).SetPrec(128).Sqrt(exact(a))) })
		check("fma", ops.fma(T(a), T(b), T(c), d), func() *big.Float { return sum(wide(d).Mul(exact(a), exact(b)), exact(c), d) })
	}
}

func TestDirected32(t *testing.T) {
	operations[float32]{arith.AddToward32, arith.SubToward32, arith.MulToward32, arith.DivToward32, arith.SqrtToward32, arith.FMAToward32}.test(t, f32)
}

func TestDirected64(t *testing.T) {
	operations[float64]{arith.AddToward64, arith.SubToward64, arith.MulToward64, arith.DivToward64, arith.SqrtToward64, arith.FMAToward64}.test(t, f64)
}

func TestFMA32RoundsOnce(t *testing.T) {
	if got := arith.FMA32(4097, 4097, 0x1p-30); got != 16785410 {
		t.Errorf("4097*4097 + 2^-30 = %v, want 16785410", got)
	}
	r := rand.New(rand.NewPCG(3, 4))
	twice := 0
	for range 400000 {
		a, b, c := f32.random(r), f32.random(r), f32.random(r)
		want := f32.reference(nearest, func() *big.Float { return sum(wide(nearest).Mul(exact(a), exact(b)), exact(c), nearest) })
		if got := arith.FMA32(float32(a), float32(b), float32(c)); !same(float64(got), want) {
			t.Fatalf("FMA32(%x, %x, %x) = %x, want %x", a, b, c, got, want)
		}
		if sum := arith.WideFMA(float32(a), float32(b), float32(c)); !arith.MayTie(sum) && !same(float64(float32(sum)), want) {
			t.Fatalf("WideFMA(%x, %x, %x) = %x, want %x", a, b, c, sum, want)
		}
		if !same(float64(float32(a*b+c)), want) {
			twice++
		}
	}
	if twice < 50 {
		t.Errorf("only %d samples show double rounding", twice)
	}
}

// The printer leaves out MayTie where a factor is a power of two.
func TestFMA32ByPowersOfTwo(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for range 200000 {
		a, b, c := float32(f32.random(r)), math.Float32frombits(r.Uint32()&0xff800000), float32(f32.random(r))
		if got, want := float32(arith.WideFMA(a, b, c)), arith.FMA32(a, b, c); !same(float64(got), float64(want)) {
			t.Fatalf("WideFMA(%x, %x, %x) = %x, want %x", a, b, c, got, want)
		}
	}
}

// These are variables so that Go cannot fold them.
var huge, odd, tiny float32 = math.MaxFloat32, 4097, 0x1p-30

// Where FMA32 is one instruction, Go's other rewrites must not get at its product first.
func TestFMA32SurvivesInlining(t *testing.T) {
	x := odd
	for name, pair := range map[string][2]float32{
		"twice, on the right":  {arith.FMA32(huge, 2, -huge), huge},
		"twice, on the left":   {arith.FMA32(2, huge, -huge), huge},
		"constant factors":     {arith.FMA32(4097, 4097, tiny), 16785410},
		"a negated factor":     {arith.FMA32(-x, x, -tiny), -16785410},
		"factors in memory":    {arith.FMA32(odd, odd, tiny), 16785410},
		"a shared product":     {arith.FMA32(x, x, tiny) - arith.FMA32(x, x, -tiny), 2},
		"a product as addend":  {arith.FMA32(x, x, float32(-x*x)), 1},
		"a sum of two of them": {arith.FMA32(x, x, arith.FMA32(-x, x, 0)), 1},
	} {
		if pair[0] != pair[1] {
			t.Errorf("%s: got %v, want %v", name, pair[0], pair[1])
		}
	}
}

func BenchmarkFMA32(b *testing.B) {
	x := float32(0.1)
	for range b.N {
		x = arith.FMA32(x, x, -1.7)
	}
	b.ReportMetric(float64(x), "result")
}
