package retile

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// form is how an integer depends on the way that an axis is cut. Below, k is any value that does not.
type form uint8

const (
	invariant form = iota // k
	thread                // tid + k
	start                 // ctaid*ntid + k
	block                 // ctaid + k*nctaid
	blocks                // k*nctaid
	width                 // ntid
	widths                // k*ntid
)

// operands is two forms, the lesser first.
type operands [2]form

// These give the forms of results. They are identities in any ring, so they hold if the arithmetic wraps.
var (
	sums = map[operands]form{
		{invariant, thread}: thread, {invariant, start}: start, {thread, start}: invariant,
		{block, blocks}: block, {blocks, blocks}: blocks,
	}
	products = map[operands]form{
		{block, width}: start, {blocks, width}: invariant, {blocks, widths}: invariant,
		{invariant, blocks}: blocks, {invariant, width}: widths, {invariant, widths}: widths,
	}
)

// dependsOnPositionAlone reports whether all that f does would be the same if the axis were cut in any other way.
func dependsOnPositionAlone(f *ssa.Func, axis ssa.Axis) bool {
	seeds := map[ssa.Special]form{axis.Of(ssa.TidX): thread, axis.Of(ssa.CtaidX): block, axis.Of(ssa.NtidX): width, axis.Of(ssa.NctaidX): blocks}
	forms := map[*ssa.Value]form{}
	for v := range f.Values {
		switch {
		case v.Op == ssa.OpSpecial:
			forms[v] = seeds[ssa.Special(v.Int)]
		case v.Op == ssa.OpPhi:
			for _, arg := range v.Args {
				forms[v] = max(forms[v], forms[arg])
			}
		case slices.ContainsFunc(v.Args, func(arg *ssa.Value) bool { return forms[arg] != invariant }):
			result, ok := formOf(v, forms)
			if !ok {
				return false
			}
			forms[v] = result
		}
	}
	// What comes round a loop is known only now.
	return !f.Holds(func(v *ssa.Value) bool {
		return v.Op == ssa.OpPhi && slices.ContainsFunc(v.Args, func(arg *ssa.Value) bool { return forms[arg] != forms[v] })
	})
}

// formOf returns the form of v, some of whose operands are not invariant, if it has one.
func formOf(v *ssa.Value, forms map[*ssa.Value]form) (result form, ok bool) {
	x, y := forms[v.Args[0]], forms[v.Args[len(v.Args)-1]]
	switch pair := (operands{min(x, y), max(x, y)}); {
	case extendsSpecial(v):
		return x, true
	case v.Op == ssa.OpAdd, v.Op == ssa.OpSub && y == invariant:
		result, ok = sums[pair]
	case v.Op == ssa.OpMul, v.Op == ssa.OpShl && y == invariant:
		result, ok = products[pair]
	}
	return result, ok
}
