package ptx

import (
	"cmp"
	"errors"
	"fmt"
	"sort"
	"strings"

	"github.com/ptxgo/ptxgo/runtime/internal/fault"
	"github.com/ptxgo/ptxgo/runtime/internal/simt"
)

// The kinds of [Fault], for errors.Is. The functions that manage memory return them too.
var (
	// ErrOutOfBounds is an access outside every buffer, or outside shared, local or constant memory.
	// The sanitizer also reports one that leaves its variable there.
	ErrOutOfBounds = fault.ErrOutOfBounds
	// ErrMisaligned is an access whose address is not a multiple of its size.
	ErrMisaligned = fault.ErrMisaligned
	// ErrReadOnly is a store or an atomic on constant memory, or on a buffer that was declared read-only.
	ErrReadOnly = fault.ErrReadOnly
	// ErrUseAfterFree is a use of a buffer that has been freed, or of a module that has been unloaded.
	ErrUseAfterFree = fault.ErrUseAfterFree
	// ErrTrap is a trap instruction, or an operand that a GPU traps on, such as a bad function pointer or tensor map.
	ErrTrap = fault.ErrTrap
	// ErrAssert is a failed assert in device code.
	ErrAssert = fault.ErrAssert
	// ErrStackOverflow is a thread that needs more than Options.StackSize allows.
	ErrStackOverflow = fault.ErrStackOverflow
	// ErrDeadlock is a block in which every thread waits at a barrier or a warp operation that cannot complete.
	ErrDeadlock = fault.ErrDeadlock
	// ErrInvalidLaunch is a bad configuration or argument. The kernel has not run.
	ErrInvalidLaunch = fault.ErrInvalidLaunch
	// ErrLimit is a request beyond a limit in [Options], or on child launches.
	ErrLimit = fault.ErrLimit
	// ErrInternal is a bug in ptxgo.
	ErrInternal = fault.ErrInternal

	// ErrRace is two accesses, one of them a write, that nothing orders. Only the sanitizer reports it and the next two.
	ErrRace = fault.ErrRace
	// ErrUninitialised is a value from memory that was never written, which decides a branch or an address or reaches a buffer.
	ErrUninitialised = fault.ErrUninitialised
	// ErrCollective is a warp operation whose mask leaves out the lane that runs it, or that needs a lane which never comes.
	ErrCollective = fault.ErrCollective
)

// Fault is the error of a launch that failed. Its outputs may be partly written, but
// nothing writes to them any more, and the device can still be used.
type Fault struct {
	Kind   error  // one of this package's Err values
	Detail string // what happened, in words
	Kernel string // its name in the PTX
	Name   string // its name in Go, which the message uses

	// These say where. Line is 0 if no instruction is to blame, and then the rest mean nothing.
	File          string
	Line          int
	Source        string // the "file:line" that the instruction was compiled from, if the PTX says
	Block, Thread Dim3

	// These describe a bad access.
	Address  uint64
	Buffer   string // the name of the nearest argument or buffer, if one is near
	Argument int    // the position of that argument, from 1; or 0 if Buffer is not one
	Offset   int64  // of Address from the start of Buffer, in bytes

	// Other is the access that this one races with, or the load of an uninitialised value, whose thread is not known.
	// Its Line is 0 if there is none.
	Other Place
}

// Error gives the place, the kind and the detail on one line.
func (f *Fault) Error() string {
	var text strings.Builder
	if f.Line != 0 {
		fmt.Fprintf(&text, "%s:%d: ", f.File, f.Line)
	}
	fmt.Fprintf(&text, "kernel %s", cmp.Or(f.Name, f.Kernel))
	if f.Source != "" {
		fmt.Fprintf(&text, " (%s)", f.Source)
	}
	if f.Line != 0 {
		fmt.Fprintf(&text, ", block %v, thread %v", f.Block, f.Thread)
	}
	fmt.Fprintf(&text, ": %v: %s", f.Kind, f.Detail)
	return text.String()
}

// Unwrap returns f.Kind, so that errors.Is matches it.
func (f *Fault) Unwrap() error { return f.Kind }

// Place is an instruction, and a thread that runs it. Its fields are as in [Fault].
type Place struct {
	File          string
	Line          int
	Source        string
	Block, Thread Dim3
}

func newPlace(m *simt.Module, at fault.Place) Place {
	position := func(p [3]uint32) Dim3 { return Dim3{int(p[0]), int(p[1]), int(p[2])} }
	p := Place{File: m.File, Line: at.Line, Block: position(at.Block), Thread: position(at.Thread)}
	if i := sort.Search(len(m.Sources), func(i int) bool { return m.Sources[i].Line > at.Line }); i > 0 {
		p.Source = m.Sources[i-1].Place
	}
	for _, file := range m.Linked {
		if at.Line > file.LinesBefore {
			p.File, p.Line = file.Name, at.Line-file.LinesBefore
		}
	}
	return p
}

func newFault(m *simt.Module, kernel *simt.Kernel, e *fault.Error) *Fault {
	at := newPlace(m, e.Place)
	f := &Fault{
		Kind: e.Kind, Detail: e.Detail, Kernel: kernel.Name, Name: goName(kernel),
		File: at.File, Line: at.Line, Source: at.Source, Block: at.Block, Thread: at.Thread,
		Address: e.Address, Buffer: e.Buffer, Argument: e.Argument, Offset: e.Offset,
	}
	if e.Other.Line == 0 {
		return f
	}
	f.Other = newPlace(m, e.Other)
	if f.Detail += fmt.Sprintf(" at %s:%d", f.Other.File, f.Other.Line); f.Other.Source != "" {
		f.Detail += fmt.Sprintf(" (%s)", f.Other.Source)
	}
	if f.Kind == ErrRace {
		f.Detail += fmt.Sprintf(" by block %v, thread %v", f.Other.Block, f.Other.Thread)
	}
	return f
}

// joinFaults returns the fault of a launch, joined with any more that the sanitizer has found.
func joinFaults(m *simt.Module, kernel *simt.Kernel, first *fault.Error) error {
	faults := []error{newFault(m, kernel, first)}
	if len(first.More) == 0 {
		return faults[0]
	}
	for _, e := range first.More {
		faults = append(faults, newFault(m, kernel, e))
	}
	return errors.Join(faults...)
}
