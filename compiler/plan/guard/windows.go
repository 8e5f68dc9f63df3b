package guard

import (
	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Windows hands out the caches in which OpLocate looks: one for each origin that is read, and one for each that is written.
type Windows struct {
	First int // lower numbers are taken

	// Guesses holds, for each window from First on, the pointer whose buffer it is likely to hold.
	Guesses []Guess

	numbers map[windowKey]int
}

// Guess is the likely source of the addresses that a window serves.
type Guess struct {
	Pointer *ssa.Value
	Write   bool
	Fixed   bool // Pointer is known at launch and nearly sure to be right, so the window need never change
	SumSize int  // if the window serves only deferrable additions, the bytes of each
}

type windowKey struct {
	value        *ssa.Value // nil for a launch pointer, which is the same in every function
	op           ssa.Op
	index        int64
	write, fixed bool
	sumSize      int
}

// maxWindows bounds what a worker clears for each launch. Beyond it, origins share.
const maxWindows = 128

// Count returns a bound on the numbers in use.
func (w *Windows) Count() int { return w.First + len(w.Guesses) }

// Sums returns how many of them serve only deferrable additions.
func (w *Windows) Sums() (count int) {
	for _, guess := range w.Guesses {
		count += min(guess.SumSize, 1)
	}
	return count
}

func (w *Windows) find(address *ssa.Value, write bool, sumSize int) int {
	origin, sole := analysis.Origin(address)
	key := windowKey{value: origin, write: write}
	if analysis.IsLaunchPointer(origin) {
		key = windowKey{op: origin.Op, index: origin.Int, write: write, fixed: sole, sumSize: sumSize}
	}
	if w.numbers == nil {
		w.numbers = map[windowKey]int{}
	}
	if _, found := w.numbers[key]; !found {
		w.numbers[key] = w.First + w.add(Guess{origin, write, key.fixed, key.sumSize})
	}
	return w.numbers[key]
}

func (w *Windows) add(guess Guess) int {
	if len(w.Guesses) >= maxWindows {
		for i := range w.Guesses {
			if n := (len(w.numbers) + i) % len(w.Guesses); w.Guesses[n].Write == guess.Write {
				w.Guesses[n].Fixed = false
				return n
			}
		}
	}
	w.Guesses = append(w.Guesses, guess)
	return len(w.Guesses) - 1
}
