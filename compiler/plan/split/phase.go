package split

import (
	"fmt"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/opt"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// extractor copies one phase out of the kernel.
type extractor struct {
	*splitter
	*ssa.Builder
	phase    *Phase
	clone    *ssa.Cloner
	carried  map[*ssa.Value]bool  // over the cut at which the phase starts
	restored map[*slot]*ssa.Value // what each slot holds then
	guessed  []*slot              // those that are taken to hold the same for all the lanes of a task
	start    *cut
}

func (s *splitter) extract(c *cut) *Phase {
	f := ssa.PhaseLevel.NewFunc(fmt.Sprintf("%s.%d", s.f.Name, c.index))
	f.Pos, f.LocalSize, f.LocalAlign = s.f.Pos, s.f.LocalSize, s.f.LocalAlign
	phase := &Phase{Func: f, heads: s.flow.IsHeader(c.gate), loose: !c.barrier, unsettled: map[Rows]kinds{}}
	e := extractor{splitter: s, Builder: ssa.NewBuilder(f), phase: phase, clone: ssa.NewCloner(f), start: c}
	region := s.region(c)
	e.restore(c, region)
	e.clone.Clone(region)
	e.Jump(e.clone.Blocks[c.body])

	var exits []*ssa.Block
	for _, b := range region {
		e.Block, e.Pos = e.clone.Blocks[b], b.Pos
		if b.Kind == ssa.Jump && s.cutAt[b.Succs[0]] != nil {
			e.leave(b, s.cutAt[b.Succs[0]])
		} else if len(b.Succs) == 0 && !analysis.Traps(b) {
			exits = append(exits, e.Block)
		}
	}
	if s.makesSegments() {
		e.finishSegment()
	} else {
		e.finishPhase(exits)
	}
	f.Tidy()
	if c.index > 0 {
		sinkRestores(f, e.clone.Blocks[c.body].Preds[0])
	}
	opt.SimplifyFlow(f)
	hoistSaves(f)
	return e.phase
}

func (e *extractor) finishPhase(exits []*ssa.Block) {
	e.Func.Tidy()
	e.phase.ends, e.phase.Once = len(exits) > 0, isUniform(e.Func)
	if e.alive != nil && (!e.phase.Once || e.start.index == 0) {
		e.phase.Once = false
		e.skipExited(exits)
	}
}

// region returns the blocks that c's phase runs.
func (s *splitter) region(c *cut) []*ssa.Block {
	region := []*ssa.Block{c.body}
	seen := map[*ssa.Block]bool{}
	for i := 0; i < len(region); i++ {
		for _, succ := range region[i].Succs {
			if !seen[succ] && s.cutAt[succ] == nil {
				seen[succ], region = true, append(region, succ)
			}
		}
	}
	return region
}

// restore brings back the values from before c that the region uses.
func (e *extractor) restore(c *cut, region []*ssa.Block) {
	if c.count != nil {
		e.clone.Values[c.count] = e.input(tallyVariable)
	}
	for i, param := range e.f.Params {
		e.clone.Values[param] = e.input(e.sequence.params[i])
	}
	e.carried, e.restored = make(map[*ssa.Value]bool, len(c.crossing)), map[*slot]*ssa.Value{}
	for _, v := range c.crossing {
		e.carried[v] = true
	}
	inside := map[*ssa.Block]bool{}
	for _, b := range region {
		inside[b] = true
	}
	need := func(v *ssa.Value) {
		if !inside[v.Block] {
			e.regain(v)
		}
	}
	for _, b := range region {
		b.EachUse(func(operand **ssa.Value, at *ssa.Block) {
			if inside[at] {
				need(*operand)
			}
		})
		if b.Kind == ssa.Jump && e.cutAt[b.Succs[0]] != nil {
			for _, v := range e.cutAt[b.Succs[0]].crossing {
				if !e.passesThrough(v, b) {
					need(incoming(v, b))
				}
			}
		}
	}
}

func (e *extractor) input(variable int) *ssa.Value {
	e.phase.inputs = append(e.phase.inputs, variable)
	return e.Func.NewParam(e.kernel.Variables[variable].Type, e.kernel.Variables[variable].Name)
}

// regain returns what stands for a value from before the phase.
func (e *extractor) regain(v *ssa.Value) *ssa.Value {
	switch slot := e.saved[v]; {
	case v.Block == nil || e.clone.Values[v] != nil:
	case !e.carried[v]:
		again := e.Func.NewLike(v)
		for _, arg := range v.Args {
			again.Args = append(again.Args, e.regain(arg))
		}
		e.clone.Values[v] = e.Block.Append(again)
	case slot != nil:
		e.restored[slot] = e.load(slot)
		if e.guessesUniform(v) {
			e.restored[slot].Op, e.guessed = ssa.OpFrameBroadcast, append(e.guessed, slot)
		}
		e.restored[slot].Name = v.Name
		e.clone.Values[v] = e.restored[slot]
	default:
		e.clone.Values[v] = e.input(e.kept[v])
	}
	return e.clone.Value(v)
}

// passesThrough reports whether v, which crosses the cut after edge, is still where the last phase left it.
func (e *extractor) passesThrough(v *ssa.Value, edge *ssa.Block) bool {
	return e.carried[v] && incoming(v, edge) == v
}

// incoming returns what v is for a thread that enters a gate from edge.
func incoming(v *ssa.Value, edge *ssa.Block) *ssa.Value {
	if gate := edge.Succs[0]; v.Block == gate {
		return v.Args[gate.PredIndex(edge)]
	}
	return v
}

// leave ends the phase on an edge into the cut to.
func (e *extractor) leave(edge *ssa.Block, to *cut) {
	for _, v := range to.crossing {
		if e.passesThrough(v, edge) {
			continue
		}
		current := e.clone.Value(incoming(v, edge))
		if slot := e.saved[v]; slot != nil {
			if current != e.restored[slot] {
				e.store(slot, current)
			}
		} else if current.Op != ssa.OpArg || e.phase.inputs[current.Int] != e.kept[v] {
			e.Emit(ssa.OpKeep, ssa.Void, int64(e.kept[v]), nil, current)
		}
	}
	if e.makesSegments() {
		e.stop(stopAt(edge, to))
		return
	}
	e.Emit(ssa.OpKeep, ssa.Void, int64(e.sequence.next), nil, e.Int(ssa.I32, int64(to.index)))
	e.Exit()
	e.phase.counts = e.phase.counts || to.count != nil
	if !slices.Contains(e.phase.next, to.index) {
		e.phase.next = append(e.phase.next, to.index)
	}
}

// skipExited makes threads that exit sit out the later phases.
func (e *extractor) skipExited(exits []*ssa.Block) {
	for _, e.Block = range exits {
		if len(e.phase.next) > 0 {
			e.store(e.alive, e.Int(ssa.Pred, 0))
		}
	}
	e.Block = e.Func.Entry()
	rest := e.Block.SplitAt(0)
	if e.start.index == 0 {
		e.store(e.alive, e.Int(ssa.Pred, 1))
		return
	}
	e.Block.RemoveEdge(rest)
	e.If(e.load(e.alive), rest, e.NewBlock())
}

func (e *extractor) load(from *slot) *ssa.Value {
	v := e.Emit(ssa.OpFrameLoad, from.typ, from.offset, nil, e.Special(ssa.ThreadIndex))
	v.Name = from.name
	return v
}

func (e *extractor) store(to *slot, v *ssa.Value) {
	e.Emit(ssa.OpFrameStore, ssa.Void, to.offset, nil, e.Special(ssa.ThreadIndex), v)
}

// isUniform reports whether running f for one thread does all that running it for every thread would.
func isUniform(f *ssa.Func) bool {
	return !f.Holds(func(v *ssa.Value) bool {
		switch v.Op {
		case ssa.OpSpecial:
			return ssa.Special(v.Int).PerThread()
		case ssa.OpLoad:
			return v.Access().IsOrdered() || v.Access().Space == ssa.Local || v.Access().Space == ssa.Generic
		}
		return v.Op.Has(ssa.SideEffect|ssa.Reads) && v.Op != ssa.OpKeep && !IsYield(v)
	})
}
