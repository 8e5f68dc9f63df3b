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
	order, _ := f.postorder()
	return order
}

// postorder also marks, by ID, the blocks that it returns.
func (f *Func) postorder() (order []*Block, seen []bool) {
	type visit struct {
		block *Block
		left  int
	}
	order, seen = make([]*Block, 0, len(f.Blocks)), make([]bool, f.blockCount)
	seen[f.Entry().ID] = true
	stack := append(make([]visit, 0, 64), visit{f.Entry(), len(f.Entry().Succs)})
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
	return order, seen
}

func (f *Func) dropUnreachable() {
	order, reached := f.postorder()
	slices.Reverse(order)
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

// dropUnused sweeps backward, which meets most values after their users. Only what a phi needs from later in a loop has to be revisited.
func (f *Func) dropUnused() {
	s := usage{used: make([]bool, f.valueCount), passed: make([]bool, f.valueCount)}
	for _, b := range slices.Backward(f.Blocks) {
		s.use(b.Controls)
		for _, v := range slices.Backward(b.Values) {
			if s.used[v.ID] || v.Op.Has(SideEffect) {
				s.used[v.ID] = true
				s.use(v.Args)
			}
			s.passed[v.ID] = true
		}
	}
	for i := 0; i < len(s.late); i++ {
		s.use(s.late[i].Args)
	}
	for _, b := range f.Blocks {
		b.Values = slices.DeleteFunc(b.Values, func(v *Value) bool { return !s.used[v.ID] })
	}
}

type usage struct {
	used, passed []bool   // by value ID
	late         []*Value // found to be used after the sweep had passed them
}

// use marks operands as used, and replaces the copies among them.
func (s *usage) use(operands []*Value) {
	for i, v := range operands {
		if v.Op == OpCopy {
			v = v.Source()
			operands[i] = v
		}
		if !s.used[v.ID] && s.passed[v.ID] {
			s.late = append(s.late, v)
		}
		s.used[v.ID] = true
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
