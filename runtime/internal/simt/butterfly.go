package simt

import (
	"math"

	"github.com/ptxgo/ptxgo/runtime/arith"
)

// The operations of Butterfly. Generated code passes their numbers, so the order is fixed.
const (
	addIntegers = iota
	addFloats
	addFlushing
	maxFloats
)

// Butterfly reduces the words that a warp's lanes have given, as a chain of butterfly shuffles does. Each byte of distances, from
// the lowest, is a step, in which a lane combines its word with that of the lane so far away, or with 0 if that lane takes no part.
// The first lane to come does it for all, and each gets its own result.
func (t *Thread) Butterfly(_ int, op uint32, distances uint64) uint32 {
	x, lane := t.exchange(), t.LaneID()
	if absent := ^x.given; absent>>lane&1 == 0 {
		words := &t.claim(1).results[0]
		*words = x.operands[0]
		words.butterfly(op, distances, absent)
	}
	return x.results[0][lane]
}

// butterfly works in place. Every operation is commutative, so both lanes of a pair get one result,
// and while all lanes take part, only one of them need hold it: 31 operations for five steps.
func (words *warpWord) butterfly(op uint32, distances uint64, absent laneSet) {
	const everyBit = warpSize - 1
	alike := uint(0) // lanes that differ only in these bits have the word of the lowest of them
	spread := func() {
		for lane := range uint(warpSize) {
			words[lane] = words[lane&^alike]
		}
		alike = 0
	}
	for ; distances != 0; distances >>= 8 {
		distance := uint(distances) & everyBit
		lowest := distance & -distance
		for lane := range absent.all() {
			words[lane] = 0
		}
		if distance != lowest {
			spread()
		}
		for free, lane := everyBit&^alike&^lowest, uint(0); ; {
			other := (lane ^ distance) &^ alike & everyBit
			words[other] = combine(op, words[lane&everyBit], words[other])
			words[lane&everyBit] = words[other]
			if lane = (lane - free) & free; lane == 0 { // the next number that has only those bits
				break
			}
		}
		if absent == 0 && distance == lowest {
			alike |= distance
		}
	}
	spread()
}

func combine(op, x, y uint32) uint32 {
	switch a, b := math.Float32frombits(x), math.Float32frombits(y); op {
	case addIntegers:
		return x + y
	case addFloats:
		return math.Float32bits(a + b)
	case addFlushing:
		return math.Float32bits(arith.Flush32(arith.Flush32(a) + arith.Flush32(b)))
	case maxFloats:
		return math.Float32bits(arith.Max32(a, b))
	}
	panic("simt: no such operation")
}
