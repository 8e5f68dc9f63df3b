package split

import (
	"github.com/ptxgo/ptxgo/compiler/analysis"
	"github.com/ptxgo/ptxgo/compiler/plan/canon"
	"github.com/ptxgo/ptxgo/compiler/plan/stretch"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Loops returns the block function that runs k one thread at a time, and in stretches if asked to.
// A block that suits the assumptions of faster runs that instead, unless it is nil.
func (k *Kernel) Loops(faster *Kernel, stretches bool) *ssa.Func {
	b := ssa.NewBuilder(ssa.BlockLevel.NewFunc(k.Name))
	if faster != nil {
		otherwise, threads := b.NewBlock(), threadCount(b)
		if faster.Assumed.Threads > 0 {
			b.Unless(b.OpImm(ssa.OpEq, threads, int64(faster.Assumed.Threads)), otherwise)
		}
		if faster.Assumed.OneRow {
			b.Unless(b.Op(ssa.OpEq, threads, b.Special(ssa.NtidX)), otherwise)
		}
		faster.emitLoops(b, stretches)
		b.Block = otherwise
	}
	k.emitLoops(b, stretches)
	b.Finish()
	return b.Func
}

func (k *Kernel) emitLoops(b *ssa.Builder, stretches bool) {
	one := func(*Phase) int { return 1 }
	d := &Driver{Builder: b, Kernel: k, Width: one, Height: one}
	d.Start = func(phase *Phase) {
		if d.Order = Flat; phase.Reads(ssa.TidX, ssa.TidY, ssa.TidZ) {
			d.Order = ByRows
		}
		if phase.heads {
			d.Emit(ssa.OpPoll, ssa.Void, ssa.EachTrip, nil)
		}
		d.clearWarpWords(phase.clears)
	}
	d.Body = func(step Step) *ssa.Value {
		if stretches && !step.Phase.Once && !step.Phase.IsSegment {
			return d.runStretch(step)
		}
		return d.runThread(step)
	}
	d.sequence(&k.Sequence, nil)
	d.Return()
}

// runThread emits a step of one thread.
func (d *Driver) runThread(step Step) (threads *ssa.Value) {
	f := step.Phase.Func.Clone()
	AddPolls(f)
	d.inline(f, step)
	return d.Int(ssa.I32, 1)
}

// runStretch emits loops over as many threads as can share the checks and branches of the first, and returns how many that is.
func (d *Driver) runStretch(first Step) *ssa.Value {
	f := first.Phase.Func.Clone()
	s := stretch.New(f)
	if !s.Gains() && !stretch.CutChains(f.Clone()) {
		return d.runThread(first)
	}
	row := stretch.Row{
		Args: first.Args, Left: first.Left,
		First: func(special ssa.Special) *ssa.Value { return first.First(d.Builder, special) },
		Keep:  func(v *ssa.Value) { d.adopt(v, first) },
	}
	return s.Build(d.Builder, row, func(args []*ssa.Value, length *ssa.Value) {
		within := *d
		within.confined = func(step Step) {
			d.Count("k", length, d.Int(ssa.I32, 1), func(k *ssa.Value) {
				if step.Tid, step.Index = first.Tid, d.Op(ssa.OpAdd, first.Index, k); first.Tid[0] != nil {
					step.Tid[0] = d.Op(ssa.OpAdd, first.Tid[0], k)
				}
				d.runThread(step)
			})
		}
		if stretch.CutChains(f) {
			within.sequence(d.Kernel.split(f), args)
		} else {
			within.confined(Step{Phase: &Phase{Func: f}, Args: args})
		}
	})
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
	return analysis.MayFault(v) || v.Access() != nil && v.Access().Space == ssa.Local
}
