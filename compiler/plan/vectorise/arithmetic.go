package vectorise

import (
	"github.com/ptxgo/ptxgo/compiler/plan/simd"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

func (w *widener) arithmetic(v *ssa.Value) wide {
	if shape := w.Shape(v); !shape.Varying {
		operands := simd.Map(v.Args, func(_ int, arg *ssa.Value) *ssa.Value { return w.scalar(arg) })
		return wide{scalar: w.Emit(v.Op, v.Type, v.Int, nil, operands...)}
	}
	x := wide{vectors: w.lanewise(v), bits: w.predicateBits(v)}
	if opposite, ok := opposites[v.Op]; ok && x.bits == nil && w.FewCompares {
		swapped := &ssa.Value{Op: opposite, Type: ssa.Pred, Args: []*ssa.Value{v.Args[1], v.Args[0]}}
		x.bits = w.OtherLanes(w.MaskBits(w.lanewise(swapped)...))
	}
	return x
}

// opposites maps the compares that a unit may lack to those that say the opposite of swapped operands.
// Inverting a set of lanes is cheaper than inverting each vector.
var opposites = map[ssa.Op]ssa.Op{ssa.OpNe: ssa.OpEq, ssa.OpLeS: ssa.OpLtS, ssa.OpLtU: ssa.OpLeU}

// lanewise applies v's operation to vectors. Where element sizes differ, it works on the larger.
func (w *widener) lanewise(v *ssa.Value) []*ssa.Value {
	widest := v.Type
	for _, arg := range v.Args {
		if arg.Type.Size() > widest.Size() {
			widest = arg.Type
		}
	}
	operands := make([][]*ssa.Value, len(v.Args))
	for i := range v.Args {
		operands[i] = w.operand(v, i, widest)
	}
	results := make([]*ssa.Value, w.VectorCount(widest))
	for i := range results {
		results[i] = w.Emit(v.Op, v.Type.Vector(w.PerVector(widest)), v.Int, nil)
		for _, operand := range operands {
			results[i].Args = append(results[i].Args, operand[min(i, len(operand)-1)])
		}
	}
	if v.Type.Size() < widest.Size() {
		return w.Join(results)
	}
	return results
}

// operand returns operand i of v for each vector of the widest type, or one scalar that serves them all.
func (w *widener) operand(v *ssa.Value, i int, widest ssa.Type) []*ssa.Value {
	arg := v.Args[i]
	isCount := i == 1 && v.Has(ssa.Shifts)
	if w.IsUniform(arg) && (isCount || i == 0 && v.Op == ssa.OpSelect) {
		return []*ssa.Value{w.scalar(arg)}
	}
	if arg.Type.Size() == widest.Size() {
		return w.vectors(arg)
	}
	halves := w.Halves(w.vectors(arg))
	if isCount {
		return simd.Map(halves, func(_ int, half *ssa.Value) *ssa.Value { return w.Convert(ssa.OpZExt, w.VectorType(widest), half) })
	}
	return halves
}

// predicateBits returns v as a set of lanes if scalar operations can find that, and otherwise nil.
func (w *widener) predicateBits(v *ssa.Value) *ssa.Value {
	if v.Type != ssa.Pred {
		return nil
	}
	if v.Op.Has(ssa.Compares) {
		return w.compareBits(v)
	}
	allVectors := true
	for _, arg := range v.Args {
		allVectors = allVectors && w.of(arg).vectors != nil && w.of(arg).bits == nil
	}
	switch {
	case v.Op == ssa.OpNot:
		return w.OtherLanes(w.bits(v.Args[0]))
	case allVectors:
		return nil
	case v.Op == ssa.OpSelect:
		return w.BlendBits(w.bits(v.Args[0]), w.bits(v.Args[1]), w.bits(v.Args[2]))
	}
	return w.Op(v.Op, w.bits(v.Args[0]), w.bits(v.Args[1]))
}

// compareBits handles the compare of a thread's index with a bound, whose answer is a run of lanes.
func (w *widener) compareBits(v *ssa.Value) *ssa.Value {
	index, bound := v.Args[0], v.Args[1]
	swapped := w.IsUniform(index)
	if swapped {
		index, bound = bound, index
	}
	stride, regular := w.Shape(index).Stride(index.Type)
	signed := v.Op == ssa.OpLtS || v.Op == ssa.OpLeS
	if !index.Type.IsInt() || !w.IsUniform(bound) || !regular || stride != 1 || !w.NeverWraps(index, signed) {
		return nil
	}
	first, limit := w.scalar(index), w.scalar(bound)
	gap := w.OpImm(ssa.OpMinU, w.Op(ssa.OpSub, limit, first), int64(w.Lanes))
	if gap.Type == ssa.I64 {
		gap = w.Convert(ssa.OpTrunc, ssa.I32, gap)
	}
	var lanes *ssa.Value
	if v.Op == ssa.OpEq || v.Op == ssa.OpNe {
		lanes = w.Op(ssa.OpAnd, w.Op(ssa.OpShl, w.Int(ssa.I32, 1), gap), w.AllLanes())
		swapped = v.Op == ssa.OpNe
	} else {
		// bound < index is the opposite of index <= bound, and so on.
		if inclusive := v.Op == ssa.OpLeS || v.Op == ssa.OpLeU; inclusive != swapped {
			gap = w.OpImm(ssa.OpAdd, gap, 1)
		}
		atMost := ssa.OpLeU
		if signed {
			atMost = ssa.OpLeS
		}
		lanes = w.LowLanes(w.Op(ssa.OpSelect, w.Op(atMost, first, limit), gap, w.Int(ssa.I32, 0)))
	}
	if swapped {
		return w.OtherLanes(lanes)
	}
	return lanes
}
