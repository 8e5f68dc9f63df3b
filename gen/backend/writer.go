package backend

import (
	"bytes"
	"fmt"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/gen/regalloc"
	"github.com/ptxgo/ptxgo/runtime/callout"
)

const (
	frameAlignment = 64

	// RoutineWords is an offset from the frame. Slots lie below it.
	RoutineWords = -callout.HeaderSize - 2*wordSize
)

func alignUp(n int) int { return (n + frameAlignment - 1) &^ (frameAlignment - 1) }

// Printer is the part of printing that depends on the target. Its methods write to the [Writer] that [Target.Select] was given.
type Printer interface {
	Enter()     // loads the frame's register, and any others that the target sets aside
	Leave()     // returns to Go
	AlignLoop() // precedes an innermost hot loop
	Instr(in *regalloc.Instr)

	// Branch jumps to label if control goes from b to its first successor, or if negated, to its second.
	Branch(b *regalloc.Block, negated bool, label string)
	// Load fills an operand's register from an offset in the frame.
	Load(to regalloc.Operand, offset int64)
	// Register names one that holds so many bytes, as package callout reads it.
	Register(r regalloc.Reg, size int) string
}

// Writer writes one allocated function. Below the frame comes the header of package callout, then what routines use, and then the slots.
type Writer struct {
	target Printer
	graph  *Graph
	text   bytes.Buffer
	pool   Pool

	nameLine  func(int) string
	everyLine bool

	isRoutine              bool
	routineSlots, slotArea int // bytes below the frame: for what it calls, and for all
	sites                  []ssa.Site
	delivered              map[*regalloc.Instr]bool // the results of call outs that need no load
	named                  map[int]bool             // the lines of the PTX that comments have given since the last loop began
	comment                int                      // a PTX line to give with the next line, or 0
}

func (w *Writer) function(symbol string, g *Graph, slots int) {
	const usualLine = 32
	w.graph, w.slotArea, w.delivered = g, alignUp(slots+max(w.routineSlots, -RoutineWords)), map[*regalloc.Instr]bool{}
	w.named = map[int]bool{}
	w.text.Grow(usualLine * g.Source.ValueCount())
	if !w.isRoutine {
		fmt.Fprintf(&w.text, "\nTEXT ·%s(SB), NOSPLIT, $0-8\n", symbol)
	}
	w.target.Enter()
	w.blocks(g.Blocks)
}

// Line writes one line of assembly.
func (w *Writer) Line(name string, args ...string) {
	w.text.WriteByte('\t')
	w.text.WriteString(name)
	separator := " "
	for _, arg := range args {
		w.text.WriteString(separator)
		w.text.WriteString(arg)
		separator = ", "
	}
	if w.comment != 0 {
		w.text.WriteString(" // " + w.nameLine(w.comment))
		w.comment = 0
	}
	w.text.WriteByte('\n')
}

// From says which line of the PTX the next line comes from. A comment gives it if it is new in the loop.
func (w *Writer) From(ptxLine int) {
	if ptxLine != 0 && !w.isRoutine && (w.everyLine || !w.named[ptxLine]) {
		w.named[ptxLine], w.comment = true, ptxLine
	}
}

// Position changes whenever anything is written.
func (w *Writer) Position() int { return w.text.Len() }

// Slot returns the offset from the frame of a value's slot.
func (w *Writer) Slot(v *regalloc.Value) int { return v.Slot() - w.slotArea }

// Constant returns what stands for the memory operand that holds b.
func (w *Writer) Constant(b Bytes) string { return w.pool.constant(b) }

func (w *Writer) label(name string) { w.text.WriteString(name + ":\n") }
