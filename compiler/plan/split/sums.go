package split

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// slotsForSums gives the sums that a matrix product carries from cut to cut a run of slots, in the product's order,
// and the same ones before it as after. The product can then update them where they lie.
func (s *splitter) slotsForSums(webs *analysis.Webs[web]) (slots []*slot) {
	var products []*ssa.Value
	results := map[*ssa.Value][]*ssa.Value{}
	for v := range s.f.Values {
		if p, ok := v.Aux.(ssa.Product); ok {
			products, results[v] = append(products, v), make([]*ssa.Value, p.Sums())
		} else if v.Op == ssa.OpExtract && results[v.Args[0]] != nil {
			results[v.Args[0]][v.Int] = v
		}
	}
	isSaved := func(v *ssa.Value) bool { return v != nil && v.Block != nil && webs.Of(v).cuts.Sign() != 0 }
	products = slices.DeleteFunc(products, func(v *ssa.Value) bool {
		return !all(v.Addends(), isSaved) || !all(results[v], isSaved)
	})
	for _, v := range products {
		for i, start := range v.Addends() {
			webs.Join(start, results[v][i], (*web).merge)
		}
	}
	for _, v := range products {
		for _, result := range results[v] {
			if web := webs.Of(result); web.slot == nil {
				web.slot = s.newSlot(result.Type, result.Name)
				web.slot.cuts.Set(&web.cuts)
				slots = append(slots, web.slot)
			}
		}
	}
	return slots
}

func all(values []*ssa.Value, holds func(*ssa.Value) bool) bool {
	return !slices.ContainsFunc(values, func(v *ssa.Value) bool { return !holds(v) })
}
