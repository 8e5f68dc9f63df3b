package backend

import (
	"slices"
	"strconv"

	"github.com/ptxgo/ptxgo/gen/regalloc"
)

func resumeLabel(number int) string { return "resume" + strconv.Itoa(number) }

// CallOut writes the code that returns number to Go, and the label at which Go resumes.
func (w *Writer) CallOut(number int) {
	w.callOuts = append(w.callOuts, number)
	w.target.SetResult(number)
	w.Line("JMP", "save")
	w.label(resumeLabel(number))
}

// saveAndRestore writes the code that all call outs share.
func (w *Writer) saveAndRestore(classes []*regalloc.Class) {
	w.label("save")
	w.moveRegisters(classes, w.target.Save)
	w.target.Leave()
	w.label("restore")
	w.spill = alignUp(w.moveRegisters(classes, w.target.Restore))
	slices.Sort(w.callOuts)
	if len(slices.Compact(slices.Clone(w.callOuts))) != len(w.callOuts) {
		panic("backend: two call outs have the same number")
	}
	w.dispatch(w.callOuts)
}

// moveRegisters calls move for each register that the function uses, and returns how far below the frame they reach.
func (w *Writer) moveRegisters(classes []*regalloc.Class, move func(*regalloc.Class, regalloc.Reg, int)) int {
	depth := w.slotArea
	for _, class := range classes {
		for _, r := range class.Regs {
			if w.written.Has(r) {
				depth += class.Size
				move(class, r, -depth)
			}
		}
	}
	return depth
}

// dispatch jumps to the call out that is being resumed, by a binary search of their numbers.
func (w *Writer) dispatch(numbers []int) {
	if len(numbers) == 1 {
		w.Line("JMP", resumeLabel(numbers[0]))
		return
	}
	middle := len(numbers) / 2
	low, pivot, high := numbers[:middle], numbers[middle], numbers[middle+1:]
	jumps := []Jump{{Equal, resumeLabel(pivot)}}
	if len(high) > 0 {
		jumps = append(jumps, Jump{Above, "above" + strconv.Itoa(pivot)})
	}
	w.target.CompareResume(pivot, jumps...)
	w.dispatch(low)
	if len(high) > 0 {
		w.label(jumps[1].Label)
		w.dispatch(high)
	}
}
