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
	var bases []*ssa.Value
	for first := 0; first < l.Lanes; first += pieces.Length {
		scalars, offsets := map[*ssa.Value]*ssa.Value{}, pieces.Offsets[first:][:pieces.Length]
		for _, index := range pieces.Indices {
			p.valid = append(p.valid, l.spansNoWrap(l.inLane(index.Value, first, scalars), index.Op, index.Offsets[first:][:pieces.Length]))
		}
		low, high := slices.Min(offsets), slices.Max(offsets)
		offset := l.Op(ssa.OpAdd, l.inLane(address, first, scalars), l.Op(ssa.OpSub, l.Int(ssa.I64, l.span.Start+low), l.start))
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
	p.addresses = func() []*ssa.Value { return l.anew(address) }
	return p
}

// anew computes the vectors of v again, so that the path which has them first need not. What varies in v must be arithmetic.
// The pieces cannot stand in for them, since an index that wraps within a piece is one of the ways to come here.
func (w *widener) anew(v *ssa.Value) []*ssa.Value {
	before := map[*ssa.Value]wide{}
	var redo func(v *ssa.Value)
	redo = func(v *ssa.Value) {
		if _, done := before[v]; done || !w.Shape(v).Varying {
			return
		}
		for _, arg := range v.Args {
			redo(arg)
		}
		before[v], w.wides[v.ID] = w.wides[v.ID], w.arithmetic(v)
	}
	redo(v)
	vectors := w.vectors(v)
	for v, x := range before {
		w.wides[v.ID] = x
	}
	return vectors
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
