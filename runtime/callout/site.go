package callout

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unsafe"
)

// Site is one call out of a version. The sites are text, a line for each, since Go compiles that at no cost:
//
//	work line operands...
//	2    +28  DX R13 R14 $0 5816 R15 [Z1,Z2]
//
// Only an [Access] has operands. Each is a place that holds a scalar, or a list of those that hold its vectors.
// A place is a register as the assembler names it, a constant after a dollar sign, or an offset from the frame.
type Site struct {
	Work     int // which of its kernel's kinds of work it is
	Line     int // of the PTX, counted from that work's
	Operands []Operand
}

// Operand is where a scalar lies, or the vectors of a value that has lanes.
type Operand struct {
	places   []place
	hasLanes bool
}

type place struct {
	area   area
	offset int64 // or the constant
}

type area uint8

const (
	inFrame area = iota
	inRegisters
	constant
)

// Constant returns the place that stands for a number.
func Constant(n int64) string { return "$" + strconv.FormatInt(n, 10) }

// InFrame returns the place at an offset from the frame.
func InFrame(offset int64) string { return strconv.FormatInt(offset, 10) }

// Vectors returns the operand whose vectors are in the places.
func Vectors(places []string) string { return "[" + strings.Join(places, ",") + "]" }

// Format returns the line for a site.
func Format(work, line int, operands []string) string {
	return strings.Join(slices.Insert(operands, 0, fmt.Sprintf("%d %+d", work, line)), " ")
}

// Parse reads the sites of a version. It panics if the compiler cannot have written them.
func Parse(text string) (sites []Site) {
	for line := range strings.Lines(strings.TrimSpace(text)) {
		fields := strings.Fields(line)
		site := Site{Work: int(number(fields[0])), Line: int(number(fields[1]))}
		for _, field := range fields[2:] {
			operand := Operand{hasLanes: field[0] == '['}
			for name := range strings.SplitSeq(strings.Trim(field, "[]"), ",") {
				operand.places = append(operand.places, parsePlace(name))
			}
			site.Operands = append(site.Operands, operand)
		}
		sites = append(sites, site)
	}
	return sites
}

// lettered names the first general registers of amd64, by their numbers.
var lettered = []string{"AX", "CX", "DX", "BX", "SP", "BP", "SI", "DI"}

func parsePlace(name string) place {
	const scalars = int64(unsafe.Offsetof(registers{}.scalars))
	if i := slices.Index(lettered, name); i >= 0 {
		return place{inRegisters, scalars + int64(i)*wordSize}
	}
	switch name[0] {
	case '$':
		return place{constant, number(name[1:])}
	case 'R':
		return place{inRegisters, scalars + number(name[1:])*wordSize}
	case 'X', 'Y', 'Z', 'V':
		return place{inRegisters, number(name[1:]) * largestVector}
	}
	return place{inFrame, number(name)}
}

func number(text string) int64 {
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		panic(err)
	}
	return n
}

// Lanes is a value for each lane of a group, zero-extended.
type Lanes [32]uint64

// Read sets lanes to an operand whose elements have 4 or 8 bytes. A scalar serves every lane.
func (m *Machine) Read(lanes *Lanes, o Operand, size int) {
	if !o.hasLanes {
		scalar := m.Scalar(o, size)
		for i := range lanes {
			lanes[i] = scalar
		}
		return
	}
	count := m.vectorBytes / size
	for i, p := range o.places {
		vector := m.address(&p)
		for j := range count {
			lanes[i*count+j] = load(unsafe.Add(vector, j*size), size)
		}
	}
}

// Scalar returns an operand that has no lanes.
func (m *Machine) Scalar(o Operand, size int) uint64 { return load(m.address(&o.places[0]), size) }

// Write is the inverse of Read. A scalar takes the given lane, and fills a word.
func (m *Machine) Write(o Operand, lanes *Lanes, size, lane int) {
	if !o.hasLanes {
		store(m.address(&o.places[0]), wordSize, lanes[lane])
		return
	}
	count := m.vectorBytes / size
	for i, p := range o.places {
		vector := m.address(&p)
		for j := range count {
			store(unsafe.Add(vector, j*size), size, lanes[i*count+j])
		}
	}
}

func (m *Machine) address(p *place) unsafe.Pointer {
	switch p.area {
	case inFrame:
		return unsafe.Add(m.frame, p.offset)
	case inRegisters:
		return unsafe.Add(unsafe.Pointer(m.registers), p.offset)
	}
	return unsafe.Pointer(&p.offset) // Every CPU that has assembly puts the low bytes first.
}

func load(p unsafe.Pointer, size int) uint64 {
	switch size {
	case 1:
		return uint64(*(*uint8)(p))
	case 2:
		return uint64(*(*uint16)(p))
	case 4:
		return uint64(*(*uint32)(p))
	}
	return *(*uint64)(p)
}

func store(p unsafe.Pointer, size int, bits uint64) {
	switch size {
	case 1:
		*(*uint8)(p) = uint8(bits)
	case 2:
		*(*uint16)(p) = uint16(bits)
	case 4:
		*(*uint32)(p) = uint32(bits)
	default:
		*(*uint64)(p) = bits
	}
}
