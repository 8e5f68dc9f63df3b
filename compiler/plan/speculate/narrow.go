package speculate

// LLVM guards each 64-bit division with a branch to a 32-bit one, for operands that fit. Indices nearly always do.
// A group that tests this before it starts has no branch left, and can guess at the quotient as at any other.

import (
	"math"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/plan/group"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// withNarrowDivisions returns the analysis of a guarded body that takes the 32-bit side of each such branch
// whose operands are up front. If there is none, that is a itself.
func withNarrowDivisions(a *group.Analysis, simplify func(*ssa.Func)) *group.Analysis {
	if !slices.ContainsFunc(a.Blocks, func(b *ssa.Block) bool { return findBypass(b) != nil }) {
		return a
	}
	f := a.Source.Clone()
	var operands []*ssa.Value
	// A quotient may be an operand of the next division, which is up front only once the first branch has gone.
	for taken := takeNarrowSides(f); len(taken) > 0; taken = takeNarrowSides(f) {
		operands = append(operands, taken...)
	}
	if len(operands) == 0 {
		return a
	}
	g, tested := group.NewGuard(f), map[*ssa.Value]bool{}
	for _, x := range operands {
		if x = g.Compute(x); !tested[x] {
			tested[x] = true
			g.Require(g.OpImm(ssa.OpLeU, x, math.MaxUint32))
		}
	}
	g.Close()
	simplify(f)
	return group.Analyse(f, a.Group)
}

// takeNarrowSides removes the wide side of each bypass that is up front, and returns the operands that must then fit.
func takeNarrowSides(f *ssa.Func) (operands []*ssa.Value) {
	upFront := group.UpFront(f)
	for _, b := range f.Blocks {
		if found := findBypass(b); found != nil && upFront[b.Controls[0].ID] {
			operands = append(operands, found.operands...)
			b.RemoveEdge(found.wide)
		}
	}
	f.Tidy()
	return operands
}

// A bypass is a branch round a 64-bit division, which is taken if the high halves of some operands are all zero.
type bypass struct {
	operands []*ssa.Value
	wide     *ssa.Block
}

// findBypass returns the one that b ends with, or nil.
func findBypass(b *ssa.Block) *bypass {
	if b.Kind != ssa.If {
		return nil
	}
	test, wide := b.Controls[0], b.Succs[1]
	if test.Op == ssa.OpNe {
		wide = b.Succs[0]
	} else if test.Op != ssa.OpEq {
		return nil
	}
	high := test.Args[0]
	isHighHalf := high.Op == ssa.OpAnd && high.Args[1].IsConst(-1<<32) || high.Op == ssa.OpShrU && high.Args[1].IsConst(32)
	if !isHighHalf || high.Type != ssa.I64 || !test.Args[1].IsConst(0) || !slices.ContainsFunc(wide.Values, isDivision) {
		return nil
	}
	if either := high.Args[0]; either.Op == ssa.OpOr {
		return &bypass{either.Args, wide}
	}
	return &bypass{high.Args[:1], wide}
}

func isDivision(v *ssa.Value) bool {
	return v.Op == ssa.OpDivS || v.Op == ssa.OpDivU || v.Op == ssa.OpRemS || v.Op == ssa.OpRemU
}
