package lower

import (
	"strings"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
)

// operandType is what an instruction asks of an operand.
type operandType struct {
	*scalarType
	mayBeWider bool // ld, st and cvt truncate a wider source and extend into a wider destination
}

func exactly(t *scalarType) operandType { return operandType{t, false} }

// typeOf returns the type that the instruction's row gives to operand i.
func (in *instr) typeOf(i int) operandType {
	spec := in.form.specs[i]
	t := spec.typ
	if t == nil {
		t = in.types[spec.typeIndex]
	}
	if spec.doubled {
		t = t.resized(2 * t.bits)
	}
	return operandType{t, spec.mayBeWider}
}

func (in *instr) hasOperand(i int) bool { return i < len(in.node.Operands) }

// source reads operand i.
func (in *instr) source(i int) value { return in.read(in.node.Operands[i], in.typeOf(i)) }

// sourceOr reads operand i, which has a default.
func (in *instr) sourceOr(i int, absent int64) value {
	if !in.hasOperand(i) {
		return in.int(in.typeOf(i).ssaType(), absent)
	}
	return in.source(i)
}

// literal returns operand i, which must be an integer constant.
func (in *instr) literal(i int) uint64 {
	c, ok := in.node.Operands[i].(*syntax.Const)
	if !ok || !c.IsInteger() {
		panic(invalid(in.node.Operands[i].Start(), "%v needs an integer constant here", in))
	}
	return c.Bits
}

// set writes operand i. The bits of v beyond the operand's type do not matter.
func (in *instr) set(i int, v value) { in.write(in.node.Operands[i], in.typeOf(i), v) }

// setPair writes a first operand of the form d|p, whose predicate may be left out.
func (in *instr) setPair(d, p value) {
	pair, ok := in.node.Operands[0].(*syntax.Pair)
	if !ok {
		in.set(0, d)
		return
	}
	in.write(pair.First, in.typeOf(0), d)
	in.write(pair.Second, exactly(pred), p)
}

// unbrace removes the braces that some compilers put round a scalar.
func unbrace(x syntax.Expr) syntax.Expr {
	if v, ok := x.(*syntax.Vector); ok && len(v.Elems) == 1 {
		return v.Elems[0]
	}
	return x
}

// read returns the value of a scalar operand.
func (in *instr) read(x syntax.Expr, t operandType) value {
	switch x := unbrace(x).(type) {
	case *syntax.Const:
		return in.constant(x, t.scalarType)
	case *syntax.Element:
		return in.addressValue(x, t.scalarType)
	case *syntax.Ref:
		if x.Negated || x.Not && t.scalarType != pred {
			panic(invalid(x.Pos, "%v cannot negate %s", in, x.Name))
		}
		if x.Not {
			return in.readName(x, t).not()
		}
		return in.readName(x, t)
	}
	panic(invalid(x.Start(), "%v needs a register or a constant here", in))
}

func (in *instr) readName(ref *syntax.Ref, t operandType) value {
	sym := in.scope.find(ref.Name)
	if sym == nil && isSpecial(ref.Name) {
		return in.readSpecial(ref, t.scalarType)
	}
	r, isRegister := sym.(*register)
	if !isRegister {
		return in.addressValue(ref, t.scalarType)
	}
	v := in.wrap(in.build.Read(in.cell(r, ref, t)))
	switch {
	case ref.Offset != 0 && (t.kind == float || t.kind == predicate):
		panic(invalid(ref.Pos, "%v cannot add an offset to %s", in, ref.Name))
	case ref.Offset == 0 && r.typ.bits == t.bits && (!t.isSigned() || t.bits >= 32):
		return v.bitcast(t.ssaType())
	}
	return v.bits().plus(ref.Offset).as(t.scalarType)
}

// cell checks that ref names a scalar that suits t, and returns it.
func (in *instr) cell(r *register, ref *syntax.Ref, t operandType) *ssa.Variable {
	in.checkType(r, ref, t)
	switch {
	case r.vector && ref.Selector == "":
		panic(invalid(ref.Pos, "%s is a vector, but %v needs a scalar here", ref.Name, in).WithHint("pick an element, such as %s.x", ref.Name))
	case ref.Selector == "":
		return r.cells[0]
	}
	index := component(ref.Selector)
	if !r.vector || index < 0 || index >= len(r.cells) {
		panic(invalid(ref.Pos, "%s has no element .%s", ref.Name, ref.Selector))
	}
	return r.cells[index]
}

// component returns the index of the vector element that a selector names, or -1.
func component(selector string) int {
	if len(selector) != 1 {
		return -1
	}
	return max(strings.Index("xyzw", selector), strings.Index("rgba", selector))
}

func (in *instr) checkType(r *register, ref *syntax.Ref, t operandType) {
	if t.accepts(r.typ, t.mayBeWider) {
		return
	}
	err := invalid(ref.Pos, "register %s is %v, but %v needs %v here", ref.Name, r.typ, in, t.scalarType)
	switch {
	case ref == in.node.Guard:
		panic(invalid(ref.Pos, "the guard %s is %v, not .pred", ref.Name, r.typ).WithHint("setp makes a predicate from a comparison"))
	case t.scalarType == pred:
		panic(err.WithHint("setp makes a predicate from a comparison"))
	case r.typ == pred:
		panic(err.WithHint("selp makes a number from a predicate"))
	case r.typ.bits == t.bits:
		panic(err.WithHint("cvt converts the value, and mov.b%d keeps the bits", t.bits))
	}
	panic(err.WithHint("cvt converts between widths"))
}

func isSink(x syntax.Expr) bool {
	ref, ok := x.(*syntax.Ref)
	return ok && ref.Name == "_"
}

// write assigns to a scalar operand. A register narrower than its SSA type is kept zero-extended.
func (in *instr) write(x syntax.Expr, t operandType, v value) {
	if x = unbrace(x); isSink(x) {
		return
	}
	r, ref := in.destination(x)
	cell := in.cell(r, ref, t)
	if r.typ.bits > t.bits {
		v = v.bits().field(0, t.bits, t.isSigned()).resize(integerType(r.typ.bits), t.isSigned())
	}
	if r.typ != pred && r.typ.bits < 32 {
		v = v.field(0, r.typ.bits, false)
	}
	in.assign(cell, v.bitcast(cell.Type))
}

func (in *instr) destination(x syntax.Expr) (*register, *syntax.Ref) {
	ref, ok := x.(*syntax.Ref)
	if !ok || ref.Not || ref.Negated || ref.Offset != 0 {
		panic(invalid(x.Start(), "%v needs a register to write to here", in))
	}
	if in.scope.find(ref.Name) == nil && isSpecial(ref.Name) {
		panic(invalid(ref.Pos, "the special register %s is read-only", ref.Name))
	}
	return lookupAs[*register](in.scope, ref.Pos, ref.Name, "a register"), ref
}

// assign writes a variable, if the guard allows.
func (in *instr) assign(cell *ssa.Variable, v value) {
	if in.guard.exists() {
		v = in.guard.choose(v, in.wrap(in.build.Read(cell)))
	}
	in.build.Write(cell, v.Value)
}

// elements splits an operand into n scalar operands.
func (in *instr) elements(x syntax.Expr, n int) []syntax.Expr {
	if n == 1 {
		return []syntax.Expr{x}
	}
	elems := in.vectorElements(x)
	if len(elems) != n {
		panic(invalid(x.Start(), "%v needs a vector of %d here, not %d", in, n, max(len(elems), 1)))
	}
	return elems
}

// vectorElements returns the elements of a list in braces or a vector register, or nil for any other operand.
func (in *instr) vectorElements(x syntax.Expr) (elems []syntax.Expr) {
	switch x := x.(type) {
	case *syntax.Vector:
		return x.Elems
	case *syntax.Ref:
		for i := range in.vectorLengthOf(x) {
			element := *x
			element.Selector = "xyzw"[i : i+1]
			elems = append(elems, &element)
		}
	}
	return elems
}

func (in *instr) vectorLengthOf(ref *syntax.Ref) int {
	sym := in.scope.find(ref.Name)
	switch r, isRegister := sym.(*register); {
	case ref.Selector != "":
		return 0
	case isRegister && r.vector:
		return len(r.cells)
	case sym == nil && specialVectors[ref.Name] != nil:
		return 4
	}
	return 0
}

// readAll reads a vector of n elements, or a scalar if n is 1. A .b128 comes as its two halves.
func (in *instr) readAll(x syntax.Expr, t operandType, n int) (values []value) {
	for _, element := range in.elements(x, n) {
		if t.scalarType != b128 {
			values = append(values, in.read(element, t))
			continue
		}
		for _, cell := range in.halves(element) {
			values = append(values, in.wrap(in.build.Read(cell)))
		}
	}
	return values
}

// writeAll is the reverse of readAll.
func (in *instr) writeAll(x syntax.Expr, t operandType, values []value) {
	if t.scalarType != b128 {
		for i, element := range in.elements(x, len(values)) {
			in.write(element, t, values[i])
		}
	} else if !isSink(x) {
		for i, cell := range in.halves(x) {
			in.assign(cell, values[i])
		}
	}
}

// halves returns the cells of a .b128 register.
func (in *instr) halves(x syntax.Expr) []*ssa.Variable {
	ref, ok := unbrace(x).(*syntax.Ref)
	if !ok {
		panic(invalid(x.Start(), "%v needs a .b128 register here", in))
	}
	r := lookupAs[*register](in.scope, ref.Pos, ref.Name, "a register")
	in.checkType(r, ref, exactly(b128))
	return r.cells
}
