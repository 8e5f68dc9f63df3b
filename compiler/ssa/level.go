package ssa

// Level is the stage of the compiler that a function belongs to, which decides the operations that it may hold.
type Level uint8

// The levels, in the order in which a kernel goes through them.
const (
	// A thread function says what one thread does. Lowering makes these, and the threads plan prints them as Go.
	ThreadLevel Level = iota

	// A phase function says what one thread does between two cuts. It has no barriers, and keeps values in the frame.
	PhaseLevel

	// A block function runs a whole block, in explicit loops over its threads. It is printed as Go.
	BlockLevel

	// A group function runs a whole block, with each value of a group of threads in one scalar or some vectors.
	// Its checks are compares and branches. Its accesses say where each lane is, but not how to get there.
	GroupLevel

	// A lanes function is a group function whose every access is one move to or from host memory. It is printed as assembly.
	LanesLevel
)

func (l Level) String() string { return [...]string{"thread", "phase", "block", "group", "lanes"}[l] }

// levels is a set of them.
type levels uint8

const (
	inThread levels = 1 << iota
	inPhase
	inBlock
	inGroup
	inLanes

	perThread = inThread | inPhase
	inScalars = perThread | inBlock
	inVectors = inGroup | inLanes
	anywhere  = inScalars | inVectors
)

// BelongsIn reports whether a function of the level may hold op.
func (op Op) BelongsIn(l Level) bool { return opTable[op].levels>>l&1 != 0 }
