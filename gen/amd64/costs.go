package amd64

import (
	"github.com/ptxgo/ptxgo/compiler/schedule"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// costs models the first Zen, which issues an operation every half cycle. It serves both units,
// since later processors see further ahead, and so depend less on the order.
var costs = schedule.Costs{
	Timings: schedule.Timings{}.
		With(schedule.Multiplier, 2, 10, ssa.OpFMA).
		With(schedule.Multiplier, 2, 7, ssa.OpFMul).
		With(schedule.Multiplier, 6, 10, ssa.OpMul, ssa.OpMulHiS, ssa.OpMulHiU).
		With(schedule.Adder, 2, 6, ssa.OpFAdd, ssa.OpFSub).
		With(schedule.Adder, 4, 10, ssa.OpFRound, ssa.OpSToF, ssa.OpFToS, ssa.OpFExt, ssa.OpFTrunc, ssa.OpFromHalf, ssa.OpToHalf).
		With(schedule.Divider, 18, 30, ssa.OpFDiv, ssa.OpFSqrt).
		With(schedule.Shifter, 4, 4, ssa.OpShl, ssa.OpShrS, ssa.OpShrU).
		With(schedule.Shifter, 4, 10, ssa.OpPermute, ssa.OpPermuteTwo, ssa.OpPack, ssa.OpConcat),
	Other:     schedule.Timing{Port: schedule.AnyPort, Busy: 1, Latency: 3},
	Spill:     3,
	LookAhead: 200,
	Excess:    2,
}
