package regalloc

import (
	"cmp"
	"slices"
)

// Live sets take room for each value in each block that it crosses, which can be the square of a function's size.
// Where that threatens, the values that cross most are prespilled: each is stored where it is defined, and from then on
// floats like a constant that is read from a slot of its own. Few of them could have kept a register anyway.

// crossingsPerInstr bounds how many blocks the values may cross in all, for each instruction. The largest real kernels reach 9.
const crossingsPerInstr = 64

// prespillLongest prespills values until the rest stay within the bound.
func (f *Func) prespillLongest() {
	crossings, excess := f.countCrossings(), -crossingsPerInstr*len(f.Blocks)
	for _, b := range f.Blocks {
		excess -= crossingsPerInstr * len(b.Instrs)
	}
	for _, n := range crossings {
		excess += n
	}
	if excess <= 0 {
		return
	}
	longest := slices.SortedStableFunc(slices.Values(f.values), func(x, y *Value) int { return cmp.Compare(crossings[y.ID], crossings[x.ID]) })
	for i := 0; excess > 0; i++ {
		longest[i].prespilled, excess = true, excess-crossings[longest[i].ID]
	}
	f.storePrespilled()
}

// countCrossings estimates, by ID, how many blocks each computed value is live in: those from its definition
// to its last use, or to the end of a loop that repeats that use.
func (f *Func) countCrossings() []int {
	homes, ends := f.findHomes()
	crossings := make([]int, len(f.values))
	use := func(v *Value, b *Block) {
		if v == nil || homes[v.ID] == nil || homes[v.ID] == b {
			return
		}
		home, last := homes[v.ID], b.ID
		for loop := b.Loop; loop != nil && loop.Header.ID > home.ID; loop = loop.Parent {
			last = ends[loop]
		}
		crossings[v.ID] = max(crossings[v.ID], last-home.ID)
	}
	for _, b := range f.Blocks {
		for _, phi := range b.Phis {
			for i, arg := range phi.Args {
				use(arg, b.Preds[i])
			}
		}
		for _, in := range b.Instrs {
			for _, o := range in.Uses {
				use(o.Value, b)
			}
		}
	}
	return crossings
}

// findHomes returns the block that defines each value, by ID, and the ID of the last block of each loop.
func (f *Func) findHomes() (homes []*Block, ends map[*Loop]int) {
	homes, ends = make([]*Block, len(f.values)), map[*Loop]int{}
	for _, b := range f.Blocks {
		for _, phi := range b.Phis {
			homes[phi.Def.ID] = b
		}
		for _, in := range b.Instrs {
			if def := in.Def.Value; def != nil {
				homes[def.ID] = b
			}
		}
		for loop := b.Loop; loop != nil; loop = loop.Parent {
			ends[loop] = b.ID
		}
	}
	return homes, ends
}

// storePrespilled gives the definition of each prespilled value to a new one, and adds a move from that to the slot.
func (f *Func) storePrespilled() {
	for _, b := range f.Blocks {
		var code []*Instr
		store := func(def **Value) {
			if v := *def; v != nil && v.prespilled {
				*def, v.Kind = f.NewValue(v.Class, v.Size, Computed), Addressable
				code = append(code, newMove(v, Memory, *def, Memory))
			}
		}
		for i := range b.Phis {
			store(&b.Phis[i].Def)
		}
		for _, in := range b.Instrs {
			code = append(code, in)
			store(&in.Def.Value)
		}
		b.Instrs = code
	}
}
