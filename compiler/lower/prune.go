package lower

import "github.com/ptxgo/ptxgo/compiler/ssa"

// pruneVariables drops the variables that the wanted kernels do not reach, if any kernel is left out.
// Those in constant memory keep their offsets.
func (m *module) pruneVariables(wanted func(kernel string) bool) {
	roots, leftOut := &part{}, map[*part]bool{}
	for _, fn := range m.functions {
		if fn.kernel == nil {
			continue
		}
		if leftOut[fn.part] = true; wanted(fn.decl.Name) && fn.kernel.Refusals == nil {
			roots.uses = append(roots.uses, fn.part)
		}
	}
	parts := roots.reachable(true)
	for _, p := range parts {
		delete(leftOut, p)
	}
	if len(leftOut) == 0 {
		return
	}
	reached := make([]bool, len(m.out.Vars))
	var reach func(index int)
	reach = func(index int) {
		if !reached[index] {
			reached[index] = true
			for _, r := range m.out.Vars[index].Relocs {
				reach(r.Var)
			}
		}
	}
	var funcs []*ssa.Func
	for _, p := range parts {
		for _, index := range p.variables {
			reach(index)
		}
		if p.owner != nil && p.owner.ssa != nil {
			funcs = append(funcs, p.owner.ssa)
			for _, symbol := range symbolsIn(p.owner.ssa) {
				reach(int(symbol.Int))
			}
		}
	}
	m.keepVariables(reached)
	for _, f := range funcs {
		m.renumber(f)
	}
}

// keepVariables numbers afresh the variables that are kept.
func (m *module) keepVariables(kept []bool) {
	var vars []*ssa.Var
	m.renumbered = make([]int, len(kept))
	for i, v := range m.out.Vars {
		if m.renumbered[i] = len(vars); kept[i] {
			vars = append(vars, v)
		}
	}
	for _, v := range vars {
		for i, r := range v.Relocs {
			v.Relocs[i].Var = m.renumbered[r.Var]
		}
	}
	m.out.Vars = vars
}

// renumber makes f name variables by the numbers that keepVariables has given them.
func (m *module) renumber(f *ssa.Func) {
	for _, symbol := range symbolsIn(f) {
		symbol.Int = int64(m.renumbered[symbol.Int])
	}
}

func symbolsIn(f *ssa.Func) (symbols []*ssa.Value) {
	for v := range f.Values {
		if v.Op == ssa.OpSymbol {
			symbols = append(symbols, v)
		}
	}
	return symbols
}
