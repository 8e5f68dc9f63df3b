package amd64

import (
	"slices"
	"sync"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// order gives the source of each 32-bit lane: 0 to 7 in the first vector, and 8 to 15 in the second.
type order [8]uint8

func orderOf(source func(lane int) int) (o order) {
	for i := range o {
		o[i] = uint8(source(i))
	}
	return o
}

var identity = orderOf(func(i int) int { return i })

// shuffle is an instruction that rearranges lanes.
type shuffle struct {
	name      string
	immediate int // negative if it has none
	swapped   bool
	cost      int
	order     order
}

// Rough costs. Lanes that cross between halves take longer, and an order in a register takes a load.
const (
	costBlend = 1 + iota
	costInHalves
	costVariableInHalves
	costAcross
	costVariableAcross
)

// field returns the i'th group of width bits in n.
func field(n, i, width int) int { return n >> (i * width) & (1<<width - 1) }

// pairShuffles lists the instructions that take lanes from two vectors, the cheapest first.
var pairShuffles = sync.OnceValue(func() (all []shuffle) {
	add := func(name string, immediate, cost int, source func(lane int) int) {
		all = append(all,
			shuffle{name, immediate, false, cost, orderOf(source)},
			shuffle{name, immediate, true, cost, orderOf(func(i int) int { return source(i) ^ 8 })})
	}
	for n := range 128 {
		add("VBLENDPS", n, costBlend, func(i int) int { return i + 8*field(n, i, 1) })
	}
	add("VUNPCKLPS", -1, costInHalves, func(i int) int { return i&4 + i&2/2 + i&1*8 })
	add("VUNPCKHPS", -1, costInHalves, func(i int) int { return i&4 + i&2/2 + i&1*8 + 2 })
	for n := range 256 {
		add("VSHUFPS", n, costInHalves, func(i int) int { return i&4 + field(n, i%4, 2) + i&2*4 })
	}
	for n := range 16 {
		add("VSHUFPD", n, costInHalves, func(i int) int { return i&5 + 2*field(n, i/2, 1) + i&2*4 })
	}
	for _, n := range []int{1, 3} {
		add("VPALIGNR", 4*n, costInHalves, func(i int) int { return i&4 + (i%4+n)%4 + (1-(i%4+n)/4)*8 })
	}
	add("VINSERTF128", 1, costVariableInHalves, func(i int) int { return i&3 + i&4*2 })
	for _, n := range []int{0x21, 0x31} {
		add("VPERM2F128", n, costAcross, func(i int) int { return i%4 + 4*field(n, i/4, 4) })
	}
	return all
})

// singleShuffle returns the cheapest instruction that puts the lanes of one vector in the order o.
func singleShuffle(o order) shuffle {
	var quarters, doubles int
	for i := range 4 {
		quarters |= int(o[i]) & 3 << (2 * i)
		doubles |= int(o[2*i]) / 2 << (2 * i)
	}
	switch o {
	case identity:
		return shuffle{order: o}
	case orderOf(func(i int) int { return i&4 + field(quarters, i%4, 2) }):
		return shuffle{"VPERMILPS", quarters, false, costInHalves, o}
	case orderOf(func(i int) int { return i&4 + int(o[i])&3 }):
		return shuffle{"VPERMILPS", -1, false, costVariableInHalves, o}
	case order{}:
		return shuffle{"VBROADCASTSS", -1, false, costAcross, o}
	case orderOf(func(i int) int { return 2*field(doubles, i/2, 2) + i&1 }):
		return shuffle{"VPERMPD", doubles, false, costAcross, o}
	}
	return shuffle{"VPERMPS", -1, false, costVariableAcross, o}
}

// after returns the order that turns the lanes of first into those of o, if first has them all.
func (o order) after(first order) (second order, ok bool) {
	for i, source := range o {
		half := i & 4
		if j := slices.Index(first[half:half+4], source); j >= 0 {
			second[i] = uint8(half + j)
		} else if j := slices.Index(first[:], source); j >= 0 {
			second[i] = uint8(j)
		} else {
			return second, false
		}
	}
	return second, true
}

// bestPair returns the cheapest shuffle of two vectors, followed by one of its result, that gives o.
func bestPair(o order) (first, second shuffle, ok bool) {
	for _, candidate := range pairShuffles() {
		if candidate.order == o {
			return candidate, shuffle{order: identity}, true
		}
		if rest, possible := o.after(candidate.order); possible {
			if next := singleShuffle(rest); !ok || candidate.cost+next.cost < first.cost+second.cost {
				first, second, ok = candidate, next, true
			}
		}
	}
	return first, second, ok
}

func (s *selector) permute(v *ssa.Value) operand {
	x, index := v.Args[0], v.Args[1]
	if index.Op != ssa.OpConst {
		return s.op(v.Type, "VPERMPS", s.arg(x).orMemory(), s.reg(index))
	}
	from := make([]int, v.Type.Lanes())
	for i := range from {
		lane := uint64(index.Int)
		if pattern, ok := index.Aux.(*ssa.Pattern); ok {
			lane = pattern.Lanes[i]
		}
		from[i] = int(lane % uint64(len(from)))
	}
	return s.rearrange(v.Type, x, x, from)
}

func (s *selector) shuffleVector(v *ssa.Value) operand {
	lanes, parts := v.Aux.(*ssa.Pattern).Lanes, v.Type.Size()/4
	if s.sizeOf(v.Type) < ymm {
		panic(unsupported(v))
	}
	from := make([]int, len(lanes)*parts)
	for i := range from {
		from[i] = int(lanes[i/parts])*parts + i%parts
	}
	return s.rearrange(v.Type, v.Args[0], v.Args[1], from)
}

// rearrange returns the vector whose 32-bit lane i is lane from[i] of x followed by y.
func (s *selector) rearrange(t ssa.Type, x, y *ssa.Value, from []int) operand {
	if s.evex() {
		return s.permuteAny(t, x, y, from)
	}
	o := orderOf(func(i int) int { return from[i] })
	within := orderOf(func(i int) int { return int(o[i]) & 7 })
	switch {
	case slices.Max(o[:]) < 8 || x == y:
		return s.shuffleOne(t, singleShuffle(within), s.arg(x))
	case slices.Min(o[:]) >= 8:
		return s.shuffleOne(t, singleShuffle(within), s.arg(y))
	}
	a, b := s.arg(x), s.arg(y)
	if first, second, ok := bestPair(o); ok {
		return s.shuffleOne(t, second, s.shuffleTwo(t, first, a, b))
	}
	fromSecond := 0
	for i, source := range o {
		fromSecond |= int(source) / 8 << i
	}
	own := singleShuffle(within)
	return s.shuffleTwo(t, shuffle{name: "VBLENDPS", immediate: fromSecond}, s.shuffleOne(t, own, a), s.shuffleOne(t, own, b))
}

func (s *selector) shuffleOne(t ssa.Type, how shuffle, x operand) operand {
	switch {
	case how.order == identity:
		return x
	case how.immediate >= 0:
		return s.op(t, how.name, imm(int64(how.immediate)), x.orMemory())
	case how.order == order{}:
		return s.op(t, how.name, x.sized(xmm).orMemory())
	}
	index := s.indices(len(how.order), func(i int) int { return int(how.order[i]) })
	if how.cost == costVariableInHalves {
		return s.binary(t, how.name, x, index)
	}
	return s.binary(t, how.name, index, x)
}

// indices returns the constant of n 32-bit lanes that source gives.
func (s *selector) indices(n int, source func(lane int) int) operand {
	lanes := make([]uint64, n)
	for i := range lanes {
		lanes[i] = uint64(source(i))
	}
	return s.constant(ssa.I32.Vector(n), lanes...)
}

func (s *selector) shuffleTwo(t ssa.Type, how shuffle, a, b operand) operand {
	if how.swapped {
		a, b = b, a
	}
	switch {
	case how.name == "VINSERTF128":
		return s.join(t, a, b.sized(xmm))
	case how.immediate < 0:
		return s.binary(t, how.name, a, b)
	}
	return s.op(t, how.name, imm(int64(how.immediate)), b.orMemory(), a)
}
