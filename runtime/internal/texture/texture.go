// Package texture reads and filters texels as a GPU's texture unit does.
//
// Every coordinate is valid: one outside the texture goes through its address mode, so nothing here can fault.
package texture

import (
	"math"
	"unsafe"

	"github.com/ptxgo/ptxgo/runtime/arith"
)

// MaxSize is the most texels along one axis.
const MaxSize = 1 << 30

// Format is how one channel of a texel is stored.
type Format uint8

// The formats.
const (
	Uint8 Format = iota
	Int8
	Uint16
	Int16
	Float16
	Int32 // signed or not
	Float32
)

// Mode says what lies outside a texture.
type Mode uint8

// The address modes.
const (
	Clamp  Mode = iota // the nearest texel
	Wrap               // copies of the texture
	Mirror             // copies, every other one reflected
	Border             // zeros
)

// Texture describes texels in host memory, and how to read them. It does not change once it is in use.
type Texture struct {
	Texels   unsafe.Pointer
	Format   Format
	Channels int
	Size     [3]int // in texels; Y and Z are at least 1
	Flat     bool   // it was given no depth
	Pitch    int    // elements from one row to the next

	Address    [3]Mode // Wrap and Mirror act as Clamp without Normalized
	Linear     bool    // Sample blends neighbours, which must read as floats
	Normalized bool    // coordinates run from 0 to 1
	Fractions  bool    // integers of 8 and 16 bits read as floats, from -1 or 0 to 1
}

// Texel is the bits of four channels, each widened to 32. A channel that the texture lacks is zero.
type Texel struct{ R, G, B, A uint32 }

// Fetch returns a texel by its indices, or zeros if there is none.
func (t *Texture) Fetch(x, y, z int) (texel Texel) {
	if uint(x) >= uint(t.Size[0]) || uint(y) >= uint(t.Size[1]) || uint(z) >= uint(t.Size[2]) {
		return texel
	}
	first := t.first(x, y, z)
	if texel.R = t.element(first); t.Channels > 1 {
		texel.G = t.element(first + 1)
	}
	if t.Channels > 2 {
		texel.B, texel.A = t.element(first+2), t.element(first+3)
	}
	return texel
}

// FetchNearest is Fetch, but indices that are outside are clamped, whatever the address modes.
func (t *Texture) FetchNearest(x, y, z int) Texel {
	return t.Fetch(t.clamp(0, int64(x)), t.clamp(1, int64(y)), t.clamp(2, int64(z)))
}

// first returns the index of the first element of a texel.
func (t *Texture) first(x, y, z int) int { return (z*t.Size[1]+y)*t.Pitch + x*t.Channels }

// element returns an element as a kernel reads it.
func (t *Texture) element(i int) uint32 {
	if t.Format < Int32 {
		return t.widened(i)
	}
	return at[uint32](t.Texels, i)
}

func (t *Texture) widened(i int) uint32 {
	if t.Fractions && t.Format != Float16 {
		return fraction(int32(t.stored(i)), t.Format)
	}
	return t.stored(i)
}

// stored returns an element as the bits of an integer or a float of 32 bits.
func (t *Texture) stored(i int) uint32 {
	switch t.Format {
	case Uint8:
		return uint32(at[uint8](t.Texels, i))
	case Int8:
		return uint32(at[int8](t.Texels, i))
	case Uint16:
		return uint32(at[uint16](t.Texels, i))
	case Int16:
		return uint32(at[int16](t.Texels, i))
	case Float16:
		return math.Float32bits(arith.FromHalf(uint32(at[uint16](t.Texels, i))))
	}
	return at[uint32](t.Texels, i)
}

func at[T any](array unsafe.Pointer, i int) (element T) {
	return *(*T)(unsafe.Add(array, uintptr(i)*unsafe.Sizeof(element)))
}

var largestOf = [...]int32{Uint8: math.MaxUint8, Int8: math.MaxInt8, Uint16: math.MaxUint16, Int16: math.MaxInt16}

// fraction returns the bits of n as a part of the largest integer of a format.
func fraction(n int32, of Format) uint32 {
	return math.Float32bits(float32(max(n, -largestOf[of])) / float32(largestOf[of]))
}

// mode returns the address mode that is in force on an axis.
func (t *Texture) mode(axis int) Mode {
	if mode := t.Address[axis]; t.Normalized || mode == Border {
		return mode
	}
	return Clamp
}

// index applies an axis's address mode. It returns -1 for the border.
func (t *Texture) index(axis int, i int64) int {
	if uint64(i) < uint64(t.Size[axis]) {
		return int(i)
	}
	return t.bringInside(axis, i)
}

func (t *Texture) bringInside(axis int, i int64) int {
	size := int64(t.Size[axis])
	switch mode := t.mode(axis); {
	case mode == Border || size == 0:
		return -1
	case mode == Wrap:
		return int(modulo(i, size))
	case mode == Mirror:
		i = modulo(i, 2*size)
		return int(min(i, 2*size-1-i))
	}
	return t.clamp(axis, i)
}

func (t *Texture) clamp(axis int, i int64) int { return int(min(max(i, 0), int64(t.Size[axis])-1)) }

func modulo(i, n int64) int64 {
	if i %= n; i < 0 {
		return i + n
	}
	return i
}
