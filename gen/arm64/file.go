// Package arm64 is the target of package backend for NEON, as every Armv8.0 processor has it. Only dot products of bytes need more.
// It lists its registers and costs (target.go), and the operations that it lacks (legalise.go).
// The other files select instructions on virtual registers, and print them once those have been allocated.
package arm64

import "github.com/ptxgo/ptxgo/gen/backend"

// BuildTag is the constraint of an assembly file, which its Go declarations must share.
// Earlier assemblers lack most of NEON's floating-point instructions.
const BuildTag = "arm64 && go1.27 && !purego"

// preamble follows the first line of a file.
const preamble = `
//go:build ` + BuildTag + `

#include "textflag.h"

// ` + frameReg + ` points to the frame, ` + slotsReg + ` to the spills below it, and ` + poolReg + ` to the constants.
// ` + budgetReg + ` is what may be spent before Go must get a turn.
` + backend.Legend + `
#define CALLOUT(n) MOVD $n, ` + budgetReg + `; CALL ` + backend.CallOutRoutine + "\n"

// File returns an assembly file that holds the functions, and opens with a comment of one line.
func File(comment string, functions ...backend.Function) []byte {
	return backend.File("// "+comment+"\n"+preamble, functions...)
}
