package ptx

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/ptxgo/ptxgo/runtime/internal/texture"
)

// Texture is the handle of a texture object: CUDA's cudaTextureObject_t. Like a [Ptr], it is a
// made-up number that may be kept in buffers and structs, and it belongs to one device.
type Texture uint64

// Channel is the set of types that a texture's elements can have. It includes [Float16].
type Channel interface {
	~int8 | ~uint8 | ~int16 | ~uint16 | ~int32 | ~uint32 | ~float32
}

// AddressMode says what a texture gives for a coordinate outside it.
type AddressMode uint8

// The address modes. As on a GPU, Wrap and Mirror act as Clamp unless coordinates are normalized.
const (
	Clamp  = AddressMode(texture.Clamp)  // the nearest texel
	Wrap   = AddressMode(texture.Wrap)   // the texture repeats
	Mirror = AddressMode(texture.Mirror) // it repeats, reflected each time
	Border = AddressMode(texture.Border) // zeros
)

// TextureOptions describe a texture. The zero value is linear memory of one channel, as tex1Dfetch reads.
type TextureOptions struct {
	// Size is in texels. The zero Dim3 is one row of all that the slice holds.
	// The layers of a layered texture, and the faces of a cube map, lie along the first axis that it leaves spare.
	Size Dim3

	// Channels is the elements in a texel: 1, 2 or 4. The default is 1.
	Channels int

	// Pitch is the elements from the start of one row to the next. The default leaves no gap.
	Pitch int

	// Address holds the mode of each axis.
	Address [3]AddressMode

	// Linear blends the texels round a point, in place of taking the one that it is in. They must read as floats.
	Linear bool

	// Normalized makes coordinates run from 0 to 1, and not to the size.
	Normalized bool

	// Fractions reads integers of 8 and 16 bits as floats, divided by their type's largest value: cudaReadModeNormalizedFloat.
	Fractions bool
}

// NewTexture returns a texture that reads a slice, row after row, until [FreeTexture]. It copies nothing, so
// a launch sees what was written to the slice before it. A [Float16] reads as a float32.
// For a buffer on the device, pass its [View].
func NewTexture[T Channel](d *Device, elements []T, options TextureOptions) (Texture, error) {
	t, err := options.describe(reflect.TypeFor[T](), len(elements))
	if err != nil {
		return 0, fmt.Errorf("invalid texture: %w", err)
	}
	t.Texels = unsafe.Pointer(unsafe.SliceData(elements))
	handle, err := d.space(64).AddTexture(t)
	if err != nil {
		return 0, err
	}
	return Texture(handle), nil
}

// FreeTexture ends a texture. It waits for the launches that have read it, and any later one faults on it.
// It does nothing for the zero Texture.
func FreeTexture(d *Device, t Texture) error {
	if t == 0 {
		return nil
	}
	if err := d.spaceOf(uint64(t)).RemoveTexture(uint64(t)); err != nil {
		return err
	}
	return nil
}

// describe returns the texture that o makes of n elements of the given type, but for their address.
func (o TextureOptions) describe(elem reflect.Type, n int) (*texture.Texture, error) {
	t := &texture.Texture{Channels: cmp.Or(o.Channels, 1), Linear: o.Linear, Normalized: o.Normalized, Fractions: o.Fractions}
	if !slices.Contains([]int{1, 2, 4}, t.Channels) {
		return nil, fmt.Errorf("a texel has 1, 2 or 4 channels, not %d", t.Channels)
	}
	return t, cmp.Or(o.layOut(t, n), o.setAddressModes(t), o.setFormat(t, elem))
}

func (o TextureOptions) layOut(t *texture.Texture, n int) error {
	size := o.Size.filled()
	if o.Size == (Dim3{}) {
		size.X = n / t.Channels
	}
	if !size.within(texture.MaxSize, texture.MaxSize, texture.MaxSize) || size.X == 0 && o.Size != (Dim3{}) {
		return fmt.Errorf("its size is %v, but each axis may have 1 to %d texels", size, texture.MaxSize)
	}
	row := int64(size.X) * int64(t.Channels)
	pitch := cmp.Or(int64(o.Pitch), row)
	if pitch < row {
		return fmt.Errorf("its pitch is %d, but a row has %d elements", pitch, row)
	}
	if rows := int64(size.Y) * int64(size.Z); row > int64(n) || rows-1 > (int64(n)-row)/max(pitch, 1) {
		return fmt.Errorf("%v texels, in rows of %d elements, do not fit in %d elements", size, pitch, n)
	}
	t.Size, t.Flat, t.Pitch = [3]int{size.X, size.Y, size.Z}, o.Size.Z == 0, int(pitch)
	return nil
}

func (o TextureOptions) setAddressModes(t *texture.Texture) error {
	for axis, mode := range o.Address {
		if mode > Border {
			return fmt.Errorf("there is no address mode %d", mode)
		}
		t.Address[axis] = texture.Mode(mode)
	}
	return nil
}

var textureFormats = [...]texture.Format{
	reflect.Uint8: texture.Uint8, reflect.Int8: texture.Int8, reflect.Uint16: texture.Uint16, reflect.Int16: texture.Int16,
	reflect.Uint32: texture.Int32, reflect.Int32: texture.Int32, reflect.Float32: texture.Float32,
}

func (o TextureOptions) setFormat(t *texture.Texture, elem reflect.Type) error {
	t.Format = textureFormats[elem.Kind()]
	switch {
	case elem == reflect.TypeFor[Float16]():
		t.Format = texture.Float16
	case elem == reflect.TypeFor[BFloat16]():
		return errors.New("a texture cannot hold BFloat16")
	case t.Format == texture.Int32 && o.Fractions:
		return errors.New("32-bit integers cannot be read as fractions")
	case t.Format != texture.Float32 && o.Linear && !o.Fractions:
		return errors.New("linear filtering needs floats, or integers that are read as fractions")
	}
	return nil
}
