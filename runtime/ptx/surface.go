package ptx

import (
	"fmt"
	"math"
	"reflect"
	"unsafe"

	"github.com/ptxgo/ptxgo/runtime/internal/fault"
	"github.com/ptxgo/ptxgo/runtime/internal/memory"
	"github.com/ptxgo/ptxgo/runtime/internal/simt"
	"github.com/ptxgo/ptxgo/runtime/internal/texture"
)

// Surface is the handle of a surface object: CUDA's cudaSurfaceObject_t. Like a [Texture], it is a
// made-up number that may be kept in buffers and structs, and it belongs to one device.
type Surface uint64

// SurfaceOptions describe a surface. Its fields mean what those of [TextureOptions] do.
type SurfaceOptions struct {
	Size     Dim3
	Channels int
	Pitch    int
	// Fractions makes sust.p turn floats, from -1 or 0 to 1, into integers of 8 and 16 bits.
	Fractions bool
}

const surfaceName = "a surface's description"

// NewSurface returns a surface that kernels read and write in place in a slice, row after row, until [FreeSurface].
// A texture may be made of the same slice. For a buffer on the device, pass its [View].
func NewSurface[T Channel](d *Device, elements []T, options SurfaceOptions) (Surface, error) {
	layout, err := TextureOptions{Size: options.Size, Channels: options.Channels, Pitch: options.Pitch, Fractions: options.Fractions}.
		describe(reflect.TypeFor[T](), len(elements))
	if err == nil && uint64(layout.Pitch)*sizeOf[T]() > math.MaxInt32 {
		err = fmt.Errorf("its rows are %d bytes apart, but may be %d", uint64(layout.Pitch)*sizeOf[T](), math.MaxInt32)
	}
	if err != nil {
		return 0, fmt.Errorf("invalid surface: %w", err)
	}
	space, surface := d.space(64), describeSurface[T](layout)
	texels, description := &memory.Buffer{Owner: memory.Internal}, &memory.Buffer{Owner: memory.Internal}
	texels.Name, texels.Size, texels.Host = "a surface", uint64(len(elements))*sizeOf[T](), unsafe.Pointer(unsafe.SliceData(elements))
	if err := space.Add(texels); err != nil {
		return 0, err
	}
	surface.Texels = texels.Base
	description.Name, description.Size, description.Host, description.ReadOnly = surfaceName, sizeOf[simt.Surface](), unsafe.Pointer(surface), true
	if err := space.Add(description); err != nil {
		space.Remove(texels)
		return 0, err
	}
	return Surface(description.Base + simt.SurfaceTag), nil
}

func describeSurface[T Channel](t *texture.Texture) *simt.Surface {
	size := uint32(sizeOf[T]())
	s := &simt.Surface{
		Width: uint32(t.Size[0]), Height: uint32(t.Size[1]), Depth: uint32(t.Size[2]), Channels: uint32(t.Channels), ChannelSize: size,
		RowPitch: uint32(t.Pitch) * size, Greatest: math.MaxUint32 >> (32 - 8*size),
	}
	s.RowSize, s.LayerPitch = s.Width*s.Channels*size, uint64(s.RowPitch)*uint64(s.Height)
	if !t.Flat {
		s.GivenDepth = s.Depth
	}
	if isSigned := T(0)-1 < 0; isSigned {
		s.Encoding, s.Least, s.Greatest = simt.SurfaceSigned, ^(s.Greatest >> 1), s.Greatest>>1
	}
	switch {
	case t.Format == texture.Float16 || t.Format == texture.Float32:
		s.Encoding = simt.SurfaceFloat
	case t.Fractions:
		s.Encoding = simt.SurfaceFraction
	}
	return s
}

// FreeSurface ends a surface. It waits for the launches that have used it, and any later one faults on it.
// It does nothing for the zero Surface.
func FreeSurface(d *Device, s Surface) error {
	if s == 0 {
		return nil
	}
	space := d.spaceOf(uint64(s))
	description := space.Find(uint64(s) - simt.SurfaceTag)
	if description == nil || description.Name != surfaceName || description.Base+simt.SurfaceTag != uint64(s) {
		return notSurface(s)
	}
	texels := space.Find((*simt.Surface)(description.Host).Texels)
	if texels == nil || !space.Remove(description) {
		return notSurface(s)
	}
	space.Remove(texels)
	return nil
}

func notSurface(s Surface) error {
	return fault.New(fault.ErrUseAfterFree, "cannot free the surface %#x, which has been freed already or is not on this device", uint64(s))
}
