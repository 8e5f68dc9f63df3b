// Package cpu says which of the assembly that ptxgo generates this machine can run.
package cpu

import (
	"os"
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

// options holds the features that GODEBUG can turn off, each with the lowest level that needs it.
var options = map[string]Vectors{
	"sse3": AVX2, "ssse3": AVX2, "sse41": AVX2, "sse42": AVX2, "popcnt": AVX2,
	"avx": AVX2, "avx2": AVX2, "bmi1": AVX2, "bmi2": AVX2, "fma": AVX2,
	"avx512f": AVX512, "avx512bw": AVX512, "avx512cd": AVX512, "avx512dq": AVX512, "avx512vl": AVX512,
}

// Best returns the highest level that the CPU and the operating system support, and that GODEBUG allows.
func Best() Vectors { return min(supported(), allowed(os.Getenv("GODEBUG"))) }

// allowed reads settings such as cpu.all=off,cpu.avx2=on as Go's runtime does: the last word on a feature holds.
func allowed(godebug string) Vectors {
	level := AVX512
	for feature, neededBy := range options {
		off := false
		for setting := range strings.SplitSeq(godebug, ",") {
			key, value, _ := strings.Cut(setting, "=")
			if (key == "cpu."+feature || key == "cpu.all") && (value == "on" || value == "off") {
				off = value == "off"
			}
		}
		if off {
			level = min(level, neededBy-1)
		}
	}
	return level
}
