package ptx

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"reflect"
	"sync"
	"unsafe"

	"github.com/ptxgo/ptxgo/runtime/internal/fault"
	"github.com/ptxgo/ptxgo/runtime/internal/simt"
)

// Arg is an argument of a launch. [Module.Launch], and a generated parameter of type any, make one from a plain
// Go value as [Any] does. They also take an Arg, for when that says more: see [ReadOnly] and [Bytes].
//
// The zero Arg is a null pointer. One that was made from something unfit, such as a slice of strings, makes the launch invalid.
type Arg struct {
	// With a fifth field, Go would pass an Arg through memory, which adds half to the cost of a launch.
	kind argKind
	bits uint64
	size uint64
	host unsafe.Pointer
}

type argKind uint8

const (
	pointerArg  argKind = iota // the address in bits
	valueArg                   // size bytes, in bits
	bytesArg                   // size bytes, at host
	integerArg                 // the int64 in bits, as wide as the parameter
	sliceArg                   // the address that the size bytes at host are given
	readOnlyArg                // likewise
	unfitArg                   // host points to the error that says why it cannot be passed
)

// Value passes v by value: a number, or a struct or an array that is laid out as the kernel expects.
// It must have the parameter's size, and hold no Go pointers.
func Value[T any](v T) Arg {
	if t := reflect.TypeFor[T](); !isPlain(t) {
		return unfit(checkPlain(t))
	}
	var bits uint64
	switch p := unsafe.Pointer(&v); unsafe.Sizeof(v) {
	case 1:
		bits = uint64(*(*uint8)(p))
	case 2:
		bits = uint64(*(*uint16)(p))
	case 4:
		bits = uint64(*(*uint32)(p))
	case 8:
		bits = *(*uint64)(p)
	default:
		held := v
		return Arg{kind: bytesArg, size: sizeOf[T](), host: unsafe.Pointer(&held)}
	}
	return Arg{kind: valueArg, size: sizeOf[T](), bits: bits}
}

// Integer passes n as an integer of the type T. If T cannot hold it, the launch is invalid.
func Integer[T int8 | int16 | int32 | int64 | uint8 | uint16 | uint32 | uint64, N int | uint](n N) Arg {
	if v := T(n); N(v) == n && (v < 0) == (n < 0) {
		return Arg{kind: valueArg, size: sizeOf[T](), bits: uint64(v)}
	}
	return unfit(fmt.Errorf("%d is outside the range of %v", n, reflect.TypeFor[T]()))
}

func unfit(reason error) Arg {
	held := reason
	return Arg{kind: unfitArg, host: unsafe.Pointer(&held)}
}

// Bytes passes the contents of b by value, for a caller that lays out parameters itself. b must have the parameter's size.
func Bytes(b []byte) Arg {
	return Arg{kind: bytesArg, size: uint64(len(b)), host: unsafe.Pointer(unsafe.SliceData(b))}
}

// Slice passes the address of s, which the kernel reads and writes in place.
// A nil slice is a null pointer. T must hold no Go pointers.
func Slice[T any](s []T) Arg {
	return sliceOf(reflect.TypeFor[T](), unsafe.Pointer(unsafe.SliceData(s)), uint64(len(s))*sizeOf[T]())
}

// ReadOnly is [Slice] for memory that the kernel may not write: a store to it is a fault.
func ReadOnly[T any](s []T) Arg {
	a := Slice(s)
	if a.kind == sliceArg {
		a.kind = readOnlyArg
	}
	return a
}

func sliceOf(elem reflect.Type, host unsafe.Pointer, size uint64) Arg {
	if !isPlain(elem) {
		return unfit(checkPlain(elem))
	}
	if host == nil {
		return Arg{}
	}
	return Arg{kind: sliceArg, size: size, host: host}
}

// Any makes an argument from an Arg, a [Ptr], nil, a slice as for [Slice], or anything else as for [Value].
// An int becomes an integer of the parameter's size, if it fits.
func Any(v any) Arg {
	switch v := v.(type) {
	case nil:
		return Arg{}
	case Arg:
		return v
	case int:
		return Arg{kind: integerArg, bits: uint64(v)}
	}
	value := reflect.ValueOf(v)
	if value.Kind() == reflect.Slice {
		elem := value.Type().Elem()
		return sliceOf(elem, value.UnsafePointer(), uint64(value.Len())*uint64(elem.Size()))
	}
	if p, ok := v.(interface{ Arg() Arg }); ok && value.Kind() == reflect.Uint64 {
		return p.Arg()
	}
	if !isPlain(value.Type()) {
		return unfit(checkPlain(value.Type()))
	}
	held := reflect.New(value.Type())
	held.Elem().Set(value)
	return Arg{kind: bytesArg, size: uint64(value.Type().Size()), host: held.UnsafePointer()}
}

// plainTypes caches, for each struct type, whether it is free of Go pointers.
var plainTypes sync.Map

// checkPlain refuses a type that holds Go pointers, which a kernel could overwrite or forge.
func checkPlain(t reflect.Type) error {
	if !isPlain(t) {
		return fmt.Errorf("%v holds Go pointers, so it cannot be device memory", t)
	}
	return nil
}

func isPlain(t reflect.Type) bool {
	switch kind := t.Kind(); kind {
	case reflect.Array:
		return isPlain(t.Elem())
	case reflect.Struct:
		plain, known := plainTypes.Load(t)
		if !known {
			plain = hasPlainFields(t)
			plainTypes.Store(t, plain)
		}
		return plain.(bool)
	default:
		return kind >= reflect.Bool && kind <= reflect.Complex128
	}
}

func hasPlainFields(t reflect.Type) bool {
	for i := range t.NumField() {
		if !isPlain(t.Field(i).Type) {
			return false
		}
	}
	return true
}

// bind fills the launch's parameters, and maps its slices.
func bind(l *simt.Launch, args []Arg) *fault.Error {
	params := l.Kernel.Params
	if len(args) != len(params) {
		return invalid("%d arguments, but the kernel takes %d", len(args), len(params))
	}
	block := l.Params()
	for i := range args {
		a, p := &args[i], &params[i]
		if !a.plainlyFits(p) {
			if err := a.check(p, l.Instance.AddressBits); err != nil {
				return invalid("argument %d (%s): %v", i+1, p.Name, err)
			}
		}
		switch a.kind {
		case sliceArg, readOnlyArg:
			l.Memory.AddSlice(a.host, a.size, a.kind == readOnlyArg, p.Name, i+1)
		case bytesArg:
			copy(block[p.Offset:], unsafe.Slice((*byte)(a.host), p.Size))
		case pointerArg:
			l.Memory.AddPointer(a.bits, p.Name, i+1)
			fallthrough
		default:
			putInteger(block[p.Offset:][:p.Size], a.bits)
		}
	}
	if err := l.Memory.Place(); err != nil {
		return err
	}
	for i := range l.Memory.Slices {
		s := &l.Memory.Slices[i]
		p := &params[s.Argument-1]
		putInteger(block[p.Offset:][:p.Size], s.Address)
	}
	return nil
}

// plainlyFits is the usual cases of check, and small enough to be inlined.
func (a *Arg) plainlyFits(p *simt.Param) bool {
	return a.kind == valueArg && a.size == uint64(p.Size) || (a.kind == sliceArg || a.kind == readOnlyArg) && p.Size == 8 && !p.Float
}

// check says why a cannot be passed as p, if it cannot.
func (a *Arg) check(p *simt.Param, addressBits int) error {
	switch a.kind {
	case unfitArg:
		return *(*error)(a.host)
	case valueArg, bytesArg:
		if a.size != uint64(p.Size) {
			return fmt.Errorf("a value of %d bytes, but the parameter has %d", a.size, p.Size)
		}
	case integerArg:
		if high := int64(a.bits) >> max(8*p.Size-1, 0); p.Float || p.Size > 8 || high < -1 || high > 1 {
			return fmt.Errorf("the int %d does not fit the parameter; give it the parameter's type", int64(a.bits))
		}
	default:
		if p.Float || p.Size != 8 && p.Size != addressBits/8 {
			return errors.New("a pointer, but the parameter is not one")
		}
		if addressBits == 32 && a.bits > math.MaxUint32 {
			return errors.New("a 64-bit address, but the module has 32-bit ones; set Options.Address32")
		}
	}
	return nil
}

// putInteger fills dst, which has at most 8 bytes, with the low bytes of n.
func putInteger(dst []byte, n uint64) {
	switch len(dst) {
	case 8:
		binary.LittleEndian.PutUint64(dst, n)
	case 4:
		binary.LittleEndian.PutUint32(dst, uint32(n))
	default:
		for i := range dst {
			dst[i] = byte(n >> (8 * i))
		}
	}
}
