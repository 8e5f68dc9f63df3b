package ssa

// ByteSigns has the top bit of each byte of an I32. To flip those turns signed bytes into unsigned ones that are
// greater by 128, and the other way round. Either way, a·b is a·(b^ByteSigns) - a·ByteSigns, with the last two read in the new way.
const ByteSigns = 0x80808080

// Signs says of each of two factors whether its bytes are signed.
type Signs [2]bool

// DotSigns returns those of the operands of a dot product.
func (op Op) DotSigns() Signs { return Signs{op == OpDotS, op != OpDotU} }

// Dot returns the operation that multiplies bytes of these signs, if need be with the factors swapped.
func (s Signs) Dot() Op {
	switch {
	case s[0] != s[1]:
		return OpDotUS
	case s[0]:
		return OpDotS
	}
	return OpDotU
}

// Dot appends c plus the four products of the bytes of x and y.
func (b *Builder) Dot(signs Signs, x, y, c *Value) *Value {
	if signs[0] && !signs[1] {
		x, y = y, x
	}
	return b.Op(signs.Dot(), x, y, c)
}

// Dots says which dot products of bytes a vector unit has.
type Dots uint8

// The choices.
const (
	AnyDots   Dots = iota // all cost it the same
	MixedDots             // only OpDotUS
	LikeDots              // only OpDotS and OpDotU
)

// Has reports whether the unit multiplies bytes of these signs.
func (d Dots) Has(signs Signs) bool { return d == AnyDots || (d == LikeDots) == (signs[0] == signs[1]) }
