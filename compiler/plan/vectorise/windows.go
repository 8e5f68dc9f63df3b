package vectorise

import (
	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// fillWindow points the window at a frame offset to the buffer that holds an address, if one does.
var fillWindow = &ssa.Intrinsic{Method: "FillWindow"}

func (z *vectoriser) windowOffset(window int) int64 {
	return int64(z.frame.windows + (window-z.Windows.First)*windowSize)
}

func (z *vectoriser) isFixed(window int) bool { return z.Windows.Guesses[window-z.Windows.First].Fixed }

// window returns the device address, the size and the host address of a window's buffer.
func (z *vectoriser) window(number int) (start, extent, host *ssa.Value) {
	word := func(i int64) *ssa.Value {
		offset := z.windowOffset(number) + i*wordSize
		if z.isFixed(number) {
			return z.Func.Floating(ssa.OpSetting, ssa.I64, offset, nil)
		}
		return z.Load(ssa.I64, ssa.ElemI64, z.Frame(), offset)
	}
	return word(0), word(1), word(2)
}

// fillWindows returns a function that empties the windows of the last launch, and saves a miss for each whose origin is known.
func (z *vectoriser) fillWindows(name string) *ssa.Func {
	b := ssa.NewBuilder(ssa.BlockLevel.NewFunc(name))
	for i, origin := range z.Windows.Guesses {
		offset := z.windowOffset(z.Windows.First + i)
		b.Emit(ssa.OpFrameStore, ssa.Void, offset+wordSize, nil, b.Int(ssa.I32, 0), b.Int(ssa.I64, 0))
		if !analysis.IsLaunchPointer(origin.Pointer) {
			continue
		}
		address := b.Block.Append(b.Func.NewLike(origin.Pointer))
		if address.Type == ssa.I32 {
			address = b.Convert(ssa.OpZExt, ssa.I64, address)
		}
		b.Intrinsic(fillWindow, address, b.Int(ssa.I32, offset), b.Bool(origin.Write))
	}
	b.Return()
	return b.Func
}
