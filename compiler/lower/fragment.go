package lower

// This file holds what mma, wmma and wgmma share: how a warp's registers hold a matrix, and how to multiply two.

import (
	"fmt"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// productShape is the size of a product: A is m by k, B is k by n, and C and D are m by n.
type productShape struct{ m, n, k int }

func (in *instr) shape() (s productShape) {
	for _, modifier := range in.node.Modifiers {
		if n, _ := fmt.Sscanf(modifier.Text, "m%dn%dk%d", &s.m, &s.n, &s.k); n == 3 {
			break
		}
	}
	return s
}

// layout says where the elements of a matrix are. The matrix is cut into tiles of 8 lines, which are its rows
// or its columns. Lanes 4g to 4g+3 share line g of each tile, and each holds a run of neighbouring elements.
type layout struct {
	element       *scalarType
	lines, length int  // of the whole matrix
	run           int  // elements
	stack         int  // registers go through this many tiles across the lines before they move along them
	byColumns     bool // the lines are columns
}

// layouts returns those of A, B and C for the given types.
func (s productShape) layouts(typeA, typeB, typeC *scalarType) (a, b, c layout) {
	if s == (productShape{8, 32, 16}) { // wmma computes its transpose
		b, a, c = productShape{s.n, s.m, s.k}.layouts(typeB, typeA, typeC)
		a.byColumns, b.byColumns, c.byColumns = false, true, true
		return a, b, c
	}
	run, stack := max(32/typeA.bits, 1), min(s.m/ssa.TileRows, 2)
	return layout{typeA, s.m, s.k, run, stack, false}, layout{typeB, s.n, s.k, run, 1, true}, layout{typeC, s.m, s.n, 2, stack, false}
}

// tiles returns how many tiles there are across the lines, and along them.
func (l layout) tiles() (across, along int) {
	return l.lines / ssa.TileRows, l.length / (ssa.QuadLanes * l.run)
}

// perRegister returns how many elements a register holds.
func (l layout) perRegister() int { return max(32/l.element.bits, 1) }

func (l layout) perTile() int { return l.run / l.perRegister() }

func (l layout) registers() int { return l.lines * l.length / ssa.WarpSize / l.perRegister() }

func (l layout) registerType() operandType {
	return exactly(either(l.element.bits < 32 || l.element == tf32, b32, l.element))
}

// tile returns those of a lane's registers that hold the tile x across the lines and y along them.
func (l layout) tile(registers []value, x, y int) []value {
	_, along := l.tiles()
	return registers[((x/l.stack*along+y)*l.stack+x%l.stack)*l.perTile():][:l.perTile()]
}

// eachTile visits the tiles in row-major order, taking lines for rows.
func (l layout) eachTile(visit func(x, y int)) {
	across, along := l.tiles()
	for i := range across * along {
		visit(i/along, i%along)
	}
}

// fragment is the registers in which a lane holds its part of a matrix.
type fragment struct {
	layout
	values []value
}

func newFragment(l layout) fragment { return fragment{l, make([]value, l.registers())} }

func (in *instr) readFragment(operand int, l layout) fragment {
	return fragment{l, in.readAll(in.node.Operands[operand], l.registerType(), l.registers())}
}

func (in *instr) writeFragment(f fragment) {
	in.writeAll(in.node.Operands[0], f.registerType(), f.values)
}

// inOrder returns f's registers with its tiles in row-major order.
func (f fragment) inOrder() (registers []value) {
	f.eachTile(func(x, y int) { registers = append(registers, f.tile(f.values, x, y)...) })
	return registers
}

// fragmentOf is the inverse of inOrder.
func fragmentOf(l layout, registers []value) fragment {
	f := newFragment(l)
	l.eachTile(func(x, y int) { registers = registers[copy(l.tile(f.values, x, y), registers):] })
	return f
}

// numbers unpacks registers of elements of type t to F32, F64 or I32.
func numbers(registers []value, t *scalarType) (all []value) {
	for _, register := range registers {
		switch {
		case t == tf32:
			all = append(all, register.mask(-1<<(singleFraction-formatOf(t).fraction)).bitcast(ssa.F32))
		case t.bits >= 32:
			all = append(all, register)
		default:
			for i := range 32 / t.bits {
				all = append(all, decode(register.part(t, i), t))
			}
		}
	}
	return all
}

// packSums is the inverse of numbers, for the types that sums have.
func packSums(sums []value, t *scalarType) (registers []value) {
	if t != f16 {
		return sums
	}
	for pair := range slices.Chunk(sums, 2) {
		registers = append(registers, pack(t.bits, encode(pair[0], t, ssa.Nearest), encode(pair[1], t, ssa.Nearest)))
	}
	return registers
}

// multiply returns a·b + c, with elements of type result.
func (in *instr) multiply(a, b, c fragment, result *scalarType) fragment {
	if c.byColumns {
		a, b = b, a
	}
	sums := numbers(c.inOrder(), c.element)
	switch {
	case a.element.bits == 1:
		op := either(in.has("xor"), ssa.OpXor, ssa.OpAnd)
		in.addByLane(sums, a, b, func(x, y, sum value) value { return sum.add(x.op(op, y).op(ssa.OpPopCount)) })
	case in.rounding() != ssa.Nearest:
		in.addByLane(sums, a, b, func(x, y, sum value) value { return x.rounded(ssa.OpFMA, in.rounding(), y, sum) })
	default:
		sums = in.product(a, b, sums)
	}
	if in.has("satfinite") && result != s32 {
		for i, sum := range sums {
			sums[i] = finite(sum, formatOf(result).greatest)
		}
	}
	c.element = result
	return fragmentOf(c.layout, packSums(sums, result))
}

// finite limits the size of x, and makes 0 of NaN.
func finite(x value, greatest float64) value {
	return x.isNaN().choose(x.float(0), x.op(ssa.OpFMin, x.float(greatest)).op(ssa.OpFMax, x.float(-greatest)))
}

var factorFormats = map[*scalarType]ssa.Factors{
	f16: ssa.HalfPairs, bf16: ssa.BrainPairs, tf32: ssa.Singles, f64: ssa.Doubles,
	e4m3: ssa.Singles, e5m2: ssa.Singles, e3m2: ssa.Singles, e2m3: ssa.Singles, paddedE2M1: ssa.Singles,
}

// product emits an OpProduct. Unpacking a register to several tiles reorders the terms of a sum, which PTX allows.
func (in *instr) product(a, b fragment, sums []value) []value {
	p := ssa.Product{Factors: factorFormats[a.element], Rows: a.lines / ssa.TileRows, Columns: b.lines / ssa.TileRows}
	if a.element.isInteger() {
		p.Factors, p.Saturates = ssa.BytesOf(ssa.Signs{a.element.isSigned(), b.element.isSigned()}), in.has("satfinite")
	}
	factors := func(f fragment) []*ssa.Value {
		switch {
		case p.Factors.AreBytes():
			return unwrap(asBytes(f.inOrder(), f.element))
		case p.Factors.ArePairs():
			return unwrap(f.inOrder())
		}
		return unwrap(numbers(f.inOrder(), f.element))
	}
	tilesOfA := factors(a)
	p.Depth = len(tilesOfA) / p.Rows
	return in.wrapAll(in.build.Product(p, tilesOfA, factors(b), unwrap(sums)))
}

// asBytes returns registers of 8-bit or 4-bit integers as words of four bytes each.
func asBytes(registers []value, t *scalarType) (words []value) {
	if t.bits == 8 {
		return registers
	}
	for _, register := range registers {
		for _, nibbles := range []value{register.mask(0x0f0f0f0f), register.shr(4).mask(0x0f0f0f0f)} {
			if t.isSigned() { // 8 times this is the high half of a byte
				nibbles = nibbles.or(nibbles.mask(0x08080808).mul(nibbles.int(0xf0 / 8)))
			}
			words = append(words, nibbles)
		}
	}
	return words
}

// addByLane does a product whose terms an OpProduct lacks. Each lane fetches the registers that its sums need.
func (in *instr) addByLane(sums []value, a, b fragment, add func(x, y, sum value) value) {
	_, depth := a.tiles()
	terms := depth * ssa.QuadLanes
	var columns [][]value // for each tile of B, the lane's even column and then its odd one
	for tiles := range slices.Chunk(b.inOrder(), depth) {
		columns = slices.AppendSeq(columns, slices.Chunk(in.fetch(tiles, 2*terms, func(i, lane int) (int, int) {
			return i % terms / ssa.QuadLanes, (lane%ssa.QuadLanes*2+i/terms)*ssa.QuadLanes + i%ssa.QuadLanes
		}), terms))
	}
	for tiles := range slices.Chunk(a.inOrder(), depth) {
		row := in.fetch(tiles, terms, func(i, lane int) (int, int) { return i / ssa.QuadLanes, lane&-ssa.QuadLanes + i%ssa.QuadLanes })
		for i, column := range columns {
			for k := range terms {
				sums[i] = add(row[k], column[k], sums[i])
			}
		}
		sums = sums[len(columns):]
	}
}

// fetch returns count numbers, each of which a lane takes from one of the sources in another lane.
func (b *body) fetch(sources []value, count int, from func(i, lane int) (source, sourceLane int)) (fetched []value) {
	t := sources[0].Type
	size := t.Size() / ssa.I32.Size()
	how := ssa.NewRegrouping(count*size, func(to ssa.Spot) ssa.Spot {
		source, lane := from(to.Word/size, to.Lane)
		return ssa.Spot{Word: source*size + to.Word%size, Lane: lane, Half: to.Half}
	})
	for words := range slices.Chunk(b.build.Regroup(how, b.build.Words(unwrap(sources)...)...), size) {
		fetched = append(fetched, b.wrap(b.build.FromWords(t, words...)))
	}
	return fetched
}

// align waits for the warp, unless nothing has been done to memory that conflicts since it last was together.
func (b *body) align(conflicts ssa.Trait) {
	for _, v := range slices.Backward(b.build.Block.Values) {
		if v.Op == ssa.OpBarrier || v.IsAligned() {
			return
		}
		if v.Has(conflicts) {
			break
		}
	}
	b.emit(ssa.OpWarpSync, ssa.Void, ssa.AlignedSync, b.word(-1))
}
