package atomics

// Package sync/atomic has nothing for 8 and 16 bits, so loads and stores of those take a lock. They may meet an atomic on
// the whole word, which takes none. That is sound, but the race detector would report it, so they are hidden from that.

import "unsafe"

// LoadNarrow reads *p.
//
//go:norace
func LoadNarrow[T uint8 | uint16](p unsafe.Pointer) T {
	defer lock(p).Unlock()
	return *(*T)(p)
}

// StoreNarrow writes *p.
//
//go:norace
func StoreNarrow[T uint8 | uint16](p unsafe.Pointer, value T) {
	defer lock(p).Unlock()
	*(*T)(p) = value
}

// CompareSwapHalf is a compare-and-swap of the 16 bits from bit shift of the word at p.
func CompareSwapHalf(p unsafe.Pointer, shift uint, want, value uint16) uint16 {
	if raceDetector { // which learns from the lock that this is ordered with narrow loads and stores
		defer lock(unsafe.Add(p, shift/8)).Unlock()
	}
	for {
		word := Load32(p)
		old := uint16(word >> shift)
		if old != want || CompareSwap32(p, word, word^uint32(old^value)<<shift) == word {
			return old
		}
	}
}
