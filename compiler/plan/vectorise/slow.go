package vectorise

// An access that fails its check is left to the runtime, which finds each lane's buffer or faults.
// The operands are those that the usual path needs too, so the slow one computes nothing and keeps nothing else alive.

import (
	"slices"

	"github.com/ptxgo/ptxgo/compiler/diag"
	"github.com/ptxgo/ptxgo/compiler/plan/group"
	"github.com/ptxgo/ptxgo/compiler/plan/simd"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/runtime/callout"
)

// slowAccess builds the call out for one access.
type slowAccess struct {
	*widener
	callOut ssa.CallOut
	args    []*ssa.Value
}

var spaces = [...]callout.Space{ssa.Shared: callout.Shared, ssa.Local: callout.Local, ssa.Constant: callout.Const, ssa.Parameter: callout.Param}

// newSlowAccess starts one at an offset from the address, which must be passed next.
func (w *widener) newSlowAccess(at diag.Pos, access callout.Access, offset int64) *slowAccess {
	w.Pos = at
	s := &slowAccess{widener: w, callOut: ssa.CallOut{Pos: at, Access: &access}}
	row, column := w.thread, w.Int(ssa.I32, 0)
	if row.Op == ssa.OpAdd {
		row, column = row.Args[0], row.Args[1]
	}
	for _, x := range []*ssa.Value{w.mask, row, column, w.Int(ssa.I64, offset)} {
		s.pass(x)
	}
	return s
}

// pass adds an operand: a scalar, or vectors.
func (s *slowAccess) pass(parts ...*ssa.Value) {
	vectors := 0
	if parts[0].Type.IsVector() {
		vectors = len(parts)
	}
	s.args, s.callOut.Operands = append(s.args, parts...), append(s.callOut.Operands, vectors)
}

func (s *slowAccess) passAddress(v *ssa.Value) {
	a := group.Address{Opaque: true}
	if v.Type == ssa.I64 {
		a = s.Decompose(v)
	}
	if a.Opaque {
		s.passTerm(group.Term{Value: v, Scale: 1, Op: ssa.OpZExt})
		return
	}
	fixed, others := s.Int(ssa.I64, 0), a.Indices
	for _, part := range a.Parts {
		if group.IsLaunchConstant(part.Value) {
			fixed = s.Op(ssa.OpAdd, part.From(s.Builder.Builder, s.scalar(part.Value)), fixed)
		} else {
			others = append(others, part)
		}
	}
	s.pass(fixed)
	s.callOut.Access.Address = []callout.Term{{Scale: 1}}
	for _, t := range others {
		s.passTerm(t)
	}
}

func (s *slowAccess) passTerm(t group.Term) {
	term, shape := callout.Term{Scale: t.Scale}, s.Shape(t.Value)
	switch {
	case t.Value.Type == ssa.I64:
	case t.Op == ssa.OpSExt:
		term.Type = callout.S32
	default:
		term.Type = callout.U32
	}
	if shape.Varying {
		s.pass(s.vectors(t.Value)...)
	} else {
		s.pass(s.scalar(t.Value))
		var regular bool
		if term.Step, regular = shape.Stride(t.Value.Type); !regular {
			term.Step, term.Offsets = 0, s.LaneOffsets(t.Value)
		}
	}
	s.callOut.Access.Address = append(s.callOut.Access.Address, term)
}

// finish emits the call out, and returns count elements: vectors, or scalars if they are uniform.
func (s *slowAccess) finish(elem ssa.Elem, count int, uniform bool) (results [][]*ssa.Value) {
	s.Emit(ssa.OpCallOut, ssa.Void, int64(len(s.plan.CallOuts)), nil, s.args...)
	t, parts := elem.Type(), 1
	if !uniform {
		t, parts = s.VectorType(t), s.VectorCount(t)
	}
	next := s.Scratch
	for range count {
		var offsets []int64
		results = append(results, simd.Map(make([]*ssa.Value, parts), func(int, *ssa.Value) *ssa.Value {
			offsets, next = append(offsets, next), next+int64(s.VectorBytes)
			return s.Emit(ssa.OpCallOutResult, t, offsets[len(offsets)-1], elem)
		}))
		s.callOut.Results = append(s.callOut.Results, offsets)
	}
	s.callOut.Uniform = uniform
	s.plan.CallOuts = append(s.plan.CallOuts, s.callOut)
	return results
}

// lookUp leaves an access to Go, which also refills its window.
func (w *widener) lookUp(v *ssa.Value) [][]*ssa.Value {
	if access := v.Access(); v.Op == ssa.OpAtomic || !access.Space.IsWindowed() && (access.IsOrdered() || access.Whole) {
		return w.lookUpOrdered(v)
	}
	if v.Condition() != nil {
		return w.lookUpIfWanted(v)
	}
	return w.lookUpPlain(v)
}

// lookUpIfWanted gives zeros for a load whose condition is false.
func (w *widener) lookUpIfWanted(v *ssa.Value) (results [][]*ssa.Value) {
	var merged [][]*ssa.Variable
	zero := []*ssa.Value{w.Func.Const(v.Access().Elem.Type(), 0)}
	w.merge(&merged, v, slices.Repeat([][]*ssa.Value{zero}, v.Access().Count))
	w.When(w.scalar(v.Condition()), func() { w.merge(&merged, v, w.lookUpPlain(v)) })
	return w.readMerged(merged)
}

func (w *widener) lookUpPlain(v *ssa.Value) [][]*ssa.Value {
	access := v.Access()
	described := callout.Access{Space: spaces[access.Space], Write: v.Op == ssa.OpStore, Size: access.Elem.Size(), Count: access.Count, Signed: access.Elem.IsSigned()}
	if span := w.movableWindow(v); span != nil {
		described.Refills, described.Window = true, uint32(w.windowOffset(span.Window))
	}
	s := w.newSlowAccess(v.Pos, described, v.Int)
	if p := w.of(v.Args[0]).place; p != nil && p.addresses != nil {
		s.pass(p.addresses()...)
		s.callOut.Access.Address = []callout.Term{{Scale: 1}}
	} else {
		s.passAddress(v.Address())
	}
	if v.Op == ssa.OpLoad {
		return s.finish(access.Elem, access.Count, w.Lanes == 1 || !w.Shape(v).Varying)
	}
	for _, element := range v.Args[1:] {
		s.pass(w.parts(element)...)
	}
	return s.finish(access.Elem, 0, true)
}

// movableWindow returns the span that an access was looked for in, unless a miss is to leave its window alone.
func (w *widener) movableWindow(v *ssa.Value) *ssa.Span {
	if span, located := v.Args[0].Aux.(*ssa.Span); located && !w.isFixed(span.Window) {
		return span
	}
	return nil
}

// probe has Go check the accesses that stand for a span, so that the right one takes the blame.
func (w *widener) probe(address *ssa.Value, span *ssa.Span) {
	for _, probe := range span.Probes {
		described := callout.Access{Space: spaces[span.Space], Write: probe.Write, Size: probe.Size, Count: 1}
		s := w.newSlowAccess(probe.Pos, described, probe.Offset)
		s.passAddress(address)
		s.finish(ssa.ElemI32, 0, true)
	}
}
