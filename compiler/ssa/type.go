package ssa

import (
	"fmt"
	"math"
)

// Type is the type of a value: an element kind and, in lanes functions, a lane count.
//
// Integers have no sign, since operations carry it. Values of 8 and 16 bits, f16 and bf16
// among them, live in an I32. A vector of Pred is a mask.
type Type uint16

// The scalar types.
const (
	Void Type = iota
	Pred
	I32
	I64
	F32
	F64
	Ptr   // a host pointer or nil, which only Go has
	Tuple // several results, taken apart by OpExtract
)

const laneShift = 8

// Vector returns the type of n lanes of t's element.
func (t Type) Vector(n int) Type { return t.Scalar() | Type(n)<<laneShift }

// Scalar returns the type of one lane of t.
func (t Type) Scalar() Type { return t & (1<<laneShift - 1) }

// Lanes returns the number of lanes in t, or 0 for a scalar.
func (t Type) Lanes() int { return int(t >> laneShift) }

// IsVector reports whether t has lanes.
func (t Type) IsVector() bool { return t.Lanes() != 0 }

// IsMask reports whether t is a vector of Pred.
func (t Type) IsMask() bool { return t.IsVector() && t.Scalar() == Pred }

// IsInt reports whether t's element is I32 or I64.
func (t Type) IsInt() bool { return t.Scalar() == I32 || t.Scalar() == I64 }

// IsFloat reports whether t's element is F32 or F64.
func (t Type) IsFloat() bool { return t.Scalar() == F32 || t.Scalar() == F64 }

// Size returns the bytes that one element of t takes in a frame, where a Pred is a 32-bit 0 or 1.
func (t Type) Size() int {
	if s := t.Scalar(); s == I64 || s == F64 {
		return 8
	}
	return 4
}

// Bits returns the width of t's element.
func (t Type) Bits() int {
	if t.Scalar() == Pred {
		return 1
	}
	return 8 * t.Size()
}

// Ones returns the value of t's element in which every bit is set.
func (t Type) Ones() uint64 { return ^uint64(0) >> (64 - t.Bits()) }

// SignBit returns the value of t's element in which only the top bit is set.
func (t Type) SignBit() uint64 { return 1 << (t.Bits() - 1) }

// IsNaN reports whether the bits of an element of t are a NaN, which those of an integer never are.
func (t Type) IsNaN(bits uint64) bool {
	if t.Scalar() == F32 {
		return math.IsNaN(float64(math.Float32frombits(uint32(bits))))
	}
	return t.Scalar() == F64 && math.IsNaN(math.Float64frombits(bits))
}

// Signed sign-extends the bits of an element of t.
func (t Type) Signed(bits uint64) int64 {
	spare := 64 - t.Bits()
	return int64(bits<<spare) >> spare
}

func (t Type) String() string {
	name := [...]string{"void", "pred", "i32", "i64", "f32", "f64", "ptr", "tuple"}[t.Scalar()]
	if t.IsVector() {
		return fmt.Sprintf("%sx%d", name, t.Lanes())
	}
	return name
}

// Rounding is the direction in which an operation rounds. It is kept in Value.Int.
type Rounding int64

// The IEEE 754 directions, and two more ways.
const (
	Nearest Rounding = iota // ties to even
	TowardZero
	Down
	Up

	// Flushing is Nearest with subnormal operands and results taken as zeros of the same sign. A result is subnormal
	// if it is so when rounded to 24 digits. Only FAdd, FSub, FMul, FDiv and FMA take it, and only on F32.
	Flushing

	// ToOdd takes the neighbour whose last digit is odd, so that rounding again to fewer digits is as good as rounding once. Only FAdd takes it.
	ToOdd
)

// IsDirected reports whether r is one of IEEE 754's directions other than Nearest.
func (r Rounding) IsDirected() bool { return r >= TowardZero && r <= Up }

func (r Rounding) String() string { return [...]string{"rn", "rz", "rm", "rp", "ftz", "odd"}[r] }
