// Package tensormap describes tiled tensor maps, and the boxes that cp.async.bulk.tensor moves through them.
//
// A map is plain data that a kernel can forge. So [Map.Check] bounds only the work that a copy does,
// and its rows are checked like any other access.
package tensormap

import (
	"fmt"
	"math"
	"unsafe"
)

// Limits on a map, which are a GPU's.
const (
	Size      = 128 // bytes
	Alignment = 64
	MaxRank   = 5

	maxBox    = 256
	maxStep   = 8
	maxDim    = 1 << 32
	maxStride = 1<<40 - 1
	unit      = 16 // bytes, which divide the address, the strides and a row of the box
)

// Map is a tensor map as it lies in memory. PTX leaves the layout open. Axis 0 is the innermost.
type Map struct {
	Address  uint64
	Strides  [MaxRank - 1]uint64 // bytes, from axis 1 on
	Dims     [MaxRank]uint64
	Box      [MaxRank]uint16
	Steps    [MaxRank]uint8 // the box takes every so many elements; 0 counts as 1, and axis 0 takes all
	LastAxis uint8          // the rank, less one
	Element  Element
	Swizzle  uint8 // 0 for none, or else the span is 16<<Swizzle bytes
	Atom     Atom
	FillNaN  uint8 // 1 if what is outside the tensor reads as NaN, and not as zero
	_        [28]byte
}

// Element is the type of a tensor's elements, numbered as in tensormap.replace.
type Element uint8

// The types. Ftz flushes subnormals in a sum, and a load rounds TF32.
const (
	U8 Element = iota
	U16
	U32
	S32
	U64
	S64
	F16
	F32
	F32Ftz
	F64
	BF16
	TF32
	TF32Ftz
)

var elements = [...]struct {
	name string
	size uint64
}{
	{"u8", 1}, {"u16", 2}, {"u32", 4}, {"s32", 4}, {"u64", 8}, {"s64", 8},
	{"f16", 2}, {"f32", 4}, {"f32", 4}, {"f64", 8}, {"bf16", 2}, {"tf32", 4}, {"tf32", 4},
}

func (e Element) String() string { return elements[e].name }

// Size returns the bytes in an element.
func (e Element) Size() uint64 { return elements[e].size }

func (e Element) isFloat() bool { return e >= F16 }

// Atom is how many bytes a swizzle keeps together, numbered as in tensormap.replace.
type Atom uint8

var atomSizes = [...]uint64{0: 16, 1: 32, 3: 64}

// Field is a part of a map that tensormap.replace can set. Generated code holds these numbers.
type Field uint32

// The fields.
const (
	Address Field = iota
	Rank
	Box
	Dim
	Stride
	Step
	ElementType
	SwizzleMode
	SwizzleAtom
	FillMode
)

// Replace sets a field, on an axis that it has. A value that does not fit becomes one that Check refuses.
func (m *Map) Replace(field Field, axis uint32, value uint64) {
	small := uint8(min(value, math.MaxUint8))
	switch field {
	case Address:
		m.Address = value
	case Rank:
		m.LastAxis = small
	case Box:
		m.Box[axis] = uint16(min(value, math.MaxUint16))
	case Dim:
		m.Dims[axis] = value
	case Stride:
		m.Strides[axis] = value
	case Step:
		m.Steps[axis] = small
	case ElementType:
		m.Element = Element(small)
	case SwizzleMode:
		m.Swizzle = small
	case SwizzleAtom:
		m.Atom = Atom(small)
	case FillMode:
		m.FillNaN = small
	}
}

// Check says what is wrong with m, if anything.
func (m *Map) Check() error {
	switch {
	case m.LastAxis >= MaxRank:
		return fmt.Errorf("it has %d dimensions, but may have 1 to %d", int(m.LastAxis)+1, MaxRank)
	case int(m.Element) >= len(elements):
		return fmt.Errorf("there is no element type %d", m.Element)
	case m.Swizzle > 3 || int(m.Atom) >= len(atomSizes) || atomSizes[m.Atom] == 0 || m.Atom != 0 && m.Swizzle != 3:
		return fmt.Errorf("there is no swizzle mode %d with atomicity %d", m.Swizzle, m.Atom)
	case m.FillNaN != 0 && !m.Element.isFloat():
		return fmt.Errorf("elements of type %v cannot be filled with NaN", m.Element)
	case m.Address%unit != 0:
		return fmt.Errorf("its address %#x is not a multiple of %d", m.Address, unit)
	case m.rowSize()%unit != 0:
		return fmt.Errorf("a row of its box has %d bytes, which is not a multiple of %d", m.rowSize(), unit)
	case m.Swizzle != 0 && m.rowSize() > m.pitch():
		return fmt.Errorf("a row of its box has %d bytes, which is more than the swizzle's %d", m.rowSize(), m.pitch())
	}
	for axis := range m.LastAxis + 1 {
		if err := m.checkAxis(axis); err != nil {
			return fmt.Errorf("in dimension %d, %w", axis, err)
		}
	}
	return nil
}

func (m *Map) checkAxis(axis uint8) error {
	switch {
	case m.Box[axis] == 0 || m.Box[axis] > maxBox:
		return fmt.Errorf("its box has %d elements, but may have 1 to %d", m.Box[axis], maxBox)
	case m.Dims[axis] > maxDim:
		return fmt.Errorf("its tensor has %d elements, but may have 2^32", m.Dims[axis])
	case m.Steps[axis] > maxStep:
		return fmt.Errorf("its step is %d elements, but may be 1 to %d", m.Steps[axis], maxStep)
	case axis > 0 && (m.Strides[axis-1]%unit != 0 || m.Strides[axis-1] > maxStride):
		return fmt.Errorf("its stride is %d bytes, but must be a multiple of %d below 2^40", m.Strides[axis-1], unit)
	}
	return nil
}

// Bytes returns the memory of m. A map in device memory is copied through this, since it may not be aligned on the host.
func (m *Map) Bytes() *[Size]byte { return (*[Size]byte)(unsafe.Pointer(m)) }

var _ = [1]struct{}{}[unsafe.Sizeof(Map{})-Size]
