package amd64

import (
	"github.com/ptxgo/ptxgo/gen/backend"
	"github.com/ptxgo/ptxgo/gen/regalloc"
)

// printer is the [backend.Printer] of a function whose instructions have been selected.
type printer struct {
	*function
	*backend.Writer
}

func (p *printer) line(name string, args ...string) { p.Line(p.spell(name), args...) }

func (p *printer) Enter() {
	p.line("MOVQ", "frame+0(FP)", frameReg)
	p.line("MOVQ", imm(backend.Budget).text, budgetSlot)
}

func (p *printer) SetResult(n int) { p.line("MOVL", imm(int64(n)).text, "ret+16(FP)") }

func (p *printer) Leave() {
	p.line("VZEROUPPER")
	p.line("RET")
}

func (p *printer) AlignLoop() { p.line("PCALIGN", "$32") }

func (p *printer) Branch(b *regalloc.Block, negated bool, label string) {
	code := p.branches[b]
	if negated {
		code = code.not()
	}
	p.line("J"+code.String(), label)
}

func (p *printer) CompareResume(n int, jumps ...backend.Jump) {
	p.line("CMPL", "resume+8(FP)", imm(int64(n)).text)
	for _, jump := range jumps {
		p.line([...]string{backend.Equal: "JEQ", backend.NotEqual: "JNE", backend.Above: "JHI"}[jump.If], jump.Label)
	}
}

func (p *printer) Save(class *regalloc.Class, r regalloc.Reg, offset int) {
	p.line(p.slotMove(class, class.Size), regName(r, class.Size), frameOffset(int64(offset)))
}

func (p *printer) Restore(class *regalloc.Class, r regalloc.Reg, offset int) {
	p.line(p.slotMove(class, class.Size), frameOffset(int64(offset)), regName(r, class.Size))
}
