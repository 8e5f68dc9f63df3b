// Package cpu says which of the assembly that ptxgo generates this machine can run.
package cpu

import (
	"os"
	"slices"
	"strings"
)

// Vectors is a level of support. Each includes those below it.
type Vectors uint8

// The levels.
const (
	None   Vectors = iota
	AVX2           // x86-64-v3
	AVX512         // x86-64-v4
)

// Best returns the highest level that the CPU and the operating system support.
// Like Go's own libraries, it does without AVX-512 if GODEBUG has cpu.avx512f=off.
func Best() Vectors {
	if slices.Contains(strings.Split(os.Getenv("GODEBUG"), ","), "cpu.avx512f=off") {
		return min(supported(), AVX2)
	}
	return supported()
}
