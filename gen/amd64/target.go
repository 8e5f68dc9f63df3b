package amd64

import (
	"github.com/ptxgo/ptxgo/compiler/ssa"
	units "github.com/ptxgo/ptxgo/compiler/target"
	"github.com/ptxgo/ptxgo/gen/regalloc"
)

// target is a vector unit.
type target struct {
	width  int             // the bytes of a vector
	vector *regalloc.Class // it holds scalar floats too
	mask   *regalloc.Class // nil if a mask is a vector whose lanes are all zeros or all ones
}

var (
	avx2   = &target{width: ymm, vector: &regalloc.Class{Regs: regRange(regV0, regV0+15), Size: ymm}}
	avx512 = &target{
		width:  zmm,
		vector: &regalloc.Class{Regs: regRange(regV0, regV0+31), Size: zmm},
		mask:   &regalloc.Class{Regs: regRange(regK1, regK1+6), Size: word},
	}
)

var targets = map[ssa.Unit]*target{units.AVX2: avx2, units.AVX512: avx512}

// evex reports whether the target is AVX-512, after the name of its encoding.
func (t *target) evex() bool { return t.mask != nil }

func (t *target) classes() []*regalloc.Class {
	if t.evex() {
		return []*regalloc.Class{t.vector, general, t.mask}
	}
	return []*regalloc.Class{t.vector, general}
}

func isMask(t ssa.Type) bool { return t.IsVector() && t.Scalar() == ssa.Pred }

func (t *target) classOf(of ssa.Type) *regalloc.Class {
	switch {
	case isMask(of) && t.evex():
		return t.mask
	case of.IsVector() || of.IsFloat():
		return t.vector
	}
	return general
}

func (t *target) sizeOf(of ssa.Type) int {
	if !of.IsVector() || t.classOf(of) == t.mask {
		return word
	}
	return of.Lanes() * laneSize(of)
}

// full returns the vector of elem that fills a register.
func (t *target) full(elem ssa.Type) ssa.Type { return elem.Vector(t.width / elem.Size()) }

// maskFor returns the type in which a compare of two values of a type leaves its answer, even if they are scalars.
func (t *target) maskFor(compared ssa.Type) ssa.Type {
	if t.evex() {
		return ssa.Pred.Vector(max(compared.Lanes(), 1))
	}
	return compared
}

// evexNames holds the instructions that have another name when they can reach all 32 registers.
var evexNames = map[string]string{
	"VPAND": "VPANDD", "VPANDN": "VPANDND", "VPOR": "VPORD", "VPXOR": "VPXORD",
	"VROUNDPS": "VRNDSCALEPS", "VROUNDPD": "VRNDSCALEPD", "VROUNDSS": "VRNDSCALESS", "VROUNDSD": "VRNDSCALESD",
	"VINSERTF128": "VINSERTF32X4", "VEXTRACTF128": "VEXTRACTF32X4",
}

func (t *target) spell(name string) string {
	if other, ok := evexNames[name]; ok && t.evex() {
		return other
	}
	return name
}
