package analysis

import (
	"math"
	"math/bits"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Range bounds an integer, read as signed. Both ends are included.
type Range struct{ Min, Max int64 }

// Within reports whether r lies between low and high.
func (r Range) Within(low, high int64) bool { return r.Min >= low && r.Max <= high }

// IsSmall reports whether sums and products of r and another small range fit in 64 bits.
func (r Range) IsSmall() bool { return r.Within(math.MinInt32, math.MaxInt32) }

// Ranges holds a range and an alignment for each integer of a function. They follow from operands
// alone and not from branches, so they also hold for lanes that are switched off.
type Ranges struct {
	ranges  []Range // by value ID
	zeros   []int
	special func(ssa.Special) Range
}

// FindRanges returns the ranges of f, whose blocks are in reverse postorder.
func FindRanges(f *ssa.Func) *Ranges { return findRanges(f, specialRange) }

func findRanges(f *ssa.Func, special func(ssa.Special) Range) *Ranges {
	r := &Ranges{special: special, ranges: make([]Range, f.ValueCount()), zeros: make([]int, f.ValueCount())}
	for v := range f.Values {
		r.ranges[v.ID], r.zeros[v.ID] = everything(v.Type), v.Type.Bits()
	}
	for v := range f.Values {
		if !v.Type.IsInt() {
			continue
		}
		if found, all := r.compute(v), everything(v.Type); found.Within(all.Min, all.Max) {
			r.ranges[v.ID] = found
		}
	}
	settle(f.Blocks, r.updateZeros, func(*ssa.Block) bool { return false })
	return r
}

// Of returns the range of v.
func (r *Ranges) Of(v *ssa.Value) Range {
	if c, ok := v.Const(); ok {
		return Range{v.Type.Signed(c), v.Type.Signed(c)}
	}
	if v.Block == nil || v.ID >= len(r.ranges) {
		return everything(v.Type)
	}
	return r.ranges[v.ID]
}

// Aligned reports whether v plus offset is known to be a multiple of align, a power of two.
func (r *Ranges) Aligned(v *ssa.Value, offset int64, align int) bool {
	if c, ok := v.Const(); ok {
		return (int64(c)+offset)&int64(align-1) == 0
	}
	return r.lowZeros(v) >= bits.TrailingZeros(uint(align)) && offset&int64(align-1) == 0
}

func everything(t ssa.Type) Range {
	top := int64(t.Ones() >> 1)
	return Range{-top - 1, top}
}

// compute returns a range for v that is right unless it leaves v's type.
func (r *Ranges) compute(v *ssa.Value) Range {
	switch v.Op {
	case ssa.OpSpecial:
		return r.special(ssa.Special(v.Int))
	case ssa.OpLoad:
		return elemRange(v.Access().Elem)
	case ssa.OpExtract:
		if access := v.Args[0].Access(); access != nil {
			return elemRange(access.Elem)
		}
	case ssa.OpPhi:
		return r.hull(v.Args)
	case ssa.OpSelect:
		return r.hull(v.Args[1:])
	case ssa.OpSExt, ssa.OpTrunc:
		return r.Of(v.Args[0])
	case ssa.OpZExt:
		if a := r.Of(v.Args[0]); a.Min >= 0 {
			return a
		}
		return Range{0, math.MaxUint32}
	case ssa.OpPopCount, ssa.OpLeadingZeros:
		return Range{0, int64(v.Type.Bits())}
	}
	if v.Op.Has(ssa.Arithmetic) && len(v.Args) == 2 {
		return binaryRange(v.Op, v.Type, r.Of(v.Args[0]), r.Of(v.Args[1]))
	}
	return everything(v.Type)
}

func (r *Ranges) hull(values []*ssa.Value) Range {
	hull := r.Of(values[0])
	for _, v := range values[1:] {
		hull = Range{min(hull.Min, r.Of(v).Min), max(hull.Max, r.Of(v).Max)}
	}
	return hull
}

func binaryRange(op ssa.Op, t ssa.Type, a, b Range) Range {
	small, natural := a.IsSmall() && b.IsSmall(), a.Min >= 0 && b.Min >= 0
	byConst := b.Min == b.Max && b.Within(0, 31)
	switch {
	case op == ssa.OpAdd && small:
		return Range{a.Min + b.Min, a.Max + b.Max}
	case op == ssa.OpSub && small:
		return Range{a.Min - b.Max, a.Max - b.Min}
	case op == ssa.OpMul && small:
		w, x, y, z := a.Min*b.Min, a.Min*b.Max, a.Max*b.Min, a.Max*b.Max
		return Range{min(w, x, y, z), max(w, x, y, z)}
	case op == ssa.OpShl && small && byConst:
		return Range{a.Min << b.Min, a.Max << b.Min}
	case op == ssa.OpShrS && byConst, op == ssa.OpShrU && byConst && natural:
		return Range{a.Min >> b.Min, a.Max >> b.Min}
	case op == ssa.OpShrU && byConst && b.Min > 0:
		return Range{0, int64(t.Ones() >> b.Min)}
	case (op == ssa.OpAnd || op == ssa.OpMinU) && (a.Min >= 0 || b.Min >= 0):
		return Range{0, int64(min(unsignedMax(a), unsignedMax(b)))}
	case op == ssa.OpOr && natural:
		return Range{max(a.Min, b.Min), 1<<bits.Len64(uint64(a.Max|b.Max)) - 1}
	case op == ssa.OpXor && natural:
		return Range{0, 1<<bits.Len64(uint64(a.Max|b.Max)) - 1}
	case op == ssa.OpMinS:
		return Range{min(a.Min, b.Min), min(a.Max, b.Max)}
	case op == ssa.OpMaxS:
		return Range{max(a.Min, b.Min), max(a.Max, b.Max)}
	}
	return everything(t)
}

func unsignedMax(r Range) uint64 {
	if r.Min < 0 {
		return math.MaxUint64
	}
	return uint64(r.Max)
}

func specialRange(s ssa.Special) Range {
	if s == ssa.ThreadIndex { // the spare lanes of the last row count on
		return Range{0, ssa.MaxBlockThreads + ssa.WarpSize}
	}
	if least, greatest, ok := s.Bounds(); ok {
		return Range{least, greatest}
	}
	return everything(s.Type())
}

func elemRange(e ssa.Elem) Range {
	if e.Size() >= 4 {
		return everything(e.Type())
	}
	count := int64(1) << (8 * e.Size())
	if e.IsSigned() {
		return Range{-count / 2, count/2 - 1}
	}
	return Range{0, count - 1}
}

// lowZeros returns how many low bits of v are known to be zero.
func (r *Ranges) lowZeros(v *ssa.Value) int {
	if c, ok := v.Const(); ok {
		return min(bits.TrailingZeros64(c), v.Type.Bits())
	}
	if v.Block == nil || v.ID >= len(r.zeros) {
		return 0
	}
	return r.zeros[v.ID]
}

func (r *Ranges) updateZeros(v *ssa.Value) (changed bool) {
	before := r.zeros[v.ID]
	r.zeros[v.ID] = min(before, r.computeZeros(v))
	return r.zeros[v.ID] != before
}

func (r *Ranges) computeZeros(v *ssa.Value) int {
	switch v.Op {
	case ssa.OpPhi, ssa.OpAdd, ssa.OpSub, ssa.OpOr, ssa.OpXor, ssa.OpSExt, ssa.OpZExt, ssa.OpTrunc:
		return r.fewestZeros(v.Args)
	case ssa.OpSelect:
		return r.fewestZeros(v.Args[1:])
	case ssa.OpAnd:
		return max(r.lowZeros(v.Args[0]), r.lowZeros(v.Args[1]))
	case ssa.OpMul:
		return r.lowZeros(v.Args[0]) + r.lowZeros(v.Args[1])
	case ssa.OpShl:
		return r.lowZeros(v.Args[0]) + int(min(max(r.Of(v.Args[1]).Min, 0), 64))
	}
	return 0
}

func (r *Ranges) fewestZeros(values []*ssa.Value) int {
	fewest := 64
	for _, v := range values {
		fewest = min(fewest, r.lowZeros(v))
	}
	return fewest
}
