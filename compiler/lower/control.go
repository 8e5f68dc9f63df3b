package lower

import (
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
)

func init() {
	define("Control flow", byExpansion, []row{
		{"bra{.uni}", "label", branch},
	})
	define("Control flow", byBranch, []row{
		{"brx.idx{.uni}", "index:u32, targets", indexedBranch},
		{"call{.uni}", "(results)?, function?, (arguments)?, targets?", call},
		{"ret{.uni}", "", func(in *instr) { in.leave(); in.skipOn() }},
		{"exit", "", func(in *instr) { in.build.Exit(); in.skipOn() }},
		{"trap", "", func(in *instr) { in.trap(ssa.TrapInstruction) }},
		{"brkpt", "", func(in *instr) { in.trap(ssa.TrapInstruction) }},
	})
	define("Hints, which have no effect", bySelect, []row{
		{"nanosleep.u32", "t", func(in *instr) { ignore(in); fence(in) }}, // which marks a loop as one that waits
		{"pmevent{.mask}", "a:u32", ignore},
		{"setmaxnreg.inc|dec.sync.aligned.u32", "n", ignore},
		// A launch starts only once the one before it has finished.
		{"griddepcontrol.launch_dependents|wait", "", ignore},
	})
}

// name returns operand i, which must be a plain name.
func (in *instr) name(i int) *syntax.Ref {
	ref, ok := in.node.Operands[i].(*syntax.Ref)
	if !ok || *ref != (syntax.Ref{Node: ref.Node, Name: ref.Name}) {
		panic(invalid(in.node.Operands[i].Start(), "%v needs a name here", in))
	}
	return ref
}

func branch(in *instr) {
	ref := in.name(0)
	target := lookupAs[*label](in.scope, ref.Pos, ref.Name, "a label").block
	if !in.guard.exists() {
		in.build.Jump(target)
		in.skipOn()
		return
	}
	next := in.build.NewBlock()
	in.build.If(in.guard.Value, target, next)
	in.build.Block = next
}

func indexedBranch(in *instr) {
	index, ref := in.source(0), in.name(1)
	list := lookupAs[*targetList](in.scope, ref.Pos, ref.Name, "a list of labels")
	in.when(index.below(in.word(int64(len(list.Names)))).not(), func() { in.trap(ssa.TrapBadBranch) })
	isFirst := list.search == nil
	if isFirst {
		list.search, list.index = in.build.NewBlock(), &ssa.Variable{Type: index.Type, Name: "index"}
	}
	in.build.Write(list.index, index.Value)
	if in.build.Jump(list.search); isFirst {
		in.build.Block = list.search
		in.search(in.wrap(in.build.Read(list.index)), list, 0, len(list.Names))
	}
	in.skipOn()
}

// search branches to the label that index picks among those from first up to end, by bisection.
func (in *instr) search(index value, list *targetList, first, end int) {
	switch end - first {
	case 0:
		return
	case 1:
		name := list.Names[first]
		in.build.Jump(lookupAs[*label](list.scope, name.Pos, name.Text, "a label").block)
		return
	}
	middle := (first + end) / 2
	low, high := in.build.NewBlock(), in.build.NewBlock()
	in.build.If(index.below(in.word(int64(middle))).Value, low, high)
	in.build.Block = low
	in.search(index, list, first, middle)
	in.build.Block = high
	in.search(index, list, middle, end)
}
