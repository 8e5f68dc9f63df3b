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
	text bytes.Buffer
	pool pool

	slotArea int
	written  regalloc.RegSet // the registers that ever hold a value
	callOuts []int
	ptxLine  int // the last that a comment gave
	comment  int // a PTX line to give with the next line, or 0
}

func alignUp(n int) int { return (n + frameAlignment - 1) &^ (frameAlignment - 1) }

func printFunction(symbol string, code *function, slots int) Function {
	const usualLine = 32
	p := &printer{function: code, slotArea: alignUp(slots)}
	p.text.Grow(usualLine * len(code.instructions))
	fmt.Fprintf(&p.text, "// func %[1]s(frame unsafe.Pointer, resume uint32) uint32\nTEXT ·%[1]s(SB), NOSPLIT, $16-20\n", symbol)
	p.line("MOVQ", "frame+0(FP)", frameReg)
	p.line("MOVQ", imm(budget).text, budgetSlot)
	callsOut := slices.ContainsFunc(code.instructions, func(in instruction) bool { return in.callOut != 0 })
	if callsOut {
		p.line("CMPL", "resume+8(FP)", "$0")
		p.line("JNE", "restore")
	}
	p.blocks()
	spill := p.slotArea
	if callsOut {
		spill = p.saveAndRestore()
	}
	return Function{spill, p.text.Bytes(), p.pool}
}

func (p *printer) line(name string, args ...string) {
	p.text.WriteByte('\t')
	p.text.WriteString(p.spell(name))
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
	outer, targets := map[*regalloc.Loop]bool{}, map[*regalloc.Block]bool{}
	endings := make([]ending, len(blocks))
	for i, b := range blocks {
		if b.IsHeader() && !b.Cold {
			outer[b.Loop.Parent] = true
		}
		var next *regalloc.Block
		if i+1 < len(blocks) {
			next = blocks[i+1]
		}
		endings[i] = p.endingOf(b, next)
		targets[endings[i].taken], targets[endings[i].onward] = true, true
	}
	for i, b := range blocks {
		if b.IsHeader() && !b.Cold && !outer[b.Loop] {
			p.line("PCALIGN", imm(loopAlignment).text)
		}
		if i > 0 && b.Cold && !blocks[i-1].Cold {
			p.line("// The rest seldom runs.")
		}
		if targets[b] {
			p.label(blockLabel(b))
		}
		for _, in := range b.Instrs {
			p.instr(in)
		}
		p.end(b, endings[i])
	}
}

// ending is the jumps that a block ends with. Either may be nil.
type ending struct {
	code          conditionCode
	taken, onward *regalloc.Block // if code holds, and otherwise
}

// endingOf falls through to next if it can.
func (p *printer) endingOf(b, next *regalloc.Block) (e ending) {
	if len(b.Succs) > 0 {
		e.onward = destination(b.Succs[len(b.Succs)-1])
	}
	if len(b.Succs) == 2 {
		e.code, e.taken = p.branches[b], destination(b.Succs[0])
		if e.taken == next || e.onward != next && e.taken.Cold && !e.onward.Cold {
			e = ending{e.code.not(), e.onward, e.taken}
		}
	}
	if e.onward == next {
		e.onward = nil
	}
	return e
}

func (p *printer) end(b *regalloc.Block, e ending) {
	if len(b.Succs) == 0 {
		p.line("MOVL", "$0", "ret+16(FP)")
		p.leave()
	}
	if e.taken != nil {
		p.line("J"+e.code.String(), blockLabel(e.taken))
	}
	if e.onward != nil {
		p.line("JMP", blockLabel(e.onward))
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
	for _, class := range p.Classes {
		for _, r := range class.Regs {
			if p.written.Has(r) {
				spill += class.Size
				moves = append(moves, [3]string{p.slotMove(class, class.Size), regName(r, class.Size), frameOffset(int64(-spill))})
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
