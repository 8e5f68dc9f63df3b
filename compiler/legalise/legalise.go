// Package legalise rewrites the arithmetic that a target has no instruction for in terms of arithmetic that it has.
// The target lists what it lacks in a table of [Rule], and names an [Expansion] for each: one of this package's, or its own.
// With the rule that scalar minima expand by [MinMaxBySelect]:
//
//	v3 = min.s v1, v2    =>    v4 = lt.s v1, v2
//	                           v3 = select v4, v1, v2
//
// An expansion may leave an operation with the narrower meaning that the machine gives it.
// So nothing may fold the function afterwards.
package legalise

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/opt"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Forms is a set of the forms that an operation takes. It is long if its result or its first operand holds I64.
type Forms uint8

// The forms.
const (
	Scalar Forms = 1 << iota
	LongScalar
	Vector
	LongVector

	Scalars = Scalar | LongScalar
	Vectors = Vector | LongVector
)

func formOf(v *ssa.Value) Forms {
	form := Scalar
	if v.Type.IsVector() {
		form = Vector
	}
	if v.Type.Scalar() == ssa.I64 || v.Args[0].Type.Scalar() == ssa.I64 {
		form <<= 1
	}
	return form
}

// An Expansion builds an equal of v. It returns nil if the machine's instruction will do for these operands.
// If v is right whether or not the CPU flushes subnormals, its expansion must be too.
type Expansion func(b Builder, v *ssa.Value) *ssa.Value

// A Rule says that a target lacks some operations in some forms. The first rule that matches applies.
type Rule struct {
	Ops    []ssa.Op
	Forms  Forms
	Expand Expansion // if nil, the target has them after all, whatever later rules say
}

// Run applies the rules to a lanes function.
func Run(f *ssa.Func, rules []Rule) {
	f.Tidy()
	repeats := f.Holds(func(v *ssa.Value) bool { return slices.Contains(Divisions, v.Op) })
	facts := analysis.NewFacts(f)
	ssa.Expand(f, func(b *ssa.Builder, v *ssa.Value) {
		for i, arg := range v.Args {
			v.Args[i] = arg.Source()
		}
		fact := facts.Learn(v)
		if w := (Builder{b, rules, facts}).place(v); w != v {
			facts.Set(w, fact)
			repeats = repeats || slices.Contains(Dots, v.Op)
			v.ReplaceWith(w)
		}
	})
	if repeats { // A quotient and its remainder share most of their work, and so do the trips of a loop, and products with a common factor.
		opt.CSE(f)
		opt.LICM(f)
		opt.CSE(f)
	}
}

// Builder builds an expansion. The methods of [ssa.Builder] append the machine's operations as they are.
// Legal and LegalConvert append operations with their full meaning, which are expanded in turn.
type Builder struct {
	*ssa.Builder
	rules []Rule
	facts *analysis.Facts
}

// place appends v or its expansion, and returns the result.
func (b Builder) place(v *ssa.Value) *ssa.Value {
	if expanded := b.expand(v); expanded != nil {
		return expanded
	}
	v.Pos = b.Pos
	return b.Block.Append(v)
}

// slightExpansion is the most operations that are not worth a remark.
const slightExpansion = 4

func (b Builder) expand(v *ssa.Value) *ssa.Value {
	if !v.Op.Has(ssa.Arithmetic) {
		return nil
	}
	if bits, ok := v.Args[0].Const(); ok && (v.Op == ssa.OpSExt || v.Op == ssa.OpZExt) {
		return b.Func.Const(v.Type, ssa.Eval(v.Op, ssa.I64, ssa.I32, ssa.Nearest, bits))
	}
	form := formOf(v)
	i := slices.IndexFunc(b.rules, func(r Rule) bool { return r.Forms&form != 0 && slices.Contains(r.Ops, v.Op) })
	if i < 0 || b.rules[i].Expand == nil {
		return nil
	}
	before := len(b.Block.Values)
	expanded := b.rules[i].Expand(b, v)
	if !v.KeepsSubnormals() {
		ssa.MarkIndifferent(b.Block.Values[before:])
	}
	if v.Type.IsVector() && len(b.Block.Values)-before > slightExpansion {
		b.Remark(ssa.Emulated)
	}
	return expanded
}

// Legal appends a binary operation, or its expansion.
func (b Builder) Legal(op ssa.Op, x, y *ssa.Value) *ssa.Value {
	t := x.Type
	if op.Has(ssa.Compares) {
		t = ssa.Pred.Vector(t.Lanes())
	}
	return b.place(b.Func.NewValue(op, t, x, y))
}

// LegalConvert appends a conversion to t, or its expansion.
func (b Builder) LegalConvert(op ssa.Op, t ssa.Type, x *ssa.Value) *ssa.Value {
	return b.place(b.Func.NewValue(op, t, x))
}

// Select appends cond ? then : otherwise.
func (b Builder) Select(cond, then, otherwise *ssa.Value) *ssa.Value {
	return b.Op(ssa.OpSelect, cond, then, otherwise)
}

// BitsIf returns bits in the lanes where cond holds, and 0 in the others.
func (b Builder) BitsIf(cond *ssa.Value, t ssa.Type, bits int64) *ssa.Value {
	return b.Select(cond, b.Int(t, bits), b.Int(t, 0))
}

// Scalarise does a vector operation one lane at a time.
func Scalarise(b Builder, v *ssa.Value) *ssa.Value {
	b.Remark(ssa.ByLane)
	lanes := make([]*ssa.Value, v.Type.Lanes())
	for i := range lanes {
		scalar := b.Func.NewLike(v)
		scalar.Type = v.Type.Scalar()
		for _, arg := range v.Args {
			scalar.Args = append(scalar.Args, b.lane(arg, i))
		}
		lanes[i] = b.place(scalar)
	}
	return b.Emit(ssa.OpPack, v.Type, 0, nil, lanes...)
}

func (b Builder) lane(v *ssa.Value, i int) *ssa.Value {
	if bits, ok := v.Const(); ok {
		return b.Func.Const(v.Type.Scalar(), bits)
	}
	return b.Emit(ssa.OpLane, v.Type.Scalar(), int64(i), nil, v)
}
