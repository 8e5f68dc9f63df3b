package arith

import "math"

// The layout of an f16, and how it differs from that of a float32.
const (
	halfSign      = 0x8000
	halfInfinity  = 0x7c00
	halfNaN       = 0x7fff
	halfMinNormal = 0x0400

	extraBits = 13               // of significand in a float32
	rebias    = (127 - 15) << 23 // the difference of the exponent fields
)

// FromHalf returns the f16 in the low half of a.
func FromHalf(a uint32) float32 {
	magnitude := a & (halfSign - 1)
	bits := magnitude<<extraBits + rebias
	if magnitude >= halfInfinity {
		bits += rebias
	} else if magnitude < halfMinNormal {
		bits = math.Float32bits(float32(int32(magnitude)) * 0x1p-24)
	}
	return math.Float32frombits(bits | a&halfSign<<16)
}

// ToHalf returns the bits of the f16 that is nearest to a.
func ToHalf(a float32) uint32 {
	bits := math.Float32bits(Abs32(a))
	sign := math.Float32bits(a) >> 16 & halfSign
	switch {
	case a != a:
		return halfNaN
	case bits < halfMinNormal<<extraBits+rebias:
		// The last place of 0.5 is that of a subnormal f16, so the addition rounds.
		return sign | (math.Float32bits(Abs32(a)+0.5) - math.Float32bits(0.5))
	}
	odd := bits >> extraBits & 1
	return sign | min((bits-rebias+1<<(extraBits-1)-1+odd)>>extraBits, halfInfinity)
}

// ToHalfToward returns the bits of a as an f16, rounded toward d.
func ToHalfToward(a float32, d Direction) uint32 {
	nearest := ToHalf(a)
	return nearest + uint32(d.step(nearest&halfSign != 0, float64(a)-float64(FromHalf(nearest))))
}
