package ssa

import (
	"math"

	"github.com/ptxgo/ptxgo/compiler/diag"
)

// Builder appends values to a block, and turns assignments to variables into SSA.
type Builder struct {
	Func  *Func
	Block *Block   // where values go
	Pos   diag.Pos // what they are marked with

	variables
}

// NewBuilder returns a builder that appends to f's entry.
func NewBuilder(f *Func) *Builder { return &Builder{Func: f, Block: f.Entry()} }

// Emit appends any operation.
func (b *Builder) Emit(op Op, t Type, immediate int64, aux Aux, args ...*Value) *Value {
	v := b.Func.NewValue(op, t, args...)
	v.Int, v.Aux, v.Pos = immediate, aux, b.Pos
	return b.Block.Append(v)
}

// Op appends arithmetic whose type follows from its operands, rounding to nearest.
func (b *Builder) Op(op Op, args ...*Value) *Value {
	t := args[0].Type
	switch {
	case op.Has(Compares):
		t = Pred.Vector(t.Lanes())
	case op == OpSelect:
		t = args[1].Type
	}
	return b.Emit(op, t, 0, nil, args...)
}

// OpImm appends a binary operation whose second operand is an integer constant.
func (b *Builder) OpImm(op Op, x *Value, y int64) *Value {
	if op.Has(Shifts) {
		return b.Op(op, x, b.Int(I32, y))
	}
	return b.Op(op, x, b.Int(x.Type, y))
}

// Rounded appends floating-point arithmetic that rounds as r says.
func (b *Builder) Rounded(op Op, r Rounding, args ...*Value) *Value {
	return b.Emit(op, args[0].Type, int64(r), nil, args...)
}

// Convert appends a conversion to t, rounding to nearest.
func (b *Builder) Convert(op Op, t Type, x *Value) *Value { return b.Emit(op, t, 0, nil, x) }

// Special appends a read of s.
func (b *Builder) Special(s Special) *Value { return b.Emit(OpSpecial, s.Type(), int64(s), nil) }

// Int returns an integer or Pred constant.
func (b *Builder) Int(t Type, n int64) *Value { return b.Func.Const(t, uint64(n)) }

// Bool returns a Pred constant.
func (b *Builder) Bool(set bool) *Value {
	if set {
		return b.Int(Pred, 1)
	}
	return b.Int(Pred, 0)
}

// Float returns the constant of type t that is nearest to x.
func (b *Builder) Float(t Type, x float64) *Value {
	if t.Scalar() == F32 {
		return b.Func.Const(t, uint64(math.Float32bits(float32(x))))
	}
	return b.Func.Const(t, math.Float64bits(x))
}

// Load appends a load and returns its elements.
func (b *Builder) Load(access *Access, address *Value) []*Value {
	if access.Count == 1 {
		return []*Value{b.Emit(OpLoad, access.Elem.Type(), 0, access, address)}
	}
	return b.Extracts(b.Emit(OpLoad, Tuple, 0, access, address))
}

// Store appends a store.
func (b *Builder) Store(access *Access, address *Value, elements ...*Value) *Value {
	return b.Emit(OpStore, Void, 0, access, append([]*Value{address}, elements...)...)
}

// Call appends a call of a device function and returns its results.
func (b *Builder) Call(callee *Func, args ...*Value) []*Value {
	return b.Extracts(b.Emit(OpCall, TupleOf(callee.Results), 0, callee, args...))
}

// Intrinsic appends a call into the runtime and returns its results.
func (b *Builder) Intrinsic(intrinsic *Intrinsic, args ...*Value) []*Value {
	return b.Extracts(b.Emit(OpIntrinsic, TupleOf(intrinsic.Results), 0, intrinsic, args...))
}

// TupleOf returns the type of a value that has the results.
func TupleOf(results []Type) Type {
	if len(results) == 0 {
		return Void
	}
	return Tuple
}

// Extracts appends an OpExtract for each part of a tuple.
func (b *Builder) Extracts(tuple *Value) []*Value {
	var parts []*Value
	for i, t := range tuple.Results() {
		parts = append(parts, b.Emit(OpExtract, t, int64(i), nil, tuple))
	}
	return parts
}

// Jump ends the current block with a jump.
func (b *Builder) Jump(to *Block) {
	b.end(Jump)
	b.Block.AddEdge(to)
}

// If ends the current block with a branch.
func (b *Builder) If(cond *Value, then, otherwise *Block) {
	if then == otherwise {
		b.Jump(then)
		return
	}
	b.end(If, cond)
	b.Block.AddEdge(then)
	b.Block.AddEdge(otherwise)
}

// Return ends the current block by returning.
func (b *Builder) Return(results ...*Value) { b.end(Return, results...) }

// Exit ends the current block by ending the thread.
func (b *Builder) Exit() { b.end(Exit) }

func (b *Builder) end(kind BlockKind, controls ...*Value) {
	b.Block.Kind, b.Block.Controls, b.Block.Pos = kind, controls, b.Pos
}

// NewBlock adds a block that is cold if the current one is.
func (b *Builder) NewBlock() *Block {
	block := b.Func.NewBlock()
	block.Cold = b.Block.Cold
	return block
}

// Continue jumps to next and goes on there.
func (b *Builder) Continue(next *Block) {
	b.Jump(next)
	b.Block = next
}

// Unless leaves for away unless cond holds, and goes on in a new block.
func (b *Builder) Unless(cond *Value, away *Block) {
	next := b.NewBlock()
	b.If(cond, next, away)
	b.Block = next
}

// When builds "if cond { body }", and goes on after it.
func (b *Builder) When(cond *Value, body func()) {
	after := b.NewBlock()
	b.Unless(cond, after)
	body()
	b.Continue(after)
}

// Count builds a loop that runs body for the I32 values 0, step and so on below limit, which is positive.
func (b *Builder) Count(name string, limit, step *Value, body func(i *Value)) {
	b.Advance(name, limit, func(i *Value) *Value {
		body(i)
		return step
	})
}

// Advance is Count for a body that says how far to step.
func (b *Builder) Advance(name string, limit *Value, body func(i *Value) (step *Value)) {
	counter := &Variable{Type: I32, Name: name}
	b.Write(counter, b.Int(I32, 0))
	head := b.NewBlock()
	b.Continue(head)
	i := b.Read(counter)
	step := body(i)
	b.Write(counter, b.Op(OpAdd, i, step))
	after := b.NewBlock()
	b.If(b.Op(OpLtS, b.Read(counter), limit), head, after)
	b.Block = after
}

// Expand empties each block of f, and has emit put back each value in turn, or what is to stand for it.
// It must not end the block. A value that has uses must be put back or replaced.
func Expand(f *Func, emit func(b *Builder, v *Value)) {
	b := NewBuilder(f)
	for _, b.Block = range f.Blocks {
		values := b.Block.Values
		b.Block.Values = make([]*Value, 0, len(values))
		for _, v := range values {
			b.Pos = v.Pos
			emit(b, v)
		}
	}
	f.Tidy()
}
