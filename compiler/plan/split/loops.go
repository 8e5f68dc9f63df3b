package split

import (
	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/plan/canon"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Loops returns the block function that runs k one thread at a time.
func (k *Kernel) Loops() *ssa.Func {
	one := func(*Phase) int { return 1 }
	d := &Driver{Builder: ssa.NewBuilder(ssa.BlockLevel.NewFunc(k.Name)), Kernel: k, Width: one, Height: one}
	if !k.Reads(ssa.TidX, ssa.TidY, ssa.TidZ) {
		d.Order = Flat
	}
	d.Start = func(phase *Phase) {
		if phase.heads {
			d.Emit(ssa.OpPoll, ssa.Void, ssa.EachTrip, nil)
		}
		d.clearWarpWords(phase.clears)
	}
	d.Body = func(step Step) {
		f := step.Phase.Func.Clone()
		AddPolls(f)
		d.inline(f, step)
	}
	d.Build()
	return d.Func
}

// AddPolls makes the loops of f notice cancellation.
func AddPolls(f *ssa.Func) {
	loops := canon.Loops(f)
	for _, loop := range loops.All {
		canon.Latch(loops, loop).Append(newPoll(loop))
	}
	f.Tidy()
}

func newPoll(loop *analysis.Loop) *ssa.Value {
	const longTrip = 500 // operations, beside which a look at the context costs little
	poll, size := loop.Header.Func.NewValue(ssa.OpPoll, ssa.Void), 0
	for range loop.Values {
		if size++; size > longTrip {
			poll.Int = ssa.EachTrip
			break
		}
	}
	return poll
}

// inline emits a copy of a phase's function for one thread.
func (d *Driver) inline(f *ssa.Func, step Step) {
	if f.Holds(needsThread) {
		d.Emit(ssa.OpSetThread, ssa.Void, 0, nil, step.Index)
	}
	clone := ssa.NewCloner(d.Func)
	for i, param := range f.Params {
		clone.Values[param] = step.Args[i]
	}
	clone.Clone(f.Blocks)
	d.Jump(clone.Blocks[f.Entry()])
	after := d.NewBlock()
	for _, b := range f.Blocks {
		d.Block = clone.Blocks[b]
		values := d.Block.Values
		d.Block.Values = nil
		for _, v := range values {
			d.adopt(v, step)
		}
		if b.Kind == ssa.Exit {
			d.Pos = b.Pos
			d.Jump(after)
		}
	}
	d.Block = after
}

// adopt appends v, or what takes its place once threads are a loop.
func (d *Driver) adopt(v *ssa.Value, step Step) {
	switch {
	case v.Op == ssa.OpSpecial && ssa.Special(v.Int).PerThread():
		v.ReplaceWith(step.First(d.Builder, ssa.Special(v.Int)))
	case v.Op == ssa.OpKeep:
		d.Write(d.Kernel.Variables[v.Int], v.Args[0])
	case v.Op == ssa.OpTally:
		count := d.Kernel.Variables[v.Int]
		d.Write(count, d.Op(ssa.OpAdd, d.Read(count), d.Op(ssa.OpSelect, v.Args[0], d.Int(ssa.I32, 1), d.Int(ssa.I32, 0))))
	case v.Op == ssa.OpMark:
		d.Mark(v, step, d.Int(ssa.I32, 1))
	default:
		d.Block.Append(v)
	}
}

// needsThread reports whether the runtime must know which thread v is for: to find its local memory, or to blame it.
func needsThread(v *ssa.Value) bool {
	if access := v.Access(); access != nil {
		return !access.Proven || access.Space == ssa.Local
	}
	return v.Op == ssa.OpCheck || v.Op == ssa.OpCall || v.Op == ssa.OpIntrinsic || v.Op == ssa.OpTrap
}
