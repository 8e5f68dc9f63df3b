// Package abi is what the code that ptxgo generates calls. Programs use package ptx instead.
//
// Go picks one version of this package for a whole program, so its names may only be added to.
//
// A generated file describes its module in a [Module], which is constant data. Each of its functions
// takes a [Thread], whose fields and methods give it:
//
//   - the special registers: Index, Ctaid, Ntid, Nctaid, Cluster, ExplicitCluster, TidX, TidY, TidZ, LaneID, Clock, Workspace
//   - the windowed spaces, unchecked (Shared, Local, Const, Params, with their sizes) or checked (SharedAt, LocalAt, ConstAt, ParamAt)
//   - global and generic memory: Window, Readable, Writable, Symbols, Fence, and the atomics of 16 and 128 bits
//   - the windows of assembly: OpenWindow, FillWindow, FindIndices, KeepPartialSums
//   - the same for a stretch of threads: BeginStretch, ReadStretch, WriteStretch, StretchHolds, EndStretch
//   - calls: Enter, Leave, Exiting, Alloca, StackSave, StackRestore
//   - loops: Tick, Poll, Yield, SetThread, Frame
//   - faults: Trap, BadSurface, OutsideSurface, NoChildBuffer
//   - the driver's functions: Printf, Malloc, Free, AssertFail
//   - child launches: SwapLastError, and the methods that start with Child
//   - matrices and reductions of a warp: Give, Regroup, Multiply, Butterfly, Take
//   - mbarriers: the methods that start with MBarrier
//   - clusters, bulk copies and textures: ClusterSync, and the methods that start with Bulk, Tensor and Texture
//   - waiting for other threads: Schedule, or Wait if Kernel.Synchronises is set and Kernel.Loops is not
//
// A global access tries a [Window] first, and only a miss does the full look-up:
//
//	var p unsafe.Pointer
//	if w := t.Window(0); w.Has4(addr) {
//		p = w.At(addr)
//	} else {
//		p = t.Readable(line, addr, 4, w)
//	}
package abi

import (
	"github.com/ptxgo/ptxgo/runtime/internal/cpu"
	"github.com/ptxgo/ptxgo/runtime/internal/memory"
	"github.com/ptxgo/ptxgo/runtime/internal/simt"
)

type (
	// Module describes a translated PTX module.
	Module = simt.Module
	// Variable describes a module variable in global or constant memory.
	Variable = simt.Variable
	// Chunk is part of a variable's first contents.
	Chunk = simt.Chunk
	// Relocation stores part of a variable's address in another's first contents.
	Relocation = simt.Relocation
	// Source maps PTX lines to the source that they were compiled from.
	Source = simt.Source
	// LinkedFile is one of the sources of a linked module.
	LinkedFile = simt.LinkedFile
	// Kernel describes an entry point and its portable version.
	Kernel = simt.Kernel
	// ClusterRules is what a kernel declares about its clusters.
	ClusterRules = simt.ClusterRules
	// Param describes a kernel parameter.
	Param = simt.Param
	// Lanes describes a version of a kernel in assembly.
	Lanes = simt.Lanes
	// Work is a kind of work that assembly leaves to Go.
	Work = simt.Work

	// Thread is what a generated function knows of the thread that it runs for.
	Thread = simt.Thread
	// Call is one running call of a device function, from Thread.Enter to Thread.Leave.
	Call = simt.Call
	// Window caches the bounds of one buffer. Loads and stores use separate windows,
	// so that a read-only buffer never enters a store's.
	Window = memory.Window
)

// The features of a CPU, for Lanes.Needs.
const (
	AVX2    = cpu.AVX2
	AVX512  = cpu.AVX512
	NEON    = cpu.NEON
	VNNI    = cpu.VNNI
	DotProd = cpu.DotProd
)

// The axes along which a version's blocks may be cut afresh.
const (
	AlongX = simt.AlongX
	AlongY = simt.AlongY
)
