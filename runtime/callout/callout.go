// Package callout defines how generated assembly leaves work to Go. The compiler writes what it describes, and the
// runtime reads it. Programs have no use for it.
//
// Assembly calls out by putting a number where it keeps its budget, and calling [FromAssembly]. That saves every
// register, has the frame's handler do the work, renews the budget, and restores the registers. So a call out moves
// nothing: its [Site] says where the operands happen to lie, and where the results are wanted, as a stack map would.
package callout

import "unsafe"

const (
	// Budget is how many instructions assembly may spend before it lets Go run: well under a millisecond.
	Budget = 1 << 20

	// Yield is the number of the call out for a budget that has run out. The others count a version's sites from 1.
	Yield = 0

	// HeaderSize is the bytes just below a frame that belong to this package.
	HeaderSize = int(unsafe.Sizeof(header{}))

	// BudgetOffset is where amd64 keeps its budget, from the frame. What one block leaves goes to the next.
	// On arm64 that is R26, and R25 is the frame; on amd64, DI is.
	BudgetOffset = int(unsafe.Offsetof(header{}.budget)) - HeaderSize
)

// The floating-point control registers. Assembly may set the bits that flush subnormals. It clears them before it returns,
// and [FromAssembly] clears them while Go runs. Go's FPCR is 0.
const (
	UsualMXCSR = 0x1fa0       // Go's, with the flag for inexact results, which nearly any code would set again
	FlushMXCSR = 1<<15 | 1<<6 // FTZ and DAZ
	FlushFPCR  = 1 << 24      // FZ
)

// header lies below a frame, where the collector does not look.
type header struct {
	machine, registers uint64
	vectorBytes        uint32
	budget             int32
}

func headerOf(frame unsafe.Pointer) *header { return (*header)(unsafe.Add(frame, -HeaderSize)) }

const (
	registerCount = 32
	largestVector = 64
	wordSize      = 8
)

// registers holds them during a call out, by their numbers. Masks follow the 16 general registers of amd64.
type registers struct {
	vectors [registerCount][largestVector]byte
	scalars [registerCount]uint64
}

// Machine is the state of assembly that has called out.
type Machine struct {
	// Handle does the work of a call out. It may panic, or switch goroutines.
	Handle func(number int)

	frame       unsafe.Pointer
	registers   *registers
	vectorBytes int
}

// Attach makes m serve the assembly that runs on a frame. The caller must keep m alive until that is over.
func (m *Machine) Attach(frame unsafe.Pointer, vectorBytes int) {
	if m.registers == nil {
		m.registers = new(registers)
	}
	m.frame, m.vectorBytes = frame, vectorBytes
	*headerOf(frame) = header{pin(unsafe.Pointer(m)), pin(unsafe.Pointer(m.registers)), uint32(vectorBytes), Budget}
}

// pin returns p as a number, and tells Go that what it points to cannot live on a stack, which may move.
func pin(p unsafe.Pointer) uint64 {
	if escape.never {
		escape.to = p
	}
	return uint64(uintptr(p))
}

var escape struct {
	never bool
	to    unsafe.Pointer
}

// Call is the part of a call out that is in Go.
func Call(frame unsafe.Pointer, number uint32) {
	(*(**Machine)(unsafe.Pointer(&headerOf(frame).machine))).Handle(int(number))
}
