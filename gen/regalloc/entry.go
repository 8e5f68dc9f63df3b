package regalloc

import (
	"cmp"
	"slices"
)

// candidate is a value that would like to be in a register when a block starts.
type candidate struct {
	value  *Value
	next   distance
	reg    Reg  // where the block's likeliest predecessor leaves it, or its argument
	clean  bool // it is to be in its slot too
	weight int
}

// enter decides what the registers hold when b starts.
func (a *allocator) enter(b *Block) {
	a.regs = registers{}
	main := a.likeliestPred(b, func(pred *Block) bool { return a.blocks[pred.ID].walked })
	if main == nil {
		return
	}
	if !b.IsHeader() && len(b.Phis) == 0 { // No two want the same register.
		a.candidates = a.mergeCandidates(b, main)
		for _, c := range a.candidates {
			a.hold(c.reg, c.value, c.clean, c.next)
		}
		return
	}
	if !b.IsHeader() {
		a.assignEntry(a.mergeCandidates(b, main))
		return
	}
	a.assignEntry(a.loopCandidates(b, main, a.latch(b)))
	for r := range a.regs.used.all {
		a.regs.values[r].web.reg = r
	}
}

// latch returns the likeliest block to repeat the loop that b starts, or nil if none has been walked yet.
func (a *allocator) latch(b *Block) *Block {
	return a.likeliestPred(b, func(pred *Block) bool { return pred.ID >= b.ID && a.blocks[pred.ID].exit != nil })
}

// isUnsettled reports whether b starts a hot loop that must load or store something to repeat.
func (a *allocator) isUnsettled(b *Block) bool {
	if !b.IsHeader() || b.Cold {
		return false
	}
	entry, latch := a.blocks[b.ID].entry, a.latch(b)
	for r := range entry.used.all {
		again := a.arrival(entry.values[r], latch, b)
		if again.reg == Memory && !again.free || again.stored && !entry.clean.Has(r) {
			return true
		}
	}
	return false
}

// likeliestPred returns the allowed predecessor of b that it most often comes from. Of equals, it takes the last.
func (a *allocator) likeliestPred(b *Block, allowed func(*Block) bool) (best *Block) {
	for _, pred := range b.Preds {
		if allowed(pred) && (best == nil || a.isLikelier(pred, best, b)) {
			best = pred
		}
	}
	return best
}

func (a *allocator) isLikelier(pred, other, b *Block) bool {
	const tolerance = 0.75 // cold branches make a long arm seem a little rarer than an empty one
	mine, theirs := a.edgeFrequency(pred, b), a.edgeFrequency(other, b)
	if pred.ID > other.ID {
		return mine >= tolerance*theirs
	}
	return tolerance*mine > theirs
}

// arriving returns the value at the end of pred that becomes v in b. It is nil if that is undefined.
func (a *allocator) arriving(v *Value, pred, b *Block) *Value {
	if !a.isPhiOf(b, v) {
		return v
	}
	return a.infos[v.ID].phi.Args[a.edge(pred, b)]
}

func (a *allocator) isPhiOf(b *Block, v *Value) bool {
	return a.infos[v.ID].block == b && a.infos[v.ID].phi != nil
}

// arrival is the state in which an edge delivers a value.
type arrival struct {
	reg    Reg
	stored bool // it is in its own slot, or floats
	free   bool // it is a phi that can be given any register without a load from a slot
}

func (a *allocator) arrival(v *Value, pred, b *Block) arrival {
	from, exit := a.arriving(v, pred, b), a.blocks[pred.ID].exit
	if from == nil {
		return arrival{reg: Memory, free: true}
	}
	return arrival{
		reg:    exit.find(from),
		stored: from.web == v.web && exit.inMemory(from),
		free:   from != v && from.Kind != Computed,
	}
}

// mergeCandidates returns what main has in registers, less what other likely predecessors would reload in vain.
func (a *allocator) mergeCandidates(b, main *Block) []candidate {
	exit, live := a.blocks[main.ID].exit, a.blocks[b.ID].liveIn
	values := make([]*Value, 0, maxRegs)
	for r := range exit.used.all {
		if v := exit.values[r]; a.infos[v.ID].block != b {
			values = append(values, v)
		}
	}
	for _, phi := range b.Phis {
		values = append(values, phi.Def)
	}
	candidates := a.candidates[:0]
	for _, v := range values {
		first := a.arrival(v, main, b)
		c := candidate{value: v, next: live.distanceTo(v), reg: first.reg, clean: first.stored}
		keep := c.next != never && (first.reg != Memory || !first.stored)
		for _, pred := range b.Preds {
			if keep && pred != main && a.blocks[pred.ID].walked && pred.Cold == main.Cold {
				other := a.arrival(v, pred, b)
				c.clean = c.clean && other.stored
				// A value that must be stored to leave its register is better kept, if it is needed soon.
				keep = other.reg != Memory || !other.stored || !first.stored && c.next < reuseHorizon
			}
		}
		if keep {
			candidates = append(candidates, c)
		}
	}
	return candidates
}

// loopCandidates returns what the latch had in registers in the last walk. In the first walk,
// when latch is nil, it returns what the loop uses and what is in a register already.
func (a *allocator) loopCandidates(b, main, latch *Block) []candidate {
	candidates := a.candidates[:0]
	for _, u := range a.blocks[b.ID].liveIn {
		v := a.values[u.id]
		first := a.arrival(v, main, b)
		c := candidate{value: v, next: u.at, reg: first.reg, clean: first.stored && a.infos[v.ID].block != b}
		keep := u.at < loopExit || first.reg != Memory || a.infos[v.ID].block == b
		if v.Class.CheapLoads && v.Kind == Addressable && !a.infos[v.ID].needsReg {
			continue
		}
		if keep && latch != nil {
			again := a.arrival(v, latch, b)
			c.clean = c.clean || again.stored
			keep = again.reg != Memory || again.free
		}
		if keep {
			candidates = append(candidates, c)
		}
	}
	return candidates
}

// assignEntry gives registers to the candidates that are needed soonest, leaving each where it is if it can.
func (a *allocator) assignEntry(candidates []candidate) {
	a.candidates = candidates
	for i, c := range candidates {
		candidates[i].weight = a.weigh(c.value, c.next+1, c.clean)
	}
	slices.SortStableFunc(candidates, func(x, y candidate) int { return cmp.Compare(x.weight, y.weight) })
	chosen, displaced := make([]candidate, 0, maxRegs), make([]candidate, 0, maxRegs)
	for _, class := range a.Classes {
		room := len(class.Regs)
		for _, c := range candidates {
			if c.value.Class == class && room > 0 {
				chosen = append(chosen, c)
				room--
			}
		}
	}
	// A value that lives on has the first claim to its register, before a phi that copies it.
	for _, phis := range []bool{false, true} {
		for _, c := range chosen {
			switch {
			case (a.infos[c.value.ID].block == a.block) != phis:
			case c.reg == Memory || a.regs.used.Has(c.reg):
				displaced = append(displaced, c)
			default:
				a.hold(c.reg, c.value, c.clean, c.next)
			}
		}
	}
	for _, c := range displaced {
		a.hold(a.take(c.value, 0), c.value, c.clean, c.next)
	}
}
