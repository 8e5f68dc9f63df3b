package arith

import (
	"math"
	"math/bits"
)

// Go leaves the conversion of a float that is out of range to the architecture. These do not.

// F32ToS32 rounds a toward zero, saturating, and gives 0 for NaN.
func F32ToS32(a float32) uint32 {
	switch {
	case a >= 1<<31:
		return math.MaxInt32
	case a > -1<<31:
		return uint32(int32(a))
	case a < 0:
		return 1 << 31
	}
	return 0
}

// F32ToU32 rounds a toward zero, saturating, and gives 0 for NaN.
func F32ToU32(a float32) uint32 {
	switch {
	case a >= 1<<32:
		return math.MaxUint32
	case a > 0:
		return uint32(a)
	}
	return 0
}

// F32ToS64 rounds a toward zero, saturating, and gives 0 for NaN.
func F32ToS64(a float32) uint64 {
	switch {
	case a >= 1<<63:
		return math.MaxInt64
	case a > -1<<63:
		return uint64(int64(a))
	case a < 0:
		return 1 << 63
	}
	return 0
}

// F32ToU64 rounds a toward zero, saturating, and gives 0 for NaN.
func F32ToU64(a float32) uint64 {
	switch {
	case a >= 1<<64:
		return math.MaxUint64
	case a > 0:
		return uint64(a)
	}
	return 0
}

// F64ToS32 rounds a toward zero, saturating, and gives 0 for NaN.
func F64ToS32(a float64) uint32 {
	switch {
	case a >= 1<<31:
		return math.MaxInt32
	case a > -1<<31:
		return uint32(int32(a))
	case a < 0:
		return 1 << 31
	}
	return 0
}

// F64ToU32 rounds a toward zero, saturating, and gives 0 for NaN.
func F64ToU32(a float64) uint32 {
	switch {
	case a >= 1<<32:
		return math.MaxUint32
	case a > 0:
		return uint32(a)
	}
	return 0
}

// F64ToS64 rounds a toward zero, saturating, and gives 0 for NaN.
func F64ToS64(a float64) uint64 {
	switch {
	case a >= 1<<63:
		return math.MaxInt64
	case a > -1<<63:
		return uint64(int64(a))
	case a < 0:
		return 1 << 63
	}
	return 0
}

// F64ToU64 rounds a toward zero, saturating, and gives 0 for NaN.
func F64ToU64(a float64) uint64 {
	switch {
	case a >= 1<<64:
		return math.MaxUint64
	case a > 0:
		return uint64(a)
	}
	return 0
}

// S32ToF32 returns a rounded toward d.
func S32ToF32(a uint32, d Direction) float32 {
	return float32(roundSigned(int64(int32(a)), precision32, d))
}

// U32ToF32 returns a rounded toward d.
func U32ToF32(a uint32, d Direction) float32 {
	return float32(roundMagnitude(uint64(a), precision32, d.outward(false)))
}

// S64ToF32 returns a rounded toward d.
func S64ToF32(a uint64, d Direction) float32 { return float32(roundSigned(int64(a), precision32, d)) }

// U64ToF32 returns a rounded toward d.
func U64ToF32(a uint64, d Direction) float32 {
	return float32(roundMagnitude(a, precision32, d.outward(false)))
}

// S64ToF64 returns a rounded toward d.
func S64ToF64(a uint64, d Direction) float64 { return roundSigned(int64(a), precision64, d) }

// U64ToF64 returns a rounded toward d.
func U64ToF64(a uint64, d Direction) float64 { return roundMagnitude(a, precision64, d.outward(false)) }

// The significant bits of each float.
const (
	precision32 = 24
	precision64 = 53
)

func roundSigned(a int64, precision int, d Direction) float64 {
	if a < 0 {
		return -roundMagnitude(uint64(-a), precision, d.outward(true))
	}
	return roundMagnitude(uint64(a), precision, d.outward(false))
}

func roundMagnitude(a uint64, precision int, outward bool) float64 {
	lastPlace := uint64(1) << max(bits.Len64(a)-precision, 0)
	kept := a &^ (lastPlace - 1)
	if outward && kept != a {
		return float64(kept) + float64(lastPlace)
	}
	return float64(kept)
}
