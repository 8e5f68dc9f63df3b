package lower

import (
	"math"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// A sparse A keeps two of every four units of a row, which make a chunk. A unit is 16 bits if the elements have that
// many or more, and else 8. Each nibble of the metadata gives the places of one chunk's units.
// The product spreads A out, and is then a dense one.
func init() {
	const mma, operands = "mma.sp|sp::ordered_metadata.sync.aligned", "d, a, b, c, metadata:b32, selector"
	define("Tensor cores", byBranch, []row{
		{mma + ".m16n8k16|m16n8k32.row.col.f16|f32.f16.f16.f16|f32", operands, multiplySparse},
		{mma + ".m16n8k16|m16n8k32.row.col.f32.bf16.bf16.f32", operands, multiplySparse},
		{mma + ".m16n8k8|m16n8k16.row.col.f32.tf32.tf32.f32", operands, multiplySparse},
		{mma + ".m16n8k64.row.col.f16|f32.e4m3|e5m2.e4m3|e5m2.f16|f32", operands, multiplySparse},
		{mma + ".m16n8k64.row.col.kind::f8f6f4.f16|f32.$byte.$byte.f16|f32", operands, multiplySparse},
		{mma + ".m16n8k32|m16n8k64.row.col{.satfinite}.s32.u8|s8.u8|s8.s32", operands, multiplySparse},
		{mma + ".m16n8k64|m16n8k128.row.col{.satfinite}.s32.u4|s4.u4|s4.s32", operands, multiplySparse},
	})
}

func multiplySparse(in *instr) {
	a, b, c := in.warpLayouts()
	kept := in.readFragment(1, a.halved())
	in.writeFragment(in.sparseProduct(kept, in.sparsity(4, a), in.readFragment(2, b), in.readFragment(3, c)))
}

// halved returns the layout of what a sparse matrix keeps.
func (l layout) halved() layout {
	l.length /= 2
	return l
}

// sparsity says where the kept elements of a matrix belong.
type sparsity struct {
	dense    layout
	metadata []value // those of the lanes of the quad that the selector chooses
}

// sparsity reads the metadata in operand i, and the selector that follows it.
func (in *instr) sparsity(i int, dense layout) sparsity {
	const chunksPerLane = 8
	s := sparsity{dense: dense}
	holders := 2 * dense.length * dense.element.bits / (4 * s.unit()) / chunksPerLane // a quad has two rows
	selector := in.literal(i + 1)
	if selector >= uint64(ssa.QuadLanes/holders) {
		panic(invalid(in.node.Operands[i+1].Start(), "%v needs a selector from 0 to %d", in, ssa.QuadLanes/holders-1))
	}
	quad := in.fetch([]value{in.source(i)}, ssa.QuadLanes, func(i, lane int) (int, int) { return 0, lane&-ssa.QuadLanes + i })
	s.metadata = quad[int(selector)*holders:][:holders]
	return s
}

func (s sparsity) unit() int { return either(s.dense.element.bits >= 16, 16, 8) }

// spread returns the dense matrix of which kept is a part.
func (b *body) spread(kept fragment, s sparsity) fragment {
	_, along := s.dense.tiles()
	// The lanes 2n and 2n+1 of a dense tile are filled from one register.
	registers := b.fetch(kept.inOrder(), s.dense.registers(), func(tile, lane int) (int, int) {
		return tile / 2, lane&-ssa.QuadLanes + tile%2*2 + lane%ssa.QuadLanes/2
	})
	lane := b.special(ssa.LaneID)
	odd := lane.mask(1)
	for i, register := range registers {
		x, y := i/along, i%along
		if s.unit() == 16 { // The register is a chunk, of which this lane takes half.
			places := nibble(s.metadata[y/2], lane.field(1, 1, false).plus(int64(4*x+y%2*2)))
			registers[i] = placeUnits(register, 16, places, odd)
		} else { // Half of the register is this lane's chunk.
			places := nibble(s.metadata[y/2*2+x], lane.mask(3).plus(int64(y%2*4)))
			registers[i] = placeUnits(register.op(ssa.OpShrU, odd.shl(4)), 8, places, b.word(0))
		}
	}
	return fragmentOf(s.dense, registers)
}

func nibble(x, index value) value { return x.op(ssa.OpShrU, index.shl(2)) }

// placeUnits returns one word of the chunk that has the two low units of x at the given places.
func placeUnits(x value, unit int, places, word value) (placed value) {
	for i := range 2 {
		bit := places.field(2*i, 2, false).mul(x.int(int64(unit)))
		moved := x.field(i*unit, unit, false).op(ssa.OpShl, bit.mask(31))
		placed = orIfAny(placed, bit.shr(5).eq(word).choose(moved, x.int(0)))
	}
	return placed
}

// sparseProduct returns a·b + c. The zeros that fill A out are no terms of it, which matters if B is not finite.
func (in *instr) sparseProduct(kept fragment, s sparsity, b, c fragment) fragment {
	a := in.spread(kept, s)
	if !formatOf(b.element).hasNaN || b.element.isInteger() {
		return in.multiply(a, b, c, in.typ)
	}
	unbounded := in.truth(false)
	for _, x := range numbers(b.values, b.element) {
		unbounded = unbounded.or(isFinite(x).not())
	}
	sums, rare := numbers(c.inOrder(), c.element), in.ballot(in.word(-1), unbounded).nonzero()
	var results []temporary
	for _, sum := range sums {
		results = append(results, newTemporary(sum))
	}
	set := func(sums []value) {
		for i, sum := range sums {
			results[i].set(sum)
		}
	}
	in.when(rare.not(), func() { set(in.product(a, b, sums)) })
	in.when(rare, func() {
		in.build.Block.Cold = true
		set(in.unboundedProduct(a, in.spread(kept.mapped(func(x value) value { return x.float(1) }), s), b, sums))
	})
	for i, result := range results {
		sums[i] = result.get()
	}
	c.element = in.typ
	return fragmentOf(c.layout, packSums(sums, in.typ))
}

// unboundedProduct takes only the terms for which present is 1. It counts those that are not finite, and adds up
// the signs of those that are infinite: a sum is infinite if the two agree, and NaN if they do not.
func (in *instr) unboundedProduct(a, present, b fragment, sums []value) []value {
	zeros := make([]value, len(sums))
	for i := range zeros {
		zeros[i] = sums[i].float(0)
	}
	counts := in.product(present, b.mapped(func(x value) value { return isFinite(x).choose(x.float(0), x.float(1)) }), zeros)
	signs := in.product(a.mapped(signum), b.mapped(func(x value) value { return isFinite(x).choose(x.float(0), signum(x)) }), zeros)
	sums = in.product(a, b.mapped(func(x value) value { return isFinite(x).choose(x, signum(x)) }), sums)
	for i, sum := range sums {
		term := signs[i].abs().eq(counts[i]).choose(signs[i], zeros[i]).mul(sum.float(math.Inf(1)))
		sums[i] = counts[i].eq(zeros[i]).choose(sum, sum.add(term))
	}
	return sums
}

func isFinite(x value) value { return x.abs().less(x.float(math.Inf(1))) }

// signum returns 1 or -1, and 0 for zero and NaN.
func signum(x value) value {
	zero := x.float(0)
	return zero.less(x).choose(x.float(1), x.less(zero).choose(x.float(-1), zero))
}

// mapped returns the fragment that has change(x) for each floating-point element x of f.
func (f fragment) mapped(change func(value) value) fragment {
	result := fragment{layout: f.layout}
	for _, register := range f.values {
		elements := numbers([]value{register}, f.element)
		for i, x := range elements {
			elements[i] = encode(change(x), f.element, ssa.Nearest)
		}
		result.values = append(result.values, pack(f.element.bits, elements...))
	}
	return result
}
