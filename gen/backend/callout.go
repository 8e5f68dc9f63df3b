package backend

import (
	"strconv"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/gen/regalloc"
	"github.com/ptxgo/ptxgo/runtime/callout"
)

// CallOutRoutine is the operand of the call that starts a call out, as the assembler spells it.
const CallOutRoutine = "github·com∕ptxgo∕ptxgo∕runtime∕callout·FromAssembly(SB)"

// CallOut adds the OpCallOut v, as the instruction that blank makes, which must have no code.
// hold returns a value that is in a register or a slot, and that holds an operand.
func (g *Graph) CallOut(v *ssa.Value, blank func() *regalloc.Instr, hold func(*ssa.Value) *regalloc.Value) {
	var uses []regalloc.Operand
	for _, arg := range v.Args {
		if fixedPlace(arg) == "" {
			uses = append(uses, regalloc.Operand{Value: hold(arg), Anywhere: true})
		}
	}
	in := blank()
	in.Uses, in.SideEffect, g.callOuts[in] = uses, true, v
}

// CallOutResult makes in, which defines a value and has no code, stand for the OpCallOutResult v.
func (g *Graph) CallOutResult(v *ssa.Value, in *regalloc.Instr) { g.results[in] = v.Int }

// fixedPlace returns the place of an operand that needs no register or slot, or "".
func fixedPlace(v *ssa.Value) string {
	switch {
	case v.Op == ssa.OpSetting:
		return callout.InFrame(v.Int)
	case (v.Op == ssa.OpConst || v.Op == ssa.OpUndef) && !v.Type.IsVector():
		return callout.Constant(v.Type.Signed(uint64(v.Int)))
	}
	return ""
}

// callOut writes the call out v, and records where its operands are. After it come the instructions in rest.
func (w *Writer) callOut(v *ssa.Value, uses []regalloc.Operand, rest []*regalloc.Instr) {
	number := callout.Yield
	if v.Int != ssa.OutOfBudget {
		site := ssa.Site{CallOut: int(v.Int), Results: w.deliver(rest)}
		for _, arg := range v.Args {
			place := fixedPlace(arg)
			if place == "" {
				place, uses = w.placeOf(uses[0]), uses[1:]
			}
			site.Operands = append(site.Operands, place)
		}
		w.sites = append(w.sites, site)
		number = len(w.sites)
	}
	w.Line("CALLOUT(" + strconv.Itoa(number) + ")")
}

// deliver returns the results that Go can put straight into their registers, by the offsets that they would be loaded from.
func (w *Writer) deliver(rest []*regalloc.Instr) (places map[int64]string) {
	var touched regalloc.RegSet
	for _, in := range rest {
		if w.graph.callOuts[in] != nil || w.graph.calls[in] != nil {
			break
		}
		if offset, isResult := w.graph.results[in]; isResult && !touched.Has(in.Def.Reg) {
			if places == nil {
				places = map[int64]string{}
			}
			places[offset], w.delivered[in] = w.placeOf(in.Def), true
		}
		touched |= in.Registers()
	}
	return places
}

func (w *Writer) placeOf(o regalloc.Operand) string {
	if o.Reg == regalloc.Memory {
		return callout.InFrame(int64(w.Slot(o.Value)))
	}
	return w.target.Register(o.Reg, o.Value.Size)
}
