package split

// This file is the part of the driver that runs segments. It goes through the tasks on the board, and notes
// where their lanes stop. Lanes that need not wait go straight on, so the runtime is called only for real waits.

import (
	"slices"
	"unsafe"

	"github.com/ptxgo/ptxgo/compiler/diag"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/runtime/board"
)

// stop is one way in which lanes leave a segment.
type stop struct {
	segment  int
	reason   board.Reason
	pos      diag.Pos
	passable bool // lanes that have no others to wait for can go on by themselves
	key      int  // the variable that holds the key of a barrier
	lanes    int  // the variable in which OpMark gathers them
}

var scheduleTasks = &ssa.Intrinsic{Method: "Schedule"}

// taskRunner emits the loop over tasks.
type taskRunner struct {
	*Driver
	*Sequence
	starts         []*ssa.Block // of each segment
	dispatch, done *ssa.Block   // of a task

	lanes, segment, stops *ssa.Variable
	warp, ahead           *ssa.Value

	// These hold the bits that any and all of a round's keys have. They agree only if whole warps have all stopped at one barrier.
	anyKey, everyKey *ssa.Variable
}

// field is the place of a word of the board: one of each element of an array, if it has a stride.
type field struct{ offset, stride uintptr }

var (
	layout board.Board

	taskCount, stopCount = field{offset: unsafe.Offsetof(layout.TaskCount)}, field{offset: unsafe.Offsetof(layout.StopCount)}

	taskLanes, taskWarp    = taskField(unsafe.Offsetof(layout.Tasks[0].Lanes)), taskField(unsafe.Offsetof(layout.Tasks[0].Warp))
	taskSegment, taskAhead = taskField(unsafe.Offsetof(layout.Tasks[0].Segment)), taskField(unsafe.Offsetof(layout.Tasks[0].Ahead))

	stopLanes, stopWarp     = stopField(unsafe.Offsetof(layout.Stops[0].Lanes)), stopField(unsafe.Offsetof(layout.Stops[0].Warp))
	stopSegment, stopReason = stopField(unsafe.Offsetof(layout.Stops[0].Segment)), stopField(unsafe.Offsetof(layout.Stops[0].Reason))
	stopKey, stopLine       = stopField(unsafe.Offsetof(layout.Stops[0].Key)), stopField(unsafe.Offsetof(layout.Stops[0].Line))
)

func taskField(offset uintptr) field {
	return field{unsafe.Offsetof(layout.Tasks) + offset, unsafe.Sizeof(layout.Tasks[0])}
}

func stopField(offset uintptr) field {
	return field{unsafe.Offsetof(layout.Stops) + offset, unsafe.Sizeof(layout.Stops[0])}
}

func (r *taskRunner) word(n int64) *ssa.Value { return r.Int(ssa.I32, n) }

func (r *taskRunner) index(f field, element *ssa.Value) *ssa.Value {
	return r.OpImm(ssa.OpMul, element, int64(f.stride)/int64(ssa.I32.Size()))
}

func (r *taskRunner) load(f field, element *ssa.Value) *ssa.Value {
	return r.Emit(ssa.OpFrameLoad, ssa.I32, r.board+int64(f.offset), nil, r.index(f, element))
}

func (r *taskRunner) store(f field, element, x *ssa.Value) {
	r.Emit(ssa.OpFrameStore, ssa.Void, r.board+int64(f.offset), nil, r.index(f, element), x)
}

// schedule emits what runs the segments of s until every thread has ended.
func (d *Driver) schedule(s *Sequence) {
	variable := func(name string) *ssa.Variable { return &ssa.Variable{Type: ssa.I32, Name: name} }
	r := &taskRunner{Driver: d, Sequence: s, lanes: variable("lanes"), segment: variable("segment"), stops: variable("stops")}
	r.anyKey, r.everyKey = variable("anyKey"), variable("everyKey")
	tasks, begun := variable("tasks"), variable("begun")
	round, end, zero := d.NewBlock(), d.NewBlock(), r.word(0)
	d.Write(tasks, r.startWarps())
	d.Write(begun, zero)

	d.Continue(round)
	d.Write(r.stops, zero)
	d.Write(r.anyKey, d.Read(begun))
	d.Write(r.everyKey, d.Op(ssa.OpNot, d.Read(begun)))
	d.Count("task", d.Read(tasks), r.word(1), r.runTask)
	d.Unless(d.OpImm(ssa.OpNe, d.Op(ssa.OpOr, d.Read(r.stops), d.Read(begun)), 0), end)
	if slices.ContainsFunc(s.Phases, stopsAtBarrier) {
		d.Write(tasks, d.Read(r.stops))
		r.openBarrier(round)
	}
	r.store(stopCount, zero, d.Read(r.stops))
	d.Intrinsic(scheduleTasks, r.word(s.board))
	d.Write(tasks, r.load(taskCount, zero))
	d.Write(begun, r.word(-1))
	d.If(d.OpImm(ssa.OpEq, d.Read(tasks), 0), end, round)
	d.Block = end
}

func stopsAtBarrier(segment *Phase) bool {
	return slices.ContainsFunc(segment.stops, func(at stop) bool { return at.reason == board.Barrier })
}

// openBarrier makes tasks of the stops and goes to round, if the runtime holds no threads and the rest are all at a barrier for them all.
func (r *taskRunner) openBarrier(round *ssa.Block) {
	key, closed := r.Read(r.anyKey), r.NewBlock()
	count, all := r.OpImm(ssa.OpAnd, key, 1<<board.BarrierShift-1), r.OpImm(ssa.OpAnd, r.OpImm(ssa.OpAdd, threadCount(r.Builder), ssa.WarpSize-1), -ssa.WarpSize)
	r.Unless(r.Op(ssa.OpEq, key, r.Read(r.everyKey)), closed)
	r.Unless(r.OpImm(ssa.OpLtU, key, board.Barriers<<board.BarrierShift), closed)
	r.Unless(r.Op(ssa.OpOr, r.OpImm(ssa.OpEq, count, 0), r.Op(ssa.OpEq, count, all)), closed)
	r.Count("task", r.Read(r.stops), r.word(1), func(i *ssa.Value) {
		r.store(taskLanes, i, r.load(stopLanes, i))
		r.store(taskWarp, i, r.load(stopWarp, i))
		r.store(taskSegment, i, r.load(stopSegment, i))
	})
	r.Jump(round)
	r.Block = closed
}

// startWarps gives each warp a task at the first segment, and returns how many there are.
func (r *taskRunner) startWarps() (count *ssa.Value) {
	threads := threadCount(r.Builder)
	r.Count("thread", threads, r.word(ssa.WarpSize), func(first *ssa.Value) {
		warp, absent := warpOf(r.Builder, first), r.Op(ssa.OpShl, r.word(-1), r.Op(ssa.OpSub, threads, first))
		r.store(taskLanes, warp, r.Op(ssa.OpNot, absent))
		r.store(taskWarp, warp, warp)
		r.store(taskSegment, warp, r.word(0))
		r.store(taskAhead, warp, r.word(board.Alone))
	})
	return warpOf(r.Builder, r.OpImm(ssa.OpAdd, threads, ssa.WarpSize-1))
}

func (r *taskRunner) runTask(task *ssa.Value) {
	r.warp, r.ahead = r.load(taskWarp, task), r.load(taskAhead, task)
	r.warp.Name, r.ahead.Name = "warp", "ahead"
	r.Write(r.lanes, r.load(taskLanes, task))
	r.Write(r.segment, r.load(taskSegment, task))
	r.dispatch, r.done = r.NewBlock(), r.NewBlock()
	for range r.Phases {
		r.starts = append(r.starts, r.NewBlock())
	}
	r.Continue(r.dispatch)
	r.search(r.Read(r.segment), 0, len(r.starts))
	for i, segment := range r.Phases {
		r.Block = r.starts[i]
		r.runSegment(segment)
		r.leave(i, segment.stops)
	}
	r.Block = r.done
}

// search jumps to a segment that is known to be at least low and below high.
func (r *taskRunner) search(segment *ssa.Value, low, high int) {
	if high-low == 1 {
		r.Jump(r.starts[low])
		return
	}
	middle, upper := (low+high)/2, r.NewBlock()
	r.Unless(r.OpImm(ssa.OpLtU, segment, int64(middle)), upper)
	r.search(segment, low, middle)
	r.Block = upper
	r.search(segment, middle, high)
}

// runSegment emits a step for each group of the warp that has some of the task's lanes.
func (r *taskRunner) runSegment(segment *Phase) {
	for _, stop := range segment.stops {
		if r.Write(r.Kernel.Variables[stop.lanes], r.word(0)); stop.reason.IsBarrier() {
			r.Write(r.Kernel.Variables[stop.key], r.word(0))
		}
	}
	r.Start(segment)
	r.Pos = segment.Func.Pos
	args, first, width := r.inputs(segment), r.OpImm(ssa.OpMul, r.warp, ssa.WarpSize), int64(r.Width(segment))
	step := func(index, lanes *ssa.Value) {
		r.Body(Step{Phase: segment, Args: args, Tid: Coordinates(r.Builder, index), Index: index, Mask: lanes})
	}
	if width == ssa.WarpSize {
		step(first, r.Read(r.lanes))
		return
	}
	rest, index := &ssa.Variable{Type: ssa.I32, Name: "rest"}, &ssa.Variable{Type: ssa.I32, Name: "thread"}
	r.Write(rest, r.Read(r.lanes))
	r.Write(index, first)
	head, after := r.NewBlock(), r.NewBlock()
	r.Continue(head)
	left, thread := r.Read(rest), r.Read(index)
	lanes := r.OpImm(ssa.OpAnd, left, 1<<width-1)
	r.When(r.OpImm(ssa.OpNe, lanes, 0), func() { step(thread, lanes) })
	r.Write(rest, r.OpImm(ssa.OpShrU, left, width))
	r.Write(index, r.OpImm(ssa.OpAdd, thread, width))
	r.If(r.OpImm(ssa.OpEq, r.Read(rest), 0), after, head)
	r.Block = after
}

// leave ends a task that has run the segment of the given index, or takes it on to the next.
func (r *taskRunner) leave(index int, stops []stop) {
	all := r.word(0)
	for _, stop := range stops {
		all = r.Op(ssa.OpOr, all, r.Read(r.Kernel.Variables[stop.lanes]))
	}
	for _, stop := range stops {
		lanes := r.Read(r.Kernel.Variables[stop.lanes])
		r.When(r.OpImm(ssa.OpNe, lanes, 0), func() {
			if stop.passable {
				r.pass(index, stop, lanes, all)
			}
			r.list(stop, lanes, all)
		})
	}
	r.Jump(r.done)
}

// list adds a stop to the board.
func (r *taskRunner) list(at stop, lanes, all *ssa.Value) {
	if at.reason != board.Join {
		r.Func.AddRemarks(at.pos.Line, ssa.Scheduled)
	}
	count, key, shown := r.Read(r.stops), r.word(0), r.word(-1)
	if at.reason.IsBarrier() {
		key = r.Read(r.Kernel.Variables[at.key])
	}
	if at.reason == board.Barrier {
		shown = r.Op(ssa.OpSelect, r.Op(ssa.OpEq, lanes, all), key, shown)
	}
	r.Write(r.anyKey, r.Op(ssa.OpOr, r.Read(r.anyKey), shown))
	r.Write(r.everyKey, r.Op(ssa.OpAnd, r.Read(r.everyKey), shown))
	r.store(stopKey, count, key)
	r.store(stopLanes, count, lanes)
	r.store(stopWarp, count, r.warp)
	r.store(stopSegment, count, r.word(int64(at.segment)))
	r.store(stopReason, count, r.word(int64(at.reason)))
	r.store(stopLine, count, r.word(int64(at.pos.Line)))
	r.Write(r.stops, r.OpImm(ssa.OpAdd, count, 1))
}

// pass goes on past a stop if all the lanes that are left have come to it, and no others should go first.
func (r *taskRunner) pass(from int, to stop, lanes, all *ssa.Value) {
	needed, held := int64(board.Alone), r.NewBlock()
	if to.reason == board.Join {
		needed = int64(to.segment) + 1
	}
	r.Unless(r.Op(ssa.OpEq, lanes, all), held)
	r.Unless(r.Op(ssa.OpLeU, r.word(needed), r.ahead), held)
	if to.reason == board.BarrierArrive {
		r.Unless(r.OpImm(ssa.OpLtU, r.Read(r.stops), board.Passings), held)
		r.list(to, r.word(0), all)
	}
	r.Write(r.lanes, lanes)
	if to.segment > from {
		r.Jump(r.starts[to.segment])
	} else { // which keeps the flow reducible
		r.Write(r.segment, r.word(int64(to.segment)))
		r.Jump(r.dispatch)
	}
	r.Block = held
}
