package widen

import (
	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/opt"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// errand builds both sides of a call out: the lanes code that puts operands in the frame and
// takes results from it, and the Go function that loops over the active lanes in between.
// That function holds no position and as few constants as it can, so that sites share it.
type errand struct {
	*group
	callee *ssa.Builder
	lane   *ssa.Value // the callee's loop counter
	left   *ssa.Variable
	cursor *ssa.Variable
	head   *ssa.Block
	latch  *ssa.Block
}

// newErrand leaves the callee's builder in the body of its loop.
func (g *group) newErrand() *errand {
	b := ssa.NewBuilder(ssa.BlockLevel.NewFunc("callOut"))
	e := &errand{group: g, callee: b, left: &ssa.Variable{Type: ssa.I32, Name: "lanes"}, cursor: &ssa.Variable{Type: ssa.I32, Name: "lane"}}
	b.Write(e.left, e.pass(g.mask))
	first := e.pass(g.thread)
	e.head, e.latch = b.NewBlock(), b.NewBlock()
	b.Continue(e.head)
	e.lane = b.Read(e.cursor)
	b.Unless(b.OpImm(ssa.OpNe, b.OpImm(ssa.OpAnd, b.Read(e.left), 1), 0), e.latch)
	b.Emit(ssa.OpSetThread, ssa.Void, 0, nil, b.Op(ssa.OpAdd, first, e.lane))
	return e
}

// pass hands a scalar of the lanes function to the callee.
func (e *errand) pass(x *ssa.Value) *ssa.Value {
	stashed := e.stash([]*ssa.Value{e.number(x)})
	return e.callee.Emit(ssa.OpFrameLoad, x.Type, stashed.offset, nil, e.callee.Int(ssa.I32, 0))
}

// operand hands the current lane's value of v to the callee.
func (e *errand) operand(v *ssa.Value) *ssa.Value {
	stride, regular := e.Shape(v).Stride(v.Type)
	switch {
	case e.isUniform(v):
		return e.pass(e.scalar(v))
	case regular && v.Type.IsInt():
		lane := e.lane
		if v.Type == ssa.I64 {
			lane = e.callee.Convert(ssa.OpZExt, ssa.I64, lane)
		}
		return e.callee.Op(ssa.OpAdd, e.pass(e.scalar(v)), e.callee.OpImm(ssa.OpMul, lane, stride))
	}
	return e.callee.Emit(ssa.OpFrameLoad, v.Type, e.stash(e.numbers(v)).offset, nil, e.lane)
}

func (e *errand) operands(values []*ssa.Value) []*ssa.Value {
	return e.each(values, func(_ int, v *ssa.Value) *ssa.Value { return e.operand(v) })
}

// perform makes the callee do what v does, to operands, and returns where its results go.
func (e *errand) perform(v *ssa.Value, operands []*ssa.Value) (outputs []array) {
	done := e.callee.Emit(v.Op, v.Type, v.Int, v.Aux, operands...)
	var results []*ssa.Value
	if v.Type == ssa.Tuple {
		results = e.callee.Extracts(done)
	} else if v.Type != ssa.Void {
		results = append(results, done)
	}
	for _, result := range results {
		output := e.newArray(numberType(result.Type))
		e.callee.Emit(ssa.OpFrameStore, ssa.Void, output.offset, nil, e.lane, result)
		outputs = append(outputs, output)
	}
	return outputs
}

// send closes the callee's loop, adds what afterwards builds, and makes the call.
func (e *errand) send(afterwards func()) {
	b := e.callee
	b.Continue(e.latch)
	b.Write(e.left, b.OpImm(ssa.OpShrU, b.Read(e.left), 1))
	b.Write(e.cursor, b.OpImm(ssa.OpAdd, e.lane, 1))
	b.Unless(b.OpImm(ssa.OpEq, b.Read(e.left), 0), e.head)
	if afterwards != nil {
		afterwards()
	}
	b.Return()
	b.Finish()
	e.leave(b.Func)
}

// leave returns to Go to run callee, which is nil if there is nothing to do.
func (w *widener) leave(callee *ssa.Func) {
	if callee != nil {
		text := callee.Text()
		if w.callees[text] == nil {
			w.callees[text] = callee
			opt.Fold(callee)
		}
		callee = w.callees[text]
	}
	w.Emit(ssa.OpCallOut, ssa.Void, int64(len(w.plan.CallOuts)), nil)
	w.plan.CallOuts = append(w.plan.CallOuts, ssa.CallOut{Func: callee, Pos: w.Pos})
}

// collect returns the scalar or the vectors that hold an output of the given shape.
func (g *group) collect(output array, shape analysis.Shape) []*ssa.Value {
	if shape.Varying {
		return output.all()
	}
	return []*ssa.Value{output.at(g.firstLane())}
}

// callOut leaves v to Go.
func (g *group) callOut(v *ssa.Value) wide {
	e := g.newErrand()
	outputs := e.perform(v, e.operands(v.Args))
	e.send(nil)
	results := make([][]*ssa.Value, len(outputs))
	for i, output := range outputs {
		results[i] = g.collect(output, g.Shape(v))
	}
	return g.results(v, results)
}

// results returns v from the scalars or vectors of each of its parts.
func (g *group) results(v *ssa.Value, parts [][]*ssa.Value) wide {
	if v.Type != ssa.Tuple && len(parts) > 0 {
		return g.result(v.Type, g.Shape(v), parts[0])
	}
	return wide{part: func(i int) wide { return g.result(v.Results()[i], g.Shape(v), parts[i]) }}
}
