package tensormap

import (
	"fmt"
	"math"

	"github.com/ptxgo/ptxgo/runtime/arith"
)

// Operation is what a store does to each element of the tensor. Generated code holds these numbers.
type Operation uint32

// The operations.
const (
	Copy Operation = iota
	Add
	Min
	Max
	Inc
	Dec
	And
	Or
	Xor
)

func (op Operation) String() string {
	return [...]string{"copy", "add", "min", "max", "inc", "dec", "and", "or", "xor"}[op]
}

// A Combiner returns the new bits of an element. Any above its size do not matter.
type Combiner func(old, operand uint64) uint64

// Combiner returns how a reduction changes an element of type e, or an error if it cannot.
func (e Element) Combiner(op Operation) (Combiner, error) {
	var combine Combiner
	switch {
	case op >= And && e.Size() >= 4:
		combine = map[Operation]Combiner{And: arith.And64, Or: arith.Or64, Xor: arith.Xor64}[op]
	case e.isFloat():
		combine = e.onFloats(op)
	case e.Size() >= 4:
		combine = e.onIntegers(op)
	}
	if combine == nil {
		return nil, fmt.Errorf("its elements are %v, which a reduction cannot %v", e, op)
	}
	return combine, nil
}

func on32(f func(a, b uint32) uint32) Combiner {
	return func(a, b uint64) uint64 { return uint64(f(uint32(a), uint32(b))) }
}

func (e Element) onIntegers(op Operation) Combiner {
	var sign uint64 // flipping it orders signed numbers as unsigned ones
	if e == S32 || e == S64 {
		sign = 1 << (8*e.Size() - 1)
	}
	switch {
	case op == Add:
		return func(a, b uint64) uint64 { return a + b }
	case op == Min:
		return func(a, b uint64) uint64 { return min(a^sign, b^sign) ^ sign }
	case op == Max:
		return func(a, b uint64) uint64 { return max(a^sign, b^sign) ^ sign }
	case op == Inc && e == U32:
		return on32(arith.Inc32)
	case op == Dec && e == U32:
		return on32(arith.Dec32)
	}
	return nil
}

// onSingles holds the operations on 16-bit floats. Single precision has over twice their digits, so to round twice does no harm.
var onSingles = map[Operation]func(a, b float32) float32{
	Add: func(a, b float32) float32 { return a + b }, Min: arith.Min32, Max: arith.Max32,
}

func (e Element) onFloats(op Operation) Combiner {
	switch f := onSingles[op]; {
	case f != nil && e == F16:
		return on32(func(a, b uint32) uint32 { return arith.ToHalf(f(arith.FromHalf(a), arith.FromHalf(b))) })
	case f != nil && e == BF16:
		return on32(func(a, b uint32) uint32 {
			return roundFraction(math.Float32bits(f(math.Float32frombits(a<<16), math.Float32frombits(b<<16))), 16) >> 16
		})
	case op != Add:
		return nil
	case e == F64:
		return arith.AddFloat64
	case e == F32Ftz || e == TF32Ftz:
		return on32(arith.AddFlushed32)
	}
	return on32(arith.AddFloat32)
}

// roundFraction rounds a float32 to the nearest in which so many low bits are clear.
func roundFraction(bits uint32, dropped uint) uint32 {
	if math.IsNaN(float64(math.Float32frombits(bits))) {
		return math.MaxInt32 >> dropped << dropped
	}
	return (bits + bits>>dropped&1 + 1<<(dropped-1) - 1) >> dropped << dropped
}
