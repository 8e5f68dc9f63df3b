package opt

// A loop that counts n down leaves a chain of tests when it is unrolled, and a chain of choices for the trips that it made.

import "github.com/ptxgo/ptxgo/compiler/ssa"

// exceeds matches the unsigned n > c, where c+1 does not wrap.
func exceeds(cond *ssa.Value) (n *ssa.Value, c uint64, ok bool) {
	switch {
	case cond.Op == ssa.OpNe && cond.Args[1].IsConst(0):
		n, ok = cond.Args[0], true
	case cond.Op == ssa.OpLtU:
		n = cond.Args[1]
		c, ok = cond.Args[0].Const()
	}
	return n, c, ok && n.Type.IsInt() && c != n.Type.Ones()
}

// raiseBound makes "n > c and n != c+1" one compare.
func (fo *folder) raiseBound(above, differs *ssa.Value) *ssa.Value {
	n, c, ok := exceeds(above)
	if !ok || differs.Op != ssa.OpNe {
		return nil
	}
	if base, offset := splitOffset(differs.Args[0]); base != n || !differs.Args[1].IsConst(int64(c+1)+offset) {
		return nil
	}
	return fo.op(ssa.OpLtU, fo.like(n, c+1), n)
}

// countChoice makes "n > c ? c+1 : min(n, c)" one minimum.
func (fo *folder) countChoice(cond, x, y *ssa.Value) *ssa.Value {
	n, c, ok := exceeds(cond)
	if !ok || n.Type != x.Type || !x.IsConst(int64(c+1)) {
		return nil
	}
	limited, limit, isLimited := withConst(y, ssa.OpMinU)
	if y.Op == ssa.OpSelect && y.Args[1].IsConst(1) && y.Args[2].IsConst(0) {
		limited, limit, isLimited = exceeds(y.Args[0])
		isLimited, limit = isLimited && limit == 0, 1
	}
	if !isLimited || limited != n || limit != c {
		return nil
	}
	return fo.op(ssa.OpMinU, n, x)
}
