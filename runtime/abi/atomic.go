package abi

import (
	"unsafe"

	"github.com/ptxgo/ptxgo/runtime/internal/atomics"
)

// The functions in this file work on a host address that has been checked, whatever its alignment on the host.
// Those that modify a word return what was there. The ordered ones are sequentially consistent, except that
// a compare-and-swap or an update may be only a load if it changes nothing, and so may need a Release before it.

// word is the operand of an atomic that modifies memory.
type word interface{ uint32 | uint64 }

// Load is an ordered load.
func Load[T uint8 | uint16 | word](p unsafe.Pointer) (value T) {
	switch unsafe.Sizeof(value) {
	case 1:
		return T(atomics.LoadNarrow[uint8](p))
	case 2:
		return T(atomics.LoadNarrow[uint16](p))
	case 4:
		return T(atomics.Load32(p))
	}
	return T(atomics.Load64(p))
}

// Store is an ordered store.
func Store[T uint8 | uint16 | word](p unsafe.Pointer, value T) {
	switch unsafe.Sizeof(value) {
	case 1:
		atomics.StoreNarrow(p, uint8(value))
	case 2:
		atomics.StoreNarrow(p, uint16(value))
	case 4:
		atomics.Swap32(p, uint32(value))
	default:
		atomics.Swap64(p, uint64(value))
	}
}

// LoadWhole reads four words at once. It only acquires.
func LoadWhole(p unsafe.Pointer) (a, b, c, d uint32) {
	var words [4]uint32
	atomics.LoadWhole(p, &words)
	return words[0], words[1], words[2], words[3]
}

// StoreWhole writes four words at once. It only releases.
func StoreWhole(p unsafe.Pointer, a, b, c, d uint32) { atomics.StoreWhole(p, &[4]uint32{a, b, c, d}) }

// Release makes the thread's earlier accesses visible to any thread that later acquires the word.
func Release[T word](p unsafe.Pointer) { Add[T](p, 0) }

// Exchange is atom.exch.
func Exchange[T word](p unsafe.Pointer, value T) T {
	if unsafe.Sizeof(value) == 4 {
		return T(atomics.Swap32(p, uint32(value)))
	}
	return T(atomics.Swap64(p, uint64(value)))
}

// Add is atom.add on integers.
func Add[T word](p unsafe.Pointer, value T) T {
	if unsafe.Sizeof(value) == 4 {
		return T(atomics.Add32(p, uint32(value)))
	}
	return T(atomics.Add64(p, uint64(value)))
}

// CompareSwap is atom.cas.
func CompareSwap[T word](p unsafe.Pointer, want, value T) T {
	if unsafe.Sizeof(value) == 4 {
		return T(atomics.CompareSwap32(p, uint32(want), uint32(value)))
	}
	return T(atomics.CompareSwap64(p, uint64(want), uint64(value)))
}

// Update is any other atomic: it replaces the word with update(old, operand).
func Update[T word](p unsafe.Pointer, operand T, update func(old, operand T) T) T {
	for {
		old := Load[T](p)
		// A maximum seldom changes, and then needs no write, unless the load may have been torn.
		if value := update(old, operand); value == old && uintptr(p)%unsafe.Sizeof(old) == 0 || CompareSwap(p, old, value) == old {
			return old
		}
	}
}
