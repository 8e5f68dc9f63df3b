package amd64

import (
	"strconv"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/gen/backend"
	"github.com/ptxgo/ptxgo/gen/regalloc"
	"github.com/ptxgo/ptxgo/runtime/callout"
)

// Sizes of values in registers and in slots. A scalar of any type takes a word.
// An I32 in a general register is zero-extended, and a Pred is 0 or 1.
const (
	word = 8
	xmm  = 16
	ymm  = 32
	zmm  = 64
)

// The frame's register is not allocated. Nor is BP: if an access faults, the tracer and the profilers follow it up the stack.
const frameReg = "DI"

var budgetSlot = frameOffset(int64(callout.BudgetOffset))

var generalNames = [...]string{"BX", "CX", "SI", "R8", "R9", "R10", "R11", "R12", "R13", "R14", "R15", "DX", "AX"}

// Some instructions destroy DX and AX, so those come last in their class.
const (
	regDX = regalloc.Reg(len(generalNames) - 2)
	regAX = regDX + 1
	regV0 = regAX + 1
	regK1 = regV0 + 32 // K0 is left out, since as a write mask it means "no mask"
)

var general = &regalloc.Class{Regs: regalloc.Range(0, len(generalNames)), Size: word, CheapLoads: true}

func regName(r regalloc.Reg, size int) string {
	switch {
	case r < regV0:
		return generalNames[r]
	case r >= regK1:
		return "K" + strconv.Itoa(int(r-regK1)+1)
	}
	return "XYZ"[size/ymm:][:1] + strconv.Itoa(int(r-regV0))
}

// laneSize returns the bytes of one element of t in a vector register.
func laneSize(t ssa.Type) int {
	if t.IsMask() {
		return ymm / t.Lanes()
	}
	return t.Size()
}

// wordsIn returns the type that stands for so many bytes of a vector register.
func wordsIn(bytes int) ssa.Type { return ssa.I32.Vector(max(bytes, xmm) / ssa.I32.Size()) }

var i32x4 = wordsIn(xmm)

func isLongVector(t ssa.Type) bool { return t.IsVector() && t.Scalar() == ssa.I64 }

// bySize chooses between the names of an instruction for 4-byte and for 8-byte elements.
func bySize(t ssa.Type, four, eight string) string {
	if laneSize(t) == 8 {
		return eight
	}
	return four
}

func generalSuffix(t ssa.Type) string { return bySize(t, "L", "Q") }

func laneSuffix(t ssa.Type) string { return bySize(t, "D", "Q") }

func floatSuffix(t ssa.Type) string {
	if t.IsVector() {
		return bySize(t, "PS", "PD")
	}
	return bySize(t, "SS", "SD")
}

type operandKind uint8

const (
	virtual operandKind = iota // a value, wherever the allocator puts it
	literal                    // an immediate or a fixed register
	memory                     // an address
	pooled                     // the constant whose bytes are the text, in memory
	output                     // the instruction's result
)

// operand is one argument of a line of assembly.
type operand struct {
	value   *regalloc.Value
	text    string
	address *address // for a virtual operand, that of the load that gave it, if that may be folded into the instruction

	kind           operandKind
	size           uint8 // which name a vector register goes by; for the output, 0 means its own size
	foldable, tied bool
}

// address is base + index*scale + offset. With no base, it is relative to the frame.
type address struct {
	base, index operand
	scale       int64
	offset      int64
}

var result = operand{kind: output}

func imm(n int64) operand { return fixed("$" + strconv.FormatInt(n, 10)) }

func fixed(text string) operand { return operand{kind: literal, text: text} }

func at(a address) operand { return operand{kind: memory, address: &a} }

func (o operand) exists() bool { return o.value != nil }

// orMemory marks the position of o as one where the instruction can read memory.
func (o operand) orMemory() operand {
	o.foldable = true
	return o
}

// orWholeMemory is orMemory for an instruction that reads a whole vector, even when it is given a scalar.
func (o operand) orWholeMemory() operand {
	o.foldable = o.size >= xmm
	return o
}

func (o operand) overwritten() operand {
	o.tied = true
	return o
}

// held keeps a load from being folded, as it must be if it is read twice.
func (o operand) held() operand {
	o.address = nil
	return o
}

func (o operand) sized(size int) operand {
	o.size = uint8(size)
	return o
}

// form says how a line adapts to the places that the allocator gives its operands.
type form uint8

const (
	plain      form = iota
	commuted        // a, b, result: a and b change places if b is in memory
	twoAddress      // a, b, result: the one that is not the result's register is the source
	addition        // a, b, result: ADD or LEA
	fused           // a, b, c, result: the 132, 213 or 231 form of a*b + c
	broadcast       // a, result: from memory, or by way of a vector register
	ternary         // x, y, z, result: whichever is the result's register is the first input of the table
)

// line is one line of assembly, with its operands in Go's order: sources first.
type line struct {
	form form
	name string
	// For twoAddress, other is the name if the result overwrites a. For fused, it follows the form's number.
	// For broadcast, it is the move from a general register.
	other string
	table truthTable // for ternary
	args  []operand
}

func asm(name string, args ...operand) line { return line{name: name, args: args} }

// instruction is lines that the allocator treats as one. Flags never live from one to the next,
// except that the last of a block sets them for its branch.
type instruction struct {
	lines   []line
	ptxLine int
}

// remat says how to rematerialise a floating value: by the instruction load, whose operand is from, or else bytes in the constant pool.
type remat struct {
	load  string
	from  string
	bytes backend.Bytes
	size  int
	class *regalloc.Class
	kind  regalloc.Kind
}

// function is selected code. The tables hold what the allocator does not need to know.
type function struct {
	*backend.Graph
	*target
	instructions []instruction // by regalloc.Instr.Code
	remats       map[*regalloc.Value]remat
	branches     map[*regalloc.Block]conditionCode // when a block goes to its first successor
}
