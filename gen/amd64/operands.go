package amd64

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/ptxgo/ptxgo/gen/backend"
	"github.com/ptxgo/ptxgo/gen/regalloc"
)

// maxOperands is the most that a line has.
const maxOperands = 4

// placed is an operand after allocation.
type placed struct {
	text string
	reg  regalloc.Reg // Memory for anything but an allocated register
}

func (o placed) inRegister() bool { return o.reg != regalloc.Memory }

func (p *printer) Instr(in *regalloc.Instr) {
	if in.Code == regalloc.Move {
		p.move(in.Def, in.Uses[0])
		return
	}
	code := p.instructions[in.Code]
	p.From(code.ptxLine)
	operands := placer{p, in.Def, in.Uses}
	for _, l := range code.lines {
		args := make([]placed, 0, maxOperands)
		for _, o := range l.args {
			args = append(args, operands.place(o))
		}
		p.adapt(l, args)
	}
}

// placer hands out an instruction's uses in the order in which its lines mention them.
type placer struct {
	*printer
	def  regalloc.Operand
	uses []regalloc.Operand
}

func (p *placer) place(o operand) placed {
	switch o.kind {
	case literal:
		return placed{o.text, regalloc.Memory}
	case pooled:
		return placed{p.Constant(backend.Bytes(o.text)), regalloc.Memory}
	case output:
		return p.location(p.def, cmp.Or(int(o.size), p.def.Value.Size))
	case memory:
		return placed{p.address(o.address), regalloc.Memory}
	}
	use := p.uses[0]
	p.uses = p.uses[1:]
	return p.location(use, int(o.size))
}

func (p *placer) address(a *address) string {
	text := "(" + frameReg + ")"
	if a.base.exists() {
		text = "(" + p.place(a.base).text + ")"
	}
	if a.index.exists() {
		text += "(" + p.place(a.index).text + "*" + strconv.FormatInt(a.scale, 10) + ")"
	}
	if a.offset != 0 {
		text = strconv.FormatInt(a.offset, 10) + text
	}
	return text
}

func (p *printer) location(o regalloc.Operand, size int) placed {
	switch {
	case o.Reg != regalloc.Memory:
		return placed{regName(o.Reg, size), o.Reg}
	case o.Value.HasSlot():
		return placed{frameOffset(int64(p.Slot(o.Value))), o.Reg}
	}
	from := p.remats[o.Value]
	if from.from == "" {
		return placed{p.Constant(from.bytes), o.Reg}
	}
	return placed{from.from, o.Reg}
}

func (t *target) slotMove(class *regalloc.Class, size int) string {
	switch class {
	case general:
		return "MOVQ"
	case t.mask:
		return "KMOVD"
	}
	return vectorStores[size]
}

func (t *target) registerMove(class *regalloc.Class) string {
	if class == t.vector {
		return "VMOVAPS"
	}
	return t.slotMove(class, word)
}

func (p *printer) move(to, from regalloc.Operand) {
	class, size := to.Value.Class, to.Value.Size
	switch {
	case from.Reg == regalloc.Memory && !from.Value.HasSlot():
		p.rematerialise(to.Reg, from)
	case from.Reg != regalloc.Memory && to.Reg != regalloc.Memory:
		p.line(p.registerMove(class), regName(from.Reg, size), regName(to.Reg, size))
	default:
		p.line(p.slotMove(class, size), p.location(from, size).text, p.location(to, size).text)
	}
}

func (p *printer) rematerialise(to regalloc.Reg, from regalloc.Operand) {
	o := p.remats[from.Value]
	name := regName(to, o.size)
	switch {
	case o.from == "" && o.class == p.vector && o.bytes.IsAll(0):
		name = regName(to, xmm)
		p.line("VXORPS", name, name, name)
	case o.from == "" && !p.evex() && o.bytes.IsAll(0xff):
		p.line("VPCMPEQD", name, name, name)
	default:
		p.line(o.load, p.location(from, o.size).text, name)
	}
}

// adapt prints l in the form that suits the places of its operands.
func (p *printer) adapt(l line, args []placed) {
	switch l.form {
	case commuted:
		if !args[1].inRegister() {
			args[0], args[1] = args[1], args[0]
		}
	case twoAddress:
		if args[1].reg == args[2].reg {
			p.placedLine(l.name, args[0], args[2])
		} else {
			p.placedLine(l.other, args[1], args[2])
		}
		return
	case addition:
		p.addition(l.name, args[0], args[1], args[2])
		return
	case fused:
		p.fused(l, args[0], args[1], args[2], args[3])
		return
	case ternary:
		p.ternary(l, args)
		return
	case broadcast:
		if args[0].inRegister() {
			low := placed{regName(args[1].reg, xmm), args[1].reg}
			p.placedLine(l.other, args[0], low)
			args[0] = low
		}
	}
	p.placedLine(l.name, args...)
}

func (p *printer) placedLine(name string, args ...placed) {
	texts := make([]string, 0, maxOperands)
	for _, arg := range args {
		texts = append(texts, arg.text)
	}
	p.line(name, texts...)
}

// addition prints a + b, where a may be an immediate, and either may be in memory.
func (p *printer) addition(suffix string, a, b, sum placed) {
	offset, isImmediate := strings.CutPrefix(a.text, "$")
	switch {
	case b.reg == sum.reg:
		p.placedLine("ADD"+suffix, a, sum)
	case a.reg == sum.reg:
		p.placedLine("ADD"+suffix, b, sum)
	case !b.inRegister():
		p.placedLine("MOV"+suffix, b, sum)
		p.placedLine("ADD"+suffix, a, sum)
	case isImmediate:
		p.line("LEA"+suffix, offset+"("+b.text+")", sum.text)
	case a.inRegister():
		p.line("LEA"+suffix, "("+a.text+")("+b.text+"*1)", sum.text)
	default:
		p.addition(suffix, b, a, sum)
	}
}

// fused prints a*b + c. The digits of a form name the factors and then the addend, counting from the result.
func (p *printer) fused(l line, a, b, c, to placed) {
	if c.reg != to.reg && b.reg == to.reg || !a.inRegister() {
		a, b = b, a
	}
	switch {
	case c.reg == to.reg:
		p.placedLine(l.name+"231"+l.other, b, a, to)
	case b.inRegister():
		p.placedLine(l.name+"213"+l.other, c, b, to)
	default:
		p.placedLine(l.name+"132"+l.other, b, c, to)
	}
}
