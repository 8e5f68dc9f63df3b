// Package fault describes why a launch failed. Package ptx turns its errors into the ones that users see.
package fault

import (
	"errors"
	"fmt"
)

// The kinds of fault. Package ptx exports and documents them.
var (
	ErrOutOfBounds   = errors.New("out of bounds")
	ErrMisaligned    = errors.New("misaligned address")
	ErrReadOnly      = errors.New("write to read-only memory")
	ErrUseAfterFree  = errors.New("use after free")
	ErrTrap          = errors.New("trap")
	ErrAssert        = errors.New("failed assert")
	ErrStackOverflow = errors.New("stack overflow")
	ErrDeadlock      = errors.New("deadlock")
	ErrInvalidLaunch = errors.New("invalid launch")
	ErrLimit         = errors.New("limit exceeded")
	ErrInternal      = errors.New("bug in ptxgo")

	ErrRace          = errors.New("data race")
	ErrUninitialised = errors.New("uninitialised value")
	ErrCollective    = errors.New("bad collective")
)

// Error is a fault, with as much of its place as is known.
type Error struct {
	Kind   error
	Detail string

	Place
	Other Place    // a second instruction that is involved, with which Detail ends
	More  []*Error // further findings of the sanitizer

	// These describe a bad access.
	Address  uint64
	Buffer   string // the nearest one, if any is near
	Argument int    // the kernel parameter that Buffer was passed as, from 1; or 0
	Offset   int64  // of Address from the start of Buffer
}

// Place is an instruction, and a thread that runs it.
type Place struct {
	Line          int // in the PTX; 0 if no instruction is to blame
	Block, Thread [3]uint32
}

// New returns a fault that has no place yet.
func New(kind error, format string, args ...any) *Error {
	return &Error{Kind: kind, Detail: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Kind.Error() + ": " + e.Detail }

// Unwrap returns the kind of the fault.
func (e *Error) Unwrap() error { return e.Kind }
