package ptx

import (
	"math"
	"strconv"

	"github.com/ptxgo/ptxgo/runtime/arith"
)

// Float16 is the bits of an IEEE 754 half-precision number: CUDA's __half, and PTX's f16.
type Float16 uint16

// ToFloat16 returns the Float16 that is nearest to x.
func ToFloat16(x float32) Float16 { return Float16(arith.ToHalf(x)) }

// Float32 returns the value of h.
func (h Float16) Float32() float32 { return arith.FromHalf(uint32(h)) }

// String returns the value of h in decimal.
func (h Float16) String() string { return formatFloat(h.Float32()) }

// BFloat16 is the high 16 bits of a float32: CUDA's __nv_bfloat16, and PTX's bf16.
type BFloat16 uint16

// ToBFloat16 returns the BFloat16 that is nearest to x.
func ToBFloat16(x float32) BFloat16 {
	const nan = 0x7fff
	if math.IsNaN(float64(x)) {
		return nan
	}
	bits := math.Float32bits(x)
	return BFloat16((bits + 1<<15 - 1 + bits>>16&1) >> 16) // a tie goes to the even one
}

// Float32 returns the value of h.
func (h BFloat16) Float32() float32 { return math.Float32frombits(uint32(h) << 16) }

// String returns the value of h in decimal.
func (h BFloat16) String() string { return formatFloat(h.Float32()) }

func formatFloat(x float32) string { return strconv.FormatFloat(float64(x), 'g', -1, 32) }
