package analysis

import (
	"math/bits"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Facts holds a [Fact] for each value of a function. It is an abstract interpretation, after Cousot and Cousot (POPL 1977).
//
// Its facts follow from operands alone. So they stay true wherever a value is moved to, and in a lane whose
// thread has taken another branch. [PathFacts] also learns from branches, and promises less.
type Facts struct {
	facts []Fact // by value ID; the zero Fact until a value is learnt
	block BlockLimits
}

// NewFacts returns facts that know only constants, for a pass that will [Facts.Learn] as it goes along.
func NewFacts(f *ssa.Func) *Facts {
	return &Facts{facts: make([]Fact, f.ValueCount(), f.ValueCount()+f.ValueCount()/4)}
}

// Forget makes fs know only constants again.
func (fs *Facts) Forget() { clear(fs.facts) }

// FindFacts returns the facts of f, whose blocks are in reverse postorder.
func FindFacts(f *ssa.Func) *Facts {
	p := &PathFacts{conditions: make([]*condition, f.BlockCount())}
	p.solve(f)
	return &p.facts
}

// Knows reports whether v has been learnt, or is floating.
func (fs *Facts) Knows(v *ssa.Value) bool {
	return v.Block == nil && v.Op.Has(ssa.Floating) || fs.hasLearnt(v)
}

func (fs *Facts) hasLearnt(v *ssa.Value) bool {
	return v.ID < len(fs.facts) && fs.facts[v.ID].t != ssa.Void
}

// Of returns what is known of v.
func (fs *Facts) Of(v *ssa.Value) Fact {
	if fs.hasLearnt(v) {
		return fs.facts[v.ID]
	}
	if v.Op != ssa.OpConst {
		return unknown(v.Type)
	}
	pattern, ok := v.Aux.(*ssa.Pattern)
	if !ok {
		return exactly(v.Type, uint64(v.Int))
	}
	k := exactly(v.Type, pattern.Lanes[0]&v.Type.Ones())
	for _, lane := range pattern.Lanes {
		k = k.or(exactly(v.Type, lane&v.Type.Ones()))
	}
	fs.Set(v, k)
	return k
}

// Learn works out the fact of v from those of its operands, and records it. An operand that has not been learnt may be anything.
func (fs *Facts) Learn(v *ssa.Value) Fact {
	k := unknown(v.Type)
	switch {
	case !v.Type.IsInt():
	case v.Op == ssa.OpPhi:
		k = anyOf(v.Args, fs.Of)
	default:
		k = fs.transfer(v, fs.Of)
	}
	fs.Set(v, k)
	return k
}

// Set records a fact, such as that of a value which v replaces.
func (fs *Facts) Set(v *ssa.Value, k Fact) {
	if missing := v.ID + 1 - len(fs.facts); missing > 0 {
		fs.facts = append(fs.facts, make([]Fact, missing)...)
	}
	fs.facts[v.ID] = k
}

// Sweeps are bounded, so that the time is linear. Loops that nest a few deep settle well within the bound.
const (
	maxSweeps    = 12
	maxWidenings = 4 // of one phi, after which it may be anything
)

// solve starts each loop's phis with what enters the loop, and widens them until they hold what comes round as well.
func (p *PathFacts) solve(f *ssa.Func) {
	p.facts.facts = make([]Fact, f.ValueCount())
	var loopPhis []*ssa.Value
	isLoopPhi, widenings := make([]bool, f.ValueCount()), make([]uint8, f.ValueCount())
	for v := range f.Values {
		if v.Op == ssa.OpPhi && v.Type.IsInt() && p.looksBack(v) {
			loopPhis, isLoopPhi[v.ID] = append(loopPhis, v), true
		}
		p.facts.Set(v, p.evaluate(v))
	}
	for sweep, changed := 1, len(loopPhis) > 0; changed; sweep++ {
		changed = false
		for _, phi := range loopPhis {
			old := p.facts.Of(phi)
			next := old.or(p.evaluate(phi))
			switch {
			case sweep == maxSweeps, next != old && widenings[phi.ID] == maxWidenings:
				next = unknown(phi.Type)
			case next != old:
				next, widenings[phi.ID] = p.widen(phi, old, next), widenings[phi.ID]+1
			}
			p.facts.Set(phi, next)
			changed = changed || next != old
		}
		for v := range f.Values {
			if changed && v.Type.IsInt() && !isLoopPhi[v.ID] {
				p.facts.Set(v, p.evaluate(v))
			}
		}
	}
}

// widen gives up the bits of phi from the lowest that has changed, and moves an end of its range that has moved out
// to the next threshold. The thresholds are next to what the loop's test compares with.
func (p *PathFacts) widen(phi *ssa.Value, old, next Fact) Fact {
	k := unknown(phi.Type)
	kept := lowBits(bits.TrailingZeros64(old.Must ^ next.Must | old.May ^ next.May))
	low, high := k.Min, k.Max
	for _, t := range append(p.thresholds(phi), old.Min, old.Max) {
		if t <= next.Min {
			low = max(low, t)
		}
		if t >= next.Max {
			high = min(high, t)
		}
	}
	return k.withBits(next.Must&kept, next.May|^kept).between(low, high).or(next)
}
