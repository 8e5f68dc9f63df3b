package lower

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// An indirect call compares its pointer with each function that it may reach. Where those are many, the comparisons
// go into a function that all such calls share, so that the code grows with calls plus targets, and not with their product:
//
//	r = call *p, x    =>    r, found = call dispatch, p, x; if !found trap
//
// The inliner then decides, as for any function, whether a call gets a copy of its own.

// fewTargets is the most that a call compares its pointer with itself.
const fewTargets = 8

// A dispatcher calls the one of some functions whose address is its first argument. Its last result says if one has it.
type dispatcher struct {
	*part
	ssa       *ssa.Func
	signature *signature // that of the functions
}

// dispatchers divides the targets of a call into those that have a dispatcher, and the rest.
func (in *instr) dispatchers(pointer ssa.Type, targets []*function) (shared []*dispatcher, rest []*function) {
	var layouts []string
	alike := map[string][]*function{}
	for _, fn := range targets {
		if fn.ssa == nil || fn.decl.Entry || len(targets) <= fewTargets {
			rest = append(rest, fn)
			continue
		}
		if fn.layout == "" {
			fn.layout = fn.signature.layout()
		}
		layout := fn.layout
		if alike[layout] = append(alike[layout], fn); len(alike[layout]) == 1 {
			layouts = append(layouts, layout)
		}
	}
	for _, layout := range layouts {
		if group := alike[layout]; len(group) > fewTargets {
			shared = append(shared, in.dispatcher(pointer, group))
		} else {
			rest = append(rest, group...)
		}
	}
	return shared, rest
}

// layout returns a text that two signatures share if their arguments travel as the same values.
func (s *signature) layout() string {
	var text strings.Builder
	for _, f := range slices.Concat(s.params, []*formal{{}}, s.results) {
		fmt.Fprint(&text, ";", f.size)
		if f.decl != nil {
			fmt.Fprint(&text, f.isRegister(), len(f.decl.Dims))
		}
		for _, p := range f.pieces {
			text.WriteString(" " + p.typ.name)
		}
	}
	return text.String()
}

// dispatcher returns that of some functions, which are in order of address and have one layout.
func (in *instr) dispatcher(pointer ssa.Type, targets []*function) *dispatcher {
	m, key := in.module, fmt.Append(nil, pointer)
	for _, fn := range targets {
		key = binary.AppendVarint(key, fn.address)
	}
	m.spend(in.node.Pos, len(targets)/fewTargets)
	if d := m.dispatchers[string(key)]; d != nil {
		return d
	}
	d := &dispatcher{part: m.newPart(m.unit), ssa: ssa.NewFunc("dispatch"), signature: targets[0].signature}
	for _, fn := range targets {
		d.uses = append(d.uses, fn.part)
	}
	d.build(pointer, targets)
	m.spend(in.node.Pos, d.ssa.ValueCount())
	m.dispatchers[string(key)], m.out.Funcs = d, append(m.out.Funcs, d.ssa)
	return d
}

func (d *dispatcher) build(pointerType ssa.Type, targets []*function) {
	f := d.ssa
	f.Pos = targets[0].ssa.Pos
	pointer := f.NewParam(pointerType, "target")
	d.signature.describe(f)
	f.Results = append(f.Results, ssa.Pred)

	b := ssa.NewBuilder(f)
	b.Pos = f.Pos
	missing := b.NewBlock()
	var search func(targets []*function)
	search = func(targets []*function) {
		if len(targets) == 1 {
			b.Unless(b.OpImm(ssa.OpEq, pointer, targets[0].address), missing)
			b.Return(append(b.Call(targets[0].ssa, slices.Clone(f.Params[1:])...), b.Bool(true))...)
			return
		}
		middle, high := len(targets)/2, b.NewBlock()
		b.Unless(b.OpImm(ssa.OpLtU, pointer, targets[middle].address), high)
		search(targets[:middle])
		b.Block = high
		search(targets[middle:])
	}
	search(targets)
	var zeros []*ssa.Value
	for _, t := range f.Results {
		zeros = append(zeros, f.Const(t, 0))
	}
	b.Block = missing
	b.Return(zeros...)
	b.Finish()
}

// callThrough calls a dispatcher, and goes to after if that has found the function.
func (in *instr) callThrough(site callSite, d *dispatcher, pointer value, after *ssa.Block) {
	in.checkCall(site, site.candidates.Name, d.signature)
	in.module.use(d.part)
	args := append([]value{pointer}, in.readArguments(site, d.signature)...)
	results := in.wrapAll(in.build.Call(d.ssa, unwrap(args)...))
	in.when(results[len(results)-1], func() {
		in.writeResults(site, d.signature, results)
		in.build.Jump(after)
		in.skipOn()
	})
}
