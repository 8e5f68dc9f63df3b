// Package site describes checked code to the sanitizer. The compiler fills in these types, generated code
// holds them as constant data, and package sanitizer reads them. Programs have no use for it.
package site

// Table describes the checked code of a module.
type Table struct {
	Sites     []Site // the first stands for none
	Variables []Variable
}

// Bits is the width of an index into Table.Sites.
const Bits = 20

// Site is an instruction that the sanitizer hears of.
type Site struct {
	Line  int
	Kind  Kind
	Size  uint32 // bytes; of a run of any length, the unit
	Scope Scope  // of a strong access or a fence
	Queue Queue

	Volatile           bool
	Acquires, Releases bool
	Blind              bool // it is an atomic that tells its thread nothing
}

// Kind is what a site does.
type Kind uint8

// The kinds. The last three use a value that may never have been written.
const (
	Load Kind = iota
	Store
	Update   // an atomic whose result depends on what was there
	Exchange // any other
	Fence
	Shuffle
	Branch
	Address
	Operand // of a barrier, a collective or a call of the runtime
)

// Writes reports whether k changes memory.
func (k Kind) Writes() bool { return k == Store || k == Update || k == Exchange }

// Scope is the threads with which an access is atomic.
type Scope uint8

// The scopes.
const (
	Weak Scope = iota
	Block
	Cluster
	Device
)

// Queue says how a thread learns that an asynchronous access is over.
type Queue uint8

// The queues.
const (
	Synchronous Queue = iota
	Copies            // cp.async
	BulkCopies        // those in a bulk group
	Products          // wgmma
	Signalled         // those that complete on an mbarrier
)

// Variable is a variable in shared or constant memory.
type Variable struct {
	Name        string
	Constant    bool
	Dynamic     bool // it is the dynamic part of shared memory, which the launch places
	Start, Size uint32
}

// FirstVariable is the provenance of an address in Table.Variables[0]. Sums and differences of addresses have the
// sums and differences of their provenances, which name a variable only if the result is an address again.
const FirstVariable = 1 << 20

// Kernel describes the checked code of a kernel and of what it calls.
type Kernel struct {
	Variables []int // indexes into Table.Variables

	// Irregular is how far apart threads can be that order themselves in other ways than by a barrier
	// of their whole block or warp. It is Weak if none do.
	Irregular Scope
}
