package speculate

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/plan/group"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// guess says what each lane of a varying value holds beyond lane 0.
type guess struct {
	value   *ssa.Value
	offsets []int64

	// A quotient, a remainder or an extension rises with its operand, so the lowest and the highest lane of that
	// stand for all, and the test takes no vectors. These are the offsets of the operand, or nil.
	operand []int64
}

func newGuess(a *group.Analysis, v *ssa.Value, offsets []int64) guess {
	g := guess{value: v, offsets: offsets}
	if isExtension(v) || isDivision(v) && a.IsUniform(v.Args[1]) {
		operand := a.LikelyOffsets(v.Args[0])
		if operand != nil && group.IsNear(slices.Max(operand)-slices.Min(operand)) && (!isQuotient(v) || ssa.AreSpaced(offsets, 0)) {
			g.operand = operand
		}
	}
	return g
}

func isQuotient(v *ssa.Value) bool  { return v.Op == ssa.OpDivS || v.Op == ssa.OpDivU }
func isExtension(v *ssa.Value) bool { return v.Op == ssa.OpSExt || v.Op == ssa.OpZExt }

// test emits a value with the guessed shape, and a Pred that implies that it equals actual.
func (g guess) test(b *ssa.Builder, actual *ssa.Value) (regular, holds *ssa.Value) {
	if g.operand == nil {
		first, holds := laneZero(b, actual, g.offsets)
		return b.Op(ssa.OpAdd, first, group.LanePattern(b, actual.Type, g.offsets)), holds
	}
	first, holds := laneZero(b, actual.Args[0], g.operand)
	require := func(op ssa.Op, x, y *ssa.Value) { holds = b.Op(ssa.OpAnd, holds, b.Op(op, x, y)) }
	atMost, below, divide := ssa.OpLeU, ssa.OpLtU, ssa.OpDivU
	if actual.Op == ssa.OpSExt || actual.Op == ssa.OpDivS || actual.Op == ssa.OpRemS {
		atMost, below, divide = ssa.OpLeS, ssa.OpLtS, ssa.OpDivS
	}
	low, high := b.OpImm(ssa.OpAdd, first, slices.Min(g.operand)), b.OpImm(ssa.OpAdd, first, slices.Max(g.operand))
	require(atMost, low, high)
	if isExtension(actual) {
		return b.Op(ssa.OpAdd, b.Convert(actual.Op, actual.Type, first), group.LanePattern(b, actual.Type, g.operand)), holds
	}
	divisor := actual.Args[1]
	quotient := b.Op(divide, low, divisor)
	whole := b.Op(ssa.OpMul, quotient, divisor)
	require(atMost, b.Int(low.Type, 0), low)
	require(below, b.Op(ssa.OpSub, high, whole), divisor)
	if isQuotient(actual) {
		return quotient, holds
	}
	return b.Op(ssa.OpAdd, b.Op(ssa.OpSub, first, whole), group.LanePattern(b, actual.Type, g.operand)), holds
}

// laneZero returns what lane 0 of v would hold, and the Pred that this lane is its offset beyond that. Both are free if v is known to be so.
func laneZero(b *ssa.Builder, v *ssa.Value, offsets []int64) (first, holds *ssa.Value) {
	start := b.Op(ssa.OpSub, v, group.LanePattern(b, v.Type, offsets))
	first = b.Emit(ssa.OpFirstLane, v.Type, 0, nil, start)
	return first, b.Op(ssa.OpEq, start, first)
}
