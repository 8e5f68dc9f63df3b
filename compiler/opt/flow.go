package opt

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// maxRounds bounds the passes that repeat while they find work, which keeps their time linear.
const maxRounds = 4

// SimplifyFlow merges straight runs of blocks, drops empty ones, and sends an edge past a branch whose
// outcome it decides. It copies no operation, keeps reducible flow reducible, and keeps cold paths apart.
//
//	b0: a = ...; jump b1
//	b1: jump b2              =>    b0: a = ...; b = ...
//	b2: b = ...
func SimplifyFlow(f *ssa.Func) {
	f.Tidy()
	straighten(f)
	for round := 0; round < maxRounds && threadJumps(f); round++ {
		straighten(f)
	}
}

func straighten(f *ssa.Func) {
	headers := cycleHeaders(f)
	for _, b := range slices.Backward(f.Blocks) {
		if len(b.Values) == 0 && b.Kind == ssa.Jump && !headers[b.ID] {
			for _, pred := range slices.Clone(b.Preds) {
				bypass(pred, b)
			}
		}
	}
	f.Tidy()
	for _, b := range f.Blocks {
		for absorbSuccessor(b) || dropRetest(b) {
		}
	}
	f.Tidy()
}

// dropRetest makes a jump of b's branch, if b is only reached by one way of a branch on the same condition.
func dropRetest(b *ssa.Block) bool {
	if b.Kind != ssa.If || len(b.Preds) != 1 {
		return false
	}
	way := wayTaken(b.Controls[0], b.Preds[0], b)
	if way >= 0 {
		b.RemoveEdge(b.Succs[1-way])
	}
	return way >= 0
}

// cycleHeaders marks, by ID, the blocks of a tidy function that an edge goes back to.
func cycleHeaders(f *ssa.Func) []bool {
	seen, headers := make([]bool, f.BlockCount()), make([]bool, f.BlockCount())
	for _, b := range f.Blocks {
		seen[b.ID] = true
		for _, succ := range b.Succs {
			headers[succ.ID] = headers[succ.ID] || seen[succ.ID]
		}
	}
	return headers
}

// bypass sends the edge from pred to the empty block on to where that leads.
func bypass(pred, empty *ssa.Block) {
	target := empty.Succs[0]
	switch {
	case slices.Contains(pred.Succs, target):
		i, j := target.PredIndex(pred), target.PredIndex(empty)
		if !slices.ContainsFunc(target.Phis(), func(phi *ssa.Value) bool { return phi.Args[i] != phi.Args[j] }) {
			pred.RemoveEdge(empty)
		}
	case !empty.Cold || pred.Cold || target.Cold:
		redirect(pred, empty, target)
	}
}

// redirect makes the edge from pred to via lead to target, a successor of via, with the phi operands of via's edge.
func redirect(pred, via, target *ssa.Block) {
	from, like := via.PredIndex(pred), target.PredIndex(via)
	for _, phi := range target.Phis() {
		phi.Args = append(phi.Args, phi.Args[like])
	}
	target.Preds = append(target.Preds, pred)
	pred.Succs[slices.Index(pred.Succs, via)] = target
	for _, phi := range via.Phis() {
		phi.Args = slices.Delete(phi.Args, from, from+1)
	}
	via.Preds = slices.Delete(via.Preds, from, from+1)
}

// absorbSuccessor merges into b the block that it jumps to, if nothing else does.
func absorbSuccessor(b *ssa.Block) bool {
	if b.Kind != ssa.Jump || len(b.Succs[0].Preds) > 1 || b.Succs[0] == b || b.Succs[0].Cold != b.Cold {
		return false
	}
	next := b.Succs[0]
	for _, phi := range next.Phis() {
		phi.ReplaceWith(phi.Args[0])
	}
	moveValues(next, b)
	b.Kind, b.Controls, b.Succs, b.Pos = next.Kind, next.Controls, next.Succs, next.Pos
	for _, succ := range b.Succs {
		succ.Preds[succ.PredIndex(next)] = b
	}
	next.Kind, next.Controls, next.Preds, next.Succs = ssa.Exit, nil, nil, nil
	return true
}

func moveValues(from, to *ssa.Block) {
	for _, v := range from.Values {
		to.Append(v)
	}
	from.Values = nil
}
