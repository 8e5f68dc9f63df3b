package ptx

import (
	"unsafe"

	"github.com/ptxgo/ptxgo/runtime/internal/memory"
)

// CopyToDevice copies src to the address dst. That may be in constant memory, but not in a buffer from [RegisterReadOnly].
//
// Like the other copies, it either copies everything or returns an error and copies nothing. The elements must
// lie inside one buffer, module variable or block from malloc, and no launch may be using them.
func CopyToDevice[T any](d *Device, dst Ptr[T], src []T) error {
	to, err := hostBytes(d, dst, len(src), true)
	copy(to, bytesIn(src))
	return err
}

// CopyFromDevice fills dst with the elements at the address src.
func CopyFromDevice[T any](d *Device, dst []T, src Ptr[T]) error {
	from, err := hostBytes(d, src, len(dst), false)
	copy(bytesIn(dst), from)
	return err
}

// Copy copies n elements from one address on d to another. The two ranges may overlap.
func Copy[T any](d *Device, dst, src Ptr[T], n int) error {
	from, err := hostBytes(d, src, n, false)
	if err != nil {
		return err
	}
	to, err := hostBytes(d, dst, n, true)
	copy(to, from)
	return err
}

// Fill sets the n elements at dst to value.
func Fill[T any](d *Device, dst Ptr[T], n int, value T) error {
	const cached = 16 << 10 // The pattern doubles only while it fits the first-level cache.
	to, err := hostBytes(d, dst, n, true)
	pattern := copy(to, bytesIn(unsafe.Slice(&value, 1)))
	for done := pattern; done < len(to); {
		if done += copy(to[done:], to[:pattern]); done <= cached {
			pattern = done
		}
	}
	return err
}

func bytesIn[T any](s []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(s))), uint64(len(s))*sizeOf[T]())
}

// hostBytes returns the memory of the n elements at p.
func hostBytes[T any](d *Device, p Ptr[T], n int, write bool) ([]byte, error) {
	size, err := bytesOf[T](n)
	if err != nil || size == 0 {
		return nil, err
	}
	space := d.spaceOf(uint64(p))
	host, err := space.Reach(uint64(p), size)
	if err != nil {
		return nil, err
	}
	if b := space.Find(uint64(p)); write && b != nil && b.ReadOnly && b.Owner == memory.Registered {
		return nil, b.Refuse(memory.Access{Address: uint64(p), Size: size, Write: true})
	}
	return unsafe.Slice((*byte)(host), size), nil
}
