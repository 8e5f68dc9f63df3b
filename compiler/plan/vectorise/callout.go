package vectorise

import (
	"math"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/diag"
	"github.com/ptxgo/ptxgo/compiler/plan/group"
	"github.com/ptxgo/ptxgo/compiler/plan/simd"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// call builds both sides of a call out: the code that puts operands in the frame and takes results
// from it, and the Go function that loops over the active lanes in between.
// That function holds no position and as few constants as it can, so that sites share it.
type call struct {
	*widener
	callee       *ssa.Builder
	lane         *ssa.Value // the callee's loop counter
	left, cursor *ssa.Variable
	head, latch  *ssa.Block
}

func newCallee() *ssa.Builder { return ssa.NewBuilder(ssa.BlockLevel.NewFunc("callOut")) }

// newCall leaves the callee's builder in the body of its loop.
func (w *widener) newCall(at diag.Pos) *call {
	w.Pos = at
	w.FreeArrays()
	b := newCallee()
	c := &call{widener: w, callee: b, left: &ssa.Variable{Type: ssa.I32, Name: "lanes"}, cursor: &ssa.Variable{Type: ssa.I32, Name: "lane"}}
	b.Write(c.left, c.pass(w.mask))
	first := c.pass(w.thread)
	c.head, c.latch = b.NewBlock(), b.NewBlock()
	b.Continue(c.head)
	c.lane = b.Read(c.cursor)
	b.Unless(b.OpImm(ssa.OpNe, b.OpImm(ssa.OpAnd, b.Read(c.left), 1), 0), c.latch)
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

// address hands the current lane's address, plus offset, to the callee.
func (c *call) address(v *ssa.Value, offset int64) *ssa.Value {
	isIrregular := func(t group.Term) bool {
		_, ok := c.Shape(t.Value).Stride(t.Value.Type)
		return !ok
	}
	var a group.Address
	if v.Type == ssa.I64 {
		a = c.Decompose(v)
	}
	if v.Type == ssa.I32 || a.Opaque || slices.ContainsFunc(a.Parts, isIrregular) {
		return c.callee.Op(ssa.OpAdd, c.operand(v), c.pass(c.Int(v.Type, offset)))
	}
	// Extending in Go keeps alive only what the usual path needs too.
	first, stride := c.Int(ssa.I64, offset), int64(0)
	for _, part := range a.Parts {
		if part.Value.Type == ssa.I32 && !group.IsLaunchConstant(part.Value) {
			a.Indices = append(a.Indices, part)
			continue
		}
		step, _ := c.Shape(part.Value).Stride(part.Value.Type)
		first, stride = c.Op(ssa.OpAdd, part.From(c.Builder.Builder, c.scalar(part.Value)), first), stride+step*part.Scale
	}
	sum := c.pass(first)
	if stride != 0 {
		sum = c.callee.Op(ssa.OpAdd, sum, group.Term{Scale: stride, Op: ssa.OpZExt}.From(c.callee, c.lane))
	}
	for _, index := range a.Indices {
		sum = c.callee.Op(ssa.OpAdd, sum, index.From(c.callee, c.operand(index.Value)))
	}
	return sum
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
	b := c.callee
	b.Continue(c.latch)
	b.Write(c.left, b.OpImm(ssa.OpShrU, b.Read(c.left), 1))
	b.Write(c.cursor, b.OpImm(ssa.OpAdd, c.lane, 1))
	b.Unless(b.OpImm(ssa.OpEq, b.Read(c.left), 0), c.head)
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

// leave returns to Go to run what callee has built, or for nothing if that is nil.
func (z *vectoriser) leave(callee *ssa.Builder) {
	callOut := ssa.CallOut{Pos: z.Pos}
	if callee != nil {
		callee.Return()
		callee.Finish()
		callOut.Func = callee.Func
	}
	z.Emit(ssa.OpCallOut, ssa.Void, int64(len(z.plan.CallOuts)), nil)
	z.plan.CallOuts = append(z.plan.CallOuts, callOut)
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

// lookUp leaves an access to Go, which finds each lane's buffer or faults, and refills the window.
func (w *widener) lookUp(v *ssa.Value) [][]*ssa.Value {
	c, access := w.newCall(v.Pos), *v.Access()
	address := c.address(v.Address(), v.Int)
	access.Proven, access.ReadOnly = false, false
	outputs := c.perform(&ssa.Value{Op: v.Op, Type: v.Type, Aux: &access}, append([]*ssa.Value{address}, c.operands(v.Args[1:])...)...)

	last := &ssa.Variable{Type: address.Type, Name: "address"}
	c.callee.Write(last, address)
	c.endLoop()
	if span, located := v.Args[0].Aux.(*ssa.Span); located && !w.isFixed(span.Window) {
		window := c.pass(w.Int(ssa.I32, w.windowOffset(span.Window)))
		c.callee.Intrinsic(fillWindow, c.callee.Read(last), window, c.callee.Bool(span.Write))
	}
	w.leave(c.callee)
	results := c.collect(v, outputs)
	for i := range results {
		if access.Elem == ssa.ElemU8 { // so that it is plainly a byte on both paths
			results[i] = w.EachImm(ssa.OpAnd, results[i], math.MaxUint8)
		}
	}
	return results
}

// probe has Go make the accesses that stand for a span, so that the right one takes the blame.
func (w *widener) probe(address *ssa.Value, span *ssa.Span) {
	for _, probe := range span.Probes {
		c := w.newCall(probe.Pos)
		one := &ssa.Span{Space: span.Space, Size: probe.Size, Align: probe.Size, Probes: []ssa.Probe{{Size: probe.Size, Write: probe.Write}}}
		c.callee.Emit(ssa.OpCheck, ssa.Void, 0, one, c.address(address, probe.Offset))
		c.endLoop()
		w.leave(c.callee)
	}
}
