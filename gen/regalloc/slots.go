package regalloc

import (
	"cmp"
	"slices"
)

// store is a move that saves a value in its own slot.
type store struct {
	move      *Instr
	frequency float64
}

// placeStores replaces all the stores of a value with one after its definition, where that is no dearer.
func (a *allocator) placeStores(edges []*Block) {
	cost := make([]float64, len(a.values))
	for _, s := range a.stores {
		cost[s.move.Uses[0].Value.ID] += s.frequency
	}
	early := func(v *Value) bool {
		const roundingError = 1e-6
		return v != nil && cost[v.ID] > 0 && cost[v.ID] >= a.blocks[a.infos[v.ID].block.ID].frequency*(1-roundingError)
	}
	replaced := map[*Instr]bool{}
	for _, s := range a.stores {
		replaced[s.move] = early(s.move.Uses[0].Value)
	}
	for _, b := range slices.Concat(a.Blocks, edges) {
		b.Instrs = slices.DeleteFunc(b.Instrs, func(in *Instr) bool { return in.Code == Move && replaced[in] })
	}
	var code []*Instr
	for _, b := range a.Blocks {
		code = code[:0]
		entry := a.blocks[b.ID].entry
		for r := range (entry.used &^ entry.clean).all {
			if v := entry.values[r]; a.infos[v.ID].block == b && early(v) {
				code = append(code, newMove(v, Memory, v, r))
			}
		}
		for _, in := range b.Instrs {
			code = append(code, in)
			if v := in.Def.Value; in.Code != Move && early(v) {
				code = append(code, newMove(v, Memory, v, in.Def.Reg))
			}
		}
		b.Instrs = append(b.Instrs[:0], code...)
	}
}

// assignSlots gives an offset to each web that is ever in memory, reusing the slots of those that have ended.
// It returns the size of the spill area. Each slot is aligned to its size.
func (a *allocator) assignSlots() (size int) {
	webs := a.spilledWebs()
	for _, w := range webs {
		if w.members[0].prespilled {
			w.extent = span{0, int(never)}
		}
	}
	for _, pair := range a.spares {
		for _, spare := range pair {
			spare.web.extent = span{0, int(never)}
		}
	}
	slices.SortStableFunc(webs, func(x, y *web) int {
		return cmp.Or(cmp.Compare(y.size(), x.size()), cmp.Compare(x.extent.from, y.extent.from))
	})
	var occupants []*web // the last of each slot of the current size, in the order in which they end
	for i, w := range webs {
		if i > 0 && w.size() != webs[i-1].size() {
			occupants = nil
		}
		if len(occupants) > 0 && occupants[0].extent.to < w.extent.from {
			w.offset, occupants = occupants[0].offset, occupants[1:]
		} else {
			w.offset = size
			size += w.size()
		}
		at, _ := slices.BinarySearchFunc(occupants, w, func(x, y *web) int { return cmp.Compare(x.extent.to, y.extent.to) })
		occupants = slices.Insert(occupants, at, w)
	}
	return size
}

func (w *web) size() int { return w.members[0].Size }

func (a *allocator) spilledWebs() (webs []*web) {
	seen := map[*web]bool{}
	note := func(o Operand) {
		if o.Reg == Memory && o.Value.HasSlot() && !seen[o.Value.web] {
			seen[o.Value.web] = true
			webs = append(webs, o.Value.web)
		}
	}
	for _, b := range a.Blocks {
		for _, in := range b.Instrs {
			note(in.Def)
			for _, use := range in.Uses {
				note(use)
			}
		}
	}
	return webs
}
