// Package atomics does atomic operations on host memory of any alignment.
//
// A slice such as b[1:] is aligned on the device but not on the host. On amd64 the LOCK prefix works
// at any address, and generated assembly relies on that, so Go uses it too. Elsewhere an unaligned
// word takes a lock, as do the sizes that sync/atomic lacks.
package atomics

import (
	"runtime"
	"sync"
	"sync/atomic"
	"unsafe"
)

const (
	anyAlignment = runtime.GOARCH == "amd64"
	strongOrder  = runtime.GOARCH == "amd64" // every atomic, and so taking or leaving a lock, is a fence
)

// locks guard words by their address. Each has a cache line to itself.
var locks [64]struct {
	sync.Mutex
	_ [56]byte
}

// held is a lock that has been taken.
type held struct{ mutex *sync.Mutex }

// lock takes the lock for an address. What is done under it is also ordered for threads that do not take it, as assembly does not.
func lock(p unsafe.Pointer) held {
	h := held{&locks[uintptr(p)/16%uintptr(len(locks))].Mutex}
	if h.mutex.Lock(); !strongOrder {
		Fence()
	}
	return h
}

func (h held) Unlock() {
	if !strongOrder {
		Fence()
	}
	h.mutex.Unlock()
}

// Fence orders all earlier accesses before all later ones. Without LSE an arm64 atomic is not enough: an earlier store and a later
// load may both move in between its exclusive load and store. But a load-acquire never passes a store-release.
func Fence() {
	var word atomic.Uint32
	word.Store(1)
	word.Load()
}

// lockedLoad reads *p under the lock for its address.
func lockedLoad[T any](p unsafe.Pointer) T {
	defer lock(p).Unlock()
	return *(*T)(p)
}

// lockedSwap writes *p under the lock for its address, and returns what was there.
func lockedSwap[T any](p unsafe.Pointer, value T) (old T) {
	defer lock(p).Unlock()
	old, *(*T)(p) = *(*T)(p), value
	return old
}

// LockedCompareSwap writes *p, if it holds want, under the lock for its address. It returns what was there.
func LockedCompareSwap[T comparable](p unsafe.Pointer, want, value T) (old T) {
	defer lock(p).Unlock()
	if old = *(*T)(p); old == want {
		*(*T)(p) = value
	}
	return old
}

// Load32 reads the word at p.
func Load32(p unsafe.Pointer) uint32 {
	if anyAlignment || uintptr(p)%4 == 0 {
		return atomic.LoadUint32((*uint32)(p))
	}
	return lockedLoad[uint32](p)
}

// Load64 reads the word at p.
func Load64(p unsafe.Pointer) uint64 {
	if anyAlignment || uintptr(p)%8 == 0 {
		return atomic.LoadUint64((*uint64)(p))
	}
	return lockedLoad[uint64](p)
}

// Swap32 writes the word at p, and returns what was there.
func Swap32(p unsafe.Pointer, value uint32) uint32 {
	if anyAlignment || uintptr(p)%4 == 0 {
		return atomic.SwapUint32((*uint32)(p), value)
	}
	return lockedSwap(p, value)
}

// Swap64 writes the word at p, and returns what was there.
func Swap64(p unsafe.Pointer, value uint64) uint64 {
	if anyAlignment || uintptr(p)%8 == 0 {
		return atomic.SwapUint64((*uint64)(p), value)
	}
	return lockedSwap(p, value)
}

// Add32 adds to the word at p, and returns what was there.
func Add32(p unsafe.Pointer, value uint32) uint32 {
	if anyAlignment || uintptr(p)%4 == 0 {
		return atomic.AddUint32((*uint32)(p), value) - value
	}
	return lockedAdd(p, value)
}

// Add64 adds to the word at p, and returns what was there.
func Add64(p unsafe.Pointer, value uint64) uint64 {
	if anyAlignment || uintptr(p)%8 == 0 {
		return atomic.AddUint64((*uint64)(p), value) - value
	}
	return lockedAdd(p, value)
}

func lockedAdd[T uint32 | uint64](p unsafe.Pointer, value T) (old T) {
	defer lock(p).Unlock()
	old = *(*T)(p)
	*(*T)(p) = old + value
	return old
}

// CompareSwap32 writes the word at p if it holds want, and returns what was there.
func CompareSwap32(p unsafe.Pointer, want, value uint32) uint32 {
	if !anyAlignment && uintptr(p)%4 != 0 {
		return LockedCompareSwap(p, want, value)
	}
	for {
		if old := Load32(p); old != want || atomic.CompareAndSwapUint32((*uint32)(p), want, value) {
			return old
		}
	}
}

// CompareSwap64 writes the word at p if it holds want, and returns what was there.
func CompareSwap64(p unsafe.Pointer, want, value uint64) uint64 {
	if !anyAlignment && uintptr(p)%8 != 0 {
		return LockedCompareSwap(p, want, value)
	}
	for {
		if old := Load64(p); old != want || atomic.CompareAndSwapUint64((*uint64)(p), want, value) {
			return old
		}
	}
}
