package vectorise

import (
	"slices"
	"unsafe"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/plan/settings"
	"github.com/ptxgo/ptxgo/compiler/plan/simd"
	"github.com/ptxgo/ptxgo/compiler/plan/tensor"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/runtime/callout"
)

// Frame holds the offsets of the parts of a worker's frame that later passes use.
type Frame struct {
	Scratch               int64 // operands of call outs, and vectors that are taken apart
	Settings, SettingsEnd int
}

// frame says where things are in a worker's frame, after the values that split saves.
type frame struct {
	Frame
	windows       int   // three words for each: its device address, its size and its host address
	records       int64 // of groups that have broken off
	products      tensor.Areas
	lastAddresses map[*ssa.Access]int64 // an array for each access that strides
	isPartial     map[int]*ssa.Value    // by window: the setting that is 1 if it holds a worker's partial sums
	local         *interleaving         // nil if local memory stays where the runtime keeps it

	roomForIndices int // how many more ranges of them may be taken from the settings
}

const (
	wordSize   = 8
	windowSize = 3 * wordSize

	// slack is how far an inactive lane may stray from a valid one and still be read, or be written
	// back unchanged. The runtime leaves that much around shared, local, constant and parameter memory.
	slack = 4096
)

func (z *vectoriser) layOutFrame() {
	const arraySize, spareArrays, spareSettings = ssa.WarpSize * wordSize, 16, 256
	const perCheck, maxSettings = 24, 4000 // what Setup may compute
	const perIndices = 6                   // which leaves as much again for others
	operands, pointers, count := 0, 0, spareSettings
	var products []*ssa.Value
	for _, phase := range z.version.Kernel.Leaves() {
		for v := range phase.Func.Values {
			if !v.IsAligned() {
				operands = max(operands, len(v.Args)+len(v.Results()))
			}
			switch {
			case v.Op == ssa.OpProduct:
				products = append(products, v)
			case analysis.IsLaunchPointer(v):
				pointers, count = pointers+1, count+1
			case (v.Op == ssa.OpLocate || v.Op == ssa.OpCheck) && count < maxSettings:
				count += perCheck
			}
		}
	}
	layout := z.version.Kernel.Frame
	z.frame.windows = layout.Reserve(len(z.Windows.Guesses) * windowSize)
	z.Scratch = int64(layout.Reserve((2*operands + spareArrays) * arraySize))
	z.frame.products = tensor.LayOut(products, layout.Reserve)
	z.layOutStrides(layout.Reserve)
	z.plan.Given, z.frame.roomForIndices = layout.Reserve(int(unsafe.Sizeof(callout.Given{}))), (count-spareSettings-pointers)/perIndices
	z.frame.Frame = Frame{Scratch: z.Scratch, Settings: layout.Reserve((count + z.Windows.Sums()) * settings.Size)}
	z.frame.SettingsEnd = layout.Size
	if slices.ContainsFunc(z.version.Kernel.Leaves(), z.takesRounds) {
		z.frame.records = int64(layout.Reserve(ssa.MaxBlockThreads * recordBytes))
	}
	if local, size := z.interleave(); local != nil {
		z.frame.local, local.offset = local, int64(layout.Reserve(size))
		z.plan.Locals, z.plan.LocalsPersist = int(local.offset), local.persists
	}
	z.plan.Frame = max(layout.Size, slack)
}

// frameElement returns the host address of an element of an array of t at the start of the frame.
func (z *vectoriser) frameElement(index *ssa.Value, t ssa.Type) *ssa.Value {
	return z.Advance(z.Frame(), index, int64(t.Size()))
}

func (z *vectoriser) denseOffsets(size int64) []int64 {
	offsets := make([]int64, z.Lanes)
	for lane := range offsets {
		offsets[lane] = int64(lane) * size
	}
	return offsets
}

// slotOf returns where the group's elements of the array that an OpFrameLoad or an OpFrameStore names are.
func (w *widener) slotOf(v *ssa.Value, t ssa.Type) *simd.Place {
	layout := ssa.Layout{Access: ssa.Access{Space: ssa.Local, Elem: ssa.ElemOf(numberType(t)), Count: 1}, Offsets: w.denseOffsets(int64(t.Size())), Private: true}
	return &simd.Place{Layout: layout, Base: w.frameElement(w.scalar(v.Args[0]), t), Shift: v.Int}
}

func (w *widener) restore(v *ssa.Value) wide {
	return w.results(v, w.Access(ssa.OpGather, w.slotOf(v, v.Type), w.mask, 1))
}

func (w *widener) restoreFirst(v *ssa.Value) wide {
	t, thread := numberType(v.Type), w.Op(ssa.OpAdd, w.scalar(v.Args[0]), w.LowestLane(w.mask))
	return wide{scalar: w.fromNumber(v.Type, w.Load(t, ssa.ElemOf(t), w.frameElement(thread, t), v.Int))}
}

func (w *widener) save(v *ssa.Value) {
	p := w.slotOf(v, v.Args[1].Type)
	w.Access(ssa.OpScatter, p, w.mask, 0, w.numbers(w.stored(p, v.Args[1])))
}
