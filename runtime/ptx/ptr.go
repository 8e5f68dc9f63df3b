package ptx

import (
	"fmt"
	"math"
	"math/bits"
	"reflect"
	"unsafe"

	"github.com/ptxgo/ptxgo/runtime/internal/fault"
	"github.com/ptxgo/ptxgo/runtime/internal/memory"
)

// Ptr is the device address of a T, or 0 for null. It is a made-up number and never a host pointer,
// so it may be kept anywhere, in other buffers and in structs too.
type Ptr[T any] uint64

// Add returns the address n elements further on, or back if n is negative. Nothing is checked until it is used.
func (p Ptr[T]) Add(n int) Ptr[T] { return p + Ptr[T](uint64(n)*sizeOf[T]()) }

// Arg returns p as an argument of a launch.
func (p Ptr[T]) Arg() Arg { return Arg{kind: pointerArg, bits: uint64(p)} }

// String returns the address in hexadecimal.
func (p Ptr[T]) String() string { return fmt.Sprintf("%#x", uint64(p)) }

func sizeOf[T any]() uint64 { return uint64(unsafe.Sizeof(*(*T)(nil))) }

// bytesOf returns the size of n elements, or an error if they cannot be device memory.
func bytesOf[T any](n int) (uint64, error) {
	if err := checkPlain(reflect.TypeFor[T]()); err != nil {
		return 0, err
	}
	high, size := bits.Mul64(uint64(n), sizeOf[T]())
	if n < 0 || high != 0 || size > math.MaxInt {
		return 0, fault.New(fault.ErrLimit, "a buffer cannot have %d elements of %v", n, reflect.TypeFor[T]())
	}
	return size, nil
}

// Alloc returns a new buffer of n zeroed elements, which lasts until [Free]. T must hold no Go pointers.
func Alloc[T any](d *Device, n int) (Ptr[T], error) {
	size, err := bytesOf[T](n)
	if err != nil {
		return 0, err
	}
	b := &memory.Buffer{Owner: memory.Allocated}
	b.Name, b.Size = "a buffer from Alloc", size
	if err := d.allocate(d.space(64), b, 0); err != nil {
		return 0, err
	}
	return Ptr[T](b.Base), nil
}

// Register gives a slice an address that lasts until [Free], without copying it. A slice that is passed
// straight to a launch has an address only while that runs. T must hold no Go pointers.
func Register[T any](d *Device, s []T) (Ptr[T], error) { return register(d, s, false) }

// RegisterReadOnly is [Register] for memory that no kernel may write: a store to it is a fault.
func RegisterReadOnly[T any](d *Device, s []T) (Ptr[T], error) { return register(d, s, true) }

func register[T any](d *Device, s []T, readOnly bool) (Ptr[T], error) {
	size, err := bytesOf[T](len(s))
	if err != nil || s == nil {
		return 0, err
	}
	b := &memory.Buffer{Owner: memory.Registered}
	b.Name, b.Size, b.Host, b.ReadOnly = "a registered buffer", size, unsafe.Pointer(unsafe.SliceData(s)), readOnly
	if err := d.space(64).Add(b); err != nil {
		return 0, err
	}
	return Ptr[T](b.Base), nil
}

// Free ends a buffer that came from [Alloc] or [Register]. It waits for the launches that use the buffer,
// and any later one faults on it. It does nothing for a null pointer.
func Free[T any](d *Device, p Ptr[T]) error {
	if p == 0 {
		return nil
	}
	b := d.spaceOf(uint64(p)).Find(uint64(p))
	switch {
	case b != nil && (b.Base != uint64(p) || b.Owner == memory.Internal):
		return fault.New(fault.ErrOutOfBounds, "cannot free %v, which is not an address that Alloc or Register returned", p)
	case b == nil || !d.release(b):
		return fault.New(fault.ErrUseAfterFree, "cannot free %v, which has been freed already or is not on this device", p)
	}
	return nil
}

// View returns the n elements at p as a Go slice, for copies, fills and CPU libraries. It copies nothing.
// They must lie inside one buffer, module variable or block from malloc.
// The slice can be written even where kernels may only read, which is how constant memory is filled.
func View[T any](d *Device, p Ptr[T], n int) ([]T, error) {
	size, err := bytesOf[T](n)
	if err != nil || size == 0 {
		return nil, err
	}
	host, err := d.spaceOf(uint64(p)).Reach(uint64(p), size)
	if err != nil {
		return nil, err
	}
	if align := uint64(unsafe.Alignof(*(*T)(nil))); uint64(p)%align != 0 {
		return nil, fault.New(fault.ErrMisaligned, "%v is not aligned for %v", p, reflect.TypeFor[T]())
	}
	return unsafe.Slice((*T)(host), n), nil
}
