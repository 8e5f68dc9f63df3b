package legalise

import (
	"math/bits"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// These questions are not left to analysis.Ranges, which knows neither vectors nor what expansion is still building.

// boundDepth is how many operations back the questions in this file look.
const boundDepth = 4

// UpperBound returns a number that the unsigned integer v plainly does not exceed in any lane.
func UpperBound(v *ssa.Value) uint64 { return boundWithin(v, boundDepth) }

func boundWithin(v *ssa.Value, depth int) uint64 {
	if n, ok := v.Const(); ok {
		return n
	}
	ones := v.Type.Ones()
	if depth == 0 {
		return ones
	}
	arg := func(i int) uint64 { return boundWithin(v.Args[i], depth-1) }
	switch v.Op {
	case ssa.OpZExt, ssa.OpSplat, ssa.OpHalf:
		return arg(0)
	case ssa.OpFirstBit:
		return 31
	case ssa.OpHostLoad:
		if elem := v.Aux.(ssa.Elem); !elem.IsSigned() {
			return 1<<(8*elem.Size()) - 1
		}
	case ssa.OpAnd, ssa.OpMinU:
		return min(arg(0), arg(1))
	case ssa.OpSelect:
		return max(arg(1), arg(2))
	case ssa.OpAdd:
		if sum, carry := bits.Add64(arg(0), arg(1), 0); carry == 0 {
			return min(sum, ones)
		}
	case ssa.OpShrU:
		if count, ok := v.Args[1].Const(); ok && count < uint64(v.Type.Bits()) {
			return arg(0) >> count
		}
	case ssa.OpPhi:
		if len(v.Args) == 2 {
			return max(arg(0), arg(1))
		}
	}
	return ones
}

// FitsSigned reports whether every lane of v plainly holds a signed number of so many bits.
func FitsSigned(v *ssa.Value, width int) bool {
	if v.Op == ssa.OpSplat {
		v = v.Args[0]
	}
	needs := v.Type.Bits()
	switch v.Op {
	case ssa.OpConst:
		if n := v.Type.Signed(uint64(v.Int)); n < 0 {
			needs = 1 + bits.Len64(uint64(^n))
		}
	case ssa.OpSExt:
		needs = ssa.I32.Bits()
	case ssa.OpHostLoad:
		if elem := v.Aux.(ssa.Elem); elem.IsSigned() {
			needs = 8 * elem.Size()
		}
	case ssa.OpShrS:
		if count, ok := v.Args[1].Const(); ok && count < uint64(needs) {
			needs -= int(count)
		}
	}
	return needs <= width || UpperBound(v) < 1<<(width-1)
}
