package ssa

// Special is a fact about the running thread that does not change while it lives.
// Lowering derives the other special registers of PTX from these, or uses an intrinsic.
// The x, y and z of a triple are consecutive.
type Special int64

// The specials are I32 unless said otherwise.
const (
	TidX Special = iota
	TidY
	TidZ
	ThreadIndex // the thread's linear index in its block; its warp is this over 32
	LaneID      // ThreadIndex modulo 32

	CtaidX
	CtaidY
	CtaidZ
	BusyWidth // in a block that has been retiled, how many threads of each row there are to run

	NtidX
	NtidY
	NtidZ
	NctaidX
	NctaidY
	NctaidZ
	ClusterX // the size of a cluster, in blocks
	ClusterY
	ClusterZ
	ExplicitCluster // 1 if the launch asked for clusters, or else 0
	DynamicShared   // the shared address at which dynamic shared memory starts
	SharedSize      // static and dynamic together

	SharedWindow // the I64 base of each windowed space, in the order of the spaces
	LocalWindow
	ConstantWindow
	ParameterWindow
	ClusterWindow // SharedWindow again, for addresses that may be another block's and so must stay generic
	Workspace     // the I64 address of a cooperative launch's scratch, or 0

	// The setup of a lanes plan hands these to the assembly.

	HostLocal     // the I64 host address of the local memory of thread 0
	HostConstant  // the I64 host address of constant memory
	HostParameter // the I64 host address of the parameter bytes
	Extent        // the I64 number of threads along the axis that has been retiled
	LocalStride   // the bytes from one thread's local memory to the next's
)

// Limits of a launch, which the runtime enforces and analysis relies on.
const (
	WarpSize        = 32
	MaxBlockThreads = 1024
	MaxBlockDepth   = 64
	MaxGridWidth    = 1<<31 - 1
	MaxGridHeight   = 1<<16 - 1 // and depth
)

// Axis is the one along which a kernel's blocks are cut afresh, or 0 for none. Package retile says when they can be.
type Axis uint8

// The axes.
const (
	AlongX Axis = iota + 1
	AlongY
)

// Of returns the member for the axis of the triple that starts with x.
func (a Axis) Of(x Special) Special { return x + Special(a-AlongX) }

func (a Axis) String() string { return [...]string{"", "X", "Y"}[a] }

// Type returns the type of s.
func (s Special) Type() Type {
	if s >= SharedWindow && s <= Extent {
		return I64
	}
	return I32
}

// Bounds returns the least and the greatest value of s in any launch, if it is a size or a position.
func (s Special) Bounds() (least, greatest int64, ok bool) {
	switch s {
	case TidX, TidY, ThreadIndex:
		return 0, MaxBlockThreads - 1, true
	case TidZ:
		return 0, MaxBlockDepth - 1, true
	case LaneID:
		return 0, WarpSize - 1, true
	case BusyWidth, NtidX, NtidY, NtidZ:
		return 1, MaxBlockThreads, true
	case CtaidX, NctaidX:
		return 0, MaxGridWidth, true
	case CtaidY, CtaidZ, NctaidY, NctaidZ:
		return 0, MaxGridHeight, true
	case Extent:
		return 1, MaxGridWidth * MaxBlockThreads, true
	}
	return 0, 0, false
}

// PerThread reports whether s differs among the threads of a block.
func (s Special) PerThread() bool { return s <= LaneID }

// PerLaunch reports whether s is the same in every block of a launch that one worker runs.
func (s Special) PerLaunch() bool { return s >= NtidX }

func (s Special) String() string {
	return [...]string{
		"tid.x", "tid.y", "tid.z", "thread", "laneid", "ctaid.x", "ctaid.y", "ctaid.z", "busy_width",
		"ntid.x", "ntid.y", "ntid.z", "nctaid.x", "nctaid.y", "nctaid.z",
		"cluster.x", "cluster.y", "cluster.z", "explicit_cluster", "dynamic_shared", "shared_size",
		"shared_window", "local_window", "const_window", "param_window", "cluster_window", "workspace",
		"host_local", "host_const", "host_param", "extent", "local_stride",
	}[s]
}
