package sanitize

// This file takes shadows through phis, and into and out of the calls that remain.

import (
	"cmp"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// shadowTypes returns those of the origin, the mask and the provenance that go with a value of type t, in that order.
func shadowTypes(t ssa.Type) []ssa.Type {
	if t.IsInt() {
		return []ssa.Type{ssa.I32, t, ssa.I32}
	}
	return []ssa.Type{ssa.I32}
}

// widenSignature adds the shadows of f's parameters and results after them.
func widenSignature(f *ssa.Func) {
	for _, param := range f.Params {
		for _, t := range shadowTypes(param.Type) {
			f.NewParam(t, "")
		}
	}
	f.Results = slices.Clip(f.Results) // clones share them
	for _, t := range f.Results {
		f.Results = append(f.Results, shadowTypes(t)...)
	}
}

// withShadows returns values, followed by their shadows.
func (f *function) withShadows(values []*ssa.Value) []*ssa.Value {
	all := slices.Clone(values)
	for _, v := range values {
		if all = append(all, f.origin(v)); v.Type.IsInt() {
			all = append(all, f.mask(v), f.provenance(v))
		}
	}
	return all
}

// receive undoes withShadows.
func (f *function) receive(values, shadows []*ssa.Value, take func(*ssa.Value, shadow)) {
	for _, v := range values {
		its := shadow{unset: unset{origin: shadows[0]}}
		if v.Type.IsInt() {
			its.mask, its.provenance = shadows[1], shadows[2]
		}
		take(v, its)
		shadows = shadows[len(shadowTypes(v.Type)):]
	}
}

func (f *function) call(v *ssa.Value) {
	callee := v.Aux.(*ssa.Func)
	v.Args, f.callees = f.withShadows(v.Args), append(f.callees, callee)
	results, own := f.Extracts(f.Block.Append(v)), f.summaries[callee].results
	f.receive(results[:own], results[own:], func(_ *ssa.Value, its shadow) { f.parts[v] = append(f.parts[v], its) })
}

func (f *function) startPhi(v *ssa.Value) {
	f.Block.Append(v)
	var its shadow
	phi := func(t ssa.Type) *ssa.Value { return f.Emit(ssa.OpPhi, t, 0, nil) }
	if f.mayBeUnset[v.ID] {
		if its.origin = phi(ssa.I32); v.Type.IsInt() {
			its.mask = phi(v.Type)
		}
	}
	if f.mayPoint[v.ID] && v.Type.IsInt() {
		its.provenance = phi(ssa.I32)
	}
	f.shadows[v] = its
}

func (f *function) completePhi(v *ssa.Value) {
	its := f.shadows[v]
	for i, arg := range v.Args {
		f.Block, f.Pos = v.Block.Preds[i], v.Pos
		for _, part := range []struct {
			phi *ssa.Value
			of  func(*ssa.Value) *ssa.Value
		}{{its.origin, f.origin}, {its.mask, f.mask}, {its.provenance, f.provenance}} {
			if part.phi != nil {
				part.phi.Args = append(part.phi.Args, part.of(arg))
			}
		}
	}
}

func (f *function) origin(v *ssa.Value) *ssa.Value { return cmp.Or(f.shadows[v].origin, f.word(0)) }

func (f *function) provenance(v *ssa.Value) *ssa.Value {
	return cmp.Or(f.shadows[v].provenance, f.word(0))
}
