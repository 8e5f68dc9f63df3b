// Package settings moves out of a lanes function the scalars that are fixed for a launch or a block. Go computes
// them once, in the version's Setup and Begin, and the assembly reads them from the frame as it would constants.
//
//	a = param [0]; b = add a, 16; x = hostload b    =>    setup: framestore [64] a+16
//	                                                      lanes: x = hostload setting64
package settings

import (
	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/plan/group"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Size is the bytes of one setting.
const Size = 8

// Hoist adds to the plan's Setup and Begin, which must be one block each. It may use the frame from start to end,
// which has room for at least each special register, parameter and symbol.
func Hoist(plan *ssa.LanesPlan, start, end int) {
	setup, begin := ssa.NewBuilder(plan.Setup), ssa.NewBuilder(plan.Begin)
	h := hoister{f: plan.Func, setup: setup, clone: ssa.NewCloner(plan.Setup), next: start, settings: map[key]*ssa.Value{}}
	h.findFixed((end - start) / Size)
	for _, b := range h.f.Blocks {
		b.EachUse(func(operand **ssa.Value, _ *ssa.Block) {
			switch v := *operand; {
			case h.fixed[v] && v.Type == ssa.Pred: // it stays too, to be fused with its branch
			case h.fixed[v]:
				*operand = h.setting(setup, v, func() *ssa.Value { return h.clone.Values[v] })
			case v.Op == ssa.OpSpecial:
				*operand = h.setting(begin, v, func() *ssa.Value { return begin.Special(ssa.Special(v.Int)) })
			}
		})
	}
	for _, f := range []*ssa.Func{plan.Func, plan.Setup, plan.Begin} {
		f.Tidy()
	}
}

type hoister struct {
	f        *ssa.Func
	setup    *ssa.Builder
	clone    *ssa.Cloner
	fixed    map[*ssa.Value]bool
	settings map[key]*ssa.Value
	next     int // the offset of the next setting
}

// key makes all reads of one special, parameter or symbol share a setting.
type key struct {
	value *ssa.Value
	op    ssa.Op
	index int64
	aux   ssa.Aux
}

// findFixed moves what Setup can compute there, as far as there is room for settings.
func (h *hoister) findFixed(room int) {
	const spareForSpecials = 32
	room -= spareForSpecials
	for v := range h.f.Values {
		if analysis.IsLaunchPointer(v) {
			room--
		}
	}
	h.fixed = map[*ssa.Value]bool{}
	for v := range h.f.Values {
		leaf := group.IsLaunchLeaf(v)
		if !leaf && (room <= 0 || !h.canHoist(v)) {
			continue
		}
		if !leaf {
			room--
		}
		h.fixed[v] = true
		for _, arg := range v.Args {
			if arg.Op == ssa.OpSetting && h.clone.Values[arg] == nil {
				h.clone.Values[arg] = h.setup.Emit(ssa.OpFrameLoad, arg.Type, arg.Int, nil, h.setup.Int(ssa.I32, 0))
			}
		}
		h.clone.Values[v] = h.setup.Block.Append(h.setup.Func.NewLike(v, h.clone.All(v.Args)...))
	}
	h.dropOperands()
}

// dropOperands leaves only the operands that the lanes function still needs, so that no others become settings.
func (h *hoister) dropOperands() {
	for v := range h.fixed {
		if v.Type != ssa.Pred {
			v.Args = nil
		}
	}
	h.f.Tidy()
}

// canHoist reports whether v is scalar arithmetic on what is fixed.
func (h *hoister) canHoist(v *ssa.Value) bool {
	if !v.Op.Has(ssa.Arithmetic) || v.Type.IsVector() {
		return false
	}
	for _, arg := range v.Args {
		if !h.fixed[arg] && arg.Op != ssa.OpConst && arg.Op != ssa.OpSetting {
			return false
		}
	}
	return true
}

func (h *hoister) setting(filler *ssa.Builder, v *ssa.Value, compute func() *ssa.Value) *ssa.Value {
	id := key{value: v}
	if !v.Op.Has(ssa.Arithmetic) {
		id = key{op: v.Op, index: v.Int, aux: v.Aux}
	}
	if h.settings[id] == nil {
		filler.Emit(ssa.OpFrameStore, ssa.Void, int64(h.next), nil, filler.Int(ssa.I32, 0), compute())
		h.settings[id] = h.f.Floating(ssa.OpSetting, v.Type, int64(h.next), nil)
		h.next += Size
	}
	return h.settings[id]
}
