package regalloc

import (
	"math/bits"
	"slices"
)

const (
	// A value that could be read from memory takes a register only if it is used again this soon.
	reuseHorizon = 64
	// It takes one from another value only if that saves this many loads.
	reusesToEvict = 3
)

// all iterates over the registers in s.
func (s RegSet) all(yield func(Reg) bool) {
	for ; s != 0 && yield(Reg(bits.TrailingZeros64(uint64(s)))); s &= s - 1 {
	}
}

// assign gives registers to the operands of one instruction, and emits it after any moves that this takes.
func (a *allocator) assign(in *Instr) {
	a.locked = in.Clobbers
	for r := range (in.Clobbers & a.regs.used).all {
		a.vacate(r)
	}
	a.assignUses(in)
	tied := slices.ContainsFunc(in.Uses, func(use Operand) bool { return use.Tied })
	if tied {
		in.Def.Reg = a.tie(in)
	}
	var freed RegSet
	for _, use := range in.Uses {
		if use.Reg != Memory && use.next == never {
			a.regs.drop(use.Reg)
			freed |= SetOf(use.Reg)
		}
	}
	if def := &in.Def; def.Value != nil && !def.Value.prespilled {
		if !tied {
			a.locked = in.Clobbers
			def.Reg = a.take(def.Value, freed)
		}
		if def.next != never {
			a.hold(def.Reg, def.Value, false, def.next)
		}
	}
	a.code = append(a.code, in)
}

func (a *allocator) assignUses(in *Instr) {
	for i := range in.Uses {
		use := &in.Uses[i]
		if use.Reg = a.regs.find(use.Value); use.Reg != Memory {
			a.locked |= SetOf(use.Reg)
		}
	}
	foldable := bestToFold(in)
	for i := range in.Uses {
		if use := &in.Uses[i]; use != foldable && (!use.Anywhere || use.Reg != Memory) {
			a.load(use)
		}
	}
	if foldable != nil && a.worthLoading(foldable) {
		a.load(foldable)
	}
}

// bestToFold returns, of the uses that are in memory and may stay there, the one that is needed again last.
func bestToFold(in *Instr) (best *Operand) {
	for i := range in.Uses {
		use := &in.Uses[i]
		if use.Foldable && use.Reg == Memory && use.Value.Kind != Floating && (best == nil || use.next > best.next) {
			best = use
		}
	}
	return best
}

// worthLoading reports whether a use that could read memory should bring its value into a register instead.
func (a *allocator) worthLoading(use *Operand) bool {
	class, wait := use.Value.Class, use.next-a.now
	switch {
	case a.regs.find(use.Value) != Memory:
		return true
	case use.reuses == 0 || class.CheapLoads && use.Value.Kind == Addressable:
		return false
	case a.freeCount(class) > 1: // the result may need the last
		return true
	}
	return use.reuses >= reusesToEvict && a.evictionScore(a.victim(class)) > 2*cleanFactor*int(wait)
}

func (a *allocator) load(use *Operand) {
	v := use.Value
	if use.Reg = a.regs.find(v); use.Reg == Memory {
		use.Reg = a.take(v, 0)
		a.code = append(a.code, newMove(v, use.Reg, v, Memory))
		a.hold(use.Reg, v, true, use.next)
	}
	a.next[use.Reg] = use.next
	a.locked |= SetOf(use.Reg)
}

// tie returns the register of the tied use that the result is to overwrite, which may be a fresh copy.
func (a *allocator) tie(in *Instr) Reg {
	def := in.Def.Value
	wanted := a.wanted(def)
	var best *Operand
	for i := range in.Uses {
		use := &in.Uses[i]
		switch {
		case !use.Tied || use.Reg == Memory:
		case use.next == never && use.Reg == wanted:
			return wanted
		case best == nil || use.next == never || best.next != never && a.evictionScore(use.Reg) >= a.evictionScore(best.Reg):
			best = use
		}
	}
	if best.next == never {
		return best.Reg
	}
	if a.freeCount(def.Class) == 0 && a.evictionScore(best.Reg) >= a.evictionScore(a.victim(def.Class)) {
		a.evict(best.Reg)
		return best.Reg
	}
	copied := a.take(def, 0)
	a.code = append(a.code, newMove(best.Value, copied, best.Value, best.Reg))
	best.Reg = copied
	return copied
}

// wanted returns the register in which v is likeliest to save a move, or Memory if there is none.
func (a *allocator) wanted(v *Value) Reg {
	if hint := a.infos[v.ID].hint; v.web.reg == Memory && hint != nil {
		return hint.web.reg
	}
	return v.web.reg
}

// take returns an empty register for v, evicting another value if it must. Those just freed are preferred.
func (a *allocator) take(v *Value, freed RegSet) Reg {
	free := ^(a.regs.used | a.locked)
	if wanted := a.wanted(v); free.Has(wanted) {
		return wanted
	}
	for _, choice := range [...]RegSet{freed &^ a.reserved, ^a.reserved, freed, free} {
		for i, r := range v.Class.Regs {
			if a.Backward {
				r = v.Class.Regs[len(v.Class.Regs)-1-i]
			}
			if (choice & free).Has(r) {
				return r
			}
		}
	}
	r := a.victim(v.Class)
	a.evict(r)
	return r
}

func (a *allocator) hold(r Reg, v *Value, clean bool, next distance) {
	a.regs.put(r, v, clean)
	a.next[r] = next
	if v.web.reg == Memory {
		v.web.reg = r
	}
}

func (a *allocator) freeCount(class *Class) int {
	return bits.OnesCount64(uint64(SetOf(class.Regs...) &^ (a.regs.used | a.locked)))
}

// victim returns the occupied register that is best taken from its value, or Memory if all are locked.
func (a *allocator) victim(class *Class) Reg {
	victim, most := Memory, -1
	for _, r := range class.Regs {
		if (a.regs.used &^ a.locked).Has(r) {
			if evictionScore := a.evictionScore(r); evictionScore > most {
				victim, most = r, evictionScore
			}
		}
	}
	return victim
}

// evictionScore is higher the better it is to evict the value in r.
func (a *allocator) evictionScore(r Reg) int {
	if r == Memory {
		return -1
	}
	return a.weigh(a.regs.values[r], a.next[r]-a.now, a.regs.clean.Has(r))
}

// How much sooner than a value that must be stored another should lose its register.
const (
	cleanFactor    = 2  // it needs only a load to come back
	foldableFactor = 4  // it needs no register
	cheapFactor    = 16 // and in a class with cheap loads

	// However long a value waits, a store on every trip of a loop costs as much as evicting one that waits this long.
	storeWait = 200
)

// weigh returns the distance to v's next use, scaled up if v is cheap to evict.
func (a *allocator) weigh(v *Value, wait distance, clean bool) int {
	scaled := int(min(wait, furthest))
	folds := v.Kind != Floating && !a.infos[v.ID].needsReg
	switch {
	case !clean && !a.isInvariant(v):
		if wait >= loopExit/2 && a.block.Loop != nil {
			return storeWait + scaled/int(coldEdge)
		}
		return scaled
	case v.Class.CheapLoads && (folds || v.Kind != Computed):
		return scaled * cheapFactor
	case folds:
		return scaled * foldableFactor
	}
	return scaled * cleanFactor
}

// isInvariant reports whether v is defined outside the current loop, where any store of it will go.
func (a *allocator) isInvariant(v *Value) bool {
	return v.Kind != Computed || !a.block.Loop.contains(a.infos[v.ID].block.Loop)
}

func (a *allocator) evict(r Reg) {
	if v := a.regs.values[r]; !a.regs.clean.Has(r) {
		move := newMove(v, Memory, v, r)
		a.code = append(a.code, move)
		a.stores = append(a.stores, store{move, a.blocks[a.block.ID].frequency})
	}
	a.regs.drop(r)
}

// vacate empties r, and keeps its value in another register unless it floats, or the others are needed sooner.
func (a *allocator) vacate(r Reg) {
	v := a.regs.values[r]
	if v.Kind != Computed || a.freeCount(v.Class) == 0 && a.evictionScore(r) >= a.evictionScore(a.victim(v.Class)) {
		a.evict(r)
		return
	}
	to := a.take(v, 0)
	a.code = append(a.code, newMove(v, to, v, r))
	a.hold(to, v, a.regs.clean.Has(r), a.next[r])
	a.regs.drop(r)
}

func newMove(to *Value, toReg Reg, from *Value, fromReg Reg) *Instr {
	return &Instr{Code: Move, Def: Operand{Value: to, Reg: toReg}, Uses: []Operand{{Value: from, Reg: fromReg}}}
}
