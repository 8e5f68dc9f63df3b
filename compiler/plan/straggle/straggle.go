// Package straggle lets the last few lanes in a loop finish it one at a time.
//
// A gather costs the same however few lanes are active. So where data decides how long each thread stays, as in a graph
// whose degrees vary or a search of a tree, a group would spend most of its time on one or two lanes. They go to a copy of
// the loop instead. All that comes into the copy is from one lane, so it is uniform, and is vectorised as scalar code:
//
//	loop { s += load a[i] }    =>    loop { if few lanes have been left for long { goto rest }; s += load a[i] }
//	                                 rest: while lane != firstlane lane {}
//	                                 s = firstlane s; i = firstlane i; loop { s += load a[i] }
package straggle

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/plan/group"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Run returns a function in which the loops that may have stragglers have such a copy, or nil if none does.
// BreakEven says how many lanes can make a trip one by one in the time that the group takes over it.
func Run(a *group.Analysis, breakEven func(*analysis.Loop) int) *ssa.Func {
	loops := choose(a)
	if len(loops) == 0 {
		return nil
	}
	clone := a.Source.Cloned()
	for _, loop := range loops {
		t := tail{Analysis: a, loop: loop, clone: clone, Builder: &ssa.Builder{Func: clone.Into, Block: clone.Blocks[loop.Header], Pos: loop.Header.Pos}}
		t.build(breakEven(loop))
	}
	clone.Into.Tidy()
	return clone.Into
}

// tail builds the copy of one loop, in a clone of the source.
type tail struct {
	*group.Analysis
	*ssa.Builder
	loop  *analysis.Loop
	clone *ssa.Cloner // from the source
	alone *ssa.Cloner // from the clone's loop to its copy
}

func (t *tail) build(breakEven int) {
	var blocks []*ssa.Block
	for _, b := range t.loop.Blocks {
		blocks = append(blocks, t.clone.Blocks[b])
	}
	turn, enter := t.NewBlock(), t.NewBlock()
	t.Block = turn
	numbers := make([]int64, t.Lanes)
	for i := range numbers {
		numbers[i] = int64(i)
	}
	lane := group.LanePattern(t.Builder, ssa.I32, numbers)
	t.If(t.Op(ssa.OpEq, lane, t.firstLane(lane)), enter, turn)
	t.Block = enter
	t.copyLoop(blocks)
	t.leave(turn)
	t.leaveWhenFew(t.clone.Blocks[t.loop.Header], breakEven, turn)
}

func (t *tail) firstLane(v *ssa.Value) *ssa.Value { return t.Emit(ssa.OpFirstLane, v.Type, 0, nil, v) }

// copyLoop goes on to a copy that starts from the header's phis, and in which all values are uniform.
func (t *tail) copyLoop(blocks []*ssa.Block) {
	t.alone = ssa.NewCloner(t.Func)
	for _, v := range t.inputs() {
		t.alone.Values[t.clone.Value(v)] = t.firstLane(t.clone.Value(v))
	}
	t.alone.Clone(blocks)
	header := t.clone.Blocks[t.loop.Header]
	for _, phi := range header.Phis() {
		t.alone.Values[phi].Args = append(t.alone.Values[phi].Args, t.firstLane(phi))
	}
	t.Jump(t.alone.Blocks[header])

	for _, b := range t.loop.Blocks {
		copied := t.alone.Blocks[t.clone.Blocks[b]]
		t.Block, copied.Values = copied, nil
		for _, v := range b.Values {
			own := t.alone.Values[t.clone.Values[v]]
			if own.Access() != nil {
				own.OwnAccess().Alone = true
			}
			if !t.DiffersAnyway(v) {
				copied.Append(own)
				continue
			}
			// Its users keep their operand, which now stands for the lane's part of it.
			whole := copied.Append(t.Func.NewLike(own, own.Args...))
			own.Op, own.Args, own.Int, own.Aux = ssa.OpFirstLane, []*ssa.Value{whole}, 0, nil
			copied.Append(own)
		}
	}
}

// inputs returns the values from before the loop that it uses, and that differ among lanes.
func (t *tail) inputs() (values []*ssa.Value) {
	seen := map[*ssa.Value]bool{}
	add := func(operand **ssa.Value, at *ssa.Block) {
		if v := *operand; t.Contains(t.loop, at) && !t.Contains(t.loop, v.Block) && !t.IsUniform(v) && !seen[v] {
			seen[v], values = true, append(values, v)
		}
	}
	for _, b := range t.loop.Blocks {
		b.EachUse(add)
	}
	return values
}

// leave sends each exit of the copy where that of the loop leads.
func (t *tail) leave(turn *ssa.Block) {
	for _, exit := range t.Exits(t.loop) {
		from, to := t.clone.Blocks[exit.From], t.clone.Blocks[exit.To]
		copied, landing := t.alone.Blocks[from], t.NewBlock()
		copied.Succs, landing.Preds = slices.Insert(copied.Succs, slices.Index(from.Succs, to), landing), []*ssa.Block{copied}
		t.Block = landing
		group.EndTurn(t.Builder, to, turn)
		for _, phi := range to.Phis() {
			phi.Args = append(phi.Args, t.alone.Value(phi.Args[to.PredIndex(from)]))
		}
	}
}

// leaveWhenFew makes the group go to rest once it has lost about what that costs, which bounds the loss however long the lanes stay.
func (t *tail) leaveWhenFew(header *ssa.Block, breakEven int, rest *ssa.Block) {
	const patience = 2 // trips, for a lane that is alone
	_, latches := t.Edges(t.loop)
	body := header.SplitAt(len(header.Phis()))
	header.RemoveEdge(body)
	t.Block = header
	zero := t.Int(ssa.I32, 0)
	lost := header.NewPhi(ssa.I32, zero, zero)
	idle := t.Op(ssa.OpSub, t.Int(ssa.I32, int64(breakEven)), t.Emit(ssa.OpCountLanes, ssa.I32, 0, nil))
	next := t.OpImm(ssa.OpMaxS, t.Op(ssa.OpAdd, lost, idle), 0)
	lost.Args[t.loop.Header.PredIndex(latches[0])] = next
	t.If(t.OpImm(ssa.OpLtS, next, int64(patience*breakEven)), body, rest)
}
