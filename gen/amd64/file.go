// Package amd64 prints lanes functions as Go assembly.
package amd64

import "github.com/ptxgo/ptxgo/compiler/ssa"

// BuildTag is the constraint of an assembly file, which its Go declarations must share.
const BuildTag = "amd64 && !purego"

// File is one assembly file. The zero value is empty and ready to use.
type File struct{}

// Add compiles plan.Func, which it leaves unchanged, to the function
//
//	func symbol(frame unsafe.Pointer, resume uint32) uint32
//
// and returns how many bytes the function needs below frame, a multiple of 64.
// Like any pass, it panics if its input breaks the rules of package ssa.
func (f *File) Add(symbol string, plan *ssa.LanesPlan) (spill int) {
	panic("amd64: cannot compile " + symbol)
}

// Bytes returns the text of the file, from its "Code generated" line on.
func (f *File) Bytes() []byte { return nil }
