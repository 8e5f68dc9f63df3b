package arm64

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// order gives, for each word of a result, the word that it takes from two vectors side by side.
type order [4]int

// regularShuffles lists the orders that have an instruction of their own.
var regularShuffles = []struct {
	name  string
	lanes arrangement
	order order
}{
	{"VZIP1", s4, order{0, 4, 1, 5}}, {"VZIP2", s4, order{2, 6, 3, 7}},
	{"VUZP1", s4, order{0, 2, 4, 6}}, {"VUZP2", s4, order{1, 3, 5, 7}},
	{"VTRN1", s4, order{0, 4, 2, 6}}, {"VTRN2", s4, order{1, 5, 3, 7}},
	{"VZIP1", d2, order{0, 1, 4, 5}}, {"VZIP2", d2, order{2, 3, 6, 7}},
	{"VEXT", b16, order{1, 2, 3, 4}}, {"VEXT", b16, order{2, 3, 4, 5}}, {"VEXT", b16, order{3, 4, 5, 6}},
}

// source is one word of a register.
type source struct {
	from operand
	word int
}

func (o order) of(x, y operand) (sources [4]source) {
	for i, word := range o {
		sources[i] = source{[...]operand{x, y}[word/4], word % 4}
	}
	return sources
}

// shuffle selects an OpShuffleVector.
func (s *selector) shuffle(v *ssa.Value) operand {
	var o order
	lanes, perLane := v.Aux.(*ssa.Pattern).Lanes, v.Type.Size()/4
	for i := range o {
		o[i] = int(lanes[i/perLane])*perLane + i%perLane
	}
	x, y := s.reg(v.Args[0]), s.reg(v.Args[1])
	wanted := o.of(x, y)
	first := wanted[0]
	switch wanted {
	case order{0, 1, 2, 3}.of(first.from, y):
		return first.from
	case order{1, 0, 3, 2}.of(first.from, y):
		return s.lanewise("VREV64", s4, first.from)
	case [...]source{first, first, first, first}:
		return s.broadcast(words, first.from.lane(4, int64(first.word)))
	}
	for _, regular := range regularShuffles {
		for _, second := range [...]operand{x, y} {
			switch {
			case wanted != regular.order.of(first.from, second):
			case regular.name == "VEXT":
				return s.lanewise("VEXT", b16, imm(int64(4*first.word)), second, first.from)
			default:
				return s.binary(regular.name, regular.lanes, first.from, second)
			}
		}
	}
	return s.irregularShuffle(wanted, x, y)
}

// irregularShuffle replaces one word of an operand if that will do, and otherwise looks bytes up in each operand.
func (s *selector) irregularShuffle(wanted [4]source, x, y operand) operand {
	for _, kept := range [...]operand{x, y} {
		for i, moved := range wanted {
			patched := order{0, 1, 2, 3}.of(kept, y)
			if patched[i] = moved; patched == wanted {
				return s.define(words, asm("VMOV", moved.from.lane(4, int64(moved.word)), kept.lane(4, int64(i)).overwritten()))
			}
		}
	}
	indices := func(from operand) operand {
		lanes := slices.Repeat([]uint64{ssa.I32.Ones()}, len(wanted))
		for i, w := range wanted {
			if w.from == from {
				lanes[i] = firstWordBytes + uint64(w.word)*nextWordBytes
			}
		}
		return s.constant(words, lanes...)
	}
	first := wanted[0].from
	found := s.lookUp(first, indices(first))
	if i := slices.IndexFunc(wanted[:], func(w source) bool { return w.from != first }); i >= 0 {
		return s.accumulate("VTBX", b16, found, indices(wanted[i].from), wanted[i].from.list(b16))
	}
	return found
}

// The indices of the bytes of word 0, and what to add for each word after it.
const (
	firstWordBytes = 0x03020100
	nextWordBytes  = 0x04040404
)

// permute selects an OpPermute.
func (s *selector) permute(v *ssa.Value) operand {
	lanes := s.reg(v.Args[1])
	return s.lookUp(s.reg(v.Args[0]), s.share("byte indices", lanes, 0, func() operand {
		starts := s.binary("VMUL", s4, s.binary("VAND", b16, lanes, s.constant(words, 3)), s.constant(words, nextWordBytes))
		return s.binary("VORR", b16, starts, s.constant(words, firstWordBytes))
	}))
}
