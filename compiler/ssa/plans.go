package ssa

import (
	"fmt"
	"strings"

	"github.com/ptxgo/ptxgo/compiler/diag"
)

// Plan is a way to run a block. A higher one is faster, and right for fewer kernels.
type Plan uint8

// The plans.
const (
	Threads Plan = iota + 1 // a coroutine for each thread, in Go
	Loops                   // loops over threads between barriers, in Go
	Lanes                   // the same with threads in vector lanes, in assembly
)

func (p Plan) String() string { return [...]string{"", "threads", "loops", "lanes"}[p] }

// Plans is what planning adds to a kernel.
type Plans struct {
	Go    *GoPlan
	Lanes []*LanesPlan // versions, the preferred first; none if Obstacle says why

	// Obstacle is what keeps the kernel off the lanes plan, and ObstaclePos its place.
	Obstacle    string
	ObstaclePos diag.Pos

	Lines map[int32]LineCost // nil unless an explanation was asked for

	LocalSize int  // bytes of local memory that the kernel's own function uses, after inlining
	UsesStack bool // a call or an alloca needs local memory beyond that
	Windows   int  // how many windows the OpLocates of the kernel and its callees use
}

// Best returns the fastest plan that the kernel has.
func (p *Plans) Best() Plan {
	if len(p.Lanes) > 0 {
		return Lanes
	}
	return p.Go.Plan
}

// GoPlan is the portable version of a kernel.
type GoPlan struct {
	Plan  Plan  // Threads or Loops
	Func  *Func // a thread function for Threads, and a block function for Loops
	Frame int   // bytes, a multiple of 64

	Segments     bool // some of it is scheduled as it runs
	Synchronises bool // a thread may wait for another
	Spins        bool // a thread may wait for another block

	Pauses bool // in every plan, a block returns at each barrier across the grid
	Pause  int  // and then this is the frame offset of its board.Pause
}

// Unit describes a kind of vector unit. Package target has one for each.
type Unit struct {
	Name                   string
	VectorBytes, Registers int
	Optional               bool // a CPU that has it has another unit too, which can take the blocks that suit it badly

	LeastShuffle     int  // the bytes of the smallest vector that an OpShuffleVector takes
	LeastMaskedStore int  // the bytes of the smallest element that an OpHostStoreMasked takes, or 0 if there is no such store
	FreeShuffles     bool // any OpShuffleVector is one instruction
	HasMasks         bool // it has OpHostLoadMasked and OpHostScatter, and masked accesses cost no more than plain ones
	FewCompares      bool // of integer vectors, only OpEq, OpLtS and OpLeU need no inverting
	StrictAtomics    bool // only a scalar that is aligned on the host can be read or changed at once

	Dots Dots // the signs with which it multiplies bytes
}

// LanesPlan is a version of a kernel for a vector unit.
type LanesPlan struct {
	Func  *Func // the lanes function; it ends in Return
	Frame int   // bytes, a multiple of 64; shared memory follows them

	// Locals is the offset of local memory if that is in the frame, or else 0.
	// It has room for one warp, or for each warp in turn if LocalsPersist is set.
	Locals        int
	LocalsPersist bool

	Unit       Unit  // it runs only on this
	Multiple   int   // it is right only if the width of the block is a multiple of this
	Assumption       // and only for such blocks
	Segments   bool  // some of it is scheduled as it runs
	Widths     []int // the lanes of each phase that has work for every thread

	Given int   // the offset in the frame of the settings that the runtime provides, as a callout.Given
	Setup *Func // a block function that fills in the others, once a launch

	CallOuts []CallOut
}

// Assumption narrows the blocks that a version is for. The zero value takes any.
type Assumption struct {
	Threads int // in all, or 0 for any number
	OneRow  bool
	Retiled Axis // the runtime cuts the blocks to suit, but for the last along this axis, whose rows may stop short
}

// Holds reports whether a block of the shape is one of them.
func (a Assumption) Holds(block [3]int) bool {
	rows := block[1] * block[2]
	return (a.Threads == 0 || a.Threads == block[0]*rows) && (!a.OneRow || rows == 1)
}

// Takes reports whether the version is right for a launch whose blocks have the shape.
func (p *LanesPlan) Takes(block [3]int) bool {
	return p.Retiled != 0 || block[0]%p.Multiple == 0 && p.Holds(block)
}

// Blocks describes those that the version takes.
func (p *LanesPlan) Blocks() string {
	if p.Retiled != 0 {
		return "any shape, with lanes along " + strings.ToLower(p.Retiled.String())
	}
	text := "any width"
	if p.Multiple > 1 {
		text = fmt.Sprint("a width that is a multiple of ", p.Multiple)
	}
	if p.OneRow {
		text += ", in one row"
	}
	if p.Threads > 0 {
		text += fmt.Sprintf(", with %d threads", p.Threads)
	}
	return text
}

// DropCode lets go of the functions of a planned kernel, and keeps what describes it.
func (k *Kernel) DropCode() {
	*k.Func = Func{Name: k.Name, Pos: k.Pos} // which others may still point to
	k.Go.Func = nil
	for _, version := range k.Lanes {
		version.Func, version.Setup, version.CallOuts = nil, nil, nil
	}
}
