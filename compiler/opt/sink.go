package opt

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// maxCopies bounds how many cold paths get their own copy of a value whose operands might follow it there.
const maxCopies = 4

// coldUse is the place of an operand, and the block in which it is read.
type coldUse struct {
	operand **ssa.Value
	block   *ssa.Block
}

// Sink moves each pure value that only cold paths need to the start of each of them,
// so that the hot path neither computes it nor keeps a register for it.
//
//	b0: a = add x, 4; if c b1, b2          b0: if c b1, b2
//	b1: cold; use a                  =>    b1: cold; a = add x, 4; use a
func Sink(f *ssa.Func) {
	dom := f.Dominators()
	heads := make([]*ssa.Block, f.BlockCount()) // the first block of the cold path that each block is on
	for _, b := range dom.Order[1:] {
		if heads[b.ID] = heads[dom.Parent(b).ID]; heads[b.ID] == nil && b.Cold {
			heads[b.ID] = b
		}
	}
	s := sinker{f, heads, make([]bool, f.ValueCount()), make([][]coldUse, f.ValueCount()), map[*ssa.Block][]*ssa.Value{}}
	for _, b := range dom.Order {
		s.note(b.Controls, b)
		for _, phi := range b.Phis() {
			for i, pred := range b.Preds {
				s.note(phi.Args[i:i+1], pred)
			}
		}
	}
	for _, b := range slices.Backward(dom.Order) {
		for _, v := range slices.Backward(b.Values[len(b.Phis()):]) {
			if heads[b.ID] != nil || !s.sink(v) {
				s.note(v.Args, b)
			}
		}
	}
	for _, b := range dom.Order {
		slices.Reverse(s.arrivals[b])
		b.Values = slices.Insert(b.Values, len(b.Phis()), s.arrivals[b]...)
	}
	f.Tidy()
}

type sinker struct {
	f        *ssa.Func
	heads    []*ssa.Block
	usedHot  []bool      // by value ID
	coldUses [][]coldUse // likewise
	arrivals map[*ssa.Block][]*ssa.Value
}

func (s *sinker) note(operands []*ssa.Value, b *ssa.Block) {
	for i, v := range operands {
		if s.heads[b.ID] == nil {
			s.usedHot[v.ID] = true
		} else if v.Block != nil && s.heads[v.Block.ID] == nil {
			s.coldUses[v.ID] = append(s.coldUses[v.ID], coldUse{&operands[i], b})
		}
	}
}

// sink copies v to the cold paths that use it, if no other does and its operands are about as cheap to keep.
func (s *sinker) sink(v *ssa.Value) bool {
	if s.usedHot[v.ID] || !v.IsPure() {
		return false
	}
	copies := map[*ssa.Block]*ssa.Value{}
	for _, u := range s.coldUses[v.ID] {
		copies[s.heads[u.block.ID]] = nil
	}
	vectors := 0
	for _, arg := range v.Args {
		if arg.Block != nil && arg.Type.IsVector() {
			vectors++
		}
		if arg.Block != nil && arg.Op != ssa.OpPhi && len(copies) > maxCopies {
			return false
		}
	}
	if vectors > 1 {
		return false
	}
	for _, u := range s.coldUses[v.ID] {
		head := s.heads[u.block.ID]
		if copies[head] == nil {
			copied := s.f.NewLike(v, slices.Clone(v.Args)...)
			copied.Block, copies[head], s.arrivals[head] = head, copied, append(s.arrivals[head], copied)
			s.note(copied.Args, head)
		}
		*u.operand = copies[head]
	}
	return true
}
