package backend

import (
	"bytes"
	"fmt"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/gen/regalloc"
)

const (
	// Budget is how many instructions a function may spend before it lets Go run: well under a millisecond.
	Budget = 1 << 20

	frameAlignment = 64
)

func alignUp(n int) int { return (n + frameAlignment - 1) &^ (frameAlignment - 1) }

// Printer is the part of printing that depends on the target. Its methods write to the [Writer] that [Target.Select] was given.
type Printer interface {
	Enter()          // loads the frame's register, and renews the budget
	SetResult(n int) // sets what the function returns
	Leave()          // returns to Go
	AlignLoop()      // precedes an innermost hot loop
	Instr(in *regalloc.Instr)

	// Branch jumps to label if control goes from b to its first successor, or if negated, to its second.
	Branch(b *regalloc.Block, negated bool, label string)
	// CompareResume compares the argument resume with n, and then takes the first of the jumps whose relation holds.
	CompareResume(n int, jumps ...Jump)

	// Save and Restore move a whole register to and from an offset from the frame.
	Save(class *regalloc.Class, r regalloc.Reg, offset int)
	Restore(class *regalloc.Class, r regalloc.Reg, offset int)
}

// Jump is a jump that is taken if a relation holds.
type Jump struct {
	If    Relation
	Label string
}

// Relation is how one unsigned number stands to another.
type Relation uint8

// The relations.
const (
	Equal Relation = iota
	NotEqual
	Above
)

// Writer writes one allocated function. Below the frame come its slots, and below those its saved registers.
type Writer struct {
	target Printer
	text   bytes.Buffer
	pool   Pool

	nameLine func(int) string

	slotArea, spill int             // bytes below the frame: the slots, and all
	written         regalloc.RegSet // the registers that ever hold a value
	callOuts        []int
	ptxLine         int // the last that a comment gave
	comment         int // a PTX line to give with the next line, or 0
}

func (w *Writer) function(symbol string, g *Graph, slots int) {
	const usualLine = 32
	w.slotArea, w.spill = alignUp(slots), alignUp(slots)
	w.text.Grow(usualLine * g.Source.ValueCount())
	fmt.Fprintf(&w.text, "\n// func %[1]s(frame unsafe.Pointer, resume uint32) uint32\nTEXT ·%[1]s(SB), NOSPLIT, $16-20\n", symbol)
	w.target.Enter()
	callsOut := g.Source.Holds(func(v *ssa.Value) bool { return v.Op == ssa.OpCallOut })
	if callsOut {
		w.target.CompareResume(0, Jump{NotEqual, "restore"})
	}
	w.blocks(g.Blocks)
	if callsOut {
		w.saveAndRestore(g.Classes)
	}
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
		w.text.WriteString(" // line " + w.nameLine(w.comment))
		w.comment = 0
	}
	w.text.WriteByte('\n')
}

// From says which line of the PTX the next line comes from. It ignores 0.
func (w *Writer) From(ptxLine int) {
	if ptxLine != 0 && ptxLine != w.ptxLine {
		w.ptxLine, w.comment = ptxLine, ptxLine
	}
}

// Slot returns the offset from the frame of a value's slot.
func (w *Writer) Slot(v *regalloc.Value) int { return v.Slot() - w.slotArea }

// Constant returns what stands for the memory operand that holds b.
func (w *Writer) Constant(b Bytes) string { return w.pool.operand(b) }

func (w *Writer) label(name string) { w.text.WriteString(name + ":\n") }
