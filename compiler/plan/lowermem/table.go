package lowermem

// An index into a short table needs no load for each lane. The table is read as whole vectors, and a permute picks from those.

import (
	"math/bits"

	"github.com/ptxgo/ptxgo/compiler/plan/simd"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// lookUp returns each lane's entry, which must be one of the first Entries.
func (a access) lookUp(elem ssa.Elem) []*ssa.Value {
	t, size := a.VectorType(elem.Type()), int64(elem.Size())
	table := make([]*ssa.Value, a.Entries/t.Lanes())
	for i := range table {
		table[i] = a.Load(t, elem, a.Base, a.Shift+int64(i*t.Lanes())*size)
	}
	return simd.Map(a.Index, func(_ int, index *ssa.Value) *ssa.Value {
		return a.Permute(table, a.OpImm(ssa.OpShrU, a.OpImm(ssa.OpMul, index, a.Scale), int64(bits.TrailingZeros64(uint64(size)))))
	})
}
