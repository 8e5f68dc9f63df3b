package analysis

import "github.com/ptxgo/ptxgo/compiler/ssa"

// VisitedFrom returns the blocks of f that a thread may run if a special register of its has at least the
// given value, as far as ranges decide its branches. f's blocks must be in reverse postorder.
func VisitedFrom(f *ssa.Func, special ssa.Special, least int64) []*ssa.Block {
	ranges := findRanges(f, func(s ssa.Special) Range {
		r := specialRange(s)
		if s == special {
			r.Min = least
		}
		return r
	})
	outcomes := make([]outcome, f.ValueCount())
	for v := range f.Values {
		if v.Type == ssa.Pred {
			outcomes[v.ID] = ranges.decide(v, outcomes)
		}
	}
	visited, seen := []*ssa.Block{f.Entry()}, map[*ssa.Block]bool{f.Entry(): true}
	for i := 0; i < len(visited); i++ {
		succs := visited[i].Succs
		if visited[i].Kind == ssa.If {
			switch outcomes[visited[i].Controls[0].ID] {
			case always:
				succs = succs[:1]
			case never:
				succs = succs[1:]
			}
		}
		for _, succ := range succs {
			if !seen[succ] {
				seen[succ], visited = true, append(visited, succ)
			}
		}
	}
	return visited
}

// outcome is what is known of a Pred. In this order, "and" is a minimum, "or" a maximum and "not" a negation.
type outcome int8

const (
	never outcome = iota - 1
	maybe
	always
)

func (r *Ranges) decide(v *ssa.Value, outcomes []outcome) outcome {
	switch v.Op {
	case ssa.OpNot:
		return -outcomes[v.Args[0].ID]
	case ssa.OpAnd:
		return min(outcomes[v.Args[0].ID], outcomes[v.Args[1].ID])
	case ssa.OpOr:
		return max(outcomes[v.Args[0].ID], outcomes[v.Args[1].ID])
	}
	if !v.Op.Has(ssa.Compares) || !v.Args[0].Type.IsInt() {
		return maybe
	}
	a, b := r.Of(v.Args[0]), r.Of(v.Args[1])
	natural := a.Min >= 0 && b.Min >= 0
	switch {
	case v.Op == ssa.OpEq:
		return -a.differs(b)
	case v.Op == ssa.OpNe:
		return a.differs(b)
	case v.Op == ssa.OpLtS, v.Op == ssa.OpLtU && natural:
		return a.less(b)
	case v.Op == ssa.OpLeS, v.Op == ssa.OpLeU && natural:
		return -b.less(a)
	}
	return maybe
}

func (r Range) less(other Range) outcome {
	switch {
	case r.Max < other.Min:
		return always
	case r.Min >= other.Max:
		return never
	}
	return maybe
}

func (r Range) differs(other Range) outcome { return max(r.less(other), other.less(r)) }
