package guard

import (
	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Windows hands out the caches in which OpLocate looks: one for each origin that is read, and one for each that is written.
type Windows struct {
	First int // lower numbers are taken

	// Origins holds, for each window from First on, the pointer whose buffer it is likely to hold.
	Origins []Origin

	numbers map[windowKey]int
}

// Origin is the likely source of the addresses that a window serves.
type Origin struct {
	Pointer *ssa.Value
	Write   bool
	Fixed   bool // Pointer is known at launch and nearly sure to be right, so the window need never change
}

type windowKey struct {
	value        *ssa.Value // nil for a launch pointer, which is the same in every function
	op           ssa.Op
	index        int64
	write, fixed bool
}

// maxWindows bounds what a worker clears for each launch. Beyond it, origins share.
const maxWindows = 128

// Count returns a bound on the numbers in use.
func (w *Windows) Count() int { return w.First + len(w.Origins) }

func (w *Windows) find(address *ssa.Value, write bool) int {
	origin, sole := analysis.Origin(address)
	key := windowKey{value: origin, write: write}
	if analysis.IsLaunchPointer(origin) {
		key = windowKey{op: origin.Op, index: origin.Int, write: write, fixed: sole}
	}
	if w.numbers == nil {
		w.numbers = map[windowKey]int{}
	}
	if _, found := w.numbers[key]; !found {
		w.numbers[key] = w.First + w.add(Origin{origin, write, key.fixed})
	}
	return w.numbers[key]
}

func (w *Windows) add(origin Origin) int {
	if len(w.Origins) >= maxWindows {
		for i := range w.Origins {
			if n := (len(w.numbers) + i) % len(w.Origins); w.Origins[n].Write == origin.Write {
				w.Origins[n].Fixed = false
				return n
			}
		}
	}
	w.Origins = append(w.Origins, origin)
	return len(w.Origins) - 1
}
