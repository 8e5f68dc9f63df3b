// Package board defines how threads that must wait are handed between generated code and the scheduler.
// The compiler lays out its accesses from these types, and the runtime reads them. Programs have no use for it.
package board

// Reason is why threads stop. Where it takes a key or operands, they are in each thread's elements of an [Exchange].
type Reason uint32

// The reasons.
const (
	Join     Reason = iota // nothing: they may go on at once
	Turn                   // they are in a loop that may be waiting, so all others go first
	Lockstep               // lanes of their warp that are behind are to catch up; the result is the lanes that go on together

	// The key of a barrier is its number above BarrierShift, and below that its count of threads, or 0 for all.
	// It is the same for the lanes of a Stop, which holds it.

	Barrier
	BarrierVote // the result is how many threads gave a low operand of 1
	BarrierArrive
	ClusterArrive
	ClusterWait

	// The key of a collective is its member mask. Lanes meet if they give the same reason and key, at whatever line.

	WarpSync
	AlignedSync // the whole warp is at one instruction
	Ballot      // the result is the members that gave a low operand of 1
	Match       // the result is the members that gave the same two operands
	ShuffleUp   // the result is the low operand of the lane that the high one names, or 0 if that takes no part
	ShuffleDown
	ShuffleButterfly
	ShuffleIndexed
	ReduceAdd // the result combines the low operands; S and U say whether they are signed
	ReduceAnd
	ReduceOr
	ReduceXor
	ReduceMinS
	ReduceMinU
	ReduceMaxS
	ReduceMaxU
)

// IsCollective reports whether lanes that stop for r wait for the members of a mask.
func (r Reason) IsCollective() bool { return r >= WarpSync }

// IsBarrier reports whether lanes that stop for r arrive at a barrier of the block.
func (r Reason) IsBarrier() bool { return r >= Barrier && r <= BarrierArrive }

// Operands returns how many of the key and the two operands r takes.
func (r Reason) Operands() int {
	switch r {
	case Join, Turn, Lockstep, ClusterArrive, ClusterWait:
		return 0
	case Barrier, BarrierArrive, WarpSync, AlignedSync:
		return 1
	case Match, ShuffleUp, ShuffleDown, ShuffleButterfly, ShuffleIndexed:
		return 3
	}
	return 2
}

func (r Reason) String() string {
	return [...]string{
		"join", "turn", "lockstep", "barrier", "barrier.vote", "barrier.arrive", "cluster.arrive", "cluster.wait",
		"warpsync", "aligned", "ballot", "match", "shuffle.up", "shuffle.down", "shuffle.bfly", "shuffle.idx",
		"reduce.add", "reduce.and", "reduce.or", "reduce.xor", "reduce.min.s", "reduce.min.u", "reduce.max.s", "reduce.max.u",
	}[r]
}

// A block has so many barriers, and this is the position of the number of one in its key.
const (
	Barriers     = 16
	BarrierShift = 12
)

// MBarrierCountBits is the width of each count in an mbarrier. The lowest is that of the pending arrivals.
const MBarrierCountBits = 21

// The most threads in a warp, and warps in a block.
const (
	Lanes = 32
	Warps = 32
)

// Exchange holds what each thread of a block gives when it stops, and what it gets when it goes on.
type Exchange struct{ Key, Low, High, Result [Warps * Lanes]uint32 }

// Board lies in the frame of a block whose threads are scheduled. Generated code runs the tasks,
// lists where their lanes have stopped, and asks the scheduler for more. A lane that has not stopped has ended.
type Board struct {
	Exchange
	Tasks                [Warps]Task
	TaskCount, StopCount uint32
	Stops                [Warps*Lanes + Passings]Stop
}

// Task is some lanes of a warp that are to run from the start of a segment.
type Task struct {
	Lanes, Warp, Segment uint32

	// Ahead is the first segment at which other lanes of the warp are ready to run, or Unhindered or Alone.
	// The task may go on by itself to any earlier one.
	Ahead uint32
}

// Values of Task.Ahead.
const (
	Unhindered = 1<<31 - 2 // the other lanes are all waiting
	Alone      = 1<<31 - 1 // the others have all ended
)

// Passings is how many stops the board may hold before a warp must stop for a BarrierArrive like any other.
const Passings = 2 * Warps

// Stop is some lanes of a warp that are to go on at a segment once the reason has passed.
// With no lanes, it is a whole warp that has arrived at a barrier and gone on.
type Stop struct {
	Lanes, Warp, Segment uint32
	Reason               Reason
	Key                  uint32 // of a barrier
	Line                 uint32
}

// Pause lies in the frame of a block that may come to a barrier across the grid.
type Pause struct {
	Phase uint32 // at which it is to go on; 0 before it starts, and once it has ended
	Line  uint32 // of the barrier
}
