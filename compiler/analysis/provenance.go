package analysis

import "github.com/ptxgo/ptxgo/compiler/ssa"

// Origin guesses the pointer from which a global or generic address derives: a parameter, a
// variable, or failing those a value of unknown source. The guess serves speed, never safety.
func Origin(address *ssa.Value) *ssa.Value {
	if address.Op == ssa.OpZExt { // a 32-bit module
		address = address.Args[0]
	}
	search := originSearch{seen: map[*ssa.Value]bool{}}
	if origin := search.find(address); origin != nil {
		return origin
	}
	return address
}

type originSearch struct{ seen map[*ssa.Value]bool }

// originBudget bounds the values that one search visits.
const originBudget = 64

// find returns nil for what looks like an index, and for what it has seen before.
func (s originSearch) find(v *ssa.Value) *ssa.Value {
	if s.seen[v] || len(s.seen) > originBudget {
		return nil
	}
	switch v.Op {
	case ssa.OpAdd, ssa.OpOr:
		s.seen[v] = true
		a, b := s.find(v.Args[0]), s.find(v.Args[1])
		if a == nil || b != nil && !IsLaunchPointer(a) && IsLaunchPointer(b) {
			return b
		}
		return a
	case ssa.OpSub, ssa.OpAnd, ssa.OpTrunc:
		s.seen[v] = true
		return s.find(v.Args[0])
	case ssa.OpPhi:
		s.seen[v] = true
		return s.common(v, v.Args)
	case ssa.OpSelect:
		s.seen[v] = true
		return s.common(v, v.Args[1:])
	}
	if v.Op == ssa.OpConst || v.Op.Has(ssa.Arithmetic) || v.Op == ssa.OpSpecial && v.Type == ssa.I32 {
		return nil
	}
	return v
}

// common returns the origin that the choices of v share, or v if they differ.
func (s originSearch) common(v *ssa.Value, choices []*ssa.Value) (origin *ssa.Value) {
	for _, choice := range choices {
		if found := s.find(choice); found != nil && origin != nil && found != origin {
			return v
		} else if found != nil {
			origin = found
		}
	}
	return origin
}

// IsLaunchPointer reports whether origin is known before any thread runs.
func IsLaunchPointer(origin *ssa.Value) bool {
	return origin.Op == ssa.OpParam || origin.Op == ssa.OpSymbol
}
