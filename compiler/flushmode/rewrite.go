package flushmode

// This file rewrites each operation that flushes for the mode that it is to run in.

import (
	"math"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// losesDigit reports whether v's exact result may round up to the least normal number, only because a subnormal has too few digits.
// A sum that small is exact.
func losesDigit(v *ssa.Value) bool {
	switch v.Op {
	case ssa.OpFDiv:
		return !v.Args[0].IsConst(int64(math.Float32bits(1))) // no reciprocal comes so near
	case ssa.OpFMul, ssa.OpFMA:
		return roundsUpToNormal(v)
	}
	return false
}

// roundsUpToNormal reports whether v's exact result may be subnormal, and yet round to the least normal number with all 24 digits.
// No quotient comes so near. A product must have a digit below those of the subnormals.
func roundsUpToNormal(v *ssa.Value) bool {
	if v.Op != ssa.OpFMul && v.Op != ssa.OpFMA {
		return false
	}
	x, y := unsplat(v.Args[0]), unsplat(v.Args[1])
	switch {
	case isWhole(x), isWhole(y), x.Op == ssa.OpFromHalf && y.Op == ssa.OpFromHalf:
		return false
	case v.Op == ssa.OpFMul:
		return !isAtLeast(y, 1)
	}
	return !isAtLeast(v.Args[2], 0x1p-100) // a product that nearly cancels this has no such digit among its 48
}

func unsplat(v *ssa.Value) *ssa.Value {
	if v.Op == ssa.OpSplat {
		return v.Args[0]
	}
	return v
}

// size returns that of a constant, or else NaN.
func size(v *ssa.Value) float64 {
	if bits, ok := v.Const(); ok {
		return math.Abs(float64(math.Float32frombits(uint32(bits))))
	}
	return math.NaN()
}

func isAtLeast(v *ssa.Value, least float64) bool { return size(v) >= least }

func isWhole(v *ssa.Value) bool {
	return v.Op == ssa.OpSToF || v.Op == ssa.OpUToF || v.Op == ssa.OpFRound || size(v) == math.Trunc(size(v))
}

type rewriter struct {
	*ssa.Builder
	tininess Tininess
	normal   map[*ssa.Value]bool // the operands that are never subnormal, found before any has been rewritten

	flushes, doubles map[*ssa.Value]*ssa.Value // of operands, in the current block
}

func newRewriter(f *ssa.Func, tininess Tininess) *rewriter {
	r := &rewriter{Builder: ssa.NewBuilder(f), tininess: tininess, normal: map[*ssa.Value]bool{}}
	for v := range f.Values {
		if v.Flushes() {
			for _, arg := range v.Args {
				r.normal[arg] = arg.NeverSubnormal()
			}
		}
	}
	return r
}

// A change is a switch of mode, before the value at an index in a block.
type change struct {
	index int
	to    Mode
}

// rewrite gives b's values their modes, and returns where it must switch, to start in one mode and end in another.
func (r *rewriter) rewrite(b *ssa.Block, first Mode, modes []Mode, last Mode) (changes []change) {
	values, mode := b.Values, first
	enter := func(next Mode) {
		if next != mode {
			changes, mode = append(changes, change{len(b.Values), next}), next
		}
	}
	r.Block, b.Values = b, make([]*ssa.Value, 0, len(values))
	r.flushes, r.doubles = map[*ssa.Value]*ssa.Value{}, map[*ssa.Value]*ssa.Value{}
	for i, v := range values {
		enter(modes[i])
		switch r.Pos = v.Pos; {
		case !v.Flushes():
			b.Append(v)
		case mode == Flush:
			v.ReplaceWith(r.byMode(v))
		default:
			v.ReplaceWith(r.byArithmetic(v))
		}
	}
	enter(last)
	return changes
}

// byMode builds v for the flush mode.
func (r *rewriter) byMode(v *ssa.Value) *ssa.Value {
	if v.Op == ssa.OpFlush {
		return r.Op(ssa.OpFAdd, v.Args[0], r.Func.Const(v.Type, v.Type.SignBit()))
	}
	result := r.Op(v.Op, v.Args...)
	if r.tininess == AfterRounding || !roundsUpToNormal(v) {
		return result
	}
	twice := r.twice(v.Op, v.Args)
	atLimit := r.Op(ssa.OpFEq, r.Op(ssa.OpFAbs, twice), r.Float(v.Type, 2*ssa.LeastNormal))
	return r.Op(ssa.OpSelect, atLimit, r.Op(ssa.OpFMul, twice, r.Float(v.Type, 0.5)), result)
}

// byArithmetic builds v for the mode that keeps subnormals.
func (r *rewriter) byArithmetic(v *ssa.Value) *ssa.Value {
	if v.Op != ssa.OpFlush {
		r.Remark(ssa.Emulated)
	}
	operands := make([]*ssa.Value, len(v.Args))
	for i, arg := range v.Args {
		operands[i] = r.flushed(arg)
	}
	if v.Op == ssa.OpFlush {
		return operands[0]
	}
	result := r.Op(v.Op, operands...)
	if losesDigit(v) {
		return r.zeroIfBelow(result, r.twice(v.Op, operands), 2*ssa.LeastNormal)
	}
	return r.zeroIfBelow(result, result, ssa.LeastNormal)
}

// twice returns twice the exact product or quotient, rounded. That has all its digits wherever the result is near the least normal number.
func (r *rewriter) twice(op ssa.Op, operands []*ssa.Value) *ssa.Value {
	doubled := []*ssa.Value{r.doubled(operands[0]), operands[1]}
	if op == ssa.OpFMA {
		doubled = append(doubled, r.doubled(operands[2]))
	}
	return r.Op(op, doubled...)
}

func (r *rewriter) doubled(x *ssa.Value) *ssa.Value {
	if r.doubles[x] == nil {
		r.doubles[x] = r.Op(ssa.OpFAdd, x, x)
	}
	return r.doubles[x]
}

func (r *rewriter) flushed(x *ssa.Value) *ssa.Value {
	if r.normal[x] {
		return x
	}
	if r.flushes[x] == nil {
		r.flushes[x] = r.zeroIfBelow(x, x, ssa.LeastNormal)
	}
	return r.flushes[x]
}

// zeroIfBelow returns x, or a zero of its sign if the size of judge is below a small power of two.
func (r *rewriter) zeroIfBelow(x, judge *ssa.Value, limit float32) *ssa.Value {
	const exponent = 0xff << 23
	words := ssa.I32.Vector(x.Type.Lanes())
	field := func(x *ssa.Value, mask int64) *ssa.Value {
		return r.OpImm(ssa.OpAnd, r.Convert(ssa.OpBitcast, words, x), mask)
	}
	tiny := r.OpImm(ssa.OpEq, field(judge, exponent&-int64(math.Float32bits(limit))), 0)
	return r.Op(ssa.OpSelect, tiny, r.Convert(ssa.OpBitcast, x.Type, field(x, math.MinInt32)), x)
}
