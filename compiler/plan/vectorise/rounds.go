package vectorise

// In a grid-stride loop, each trip of a group is far from its last, and next to the same trip of the next group.
// So the groups of a row go round such a loop together. Each breaks off after a trip, and goes on in the next round:
//
//	for group {                    for pending {
//	    for { trip }        =>         for group { restore; trip; if more { save; pending = true } }
//	}                              }
//
// That is done to the group function, so what was one scalar for a group stays one.

import (
	"cmp"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/plan/split"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// recordBytes is the room in a group's record, for each lane. Its first word says where it has broken off, or is 0.
const recordBytes = 40

// rounds is what the groups of one phase need in order to break off.
type rounds struct {
	begun, pending *ssa.Variable // whether a round is over, and whether a group has broken off in this one
	lanes          int
	record         *ssa.Value // the host address of the group's, less frame.records
	head, end      *ssa.Block // of a step
	breaks         []breakOff
}

// breakOff is a back edge at which a group is to leave by way of save, and come back to rest by way of restore.
type breakOff struct{ fork, save, restore, rest *ssa.Block }

// takesRounds reports whether a phase has a loop to go round together, and keeps nothing in room that its groups share.
func (z *vectoriser) takesRounds(phase *split.Phase) bool {
	step := z.version.Steps[phase]
	if step.Lanes == 1 || step.Jammed != nil || phase.IsSegment || z.order == split.ByColumns || !phase.MayStrideGrid() {
		return false
	}
	sharesRoom := func(v *ssa.Value) bool {
		return v.Op == ssa.OpTally || v.Op == ssa.OpProduct || v.Access() != nil && v.Access().Space == ssa.Local
	}
	return !phase.Func.Holds(sharesRoom) && slices.ContainsFunc(analysis.FindLoops(phase.Func).All, stridesGrid)
}

// stridesGrid reports whether an outermost loop adds the width of the grid to something, and touches global memory.
func stridesGrid(loop *analysis.Loop) bool {
	var spansGrid func(v *ssa.Value, depth int) bool
	spansGrid = func(v *ssa.Value, depth int) bool {
		scales := v.Op == ssa.OpMul || v.Op == ssa.OpShl || v.Has(ssa.Converts)
		return v.IsSpecial(ssa.NctaidX) || v.IsSpecial(ssa.Extent) ||
			scales && depth > 0 && slices.ContainsFunc(v.Args, func(arg *ssa.Value) bool { return spansGrid(arg, depth-1) })
	}
	const maxDepth = 5
	if loop.Holds(func(v *ssa.Value) bool { return v.Op == ssa.OpAtomic }) { // which go lane by lane, and so hide the wait for memory
		return false
	}
	return loop.Parent == nil && loop.Holds(func(v *ssa.Value) bool { return v.Op == ssa.OpLocate }) && loop.Holds(func(v *ssa.Value) bool {
		return v.Op == ssa.OpAdd && (spansGrid(v.Args[0], maxDepth) || spansGrid(v.Args[1], maxDepth))
	})
}

// runAlong emits a step along a row, and returns how far on the next is. At the end of a round, that may be the row's start.
func (z *vectoriser) runAlong(step split.Step) *ssa.Value {
	lanes, zero := z.Int(ssa.I32, int64(z.driver.Width(step.Phase))), z.Int(ssa.I32, 0)
	if !z.takesRounds(step.Phase) {
		z.runStep(step)
		return lanes
	}
	r, first := &rounds{begun: &ssa.Variable{Type: ssa.I32}, pending: &ssa.Variable{Type: ssa.I32}, lanes: int(lanes.Int)}, cmp.Or(step.Tid[0], step.Index)
	z.rounds, z.allRounds = r, append(z.allRounds, r)
	z.resumable(first, func() { z.runStep(step) })
	z.rounds = nil

	advance := &ssa.Variable{Type: ssa.I32}
	z.Write(advance, lanes)
	z.When(z.Op(ssa.OpLeS, step.Left, lanes), func() {
		pending := z.Read(r.pending)
		z.Write(advance, z.Op(ssa.OpSelect, z.OpImm(ssa.OpEq, pending, 0), lanes, z.Op(ssa.OpSub, zero, first)))
		z.Write(r.begun, pending)
		z.Write(r.pending, zero)
	})
	return z.Read(advance)
}

// resumable emits a step that starts its bodies in the first round, and otherwise goes on where it has broken off.
func (z *vectoriser) resumable(first *ssa.Value, bodies func()) {
	r, dispatch := z.rounds, z.NewBlock()
	r.record, r.head, r.end = z.Advance(z.Frame(), first, recordBytes), z.Block, z.NewBlock()
	z.Unless(z.OpImm(ssa.OpEq, z.Read(r.begun), 0), dispatch)
	z.noteBreak(0)
	bodies()
	z.Jump(r.end)

	z.Block = dispatch
	place := z.Load(ssa.I32, ssa.ElemI32, r.record, z.frame.records)
	z.noteBreak(0)
	for i, b := range r.breaks {
		z.Unless(z.OpImm(ssa.OpNe, place, int64(i+1)), b.restore)
	}
	z.Continue(r.end)
}

func (z *vectoriser) noteBreak(number int) {
	z.Store(ssa.ElemI32, z.rounds.record, z.frame.records, z.Int(ssa.I32, int64(number)))
}

// breakOff emits the edges of a break, so that the driver's variables find their way round it. It is not taken until carry has run.
func (z *vectoriser) breakOff() {
	r, b := z.rounds, breakOff{z.Block, z.NewBlock(), z.NewBlock(), z.NewBlock()}
	r.breaks = append(r.breaks, b)
	z.If(z.Bool(false), b.save, b.rest)
	z.Block = b.save
	z.noteBreak(len(r.breaks))
	z.Write(r.pending, z.Int(ssa.I32, 1))
	z.Jump(r.end)
	z.Block = b.restore
	z.Jump(r.end)
	z.Block = b.rest
}

// finishRounds makes groups take each break at which what they hold fits in a record.
func (z *vectoriser) finishRounds() {
	for _, r := range z.allRounds {
		for _, b := range r.breaks {
			if slices.Contains(z.Func.Blocks, b.rest) {
				z.carry(r, b)
			}
		}
	}
}

func (z *vectoriser) carry(r *rounds, b breakOff) {
	dom := z.Func.Dominators()
	held := slices.DeleteFunc(analysis.LiveIn(z.Func)[b.rest.ID], func(v *ssa.Value) bool { return hoist(v, r.head, dom, maxHoisted) })
	slices.SortStableFunc(held, func(x, y *ssa.Value) int { return roomFor(y.Type) - roomFor(x.Type) })
	offset := r.lanes * recordBytes
	offsets := make([]int64, len(held))
	for i, v := range held {
		if offset -= roomFor(v.Type); offset < wordSize || v.Type == ssa.Tuple || v.Type.IsMask() {
			return
		}
		offsets[i] = z.frame.records + int64(offset)
	}
	b.fork.RemoveEdge(b.rest)
	b.fork.Kind, b.fork.Controls = ssa.Jump, nil
	b.restore.RemoveEdge(r.end)
	variables := map[*ssa.Value]*ssa.Variable{}
	for i, v := range held {
		variables[v] = &ssa.Variable{Type: v.Type, Name: v.Name}
		z.Block = v.Block
		z.Write(variables[v], v)
		z.Block = b.save
		x := z.numbers([]*ssa.Value{v})[0]
		z.Store(ssa.ElemOf(x.Type.Scalar()), r.record, offsets[i], x)
		z.Block = b.restore
		z.Write(variables[v], z.fromNumber(v.Type, z.Load(x.Type, ssa.ElemOf(x.Type.Scalar()), r.record, offsets[i])))
	}
	z.Block = b.restore
	z.Jump(b.rest)
	z.Repair(variables)
}

func roomFor(t ssa.Type) int { return t.Size() * max(t.Lanes(), 1) }

// maxHoisted bounds the chain of operations that each round does again, in place of saving its result.
const maxHoisted = 8

// hoist reports whether v is available at the end of head, after moving it there if that is cheap.
func hoist(v *ssa.Value, head *ssa.Block, dom *ssa.Dominators, depth int) bool {
	if v.Block == nil || dom.Dominates(v.Block, head) {
		return true
	}
	if depth == 0 || !v.IsPure() || slowness(v) > 1 || slices.ContainsFunc(v.Args, func(arg *ssa.Value) bool { return !hoist(arg, head, dom, depth-1) }) {
		return false
	}
	v.Block.Values = slices.DeleteFunc(v.Block.Values, func(other *ssa.Value) bool { return other == v })
	head.Append(v)
	return true
}
