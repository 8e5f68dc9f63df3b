package gen

import (
	"fmt"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// A Plan is a way to run a block of threads. A higher one is faster, and right for fewer kernels.
type Plan uint8

// The plans.
const (
	Threads = Plan(ssa.Threads) // a coroutine for each thread
	Loops   = Plan(ssa.Loops)   // loops over the threads, between barriers
	Lanes   = Plan(ssa.Lanes)   // threads in vector lanes, in assembly
)

// String returns "threads", "loops" or "lanes". The zero Plan, which sets no limit in [Options], has the empty name.
func (p Plan) String() string {
	if p > Lanes {
		return fmt.Sprintf("Plan(%d)", p)
	}
	return ssa.Plan(p).String()
}

// MarshalText returns the plan's name.
func (p Plan) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText sets p to the plan that has the given name.
func (p *Plan) UnmarshalText(name []byte) error {
	for plan := range Lanes + 1 {
		if plan.String() == string(name) {
			*p = plan
			return nil
		}
	}
	return fmt.Errorf("plan %q is not one of threads, loops and lanes", name)
}
