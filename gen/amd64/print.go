package amd64

import (
	"github.com/ptxgo/ptxgo/gen/backend"
	"github.com/ptxgo/ptxgo/gen/regalloc"
)

// printer is the [backend.Printer] of a function whose instructions have been selected.
type printer struct {
	*function
	*backend.Writer

	tested flagsOf
}

// flagsOf says that, at a position in the text, the flags are those of comparing a 32-bit register with zero.
type flagsOf struct {
	register string
	position int
}

func (p *printer) line(name string, args ...string) {
	if name == "CMPL" && args[1] == "$0" && p.tested == (flagsOf{args[0], p.Position()}) {
		return
	}
	switch p.Line(p.spell(name), args...); name {
	case "ANDL", "ANDNL", "ORL", "XORL":
		p.tested = flagsOf{args[len(args)-1], p.Position()}
	}
}

func (p *printer) Enter() {
	if !p.IsRoutine() {
		p.line("MOVQ", "frame+0(FP)", frameReg)
	}
}

func (p *printer) Leave() {
	if !p.IsRoutine() {
		p.line("VZEROUPPER")
	}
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

func (p *printer) Load(to regalloc.Operand, offset int64) {
	p.line(p.slotMove(to.Value.Class, to.Value.Size), frameOffset(offset), regName(to.Reg, to.Value.Size))
}

func (p *printer) Register(r regalloc.Reg, size int) string { return regName(r, size) }
