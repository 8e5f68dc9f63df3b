package randkernel

import (
	"fmt"
	"math/bits"
)

type space string

const (
	generic  space = ""
	global   space = ".global"
	shared   space = ".shared"
	local    space = ".local"
	param    space = ".param"
	constant space = ".const"
)

// pointer is a register that holds an address, with a constant to add to it.
type pointer struct {
	space    space
	base     string
	narrow   bool // the register has 32 bits, even in a 64-bit module
	readOnly bool // loads may say that nothing writes there
	offset   int
}

func (p pointer) plus(n int) pointer {
	p.offset += n
	return p
}

func (p pointer) String() string { return fmt.Sprintf("[%s+%d]", p.base, p.offset) }

// bitsOf returns the width of p's register.
func (g *generator) bitsOf(p pointer) int {
	if p.narrow {
		return 32
	}
	return g.addressBits()
}

// computeAddress is compute for an opcode that lacks only the module's address size.
func (g *generator) computeAddress(opcode string, operands ...any) string {
	return g.compute(integers[g.addressBits()], fmt.Sprint(opcode, g.addressBits()), operands...)
}

// variable returns the address of a variable, in a register of either width.
func (g *generator) variable(in space, name string) pointer {
	if in == shared && !g.oneIn(3) {
		return pointer{space: in, base: g.compute(b32, "mov.u32", name), narrow: true}
	}
	return pointer{space: in, base: g.computeAddress("mov.u", name)}
}

// element returns p plus an index, which is not negative, times size, computed in one of the ways that compilers do it.
func (g *generator) element(p pointer, index string, size int) pointer {
	if g.bitsOf(p) == 32 {
		p.base = g.compute(b32, "mad.lo.s32", index, size, p.base)
		return p
	}
	var bytes string
	switch from := g.word(".s32 .u32"); g.IntN(5) {
	case 2: // a mask that changes nothing here
		bytes = g.compute(b64, "and.b64", g.compute(b64, "mul.wide.u32", index, size), (1<<31-1)&-(size&-size))
	case 0:
		bytes = g.compute(b64, "mul.lo.s64", g.compute(b64, "cvt.s64"+from, index), size)
	case 1:
		bytes = g.compute(b64, "cvt.s64"+from, g.compute(b32, "mul.lo.s32", index, size))
	default:
		bytes = g.compute(b64, "mul.wide"+from, index, size)
	}
	if g.oneIn(12) {
		bytes = g.compute(b64, "mul.wide.s32", g.compute(b32, "neg.s32", index), size)
		p.base = g.compute(b64, "sub.s64", p.base, bytes)
	} else {
		p.base = g.compute(b64, "add.s64", p.base, bytes)
	}
	return p
}

// asGeneric returns p as a generic address, all in its register.
func (g *generator) asGeneric(p pointer) pointer {
	if g.bitsOf(p) < g.addressBits() {
		p.base = g.compute(b64, "cvt.u64.u32", p.base)
	}
	if p.space != generic {
		p.base = g.computeAddress("cvta"+string(p.space)+".u", p.base)
	}
	return pointer{base: g.computeAddress("add.s", p.base, p.offset)}
}

func (g *generator) maybeGeneric(p pointer) pointer {
	if g.generic && p.space != param && g.oneIn(3) {
		return g.asGeneric(p)
	}
	return p
}

// index is a register whose value is from 0 to most.
type index struct {
	register string
	most     int
}

// affine returns a sum of multiples of thread coordinates and loop counters.
func (g *generator) affine() index {
	terms := []index{
		{"%global", g.blocks*g.threads - 1}, {"%thread", g.threads - 1}, {"%x", g.Block[0] - 1}, {"%x", g.Block[0] - 1},
		{"%y", g.Block[1] - 1}, {"%block", g.blocks - 1}, {"%count", maxCount}, {"%lane", 31},
	}
	for _, counter := range g.scope.counters {
		terms = append(terms, index{counter, maxCount - 1}, index{counter, maxCount - 1})
	}
	sum := pick(g, terms...)
	for range g.IntN(3) {
		term, stride := pick(g, terms...), pick(g, 1, 1, 2, 3, 4, 33, g.Block[0])
		sum = index{g.compute(b32, "mad.lo.s32", term.register, stride, sum.register), sum.most + stride*term.most}
	}
	switch n := 1 + g.IntN(20); g.IntN(20) {
	case 2:
		sum = index{g.compute(b32, "mul.lo.s32", sum.register, "%count"), sum.most * maxCount}
	case 3:
		sum = index{g.compute(b32, "max.s32", g.compute(b32, "sub.s32", sum.register, n), 0), max(sum.most-n, 0)}
	case 4:
		sum = index{g.compute(b32, "xor.b32", sum.register, n), sum.most | 31}
	case 5:
		sum = index{g.compute(b32, "div.s32", sum.register, n), sum.most / n}
	case 6, 7:
		n = pick(g, 2, 4, 16)
		row := g.compute(b32, "shr.u32", sum.register, bits.TrailingZeros(uint(n)))
		sum = index{g.compute(b32, "mad.lo.s32", row, n+1, g.compute(b32, "rem.u32", sum.register, n)), sum.most/n*(n+1) + n - 1}
	case 11, 12, 13:
		n = pick(g, 4, 8, 16)
		sum = index{g.inRows(sum.register, n, g.compute(b32, "add.s32", "%count", pick(g, 0, n))), sum.most/n*(n+maxCount) + n - 1}
	case 14:
		quotient := g.compute(b32, g.word("div rem")+g.word(".s32 .u32"), g.compute(b32, "add.s32", sum.register, pick[int32](g, 0, 0, -40, 1<<31-40)), g.compute(b32, "mul.lo.s32", "%count", pick(g, 20, 100, -100)))
		sum.register = g.compute(b32, "min.u32", quotient, sum.most)
	case 8:
		sum = index{g.compute(b32, "and.b32", sum.register, 15), 15}
	case 9, 10:
		sum.register = g.dividedInTwoWidths(sum.register, sum.most)
	case 15, 16: // as in resampling
		scale := pick(g, 0.4, 1, 1.5, 1.99, 2.1)
		place := g.compute(f32, "mul.rn.f32", g.compute(f32, "cvt.rn.f32.s32", sum.register), fmt.Sprintf("%f", scale))
		sum = index{g.compute(b32, "cvt.rzi.s32.f32", place), int(float64(sum.most)*scale) + 1}
	case 0:
		sum.register = g.compute(b32, "sub.s32", sum.most, sum.register)
	case 1:
		sum = index{g.compute(b32, "shr.u32", sum.register, 1), sum.most / 2}
	}
	return sum
}

// inRows returns the place of an index in rows of a length, which is a power of two, that are a pitch apart.
func (g *generator) inRows(register string, length int, pitch string) string {
	row := g.compute(b32, "shr.u32", register, bits.TrailingZeros(uint(length)))
	return g.compute(b32, "mad.lo.s32", row, pitch, g.compute(b32, "and.b32", register, length-1))
}

// dividedInTwoWidths returns a 64-bit quotient or remainder, cut to at most most. As LLVM does, it branches to a 32-bit division where it can.
func (g *generator) dividedInTwoWidths(register string, most int) string {
	x := g.compute(b64, "add.s64", g.compute(b64, "cvt.u64.u32", register), pick[int64](g, 0, 0, 0, 1<<32-40, -40))
	y := g.compute(b64, "mul.wide.u32", "%count", pick(g, 1, 100))
	opcode, result, narrow, done := g.word("div rem"), g.fresh(b64), g.label(), g.label()
	high := g.compute(b64, "and.b64", g.compute(b64, "or.b64", x, y), int64(-1<<32))
	g.emit("@%s bra %s", g.compute(pred, "setp.eq.s64", high, 0), narrow)
	g.assign(result, opcode+g.word(".s64 .u64"), x, y)
	g.emit("bra.uni %s", done)
	g.emit("%s:", narrow)
	g.assign(result, "cvt.u64.u32", g.compute(b32, opcode+".u32", g.compute(b32, "cvt.u32.u64", x), g.compute(b32, "cvt.u32.u64", y)))
	g.emit("%s:", done)
	return g.compute(b32, "min.u32", g.compute(b32, "cvt.u32.u64", result), most)
}

// below returns an index under n, which is affine, wraps round, or depends on data.
func (g *generator) below(n int) index {
	i := g.affine()
	if g.oneIn(3) {
		i = index{g.agreed(g.narrower()), n}
	}
	if i.most < n {
		return i
	}
	switch {
	case n&(n-1) == 0:
		return index{g.compute(b32, "and.b32", i.register, n-1), n - 1}
	case g.oneIn(3):
		return index{g.compute(b32, "min.u32", i.register, n-1), n - 1}
	}
	return index{g.compute(b32, "rem.u32", i.register, n), n - 1}
}

// somewhereIn returns the address of size bytes, aligned to align, in the length bytes at p.
// Often the highest that it can be is the last that is valid.
func (g *generator) somewhereIn(p pointer, length, size, align int) pointer {
	places := (length-size)/align + 1
	i := g.below(places)
	spare := places - 1 - i.most
	return g.maybeGeneric(g.element(p, i.register, align).plus(align * pick(g, 0, spare, g.IntN(spare+1))))
}

// plane is memory in which each thread owns one slot of each row.
type plane struct {
	space      space
	scratch    bool // it is in the scratch buffer, and not the output
	start      int
	size, rows int // of a slot, and of the plane
	columns    int
	order      int // how threads map to columns
}

func (p *plane) rowSize() int { return p.columns * p.size }

func (g *generator) newPlane(in space, size, rows int) *plane {
	p := &plane{space: in, size: size, rows: rows, columns: g.threads, order: g.IntN(7)}
	if in == global {
		p.columns *= g.blocks
	}
	return g.reserve(p)
}

// reserve places p after the other planes of its space.
func (g *generator) reserve(p *plane) *plane {
	end := &g.sharedSize
	if p.scratch {
		end = &g.ScratchSize
	} else if p.space == global {
		end = &g.OutputSize
	}
	p.start = (*end + 15) &^ 15
	*end = p.start + p.rows*p.rowSize()
	return p
}

// origin returns the address at which a plane starts.
func (g *generator) origin(p *plane) pointer {
	if p.space == shared {
		return g.variable(shared, g.tile).plus(p.start)
	}
	if p.scratch {
		return verdict.plus(p.start)
	}
	return pointer{space: global, base: g.word("%out %out %alias"), offset: p.start}
}

// slot returns the address of what this thread owns in a row of p.
func (g *generator) slot(p *plane, row string) pointer {
	column := "%thread"
	if p.space == global {
		column = "%global"
	}
	switch p.order {
	case 0:
		column = g.compute(b32, "sub.s32", p.columns-1, column)
	case 1:
		column = g.compute(b32, "rem.u32", g.compute(b32, "add.s32", column, 5), p.columns)
	case 2:
		if p.columns%8 == 0 {
			column = g.compute(b32, "xor.b32", column, 5)
		}
	case 3:
		length := 4 << (p.start / 16 % 3)
		column = g.inRows(column, length, g.compute(b32, "add.s32", g.zeroWord(wholeBlock), length))
	}
	if row != "0" {
		column = g.compute(b32, "mad.lo.s32", row, p.columns, column)
	}
	return g.element(g.origin(p), column, p.size)
}
