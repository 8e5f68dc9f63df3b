package golang

import (
	"github.com/dave/jennifer/jen"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Go inlines only the smallest callees into a function of over 5,000 nodes, and arith.FMA32 is not
// one. A call spills every register, so there its common path is printed apart:
//
//	if sum := arith.WideFMA(a, b, c); arith.MayTie(sum) {
//		x = arith.FMA32(a, b, c)
//	} else {
//		x = float32(sum)
//	}

const (
	bigFunction = 4000 // in estimated nodes, erring toward splitting
	maxSplits   = 1024 // in one function, past which the branches cost too much time to compile
)

func shouldSplitFMA(fn *ssa.Func) bool {
	nodes, splits := 0, 0
	for v := range fn.Values {
		nodes += estimateNodes(v)
		if isFMA32(v) {
			splits++
		}
	}
	return nodes > bigFunction && splits <= maxSplits
}

func estimateNodes(v *ssa.Value) int {
	switch {
	case v.Op == ssa.OpCheck:
		return 40
	case v.Access() != nil && !isRaw(v.Access()):
		return 30
	case v.Op == ssa.OpLocate:
		return 20
	}
	return 4 * size(v)
}

func isFMA32(v *ssa.Value) bool {
	return v.Op == ssa.OpFMA && v.Type == ssa.F32 && v.Rounding() == ssa.Nearest
}

func (l *layout) isSplit(v *ssa.Value) bool { return l.splitsFMA && isFMA32(v) }

func (f *function) splitFMA(s *scope, v *ssa.Value) {
	sum, wide := ident("sum"), qualified(arithPath, "WideFMA").call(f.operands(v.Args)...)
	test := qualified(arithPath, "MayTie").call(sum)
	rare, common := s.branch(primary(jen.Add(sum.code).Op(":=").Add(wide.code).Op(";").Add(test.code), wide))
	rare.assign(f.variable(v), f.expression(v))
	common.assign(f.variable(v), sum.to("float32"))
}
