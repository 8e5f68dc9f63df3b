package backend_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// TestFlushing runs operations that flush on numbers whose results lie round the least normal number.
// Long runs of them take the CPU's mode, and short ones arithmetic. Between the runs come call outs, and operations that keep subnormals.
func TestFlushing(t *testing.T) {
	onEachUnit(t, func(t *testing.T, u unit) {
		var trials []trial
		for i, run := range []int{1, 3, 60, 60} {
			trials = append(trials, flushing(u, uint64(2*i), ssa.F32, run), flushing(u, uint64(2*i+1), u.full(ssa.F32), run))
		}
		runTrials(t, trials)
		if first, last := trials[0].compile("f"), trials[len(trials)-1].compile("f"); first.Flushes || !last.Flushes {
			t.Errorf("short runs use the mode: %v; long ones: %v", first.Flushes, last.Flushes)
		}
	})
}

func flushing(u unit, seed uint64, t ssa.Type, run int) trial {
	g := newGenerator(u, fmt.Sprint("flushing ", t, run), seed)
	operands := func(op ssa.Op) (args []*ssa.Value) {
		for range op.Arity() {
			args = append(args, g.Emit(ssa.OpHostLoad, t, inputsOf(t)+4*g.Int64N(48), ssa.ElemOf(t), g.frame()))
		}
		if len(args) > 1 && g.IntN(4) == 0 { // some constants rule out the results that need care
			args[len(args)-1] = g.Float(t, pick(g, 0x1p-126, 0x1p-125, 0x1p-100, 1-0x1p-23, 1, 1+0x1p-23, 3))
		}
		return args
	}
	for range 120 / run {
		for range run {
			op := pick(g, ssa.OpFAdd, ssa.OpFSub, ssa.OpFDiv, ssa.OpFMul, ssa.OpFMul, ssa.OpFMA, ssa.OpFMA)
			g.output(g.Rounded(op, ssa.Flushing, operands(op)...))
		}
		g.output(g.Op(ssa.OpFlush, operands(ssa.OpFlush)...))
		if run > 1 {
			g.callOut()
		}
		g.output(g.Op(ssa.OpFMul, operands(ssa.OpFMul)...))
	}
	tr := g.trial(30)
	for _, frame := range tr.frames {
		for at := range uint64(inputBytes / 4) {
			bits := uint64(math.Float32bits(pick[float32](g, 0x1p-126, 0x1p-126, 0x1p-125, 1, 1, 2, 0x1p127))) + g.Uint64N(5) - 2
			write(frame, frameAddress+uint64(inputsOf(t))+4*at, 4, pick(g, bits, bits, bits, bits|1<<31, 0))
		}
	}
	return tr
}
