package simt

import "github.com/ptxgo/ptxgo/runtime/internal/fault"

// Surface is what a surface's handle leads to, in read-only device memory. Generated code reads it, works out the
// address of a texel, and makes an ordinary checked access there. So one that a kernel forges gains it nothing.
type Surface struct {
	Texels     uint64
	LayerPitch uint64 // bytes

	RowSize       uint32 // bytes
	Height, Depth uint32 // at least 1
	RowPitch      uint32 // bytes

	// These serve suq, and the formatted accesses.
	Width, GivenDepth     uint32
	Channels, ChannelSize uint32
	Encoding              SurfaceEncoding
	Least, Greatest       uint32 // of an integer channel; the first is signed
	_                     uint32
}

// SurfaceTag is what a handle has above the address of its [Surface], which is a multiple of 256.
const SurfaceTag = 0x50

// SurfaceEncoding is what a formatted store does to a channel.
type SurfaceEncoding uint32

// The encodings.
const (
	SurfaceUnsigned SurfaceEncoding = iota
	SurfaceSigned
	SurfaceFloat
	SurfaceFraction // a float from -1 or 0 to 1, as an integer
)

// BadSurface faults for a handle that has no tag.
func (t *Thread) BadSurface(line int, handle uint64) {
	if handle == 0 {
		t.raise(line, fault.New(fault.ErrOutOfBounds, "the surface is null, or a reference that has not been bound"))
	}
	t.raise(line, fault.New(fault.ErrOutOfBounds, "%#x is not a surface", handle))
}

// OutsideSurface faults for an access with .trap. X and the row's size count bytes.
func (t *Thread) OutsideSurface(line int, x, y, z, rowSize, height, depth uint32) {
	t.raise(line, fault.New(fault.ErrOutOfBounds, "an access at byte %d of row %d, layer %d, is outside its surface of %d bytes by %d by %d",
		int32(x), int32(y), int32(z), rowSize, height, depth))
}
