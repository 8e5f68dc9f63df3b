//go:build !darwin && !purego

package cpu

// savesAVX512 reports whether the system saves the mask registers and all of the ZMM registers.
func savesAVX512() bool { return hasAll(xgetbv(), 1<<5|1<<6|1<<7) }
