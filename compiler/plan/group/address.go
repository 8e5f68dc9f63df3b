package group

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Address is a 64-bit address as a sum: of parts that one scalar describes, and of 32-bit indices.
// Vectors of 64-bit numbers are slow, and hide both strides and the range that a check must cover.
type Address struct {
	Whole   *ssa.Value
	Parts   []Term // not varying, even once extended
	Indices []Term // varying once extended
	steps   int    // taken to find all that
	Opaque  bool   // it has a varying part that is no index
}

// HasFixedParts reports whether all but its indices is the same throughout the launch.
func (a Address) HasFixedParts() bool {
	return !slices.ContainsFunc(a.Parts, func(t Term) bool { return !IsLaunchConstant(t.Value) })
}

// Term is a value of the source times a constant.
type Term struct {
	Value *ssa.Value
	Scale int64
	Op    ssa.Op // the extension of an index
}

// Decompose takes a 64-bit address apart.
func (a *Analysis) Decompose(v *ssa.Value) Address {
	sum := Address{Whole: v}
	a.addTerm(&sum, v, 1)
	return sum
}

func (a *Analysis) addTerm(sum *Address, v *ssa.Value, scale int64) {
	const maxTerms = 12
	sum.steps++
	var factor uint64
	constant := false
	if len(v.Args) == 2 {
		factor, constant = v.Args[1].Const()
	}
	varies, isExtension := a.Shape(v).Varying, v.Op == ssa.OpSExt || v.Op == ssa.OpZExt
	switch {
	case varies && (sum.Opaque || len(sum.Indices) > maxTerms/2 || sum.steps > 4*maxTerms):
		sum.Opaque = true
	case !varies && (IsLaunchConstant(v) || len(sum.Parts) > maxTerms/2 || sum.steps > 4*maxTerms):
		sum.Parts = append(sum.Parts, Term{Value: v, Scale: scale})
	case v.Op == ssa.OpAdd:
		a.addTerm(sum, v.Args[0], scale)
		a.addTerm(sum, v.Args[1], scale)
	case v.Op == ssa.OpSub:
		a.addTerm(sum, v.Args[0], scale)
		a.addTerm(sum, v.Args[1], -scale)
	case v.Op == ssa.OpMul && constant:
		a.addTerm(sum, v.Args[0], scale*int64(factor))
	case v.Op == ssa.OpShl && constant:
		a.addTerm(sum, v.Args[0], scale<<factor)
	case isExtension && varies:
		sum.Indices = append(sum.Indices, Term{v.Args[0], scale, v.Op})
	case isExtension:
		sum.Parts = append(sum.Parts, Term{v.Args[0], scale, v.Op})
	case !varies:
		sum.Parts = append(sum.Parts, Term{Value: v, Scale: scale})
	default:
		sum.Opaque = true
	}
}

// From returns the term as b computes it from x, which holds its value.
func (t Term) From(b *ssa.Builder, x *ssa.Value) *ssa.Value {
	if x.Type == ssa.I32 {
		x = b.Convert(t.Op, ssa.I64, x)
	}
	return b.OpImm(ssa.OpMul, x, t.Scale)
}

// Flattened returns sum with its indices among its parts, which is right for lane 0.
func (a *Analysis) Flattened(sum Address) Address {
	sum.Parts, sum.Indices = slices.Concat(sum.Parts, sum.Indices), nil
	slices.SortStableFunc(sum.Parts, func(x, y Term) int { return a.Depth(x.Value.Block) - a.Depth(y.Value.Block) })
	return sum
}

// IsLaunchConstant reports whether v is plainly the same for every thread of the launch.
func IsLaunchConstant(v *ssa.Value) bool {
	budget := 32
	var varies func(v *ssa.Value) bool
	varies = func(v *ssa.Value) bool {
		if budget--; v.Op == ssa.OpConst || IsLaunchLeaf(v) {
			return false
		}
		return budget < 0 || !v.Op.Has(ssa.Arithmetic) || slices.ContainsFunc(v.Args, varies)
	}
	return !varies(v)
}

// IsLaunchLeaf reports whether v is a parameter, a symbol or a special register that is fixed for the launch.
func IsLaunchLeaf(v *ssa.Value) bool {
	return analysis.IsLaunchPointer(v) || v.Op == ssa.OpSpecial && ssa.Special(v.Int).PerLaunch()
}

// Offsets returns each lane's distance from lane 0, on the guess that no index wraps within the group.
// It returns nil if the lanes follow no constant pattern.
func (a *Analysis) Offsets(sum Address) []int64 {
	if sum.Opaque {
		return nil
	}
	offsets := make([]int64, a.Lanes)
	for _, t := range slices.Concat(sum.Parts, sum.Indices) {
		if a.Shape(t.Value).Varying {
			return nil
		}
		for lane, offset := range a.LaneOffsets(t.Value) {
			if !IsNear(offset) {
				return nil
			}
			offsets[lane] += offset * t.Scale
		}
	}
	if !IsNear(slices.Min(offsets)) || !IsNear(slices.Max(offsets)) {
		return nil
	}
	return offsets
}

// IsNear reports whether a distance is small enough for a displacement, with room to spare.
func IsNear(distance int64) bool { return distance > -1<<28 && distance < 1<<28 }

// LaneOffsets returns what each lane of v, which is not varying, holds beyond lane 0.
func (a *Analysis) LaneOffsets(v *ssa.Value) []int64 {
	offsets, shape := make([]int64, a.Lanes), a.Shape(v)
	for lane := range offsets {
		offsets[lane] = v.Type.Signed(shape.Offset(lane))
	}
	return offsets
}
