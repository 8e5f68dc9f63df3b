package lower

import (
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

func init() {
	const mma, operands = "mma.sync.aligned", "d, a, b, c"
	define("Tensor cores", byBranch, []row{
		{mma + ".m8n8k4.row|col.row|col.f16.f16.f16.f16", operands, multiplyInQuadPairs},
		{mma + ".m8n8k4.row|col.row|col.f32.f16.f16.f16|f32", operands, multiplyInQuadPairs},
		{mma + ".m16n8k8|m16n8k16.row.col.f16|f32.f16.f16.f16|f32", operands, multiplyInWarp},
		{mma + ".m16n8k8|m16n8k16.row.col.f32.bf16.bf16.f32", operands, multiplyInWarp},
		{mma + ".m16n8k4|m16n8k8.row.col.f32.tf32.tf32.f32", operands, multiplyInWarp},
		{mma + ".m16n8k16|m16n8k32.row.col.f16|f32.e4m3|e5m2.e4m3|e5m2.f16|f32", operands, multiplyInWarp},
		{mma + ".m16n8k32.row.col.kind::f8f6f4.f16|f32.$byte.$byte.f16|f32", operands, multiplyInWarp},
		{mma + ".m8n8k4|m16n8k4|m16n8k8|m16n8k16.row.col{.$rnd}.f64.f64.f64.f64", operands, multiplyInWarp},
		{mma + ".m8n8k16|m16n8k16|m16n8k32.row.col{.satfinite}.s32.u8|s8.u8|s8.s32", operands, multiplyInWarp},
		{mma + ".m8n8k32|m16n8k32|m16n8k64.row.col{.satfinite}.s32.u4|s4.u4|s4.s32", operands, multiplyInWarp},
		{mma + ".m8n8k128|m16n8k128|m16n8k256.row.col.s32.b1.b1.s32.and|xor.popc", operands, multiplyInWarp},
	})
}

func multiplyInWarp(in *instr) {
	a, b, c := in.warpLayouts()
	in.writeFragment(in.multiply(in.readFragment(1, a), in.readFragment(2, b), in.readFragment(3, c), in.typ))
}

// warpLayouts returns the layouts for an mma, whose types are those of D, A, B and C.
func (in *instr) warpLayouts() (a, b, c layout) {
	if orders := in.orders(); orders[0] != "row" {
		panic(in.invalid("needs .row.col, in that order"))
	}
	padded := func(t *scalarType) *scalarType { return either(t == e2m1, paddedE2M1, t) }
	return in.shape().layouts(padded(in.types[1]), padded(in.types[2]), in.types[3])
}

// orders returns the instruction's .row and .col modifiers.
func (in *instr) orders() (orders []string) {
	for _, m := range in.node.Modifiers {
		if m.Text == "row" || m.Text == "col" {
			orders = append(orders, m.Text)
		}
	}
	return orders
}

// The shape m8n8k4 on f16 is four separate products. Lanes 4p to 4p+3, and those 16 higher, do product p.

// quadLayout gives the line and the place along it of element i of the lane that is number t of eight.
// The lines of B are its columns.
type quadLayout func(t, i int) (line, along int)

func wholeLines(t, i int) (line, along int)  { return t, i }
func acrossLines(t, i int) (line, along int) { return t&4 + i, t & 3 }
func singleSums(t, i int) (line, along int)  { return t&5 + i&2, i&5 + t&2 }

func multiplyInQuadPairs(in *instr) {
	const sumCount, depth = 8, 4
	typeC, orders := in.types[3], in.orders()
	sumsOf := func(t *scalarType) quadLayout { return either(t == f16, wholeLines, singleSums) }
	d := sumsOf(in.typ)
	read := func(operand int, t *scalarType, count int) []value {
		return numbers(in.readFragment(operand, layout{element: t, lines: ssa.WarpSize, length: count}).values, t)
	}
	a := in.fetchInQuadPair(read(1, f16, depth), either(orders[0] == "row", wholeLines, acrossLines), sumCount*depth, func(t, i int) (int, int) {
		row, _ := d(t, i/depth)
		return row, i % depth
	})
	b := in.fetchInQuadPair(read(2, f16, depth), either(orders[1] == "col", wholeLines, acrossLines), sumCount*depth, func(t, i int) (int, int) {
		_, column := d(t, i/depth)
		return column, i % depth
	})
	sums := read(3, typeC, sumCount)
	if typeC != in.typ {
		sums = in.fetchInQuadPair(sums, sumsOf(typeC), sumCount, d)
	}
	for i := range a {
		sums[i/depth] = a[i].op(ssa.OpFMA, b[i], sums[i/depth])
	}
	in.writeFragment(fragment{layout{element: in.typ}, packSums(sums, in.typ)})
}

// fetchInQuadPair returns count elements of each lane, laid out as wanted, from those that are laid out as held.
func (b *body) fetchInQuadPair(elements []value, held quadLayout, count int, wanted quadLayout) []value {
	const members = 2 * ssa.QuadLanes
	type holder struct{ t, i int }
	holders := map[[2]int]holder{}
	for n := range members * len(elements) {
		line, along := held(n%members, n/members)
		holders[[2]int{line, along}] = holder{n % members, n / members}
	}
	return b.fetch(elements, count, func(i, lane int) (source, sourceLane int) {
		line, along := wanted(lane&3+lane&16/4, i)
		from := holders[[2]int{line, along}]
		return from.i, from.t&3 + lane&12 + from.t&4*4
	})
}
