package compiler_test

import "github.com/ptxgo/ptxgo/compiler"

// Plan and Error are aliases of types that change freely. This stops compiling if a change breaks the promise.
var _ = func(m *compiler.Module, k *compiler.Kernel, e *compiler.Error) {
	_ = []string{m.File, m.Version, m.Target, k.Name, k.Obstacle, k.Best().String(), e.Message, e.Hint, e.Error()}
	_ = []int{m.AddressBits, k.ParamSize, k.SharedSize}
	_ = []int32{e.Pos.Line, e.Pos.Column}
	_ = []bool{m.Kernels[0] == k, k.Best() == compiler.Lanes, e.Kind == compiler.Unsupported}
}
