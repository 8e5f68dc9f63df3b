// Package simt runs the blocks of a kernel. It holds the descriptors that generated code fills in,
// and the [Thread] that generated code calls; package abi exports both.
//
// A [Launch] is the state that all the blocks of a grid share. A [Runner] runs them one after
// another on its own frame, in whichever plan the launch has chosen.
package simt

import (
	"unsafe"

	"github.com/ptxgo/ptxgo/runtime/internal/cpu"
)

// Module describes a translated PTX module. It is constant data: loading it on a device makes the variables.
type Module struct {
	File        string // the name of the PTX source, for messages
	AddressBits int    // 32 or 64
	ConstSize   int    // bytes of constant memory
	Variables   []Variable
	Kernels     []Kernel
	Sources     []Source     // in rising order of Line
	Linked      []LinkedFile // in rising order of LinesBefore
}

// LinkedFile is a PTX source that was linked with Module.File. Its lines are numbered on from those before it.
type LinkedFile struct {
	Name        string
	LinesBefore int
}

// Variable is a module variable.
type Variable struct {
	Name        string
	Constant    bool // it is in constant memory, at Offset, and not in global memory
	Offset      int
	Size, Align int64
	Init        []Chunk // other bytes start as zero
	Relocations []Relocation
	Reference   string // "texture" or "surface", if it holds the handle that such a reference is bound to
}

// Chunk is part of a variable's first contents.
type Chunk struct {
	At    int
	Bytes string
}

// Relocation stores part of a variable's address in another's first contents.
type Relocation struct {
	At, Size int // the bytes that it fills
	Variable int // an index into Module.Variables
	Addend   int64
	Generic  bool // it wants the generic address of a constant, and not its offset
	Shift    int  // low bits of the address to drop
}

// Source says that the PTX from Line up to the next Source came from Place, a "file:line", or from nowhere if that is empty.
type Source struct {
	Line  int
	Place string
}

// Kernel describes an entry point.
type Kernel struct {
	Name      string // in the PTX
	GoName    string // for faults and profiles; if it is empty, Name
	Params    []Param
	ParamSize int
	Address   uint64 // by which a kernel launches it, or 0

	SharedSize    int    // static bytes; dynamic shared memory starts here
	LocalSize     int    // bytes of local memory that the kernel's own function uses
	UsesStack     bool   // a call or an alloca needs local memory beyond that
	RequiredBlock [3]int // .reqntid, or zeros
	MaxThreads    int    // the product of .maxntid, or 0
	Cluster       ClusterRules
	Windows       int // how many windows Thread.Window offers

	// Run is the portable version. It runs one thread, or the whole block if Loops is set.
	Run          func(*Thread)
	Loops        bool
	Frame        int  // the bytes that Run uses at Thread.Frame, a multiple of 64
	Synchronises bool // a thread may wait for another
	Spins        bool // a thread may wait for another block

	Pauses bool // in every version, a block returns at each barrier across the grid, and is run again once all have
	Pause  int  // then this is the frame offset of its board.Pause

	Watch func(*Launch) Watcher // nil unless Run has the checks of the sanitizer

	// Lanes are the versions in assembly, the preferred first. The file that holds them sets both of these in its init function.
	Lanes []Lanes
	Work  []Work
}

// Param is a kernel parameter.
type Param struct {
	Name         string
	Offset, Size int
	Float        bool // it is declared .f32 or .f64
}

// Lanes is a version of a kernel for the vector unit.
//
// Its memory is one aligned block, of which only local and shared memory start a launch cleared: Spill bytes, the frame pointer,
// Frame bytes, shared memory, and then slack. Local, constant and parameter memory have slack on both sides.
type Lanes struct {
	Needs    cpu.Features // it runs only on a CPU that has these
	Multiple uint32       // it is right only if %ntid.x is a multiple of this
	Threads  uint32       // and if a block has so many, unless this is 0
	OneRow   bool         // and, if this is set, they are all in one row
	Retiled  Axis         // if this is set, it takes any block, and [Launch.Retile] makes it suit

	Flushes bool // it has the CPU flush subnormals

	Spill, Frame int // bytes

	// Locals is the offset of local memory if that is in the frame, or else 0.
	// It has room for one warp, or for each warp in turn if LocalsPersist is set.
	Locals        int
	LocalsPersist bool

	Given int           // the offset in the frame of a callout.Given
	Setup func(*Thread) // runs before the first block of a launch on each frame; it must empty the windows there

	Run      func(frame unsafe.Pointer) // runs a block
	CallOuts string                     // its sites, as package callout writes them
	table    siteTable
}

// LanesFor returns the first version of k in assembly that suits a launch's shape and runs on the given CPU, or nil.
func LanesFor(k *Kernel, grid, block Dim3, has cpu.Features) *Lanes {
	for i := range k.Lanes {
		if version := &k.Lanes[i]; version.suits(grid, block) && has != cpu.None && has.Has(version.Needs) {
			return version
		}
	}
	return nil
}

func (l *Lanes) suits(grid, block Dim3) bool {
	if l.Retiled != 0 {
		return l.Retiled == AlongX || AlongY.extent(grid, block) >= leastColumn
	}
	threads := block.X * block.Y * block.Z
	return (l.Multiple <= 1 || block.X%l.Multiple == 0) && (l.Threads == 0 || l.Threads == threads) && (!l.OneRow || block.X == threads)
}
