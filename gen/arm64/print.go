package arm64

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/ptxgo/ptxgo/gen/backend"
	"github.com/ptxgo/ptxgo/gen/regalloc"
	"github.com/ptxgo/ptxgo/runtime/callout"
)

// printer is the [backend.Printer] of a function whose instructions have been selected.
type printer struct {
	*function
	*backend.Writer

	constants map[string]int64          // the offset of each in the table
	pairs     map[*regalloc.Instr]*pair // see pair.go
	tested    string                    // the register that the block's branch compares with zero, if any
}

// A routine has constants and slots of its own, and keeps its caller's registers for those in the frame.
const callersRegs = "(" + poolReg + ", " + slotsReg + ")"

var routineWords = strconv.Itoa(backend.RoutineWords) + "(" + frameReg + ")"

func (p *printer) Enter() {
	if p.IsRoutine() {
		p.Line("STP", callersRegs, routineWords)
	} else {
		p.Line("MOVD", "frame+0(FP)", frameReg)
		p.Line("MOVD", imm(callout.Budget).text, budgetReg)
	}
	if table := p.layOutConstants(); table != "" {
		p.Line("MOVD", "$"+p.Constant(table), poolReg)
	}
	p.Line("SUB", imm(int64(p.SlotArea())).text, frameReg, slotsReg)
	p.findPairs()
}

// layOutConstants returns the function's constants as one table, since it takes two instructions to reach a symbol.
func (p *printer) layOutConstants() backend.Bytes {
	var table []byte
	p.constants = map[string]int64{}
	for _, b := range p.Blocks {
		for _, in := range b.Instrs {
			if in.Code != regalloc.Move {
				continue
			}
			from := p.linesOf(in)[0].args[0]
			if _, placed := p.constants[from.text]; from.kind == pooled && !placed {
				p.constants[from.text], table = int64(len(table)), append(table, from.text...)
			}
		}
	}
	for len(table)&(len(table)-1) != 0 {
		table = append(table, 0)
	}
	return backend.Bytes(table)
}

func (p *printer) Leave() {
	if p.IsRoutine() {
		p.Line("LDP", routineWords, callersRegs)
	}
	p.Line("RET")
}

func (p *printer) AlignLoop() { p.Line("PCALIGN", "$16") }

func (p *printer) Branch(b *regalloc.Block, negated bool, label string) {
	code := p.branches[b]
	if negated {
		code = code.not()
	}
	if p.tested == "" {
		p.Line("B"+code.String(), label)
		return
	}
	p.Line([...]string{equal: "CBZ", notEqual: "CBNZ"}[code], p.tested, label)
	p.tested = ""
}

func (p *printer) Load(to regalloc.Operand, offset int64) {
	p.Line(loadName(to.Value.Class, to.Value.Size), strconv.FormatInt(offset, 10)+"("+frameReg+")", regName(to.Reg, false))
}

func (p *printer) Register(r regalloc.Reg, _ int) string { return regName(r, true) }

func regName(r regalloc.Reg, asVector bool) string {
	switch {
	case r >= firstGeneral:
		return "R" + strconv.Itoa(generalNumbers[r-firstGeneral])
	case asVector:
		return "V" + strconv.Itoa(int(r))
	}
	return "F" + strconv.Itoa(int(r))
}

func (p *printer) Instr(in *regalloc.Instr) {
	if p.tested != "" && in.Def.Value != nil && in.Def.Reg != regalloc.Memory {
		panic("arm64: a register is written between a test and its branch")
	}
	if in.Code != regalloc.Move {
		p.From(p.instructions[in.Code].ptxLine)
	}
	if both := p.pairs[in]; both != nil {
		if both.at == in {
			p.printPair(both)
		}
		return
	}
	operands := placer{p, in.Def.Reg, in.Uses}
	for _, l := range p.linesOf(in) {
		args := make([]placed, len(l.args))
		for i, o := range l.args {
			args[i] = operands.place(o)
		}
		p.adapt(l, args)
	}
}

// linesOf returns the lines of an instruction, which may be one of the allocator's moves.
func (p *printer) linesOf(in *regalloc.Instr) []line {
	if in.Code != regalloc.Move {
		return p.instructions[in.Code].lines
	}
	to, from := in.Def, in.Uses[0]
	class, size, source := to.Value.Class, to.Value.Size, operand{value: from.Value}
	slot := func(v *regalloc.Value) operand { return at(fixed(slotsReg), int64(v.Slot())) }
	switch {
	case from.Reg == regalloc.Memory && !from.Value.HasSlot():
		return p.remats[from.Value]
	case from.Reg == regalloc.Memory:
		return []line{asm(loadName(class, size), slot(from.Value), result)}
	case to.Reg == regalloc.Memory:
		return []line{asm(storeName(class, size), source, slot(to.Value))}
	}
	return []line{registerMove(source)}
}

func registerMove(source operand) line {
	if source.value.Class == vector {
		return asm("VMOV", source.as(b16), result.as(b16))
	}
	return asm("MOVD", source, result)
}

// placed is an operand after allocation.
type placed struct {
	text string
	reg  regalloc.Reg // Memory for anything but an allocated register
}

// placer hands out an instruction's uses in the order in which its lines mention them.
type placer struct {
	*printer
	def  regalloc.Reg
	uses []regalloc.Operand
}

func (p *placer) place(o operand) placed {
	r := p.def
	switch o.kind {
	case literal:
		return placed{o.text, regalloc.Memory}
	case pooled:
		return placed{p.address(at(fixed(poolReg), p.constants[o.text]).address), regalloc.Memory}
	case memory:
		return placed{p.address(o.address), regalloc.Memory}
	case virtual:
		r, p.uses = p.uses[0].Reg, p.uses[1:]
	}
	text := regName(r, o.asVector) + o.suffix
	if o.isList {
		text = "[" + text + "]"
	}
	return placed{text, r}
}

func (p *placer) address(a *address) string {
	text := "(" + p.place(a.base).text + ")"
	switch {
	case a.index.exists():
		return text + "(" + p.place(a.index).text + ")"
	case a.offset != 0:
		return strconv.FormatInt(a.offset, 10) + text
	}
	return text
}

// adapt prints l in the form that suits the registers of its operands.
func (p *printer) adapt(l line, args []placed) {
	texts := make([]string, len(args))
	for i, arg := range args {
		texts[i] = arg.text
	}
	switch l.form {
	case zeroTest:
		p.tested = texts[0]
	case blend:
		p.blend(texts[0], texts[1], texts[2], texts[3])
	case encoded:
		for i, field := range []int{0, 5, 16}[:len(args)] {
			l.encoding |= uint32(args[len(args)-1-i].reg) << field
		}
		p.Line(fmt.Sprintf("WORD $0x%08x // %s %s", l.encoding, l.name, strings.Join(texts, ", ")))
	default:
		p.Line(l.name, texts...)
	}
}

func (p *printer) blend(mask, then, otherwise, to string) {
	switch to {
	case otherwise:
		p.Line("VBIT", mask, then, to)
	case then:
		p.Line("VBIF", mask, otherwise, to)
	default:
		p.Line("VBSL", otherwise, then, to)
	}
}
