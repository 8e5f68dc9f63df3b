package split

import (
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Step is one trip round a thread loop: some neighbouring threads, for which a phase is to run.
type Step struct {
	Phase *Phase
	Args  []*ssa.Value  // for the phase's parameters
	Tid   [3]*ssa.Value // of the first thread; nil in a flat loop
	Index *ssa.Value    // the linear index of the first thread
	Left  *ssa.Value    // how many threads the loop has yet to run, these included
	Rows  *ssa.Value    // how many rows it is to do the same for
	Mask  *ssa.Value    // for a segment, which of them are to run it, in place of Left and Rows
}

// Order is how the loops over a block's threads nest.
type Order uint8

// The orders.
const (
	ByRows    Order = iota
	ByColumns       // for steps that are most of a row, so that the inner loop is the long one
	Flat            // one loop over linear indices
)

// Driver builds the function that runs a block: the phases in their order, each inside loops over threads.
type Driver struct {
	*ssa.Builder
	Kernel *Kernel

	Order  Order
	Width  func(*Phase) int // how many threads a step runs
	Height func(*Phase) int // and in how many rows, at most
	Start  func(*Phase)     // emits what precedes a phase's loops

	// Body emits a step, and leaves the builder after it. In a loop along a row, it says how far on the next step is.
	Body func(Step) (threads *ssa.Value)

	confined func(Step) // if this is set, it takes the place of the loops round a phase
}

// Build emits the whole function.
func (d *Driver) Build() {
	d.sequence(&d.Kernel.Sequence, nil)
	d.Return()
	d.Finish()
}

func (d *Driver) sequence(s *Sequence, args []*ssa.Value) {
	for i, arg := range args {
		d.Write(d.Kernel.Variables[s.params[i]], arg)
	}
	if s.Phases[0].IsSegment {
		d.schedule(s)
		return
	}
	done, next := d.NewBlock(), d.Kernel.Variables[s.next]
	starts := make([]*ssa.Block, len(s.Phases))
	for i := range starts {
		starts[i] = d.NewBlock()
	}
	entrances := d.entrances(s, starts)
	for i, phase := range s.Phases {
		d.Block = starts[i]
		d.Write(next, d.Int(ssa.I32, 0))
		d.run(phase)
		otherwise, choices := done, phase.next
		if !phase.ends && len(choices) > 0 {
			otherwise, choices = entrances[choices[0]], choices[1:]
		}
		for _, choice := range choices {
			d.Unless(d.OpImm(ssa.OpNe, d.Read(next), int64(choice)), entrances[choice])
		}
		d.Jump(otherwise)
	}
	d.Block = done
}

func (d *Driver) run(phase *Phase) {
	zero := d.Int(ssa.I32, 0)
	step := Step{Phase: phase, Args: d.inputs(phase), Tid: [3]*ssa.Value{zero, zero, zero}, Index: zero, Left: d.Int(ssa.I32, 1)}
	if phase.counts {
		d.Write(d.Kernel.Variables[tallyVariable], zero)
	}
	if phase.inner != nil {
		d.sequence(phase.inner, step.Args)
		return
	}
	d.Start(phase)
	if phase.Once {
		d.Body(step)
		return
	}
	d.Pos = phase.Func.Pos
	switch {
	case d.confined != nil:
		d.confined(step)
	case d.Order == Flat:
		threads := threadCount(d.Builder)
		d.Advance("thread", threads, func(index *ssa.Value) *ssa.Value {
			return d.Body(Step{Phase: phase, Args: step.Args, Index: index, Left: d.Op(ssa.OpSub, threads, index)})
		})
	case d.Order == ByColumns && d.Width(phase) > 1:
		d.byColumns(step)
	default:
		d.byRows(step)
	}
}

func (d *Driver) inputs(phase *Phase) (args []*ssa.Value) {
	for _, input := range phase.inputs {
		args = append(args, d.Read(d.Kernel.Variables[input]))
	}
	return args
}

// Mark emits the OpMark v for some lanes of a step.
func (d *Driver) Mark(v *ssa.Value, step Step, lanes *ssa.Value) {
	set := d.Kernel.Variables[v.Int]
	d.Write(set, d.Op(ssa.OpOr, d.Read(set), d.Op(ssa.OpShl, lanes, step.First(d.Builder, ssa.LaneID))))
}

func (d *Driver) byRows(step Step) {
	zero := d.Int(ssa.I32, 0)
	width, height := d.blockSize()
	end := d.ends(step)
	y, z := &ssa.Variable{Type: ssa.I32, Name: "tidY"}, &ssa.Variable{Type: ssa.I32, Name: "tidZ"}
	d.Write(y, zero)
	d.Write(z, zero)
	threads := d.Op(ssa.OpMul, d.Op(ssa.OpMul, width, height), end[2])
	threads.Name = "threads"
	d.Advance("row", threads, func(row *ssa.Value) *ssa.Value {
		step.Tid[1], step.Tid[2] = d.Read(y), d.Read(z)
		step.Rows = d.rows(step, end[1])
		d.Advance("tidX", end[0], func(x *ssa.Value) *ssa.Value {
			step.Tid[0], step.Index, step.Left = x, d.Op(ssa.OpAdd, row, x), d.Op(ssa.OpSub, end[0], x)
			step.Index.Name = "thread"
			return d.Body(step)
		})
		nextY, rows := d.Op(ssa.OpAdd, step.Tid[1], step.Rows), step.Rows
		wraps := d.Op(ssa.OpEq, nextY, end[1])
		d.Write(y, d.Op(ssa.OpSelect, wraps, zero, nextY))
		d.Write(z, d.Op(ssa.OpSelect, wraps, d.OpImm(ssa.OpAdd, step.Tid[2], 1), step.Tid[2]))
		if end[1].Op != ssa.OpSpecial {
			rows = d.Op(ssa.OpSelect, wraps, d.Op(ssa.OpSub, height, step.Tid[1]), rows)
		}
		return d.Op(ssa.OpMul, width, rows)
	})
}

func (d *Driver) byColumns(step Step) {
	width, height := d.blockSize()
	end := d.ends(step)
	index := &ssa.Variable{Type: ssa.I32, Name: "thread"}
	d.Count("tidZ", end[2], d.Int(ssa.I32, 1), func(z *ssa.Value) {
		plane := d.Op(ssa.OpMul, z, d.Op(ssa.OpMul, width, height))
		d.Count("tidX", end[0], d.Int(ssa.I32, int64(d.Width(step.Phase))), func(x *ssa.Value) {
			step.Left = d.Op(ssa.OpSub, end[0], x)
			d.Write(index, d.Op(ssa.OpAdd, plane, x))
			d.Advance("tidY", end[1], func(y *ssa.Value) *ssa.Value {
				step.Tid, step.Index = [3]*ssa.Value{x, y, z}, d.Read(index)
				step.Rows = d.rows(step, end[1])
				d.Body(step)
				d.Write(index, d.Op(ssa.OpAdd, step.Index, d.Op(ssa.OpMul, width, step.Rows)))
				return step.Rows
			})
		})
	})
}

// ends returns how many threads there are to run along each axis.
func (d *Driver) ends(step Step) [3]*ssa.Value {
	width, height := d.blockSize()
	if d.Kernel.Assumed.Retiled != 0 { // only the last block of such a row has idle groups
		width = d.Special(ssa.BusyWidth)
	} else if d.Width(step.Phase) > 1 {
		width = d.busy(step, ssa.TidX, width)
	}
	return [...]*ssa.Value{width, d.busy(step, ssa.TidY, height), d.busy(step, ssa.TidZ, d.Special(ssa.NtidZ))}
}

// rows returns how many rows a step is to run.
func (d *Driver) rows(step Step, height *ssa.Value) *ssa.Value {
	if most := d.Height(step.Phase); most > 1 {
		return d.OpImm(ssa.OpMinS, d.Op(ssa.OpSub, height, step.Tid[1]), int64(most))
	}
	return d.Int(ssa.I32, 1)
}

func (d *Driver) blockSize() (width, height *ssa.Value) {
	width, height = d.Special(ssa.NtidX), d.Special(ssa.NtidY)
	width.Name, height.Name = "width", "height"
	return width, height
}

func threadCount(b *ssa.Builder) *ssa.Value {
	threads := b.Op(ssa.OpMul, b.Op(ssa.OpMul, b.Special(ssa.NtidX), b.Special(ssa.NtidY)), b.Special(ssa.NtidZ))
	threads.Name = "threads"
	return threads
}

// Below returns the step for the threads so many rows down.
func (s Step) Below(b *ssa.Builder, rows *ssa.Value) Step {
	s.Tid[1] = b.Op(ssa.OpAdd, s.Tid[1], rows)
	s.Index = b.Op(ssa.OpAdd, s.Index, b.Op(ssa.OpMul, rows, b.Special(ssa.NtidX)))
	return s
}

// Beside returns the step for the threads so many further along the row.
func (s Step) Beside(b *ssa.Builder, threads *ssa.Value) Step {
	s.Tid[0], s.Index, s.Left = b.Op(ssa.OpAdd, s.Tid[0], threads), b.Op(ssa.OpAdd, s.Index, threads), b.Op(ssa.OpSub, s.Left, threads)
	return s
}

// First returns the first thread's value of a special register that differs among threads.
func (s Step) First(b *ssa.Builder, special ssa.Special) *ssa.Value {
	switch special {
	case ssa.ThreadIndex:
		return s.Index
	case ssa.LaneID:
		return b.OpImm(ssa.OpAnd, s.Index, ssa.WarpSize-1)
	}
	return s.Tid[special-ssa.TidX]
}

// Coordinates returns the tid of the thread that has a linear index.
func Coordinates(b *ssa.Builder, index *ssa.Value) (tid [3]*ssa.Value) {
	// For numbers up to 1024, multiplying by a reciprocal of this many bits divides exactly.
	const precision = 20
	divide := func(x *ssa.Value, by ssa.Special) (quotient, remainder *ssa.Value) {
		divisor := b.Special(by)
		reciprocal := b.Op(ssa.OpDivU, b.OpImm(ssa.OpAdd, divisor, 1<<precision-1), divisor)
		quotient = b.OpImm(ssa.OpShrU, b.Op(ssa.OpMul, x, reciprocal), precision)
		return quotient, b.Op(ssa.OpSub, x, b.Op(ssa.OpMul, quotient, divisor))
	}
	row, x := divide(index, ssa.NtidX)
	z, y := divide(row, ssa.NtidY)
	return [...]*ssa.Value{x, y, z}
}
