package ssa

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/diag"
)

// Module is one PTX module. Funcs stay as lowering made them, and planning uses up each Kernel.Func.
type Module struct {
	File        string // the name of the source, for messages
	Version     string // as in .version
	Target      string // the sm_ of .target
	AddressBits int    // 32 or 64

	Kernels   []*Kernel
	Refused   []*Kernel // those that were left out for their Refusals
	Funcs     []*Func   // device functions
	Vars      []*Var
	ConstSize int // bytes of constant memory

	// Linked lists the files that were linked with File. Their lines are numbered on from its last.
	Linked []LinkedFile

	// SourceLines maps a PTX line to the "file:line" that .loc gives for it.
	SourceLines map[int]string

	// Planned holds the device functions that the plans of the kernels call.
	Planned []*Func

	Notes *Notes // nil unless the module is compiled for the sanitizer
}

// LinkedFile is one of the sources of a linked module.
type LinkedFile struct {
	Name        string
	LinesBefore int
}

// Place returns the file that a line of the module is in, and its number there.
func (m *Module) Place(line int) (file string, lineInFile int) {
	for _, f := range slices.Backward(m.Linked) {
		if line > f.LinesBefore {
			return f.Name, line - f.LinesBefore
		}
	}
	return m.File, line
}

// Var is a module variable in global or constant memory.
type Var struct {
	Name        string
	Space       Space
	Size, Align int
	Offset      int     // its address, for one in constant memory
	Init        []Chunk // in rising order; other bytes are zero
	Relocs      []Reloc
	Reference   string // "texture" or "surface", if it holds the handle that such a reference is bound to
	Pos         diag.Pos
}

// Chunk is part of a variable's first contents.
type Chunk struct {
	At    int
	Bytes []byte
}

// Reloc stores part of a variable's address in another's first contents, when the module is loaded.
type Reloc struct {
	At, Size int // the bytes that it fills
	Var      int // an index into Module.Vars
	Addend   int64
	Generic  bool // it wants the generic address of a constant
	Shift    int  // low bits of the address to drop
}

// Kernel is an entry point.
type Kernel struct {
	Name      string
	Func      *Func
	Params    []Param
	ParamSize int
	Pos       diag.Pos

	// Lower, unless it is nil, makes the code that Func has been emptied of to save room.
	Lower func() *Func

	Refusals []*diag.Error // what it reaches and ptxgo cannot translate; if there are any, Func is unfinished
	Children []*Kernel     // those that it may launch, at any depth
	Address  int64         // what a pointer to it holds, or 0 if nothing takes one

	SharedSize    int    // static bytes; dynamic shared memory starts here
	DynamicShared bool   // it refers to dynamic shared memory
	Registers     int    // declared, for reports
	RequiredBlock [3]int // .reqntid, or zeros
	MaxThreads    int    // the product of .maxntid, or 0
	Cluster       ClusterRules

	Plans
}

// Param is a kernel parameter.
type Param struct {
	Name                string
	Offset, Size, Align int
	Type                string // its PTX type without the dot, such as "u64"; of an element, for an array
	Array               bool
	Pointer             bool // it is marked .ptr
}
