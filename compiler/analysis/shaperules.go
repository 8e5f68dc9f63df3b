package analysis

import (
	"math"
	"math/bits"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// arithmetic returns the shape of arithmetic, from those of its operands.
func (s *Shapes) arithmetic(v *ssa.Value) Shape {
	args := make([]Shape, len(v.Args))
	known := !v.Type.IsFloat()
	for i, arg := range v.Args {
		if args[i] = s.Shape(arg); args[i].Varying {
			return varying
		}
		known = known && args[i].IsConst(arg.Type)
	}
	if known {
		return s.lanewise(v.Type, v.Type.Bits(), func(lane int) uint64 { return evalLane(v, args, lane) })
	}
	shape := varying
	if v.Type.IsInt() {
		shape = s.integer(v, args)
	} else if v.Op.Has(ssa.Compares) && s.comparesAlike(v, args[0], args[1]) {
		shape = Shape{}
	}
	if shape.Varying {
		return uniformIf(!slices.ContainsFunc(args, func(arg Shape) bool { return !arg.IsUniform() }))
	}
	return shape
}

// evalLane applies v's operation to the known bits of one lane of its operands.
func evalLane(v *ssa.Value, args []Shape, lane int) uint64 {
	var operands [3]uint64
	for i, arg := range args {
		operands[i] = arg.Lane(lane)
	}
	return ssa.Eval(v.Op, v.Type, v.Args[0].Type, v.Rounding(), operands[:len(args)]...)
}

func (s *Shapes) integer(v *ssa.Value, args []Shape) Shape {
	a, b := args[0], args[len(args)-1]
	sum := func(shape Shape, lane int) uint64 { return shape.Low + shape.Offset(lane) }
	switch v.Op {
	case ssa.OpAdd:
		return s.lanewise(v.Type, min(a.Known, b.Known), func(i int) uint64 { return sum(a, i) + sum(b, i) })
	case ssa.OpSub:
		return s.lanewise(v.Type, min(a.Known, b.Known), func(i int) uint64 { return sum(a, i) - sum(b, i) })
	case ssa.OpNot:
		return s.lanewise(v.Type, a.Known, func(i int) uint64 { return ^sum(a, i) })
	case ssa.OpTrunc:
		return s.lanewise(v.Type, a.Known, func(i int) uint64 { return sum(a, i) })
	case ssa.OpMul:
		return s.product(v.Type, a, b)
	case ssa.OpShl:
		if b.IsUniform() && b.IsConst(ssa.I32) {
			return s.product(v.Type, a, Shape{Known: v.Type.Bits(), Low: 1 << b.Low & v.Type.Ones()})
		}
	case ssa.OpShrS, ssa.OpShrU:
		return s.shiftRight(v, args)
	case ssa.OpAnd, ssa.OpOr, ssa.OpXor:
		return s.bitwise(v, args)
	case ssa.OpSExt, ssa.OpZExt:
		if s.NeverWraps(v.Args[0], v.Op == ssa.OpSExt) {
			return s.lanewise(v.Type, min(a.Known, 31), func(i int) uint64 { return a.Low + uint64(ssa.I32.Signed(a.Offset(i))) })
		}
	case ssa.OpSelect:
		if a.IsUniform() {
			return args[1].meet(args[2])
		}
	}
	return varying
}

func (s *Shapes) product(t ssa.Type, a, b Shape) Shape {
	if !b.IsUniform() || a.IsUniform() && a.IsConst(t) {
		a, b = b, a
	}
	if !b.IsUniform() || !a.IsUniform() && !b.IsConst(t) {
		return varying
	}
	known := min(a.Known+b.zeros(), b.Known+a.zeros())
	return s.lanewise(t, known, func(i int) uint64 { return (a.Low + a.Offset(i)) * b.Low })
}

// Where lanes agree above their known bits, the bit operations can work on those bits alone.

func (s *Shapes) shiftRight(v *ssa.Value, args []Shape) Shape {
	a, count := args[0], args[1]
	spread, ok := a.Spread(v.Type)
	if !ok || spread >= v.Type.Bits() || !count.IsUniform() || !count.IsConst(ssa.I32) {
		return varying
	}
	known := max(0, a.Known-int(min(count.Low, 64)))
	return s.lanewise(v.Type, known, func(i int) uint64 { return a.Lane(i) >> count.Low })
}

func (s *Shapes) bitwise(v *ssa.Value, args []Shape) Shape {
	a, b := args[0], args[1]
	known := min(a.Known, b.Known)
	if v.Op == ssa.OpAnd && b.IsConst(v.Type) && b.IsUniform() {
		if bits.Len64(b.Low) <= a.Known {
			return s.lanewise(v.Type, v.Type.Bits(), func(i int) uint64 { return a.Lane(i) & b.Low })
		}
		known = max(known, b.zeros())
	}
	spreadA, okA := a.Spread(v.Type)
	spreadB, okB := b.Spread(v.Type)
	if !okA || !okB || max(spreadA, spreadB) > known {
		return varying
	}
	return s.lanewise(v.Type, known, func(i int) uint64 { return evalLane(v, args, i) & lowBits(known) })
}

// comparesAlike reports whether the order of two integers is settled above the bits in which lanes differ,
// or else comes out the same in those bits for every lane, as in tid < 64.
func (s *Shapes) comparesAlike(v *ssa.Value, a, b Shape) bool {
	t := v.Args[0].Type
	spreadA, okA := a.Spread(t)
	spreadB, okB := b.Spread(t)
	spread := max(spreadA, spreadB)
	if !t.IsInt() || !okA || !okB || spread > min(a.Known, b.Known) || spread >= t.Bits() {
		return false
	}
	low := []Shape{a.forget(spread), b.forget(spread)}
	for lane := range s.Lanes {
		if evalLane(v, low, lane) != evalLane(v, low, 0) {
			return false
		}
	}
	return true
}

// NeverWraps reports whether the lanes of v, which is not varying, differ by its offsets
// as whole numbers and not just modulo its width, when it is read as signed or unsigned.
func (s *Shapes) NeverWraps(v *ssa.Value, signed bool) bool {
	shape := s.Shape(v)
	if spread, ok := shape.Spread(v.Type); ok && spread < v.Type.Bits() {
		return true
	}
	const half = math.MaxInt32 / 2 // so that the difference of two lanes fits too
	r := s.Facts.Of(v)
	return r.Within(-half, half) && (signed || r.Min >= 0)
}
