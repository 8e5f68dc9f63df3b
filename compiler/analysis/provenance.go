package analysis

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Origin guesses the pointer from which a global or generic address derives: a parameter, a
// variable, or failing those a value of unknown source. It is sole if nothing else in the address
// could be a pointer. The guess serves speed, never safety.
func Origin(address *ssa.Value) (origin *ssa.Value, sole bool) {
	if address.Op == ssa.OpZExt { // a 32-bit module
		address = address.Args[0]
	}
	s := originSearch{seen: map[*ssa.Value]bool{}}
	s.visit(address)
	if i := slices.IndexFunc(s.pointers, IsLaunchPointer); i >= 0 {
		// What one phase hands to the next beside a known pointer is the distance that a loop has gone.
		origin = s.pointers[i]
		return origin, !s.doubtful && !slices.ContainsFunc(s.pointers, func(v *ssa.Value) bool { return v != origin && v.Op != ssa.OpArg })
	}
	if len(s.pointers) > 0 {
		return s.pointers[0], false
	}
	return address, false
}

type originSearch struct {
	seen     map[*ssa.Value]bool
	pointers []*ssa.Value
	doubtful bool
}

// originBudget bounds the values that one search visits.
const originBudget = 128

func (s *originSearch) enter(v *ssa.Value) bool {
	if s.seen[v] || v.Op == ssa.OpConst {
		return false
	}
	s.seen[v] = true
	s.doubtful = s.doubtful || len(s.seen) > originBudget
	return len(s.seen) <= originBudget
}

// visit looks at a value that may be a pointer.
func (s *originSearch) visit(v *ssa.Value) {
	if !s.enter(v) {
		return
	}
	switch {
	case v.Op == ssa.OpAdd, v.Op == ssa.OpSub, v.Op == ssa.OpOr, v.Op == ssa.OpAnd, v.Op == ssa.OpPhi:
		for _, arg := range v.Args {
			s.visit(arg)
		}
	case v.Op == ssa.OpSelect:
		s.visit(v.Args[1])
		s.visit(v.Args[2])
	case v.Op.Has(ssa.Arithmetic):
		s.visitIndex(v)
	case v.Op != ssa.OpSpecial || v.Type == ssa.I64:
		s.pointers = append(s.pointers, v)
	}
}

// visitIndex looks for the difference of two pointers, as in a[b-a], in what is otherwise an index.
func (s *originSearch) visitIndex(v *ssa.Value) {
	if v.Type != ssa.I64 {
		return
	}
	s.doubtful = s.doubtful || v.Op == ssa.OpSub && !slices.ContainsFunc(v.Args, isComputed)
	for _, arg := range v.Args {
		if arg.Op.Has(ssa.Arithmetic) && s.enter(arg) {
			s.visitIndex(arg)
		}
	}
}

func isComputed(v *ssa.Value) bool { return v.Op == ssa.OpConst || v.Op.Has(ssa.Converts) }

// IsLaunchPointer reports whether origin is known before any thread runs.
func IsLaunchPointer(origin *ssa.Value) bool {
	return origin.Op == ssa.OpParam || origin.Op == ssa.OpSymbol
}
