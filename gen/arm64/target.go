package arm64

import (
	"github.com/ptxgo/ptxgo/compiler/flushmode"
	"github.com/ptxgo/ptxgo/compiler/schedule"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/target"
	"github.com/ptxgo/ptxgo/gen/backend"
	"github.com/ptxgo/ptxgo/gen/regalloc"
)

// Targets describes the unit to the back end.
var Targets = map[ssa.Unit]*backend.Target{
	target.NEON: {
		Unit: target.NEON, Rules: rules, Costs: &costs, Classes: []*regalloc.Class{vector, general}, Select: selectInstructions,
		Tininess: flushmode.BeforeRounding, DotFeature: "DotProd",
	},
}

// Sizes of values in registers and in slots. A scalar of any type takes a word, and a vector a quad.
// An I32 in a general register is zero-extended, and a Pred is 0 or 1. The lanes of a mask are all zeros or all ones.
// A vector of half the size is in the low half of its register, and the high half holds anything.
const (
	word = 8
	quad = 16
)

// These registers are not allocated; the first two also serve as anchors for pairs.
// Nor are R18, which is the system's, R27, which is the assembler's, and those above it, which are Go's.
const (
	oldReg    = "R16" // what an atomic has read
	newReg    = "R17" // what it will write
	statusReg = "R27" // whether it could
	poolReg   = "R23"
	slotsReg  = "R24"
	frameReg  = "R25"
	budgetReg = "R26"
)

const firstGeneral = regalloc.Reg(32)

var (
	generalNumbers = [...]int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 19, 20, 21, 22}

	vector  = &regalloc.Class{Regs: regalloc.Range(0, int(firstGeneral)), Size: quad} // it holds scalar floats too
	general = &regalloc.Class{Regs: regalloc.Range(firstGeneral, len(generalNumbers)), Size: word}
)

func classOf(t ssa.Type) *regalloc.Class {
	if t.IsVector() || t.IsFloat() {
		return vector
	}
	return general
}

func sizeOf(t ssa.Type) int {
	if t.IsVector() {
		return quad
	}
	return word
}

// costs models the Neoverse N1, from which later processors differ mostly in having more of each port. Its unit is half a cycle.
var costs = schedule.Costs{
	Timings: schedule.Timings{}.
		With(schedule.AnyPort, 1, 8, ssa.OpFMA).
		With(schedule.AnyPort, 1, 6, ssa.OpFMul).
		With(schedule.Multiplier, 4, 10, ssa.OpMul, ssa.OpMulHiS, ssa.OpMulHiU).
		With(schedule.Multiplier, 4, 8, ssa.OpFRound, ssa.OpSToF, ssa.OpUToF, ssa.OpFToS, ssa.OpFToU, ssa.OpFExt, ssa.OpFTrunc, ssa.OpFromHalf, ssa.OpToHalf).
		With(schedule.Divider, 14, 20, ssa.OpFDiv, ssa.OpFSqrt).
		With(schedule.Shifter, 2, 4, ssa.OpShl, ssa.OpShrS, ssa.OpShrU),
	Other:     schedule.Timing{Port: schedule.AnyPort, Busy: 1, Latency: 4},
	Spill:     3,
	LookAhead: 128,
}
