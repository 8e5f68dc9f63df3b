package ssa

// Order is how an access or a fence is ordered with those of other threads, as in PTX's memory model.
type Order uint8

// The orders. An access of any but the first is never merged or forwarded, and is atomic.
const (
	Weak     Order = iota
	Volatile       // relaxed, and in shared memory it also keeps a converged warp in lockstep
	Relaxed        // as a fence, it holds back only the compiler
	Acquire
	Release
	AcquireRelease
	Sequential // for fences only
)

// Acquires reports whether later accesses stay after one of this order.
func (o Order) Acquires() bool { return o == Acquire || o >= AcquireRelease }

// Releases reports whether earlier accesses stay before one of this order.
func (o Order) Releases() bool { return o >= Release }

func (o Order) String() string {
	return [...]string{"weak", "volatile", "relaxed", "acquire", "release", "acq_rel", "sc"}[o]
}

// Scope is the threads for which an order holds.
type Scope uint8

// The scopes.
const (
	BlockScope Scope = iota
	ClusterScope
	DeviceScope
	SystemScope
)

func (s Scope) String() string { return [...]string{"cta", "cluster", "gpu", "sys"}[s] }

// Ordering is the Aux of an OpFence, and part of an Access. Its zero value is weak.
type Ordering struct {
	Order Order
	Scope Scope
}

// IsOrdered reports whether o is more than weak.
func (o Ordering) IsOrdered() bool { return o.Order != Weak }

// SpansWorkers reports whether o must hold between CPUs. One worker runs a whole block, and a whole cluster.
func (o Ordering) SpansWorkers() bool { return o.Scope >= DeviceScope }

func (o Ordering) String() string {
	if o.Order <= Volatile {
		return o.Order.String()
	}
	return o.Order.String() + "." + o.Scope.String()
}
