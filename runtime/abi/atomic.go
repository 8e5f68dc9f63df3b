package abi

import (
	"unsafe"

	"github.com/ptxgo/ptxgo/runtime/internal/atomics"
)

// The functions in this file work on a host address that has been checked, whatever its alignment on the host.
// Those that modify a word return what was there. The ordered ones are sequentially consistent, except that
// a compare-and-swap or an update may be only a load if it changes nothing, and so may need a Release before it.

// Load8 is an ordered load.
func Load8(p unsafe.Pointer) uint8 { return atomics.LoadNarrow[uint8](p) }

// Load16 is an ordered load.
func Load16(p unsafe.Pointer) uint16 { return atomics.LoadNarrow[uint16](p) }

// Load32 is an ordered load.
func Load32(p unsafe.Pointer) uint32 { return atomics.Load32(p) }

// Load64 is an ordered load.
func Load64(p unsafe.Pointer) uint64 { return atomics.Load64(p) }

// Store8 is an ordered store.
func Store8(p unsafe.Pointer, value uint8) { atomics.StoreNarrow(p, value) }

// Store16 is an ordered store.
func Store16(p unsafe.Pointer, value uint16) { atomics.StoreNarrow(p, value) }

// Store32 is an ordered store.
func Store32(p unsafe.Pointer, value uint32) { atomics.Swap32(p, value) }

// Store64 is an ordered store.
func Store64(p unsafe.Pointer, value uint64) { atomics.Swap64(p, value) }

// LoadWhole reads four words at once. It only acquires.
func LoadWhole(p unsafe.Pointer) (a, b, c, d uint32) {
	var words [4]uint32
	atomics.LoadWhole(p, &words)
	return words[0], words[1], words[2], words[3]
}

// StoreWhole writes four words at once. It only releases.
func StoreWhole(p unsafe.Pointer, a, b, c, d uint32) { atomics.StoreWhole(p, &[4]uint32{a, b, c, d}) }

// Release32 makes the thread's earlier accesses visible to any thread that later acquires the word.
func Release32(p unsafe.Pointer) { atomics.Add32(p, 0) }

// Release64 makes the thread's earlier accesses visible to any thread that later acquires the word.
func Release64(p unsafe.Pointer) { atomics.Add64(p, 0) }

// Exchange32 is atom.exch.
func Exchange32(p unsafe.Pointer, value uint32) uint32 { return atomics.Swap32(p, value) }

// Exchange64 is atom.exch.
func Exchange64(p unsafe.Pointer, value uint64) uint64 { return atomics.Swap64(p, value) }

// Add32 is atom.add on integers.
func Add32(p unsafe.Pointer, value uint32) uint32 { return atomics.Add32(p, value) }

// Add64 is atom.add on integers.
func Add64(p unsafe.Pointer, value uint64) uint64 { return atomics.Add64(p, value) }

// CompareSwap32 is atom.cas.
func CompareSwap32(p unsafe.Pointer, want, value uint32) uint32 {
	return atomics.CompareSwap32(p, want, value)
}

// CompareSwap64 is atom.cas.
func CompareSwap64(p unsafe.Pointer, want, value uint64) uint64 {
	return atomics.CompareSwap64(p, want, value)
}

// Update32 is any other atomic: it replaces the word with update(old, operand).
func Update32(p unsafe.Pointer, operand uint32, update func(old, operand uint32) uint32) uint32 {
	for {
		old := Load32(p)
		// A maximum seldom changes, and then needs no write, unless the load may have been torn.
		if value := update(old, operand); value == old && uintptr(p)%4 == 0 || CompareSwap32(p, old, value) == old {
			return old
		}
	}
}

// Update64 is any other atomic: it replaces the word with update(old, operand).
func Update64(p unsafe.Pointer, operand uint64, update func(old, operand uint64) uint64) uint64 {
	for {
		old := Load64(p)
		if value := update(old, operand); value == old && uintptr(p)%8 == 0 || CompareSwap64(p, old, value) == old {
			return old
		}
	}
}
