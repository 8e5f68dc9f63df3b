package callout

// Given is what the runtime puts in a frame for any version, ahead of what the version's own set-up computes.
type Given struct {
	Ctaid        [3]uint32
	BusyWidth    uint32 // if the block has been retiled: the threads of each row that the launch has
	Ntid, Nctaid [3]uint32
	Params       [512]byte // as many of the kernel's as fit
}

// Indices is the range of a 32-bit index for which an access lies in its buffer.
type Indices struct {
	Base        uint64 // the host address that the first gives
	First       uint32
	Count, Last uint32 // Last is Count-1, and means nothing if that is 0
	_           uint32
}
