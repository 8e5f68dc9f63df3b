package ptx

import (
	"errors"
	"fmt"
	"reflect"
	"slices"

	"github.com/ptxgo/ptxgo/runtime/internal/tensormap"
)

// TensorMap describes a tensor, and the boxes in which cp.async.bulk.tensor copies it: CUDA's CUtensorMap.
// It is plain data, which a kernel takes by value or finds in a buffer, at a multiple of 64 bytes.
type TensorMap [tensormap.Size]byte

// TensorElement is the set of types that a tensor's elements can have. It includes [Float16] and [BFloat16].
type TensorElement interface {
	Channel | ~int64 | ~uint64 | ~float64
}

// TensorMapOptions are the arguments of cuTensorMapEncodeTiled. Each list starts with the innermost dimension.
type TensorMapOptions struct {
	// Dims is the tensor's size in elements, in one to five dimensions.
	Dims []int
	// Strides is the bytes from one element to the next in each dimension but the first. Each is a multiple of 16.
	// The default leaves no gaps.
	Strides []int
	// Box is the size of what one instruction copies: up to 256 elements each way, in rows of a multiple of 16 bytes.
	Box []int
	// Steps takes only every so many elements of the box, up to 8, in each dimension but the first, whose entry is ignored.
	// The default takes all.
	Steps []int
	// Swizzle is 0, 32, 64 or 128: the bytes within which a row is shuffled in shared memory. No row may be longer.
	Swizzle int
	// FillNaN makes floats outside the tensor read as NaN, and not as zero.
	FillNaN bool
	// TF32 rounds each float32 to that format as it is loaded.
	TF32 bool
	// FlushSubnormals makes a sum of float32 count subnormals as zero.
	FlushSubnormals bool
}

// NewTensorMap returns a map of the tensor at p, which is a multiple of 16. For a slice, get p from [Register].
// The tensor's bounds are checked by each copy, and not here.
func NewTensorMap[T TensorElement](p Ptr[T], options TensorMapOptions) (TensorMap, error) {
	m := tensormap.Map{Address: uint64(p)}
	err := options.setElement(&m, reflect.TypeFor[T]())
	if err == nil {
		err = options.setShape(&m)
	}
	if err != nil {
		return TensorMap{}, fmt.Errorf("invalid tensor map: %w", err)
	}
	return *m.Bytes(), nil
}

var tensorElements = [...]tensormap.Element{
	reflect.Uint8: tensormap.U8, reflect.Int8: tensormap.U8, reflect.Uint16: tensormap.U16, reflect.Int16: tensormap.U16,
	reflect.Uint32: tensormap.U32, reflect.Int32: tensormap.S32, reflect.Uint64: tensormap.U64, reflect.Int64: tensormap.S64,
	reflect.Float32: tensormap.F32, reflect.Float64: tensormap.F64,
}

func (o TensorMapOptions) setElement(m *tensormap.Map, elem reflect.Type) error {
	switch m.Element = tensorElements[elem.Kind()]; {
	case (o.TF32 || o.FlushSubnormals) && m.Element != tensormap.F32:
		return errors.New("TF32 and FlushSubnormals need elements of float32")
	case o.TF32 && o.FlushSubnormals:
		m.Element = tensormap.TF32Ftz
	case o.TF32:
		m.Element = tensormap.TF32
	case o.FlushSubnormals:
		m.Element = tensormap.F32Ftz
	case elem == reflect.TypeFor[Float16]():
		m.Element = tensormap.F16
	case elem == reflect.TypeFor[BFloat16]():
		m.Element = tensormap.BF16
	}
	if o.FillNaN {
		m.FillNaN = 1
	}
	return nil
}

func (o TensorMapOptions) setShape(m *tensormap.Map) error {
	rank, swizzle := len(o.Dims), slices.Index([]int{0, 32, 64, 128}, o.Swizzle)
	switch {
	case rank < 1 || rank > tensormap.MaxRank:
		return fmt.Errorf("it has %d dimensions, but may have 1 to %d", rank, tensormap.MaxRank)
	case len(o.Box) != rank || len(o.Steps) != 0 && len(o.Steps) != rank || len(o.Strides) != 0 && len(o.Strides) != rank-1:
		return fmt.Errorf("it has %d dimensions, so its box and its steps need as many entries, and its strides one fewer", rank)
	case slices.Min(slices.Concat(o.Dims, o.Box, o.Steps)) < 1 || slices.ContainsFunc(o.Strides, func(n int) bool { return n < 0 }):
		return errors.New("its sizes and steps must be positive, and its strides not negative")
	case swizzle < 0:
		return fmt.Errorf("its swizzle is %d, but must be 0, 32, 64 or 128", o.Swizzle)
	}
	m.LastAxis, m.Swizzle = uint8(rank-1), uint8(swizzle)
	stride := m.Element.Size()
	for axis, size := range o.Dims[:rank-1] {
		stride *= uint64(size)
		m.Strides[axis] = stride
	}
	for field, values := range map[tensormap.Field][]int{tensormap.Dim: o.Dims, tensormap.Box: o.Box, tensormap.Step: o.Steps, tensormap.Stride: o.Strides} {
		for axis, value := range values {
			m.Replace(field, uint32(axis), uint64(value))
		}
	}
	return m.Check()
}
