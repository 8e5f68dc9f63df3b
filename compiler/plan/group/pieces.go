package group

// Threads that copy a tile take a few rows of it, which are a pitch apart that only the launch knows: a[t/8*pitch + t%8].
// No one scalar describes such an address, but one for each row does.

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Pieces says that in each piece of so many lanes, an address follows a constant pattern.
type Pieces struct {
	Length  int
	Offsets []int64 // of each lane from the first of its piece

	// That holds if none of these, which are extended, wraps within a piece.
	Indices []PieceIndex
}

// PieceIndex is an I32 that differs within a piece.
type PieceIndex struct {
	Term
	Offsets []int64
}

// Pieces returns the longest pieces into which a varying address falls, or nil if those would be too many to pay.
// The address is then pure arithmetic on values that do not vary, so any lane of it can be computed as a scalar.
func (a *Analysis) Pieces(address *ssa.Value) *Pieces {
	const shortest = 4
	for length := a.Lanes / 2; length >= shortest; length /= 2 {
		s := pieceSearch{a, &Pieces{Length: length}, map[*ssa.Value][]int64{}}
		if s.pieces.Offsets = s.offsets(address); s.pieces.Offsets != nil {
			return s.pieces
		}
	}
	return nil
}

type pieceSearch struct {
	*Analysis
	pieces *Pieces
	found  map[*ssa.Value][]int64
}

// offsets returns what each lane of v holds beyond the first of its piece, or nil if that is not known.
func (s pieceSearch) offsets(v *ssa.Value) []int64 {
	const budget = 96
	offsets, seen := s.found[v]
	if seen || len(s.found) > budget {
		return offsets
	}
	s.found[v] = nil
	if !s.Shape(v).Varying {
		all := s.LaneOffsets(v)
		offsets = s.each(func(lane int) int64 { return all[lane] - all[lane-lane%s.pieces.Length] })
	} else if v.Op.Has(ssa.Arithmetic) && !v.Type.IsFloat() {
		offsets = s.arithmetic(v)
	}
	if offsets != nil && IsNear(slices.Min(offsets)) && IsNear(slices.Max(offsets)) {
		s.found[v] = offsets
	}
	return s.found[v]
}

func (s pieceSearch) each(offset func(lane int) int64) []int64 {
	offsets := make([]int64, s.Lanes)
	for lane := range offsets {
		offsets[lane] = offset(lane)
	}
	return offsets
}

func (s pieceSearch) arithmetic(v *ssa.Value) []int64 {
	var x, y []int64
	level := true
	for i, arg := range v.Args {
		if y = s.offsets(arg); y == nil {
			return nil
		}
		if level = level && ssa.AreSpaced(y, 0); i == 0 {
			x = y
		}
	}
	last := v.Args[len(v.Args)-1]
	c, constant := last.Const()
	switch factor := last.Type.Signed(c); {
	case level, v.Op == ssa.OpTrunc:
		return x
	case v.Op == ssa.OpAdd:
		return s.each(func(lane int) int64 { return x[lane] + y[lane] })
	case v.Op == ssa.OpSub:
		return s.each(func(lane int) int64 { return x[lane] - y[lane] })
	case v.Op == ssa.OpMul && constant && IsNear(factor):
		return s.each(func(lane int) int64 { return x[lane] * factor })
	case v.Op == ssa.OpShl && constant && c < 28:
		return s.each(func(lane int) int64 { return x[lane] << c })
	case v.Op == ssa.OpSExt, v.Op == ssa.OpZExt:
		s.pieces.Indices = append(s.pieces.Indices, PieceIndex{Term{Value: last, Op: v.Op}, x})
		return x
	}
	return nil
}
