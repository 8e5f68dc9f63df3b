package ssa

import (
	"errors"
	"fmt"
	"slices"
)

// Verify reports the first of these invariants that f breaks:
//
//   - Every block is reachable, and nothing jumps to the entry.
//   - Preds and Succs agree, and a block's successors and controls suit its kind.
//   - Phis come first, with an operand for each predecessor. There are no copies.
//   - A value knows its block, and dominates its uses. An OpExtract is in its tuple's block.
//   - Each operation belongs in the function's level, and only a group or a lanes function has vectors.
//   - Operands have the number and the types that their operation takes.
func Verify(f *Func) error {
	c := verifier{f: f, dom: f.Dominators(), position: map[*Value]int{}}
	if len(c.dom.Order) != len(f.Blocks) || len(f.Entry().Preds) > 0 {
		return fmt.Errorf("%s: a block is unreachable, or jumps to the entry", f)
	}
	for _, b := range f.Blocks {
		for i, v := range b.Values {
			c.position[v] = i
		}
	}
	for _, b := range f.Blocks {
		if err := c.block(b); err != nil {
			return fmt.Errorf("%s: %s: %w", f, b, err)
		}
	}
	return nil
}

type verifier struct {
	f        *Func
	dom      *Dominators
	position map[*Value]int
}

func (c *verifier) block(b *Block) error {
	if !edgesAgree(b) {
		return errors.New("its edges disagree with its neighbours'")
	}
	if !c.endingFits(b) {
		return errors.New("its successors or controls do not suit its kind")
	}
	phis := len(b.Phis())
	for i, v := range b.Values {
		if v.Op == OpPhi && i >= phis {
			return fmt.Errorf("%s follows another value", v)
		}
		if err := c.value(v, b, i); err != nil {
			return fmt.Errorf("%s %s %v (line %d): %w", v, v.Type, v.Args, v.Pos.Line, err)
		}
	}
	for _, control := range b.Controls {
		if !c.available(control, b, len(b.Values)) {
			return fmt.Errorf("%s does not dominate the end", control)
		}
	}
	return nil
}

func edgesAgree(b *Block) bool {
	return !slices.ContainsFunc(b.Succs, func(s *Block) bool { return s.PredIndex(b) < 0 }) &&
		!slices.ContainsFunc(b.Preds, func(p *Block) bool { return !slices.Contains(p.Succs, b) })
}

func (c *verifier) endingFits(b *Block) bool {
	switch b.Kind {
	case If:
		return len(b.Succs) == 2 && b.Succs[0] != b.Succs[1] && haveTypes(b.Controls, Pred)
	case Jump:
		return len(b.Succs) == 1 && len(b.Controls) == 0
	case Return:
		return len(b.Succs) == 0 && haveTypes(b.Controls, c.f.Results...)
	}
	return len(b.Succs) == 0 && len(b.Controls) == 0
}

func (c *verifier) value(v *Value, b *Block, index int) error {
	arity := v.Op.Arity()
	if v.Op == OpPhi {
		arity = len(b.Preds)
	}
	switch {
	case v.Block != b || v.Op == OpCopy || v.Op == OpInvalid || v.Op.Has(Floating):
		return errors.New("it does not belong in this block")
	case !v.Op.BelongsIn(c.f.Level), v.Type.IsVector() && c.f.Level < GroupLevel:
		return fmt.Errorf("it does not belong in a %s function", c.f.Level)
	case arity != variadic && len(v.Args) != arity:
		return fmt.Errorf("want %d operands", arity)
	case !wellTyped(v):
		return fmt.Errorf("wrong types %v", typesOf(v.Args))
	}
	for i, arg := range v.Args {
		at, before := b, index
		if v.Op == OpPhi {
			at, before = b.Preds[i], len(b.Preds[i].Values)
		}
		if !c.available(arg, at, before) {
			return fmt.Errorf("%s does not dominate it", arg)
		}
	}
	return nil
}

func (c *verifier) available(v *Value, b *Block, index int) bool {
	switch position, placed := c.position[v]; {
	case v.Op == OpArg:
		return slices.Contains(c.f.Params, v)
	case v.Op.Has(Floating):
		return v == c.f.Import(v)
	case v.Block == b:
		return placed && position < index
	default:
		return placed && c.dom.Dominates(v.Block, b)
	}
}

func typesOf(values []*Value) []Type {
	types := make([]Type, len(values))
	for i, v := range values {
		types[i] = v.Type
	}
	return types
}

func haveTypes(values []*Value, types ...Type) bool { return slices.Equal(typesOf(values), types) }

func allHaveType(values []*Value, t Type) bool {
	return !slices.ContainsFunc(values, func(v *Value) bool { return v.Type != t })
}

func wellTyped(v *Value) bool {
	switch v.Op {
	case OpPhi:
		return allHaveType(v.Args, v.Type)
	case OpExtract:
		results := v.Args[0].Results()
		return v.Args[0].Block == v.Block && int(v.Int) < len(results) && results[v.Int] == v.Type
	case OpCall:
		return haveTypes(v.Args, typesOf(v.Aux.(*Func).Params)...)
	case OpLoad, OpStore, OpAtomic:
		return accessWellTyped(v)
	case OpRegroup, OpWait:
		return allHaveType(v.Args, I32.Vector(v.Args[0].Type.Lanes()))
	case OpGather, OpScatter, OpGroupAtomic:
		return haveTypes(v.Args[:2], I64, I32)
	case OpProduct:
		return productWellTyped(v)
	}
	if v.Op.Has(Arithmetic) {
		return arithmeticWellTyped(v)
	}
	return lanesWellTyped(v)
}

func lanesWellTyped(v *Value) bool {
	t, half := v.Type, v.Type.Vector(v.Type.Lanes()/2)
	switch v.Op {
	case OpHostLoad, OpHostLoadRepeated:
		return haveTypes(v.Args, I64) && t.Scalar() == v.Aux.(Elem).Type()
	case OpHostLoadMasked:
		return haveTypes(v.Args, I64, Pred.Vector(t.Lanes())) && t.Scalar() == v.Aux.(Elem).Type()
	case OpHostStore:
		return haveTypes(v.Args, I64, v.Aux.(Elem).Type().Vector(v.Args[1].Type.Lanes())) || v.Aux == ElemI32 && haveTypes(v.Args, I64, Pred)
	case OpHostStoreMasked:
		lanes := v.Args[1].Type.Lanes()
		return haveTypes(v.Args, I64, v.Aux.(Elem).Type().Vector(lanes), Pred.Vector(lanes))
	case OpHostScatter:
		lanes := v.Args[1].Type.Lanes()
		return haveTypes(v.Args, I64, v.Aux.(Elem).Type().Vector(lanes), Pred.Vector(lanes), I32.Vector(lanes), I32)
	case OpHostAtomic:
		return t.IsInt() && v.Args[0].Type == I64 && allHaveType(v.Args[1:], t)
	case OpPrefetch:
		return haveTypes(v.Args, I64)
	case OpSplat:
		return t.IsVector() && haveTypes(v.Args, t.Scalar())
	case OpPack:
		return len(v.Args) == t.Lanes() && allHaveType(v.Args, t.Scalar())
	case OpLane:
		return v.Args[0].Type.Scalar() == t && int(v.Int) < v.Args[0].Type.Lanes()
	case OpHalf:
		return haveTypes(v.Args, t.Vector(2*t.Lanes()))
	case OpConcat:
		return haveTypes(v.Args, half, half)
	case OpPermute:
		return haveTypes(v.Args, t, I32.Vector(t.Lanes()))
	case OpPermuteTwo:
		return haveTypes(v.Args, t, t, I32.Vector(t.Lanes()))
	case OpShuffleVector:
		return haveTypes(v.Args, t, t) && len(v.Aux.(*Pattern).Lanes) == t.Lanes()
	case OpMaskBits:
		return t == I32 && v.Args[0].Type.IsVector() && v.Args[0].Type.Scalar() == Pred
	case OpBitsMask:
		return t.IsVector() && t.Scalar() == Pred && haveTypes(v.Args, I32)
	case OpLowBits, OpFirstBit:
		return t == I32 && allHaveType(v.Args, I32)
	}
	return true
}

func accessWellTyped(v *Value) bool {
	access := v.Access()
	switch {
	case (v.Address().Type == I32) != access.Space.IsWindowed():
		return false
	case v.Op == OpLoad:
		return len(v.Args) == 1 || haveTypes(v.Args, Ptr, Pred)
	}
	return allHaveType(v.Args[1:], access.Elem.Type()) && (v.Op != OpStore || len(v.Args) == 1+access.Count)
}

func arithmeticWellTyped(v *Value) bool {
	t, first := v.Type, v.Args[0].Type
	switch {
	case MeaningOf(v.Op, t.Scalar(), first.Scalar(), v.Rounding()) == nil:
		return false
	case v.Op == OpSelect:
		return (first == Pred || first == Pred.Vector(t.Lanes())) && allHaveType(v.Args[1:], t)
	case v.Op.Has(Shifts):
		return t.IsInt() && first == t && (v.Args[1].Type == I32 || t.IsVector() && v.Args[1].Type == t)
	case v.Op.Has(Converts):
		return first.Lanes() == t.Lanes() && slices.Contains(Conversions(v.Op), [2]Type{first.Scalar(), t.Scalar()})
	case v.Op.Has(Compares):
		return t == Pred.Vector(first.Lanes()) && allHaveType(v.Args, first) && takes(v.Op, first)
	}
	return allHaveType(v.Args, t) && takes(v.Op, t)
}

func takes(op Op, t Type) bool { return slices.Contains(OperandTypes(op), t.Scalar()) }

// OperandTypes returns the scalar types on which op works, for arithmetic that is not a conversion.
func OperandTypes(op Op) []Type {
	switch {
	case op == OpSelect:
		return []Type{Pred, I32, I64, F32, F64}
	case op >= OpAnd && op <= OpNot:
		return []Type{Pred, I32, I64}
	case op >= OpDotS && op <= OpDotUS:
		return []Type{I32}
	case op == OpFlush:
		return []Type{F32}
	case op >= OpFAdd:
		return []Type{F32, F64}
	}
	return []Type{I32, I64}
}

// Conversions returns the pairs of operand and result type that the conversion op takes.
func Conversions(op Op) [][2]Type { return conversions[op] }

var conversions = map[Op][][2]Type{
	OpSExt:     {{I32, I64}},
	OpZExt:     {{I32, I64}},
	OpTrunc:    {{I64, I32}},
	OpBitcast:  {{I32, F32}, {F32, I32}, {I64, F64}, {F64, I64}},
	OpFExt:     {{F32, F64}},
	OpFTrunc:   {{F64, F32}},
	OpSToF:     {{I32, F32}, {I32, F64}, {I64, F32}, {I64, F64}},
	OpUToF:     {{I32, F32}, {I32, F64}, {I64, F32}, {I64, F64}},
	OpFToS:     {{F32, I32}, {F32, I64}, {F64, I32}, {F64, I64}},
	OpFToU:     {{F32, I32}, {F32, I64}, {F64, I32}, {F64, I64}},
	OpFromHalf: {{I32, F32}},
	OpToHalf:   {{F32, I32}},
}
