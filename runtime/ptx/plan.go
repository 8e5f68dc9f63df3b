package ptx

import (
	"fmt"

	"github.com/ptxgo/ptxgo/runtime/abi"
	"github.com/ptxgo/ptxgo/runtime/internal/simt"
)

// Plan is a way to run a kernel's blocks. A higher one is faster.
type Plan uint8

// The plans.
const (
	Threads Plan = iota + 1 // each thread by itself, in Go
	Loops                   // loops over threads between barriers, in Go
	Lanes                   // threads in the lanes of the vector unit, in assembly
)

// String returns "threads", "loops" or "lanes".
func (p Plan) String() string {
	if p < Threads || p > Lanes {
		return fmt.Sprintf("Plan(%d)", p)
	}
	return [...]string{"threads", "loops", "lanes"}[p-Threads]
}

// Plan returns the plan that a kernel uses on this CPU, with blocks of the given shape. The zero Dim3 stands for
// the kernel's .reqntid, or for one row if it has none.
func (m *Module) Plan(kernel string, block Dim3) (Plan, error) {
	i, err := m.kernelIndex(kernel)
	if err != nil {
		return 0, err
	}
	switch k := &m.instance.Kernels[i]; {
	case m.lanesFor(k, simt.Dim3{X: 1, Y: 1, Z: 1}, blockFor(k, block).unsigned()) != nil:
		return Lanes, nil
	case k.Loops:
		return Loops, nil
	}
	return Threads, nil
}

func (m *Module) lanesFor(k *abi.Kernel, grid, block simt.Dim3) *abi.Lanes {
	return simt.LanesFor(k, grid, block, m.device.features)
}
