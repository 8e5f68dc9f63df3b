package group

import (
	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Pressure returns the number of vectors that are live on average, where the time is spent, for one vector of lanes.
func (a *Analysis) Pressure() int {
	const maxSize = 20_000 // beyond this liveness takes too long, and more lanes are out of the question
	if a.Source.Size() > maxSize {
		return maxSize
	}
	addresses := a.OnlyAddresses()
	registers := func(v *ssa.Value) int {
		if v.Block == nil || !a.Shape(v).Varying || addresses[v.ID] || !v.Type.IsInt() && !v.Type.IsFloat() {
			return 0
		}
		return v.Type.Size() / 4
	}
	liveIn := analysis.LiveIn(a.Source)
	liveAt := make([]*ssa.Block, a.Source.ValueCount()) // the last block in which each value was seen to be live
	sum, count := 0, 1
	for _, b := range a.Blocks {
		now := 0
		use := func(v *ssa.Value) {
			if liveAt[v.ID] != b {
				liveAt[v.ID], now = b, now+registers(v)
			}
		}
		for _, succ := range b.Succs {
			for _, v := range liveIn[succ.ID] {
				if v.Op == ssa.OpPhi && v.Block == succ {
					v = v.Args[succ.PredIndex(b)]
				}
				use(v)
			}
		}
		for i := len(b.Values) - 1; i >= len(b.Phis()); i-- {
			v := b.Values[i]
			sum, count = sum+now*a.Frequency(b), count+a.Frequency(b)
			if liveAt[v.ID] == b {
				now -= registers(v)
			}
			for _, arg := range v.Args {
				use(arg)
			}
		}
	}
	return (sum + count - 1) / count
}

// OnlyAddresses returns, by ID, the 64-bit values that never become vectors because they are parts of an address.
func (a *Analysis) OnlyAddresses() []bool {
	marked := make([]bool, a.Source.ValueCount())
	for v := range a.Source.Values {
		if v.Op == ssa.OpLocate && !a.Decompose(v.Args[0]).Opaque {
			MarkOperands(marked, v.Args[0], func(x *ssa.Value) bool { return x.Type == ssa.I64 && x.Op.Has(ssa.Arithmetic) })
		}
	}
	return marked
}
