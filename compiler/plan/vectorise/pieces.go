package vectorise

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/plan/group"
	"github.com/ptxgo/ptxgo/compiler/plan/simd"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// inPieces is patterned for each piece of an address in turn. One that has no active lane is read from the start of the buffer.
func (l *locator) inPieces(address *ssa.Value, pieces *group.Pieces) *place {
	p, misaligned := &place{}, l.Int(ssa.I64, 0)
	var firsts, bases []*ssa.Value
	for first := 0; first < l.Lanes; first += pieces.Length {
		scalars, offsets := map[*ssa.Value]*ssa.Value{}, pieces.Offsets[first:][:pieces.Length]
		for _, index := range pieces.Indices {
			p.valid = append(p.valid, l.spansNoWrap(l.inLane(index.Value, first, scalars), index.Op, index.Offsets[first:][:pieces.Length]))
		}
		low, high := slices.Min(offsets), slices.Max(offsets)
		firsts = append(firsts, l.inLane(address, first, scalars))
		offset := l.Op(ssa.OpAdd, firsts[len(firsts)-1], l.Op(ssa.OpSub, l.Int(ssa.I64, l.span.Start+low), l.start))
		if !l.allActive() {
			isIdle := l.IsEmpty(l.OpImm(ssa.OpAnd, l.mask, (1<<pieces.Length-1)<<first))
			offset = l.Op(ssa.OpSelect, isIdle, l.Int(ssa.I64, 0), offset)
		}
		misaligned = l.Op(ssa.OpOr, misaligned, offset)
		p.valid = append(p.valid, l.Op(ssa.OpLtU, offset, l.starts(high-low)))
		for _, at := range offsets {
			p.Offsets = append(p.Offsets, int64(len(bases))*ssa.PieceDistance+at-low)
		}
		bases = append(bases, l.Op(ssa.OpAdd, offset, l.host))
	}
	p.valid = append(p.valid, l.isAligned(l.Op(ssa.OpOr, misaligned, l.start)))
	p.Base, p.Later = bases[0], bases[1:]
	p.addresses = func() []*ssa.Value { return l.fromPieces(firsts, pieces) }
	return p
}

// fromPieces returns the vectors of an address, given its first lane in each piece.
func (w *widener) fromPieces(firsts []*ssa.Value, pieces *group.Pieces) []*ssa.Value {
	splats, lanes := simd.Map(firsts, func(_ int, x *ssa.Value) *ssa.Value { return w.Splat(x) }), w.PerVector(ssa.I64)
	return simd.Map(w.Constants(ssa.I64, func(lane int) uint64 { return uint64(pieces.Offsets[lane]) }), func(i int, offsets *ssa.Value) *ssa.Value {
		return w.Op(ssa.OpAdd, w.Pick(splats, func(lane int) int { return (i*lanes+lane)/pieces.Length*lanes + lane }), offsets)
	})
}

// inLane computes one lane of v as a scalar. What varies in v must be arithmetic.
func (w *widener) inLane(v *ssa.Value, lane int, known map[*ssa.Value]*ssa.Value) *ssa.Value {
	if known[v] != nil {
		return known[v]
	}
	switch shape := w.Shape(v); {
	case shape.Varying:
		known[v] = w.Emit(v.Op, v.Type, v.Int, nil, simd.Map(v.Args, func(_ int, arg *ssa.Value) *ssa.Value { return w.inLane(arg, lane, known) })...)
	case shape.IsConst(v.Type):
		known[v] = w.Func.Const(v.Type, shape.Lane(lane))
	case shape.Offset(lane) == 0:
		known[v] = w.scalar(v)
	default:
		known[v] = w.Op(ssa.OpAdd, w.scalar(v), w.Func.Const(v.Type, shape.Offset(lane)))
	}
	return known[v]
}
