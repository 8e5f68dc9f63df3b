package amd64

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// This file selects the shuffles of AVX-512, in which one instruction can take any lanes of two vectors.

// permuteAny is rearrange for AVX-512.
func (s *selector) permuteAny(t ssa.Type, a, b *ssa.Value, from []int) operand {
	n := len(from)
	if slices.Min(from) >= n {
		a = b
	} else if slices.Max(from) < n {
		b = a
	}
	for i := range from {
		if a == b {
			from[i] %= n
		}
	}
	if o, ok := sameInQuarters(from); ok {
		if how := singleShuffle(o); a == b && how.cost <= costInHalves {
			return s.shuffleOne(t, how, s.arg(a))
		}
		// The others have an immediate that depends on the number of lanes.
		if how, then, ok := bestPair(o); ok && then.order == identity && slices.Contains(quarterShuffles, how.name) {
			return s.shuffleTwo(t, how, s.reg(a), s.reg(b))
		}
	}
	index := s.indices(n, func(i int) int { return from[i] })
	switch {
	case a == b && slices.Max(from) == 0:
		return s.op(t, "VBROADCASTSS", s.arg(a).sized(xmm).orMemory())
	case a == b:
		return s.binary(t, "VPERMPS", index, s.arg(a))
	}
	return s.inPlace(t, "VPERMT2PS", s.reg(a), s.arg(b).orMemory(), index)
}

var quarterShuffles = []string{"VUNPCKLPS", "VUNPCKHPS", "VSHUFPS", "VPALIGNR"}

// sameInQuarters returns the order of AVX2 that does as from does, if that moves the lanes within each 16 bytes alike.
func sameInQuarters(from []int) (o order, ok bool) {
	n := len(from)
	for i, source := range from {
		if first := from[i%4]; first%n >= 4 || source != first+i&^3 {
			return o, false
		}
	}
	return orderOf(func(i int) int { return from[i%4]/n*len(o) + from[i%4]%n + i&4 }), true
}
