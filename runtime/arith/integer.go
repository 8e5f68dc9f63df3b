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

// MinS32 returns the lesser of a and b.
func MinS32(a, b uint32) uint32 { return uint32(min(int32(a), int32(b))) }

// MinU32 returns the lesser of a and b.
func MinU32(a, b uint32) uint32 { return min(a, b) }

// MinS64 returns the lesser of a and b.
func MinS64(a, b uint64) uint64 { return uint64(min(int64(a), int64(b))) }

// MinU64 returns the lesser of a and b.
func MinU64(a, b uint64) uint64 { return min(a, b) }

// MaxS32 returns the greater of a and b.
func MaxS32(a, b uint32) uint32 { return uint32(max(int32(a), int32(b))) }

// MaxU32 returns the greater of a and b.
func MaxU32(a, b uint32) uint32 { return max(a, b) }

// MaxS64 returns the greater of a and b.
func MaxS64(a, b uint64) uint64 { return uint64(max(int64(a), int64(b))) }

// MaxU64 returns the greater of a and b.
func MaxU64(a, b uint64) uint64 { return max(a, b) }

// PopCount32 returns the number of bits set in a.
func PopCount32(a uint32) uint32 { return uint32(bits.OnesCount32(a)) }

// PopCount64 returns the number of bits set in a.
func PopCount64(a uint64) uint64 { return uint64(bits.OnesCount64(a)) }

// LeadingZeros32 returns the number of clear bits above the highest one set in a.
func LeadingZeros32(a uint32) uint32 { return uint32(bits.LeadingZeros32(a)) }

// LeadingZeros64 returns the number of clear bits above the highest one set in a.
func LeadingZeros64(a uint64) uint64 { return uint64(bits.LeadingZeros64(a)) }
