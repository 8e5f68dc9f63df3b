package schedule

import (
	"cmp"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// mostTerms bounds the sums that are rebuilt, since a term that goes last keeps its register until then.
const mostTerms = 8

// Reassociate has each sum of integer vectors take its terms in the order in which they are ready, where that finishes sooner.
// The rounds of a hash then wait for one addition each, and not for all.
//
//	a = add late, x; b = add a, y    =>    a = add x, y; b = add a, late
func Reassociate(f *ssa.Func, costs *Costs) {
	r := reassociator{Costs: costs, loops: analysis.FindLoops(f), uses: f.UseCounts(), ready: make([]int, f.ValueCount()), inSum: make([]bool, f.ValueCount())}
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			for _, arg := range v.Args {
				r.inSum[arg.ID] = isSum(v) && isSum(arg) && arg.Block == b && r.uses[arg.ID] == 1
			}
		}
	}
	for _, b := range f.Blocks {
		for i, v := range b.Values {
			if r.time(v); isSum(v) && !r.inSum[v.ID] && !b.Cold {
				r.rebuild(v, b.Values[:i+1])
			}
		}
	}
}

type reassociator struct {
	*Costs
	loops *analysis.Loops
	uses  []int  // by value ID
	ready []int  // likewise: when it would be, if nothing had to wait for a port
	inSum []bool // likewise: it is a part of a larger sum, and has no other use
}

// isSum leaves out the sum of two shifts, which may be one rotation.
func isSum(v *ssa.Value) bool {
	return v.Op == ssa.OpAdd && v.Type.IsVector() && (!v.Args[0].Has(ssa.Shifts) || !v.Args[1].Has(ssa.Shifts))
}

func (r *reassociator) latency(op ssa.Op) int { return cmp.Or(r.Timings[op], r.Other).Latency }

// time sets when v is ready. Scalars and loads run well ahead of vector arithmetic.
func (r *reassociator) time(v *ssa.Value) {
	if r.ready[v.ID] = 0; !v.Type.IsVector() || v.Op == ssa.OpHostLoad {
		return
	}
	for _, arg := range v.Args {
		r.ready[v.ID] = max(r.ready[v.ID], r.ready[arg.ID]+r.latency(v.Op))
	}
	if v.Op == ssa.OpPhi && r.loops.IsHeader(v.Block) {
		r.ready[v.ID] += r.LookAhead // the next trip can start on all else
	}
}

// parts returns the terms of a sum, and the additions that make it, with root last.
func (r *reassociator) parts(root *ssa.Value) (terms, additions []*ssa.Value) {
	for _, arg := range root.Args {
		if !r.inSum[arg.ID] {
			terms = append(terms, arg)
			continue
		}
		moreTerms, moreAdditions := r.parts(arg)
		terms, additions = append(moreTerms, terms...), append(moreAdditions, additions...)
	}
	return terms, append(additions, root)
}

// rebuild makes a chain of the additions of root, which ends values, and moves them up to it.
func (r *reassociator) rebuild(root *ssa.Value, values []*ssa.Value) {
	terms, additions := r.parts(root)
	if len(terms) > mostTerms {
		return
	}
	slices.SortStableFunc(terms, func(x, y *ssa.Value) int { return r.ready[x.ID] - r.ready[y.ID] })
	done := r.ready[terms[0].ID]
	for _, term := range terms[1:] {
		done = max(done, r.ready[term.ID]) + r.latency(ssa.OpAdd)
	}
	if done >= r.ready[root.ID] {
		return
	}
	first := len(values)
	for left := len(additions); left > 0; {
		if first--; slices.Contains(additions, values[first]) {
			left--
		}
	}
	others := slices.DeleteFunc(values[first:], func(v *ssa.Value) bool { return slices.Contains(additions, v) })
	copy(values[first+len(others):], additions)
	sum := terms[0]
	for i, addition := range additions {
		addition.Args, sum = []*ssa.Value{sum, terms[i+1]}, addition
		r.time(addition)
	}
}
