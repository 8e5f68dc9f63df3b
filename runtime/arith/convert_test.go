package arith_test

import (
	"math"
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/ptxgo/ptxgo/runtime/arith"
)

func TestIntegerToFloat(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 6))
	for i := range 30000 {
		n, d := randomBits(r), arith.Direction(1+i%3)
		check := func(name string, got float64, f format, x *big.Float) {
			if want := f.round(x, d); !same(got, want) {
				t.Fatalf("%s(%#x) %v = %x, want %x", name, n, modes[d], got, want)
			}
		}
		signed, unsigned := new(big.Float).SetInt64(int64(n)), new(big.Float).SetUint64(n)
		check("S32ToF32", float64(arith.S32ToF32(uint32(n), d)), f32, exact(float64(int32(n))))
		check("U32ToF32", float64(arith.U32ToF32(uint32(n), d)), f32, exact(float64(uint32(n))))
		check("S64ToF32", float64(arith.S64ToF32(n, d)), f32, signed)
		check("U64ToF32", float64(arith.U64ToF32(n, d)), f32, unsigned)
		check("S64ToF64", arith.S64ToF64(n, d), f64, signed)
		check("U64ToF64", arith.U64ToF64(n, d), f64, unsigned)
	}
}

func TestFloatToInteger(t *testing.T) {
	samples := []float64{0, math.NaN(), math.Inf(1), 0.5, 1.5, 1e30}
	for _, edge := range []float64{1 << 31, 1 << 32, 1 << 63, 1 << 64} {
		samples = append(samples, edge, edge-1, edge+1, math.Nextafter(edge, 0), float64(math.Nextafter32(float32(edge), 0)))
	}
	for _, magnitude := range samples {
		for _, x := range []float64{magnitude, -magnitude} {
			narrow := float32(x)
			got32 := [...]uint64{uint64(int32(arith.F32ToS32(narrow))), uint64(arith.F32ToU32(narrow)), arith.F32ToS64(narrow), arith.F32ToU64(narrow)}
			got64 := [...]uint64{uint64(int32(arith.F64ToS32(x))), uint64(arith.F64ToU32(x)), arith.F64ToS64(x), arith.F64ToU64(x)}
			if want := saturated(float64(narrow)); got32 != want {
				t.Errorf("float32 %v gives %#x, want %#x", narrow, got32, want)
			}
			if want := saturated(x); got64 != want {
				t.Errorf("float64 %v gives %#x, want %#x", x, got64, want)
			}
		}
	}
}

// saturated returns x as an s32, a u32, an s64 and a u64.
func saturated(x float64) [4]uint64 {
	if math.IsNaN(x) {
		return [4]uint64{}
	}
	signed, _ := exact(x).Int64()
	unsigned, _ := exact(x).Uint64()
	return [4]uint64{uint64(max(min(signed, math.MaxInt32), math.MinInt32)), min(unsigned, math.MaxUint32), uint64(signed), unsigned}
}

func TestNarrow(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 8))
	for i := range 30000 {
		x, d := format{53, -126, 130}.random(r), arith.Direction(1+i%3)
		if got, want := arith.Narrow(x, d), f32.round(exact(x), d); !same(float64(got), want) {
			t.Fatalf("Narrow(%x) %v = %x, want %x", x, modes[d], got, want)
		}
	}
}

func TestFromHalf(t *testing.T) {
	for bits := range uint32(1 << 16) {
		exp, fraction := int(bits>>10&31), float64(bits&1023)
		want := math.Ldexp(1024+fraction, exp-25)
		switch {
		case exp == 0:
			want = math.Ldexp(fraction, -24)
		case exp == 31 && fraction == 0:
			want = math.Inf(1)
		case exp == 31:
			want = math.NaN()
		}
		want = math.Copysign(want, float64(int16(bits)))
		if got := arith.FromHalf(bits | 0xabcd0000); !same(float64(got), want) {
			t.Fatalf("FromHalf(%#x) = %x, want %x", bits, got, want)
		}
	}
}

func TestToHalf(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 10))
	for i := range 100000 {
		x, d := []format{{24, -14, 17}, f32}[r.IntN(2)].random(r), arith.Direction(i%4)
		got := arith.ToHalf(float32(x))
		if d != nearest {
			got = arith.ToHalfToward(float32(x), d)
		}
		if want := f16.round(exact(x), d); got > math.MaxUint16 || !same(float64(arith.FromHalf(got)), want) {
			t.Fatalf("%x %v = %#x, want %x", x, modes[d], got, want)
		}
	}
	if got := arith.ToHalfToward(float32(math.NaN()), arith.Up); got != 0x7fff {
		t.Errorf("NaN gives %#x", got)
	}
}
