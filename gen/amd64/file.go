// Package amd64 is the target of package backend for two levels of x86-64: v3, with AVX2, and v4, with AVX-512, and VNNI for products of bytes.
// It lists their registers (target.go), the operations that they lack (legalise.go) and their costs (costs.go).
// The other files select instructions on virtual registers, and print them once those have been allocated.
package amd64

import "github.com/ptxgo/ptxgo/gen/backend"

// BuildTag is the constraint of an assembly file, which its Go declarations must share.
const BuildTag = "amd64 && !purego"

// preamble follows the first line of a file.
var preamble = `
//go:build ` + BuildTag + `

#include "textflag.h"

// ` + frameReg + ` points to the frame, and spills lie below it. ` + budgetSlot + ` is what may be spent before Go must get a turn.
` + backend.Legend + `
#define CALLOUT(n) MOVL $n, ` + budgetSlot + `; CALL ` + backend.CallOutRoutine + "\n"

// File returns an assembly file that holds the functions, and opens with a comment of one line.
func File(comment string, functions ...backend.Function) []byte {
	return backend.File("// "+comment+"\n"+preamble, functions...)
}
