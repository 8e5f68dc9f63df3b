// Package amd64 prints lanes functions as Go assembly, for two levels of x86-64:
// v3, with AVX2, is the narrow unit, and v4, with AVX-512, is the wide one.
//
// Expansion rewrites the operations that have no instruction as ones that do. Sinking and scheduling move
// operations to where they need fewer registers. Selection turns each into instructions on virtual registers,
// package regalloc places those, and printing writes the text.
//
// The result is a leaf function that Go calls with a frame, aligned to 64 bytes, and 0 to start.
// It gives 0 when it has finished. For call out k it gives k+1, and Go calls it with that number to resume.
// It keeps its spills, and its registers during a call out, below the frame.
package amd64

import (
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/gen/regalloc"
)

// BuildTag is the constraint of an assembly file, which its Go declarations must share.
const BuildTag = "amd64 && !purego"

// Function is a lanes function in assembly.
type Function struct {
	Spill int // the bytes that it needs below its frame, a multiple of 64

	text      []byte
	constants pool // that text refers to
}

// Compile prints f, which was built for the unit, as
//
//	func symbol(frame unsafe.Pointer, resume uint32) uint32
//
// It leaves f unchanged. Like any pass, it panics if f breaks the rules of package ssa.
func Compile(f *ssa.Func, unit ssa.Unit, symbol string) Function {
	f, t := f.Clone(), targets[unit]
	expand(f, t)
	sinkIntoCold(f)
	schedule(f, t)
	code := selectInstructions(f, t)
	code.Prune()
	return printFunction(symbol, code, regalloc.Allocate(code.Func))
}

// preamble follows the first line of a file.
const preamble = `
//go:build ` + BuildTag + `

#include "textflag.h"

// ` + frameReg + ` points to the frame, and spills lie below it. ` + budgetSlot + ` is what may be spent before Go must get a turn.
// A result of k asks Go to do call out k-1, and then to call again with that k, which leads to the label resumeK.
`

// File returns an assembly file that holds the functions, and opens with a comment of one line.
func File(comment string, functions ...Function) []byte {
	text, shared := []byte("// "+comment+"\n"+preamble), pool{}
	for _, fn := range functions {
		text = shared.link(append(text, '\n'), fn)
	}
	return shared.appendData(text)
}
