package ssa

import "slices"

// Tidy restores the invariants that a pass may break for its own convenience. It removes
// unreachable blocks, copies, phis that choose nothing, and values that nothing needs,
// and leaves Blocks in reverse postorder.
func (f *Func) Tidy() {
	f.dropUnreachable()
	for f.collapsePhis() {
	}
	f.dropUnused()
}

// Postorder returns the blocks that the entry reaches, each after the successors that do not lead back to it.
func (f *Func) Postorder() []*Block {
	type visit struct {
		block *Block
		left  int
	}
	order := make([]*Block, 0, len(f.Blocks))
	seen := make([]bool, f.blockCount)
	stack := []visit{{f.Entry(), len(f.Entry().Succs)}}
	for len(stack) > 0 {
		top := &stack[len(stack)-1]
		if top.left == 0 {
			order, stack = append(order, top.block), stack[:len(stack)-1]
			continue
		}
		top.left--
		if succ := top.block.Succs[top.left]; !seen[succ.ID] {
			seen[succ.ID] = true
			stack = append(stack, visit{succ, len(succ.Succs)})
		}
	}
	return order
}

func (f *Func) dropUnreachable() {
	order := f.Postorder()
	slices.Reverse(order)
	reached := make([]bool, f.blockCount)
	for _, b := range order {
		reached[b.ID] = true
	}
	for _, b := range f.Blocks {
		for !reached[b.ID] && len(b.Succs) > 0 {
			b.RemoveEdge(b.Succs[0])
		}
	}
	f.Blocks = order
}

func (f *Func) collapsePhis() (changed bool) {
	for v := range f.Values {
		if v.Op != OpPhi {
			continue
		}
		if only := onlyChoice(v); only != nil {
			v.ReplaceWith(only)
			changed = true
		}
	}
	return changed
}

// onlyChoice returns the one value other than itself that phi can take, or nil.
func onlyChoice(phi *Value) (only *Value) {
	for _, arg := range phi.Args {
		if arg = arg.Source(); arg != phi && arg != only {
			if only != nil {
				return nil
			}
			only = arg
		}
	}
	return only
}

func (f *Func) dropUnused() {
	used := make([]bool, f.valueCount)
	var work []*Value
	use := func(operands []*Value) {
		for i, v := range operands {
			v = v.Source()
			operands[i] = v
			if !used[v.ID] {
				used[v.ID] = true
				work = append(work, v)
			}
		}
	}
	for _, b := range f.Blocks {
		use(b.Controls)
		for i, v := range b.Values {
			if v.Op.Has(Stays) {
				use(b.Values[i : i+1])
			}
		}
	}
	for len(work) > 0 {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		use(v.Args)
	}
	for _, b := range f.Blocks {
		b.Values = slices.DeleteFunc(b.Values, func(v *Value) bool { return !used[v.ID] })
	}
}

// UseCounts returns, by value ID, how many operands and controls refer to each value.
func (f *Func) UseCounts() []int {
	counts := make([]int, f.valueCount)
	for _, b := range f.Blocks {
		for _, v := range b.Values {
			for _, arg := range v.Args {
				counts[arg.ID]++
			}
		}
		for _, control := range b.Controls {
			counts[control.ID]++
		}
	}
	return counts
}
