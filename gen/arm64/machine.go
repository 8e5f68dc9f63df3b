package arm64

import (
	"strconv"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/gen/backend"
	"github.com/ptxgo/ptxgo/gen/regalloc"
)

// arrangement says how an instruction divides a vector register into lanes.
type arrangement string

const (
	b8  arrangement = ".B8"
	b16 arrangement = ".B16"
	h4  arrangement = ".H4"
	h8  arrangement = ".H8"
	s2  arrangement = ".S2"
	s4  arrangement = ".S4"
	d2  arrangement = ".D2"
)

// laneSize returns the bytes of one element of t in a vector register.
func laneSize(t ssa.Type) int {
	if t.IsMask() {
		return quad / t.Lanes()
	}
	return t.Size()
}

// bySize chooses between what serves 4-byte elements and what serves 8-byte ones.
func bySize[T ~string](t ssa.Type, four, eight T) T {
	if laneSize(t) == 8 {
		return eight
	}
	return four
}

func lanesOf(t ssa.Type) arrangement { return bySize(t, s4, d2) }

// sized returns the name of a scalar instruction for operands of type t.
func sized(name string, t ssa.Type) string {
	if t.IsFloat() {
		return name + bySize(t, "S", "D")
	}
	return name + bySize(t, "W", "")
}

var (
	words = ssa.I32.Vector(4)
	longs = ssa.I64.Vector(2)
)

type operandKind uint8

const (
	virtual operandKind = iota // a value, wherever the allocator puts it
	output                     // the instruction's result
	literal                    // an immediate, a condition or a fixed register
	memory                     // an address
	pooled                     // the address of a constant
)

// operand is one argument of a line of assembly.
type operand struct {
	value   *regalloc.Value
	address *address
	text    string // of a literal, or the bytes of a constant
	suffix  string // what follows the name of a register: an arrangement, a lane or a shift

	kind     operandKind
	asVector bool // a vector register goes by its name as a vector, and not as a float
	isList   bool // it is in brackets
	tied     bool
}

// address is base + offset, or else base + index, which may be shifted.
type address struct {
	base, index operand
	offset      int64
}

var result = operand{kind: output}

func fixed(text string) operand { return operand{kind: literal, text: text} }

func imm(n int64) operand { return fixed("$" + strconv.FormatInt(n, 10)) }

func at(base operand, offset int64) operand {
	return operand{kind: memory, address: &address{base: base, offset: offset}}
}

func (o operand) exists() bool { return o != operand{} }

func (o operand) as(lanes arrangement) operand {
	o.asVector, o.suffix = true, string(lanes)
	return o
}

// lane names element i, of size bytes.
func (o operand) lane(size int, i int64) operand {
	return o.as(arrangement("." + map[int]string{1: "B", 2: "H", 4: "S", 8: "D"}[size] + "[" + strconv.FormatInt(i, 10) + "]"))
}

func (o operand) list(lanes arrangement) operand {
	o.isList = true
	return o.as(lanes)
}

func (o operand) shifted(how string, count int64) operand {
	if count != 0 {
		o.suffix = how + strconv.FormatInt(count, 10)
	}
	return o
}

func (o operand) overwritten() operand {
	o.tied = true
	return o
}

// form says how a line adapts to the registers that the allocator gives its operands.
type form uint8

const (
	plain    form = iota
	blend         // mask, then, otherwise, result: BSL, BIT or BIF, by which of them the result overwrites
	encoded       // Go's assembler lacks it, so it is a word with its registers, last first, in the fields at bits 0, 5 and 16
	zeroTest      // it prints nothing, and the block's branch tests its register
)

// line is one line of assembly, with its operands in Go's order: sources first.
type line struct {
	form     form
	encoding uint32
	name     string
	args     []operand
}

func asm(name string, args ...operand) line { return line{name: name, args: args} }

func encode(encoding uint32, name string, args ...operand) line {
	return line{encoded, encoding, name, args}
}

// instruction is lines that the allocator treats as one. Flags never live from one to the next,
// except that the last of a block sets them for its branch.
type instruction struct {
	lines   []line
	ptxLine int
}

// function is selected code. The tables hold what the allocator does not need to know.
type function struct {
	*backend.Graph
	instructions []instruction                     // by regalloc.Instr.Code
	remats       map[*regalloc.Value][]line        // what makes each floating value
	branches     map[*regalloc.Block]conditionCode // when a block goes to its first successor
}
