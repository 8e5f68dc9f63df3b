package lower

import "github.com/ptxgo/ptxgo/compiler/ssa"

// pruneVariables drops the variables that the wanted kernels do not reach, if any kernel is unwanted or refused.
// Those in constant memory keep their offsets.
func (m *module) pruneVariables(wanted func(kernel string) bool) {
	roots, leftOut := &part{}, false
	for _, fn := range m.functions {
		if fn.kernel != nil && wanted(fn.decl.Name) && fn.kernel.Refusals == nil {
			roots.uses = append(roots.uses, fn.part)
		} else if fn.kernel != nil {
			leftOut = true
		}
	}
	if !leftOut {
		return
	}
	parts := roots.reachable(true)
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
	var symbols []*ssa.Value
	for _, p := range parts {
		for _, index := range p.defines {
			reach(index)
		}
		if p.owner == nil || p.owner.ssa == nil {
			continue
		}
		for v := range p.owner.ssa.Values {
			if v.Op == ssa.OpSymbol {
				reach(int(v.Int))
				symbols = append(symbols, v)
			}
		}
	}
	m.keepVariables(reached, symbols)
}

// keepVariables numbers afresh the variables that are kept, in the symbols and relocations that name them.
func (m *module) keepVariables(kept []bool, symbols []*ssa.Value) {
	var vars []*ssa.Var
	moved := make([]int, len(kept))
	for i, v := range m.out.Vars {
		if moved[i] = len(vars); kept[i] {
			vars = append(vars, v)
		}
	}
	for _, v := range symbols {
		v.Int = int64(moved[v.Int])
	}
	for _, v := range vars {
		for i, r := range v.Relocs {
			v.Relocs[i].Var = moved[r.Var]
		}
	}
	m.out.Vars = vars
}
