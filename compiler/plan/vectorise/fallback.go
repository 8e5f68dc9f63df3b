package vectorise

import (
	"github.com/ptxgo/ptxgo/compiler/plan/split"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// runInParts emits a body that is written for fewer lanes than the step has, in a loop over the step's threads.
func (z *vectoriser) runInParts(step split.Step, body *ssa.Func, lanes int) {
	whole, rounds := z.Lanes, z.rounds
	threads := z.Int(ssa.I32, int64(whole))
	if z.plan.Retiled != 0 {
		threads = z.Op(ssa.OpMinU, step.Left, threads)
	}
	z.Lanes, z.rounds = lanes, nil // to come back into the middle of this loop would make the flow irreducible
	z.Count("part", threads, z.Int(ssa.I32, int64(lanes)), func(first *ssa.Value) {
		end := z.NewBlock()
		z.newWidener(body, step.Beside(z.Builder.Builder, first)).linearise(end, nil)
		z.Block = end
	})
	z.Lanes, z.rounds = whole, rounds
}
