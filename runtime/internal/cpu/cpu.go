// Package cpu says which of the assembly that ptxgo generates this machine can run.
package cpu

import (
	"os"
	"slices"
	"strings"
)

// Features is a set of extensions to a processor's instructions.
type Features uint32

// The features. Each of the first three stands for all that the assembly for one vector unit uses.
const (
	AVX2    Features = 1 << iota // x86-64-v3
	AVX512                       // x86-64-v4
	NEON                         // Armv8.0
	VNNI                         // AVX-512's dot products of bytes
	DotProd                      // NEON's

	None Features = 0
)

// Has reports whether f includes all of needed.
func (f Features) Has(needed Features) bool { return f&needed == needed }

// options lists the names by which GODEBUG can turn features off.
var options = map[Features][]string{
	AVX2 | AVX512: {"sse3", "ssse3", "sse41", "sse42", "popcnt", "avx", "avx2", "bmi1", "bmi2", "fma"},
	AVX512:        {"avx512f", "avx512bw", "avx512cd", "avx512dq", "avx512vl"},
	NEON:          {"asimd"},
	VNNI:          {"avx512vnni"},
	DotProd:       {"asimddp"},
}

// Usable returns the features that the CPU and the operating system support, and that GODEBUG allows.
func Usable() Features { return supported() &^ disabled(os.Getenv("GODEBUG")) }

func disabled(godebug string) (off Features) {
	for features, names := range options {
		if slices.ContainsFunc(names, func(name string) bool { return isOff(godebug, name) }) {
			off |= features
		}
	}
	return off
}

// isOff reads settings such as cpu.all=off,cpu.avx2=on as Go's runtime does: the last word on a name holds.
func isOff(godebug, name string) (off bool) {
	for setting := range strings.SplitSeq(godebug, ",") {
		key, value, _ := strings.Cut(setting, "=")
		if (key == "cpu."+name || key == "cpu.all") && (value == "on" || value == "off") {
			off = value == "off"
		}
	}
	return off
}
