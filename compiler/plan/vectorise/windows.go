package vectorise

import (
	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/plan/group"
	"github.com/ptxgo/ptxgo/compiler/plan/settings"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// These point the window at a frame offset to the buffer that holds an address, if one does. The first empties it if not.
var openWindow, fillWindow = &ssa.Intrinsic{Method: "OpenWindow"}, &ssa.Intrinsic{Method: "FillWindow"}

var keepPartialSums = &ssa.Intrinsic{Method: "KeepPartialSums", Results: []ssa.Type{ssa.Pred}}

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

// startSetUp empties the windows of the last launch, and saves a miss for each whose origin is known.
func (z *vectoriser) startSetUp(name string) {
	b := ssa.NewBuilder(ssa.BlockLevel.NewFunc(name))
	z.plan.Setup, z.setUp = b.Func, setUp{b, map[expression]*ssa.Value{}, map[question]int64{}}
	b.Block.Kind = ssa.Return
	for i, origin := range z.Windows.Guesses {
		address := b.Int(ssa.I64, 0)
		if analysis.IsLaunchPointer(origin.Pointer) {
			address = z.setUp.sum([]group.Term{{Value: origin.Pointer, Scale: 1, Op: ssa.OpZExt}}, 0)
		}
		b.Intrinsic(openWindow, address, b.Int(ssa.I32, z.windowOffset(z.Windows.First+i)), b.Bool(origin.Write))
	}
	z.askForPartialSums(b)
}

// askForPartialSums lets the runtime point the windows of deferrable additions at memory that only this worker has.
func (z *vectoriser) askForPartialSums(b *ssa.Builder) {
	z.frame.isPartial = map[int]*ssa.Value{}
	number := func(n int) *ssa.Value { return b.Int(ssa.I32, int64(n)) }
	for i, guess := range z.Windows.Guesses {
		if guess.SumSize == 0 || !guess.Fixed {
			continue
		}
		kept := b.Intrinsic(keepPartialSums, number(z.frame.windows), number(len(z.Windows.Guesses)), number(i), number(guess.SumSize))[0]
		b.Emit(ssa.OpFrameStore, ssa.Void, int64(z.frame.Settings), nil, number(0), b.Op(ssa.OpSelect, kept, number(1), number(0)))
		z.frame.isPartial[z.Windows.First+i] = z.Func.Floating(ssa.OpSetting, ssa.I32, int64(z.frame.Settings), nil)
		z.frame.Settings += settings.Size
	}
}
