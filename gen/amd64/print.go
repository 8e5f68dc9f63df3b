package amd64

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"

	"github.com/ptxgo/ptxgo/gen/regalloc"
)

const (
	// budget is how many instructions a function may spend before it lets Go run: well under a millisecond.
	budget = 1 << 20

	frameAlignment = 64
	loopAlignment  = 32
)

// printer writes one allocated function. Below the frame come its slots, and below those its saved registers.
type printer struct {
	*function
	text *bytes.Buffer
	pool *pool

	slotArea int
	written  regalloc.RegSet // the registers that ever hold a value
	callOuts []int
	ptxLine  int // the last that a comment gave
	comment  int // a PTX line to give with the next line, or 0
}

func alignUp(n int) int { return (n + frameAlignment - 1) &^ (frameAlignment - 1) }

// printFunction appends code to file, and returns the bytes that it uses below the frame.
func printFunction(file *File, symbol string, code *function, slots int) (spill int) {
	p := &printer{function: code, text: &file.text, pool: &file.pool, slotArea: alignUp(slots)}
	fmt.Fprintf(p.text, "\n// func %[1]s(frame unsafe.Pointer, resume uint32) uint32\nTEXT ·%[1]s(SB), NOSPLIT, $8-20\n", symbol)
	p.line("MOVQ", "frame+0(FP)", frameReg)
	p.line("MOVL", imm(budget).text, budgetReg)
	callsOut := slices.ContainsFunc(code.instructions, func(in instruction) bool { return in.callOut != 0 })
	if callsOut {
		p.line("CMPL", "resume+8(FP)", "$0")
		p.line("JNE", "restore")
	}
	p.blocks()
	if !callsOut {
		return p.slotArea
	}
	return p.saveAndRestore()
}

func (p *printer) line(name string, args ...string) {
	p.text.WriteByte('\t')
	p.text.WriteString(name)
	separator := " "
	for _, arg := range args {
		p.text.WriteString(separator)
		p.text.WriteString(arg)
		separator = ", "
	}
	if p.comment != 0 {
		p.text.WriteString(" // line " + strconv.Itoa(p.comment))
		p.comment = 0
	}
	p.text.WriteByte('\n')
}

func (p *printer) label(name string) { p.text.WriteString(name + ":\n") }

func blockLabel(b *regalloc.Block) string { return "b" + strconv.Itoa(b.ID) }

func resumeLabel(number int) string { return "resume" + strconv.Itoa(number) }

// destination returns the first block with any code that control reaches from the start of b.
func destination(b *regalloc.Block) *regalloc.Block {
	for len(b.Instrs) == 0 && len(b.Succs) == 1 && len(b.Preds) > 0 && !b.IsHeader() {
		b = b.Succs[0]
	}
	return b
}

func (p *printer) blocks() {
	blocks := slices.DeleteFunc(slices.Clone(p.Blocks), func(b *regalloc.Block) bool { return destination(b) != b })
	outer := map[*regalloc.Loop]bool{}
	for _, b := range blocks {
		if b.IsHeader() && !b.Cold {
			outer[b.Loop.Parent] = true
		}
	}
	for i, b := range blocks {
		if b.IsHeader() && !b.Cold && !outer[b.Loop] {
			p.line("PCALIGN", imm(loopAlignment).text)
		}
		if i > 0 {
			p.label(blockLabel(b))
		}
		for _, in := range b.Instrs {
			p.instr(in)
		}
		var next *regalloc.Block
		if i+1 < len(blocks) {
			next = blocks[i+1]
		}
		p.ending(b, next)
	}
}

func (p *printer) ending(b, next *regalloc.Block) {
	if len(b.Succs) == 0 {
		p.line("MOVL", "$0", "ret+16(FP)")
		p.leave()
		return
	}
	onward := destination(b.Succs[len(b.Succs)-1])
	if len(b.Succs) == 2 {
		code, taken := p.branches[b], destination(b.Succs[0])
		if taken == next || onward != next && taken.Cold && !onward.Cold {
			code, taken, onward = code.not(), onward, taken
		}
		p.line("J"+code.String(), blockLabel(taken))
	}
	if onward != next {
		p.line("JMP", blockLabel(onward))
	}
}

func (p *printer) leave() {
	p.line("VZEROUPPER")
	p.line("RET")
}

func (p *printer) callOut(number int) {
	p.callOuts = append(p.callOuts, number)
	p.line("MOVL", imm(int64(number)).text, "ret+16(FP)")
	p.line("JMP", "save")
	p.label(resumeLabel(number))
}

// saveAndRestore prints the code that all call outs share, and returns the extent of what it saves.
func (p *printer) saveAndRestore() (spill int) {
	var moves [][3]string
	spill = p.slotArea
	for _, class := range []*regalloc.Class{vector, general} {
		for _, r := range class.Regs {
			if p.written.Has(r) {
				spill += class.Size
				moves = append(moves, [3]string{slotMove(class, class.Size), regName(r, class.Size), frameOffset(int64(-spill))})
			}
		}
	}
	p.label("save")
	for _, move := range moves {
		p.line(move[0], move[1], move[2])
	}
	p.leave()
	p.label("restore")
	for _, move := range moves {
		p.line(move[0], move[2], move[1])
	}
	slices.Sort(p.callOuts)
	if len(slices.Compact(slices.Clone(p.callOuts))) != len(p.callOuts) {
		panic("amd64: two call outs have the same number")
	}
	p.dispatch(p.callOuts)
	return alignUp(spill)
}

// dispatch jumps to the call out that is being resumed, by a binary search of their numbers.
func (p *printer) dispatch(numbers []int) {
	if len(numbers) == 1 {
		p.line("JMP", resumeLabel(numbers[0]))
		return
	}
	middle := len(numbers) / 2
	low, high := numbers[:middle], numbers[middle+1:]
	p.line("CMPL", "resume+8(FP)", imm(int64(numbers[middle])).text)
	p.line("JEQ", resumeLabel(numbers[middle]))
	if len(high) == 0 {
		p.dispatch(low)
		return
	}
	upper := "above" + strconv.Itoa(numbers[middle])
	p.line("JHI", upper)
	p.dispatch(low)
	p.label(upper)
	p.dispatch(high)
}
