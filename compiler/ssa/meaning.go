package ssa

import (
	"math"
	"reflect"
	"runtime"
	"strings"

	"github.com/ptxgo/ptxgo/runtime/arith"
)

// Meaning is what an Arithmetic operation on scalars does, said in Go. The Go printer prints it and
// Eval runs it, with bool, uint32, uint64, float32 and float64 for the types.
type Meaning struct {
	Form     Form
	Name     string // of the operator or function
	Package  string // the import path of the function
	Signed   bool   // the operands, other than a shift count, are first converted to signed integers
	Directed bool   // the function takes the Rounding too, as an arith.Direction

	eval func(args [3]uint64, d arith.Direction) uint64
}

// Form is the shape of a Go expression.
type Form uint8

// The forms.
const (
	Infix  Form = iota // a Name b
	Prefix             // Name a
	Cast               // T(a)
	Apply              // Name(a, ...)
)

// MeaningOf returns what op means for the given types of its result and its first operand,
// or nil if it does not take them.
func MeaningOf(op Op, result, operand Type, r Rounding) *Meaning {
	if !op.Has(Rounds) {
		r = Nearest
	}
	return meanings[signature{op, result, operand, r}]
}

// Eval applies an Arithmetic operation to scalars, whose bits are zero-extended like those of the result.
// The operand type is that of the first. A NaN that it computes has every bit set but the sign, on any host.
func Eval(op Op, result, operand Type, r Rounding, args ...uint64) uint64 {
	var operands [3]uint64
	copy(operands[:], args)
	bits := MeaningOf(op, result, operand, r).eval(operands, arith.Direction(r))
	if moves := op == OpSelect || op == OpBitcast || op == OpFNeg || op == OpFAbs; !moves && result.IsNaN(bits) {
		return result.Ones() >> 1
	}
	return bits
}

type signature struct {
	op              Op
	result, operand Type
	rounding        Rounding
}

// scalar is a Go type that stands for a Type.
type scalar interface {
	bool | integer | float
}

type integer interface {
	uint32 | uint64 | int32 | int64
}

type float interface{ float32 | float64 }

func typeOf[T scalar]() (t Type, signed bool) {
	switch any(*new(T)).(type) {
	case uint32:
		return I32, false
	case int32:
		return I32, true
	case uint64:
		return I64, false
	case int64:
		return I64, true
	case float32:
		return F32, false
	case float64:
		return F64, false
	}
	return Pred, false
}

func fromBits[T scalar](bits uint64) (x T) {
	switch p := any(&x).(type) {
	case *bool:
		*p = bits != 0
	case *uint32:
		*p = uint32(bits)
	case *int32:
		*p = int32(bits)
	case *uint64:
		*p = bits
	case *int64:
		*p = int64(bits)
	case *float32:
		*p = math.Float32frombits(uint32(bits))
	case *float64:
		*p = math.Float64frombits(bits)
	}
	return x
}

func toBits[T scalar](x T) uint64 {
	switch x := any(x).(type) {
	case bool:
		return arith.Select64(x, 1, 0)
	case uint32:
		return uint64(x)
	case int32:
		return uint64(uint32(x))
	case int64:
		return uint64(x)
	case float32:
		return uint64(math.Float32bits(x))
	case float64:
		return math.Float64bits(x)
	}
	return any(x).(uint64)
}

// meaningRow is a Meaning and its types, both read from a Go function.
type meaningRow struct {
	Meaning
	result, operand Type
}

// define wraps the function named, whose first parameter is an A and whose result is an R.
func define[A, R scalar](named any, eval func([3]uint64, arith.Direction) R) meaningRow {
	var row meaningRow
	row.result, _ = typeOf[R]()
	row.operand, row.Signed = typeOf[A]()
	path := runtime.FuncForPC(reflect.ValueOf(named).Pointer()).Name()
	dot := strings.LastIndexByte(path, '.')
	row.Form, row.Package, row.Name = Apply, path[:dot], path[dot+1:]
	row.eval = func(args [3]uint64, direction arith.Direction) uint64 { return toBits(eval(args, direction)) }
	return row
}

func unary[A, R scalar](f func(A) R) meaningRow {
	return define[A](f, func(x [3]uint64, _ arith.Direction) R { return f(fromBits[A](x[0])) })
}

func binary[A, B, R scalar](f func(A, B) R) meaningRow {
	return define[A](f, func(x [3]uint64, _ arith.Direction) R { return f(fromBits[A](x[0]), fromBits[B](x[1])) })
}

func ternary[A, R scalar](f func(A, R, R) R) meaningRow {
	return define[A](f, func(x [3]uint64, _ arith.Direction) R {
		return f(fromBits[A](x[0]), fromBits[R](x[1]), fromBits[R](x[2]))
	})
}

func directedUnary[A, R scalar](f func(A, arith.Direction) R) meaningRow {
	return define[A](f, func(x [3]uint64, d arith.Direction) R { return f(fromBits[A](x[0]), d) })
}

func directedBinary[T float](f func(T, T, arith.Direction) T) meaningRow {
	return define[T](f, func(x [3]uint64, d arith.Direction) T { return f(fromBits[T](x[0]), fromBits[T](x[1]), d) })
}

func directedTernary[T float](f func(T, T, T, arith.Direction) T) meaningRow {
	return define[T](f, func(x [3]uint64, d arith.Direction) T {
		return f(fromBits[T](x[0]), fromBits[T](x[1]), fromBits[T](x[2]), d)
	})
}

// spelled says that Go has its own way to write what the row's function does.
func (row meaningRow) spelled(form Form, name string) meaningRow {
	row.Form, row.Package, row.Name = form, "", name
	return row
}

func infix[A, B, R scalar](operator string, f func(A, B) R) meaningRow {
	return binary(f).spelled(Infix, operator)
}

func prefix[T scalar](operator string, f func(T) T) meaningRow {
	return unary(f).spelled(Prefix, operator)
}

func cast[A, R integer | float]() meaningRow {
	return unary(func(a A) R { return R(a) }).spelled(Cast, "")
}
