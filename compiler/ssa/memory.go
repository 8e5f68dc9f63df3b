package ssa

import (
	"fmt"

	"github.com/ptxgo/ptxgo/compiler/diag"
)

// Space is a state space. Generic and global addresses are I64, zero-extended in a 32-bit module.
// The others are I32 offsets, and their generic address is that plus the base of their window.
type Space uint8

// The state spaces.
const (
	Generic Space = iota
	Global
	Shared
	Local
	Constant
	Parameter // the kernel's parameter bytes
)

// WindowSize is the extent of the generic addresses of each windowed space.
const WindowSize = 1 << 24

// IsWindowed reports whether s has I32 addresses of its own.
func (s Space) IsWindowed() bool { return s >= Shared }

// Window returns the special register that holds the base of a windowed space.
func (s Space) Window() Special { return SharedWindow + Special(s-Shared) }

func (s Space) String() string {
	return [...]string{"generic", "global", "shared", "local", "const", "param"}[s]
}

// Elem is the format of one element in memory.
type Elem uint8

// The formats. Reading a narrow one extends it to I32.
const (
	ElemU8 Elem = iota
	ElemS8
	ElemU16
	ElemS16
	ElemI32
	ElemI64
	ElemF32
	ElemF64
)

var elemTable = [...]struct {
	name string
	size int
	typ  Type
}{
	{"u8", 1, I32}, {"s8", 1, I32}, {"u16", 2, I32}, {"s16", 2, I32},
	{"i32", 4, I32}, {"i64", 8, I64}, {"f32", 4, F32}, {"f64", 8, F64},
}

// ElemOf returns the format that holds the whole of an element of t, which is a number.
func ElemOf(t Type) Elem { return ElemI32 + Elem(t.Scalar()-I32) }

// Size returns e's size in bytes.
func (e Elem) Size() int { return elemTable[e].size }

// Type returns the type that e has in a register.
func (e Elem) Type() Type { return elemTable[e].typ }

// IsSigned reports whether reading e extends its sign.
func (e Elem) IsSigned() bool { return e == ElemS8 || e == ElemS16 }

func (e Elem) String() string { return elemTable[e].name }

// AtomicOp is what an OpAtomic stores, given the old element and the operands b and c.
// Only CompareSwap takes a 16-bit element: lowering builds the other narrow atomics from it.
type AtomicOp uint8

// The atomic operations.
const (
	AtomicNone AtomicOp = iota
	AtomicAdd           // of integers or floats; F32 flushes subnormals unless it is in shared memory
	AtomicExchange
	AtomicCompareSwap // old == b ? c : old
	AtomicAnd
	AtomicOr
	AtomicXor
	AtomicMinS
	AtomicMinU
	AtomicMaxS
	AtomicMaxU
	AtomicInc // old >= b ? 0 : old+1
	AtomicDec // old == 0 || old > b ? b : old-1
)

func (op AtomicOp) String() string {
	return [...]string{"none", "add", "exch", "cas", "and", "or", "xor", "min.s", "min.u", "max.s", "max.u", "inc", "dec"}[op]
}

// Stream is a guess at how an access moves through memory that nothing has touched lately.
type Stream uint8

// The streams.
const (
	NoStream Stream = iota
	Tiles           // the next block goes on along the same rows
	Sweep           // later blocks take what follows
	Walk            // likewise, and a loop takes them in order
)

func (s Stream) suffix() string { return [...]string{"", " tiles", " sweep", " walk"}[s] }

// Distant is the Aux of an OpPrefetch for what will not be read for a while, and so had better stay out of the nearest cache.
type Distant struct{}

func (Distant) aux()           {}
func (Distant) String() string { return "distant" }

// Access describes a load, a store or an atomic.
type Access struct {
	Space  Space
	Elem   Elem
	Count  int // elements side by side, at least 1
	Atomic AtomicOp
	Ordering
	Whole    bool // four I32 in global memory that another thread sees change at once
	ReadOnly bool // nothing writes there during the launch, as ld.global.nc promises
	Proven   bool // the guard pass has shown, or an OpCheck or a stretch has checked, that it is valid
	Fallback bool // its code has a faster copy, which nearly every group takes
	Alone    bool // only one lane of its group is active
	Stream   Stream
	Strides  bool // a loop with a barrier moves it on, as from one tile to the next

	Deferrable bool // an atomic addition that other workers need not see until the launch is over
}

// Size returns the bytes that a touches, which is also the alignment that it needs.
func (a *Access) Size() int { return a.Count * a.Elem.Size() }

func (a *Access) String() string {
	text := a.Space.String() + " " + a.Elem.String()
	if a.Count > 1 {
		text += fmt.Sprintf("x%d", a.Count)
	}
	if a.Atomic != AtomicNone {
		text += " " + a.Atomic.String()
	}
	return text + flag(a.IsOrdered(), " "+a.Ordering.String()) + flag(a.Whole, " whole") + flag(a.ReadOnly, " readonly") + flag(a.Strides, " strides") +
		flag(a.Deferrable, " deferrable") + flag(a.Proven, " proven") + flag(a.Fallback, " fallback") + flag(a.Alone, " alone") + a.Stream.suffix()
}

func flag(set bool, name string) string {
	if set {
		return name
	}
	return ""
}

// Span is the memory that a run of accesses touches, as offsets from their common address.
// It is valid if Size bytes from Start are in bounds and Start is aligned to Align.
type Span struct {
	Space       Space
	Start       int64
	Size, Align int
	Aligned     bool // the alignment is proven, and needs no test

	// An OpLocate looks in Window, a cache of one buffer's bounds that holds only writable ones if Write
	// is set. An access whose OpLocate gave nil does the full look-up, which refills that window.
	Window int
	Write  bool

	// If the span of an OpCheck is not valid, one of these accesses faults.
	Probes []Probe
}

// Probe stands for one access of a span.
type Probe struct {
	Offset int64
	Size   int
	Write  bool
	Pos    diag.Pos
}

func (s *Span) String() string {
	text := fmt.Sprintf("%s %d..%d align %d", s.Space, s.Start, s.Start+int64(s.Size), s.Align)
	if !s.Space.IsWindowed() {
		text += fmt.Sprintf(" window %d", s.Window)
	}
	return text
}
