package simd

// This file is the one place that knows the order of the operands of OpGather, OpScatter and OpGroupAtomic.

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Place is where the lanes of an access are in host memory. The active lanes are valid, and a load may read the others too.
type Place struct {
	ssa.Layout
	Base  *ssa.Value
	Later []*ssa.Value // the bases of any further pieces
	Shift int64        // added to each base
	Index []*ssa.Value // nil if there are Offsets

	// If Guessed, these are the lanes that are not Step apart from the first of their vector, or that may not be read.
	Strays *ssa.Value
}

// At returns the host address that one of the Offsets, or one a little after it, stands for.
func (p *Place) At(offset int64) (base *ssa.Value, shift int64) {
	if piece := offset / ssa.PieceDistance; piece > 0 {
		return p.Later[piece-1], p.Shift + offset%ssa.PieceDistance
	}
	return p.Base, p.Shift + offset
}

// Access emits op for some lanes. Each operand, and each of its results, is a scalar that serves all lanes, or vectors.
func (b *Builder) Access(op ssa.Op, p *Place, lanes *ssa.Value, results int, operands ...[]*ssa.Value) [][]*ssa.Value {
	layout, t, each := p.Layout, p.Elem.Type(), 1
	if b.Lanes > 1 && (op != ssa.OpGather || !p.IsUniform()) {
		t, each = b.VectorType(t), b.VectorCount(t)
	}
	layout.Lanes, layout.Parts = b.Lanes, slices.Repeat([]ssa.Type{t}, results*each)
	args := slices.Concat([]*ssa.Value{p.Base, lanes}, p.Later, p.Index)
	if p.Guessed {
		args = append(args, p.Strays)
	}
	v := b.Emit(op, ssa.TupleOf(layout.Parts), p.Shift, &layout, append(args, slices.Concat(operands...)...)...)
	return slices.Collect(slices.Chunk(b.Extracts(v), each))
}

// Operands is the inverse of Access. It makes b suit v's group.
func (b *Builder) Operands(v *ssa.Value) (p *Place, lanes *ssa.Value, operands [][]*ssa.Value) {
	p, lanes = &Place{Layout: *v.Aux.(*ssa.Layout), Base: v.Args[0], Shift: v.Int}, v.Args[1]
	b.Lanes, p.Later = p.Lanes, v.Args[2:1+p.Pieces()]
	for rest := v.Args[2+len(p.Later):]; len(rest) > 0; {
		count := 1
		if rest[0].Type.IsVector() {
			count = b.VectorCount(rest[0].Type)
		}
		operands, rest = append(operands, rest[:count]), rest[count:]
	}
	if p.Offsets == nil {
		p.Index, operands = operands[0], operands[1:]
	}
	if p.Guessed {
		p.Strays, operands = operands[0][0], operands[1:]
	}
	return p, lanes, operands
}
