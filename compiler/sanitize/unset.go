package sanitize

// This file follows bits that were never written through arithmetic, by the rules of MemorySanitizer.
// A value may hold them freely. Only a use that makes them matter is reported.

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/runtime/sanitizer/site"
)

// unset says which bits of a value come from memory that was never written.
type unset struct {
	origin *ssa.Value // the site that loaded them, or 0 if there are none; nil if there cannot be
	mask   *ssa.Value // for an integer; nil means all of its bits or none
}

func (m *module) bringsUnset(v *ssa.Value) bool {
	if access := v.Access(); access != nil {
		return m.mayHoldUnset(access.Space)
	}
	return v.Op == ssa.OpShuffle
}

func (m *module) mayHoldUnset(space ssa.Space) bool {
	return space < ssa.Constant && (space != ssa.Global || m.hasHeap)
}

// use reports any of values that is unset, when the kernel runs.
func (f *function) use(kind site.Kind, values ...*ssa.Value) {
	if origin := f.anyOrigin(values...); origin != nil {
		f.Check("Use", nil, f.site(site.Site{Kind: kind}), origin)
	}
}

// anyOrigin returns the origin of one of values that is unset, or nil if none can be.
func (f *function) anyOrigin(values ...*ssa.Value) (origin *ssa.Value) {
	for _, v := range values {
		if its := f.shadows[v].origin; origin == nil {
			origin = its
		} else if its != nil && its != origin {
			origin = f.Op(ssa.OpMaxU, origin, its)
		}
	}
	return origin
}

func (f *function) isNonzero(x *ssa.Value) *ssa.Value { return f.OpImm(ssa.OpNe, x, 0) }

// onlyIf returns the integer x, or 0 unless the condition holds.
func (f *function) onlyIf(condition, x *ssa.Value) *ssa.Value {
	return f.Op(ssa.OpSelect, condition, x, f.Int(x.Type, 0))
}

// mask returns the unset bits of v, as a predicate or as an integer of its size.
func (f *function) mask(v *ssa.Value) *ssa.Value {
	t := v.Type
	if t.IsFloat() {
		t = t - ssa.F32 + ssa.I32
	}
	switch its := f.shadows[v]; {
	case its.mask != nil:
		return its.mask
	case its.origin == nil:
		return f.Int(t, 0)
	case t == ssa.Pred:
		return f.isNonzero(its.origin)
	default:
		return f.onlyIf(f.isNonzero(its.origin), f.Int(t, -1))
	}
}

// masked returns the state of a value whose unset bits, if it has any, are of the given origin.
func (f *function) masked(origin, mask *ssa.Value) unset {
	if mask.Type == ssa.Pred {
		return unset{origin: f.onlyIf(mask, origin)}
	}
	return unset{f.onlyIf(f.isNonzero(mask), origin), mask}
}

// propagate returns the state of the result of some arithmetic.
func (f *function) propagate(v *ssa.Value) unset {
	origin := f.anyOrigin(v.Args...)
	if origin == nil {
		return unset{}
	}
	a, b := v.Args[0], v.Args[len(v.Args)-1]
	or := func(x, y *ssa.Value) *ssa.Value { return f.Op(ssa.OpOr, x, y) }
	// matters returns the bits in which x lets the other operand of an And or an Or through.
	matters := func(x *ssa.Value) *ssa.Value {
		if v.Op == ssa.OpOr {
			return or(f.Op(ssa.OpNot, x), f.mask(x))
		}
		return or(x, f.mask(x))
	}
	switch v.Op {
	case ssa.OpAnd, ssa.OpOr:
		return f.masked(origin, or(f.Op(ssa.OpAnd, f.mask(a), matters(b)), f.Op(ssa.OpAnd, f.mask(b), matters(a))))
	case ssa.OpXor, ssa.OpNot:
		return f.masked(origin, or(f.mask(a), f.mask(b)))
	case ssa.OpAdd, ssa.OpSub, ssa.OpMul:
		mask := or(f.mask(a), f.mask(b))
		if v.Op == ssa.OpMul {
			mask = f.onlyIf(f.Op(ssa.OpAnd, f.isNonzero(matters(a)), f.isNonzero(matters(b))), mask)
		}
		return f.masked(origin, or(mask, f.Op(ssa.OpSub, f.Int(v.Type, 0), mask))) // carries go only upward
	case ssa.OpShl, ssa.OpShrS, ssa.OpShrU:
		return f.masked(origin, f.Op(ssa.OpSelect, f.isNonzero(f.origin(b)), f.Int(v.Type, -1), f.Op(v.Op, f.mask(a), b)))
	case ssa.OpSExt, ssa.OpZExt, ssa.OpTrunc:
		return f.masked(origin, f.Convert(v.Op, v.Type, f.mask(a)))
	case ssa.OpDotS, ssa.OpDotU, ssa.OpDotUS: // a byte that is known to be zero hides its partner
		y := v.Args[1]
		unsettled := f.Op(ssa.OpAnd, f.nonzeroBytes(or(f.mask(a), f.mask(y))), f.Op(ssa.OpAnd, f.nonzeroBytes(matters(a)), f.nonzeroBytes(matters(y))))
		return f.masked(origin, f.isNonzero(or(unsettled, f.mask(b))))
	case ssa.OpFromHalf:
		return unset{origin: f.masked(origin, f.OpImm(ssa.OpAnd, f.mask(a), halfBits)).origin}
	case ssa.OpToHalf:
		return unset{origin, f.onlyIf(f.isNonzero(origin), f.word(halfBits))}
	case ssa.OpEq, ssa.OpNe: // one bit that is known to differ settles it
		differing := f.Op(ssa.OpAnd, f.Op(ssa.OpXor, a, b), f.Op(ssa.OpNot, or(f.mask(a), f.mask(b))))
		return f.masked(origin, f.OpImm(ssa.OpEq, differing, 0))
	case ssa.OpSelect:
		return f.selected(v)
	case ssa.OpFMA:
		return f.accumulated(v)
	}
	return unset{origin: origin}
}

// nonzeroBytes returns the top bit of each byte of x that is not zero.
func (f *function) nonzeroBytes(x *ssa.Value) *ssa.Value {
	const lowBits = ssa.ByteSigns ^ 0xffffffff
	return f.OpImm(ssa.OpAnd, f.Op(ssa.OpOr, f.OpImm(ssa.OpAdd, f.OpImm(ssa.OpAnd, x, lowBits), lowBits), x), ssa.ByteSigns)
}

// accumulated returns the state of a sum of products. It gathers the origins of the left factors apart from those of the right,
// since the sums of a tile share their rows and columns: n×n of them then cost 2n maxima for each term, and not 2n².
func (f *function) accumulated(v *ssa.Value) unset {
	gathered, continues := f.sums[v.Args[2]]
	if !continues || v.Args[2].Block != v.Block {
		gathered = [...]*ssa.Value{f.word(0), f.word(0), f.origin(v.Args[2])}
	}
	for i, factor := range v.Args[:2] {
		gathered[i] = f.Op(ssa.OpMaxU, gathered[i], f.origin(factor))
	}
	f.sums[v] = gathered
	return unset{origin: f.Op(ssa.OpMaxU, f.Op(ssa.OpMaxU, gathered[0], gathered[1]), gathered[2])}
}

const halfBits = 1<<16 - 1

// selected returns the state of the operand that a select takes, unless the choice itself is unset.
func (f *function) selected(v *ssa.Value) unset {
	condition, then, otherwise := v.Args[0], v.Args[1], v.Args[2]
	taken := unset{origin: f.Op(ssa.OpSelect, condition, f.origin(then), f.origin(otherwise))}
	if slices.ContainsFunc(v.Args, func(arg *ssa.Value) bool { return f.shadows[arg].mask != nil }) {
		taken.mask = f.Op(ssa.OpSelect, condition, f.mask(then), f.mask(otherwise))
	}
	choice := f.shadows[condition].origin
	if choice == nil {
		return taken
	}
	origin := f.Op(ssa.OpMaxU, choice, taken.origin)
	if !v.Type.IsInt() {
		return unset{origin: origin}
	}
	either := f.Op(ssa.OpOr, f.mask(then), f.mask(otherwise))
	differing := f.Op(ssa.OpOr, f.Op(ssa.OpXor, then, otherwise), either)
	return f.masked(origin, f.Op(ssa.OpSelect, f.isNonzero(choice), differing, f.Op(ssa.OpSelect, condition, f.mask(then), f.mask(otherwise))))
}
