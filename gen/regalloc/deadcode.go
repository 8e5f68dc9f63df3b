package regalloc

import "slices"

// RemoveDeadCode removes the instructions and phis that nothing needs. It lets a target select code for
// every operation, and fold that operation into its users as well. Allocate expects it to have run.
func (f *Func) RemoveDeadCode() {
	needed := f.neededValues()
	for _, b := range f.Blocks {
		b.Phis = slices.DeleteFunc(b.Phis, func(phi Phi) bool { return !needed[phi.Def.ID] })
		b.Instrs = slices.DeleteFunc(b.Instrs, func(in *Instr) bool { return !in.SideEffect && !needed[in.Def.Value.ID] })
	}
}

func (f *Func) neededValues() []bool {
	needed := make([]bool, len(f.values))
	uses := make([][]Operand, len(f.values))
	args := make([][]*Value, len(f.values))
	var work []*Value
	need := func(v *Value) {
		if v != nil && !needed[v.ID] {
			needed[v.ID] = true
			work = append(work, v)
		}
	}
	for _, b := range f.Blocks {
		for _, phi := range b.Phis {
			args[phi.Def.ID] = phi.Args
		}
		for _, in := range b.Instrs {
			if !in.SideEffect {
				uses[in.Def.Value.ID] = in.Uses
				continue
			}
			for _, use := range in.Uses {
				need(use.Value)
			}
		}
	}
	for len(work) > 0 {
		v := work[len(work)-1]
		work = work[:len(work)-1]
		for _, use := range uses[v.ID] {
			need(use.Value)
		}
		for _, arg := range args[v.ID] {
			need(arg)
		}
	}
	return needed
}
