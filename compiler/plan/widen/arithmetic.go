package widen

import (
	"math"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

func (g *group) arithmetic(v *ssa.Value) wide {
	if shape := g.Shape(v); !shape.Varying {
		operands := g.each(v.Args, func(_ int, arg *ssa.Value) *ssa.Value { return g.scalar(arg) })
		return wide{scalar: g.Emit(v.Op, v.Type, v.Int, nil, operands...)}
	}
	if v.Op == ssa.OpMul && v.Type == ssa.I32 {
		for i, arg := range v.Args {
			if weight := v.Args[1-i]; g.isSample(arg) && weight.Op != ssa.OpConst && g.isUniform(weight) {
				return wide{vectors: g.weighted(g.vectors(arg), g.scalar(weight))}
			}
		}
	}
	w := wide{vectors: g.lanewise(v), bits: g.predicateBits(v)}
	if opposite, ok := opposites[v.Op]; ok && w.bits == nil {
		swapped := &ssa.Value{Op: opposite, Type: ssa.Pred, Args: []*ssa.Value{v.Args[1], v.Args[0]}}
		w.bits = g.otherLanes(g.maskBits(g.lanewise(swapped)))
	}
	return w
}

// isSample reports whether v is a loaded byte, in a group that is wide enough to repay a test.
func (g *group) isSample(v *ssa.Value) bool {
	return (v.Op == ssa.OpLoad || v.Op == ssa.OpExtract) && g.Ranges.Of(v).Within(0, math.MaxUint8) && g.vectorCount(v.Type) > 1
}

// weighted multiplies bytes by a weight. That nearly always fits in 16 bits, and then the product takes half the time.
func (g *group) weighted(samples []*ssa.Value, weight *ssa.Value) []*ssa.Value {
	products := make([]*ssa.Variable, len(samples))
	for i, sample := range samples {
		products[i] = &ssa.Variable{Type: sample.Type}
	}
	by := func(weight *ssa.Value) func() {
		return func() {
			for i, sample := range samples {
				g.Write(products[i], g.Op(ssa.OpMul, sample, g.splat(weight)))
			}
		}
	}
	short := g.OpImm(ssa.OpShrS, g.OpImm(ssa.OpShl, weight, 16), 16)
	g.mostly(g.Op(ssa.OpEq, short, weight), by(short), by(weight))
	return g.readAll(products)
}

// opposites maps the compares that vector units lack to those that say the opposite of swapped operands.
// Inverting a set of lanes is cheaper than inverting each vector.
var opposites = map[ssa.Op]ssa.Op{ssa.OpNe: ssa.OpEq, ssa.OpLeS: ssa.OpLtS, ssa.OpLtU: ssa.OpLeU}

// lanewise applies v's operation to vectors. Where element sizes differ, it works on the larger.
func (g *group) lanewise(v *ssa.Value) []*ssa.Value {
	widest := v.Type
	for _, arg := range v.Args {
		if arg.Type.Size() > widest.Size() {
			widest = arg.Type
		}
	}
	operands := make([][]*ssa.Value, len(v.Args))
	for i := range v.Args {
		operands[i] = g.operand(v, i, widest)
	}
	results := make([]*ssa.Value, g.vectorCount(widest))
	for i := range results {
		results[i] = g.Emit(v.Op, v.Type.Vector(g.perVector(widest)), v.Int, nil)
		for _, operand := range operands {
			results[i].Args = append(results[i].Args, operand[min(i, len(operand)-1)])
		}
	}
	if v.Type.Size() < widest.Size() {
		return g.joined(results)
	}
	return results
}

// operand returns operand i of v for each vector of the widest type, or one scalar that serves them all.
func (g *group) operand(v *ssa.Value, i int, widest ssa.Type) []*ssa.Value {
	arg := v.Args[i]
	isCount := i == 1 && v.Has(ssa.Shifts)
	if g.isUniform(arg) && (isCount || i == 0 && v.Op == ssa.OpSelect) {
		return []*ssa.Value{g.scalar(arg)}
	}
	if arg.Type.Size() == widest.Size() {
		return g.vectors(arg)
	}
	halves := g.halves(g.vectors(arg))
	if isCount {
		return g.each(halves, func(_ int, half *ssa.Value) *ssa.Value { return g.Convert(ssa.OpZExt, g.vectorType(widest), half) })
	}
	return halves
}

// predicateBits returns v as a set of lanes if scalar operations can find that, and otherwise nil.
func (g *group) predicateBits(v *ssa.Value) *ssa.Value {
	if v.Type != ssa.Pred {
		return nil
	}
	if v.Op.Has(ssa.Compares) {
		return g.compareBits(v)
	}
	allVectors := true
	for _, arg := range v.Args {
		allVectors = allVectors && g.of(arg).vectors != nil && g.of(arg).bits == nil
	}
	switch {
	case v.Op == ssa.OpNot:
		return g.otherLanes(g.bits(v.Args[0]))
	case allVectors:
		return nil
	case v.Op == ssa.OpSelect:
		return g.blendBits(g.bits(v.Args[0]), g.bits(v.Args[1]), g.bits(v.Args[2]))
	}
	return g.Op(v.Op, g.bits(v.Args[0]), g.bits(v.Args[1]))
}

// compareBits handles the compare of a thread's index with a bound, whose answer is a run of lanes.
func (g *group) compareBits(v *ssa.Value) *ssa.Value {
	index, bound := v.Args[0], v.Args[1]
	swapped := g.isUniform(index)
	if swapped {
		index, bound = bound, index
	}
	stride, regular := g.Shape(index).Stride(index.Type)
	signed := v.Op == ssa.OpLtS || v.Op == ssa.OpLeS
	if !index.Type.IsInt() || !g.isUniform(bound) || !regular || stride != 1 || !g.NeverWraps(index, signed) {
		return nil
	}
	first, limit := g.scalar(index), g.scalar(bound)
	gap := g.OpImm(ssa.OpMinU, g.Op(ssa.OpSub, limit, first), int64(g.Lanes))
	if gap.Type == ssa.I64 {
		gap = g.Convert(ssa.OpTrunc, ssa.I32, gap)
	}
	var lanes *ssa.Value
	if v.Op == ssa.OpEq || v.Op == ssa.OpNe {
		lanes = g.Op(ssa.OpAnd, g.Op(ssa.OpShl, g.Int(ssa.I32, 1), gap), g.allLanes())
		swapped = v.Op == ssa.OpNe
	} else {
		// bound < index is the opposite of index <= bound, and so on.
		if inclusive := v.Op == ssa.OpLeS || v.Op == ssa.OpLeU; inclusive != swapped {
			gap = g.OpImm(ssa.OpAdd, gap, 1)
		}
		atMost := ssa.OpLeU
		if signed {
			atMost = ssa.OpLeS
		}
		lanes = g.lowLanes(g.Op(ssa.OpSelect, g.Op(atMost, first, limit), gap, g.Int(ssa.I32, 0)))
	}
	if swapped {
		return g.otherLanes(lanes)
	}
	return lanes
}
