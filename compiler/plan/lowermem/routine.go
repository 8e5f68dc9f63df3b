package lowermem

// An access that goes lane by lane takes a hundred instructions, and a kernel may have hundreds that differ only in their registers.
// So all but those that matter most call a routine, which is the same access lowered once, on operands in the frame.

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/plan/simd"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// inlineBudget is how many values a function may spend on accesses that could be calls.
const inlineBudget = 600

// routine is the code for one kind of access.
type routine struct {
	*ssa.Func
	inlineSize, callSize int // in values
	sites                int
}

// chooseRoutines returns the accesses of b's function that are to be calls.
func chooseRoutines(b *simd.Builder) map[*ssa.Value]*routine {
	kinds, calls := map[string]*routine{}, map[*ssa.Value]*routine{}
	var sites []*ssa.Value
	for v := range b.Func.Values {
		if v.Op != ssa.OpGather && v.Op != ssa.OpScatter {
			continue
		}
		p, active, _ := b.Operands(v)
		a := access{Builder: b, Place: p, active: active}
		if b.Lanes == 1 || a.IsUniform() || a.hasStride(a.Size()) || a.isTable() {
			continue
		}
		k := a.kind(v.Op)
		key := fmt.Sprintf("%#v", k)
		if kinds[key] == nil {
			kinds[key] = k.build(b)
		}
		if r := kinds[key]; r.inlineSize > 3*r.callSize {
			r.sites++
			sites, calls[v] = append(sites, v), r
		}
	}
	if sites == nil {
		return nil
	}
	loops, left := analysis.FindLoops(b.Func), inlineBudget
	slices.SortStableFunc(sites, func(x, y *ssa.Value) int { return cmp.Compare(loops.Depth(y.Block), loops.Depth(x.Block)) })
	for _, v := range sites {
		if r := calls[v]; !isSeldom(v) && (r.sites == 1 || r.inlineSize <= left) {
			left -= r.inlineSize
			delete(calls, v)
		}
	}
	return calls
}

// isSeldom reports whether an access runs so rarely that its size matters more than its speed.
func isSeldom(v *ssa.Value) bool { return v.Block.Cold || v.Aux.(*ssa.Layout).Fallback }

// kind is all that a routine depends on.
type kind struct {
	op        ssa.Op
	layout    ssa.Layout
	allActive bool
}

func (a access) kind(op ssa.Op) kind {
	l := &a.Layout
	needsMask := op == ssa.OpScatter || a.HasMasks && l.LikelySteps(l.Size()) // as two runs do
	k := kind{op: op, allActive: a.allActive() || !needsMask, layout: ssa.Layout{
		Access: ssa.Access{Elem: l.Elem, Count: l.Count, Whole: l.Whole},
		Lanes:  l.Lanes, Offsets: l.Offsets, Scale: l.Scale, Stored: l.Stored && l.Offsets != nil,
	}}
	if l.LikelySteps(0) || l.LikelySteps(l.Size()) {
		k.layout.Guessed, k.layout.Step = true, l.Step
	}
	return k
}

// operands is where a routine and its callers hand things to each other.
type operands struct {
	base, active, index simd.Array
	elements            []simd.Array
	end                 int64
}

func (k kind) operands(b *simd.Builder) (o operands) {
	b.FreeArrays()
	o.base, o.active, o.index = b.NewArray(ssa.I64), b.NewArray(ssa.I32), b.NewArray(ssa.I32)
	for range k.layout.Count {
		o.elements = append(o.elements, b.NewArray(k.layout.Elem.Type()))
	}
	o.end = o.base.Offset + int64(3+k.layout.Count)*ssa.WarpSize*int64(ssa.I64.Size())
	return o
}

// build lowers the access. One with an index loops over the vectors of that.
func (k kind) build(caller *simd.Builder) *routine {
	elements, trips, indices := k.layout.Count*caller.VectorCount(k.layout.Elem.Type()), 1, 0
	if k.layout.Offsets == nil {
		trips, indices = caller.VectorCount(ssa.I32), caller.VectorCount(ssa.I32)
	}
	f := caller.Routine(k.op.String(), func(b *simd.Builder) {
		o, zero := k.operands(b), b.Int(ssa.I32, 0)
		base, active := o.base.At(zero), o.active.At(zero)
		step := func(first *ssa.Value) { k.step(b, o, first, base, active) }
		if b.Scratch, b.Lanes = o.end, b.Lanes/trips; trips == 1 {
			step(zero)
		} else {
			b.Count("lane", b.Int(ssa.I32, int64(k.layout.Lanes)), b.Int(ssa.I32, int64(b.Lanes)), step)
		}
	})
	const scalarsAndCall = 3
	return &routine{Func: f, inlineSize: trips * f.Size(), callSize: scalarsAndCall + indices + elements}
}

// step does the access for b.Lanes lanes, from the lane first on.
func (k kind) step(b *simd.Builder, o operands, first, base, active *ssa.Value) {
	b.FreeArrays()
	a := access{Builder: b, Place: &simd.Place{Layout: k.layout, Base: base}, active: b.AllLanes()}
	if a.Layout.Lanes = b.Lanes; !k.allActive {
		a.active = b.Op(ssa.OpAnd, b.Op(ssa.OpShrU, active, b.OpImm(ssa.OpAnd, first, ssa.WarpSize-1)), a.active)
	}
	for i := 1; i < a.Pieces(); i++ {
		a.Later = append(a.Later, o.base.At(b.Int(ssa.I32, int64(i))))
	}
	if a.Offsets == nil {
		index := o.index.From(first)
		a.Index, a.spilled = index.All(), &index
	}
	if a.Guessed {
		a.Strays = b.OtherLanes(b.RisingBy(a.Index, a.Step/a.Scale))
	}
	if k.op == ssa.OpGather {
		for i, vectors := range a.load(a.Elem, a.Layout.Count) {
			o.elements[i].From(first).SetAll(vectors)
		}
		return
	}
	b.When(b.OpImm(ssa.OpNe, a.active, 0), func() {
		var elements [][]*ssa.Value
		for _, array := range o.elements {
			elements = append(elements, array.From(first).All())
		}
		a.store(a.Elem, elements)
	})
}

// call has r do the access v. If a guess is likely to hold, it leaves r only the groups for which that fails.
func (a access) call(v *ssa.Value, r *routine, stored [][]*ssa.Value) []*ssa.Value {
	a.Remark(r.Remarks[0])
	var results []*ssa.Variable
	if v.Op == ssa.OpGather {
		for _, t := range a.Parts {
			results = append(results, &ssa.Variable{Type: t})
		}
	}
	call := func() { a.WriteAll(results, a.handOver(v.Op, r, stored)) }
	if isSeldom(v) || !a.gainsByGuess() {
		call()
		return a.ReadAll(results)
	}
	unfit := a.Strays
	if v.Op == ssa.OpScatter {
		unfit = a.Op(ssa.OpOr, unfit, a.OtherLanes(a.active))
	}
	a.Either(func() {
		regular := *a.Place
		regular.Strays = a.NoLanes()
		a.WriteAll(results, access{Builder: a.Builder, Place: &regular, active: a.AllLanes()}.lower(v.Op, stored))
	}, call, a.IsEmpty(unfit))
	return a.ReadAll(results)
}

// gainsByGuess reports whether lanes that are as guessed are moved as whole vectors.
func (a access) gainsByGuess() bool {
	return a.LikelySteps(a.Size()) && (a.Layout.Count == 1 || a.Size() <= 4) || a.LikelySteps(0) && len(a.Parts) > 0 && a.Size() < 4*RowElements
}

func (a access) handOver(op ssa.Op, r *routine, stored [][]*ssa.Value) (loaded []*ssa.Value) {
	k, zero := a.kind(op), a.Int(ssa.I32, 0)
	o := k.operands(a.Builder)
	a.setBases(o.base)
	if !k.allActive {
		o.active.Set(zero, a.active)
	}
	o.index.SetAll(a.Index)
	for i, vectors := range stored {
		o.elements[i].SetAll(vectors)
	}
	a.Emit(ssa.OpCall, ssa.Void, 0, r.Func)
	for _, array := range o.elements[len(stored):] {
		t := a.VectorType(a.Elem.Type())
		for i := range a.VectorCount(t) {
			loaded = append(loaded, a.Emit(ssa.OpCallOutResult, t, array.Offset+int64(i*a.VectorBytes), a.Elem))
		}
	}
	return loaded
}
