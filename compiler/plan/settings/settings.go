// Package settings moves out of a lanes function the scalars that are fixed for a launch or a block. The runtime provides
// the commonest, the version's Setup computes the rest, and the assembly reads them from the frame as it would constants.
//
//	a = param [0]; b = add a, 16; x = hostload b    =>    setup: framestore [64] a+16
//	                                                      lanes: x = hostload setting64
package settings

import (
	"unsafe"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/opt"
	"github.com/ptxgo/ptxgo/compiler/plan/group"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/runtime/callout"
)

// Size is the bytes of one setting.
const Size = 8

// Hoist adds to the plan's Setup, which must be one block. It may use the frame from start to end,
// which has room for at least each special register, parameter and symbol.
func Hoist(plan *ssa.LanesPlan, start, end int) {
	h := hoister{f: plan.Func, setup: ssa.NewBuilder(plan.Setup), clone: ssa.NewCloner(plan.Setup), next: start, settings: map[key]*ssa.Value{}}
	h.findFixed((end - start) / Size)
	for _, b := range h.f.Blocks {
		b.EachUse(func(operand **ssa.Value, _ *ssa.Block) {
			v := *operand
			switch offset, isGiven := given(v); {
			case isGiven:
				*operand = h.f.Floating(ssa.OpSetting, v.Type, int64(plan.Given)+offset, nil)
			case h.fixed[v] && v.Type != ssa.Pred: // a Pred stays too, to be fused with its branch
				*operand = h.setting(v)
			}
		})
	}
	plan.Func.Tidy()
	plan.Setup.Tidy()
	opt.CSE(plan.Setup)
}

// given returns where v is in a callout.Given, if it is.
func given(v *ssa.Value) (offset int64, ok bool) {
	var record callout.Given
	switch special := ssa.Special(v.Int); {
	case v.Op == ssa.OpSpecial && special >= ssa.CtaidX && special <= ssa.NctaidZ:
		return int64(special-ssa.CtaidX) * int64(v.Type.Size()), true
	case v.Op == ssa.OpParam && v.Aux == ssa.ElemOf(v.Type):
		size := int64(v.Type.Size())
		return int64(unsafe.Offsetof(record.Params)) + v.Int, v.Int%size == 0 && v.Int+size <= int64(len(record.Params))
	}
	return 0, false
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

func (h *hoister) setting(v *ssa.Value) *ssa.Value {
	id := key{value: v}
	if !v.Op.Has(ssa.Arithmetic) {
		id = key{op: v.Op, index: v.Int, aux: v.Aux}
	}
	if h.settings[id] == nil {
		h.setup.Emit(ssa.OpFrameStore, ssa.Void, int64(h.next), nil, h.setup.Int(ssa.I32, 0), h.clone.Values[v])
		h.settings[id] = h.f.Floating(ssa.OpSetting, v.Type, int64(h.next), nil)
		h.next += Size
	}
	return h.settings[id]
}
