package ptx

import (
	"fmt"

	"github.com/ptxgo/ptxgo/runtime/abi"
	"github.com/ptxgo/ptxgo/runtime/internal/cpu"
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
// the kernel's .reqntid, or for one row if it has none. [Module.Version] says more.
func (m *Module) Plan(kernel string, block Dim3) (Plan, error) {
	version, err := m.Version(kernel, Config{Grid: Dim3{X: 1}, Block: block})
	return version.Plan, err
}

// Version describes the code that runs a launch. "ptxgo info -explain" says which of its lines are slow.
type Version struct {
	Plan Plan

	// The rest is set only for [Lanes].
	Target   string // as -targets names it, such as "avx2"
	Multiple int    // it takes only blocks whose width is a multiple of this
	Retiled  bool   // it cuts the grid into blocks of its own, so their shape costs nothing
}

// String returns words such as "lanes (avx2, widths that are a multiple of 16)", which may change in any release.
func (v Version) String() string {
	switch {
	case v.Plan != Lanes:
		return v.Plan.String()
	case v.Multiple > 1:
		return fmt.Sprintf("lanes (%s, widths that are a multiple of %d)", v.Target, v.Multiple)
	case v.Retiled:
		return fmt.Sprintf("lanes (%s, retiled)", v.Target)
	}
	return fmt.Sprintf("lanes (%s, any width)", v.Target)
}

// Version returns the version of a kernel that a launch with config's grid and block gets on this CPU.
func (m *Module) Version(kernel string, config Config) (Version, error) {
	i, err := m.kernelIndex(kernel)
	if err != nil {
		return Version{}, err
	}
	k := &m.instance.Kernels[i]
	switch lanes := m.lanesFor(k, config.Grid.filled().unsigned(), blockFor(k, config.Block).unsigned()); {
	case lanes != nil:
		return Version{Plan: Lanes, Target: targetOf(lanes.Needs), Multiple: max(1, int(lanes.Multiple)), Retiled: lanes.Retiled != 0}, nil
	case k.Loops:
		return Version{Plan: Loops}, nil
	}
	return Version{Plan: Threads}, nil
}

func targetOf(needs cpu.Features) string {
	switch {
	case needs.Has(cpu.NEON):
		return "neon"
	case needs.Has(cpu.AVX512):
		return "avx512"
	}
	return "avx2"
}

func (m *Module) lanesFor(k *abi.Kernel, grid, block simt.Dim3) *abi.Lanes {
	return simt.LanesFor(k, grid, block, m.device.features)
}
