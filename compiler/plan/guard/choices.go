package guard

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// SplitChoices makes an access through a choice between two buffers a choice between two accesses.
// Each then has a window of its own, where one window would miss whenever the choice changed.
//
//	x = load (select c, a, b) + i    =>    if c { x = load a+i } else { x = load b+i }
func SplitChoices(f *ssa.Func) {
	const most = 64 // in a function
	split := 0
	for work := slices.Clone(f.Blocks); len(work) > 0; work = work[1:] {
		b := work[0]
		for i, v := range slices.Backward(b.Values) {
			if access := v.Access(); split < most && access != nil && !access.Space.IsWindowed() && access.Order != ssa.Volatile {
				if path := pathToChoice(v.Args[0], 0); path != nil {
					work = append(work, splitAccess(b, i, path)...)
					split++
				}
			}
		}
	}
	f.Tidy()
}

// pathToChoice returns the sums that lead from an address to a select between two buffers or further choices, the select first.
func pathToChoice(v *ssa.Value, depth int) []*ssa.Value {
	const deepest = 4
	switch {
	case v.Op == ssa.OpSelect:
		first, _ := analysis.Origin(v.Args[1])
		second, _ := analysis.Origin(v.Args[2])
		differ := analysis.IsLaunchPointer(first) && analysis.IsLaunchPointer(second) && (first.Op != second.Op || first.Int != second.Int)
		if differ || depth < deepest && (pathToChoice(v.Args[1], depth+1) != nil || pathToChoice(v.Args[2], depth+1) != nil) {
			return []*ssa.Value{v}
		}
	case v.Op == ssa.OpAdd && depth < deepest:
		for _, arg := range v.Args {
			if path := pathToChoice(arg, depth+1); path != nil {
				return append(path, v)
			}
		}
	}
	return nil
}

// splitAccess returns the blocks that hold the two accesses.
func splitAccess(block *ssa.Block, index int, path []*ssa.Value) (arms []*ssa.Block) {
	v := block.Values[index]
	rest := block.SplitAt(index)
	block.RemoveEdge(rest)
	b := &ssa.Builder{Func: block.Func, Block: block, Pos: v.Pos}
	arms = []*ssa.Block{b.NewBlock(), b.NewBlock()}
	b.If(path[0].Args[0], arms[0], arms[1])
	var results [2][]*ssa.Value
	for arm := range arms {
		b.Block = arms[arm]
		address := path[0].Args[1+arm]
		for i, sum := range path[1:] {
			address = b.Op(ssa.OpAdd, address, sum.Args[1-slices.Index(sum.Args, path[i])])
		}
		done := b.Emit(v.Op, v.Type, v.Int, v.Aux, append([]*ssa.Value{address}, v.Args[1:]...)...)
		if results[arm] = []*ssa.Value{done}; v.Type == ssa.Tuple {
			results[arm] = b.Extracts(done)
		}
		b.Jump(rest)
	}
	rest.Values = rest.Values[1:]
	for _, user := range append(slices.Clone(rest.Values), v) {
		if user.Op == ssa.OpExtract && user.Args[0] == v || user == v && v.Type != ssa.Tuple && v.Type != ssa.Void {
			user.ReplaceWith(rest.NewPhi(user.Type, results[0][user.Int], results[1][user.Int]))
		}
	}
	return arms
}
