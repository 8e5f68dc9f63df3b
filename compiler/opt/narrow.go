package opt

import (
	"math/bits"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// narrow drops the masks and extensions whose effect nothing observes, and does in I32 the scalar
// I64 arithmetic whose high half nothing observes.
//
//	a = and x, 255; store [u8] p, a    =>    store [u8] p, x
func narrow(f *ssa.Func) (changed bool) {
	demanded := demandedBits(f)
	var wide []*ssa.Value
	for v := range f.Values {
		if x := unmasked(v, demanded[v.ID]); x != nil {
			v.ReplaceWith(x)
			changed = true
		} else if v.Type == ssa.I64 && demanded[v.ID]>>32 == 0 && keepsLowBits(v.Op) {
			wide = append(wide, v)
		}
	}
	if changed = changed || len(wide) > 0; changed {
		retype(f, wide, func(ssa.Type) ssa.Type { return ssa.I32 }, ssa.OpTrunc, ssa.OpZExt)
	}
	return changed
}

// keepsLowBits reports whether the low bits of op's result depend on no higher bits of its operands.
func keepsLowBits(op ssa.Op) bool {
	switch op {
	case ssa.OpAdd, ssa.OpSub, ssa.OpMul, ssa.OpShl, ssa.OpAnd, ssa.OpOr, ssa.OpXor, ssa.OpNot, ssa.OpSelect, ssa.OpPhi:
		return true
	}
	return false
}

// unmasked returns the value that v masks or extends, if the two agree in the demanded bits.
func unmasked(v *ssa.Value, demanded uint64) *ssa.Value {
	if x, mask, ok := withConst(v, ssa.OpAnd); ok && demanded&^mask == 0 {
		return x
	}
	if shifted, n, ok := withConst(v, ssa.OpShrS); ok {
		if x, m, ok := withConst(shifted, ssa.OpShl); ok && m == n && demanded&^(v.Type.Ones()>>n) == 0 {
			return x
		}
	}
	return nil
}

// demandedBits returns, by ID, the bits of each value that can affect what f does.
func demandedBits(f *ssa.Func) []uint64 {
	demanded, passed := make([]uint64, f.ValueCount()), make([]bool, f.ValueCount())
	var late []*ssa.Value // those of which more is asked after the backward sweep has passed them
	demand := func(v *ssa.Value, mask uint64) {
		if mask &= v.Type.Ones(); mask&^demanded[v.ID] != 0 && passed[v.ID] {
			late = append(late, v)
		}
		demanded[v.ID] |= mask
	}
	pass := func(v *ssa.Value) {
		passed[v.ID] = true
		for i, arg := range v.Args {
			demand(arg, demandOn(v, i, demanded[v.ID]))
		}
	}
	for _, b := range slices.Backward(f.Blocks) {
		for _, control := range b.Controls {
			demand(control, allBits)
		}
		for _, v := range slices.Backward(b.Values) {
			pass(v)
		}
	}
	for i := 0; i < len(late); i++ {
		pass(late[i])
	}
	return demanded
}

const allBits = ^uint64(0)

// demandOn returns the bits of operand i that decide the given bits of v.
func demandOn(v *ssa.Value, i int, result uint64) uint64 {
	switch v.Op {
	case ssa.OpAnd:
		if mask, ok := v.Args[1].Const(); ok {
			return result & mask
		}
		return result
	case ssa.OpOr, ssa.OpXor, ssa.OpNot, ssa.OpPhi, ssa.OpTrunc, ssa.OpZExt:
		return result
	case ssa.OpAdd, ssa.OpSub, ssa.OpMul:
		return lowMask(bits.Len64(result))
	case ssa.OpSExt:
		if result>>32 == 0 {
			return result
		}
	case ssa.OpShl, ssa.OpShrS, ssa.OpShrU:
		if i == 0 {
			return demandThroughShift(v, result)
		}
	case ssa.OpSelect:
		if i > 0 {
			return result
		}
	case ssa.OpStore:
		if i > 0 {
			return lowMask(8 * v.Access().Elem.Size())
		}
	case ssa.OpFromHalf:
		return lowMask(16)
	}
	return allBits
}

func demandThroughShift(v *ssa.Value, result uint64) uint64 {
	switch n, constant := v.Args[1].Const(); {
	case v.Op == ssa.OpShl && constant:
		return result >> n
	case v.Op == ssa.OpShl:
		return lowMask(bits.Len64(result))
	case !constant:
		return allBits
	case v.Op == ssa.OpShrS && result&^(v.Type.Ones()>>n) != 0:
		return result<<n | v.Type.SignBit()
	default:
		return result << n
	}
}
