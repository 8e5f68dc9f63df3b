package split

import (
	"cmp"
	"math/big"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// crossings says how each value gets over the cuts at which it is live.
type crossings struct {
	recipes map[*ssa.Value]*recipe
	kept    map[*ssa.Value]int   // the variable of a uniform value
	saved   map[*ssa.Value]*slot // the array of any other
}

// recipe is what it takes to compute a value again after a cut.
type recipe struct {
	ops, saved int  // operations, and saved operands
	launch     bool // it is the same throughout the launch, so hoisting makes it free
}

// slot is an array in the frame. Values share one unless they cross the same cut.
type slot struct {
	typ    ssa.Type
	name   string
	offset int64
	cuts   big.Int // a bit for each cut that it is in use at
}

func (s *splitter) newSlot(t ssa.Type, name string) *slot {
	return &slot{typ: t, name: name, offset: s.kernel.newArray(t)}
}

// newArray returns the frame offset of an element for each thread, and for the lanes past the last one.
// A spare cache line keeps the arrays out of one another's cache sets.
func (k *Kernel) newArray(t ssa.Type) int64 {
	threads := cmp.Or(k.Required[0]*k.Required[1]*k.Required[2], ssa.MaxBlockThreads)
	return int64(k.Frame.Reserve((threads+ssa.WarpSize)*t.Size() + CacheLine))
}

func (s *splitter) findCrossings() {
	s.crossings = crossings{recipes: map[*ssa.Value]*recipe{}, kept: map[*ssa.Value]int{}, saved: map[*ssa.Value]*slot{}}
	if len(s.cuts) == 1 {
		return
	}
	for v := range s.f.Values {
		s.recipes[v] = s.findRecipe(v)
	}
	live := analysis.LiveIn(s.f)
	webs := analysis.NewWebs(func(*ssa.Value) *web { return new(web) })
	for _, c := range s.cuts {
		seen := map[*ssa.Value]bool{c.count: true}
		for _, v := range live[c.gate.ID] {
			s.carry(c, v, seen)
		}
		for _, v := range c.crossing {
			if s.isSaved(v) {
				web := webs.Of(v)
				web.cuts.SetBit(&web.cuts, c.index, 1)
			} else if _, found := s.kept[v]; !found {
				s.kept[v] = s.kernel.newVariable(v.Type, v.Name)
			}
		}
	}
	analysis.EachPhiOperand(s.f.Blocks, func(phi, arg *ssa.Value) { webs.Join(phi, arg, (*web).merge) })
	s.assignSlots(webs)
}

// isSaved reports whether v needs a slot if it crosses a cut.
func (s *splitter) isSaved(v *ssa.Value) bool { return s.makesSegments() || s.varies(v) }

// carry gets v over c, by way of its operands if it has a recipe.
func (s *splitter) carry(c *cut, v *ssa.Value, seen map[*ssa.Value]bool) {
	if seen[v] || v.Block == nil {
		return
	}
	seen[v] = true
	if s.recipes[v] == nil {
		c.crossing = append(c.crossing, v)
		return
	}
	for _, arg := range v.Args {
		s.carry(c, arg, seen)
	}
}

// findRecipe returns nil unless computing v again is better than carrying it. Besides saving memory
// traffic, that lets the vectoriser still see that an index is a stride, or an address a base and an index.
func (s *splitter) findRecipe(v *ssa.Value) *recipe {
	const maxUniformOps, maxThreadOps = 6, 14
	if !v.IsPure() {
		return nil
	}
	r := &recipe{ops: min(len(v.Args), 1), launch: v.Op != ssa.OpSpecial || ssa.Special(v.Int).PerLaunch()}
	for _, arg := range v.Args {
		from := s.recipes[arg]
		r.launch = r.launch && (arg.Op == ssa.OpConst || from != nil && from.launch)
		switch {
		case s.varies(arg) != s.varies(v):
		case from != nil:
			r.ops, r.saved = r.ops+from.ops, r.saved+from.saved
		case s.varies(arg):
			r.saved++
		}
	}
	switch {
	case r.launch || len(v.Args) == 0:
		r.ops = 0
	case !isCheap(v), r.ops > maxThreadOps, r.ops > maxUniformOps && !s.varies(v):
		return nil
	case r.saved > 1, r.saved == 1 && v.Type != ssa.I64:
		return nil
	}
	return r
}

func isCheap(v *ssa.Value) bool {
	switch v.Op {
	case ssa.OpDivS, ssa.OpDivU, ssa.OpRemS, ssa.OpRemU, ssa.OpMulHiS, ssa.OpMulHiU, ssa.OpPopCount, ssa.OpLeadingZeros:
		return false
	}
	return !v.Type.IsFloat() && !v.Args[0].Type.IsFloat()
}

// web is some values joined by phis that can share a slot, so that the phis need no copies.
type web struct {
	cuts big.Int
	slot *slot
}

// merge adds other to w, unless they cross the same cut.
func (w *web) merge(other *web) *web {
	if !disjoint(&w.cuts, &other.cuts) {
		return nil
	}
	w.cuts.Or(&w.cuts, &other.cuts)
	return w
}

func disjoint(a, b *big.Int) bool { return new(big.Int).And(a, b).Sign() == 0 }

func (s *splitter) assignSlots(webs *analysis.Webs[web]) {
	slots := s.slotsForSums(webs)
	for _, c := range s.cuts {
		for _, v := range c.crossing {
			if !s.isSaved(v) {
				continue
			}
			web := webs.Of(v)
			if web.slot == nil {
				free := slices.IndexFunc(slots, func(sl *slot) bool { return sl.typ == v.Type && disjoint(&sl.cuts, &web.cuts) })
				if free < 0 {
					free, slots = len(slots), append(slots, s.newSlot(v.Type, v.Name))
				}
				web.slot = slots[free]
				web.slot.cuts.Or(&web.slot.cuts, &web.cuts)
			}
			s.saved[v] = web.slot
		}
	}
}
