//go:build !purego

package cpu

import (
	"slices"
	_ "unsafe" // for linkname
)

// auxiliaryVector returns the pairs of a tag and a value that the kernel gave the process. Go keeps this name for golang.org/x/sys/cpu.
//
//go:linkname auxiliaryVector runtime.getAuxv
func auxiliaryVector() []uintptr

func hasDotProd() bool {
	const hwcap, asimddp = 16, 1 << 20
	for entry := range slices.Chunk(auxiliaryVector(), 2) {
		if entry[0] == hwcap {
			return entry[1]&asimddp != 0
		}
	}
	return false
}
