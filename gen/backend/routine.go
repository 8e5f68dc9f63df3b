package backend

// A routine is a small lanes function that others call. It takes its operands from the frame, and the caller keeps nothing
// in the few registers that it uses. It lies in the pool, so all the functions of a file share it.

import (
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/gen/regalloc"
)

type routine struct {
	symbol   string
	clobbers regalloc.RegSet
}

// compileRoutines compiles what c's function calls.
func (c *compilation) compileRoutines() map[*ssa.Func]routine {
	routines := map[*ssa.Func]routine{}
	for v := range c.f.Values {
		f, isCall := v.Aux.(*ssa.Func)
		if _, done := routines[f]; done || !isCall {
			continue
		}
		callee := c.newCompilation(f, "", Options{NoOptimise: c.NoOptimise, Verify: c.Verify})
		callee.writer.isRoutine = true
		callee.run()
		r := routine{symbol: c.writer.pool.routine(f.Name, callee.writer.text.Bytes())}
		for _, b := range callee.graph.Blocks {
			for _, in := range b.Instrs {
				r.clobbers |= in.Registers()
			}
		}
		c.writer.pool.Add(callee.writer.pool)
		c.hasDots, c.flushes = c.hasDots || callee.hasDots, c.flushes || callee.flushes
		if routines[f] = r; callee.slots > 0 {
			c.writer.routineSlots = max(c.writer.routineSlots, callee.writer.slotArea)
		}
	}
	return routines
}

// Call makes in, which has no code, stand for the OpCall v.
func (g *Graph) Call(v *ssa.Value, in *regalloc.Instr) {
	in.Clobbers, in.SideEffect, g.calls[in] = g.routines[v.Aux.(*ssa.Func)].clobbers, true, v
}

func (w *Writer) call(v *ssa.Value) {
	w.From(int(v.Pos.Line))
	w.Line("CALL", w.graph.routines[v.Aux.(*ssa.Func)].symbol)
}

// IsRoutine reports whether the function is one. It then finds the frame in its register, and may keep two words at [RoutineWords].
func (w *Writer) IsRoutine() bool { return w.isRoutine }
