// Package target describes the vector units that kernels are compiled for. The passes know a unit only by its description.
package target

import "github.com/ptxgo/ptxgo/compiler/ssa"

// The units of x86-64.
var (
	AVX2 = ssa.Unit{
		Name: "avx2", VectorBytes: 32, Registers: 16,
		LeastShuffle: 32, LeastMaskedStore: 4, FewCompares: true,
	}
	AVX512 = ssa.Unit{
		Name: "avx512", VectorBytes: 64, Registers: 32, Optional: true,
		LeastShuffle: 32, LeastMaskedStore: 1, FewCompares: true, FreeShuffles: true, HasMasks: true, Dots: ssa.MixedDots,
	}
)

// NEON is the unit of every arm64 processor.
var NEON = ssa.Unit{Name: "neon", VectorBytes: 16, Registers: 32, LeastShuffle: 16, StrictAtomics: true, Dots: ssa.LikeDots}

// All lists the units, each before those that a CPU which has it may have too.
var All = []ssa.Unit{AVX512, AVX2, NEON}
