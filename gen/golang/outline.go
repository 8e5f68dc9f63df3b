package golang

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// The time that Go takes over a function grows much faster than its size. So in a huge block function,
// each loop over threads becomes a function literal, which Go compiles on its own:
//
//	row := uint32(0)          abi.Phase(func() {
//	for {               =>        row := uint32(0)
//	    ...                       for { ... }
//	}                         })
//
// What a thread keeps from one phase to the next is in the frame, so those capture little, and nearly all of it by value.

// hugeFunction is the size, in Go's nodes, from which that is worth it.
const hugeFunction = 3 * bigFunction

// findPhases returns the headers of the loops to set apart, each with its size in nodes.
func findPhases(fn *ssa.Func, role role, nest *analysis.Loops) map[*ssa.Block]int {
	if role != blockFunction || nodesIn(fn.Blocks) < hugeFunction {
		return nil
	}
	phases, inPhase := map[*ssa.Block]int{}, map[*analysis.Loop]bool{}
	for _, loop := range nest.All {
		if inPhase[loop] = inPhase[loop.Parent]; !inPhase[loop] && isOverThreads(loop.Header) && hasOneWayOut(loop, nest) {
			phases[loop.Header], inPhase[loop] = nodesIn(loop.Blocks), true
		}
	}
	if len(phases) == 1 {
		return nil // It would be as large as the function.
	}
	return phases
}

func nodesIn(blocks []*ssa.Block) (nodes int) {
	for _, b := range blocks {
		for _, v := range b.Values {
			nodes += estimateNodes(v)
		}
	}
	return nodes
}

// isOverThreads tells the planner's loops, by the names of their counters, from those of the PTX.
func isOverThreads(header *ssa.Block) bool {
	return slices.ContainsFunc(header.Phis(), func(phi *ssa.Value) bool { return phi.Name == "row" || phi.Name == "thread" })
}

// hasOneWayOut reports whether a loop is left by one edge, apart from faults that are its own.
func hasOneWayOut(loop *analysis.Loop, nest *analysis.Loops) bool {
	ways := 0
	for _, b := range loop.Blocks {
		for _, to := range b.Succs {
			if !nest.Contains(loop, to) && (!analysis.Traps(to) || len(to.Preds) > 1) {
				ways++
			}
		}
	}
	return ways == 1
}

// inlineInPhases spares the phases that are small enough for Go to inline in what a big function must spell out.
func (l *layout) inlineInPhases(nest *analysis.Loops) {
	for header, nodes := range l.phases {
		for v := range nest.Of(header).Values {
			if isFMA32(v) && nodes <= bigFunction {
				l.fastPath[v.ID] = false
			}
		}
	}
}

// outline wraps each phase in s, with the statement that starts its counter.
func (s *scope) outline() {
	if s == nil {
		return
	}
	var done []*statement
	for _, next := range s.statements {
		if !next.isPhase || !next.isClosed() {
			next.body.outline()
			next.otherwise.outline()
			done = append(done, next)
			continue
		}
		wrapper := &statement{kind: phase, body: &scope{}}
		if last := len(done) - 1; last >= 0 && done[last].kind == assignment && done[last].exprs[0].reads == nil {
			wrapper.body.add(done[last])
			done = done[:last]
		}
		wrapper.body.add(next)
		done = append(done, wrapper)
	}
	s.statements = done
}

// isClosed reports whether control can leave a loop only by its end, or by a fault.
func (s *statement) isClosed() bool {
	inside, wanted, returns := map[*label]bool{nil: true}, []*label{}, false
	var visit func(*statement)
	visit = func(s *statement) {
		switch s.kind {
		case loop, mark:
			inside[s.label] = true
		case breakLoop, continueLoop, jump:
			wanted = append(wanted, s.label)
		case leave:
			returns = returns || !s.followsFault
		}
		for _, part := range []*scope{s.body, s.otherwise} {
			for i := 0; part != nil && i < len(part.statements); i++ {
				visit(part.statements[i])
			}
		}
	}
	visit(s)
	return !returns && !slices.ContainsFunc(wanted, func(l *label) bool { return !inside[l] })
}
