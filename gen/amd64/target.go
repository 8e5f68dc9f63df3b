package amd64

import (
	"github.com/ptxgo/ptxgo/compiler/legalise"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	units "github.com/ptxgo/ptxgo/compiler/target"
	"github.com/ptxgo/ptxgo/gen/backend"
	"github.com/ptxgo/ptxgo/gen/regalloc"
)

// target is a vector unit.
type target struct {
	width  int             // the bytes of a vector
	vector *regalloc.Class // it holds scalar floats too
	mask   *regalloc.Class // nil if a mask is a vector whose lanes are all zeros or all ones
}

// Targets describes each unit to the back end.
var Targets = map[ssa.Unit]*backend.Target{
	units.AVX2:   describe(units.AVX2, avx2Rules, ""),
	units.AVX512: describe(units.AVX512, avx512Rules, "VNNI"),
}

func describe(unit ssa.Unit, rules []legalise.Rule, dotFeature string) *backend.Target {
	t := &target{width: unit.VectorBytes, vector: &regalloc.Class{Regs: regalloc.Range(regV0, unit.Registers), Size: unit.VectorBytes}}
	classes := []*regalloc.Class{t.vector, general}
	if unit.HasMasks {
		t.mask = &regalloc.Class{Regs: regalloc.Range(regK1, 7), Size: word}
		classes = append(classes, t.mask)
	}
	return &backend.Target{Unit: unit, Rules: rules, Costs: &costs, Classes: classes, DotFeature: dotFeature, Select: t.selectInstructions}
}

// evex reports whether the target is AVX-512, after the name of its encoding.
func (t *target) evex() bool { return t.mask != nil }

func (t *target) classOf(of ssa.Type) *regalloc.Class {
	switch {
	case of.IsMask() && t.evex():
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
	"VINSERTF128": "VINSERTF32X4", "VEXTRACTF128": "VEXTRACTF32X4", "VBROADCASTF128": "VBROADCASTF32X4",
}

func (t *target) spell(name string) string {
	if other, ok := evexNames[name]; ok && t.evex() {
		return other
	}
	return name
}
