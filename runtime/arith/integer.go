package arith

import "math/bits"

// MulHiS32 returns the high half of the signed product.
func MulHiS32(a, b uint32) uint32 { return uint32(int64(int32(a)) * int64(int32(b)) >> 32) }

// MulHiU32 returns the high half of the unsigned product.
func MulHiU32(a, b uint32) uint32 { return uint32(uint64(a) * uint64(b) >> 32) }

// MulHiS64 returns the high half of the signed product.
func MulHiS64(a, b uint64) uint64 {
	return MulHiU64(a, b) - uint64(int64(a)>>63)&b - uint64(int64(b)>>63)&a
}

// MulHiU64 returns the high half of the unsigned product.
func MulHiU64(a, b uint64) uint64 {
	high, _ := bits.Mul64(a, b)
	return high
}

// DivS32 returns the signed quotient, or all ones if b is 0.
func DivS32(a, b uint32) uint32 {
	if b == 0 {
		return ^uint32(0)
	}
	return uint32(int32(a) / int32(b))
}

// DivU32 returns the unsigned quotient, or all ones if b is 0.
func DivU32(a, b uint32) uint32 {
	if b == 0 {
		return ^uint32(0)
	}
	return a / b
}

// DivS64 returns the signed quotient, or all ones if b is 0.
func DivS64(a, b uint64) uint64 {
	if b == 0 {
		return ^uint64(0)
	}
	return uint64(int64(a) / int64(b))
}

// DivU64 returns the unsigned quotient, or all ones if b is 0.
func DivU64(a, b uint64) uint64 {
	if b == 0 {
		return ^uint64(0)
	}
	return a / b
}

// RemS32 returns the signed remainder, or all ones if b is 0.
func RemS32(a, b uint32) uint32 {
	if b == 0 {
		return ^uint32(0)
	}
	return uint32(int32(a) % int32(b))
}

// RemU32 returns the unsigned remainder, or all ones if b is 0.
func RemU32(a, b uint32) uint32 {
	if b == 0 {
		return ^uint32(0)
	}
	return a % b
}

// RemS64 returns the signed remainder, or all ones if b is 0.
func RemS64(a, b uint64) uint64 {
	if b == 0 {
		return ^uint64(0)
	}
	return uint64(int64(a) % int64(b))
}

// RemU64 returns the unsigned remainder, or all ones if b is 0.
func RemU64(a, b uint64) uint64 {
	if b == 0 {
		return ^uint64(0)
	}
	return a % b
}

// PopCount32 returns the number of bits set in a.
func PopCount32(a uint32) uint32 { return uint32(bits.OnesCount32(a)) }

// PopCount64 returns the number of bits set in a.
func PopCount64(a uint64) uint64 { return uint64(bits.OnesCount64(a)) }

// LeadingZeros32 returns the number of clear bits above the highest one set in a.
func LeadingZeros32(a uint32) uint32 { return uint32(bits.LeadingZeros32(a)) }

// LeadingZeros64 returns the number of clear bits above the highest one set in a.
func LeadingZeros64(a uint64) uint64 { return uint64(bits.LeadingZeros64(a)) }
