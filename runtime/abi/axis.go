package abi

import "github.com/ptxgo/ptxgo/runtime/internal/simt"

// The axes along which a version's blocks may be cut afresh.
const (
	AlongX = simt.AlongX
	AlongY = simt.AlongY
)
