package widen

import (
	"math"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// address is a 64-bit address as a sum: of parts that one scalar describes, and of 32-bit indices.
// Vectors of 64-bit numbers are slow, and hide both strides and the range that a check must cover.
type address struct {
	whole   *ssa.Value
	parts   []term // not varying, even once extended
	indices []term // varying once extended
	steps   int    // taken to find all that
	opaque  bool   // it has a varying part that is no index
}

// term is a value of the source times a constant.
type term struct {
	value *ssa.Value
	scale int64
	op    ssa.Op // the extension of an index
}

func (g *group) decompose(v *ssa.Value) address {
	a := address{whole: v}
	g.addTerm(&a, v, 1)
	return a
}

func (g *group) addTerm(a *address, v *ssa.Value, scale int64) {
	const maxTerms = 12
	a.steps++
	var factor uint64
	constant := false
	if len(v.Args) == 2 {
		factor, constant = v.Args[1].Const()
	}
	varies, isExtension := g.Shape(v).Varying, v.Op == ssa.OpSExt || v.Op == ssa.OpZExt
	switch {
	case varies && (a.opaque || len(a.indices) > maxTerms/2 || a.steps > 4*maxTerms):
		a.opaque = true
	case !varies && (isLaunchConstant(v) || len(a.parts) > maxTerms/2 || a.steps > 4*maxTerms):
		a.parts = append(a.parts, term{value: v, scale: scale})
	case v.Op == ssa.OpAdd:
		g.addTerm(a, v.Args[0], scale)
		g.addTerm(a, v.Args[1], scale)
	case v.Op == ssa.OpSub:
		g.addTerm(a, v.Args[0], scale)
		g.addTerm(a, v.Args[1], -scale)
	case v.Op == ssa.OpMul && constant:
		g.addTerm(a, v.Args[0], scale*int64(factor))
	case v.Op == ssa.OpShl && constant:
		g.addTerm(a, v.Args[0], scale<<factor)
	case isExtension && varies:
		a.indices = append(a.indices, term{v.Args[0], scale, v.Op})
	case isExtension:
		a.parts = append(a.parts, term{v.Args[0], scale, v.Op})
	case !varies:
		a.parts = append(a.parts, term{value: v, scale: scale})
	default:
		a.opaque = true
	}
}

// sumOfParts returns lane 0's sum of the parts, plus offset.
func (g *group) sumOfParts(a address, offset int64) *ssa.Value {
	sum := g.Int(ssa.I64, offset)
	for _, part := range a.parts {
		sum = g.Op(ssa.OpAdd, part.from(g.Builder, g.scalar(part.value)), sum)
	}
	return sum
}

// from returns the term as b computes it from x, which holds its value.
func (t term) from(b *ssa.Builder, x *ssa.Value) *ssa.Value {
	if x.Type == ssa.I32 {
		x = b.Convert(t.op, ssa.I64, x)
	}
	return b.OpImm(ssa.OpMul, x, t.scale)
}

// flattened returns a with its indices among its parts, which is right for lane 0.
func (g *group) flattened(a address) address {
	a.parts, a.indices = slices.Concat(a.parts, a.indices), nil
	slices.SortStableFunc(a.parts, func(x, y term) int { return g.Depth(x.value.Block) - g.Depth(y.value.Block) })
	return a
}

// isLaunchConstant reports whether v is plainly the same for every thread of the launch.
func isLaunchConstant(v *ssa.Value) bool {
	budget := 32
	var varies func(v *ssa.Value) bool
	varies = func(v *ssa.Value) bool {
		if budget--; v.Op == ssa.OpConst || isLaunchLeaf(v) {
			return false
		}
		return budget < 0 || !v.Op.Has(ssa.Arithmetic) || slices.ContainsFunc(v.Args, varies)
	}
	return !varies(v)
}

func isLaunchLeaf(v *ssa.Value) bool {
	return analysis.IsLaunchPointer(v) || v.Op == ssa.OpSpecial && ssa.Special(v.Int).PerLaunch()
}

// offsets returns each lane's distance from lane 0, on the guess that no index wraps within the group.
// It returns nil if the lanes follow no constant pattern.
func (g *group) offsets(a address) []int64 {
	if a.opaque {
		return nil
	}
	offsets := make([]int64, g.Lanes)
	for _, t := range slices.Concat(a.parts, a.indices) {
		shape := g.Shape(t.value)
		if shape.Varying {
			return nil
		}
		for lane, offset := range signedOffsets(shape, t.value.Type, g.Lanes) {
			if !isNear(offset) {
				return nil
			}
			offsets[lane] += offset * t.scale
		}
	}
	if !isNear(slices.Min(offsets)) || !isNear(slices.Max(offsets)) {
		return nil
	}
	return offsets
}

// isNear reports whether a distance is small enough for a displacement, with room to spare.
func isNear(distance int64) bool { return distance > -1<<28 && distance < 1<<28 }

func signedOffsets(shape analysis.Shape, t ssa.Type, lanes int) []int64 {
	offsets := make([]int64, lanes)
	for lane := range offsets {
		offsets[lane] = t.Signed(shape.Offset(lane))
	}
	return offsets
}

// staysWhole returns the Pred that an index, which is not varying, does not wrap within the group.
func (g *group) staysWhole(index term) *ssa.Value {
	if g.NeverWraps(index.value, index.op == ssa.OpSExt) {
		return g.Int(ssa.Pred, 1)
	}
	offsets := signedOffsets(g.Shape(index.value), ssa.I32, g.Lanes)
	low, high := slices.Min(offsets), slices.Max(offsets)
	lowest, atMost, top := g.OpImm(ssa.OpAdd, g.scalar(index.value), low), ssa.OpLeU, int64(math.MaxUint32)
	if index.op == ssa.OpSExt {
		atMost, top = ssa.OpLeS, math.MaxInt32
	}
	return g.OpImm(atMost, lowest, top-(high-low))
}

// address hands the current lane's address, plus offset, to the callee.
func (e *errand) address(a address, offset int64) *ssa.Value {
	if a.opaque || slices.ContainsFunc(a.parts, func(t term) bool { return !e.hasStride(t.value) }) {
		return e.callee.Op(ssa.OpAdd, e.operand(a.whole), e.pass(e.Int(ssa.I64, offset)))
	}
	// Extending in Go keeps alive only what the usual path needs too.
	var whole []term
	for _, part := range a.parts {
		if part.value.Type == ssa.I32 && !isLaunchConstant(part.value) {
			a.indices = append(slices.Clip(a.indices), part)
		} else {
			whole = append(whole, part)
		}
	}
	a.parts = whole
	var stride int64
	for _, part := range a.parts {
		step, _ := e.Shape(part.value).Stride(part.value.Type)
		stride += step * part.scale
	}
	sum := e.pass(e.sumOfParts(a, offset))
	if stride != 0 {
		sum = e.callee.Op(ssa.OpAdd, sum, term{scale: stride, op: ssa.OpZExt}.from(e.callee, e.lane))
	}
	for _, index := range a.indices {
		sum = e.callee.Op(ssa.OpAdd, sum, index.from(e.callee, e.operand(index.value)))
	}
	return sum
}

func (g *group) hasStride(v *ssa.Value) bool {
	_, ok := g.Shape(v).Stride(v.Type)
	return ok
}
