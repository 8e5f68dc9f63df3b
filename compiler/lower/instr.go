package lower

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/diag"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
)

// instr is an instruction on its way to SSA: what an expansion works with.
type instr struct {
	*body
	node  *syntax.Instr
	form  *form
	types []*scalarType // its type modifiers, in order
	typ   *scalarType   // the first of them; in a formula, the type of one half of a packed pair
	guard value         // what writes are conditional on, if anything

	a, b, c, d value // the sources of a formula, which are the operands after the destination
}

func (b *body) instruction(node *syntax.Instr) {
	defer reportBug(node)
	in := &instr{body: b, node: node, form: b.module.match(node)}
	b.build.Pos = b.module.inModule(node.Pos)
	b.module.noteSource(node)
	in.readTypes()
	if node.Guard == nil {
		in.expand()
		return
	}
	guard := in.read(node.Guard, exactly(pred))
	if in.form.guarding == byBranch {
		in.when(guard, func() { in.expand() })
		return
	}
	in.guard = guard
	in.expand()
}

// reportBug turns a crash in the lowering of an instruction into an error that points at it.
func reportBug(node *syntax.Instr) {
	switch cause := recover().(type) {
	case nil:
	case *diag.Error:
		panic(cause)
	default:
		panic(diag.Errorf(diag.Bug, node.Pos, "lowering %s: %v", spelling(node), cause))
	}
}

func (in *instr) readTypes() {
	for _, m := range in.node.Modifiers {
		t := typeNamed[m.Text]
		if t == f64 && in.module.mapsF64 && in.form.guarding == bySelect && in.node.Opcode != "mov" {
			t = mappedF64
		}
		if t != nil {
			in.types = append(in.types, t)
		}
	}
	if len(in.types) > 0 {
		in.typ = in.types[0]
	}
}

func (in *instr) String() string { return spelling(in.node) }

// invalid returns an error at the instruction, which starts with its name.
func (in *instr) invalid(problem string) *diag.Error {
	return invalid(in.node.Pos, "%v %s", in, problem)
}

// has reports whether the instruction has any of the modifiers.
func (in *instr) has(modifiers ...string) bool {
	return slices.ContainsFunc(in.node.Modifiers, func(m syntax.Word) bool { return slices.Contains(modifiers, m.Text) })
}

// chosen returns the meaning of the first modifier that has one, or else the zero value.
func chosen[T any](in *instr, meanings map[string]T) (meaning T, ok bool) {
	for _, m := range in.node.Modifiers {
		if meaning, ok = meanings[m.Text]; ok {
			break
		}
	}
	return meaning, ok
}

var vectorLengths = map[string]int{"v2": 2, "v4": 4, "v8": 8}

// vectorLength returns the N of a .vN modifier, or 1.
func (in *instr) vectorLength() int {
	n, _ := chosen(in, vectorLengths)
	return max(n, 1)
}

// formula computes a destination from the sources a, b, c and d.
type formula func(*instr) value

// compute makes the expansion that writes a formula to the first operand.
// If the type is a packed pair, the formula is applied to each half.
func compute(f formula) expansion {
	return func(in *instr) {
		in.readSources()
		if half := in.typ.half; half != nil {
			in.set(0, pack(half.bits, in.onHalf(0, half, f), in.onHalf(1, half, f)))
		} else {
			in.set(0, f(in))
		}
	}
}

func (in *instr) readSources() {
	for i, source := range []*value{&in.a, &in.b, &in.c, &in.d} {
		if in.hasOperand(i + 1) {
			*source = in.source(i + 1)
		}
	}
}

// sources returns the places of the sources that have been read.
func (in *instr) sources() []*value {
	return slices.DeleteFunc([]*value{&in.a, &in.b, &in.c, &in.d}, func(v *value) bool { return !v.exists() })
}

// onHalf applies f to one half of each source that is not a predicate.
func (in *instr) onHalf(index int, half *scalarType, f formula) value {
	narrow := *in
	narrow.typ = half
	for _, source := range narrow.sources() {
		if source.Type != ssa.Pred {
			*source = source.part(half, index)
		}
	}
	return f(&narrow)
}

// primitive is the formula that applies one operation to all the sources.
func primitive(op ssa.Op) formula {
	return func(in *instr) value {
		return in.a.rounded(op, in.rounding(), []value{in.b, in.c}[:op.Arity()-1]...)
	}
}

// bySign is the formula that applies one of two operations, as the type is signed or not.
func bySign(signedOp, unsignedOp ssa.Op) formula {
	return func(in *instr) value { return in.a.op(either(in.typ.isSigned(), signedOp, unsignedOp), in.b) }
}

// ignore is the expansion of a hint. It only checks the operands.
func ignore(in *instr) { in.checkSources(0) }

// checkSources checks the operands from first on, whose values do not matter.
func (in *instr) checkSources(first int) {
	for i := first; in.hasOperand(i); i++ {
		if in.form.specs[i].isAddress {
			in.locate(in.node.Operands[i])
		} else {
			in.source(i)
		}
	}
}
