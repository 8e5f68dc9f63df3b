package lower

import (
	"sync"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// lop3 names a function of three inputs by its truth table: its result on these three bytes.
const (
	tableA = 0xF0
	tableB = 0xCC
	tableC = 0xAA
)

// recipe makes a truth table from two simpler ones. The inputs and the constants need none.
type recipe struct {
	op          ssa.Op
	left, right uint8
}

// recipes holds a formula with the fewest operations for every truth table, found in order of size.
var recipes = sync.OnceValue(func() map[uint8]recipe {
	found := map[uint8]recipe{0: {}, 0xFF: {}, tableA: {}, tableB: {}, tableC: {}}
	bySize := [][]uint8{{tableA, tableB, tableC}}
	for size := 1; len(found) < 256; size++ {
		bySize = append(bySize, nil)
		offer := func(table uint8, r recipe) {
			if _, known := found[table]; !known {
				found[table], bySize[size] = r, append(bySize[size], table)
			}
		}
		for leftSize := range size {
			for _, x := range bySize[leftSize] {
				for _, y := range bySize[size-1-leftSize] {
					offer(x&y, recipe{ssa.OpAnd, x, y})
					offer(x|y, recipe{ssa.OpOr, x, y})
					offer(x^y, recipe{ssa.OpXor, x, y})
				}
			}
		}
		for _, x := range bySize[size-1] {
			offer(^x, recipe{op: ssa.OpNot, left: x})
		}
	}
	return found
})

func logic3(in *instr) value { return in.evaluate(uint8(in.literal(4))) }

func (in *instr) evaluate(table uint8) value {
	switch table {
	case tableA:
		return in.a
	case tableB:
		return in.b
	case tableC:
		return in.c
	case 0, 0xFF:
		return in.word(int64(int8(table)))
	}
	r := recipes()[table]
	if r.op == ssa.OpNot {
		return in.evaluate(r.left).not()
	}
	return in.evaluate(r.left).op(r.op, in.evaluate(r.right))
}

func logic3AndTest(in *instr) {
	in.readSources()
	result := logic3(in)
	in.setPair(result, in.combine(result.nonzero(), in.source(5)))
}
