package abi

import "github.com/ptxgo/ptxgo/runtime/callout"

type (
	// Access describes a load or a store that assembly leaves to the runtime.
	Access = callout.Access
	// Term is one part of its address.
	Term = callout.Term
)

// The spaces of an Access, other than global memory.
const (
	InShared = callout.Shared
	InLocal  = callout.Local
	InConst  = callout.Const
	InParams = callout.Param
)

// The types of a Term, other than 64 bits.
const (
	U32 = callout.U32
	S32 = callout.S32
)
