package vectorise

import (
	"github.com/ptxgo/ptxgo/compiler/diag"
	"github.com/ptxgo/ptxgo/compiler/plan/simd"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// call builds both sides of a call out: the code that puts operands in the frame and takes results
// from it, and the Go function that loops over the active lanes in between.
// That function holds no position and as few constants as it can, so that sites share it.
type call struct {
	*widener
	callee     *ssa.Builder
	lane       *ssa.Value    // the callee's loop counter
	left       *ssa.Variable // the lanes that it has yet to serve
	head, done *ssa.Block
}

func newCallee() *ssa.Builder { return ssa.NewBuilder(ssa.BlockLevel.NewFunc("callOut")) }

// newCall leaves the callee's builder in the body of its loop.
func (w *widener) newCall(at diag.Pos) *call {
	w.Pos = at
	w.FreeArrays()
	b := newCallee()
	c := &call{widener: w, callee: b, left: &ssa.Variable{Type: ssa.I32, Name: "lanes"}}
	b.Write(c.left, c.pass(w.mask))
	first := c.pass(w.thread)
	c.head, c.done = b.NewBlock(), b.NewBlock()
	b.Continue(c.head)
	left := b.Read(c.left)
	b.Unless(b.OpImm(ssa.OpNe, left, 0), c.done)
	rest := b.Op(ssa.OpAnd, left, b.OpImm(ssa.OpAdd, left, -1))
	b.Write(c.left, rest)
	c.lane = b.Op(ssa.OpSub, b.Int(ssa.I32, ssa.WarpSize-1), b.Op(ssa.OpLeadingZeros, b.Op(ssa.OpXor, left, rest)))
	c.lane.Name = "lane"
	b.Emit(ssa.OpSetThread, ssa.Void, 0, nil, b.Op(ssa.OpAdd, first, c.lane))
	return c
}

// pass hands a scalar to the callee.
func (c *call) pass(x *ssa.Value) *ssa.Value {
	return c.callee.Emit(ssa.OpFrameLoad, x.Type, c.Spill(c.numbers([]*ssa.Value{x})...).Offset, nil, c.callee.Int(ssa.I32, 0))
}

// operand hands the current lane's value of v to the callee.
func (c *call) operand(v *ssa.Value) *ssa.Value {
	stride, regular := c.Shape(v).Stride(v.Type)
	switch {
	case c.IsUniform(v):
		return c.pass(c.scalar(v))
	case regular && v.Type.IsInt():
		lane := c.lane
		if v.Type == ssa.I64 {
			lane = c.callee.Convert(ssa.OpZExt, ssa.I64, lane)
		}
		return c.callee.Op(ssa.OpAdd, c.pass(c.scalar(v)), c.callee.OpImm(ssa.OpMul, lane, stride))
	}
	return c.callee.Emit(ssa.OpFrameLoad, v.Type, c.Spill(c.numbers(c.vectors(v))...).Offset, nil, c.lane)
}

func (c *call) operands(values []*ssa.Value) []*ssa.Value {
	return simd.Map(values, func(_ int, v *ssa.Value) *ssa.Value { return c.operand(v) })
}

// perform makes the callee do what v does, to operands, and returns where its results go.
func (c *call) perform(v *ssa.Value, operands ...*ssa.Value) (outputs []simd.Array) {
	done := c.callee.Emit(v.Op, v.Type, v.Int, v.Aux, operands...)
	var results []*ssa.Value
	if v.Type == ssa.Tuple {
		results = c.callee.Extracts(done)
	} else if v.Type != ssa.Void {
		results = append(results, done)
	}
	for _, result := range results {
		output := c.NewArray(numberType(result.Type))
		c.callee.Emit(ssa.OpFrameStore, ssa.Void, output.Offset, nil, c.lane, result)
		outputs = append(outputs, output)
	}
	return outputs
}

// endLoop leaves the callee's builder after its loop.
func (c *call) endLoop() {
	c.callee.Jump(c.head)
	c.callee.Block = c.done
}

// collect returns the scalars or the vectors of outputs, which have v's shape.
func (c *call) collect(v *ssa.Value, outputs []simd.Array) (results [][]*ssa.Value) {
	for _, output := range outputs {
		if c.Shape(v).Varying {
			results = append(results, output.All())
		} else {
			results = append(results, []*ssa.Value{output.At(c.LowestLane(c.mask))})
		}
	}
	return results
}

// leave has Go run what callee has built.
func (z *vectoriser) leave(callee *ssa.Builder) {
	callee.Return()
	callee.Finish()
	z.Emit(ssa.OpCallOut, ssa.Void, int64(len(z.plan.CallOuts)), nil)
	z.plan.CallOuts = append(z.plan.CallOuts, ssa.CallOut{Pos: z.Pos, Func: callee.Func})
}

// callOnce has Go do v, whose operands are constants, once for the whole group.
func (z *vectoriser) callOnce(v *ssa.Value) {
	callee := newCallee()
	callee.Emit(v.Op, ssa.Void, v.Int, v.Aux, ssa.NewCloner(callee.Func).All(v.Args)...)
	z.leave(callee)
}

// callOut leaves v to Go.
func (w *widener) callOut(v *ssa.Value) wide {
	w.Remark(ssa.CallsOut)
	c := w.newCall(v.Pos)
	outputs := c.perform(v, c.operands(v.Args)...)
	c.endLoop()
	w.leave(c.callee)
	return w.results(v, c.collect(v, outputs))
}

// lookUpOrdered is lookUp for an access that other workers may be watching.
func (w *widener) lookUpOrdered(v *ssa.Value) [][]*ssa.Value {
	c, access := w.newCall(v.Pos), *v.Access()
	address := c.callee.Op(ssa.OpAdd, c.operand(v.Address()), c.pass(c.Int(v.Address().Type, v.Int)))
	access.Proven, access.ReadOnly = false, false
	outputs := c.perform(&ssa.Value{Op: v.Op, Type: v.Type, Aux: &access}, append([]*ssa.Value{address}, c.operands(v.Args[1:])...)...)

	last := &ssa.Variable{Type: address.Type, Name: "address"}
	c.callee.Write(last, address)
	c.endLoop()
	if span := w.movableWindow(v); span != nil {
		window := c.pass(w.Int(ssa.I32, w.windowOffset(span.Window)))
		c.callee.Intrinsic(fillWindow, c.callee.Read(last), window, c.callee.Bool(span.Write))
	}
	w.leave(c.callee)
	return c.collect(v, outputs)
}
