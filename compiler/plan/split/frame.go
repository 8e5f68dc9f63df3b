package split

// CacheLine is the alignment of a frame, and of the arrays in it.
const CacheLine = 64

// Frame lays out a worker's scratch memory.
type Frame struct {
	Size int // a multiple of CacheLine
}

// Reserve returns the offset of size new bytes.
func (f *Frame) Reserve(size int) int {
	offset := f.Size
	f.Size += (size + CacheLine - 1) &^ (CacheLine - 1)
	return offset
}
