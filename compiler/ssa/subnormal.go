package ssa

import "math"

// This file describes what operations make of subnormal floats. Each does one of three things:
//
//   - It keeps them, as IEEE 754 says.
//   - It flushes them, if it is an OpFlush or its Rounding is Flushing.
//   - It is Indifferent, and a CPU may do either.

// Indifferent, in the Int of an operation that SeesSubnormals, says that the program's results are the same if the operation
// flushes its operands and its result. Mostly that is since none can be subnormal. Eval keeps them.
const Indifferent = 1 << 3

// LeastNormal is the least positive F32 that is not subnormal.
const LeastNormal = 0x1p-126

// Flushes reports whether v takes subnormals as zeros.
func (v *Value) Flushes() bool { return v.Op == OpFlush || v.Rounding() == Flushing }

// KeepsSubnormals reports whether a CPU that flushed subnormals could get v wrong.
func (v *Value) KeepsSubnormals() bool {
	if callee, isCall := v.Aux.(*Func); isCall && callee.Level == LanesLevel {
		return callee.Holds((*Value).KeepsSubnormals)
	}
	if v.Op == OpToHalf && v.Rounding() == Nearest { // a subnormal is far below the least f16
		return false
	}
	return v.Has(SeesSubnormals) && v.Int&Indifferent == 0 && !v.Flushes()
}

// MarkIndifferent makes those of the values that keep subnormals Indifferent.
func MarkIndifferent(values []*Value) {
	for _, v := range values {
		if v.KeepsSubnormals() {
			v.Int |= Indifferent
		}
	}
}

// NeverSubnormal reports whether the last few operations that led to v, which holds F32, show that it is not subnormal.
func (v *Value) NeverSubnormal() bool { return neverSubnormal(v, 4) }

func neverSubnormal(v *Value, depth int) bool {
	if bits, ok := v.Const(); ok {
		size := math.Abs(float64(math.Float32frombits(uint32(bits))))
		return size == 0 || size >= LeastNormal
	}
	sources := v.Args
	switch v.Op {
	case OpFromHalf, OpSToF, OpUToF, OpFRound, OpFSqrt:
		return true
	case OpSelect:
		sources = sources[1:]
	case OpPhi, OpFNeg, OpFAbs, OpFMin, OpFMax, OpSplat:
	default:
		return v.Flushes()
	}
	const maxSources = 4
	if depth == 0 || len(sources) > maxSources {
		return false
	}
	for _, source := range sources {
		if !neverSubnormal(source.Source(), depth-1) {
			return false
		}
	}
	return true
}
