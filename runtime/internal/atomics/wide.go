package atomics

// On amd64, Go copies 16 bytes with one vector load and one store, as generated assembly does, and a CPU with AVX does each
// at once if it is aligned. A whole load or store needs no more there. Those that must be atomic against a swap take a lock as well.

import (
	"runtime"
	"unsafe"
)

// The race detector learns of the order only from a lock.
const lockFree = runtime.GOARCH == "amd64" && !raceDetector

// Wide is 128 bits, the low word first.
type Wide [2]uint64

// move is a function of its own, and copies bytes, so that the compiler has no way to split it into words.
// Like a narrow access, it may soundly meet an atomic on a word.
//
//go:noinline
//go:norace
func move(to, from unsafe.Pointer) { *(*[16]byte)(to) = *(*[16]byte)(from) }

// LoadWhole reads the 128 bits at p at once.
func LoadWhole(p unsafe.Pointer, words *[4]uint32) {
	if !lockFree {
		defer lock(p).Unlock()
	}
	move(unsafe.Pointer(words), p)
}

// StoreWhole is the inverse of LoadWhole.
func StoreWhole(p unsafe.Pointer, words *[4]uint32) {
	if !lockFree {
		defer lock(p).Unlock()
	}
	move(p, unsafe.Pointer(words))
}

// Load128 reads the bits at p.
func Load128(p unsafe.Pointer) (value Wide) {
	defer lock(p).Unlock()
	move(unsafe.Pointer(&value), p)
	return value
}

// Swap128 writes the bits at p, and returns what was there.
func Swap128(p unsafe.Pointer, value Wide) (old Wide) {
	defer lock(p).Unlock()
	move(unsafe.Pointer(&old), p)
	move(p, unsafe.Pointer(&value))
	return old
}

// CompareSwap128 writes the bits at p if they are want, and returns what was there.
func CompareSwap128(p unsafe.Pointer, want, value Wide) (old Wide) {
	defer lock(p).Unlock()
	if move(unsafe.Pointer(&old), p); old == want {
		move(p, unsafe.Pointer(&value))
	}
	return old
}
