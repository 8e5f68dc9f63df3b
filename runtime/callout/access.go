package callout

import (
	"math/bits"
	"unsafe"
)

// Access is a plain load or store that has failed its quick check. The operands of its site are, in order:
//
//   - the set of active lanes
//   - two scalars whose sum is the linear index of lane 0's thread
//   - a scalar to add to every address
//   - one for each term of the address
//   - one for each element that is stored, or that is wanted; if there are none, the access is only checked
type Access struct {
	Space       Space
	Write       bool
	Size, Count int  // the bytes of an element, and how many lie side by side
	Signed      bool // a narrow element has its sign extended
	Address     []Term

	// If Refills is set, the window at this offset in the frame takes the buffer of the last active lane.
	Refills bool
	Window  uint32
}

// Space is a state space.
type Space uint8

// The spaces. All but the first have addresses of 32 bits.
const (
	Global Space = iota // or generic
	Shared
	Local
	Const
	Param
)

// Term says what an operand adds to the address of a lane: the operand plus the lane's offset, extended and then scaled.
type Term struct {
	Type    Integer
	Step    int64   // the offset rises by this from lane to lane
	Offsets []int64 // or these are the offsets
	Scale   int64
}

// Integer is the type of a term.
type Integer uint8

// The types.
const (
	U64 Integer = iota
	U32
	S32
)

// Memory finds the host address of one thread's access, or faults.
type Memory interface {
	Locate(a *Access, thread uint32, address uint64) unsafe.Pointer
}

// Perform does a for each active lane, in rising order, and returns the address of the last.
func (m *Machine) Perform(a *Access, operands []Operand, memory Memory) (last uint64) {
	active, first := uint32(m.Scalar(operands[0], 4)), uint32(m.Scalar(operands[1], 4)+m.Scalar(operands[2], 4))
	if active == 0 {
		return 0
	}
	var addresses, values Lanes
	m.Read(&addresses, operands[3], wordSize)
	terms, elements := operands[4:][:len(a.Address)], operands[4+len(a.Address):]
	for i := range a.Address {
		m.addTerm(&addresses, &a.Address[i], terms[i])
	}
	var hosts [len(addresses)]unsafe.Pointer
	size := max(a.Size, 4)
	for left := active; left != 0; left &= left - 1 {
		lane := bits.TrailingZeros32(left)
		last = addresses[lane]
		hosts[lane] = memory.Locate(a, first+uint32(lane), last)
	}
	for i, element := range elements {
		if a.Write {
			m.Read(&values, element, size)
		}
		for left := active; left != 0; left &= left - 1 {
			lane := bits.TrailingZeros32(left)
			a.move(unsafe.Add(hosts[lane], i*a.Size), &values[lane])
		}
		if !a.Write {
			m.Write(element, &values, size, bits.TrailingZeros32(active))
		}
	}
	return last
}

func (m *Machine) addTerm(addresses *Lanes, t *Term, o Operand) {
	var values Lanes
	if t.Type == U64 {
		m.Read(&values, o, wordSize)
	} else {
		m.Read(&values, o, 4)
	}
	for lane, offset := range t.Offsets {
		values[lane] += uint64(offset)
	}
	for lane, x := range &values {
		switch x += uint64(t.Step) * uint64(lane); t.Type {
		case U32:
			x = uint64(uint32(x))
		case S32:
			x = uint64(int32(x))
		}
		addresses[lane] += x * uint64(t.Scale)
	}
}

// move stores or loads one element.
func (a *Access) move(host unsafe.Pointer, value *uint64) {
	switch above := 32 - 8*a.Size; {
	case a.Write:
		store(host, a.Size, *value)
	case a.Signed:
		*value = uint64(uint32(int32(load(host, a.Size)) << above >> above))
	default:
		*value = load(host, a.Size)
	}
}
