package widen

import "github.com/ptxgo/ptxgo/compiler/ssa"

// rarely builds "if cond { body }" with the body out of the way.
func (w *widener) rarely(cond *ssa.Value, body func()) {
	w.mostly(w.Op(ssa.OpNot, cond), func() {}, body)
}

// mostly builds "if cond { usual } else { rare }".
func (w *widener) mostly(cond *ssa.Value, usual, rare func()) {
	w.mostlyAll([]*ssa.Value{cond}, usual, rare)
}

// mostlyAll is mostly for several conditions that must all hold.
func (w *widener) mostlyAll(conds []*ssa.Value, usual, rare func()) {
	w.either(conds, usual, func() {
		w.Block.Cold = true
		rare()
	})
}

// either builds "if all of conds { then } else { otherwise }".
func (w *widener) either(conds []*ssa.Value, then, otherwise func()) {
	away, after := w.NewBlock(), w.NewBlock()
	for _, cond := range conds {
		w.Unless(cond, away)
	}
	then()
	w.Jump(after)
	w.Block = away
	otherwise()
	w.Continue(after)
}
