package widen

import (
	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// fillWindow points the window at a frame offset to the buffer that holds an address, if one does.
var fillWindow = &ssa.Intrinsic{Method: "FillWindow"}

// hoistSettings moves the scalars that are fixed for a launch into Setup, and the block's
// coordinates into Begin. The assembly reads them from the frame, like constants.
func (w *widener) hoistSettings() {
	setup, begin := ssa.NewBuilder(ssa.BlockLevel.NewFunc("setup")), ssa.NewBuilder(ssa.BlockLevel.NewFunc("begin"))
	h := hoister{widener: w, setup: setup, clone: ssa.NewCloner(setup.Func), next: w.frame.settings, settings: map[settingKey]*ssa.Value{}}
	w.prefillWindows(setup)
	h.findFixed()
	for _, b := range w.Func.Blocks {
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
	w.Func.Tidy()
	for _, b := range []*ssa.Builder{setup, begin} {
		b.Return()
		b.Finish()
	}
	w.plan.Setup, w.plan.Begin = setup.Func, begin.Func
}

type hoister struct {
	*widener
	setup    *ssa.Builder
	clone    *ssa.Cloner
	fixed    map[*ssa.Value]bool
	settings map[settingKey]*ssa.Value
	next     int // the offset of the next setting
}

// settingKey makes all reads of one special, parameter or symbol share a setting.
type settingKey struct {
	value *ssa.Value
	op    ssa.Op
	index int64
	aux   ssa.Aux
}

// findFixed moves what Setup can compute there, as far as there is room for settings.
func (h *hoister) findFixed() {
	const spareForSpecials = 32
	room := (h.frame.settingsEnd-h.frame.settings)/wordSize - spareForSpecials
	for v := range h.Func.Values {
		if analysis.IsLaunchPointer(v) {
			room--
		}
	}
	h.fixed = map[*ssa.Value]bool{}
	for v := range h.Func.Values {
		leaf := isLaunchLeaf(v)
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
	h.Func.Tidy()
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
	key := settingKey{value: v}
	if !v.Op.Has(ssa.Arithmetic) {
		key = settingKey{op: v.Op, index: v.Int, aux: v.Aux}
	}
	if h.settings[key] == nil {
		filler.Emit(ssa.OpFrameStore, ssa.Void, int64(h.next), nil, filler.Int(ssa.I32, 0), compute())
		h.settings[key] = h.Func.Floating(ssa.OpSetting, v.Type, int64(h.next), nil)
		h.next += wordSize
	}
	return h.settings[key]
}

// prefillWindows empties the windows of the last launch, and saves a miss for each whose origin is known.
func (w *widener) prefillWindows(setup *ssa.Builder) {
	for i, origin := range w.Windows.Origins {
		offset := w.windowOffset(w.Windows.First + i)
		setup.Emit(ssa.OpFrameStore, ssa.Void, offset+wordSize, nil, setup.Int(ssa.I32, 0), setup.Int(ssa.I64, 0))
		if !analysis.IsLaunchPointer(origin.Pointer) {
			continue
		}
		address := setup.Block.Append(setup.Func.NewLike(origin.Pointer))
		if address.Type == ssa.I32 {
			address = setup.Convert(ssa.OpZExt, ssa.I64, address)
		}
		setup.Intrinsic(fillWindow, address, setup.Int(ssa.I32, offset), setup.Int(ssa.Pred, bit(origin.Write)))
	}
}

func bit(set bool) int64 {
	if set {
		return 1
	}
	return 0
}
