package analysis

import (
	"cmp"
	"math/bits"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Fact is what is certain about an integer, or about each lane of a vector: its known bits, and its range.
// Each of the two is kept as tight as the other allows.
type Fact struct {
	Must, May uint64 // the bits that are set, and those that can be
	Min, Max  int64  // read as signed, with both ends included

	t ssa.Type // of one lane; Void only in the zero Fact
}

func unknown(t ssa.Type) Fact { return unknowns[t.Scalar()] }

var unknowns = func() (all [ssa.Tuple + 1]Fact) {
	for i := range all {
		t := cmp.Or(ssa.Type(i), ssa.I32)
		all[i] = Fact{May: t.Ones(), Min: t.Signed(t.SignBit()), Max: int64(t.SignBit() - 1), t: t}
	}
	return all
}()

func exactly(t ssa.Type, n uint64) Fact { return Fact{n, n, t.Signed(n), t.Signed(n), t.Scalar()} }

// IsConst reports whether every bit is known.
func (k Fact) IsConst() bool { return k.Must == k.May }

// Within reports whether the signed number lies between low and high.
func (k Fact) Within(low, high int64) bool { return k.Min >= low && k.Max <= high }

// FitsSigned reports whether the number can be held as a signed one of so many bits.
func (k Fact) FitsSigned(width int) bool { return k.SignedWidth() <= width }

// SignedWidth returns how many bits it takes to hold the number as a signed one.
func (k Fact) SignedWidth() int {
	return 1 + bits.Len64(uint64(k.Min^k.Min>>63)|uint64(k.Max^k.Max>>63))
}

// Unsigned returns the range of the number when it is read as unsigned.
func (k Fact) Unsigned() (least, greatest uint64) {
	if k.Min^k.Max < 0 {
		return k.Must, k.May
	}
	return uint64(k.Min) & k.t.Ones(), uint64(k.Max) & k.t.Ones()
}

// UnsignedMax returns the greatest number that it can be when it is read as unsigned.
func (k Fact) UnsignedMax() uint64 {
	_, greatest := k.Unsigned()
	return greatest
}

// Aligned reports whether the number plus offset is a multiple of align, a power of two.
func (k Fact) Aligned(offset int64, align int) bool {
	return ((k.Must^k.May)|(k.Must+uint64(offset)))&uint64(align-1) == 0
}

// Implies reports whether the integer compare op holds for all numbers of which x and y are true.
func Implies(op ssa.Op, x, y Fact) bool {
	leastY, _ := y.Unsigned()
	switch op {
	case ssa.OpNe:
		return x.Must&^y.May|y.Must&^x.May != 0 || x.Max < y.Min || y.Max < x.Min
	case ssa.OpLtS:
		return x.Max < y.Min
	case ssa.OpLeS:
		return x.Max <= y.Min
	case ssa.OpLtU:
		return x.UnsignedMax() < leastY
	case ssa.OpLeU:
		return x.UnsignedMax() <= leastY
	}
	return false
}

// and returns k with what other says too.
func (k Fact) and(other Fact) Fact {
	all := &unknowns[k.t]
	sign, spare := uint64(all.Max)+1, bits.LeadingZeros64(all.May)&63
	signed := func(x uint64) int64 { return int64(x<<spare) >> spare }
	k.Must, k.May = (k.Must|other.Must)&all.May, k.May&other.May
	k.Min = max(k.Min, other.Min, signed(k.Must|k.May&sign))
	k.Max = min(k.Max, other.Max, signed(k.May&^sign|k.Must&sign)) &^ int64((k.May-1)&^k.May&(sign-1))
	// The ends of the range share their top bits with all that lies between.
	differing := lowBits(bits.Len64(uint64(k.Min ^ k.Max)))
	k.Must, k.May = k.Must|uint64(k.Min)&^differing&all.May, k.May&(uint64(k.Min)|differing)
	return k
}

// or returns what is true of a number of which k or other is true.
func (k Fact) or(other Fact) Fact {
	return Fact{k.Must & other.Must, k.May | other.May, min(k.Min, other.Min), max(k.Max, other.Max), k.t}
}

// zeros returns how many low bits are known to be zero.
func (k Fact) zeros() int { return bits.TrailingZeros64(k.May) }

func (k Fact) withBits(must, may uint64) Fact {
	if (must&^k.Must|^may)&k.May == 0 {
		return k
	}
	return k.and(Fact{must, may, k.Min, k.Max, k.t})
}

// between adds a range that was worked out without wrapping. One that leaves the type says nothing.
func (k Fact) between(low, high int64) Fact {
	if all := &unknowns[k.t]; low < all.Min || high > all.Max || low <= k.Min && high >= k.Max {
		return k
	}
	return k.and(Fact{k.Must, k.May, low, high, k.t})
}

// atMost adds an unsigned bound.
func (k Fact) atMost(n uint64) Fact {
	if n >= k.t.SignBit() {
		return k
	}
	return k.between(0, int64(n))
}

// withSignedWidth adds that the number fits in so many bits.
func (k Fact) withSignedWidth(width int) Fact { return k.between(-1<<(width-1), 1<<(width-1)-1) }
