package ptx

import (
	"fmt"

	"github.com/ptxgo/ptxgo/runtime/internal/fault"
)

// ArrayVar is a __device__ or __constant__ array of T, in one load of a module.
// A module that was generated from CUDA source has a method that returns one for each such array.
type ArrayVar[T any] struct {
	module *Module
	name   string
	first  Ptr[T]
	len    int
	err    error
}

// ArrayVarOf returns the variable that has the given name in the PTX. If there is none, or if it
// does not hold a whole number of T, then Get and Set say so, and its address is null.
func ArrayVarOf[T any](m *Module, name string) ArrayVar[T] {
	first, n, err := Variable[T](m, name)
	return ArrayVar[T]{m, name, first, n, err}
}

// Ptr returns the address of the first element.
func (v ArrayVar[T]) Ptr() Ptr[T] { return v.first }

// Len returns the number of elements.
func (v ArrayVar[T]) Len() int { return v.len }

// Get returns a copy of the elements.
func (v ArrayVar[T]) Get() ([]T, error) {
	if v.err != nil {
		return nil, v.err
	}
	values := make([]T, v.len)
	if err := CopyFromDevice(v.module.device, values, v.first); err != nil {
		return nil, err
	}
	return values, nil
}

// Set copies values to the start of the array. Any elements after those stay as they are.
func (v ArrayVar[T]) Set(values []T) error {
	if v.err != nil {
		return v.err
	}
	if len(values) > v.len {
		return fault.New(fault.ErrOutOfBounds, "variable %s has %d elements, and cannot take %d", v.name, v.len, len(values))
	}
	return CopyToDevice(v.module.device, v.first, values)
}

// Var is like [ArrayVar], for a variable that is a single T.
type Var[T any] struct{ array ArrayVar[T] }

// VarOf is like [ArrayVarOf], for a variable that has the size of one T.
func VarOf[T any](m *Module, name string) Var[T] {
	v := ArrayVarOf[T](m, name)
	if v.err == nil && v.len != 1 {
		v = ArrayVar[T]{err: fmt.Errorf("variable %s holds %d elements of %d bytes, not one", name, v.len, sizeOf[T]())}
	}
	return Var[T]{v}
}

// Ptr returns the variable's address.
func (v Var[T]) Ptr() Ptr[T] { return v.array.first }

// Get returns the variable's value.
func (v Var[T]) Get() (value T, err error) {
	values, err := v.array.Get()
	if err == nil {
		value = values[0]
	}
	return value, err
}

// Set gives the variable a value.
func (v Var[T]) Set(value T) error { return v.array.Set([]T{value}) }
