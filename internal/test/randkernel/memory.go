package randkernel

import (
	"fmt"
	"math/bits"
	"strings"
)

// frameSize is the bytes in a thread's local array.
const frameSize = 48

// format is the type of an access.
type format struct {
	class
	element     string
	size, count int
}

func (f format) bytes() int { return f.size * f.count }

func (f format) String() string {
	if f.count > 1 {
		return fmt.Sprintf(".v%d.%s", f.count, f.element)
	}
	return "." + f.element
}

var word = format{b32, "u32", 4, 1}

// format returns one of at most limit bytes.
func (g *generator) format(limit int) format {
	for {
		f := pick(g, word, word, word, format{b32, "u8", 1, 1}, format{b32, "s8", 1, 1}, format{b32, "s16", 2, 1}, format{b16, "u16", 2, 1},
			format{b64, "s32", 4, 1}, format{b64, "u64", 8, 1}, format{f32, "f32", 4, 1}, format{f64, "f64", 8, 1})
		f.count = pick(g, 1, 1, 1, 1, 2, 4)
		if f.bytes() <= min(limit, 16) && f.count <= f.pool && (!g.wordsOnly || f.size == min(limit, 4)) {
			return f
		}
	}
}

func vector(registers []string) string {
	if len(registers) == 1 {
		return registers[0]
	}
	return braced(registers)
}

func braced(registers []string) string { return "{" + strings.Join(registers, ", ") + "}" }

// load reads into pooled registers, and mixes in the last, so that a later load does not hide it.
func (g *generator) load(f format, p pointer) {
	var registers []string
	for _, i := range g.Perm(f.pool)[:f.count] {
		registers = append(registers, f.register(i))
	}
	if p.space == global && p.readOnly {
		p.space += ".nc"
	}
	g.group(func() {
		g.emit("ld%s%s %s, %s", p.space, f, vector(registers), p)
		g.mix(f.class, registers[f.count-1])
	})
}

// mix makes %r0 depend on a register.
func (g *generator) mix(c class, register string) {
	g.assign("%r0", "mad.lo.s32", g.asWord(c, register), 6, "%r0")
}

func (g *generator) store(f format, p pointer) {
	var registers []string
	for range f.count {
		registers = append(registers, g.withoutNaN(f.class, g.pooled(f.class)))
	}
	g.emit("st%s%s %s, %s", p.space, f, p, vector(registers))
}

// layOut divides the output buffer, and leaves room for the code that fills other memory.
func (g *generator) layOut() {
	for range 1 + g.IntN(3) {
		g.planes = append(g.planes, g.newPlane(global, pick(g, 1, 2, 3, 4, 4, 4, 8, 12, 16, 32), pick(g, 1, maxCount)))
	}
	g.planes = append(g.planes, g.newPlane(global, 4, maxCount))
	g.prepare = g.group(func() {})
	g.prepare.vital = true
}

// first runs write at the start of the kernel, where all threads are.
func (g *generator) first(write func()) {
	current, outer := g.current, g.scope
	g.current, g.scope = g.prepare, g.outermost()
	write()
	g.current, g.scope = current, outer
}

// filledPlane returns a new plane of shared memory that every thread has written.
func (g *generator) filledPlane(size, rows int) (p *plane) {
	g.first(func() {
		p = g.newPlane(shared, size, rows)
		for row := range rows {
			slot := g.slot(p, "0").plus(row * p.rowSize())
			for at := 0; at < size; at += 4 {
				g.store(format{b32, fmt.Sprint("u", 8*min(size, 4)), min(size, 4), 1}, slot.plus(at))
			}
		}
	})
	return p
}

// roomySharedSize is how much shared memory a kernel takes before it spares it.
const roomySharedSize = 12 << 10

func (g *generator) ownPlane() *plane {
	if g.oneIn(5) && g.sharedSize < roomySharedSize && g.mesh == nil {
		g.planes = append(g.planes, g.filledPlane(pick(g, 1, 4, 4, 8, 16), pick(g, 1, 2)))
	}
	return pick(g, g.planes...)
}

// input returns the input buffer or its second half, now and then by way of another buffer.
func (g *generator) input() (p pointer, length int) {
	p, length = pointer{space: global, base: "%in", readOnly: g.oneIn(3)}, len(g.Input)
	switch g.IntN(10) {
	case 0:
		p = g.byWayOfOutput(p)
	case 1:
		p.base, p.offset = "%half", -length/2
	case 2:
		p.base, length = g.computeAddress("selp.b", "%in", "%half", g.condition(g.narrower())), length/2
		if g.oneIn(3) {
			p.base = g.computeAddress("selp.b", g.word("%in %half"), p.base, g.condition(g.narrower()))
		}
	case 3:
		p.base, length = "%half", length/2
	}
	return p, length
}

// byWayOfOutput returns p as if it were derived from the output buffer.
func (g *generator) byWayOfOutput(p pointer) pointer {
	p.base = g.computeAddress("add.s", "%out", g.computeAddress("xor.b", g.computeAddress("sub.s", p.base, "%out"), g.zeroOffset()))
	return p
}

// zeroWord returns a zero that no compiler can foresee, but which it can tell is the same in the given threads.
func (g *generator) zeroWord(among agreement) string {
	if among == oneThread {
		return g.compute(b32, "shr.u32", g.compute(b32, "mul.lo.s32", "%count", "%lane"), 8)
	}
	return g.compute(b32, "shr.u32", "%count", 8)
}

// zero is zeroWord in 64 bits.
func (g *generator) zero() string { return g.compute(b64, "cvt.u64.u32", g.zeroWord(wholeBlock)) }

// zeroOffset is zeroWord in the size of an address.
func (g *generator) zeroOffset() string {
	if g.Narrow {
		return g.zeroWord(wholeBlock)
	}
	return g.zero()
}

func (g *generator) readInput() {
	f, run := g.format(16), pick(g, 1, 1, 2, 4, 5)
	p, length := g.input()
	end := g.label()
	switch places := length/f.bytes() - run + 1; g.IntN(5) {
	case 0: // off either end, but for a test
		i := g.compute(b32, "add.s32", g.affine().register, pick(g, -1-g.IntN(20), places-1-g.IntN(g.threads)))
		g.emit("@%s bra %s", g.compute(pred, "setp.ge.u32", i, places), end)
		p = g.element(p, i, f.bytes())
	case 1: // an index that wraps in some lanes
		bias := pick[int64](g, 1<<31, 1<<32) - 1 - g.Int64N(20)
		i := g.compute(b32, "add.s32", g.below(places).register, int32(bias))
		wide := g.compute(b64, "cvt"+pick(g, ".u64.u32", ".s64.s32"), i)
		wide = g.compute(b64, "sub.s64", wide, pick(g, bias, bias-1<<32))
		g.emit("@%s bra %s", g.compute(pred, "setp.ge.u64", wide, places), end)
		if g.Narrow {
			wide = g.compute(b32, "cvt.u32.u64", wide)
		}
		p.base = g.computeAddress("mad.lo.s", wide, f.bytes(), p.base)
	default:
		p = g.somewhereIn(p, length, run*f.bytes(), f.bytes())
	}
	for _, i := range g.Perm(run) {
		g.load(f, p.plus(i*f.bytes()))
	}
	g.emit("%s:", end)
}

// walk runs visit in a loop that steps a pointer.
func (g *generator) walk(p pointer, step int, visit func(pointer)) {
	c := integers[g.bitsOf(p)]
	p.base = g.compute(c, "mov."+c.typ, p.base)
	g.repeat(g.narrower(), func(end string) {
		visit(p)
		if g.oneIn(3) {
			g.statements(end)
		}
		g.assign(p.base, "add.s"+c.typ[1:], p.base, step)
	})
}

func (g *generator) walkInput() {
	f := g.format(16)
	p, length := g.input()
	step := f.bytes() * min(pick(g, 1, 2, g.threads), length/f.bytes()/maxCount)
	reach := step * (maxCount - 1)
	if p = g.somewhereIn(p, length, reach+f.bytes(), f.bytes()); g.oneIn(4) {
		p, step = p.plus(reach), -step
	}
	g.walk(p, step, func(p pointer) { g.load(f, p) })
}

// stride writes a loop whose counter is its index, as in one that strides over the grid.
// Now and then the bound lets it run off the input.
func (g *generator) stride() {
	f, top, end := g.format(16), g.label(), g.label()
	p, length := g.input()
	places := length / f.bytes()
	bound := g.compute(b32, "add.s32", "%count", places-int(g.Scalars[0])-pick(g, 0, 0, 0, g.IntN(places), g.IntN(8)-2))
	step := pick[any](g, places/40+1, places/3+1, g.compute(b32, "add.s32", g.blockSize(), places/40))
	if g.oneIn(2) {
		axis := "x"
		if g.mesh != nil { // along any other, steps could be so short that nested loops seem to hang
			axis = g.mesh.axes[0]
		}
		step = g.compute(b32, "mul.lo.s32", g.compute(b32, "mul.lo.s32", g.special("nctaid."+axis), g.special("ntid."+axis)), places/40/g.Block[0]+1)
	}
	i := g.compute(b32, "mov.b32", g.affine().register)
	g.emit("@%s bra %s", g.compute(pred, "setp.ge.s32", i, bound), end)
	g.emit("%s:", top)
	g.within(oneThread, func() {
		g.load(f, g.maybeGeneric(g.element(p, i, f.bytes())))
		if g.oneIn(3) {
			g.statements(end)
		}
	})
	g.assign(i, "add.s32", i, step)
	g.emit("@%s bra %s", g.compute(pred, "setp.lt"+g.word(".s32 .u32"), i, bound), top)
	g.emit("%s:", end)
}

// chase follows indices through the input, which is work for one lane at a time.
func (g *generator) chase() {
	p, length := g.input()
	at, last := g.compute(b32, "mov.b32", g.pooled(b32)), 1<<bits.Len(uint(length/4))/2-1
	g.repeat(oneThread, func(string) {
		g.repeat(oneThread, func(end string) {
			for range 4 {
				next := g.compute(b32, "ld.global.u32", g.element(p, g.compute(b32, "and.b32", at, last), 4))
				g.assign(at, "xor.b32", at, next)
			}
			if !g.Narrow && g.oneIn(2) { // an index just as it was loaded, which may be negative
				step := g.compute(b32, "ld.global"+g.word(".s8 .u8"), g.element(p, g.compute(b32, "and.b32", at, last), 4))
				near := pointer{base: g.compute(b64, "mad.wide.s32", step, 1, "%half")}
				g.assign(at, "add.s32", at, g.compute(b32, "ld.global.u8", near))
			}
			if g.oneIn(2) {
				g.statements(end)
			}
		})
	})
	g.assign(g.pooled(b32), "mov.b32", at)
}

// readRecord reads a cache line of the thread's record, whose length the compiler does not know.
func (g *generator) readRecord() {
	const line = 64
	p, length := g.input()
	words, end := g.compute(b32, "add.s32", g.zeroWord(wholeBlock), line/4+g.IntN(4)), g.label()
	first := g.compute(b32, "mul.lo.s32", "%global", words)
	g.emit("@%s bra %s", g.compute(pred, "setp.gt.u32", first, (length-line)/4), end)
	for record, at := g.element(p, first, 4), 0; at < line; at += 4 {
		g.load(word, record.plus(at))
	}
	g.emit("%s:", end)
}

func (g *generator) readTable() {
	f := g.format(16)
	table := pick(g, g.variable(constant, "table"), g.variable(global, "primes"), g.variable(param, "fields"))
	g.load(f, g.somewhereIn(table, tableSize, f.bytes(), f.bytes()))
}

// touch loads and stores parts of the size bytes at p, which are aligned as far as that size is.
func (g *generator) touch(p pointer, size int) {
	for range 1 + g.IntN(3) {
		f, stores := g.format(size&-size), g.oneIn(2)
		places := g.Perm(size / f.bytes())
		for _, i := range places[:pick(g, 1, 1, min(len(places), 8))] {
			if at := p.plus(i * f.bytes()); stores != g.oneIn(10) {
				g.group(func() { g.store(f, at) })
			} else {
				g.load(f, at)
			}
		}
	}
}

func (g *generator) useOwn() {
	p := g.ownPlane()
	oneOfTwo := g.compute(b32, "selp.b32", p.rows-1, 0, g.compute(pred, "setp.lt.u32", "%lane", g.IntN(32)))
	g.touch(g.maybeGeneric(g.slot(p, pick(g, "0", "0", oneOfTwo, g.below(p.rows).register, g.below(p.rows).register))), p.size)
}

// storeIfLess writes a store that hangs on what has just been loaded, as in a step of a shortest-path search.
func (g *generator) storeIfLess() {
	p, end := g.ownPlane(), g.label()
	size := min(p.size&-p.size, 4)
	f, at := format{b32, fmt.Sprint("u", 8*size), size, 1}, g.maybeGeneric(g.slot(p, "0"))
	old := g.compute(b32, fmt.Sprint("ld", at.space, f), at)
	g.emit("@%s bra %s", g.compute(pred, "setp.lt"+g.word(".s32 .u32"), old, g.pooled(b32)), end)
	if !g.Narrow && g.oneIn(8) { // far outside, which is a fault only if a thread comes here
		at = at.plus(1 << 24)
	}
	g.store(f, at)
	g.emit("%s:", end)
}

func (g *generator) walkOwn() {
	if p := g.ownPlane(); p.rows == maxCount {
		g.walk(g.maybeGeneric(g.slot(p, "0")), p.rowSize(), func(at pointer) { g.touch(at, p.size) })
	}
}

// frame returns the address of the local array.
func (g *generator) frame() pointer {
	if !g.frameFilled {
		g.frameFilled = true
		g.first(func() {
			for p := g.variable(local, "frame"); p.offset < frameSize; p.offset += 16 {
				g.store(format{b32, "u32", 4, 4}, p)
			}
		})
	}
	return g.variable(local, "frame")
}

func (g *generator) useFrame() {
	if size := pick(g, 1, 4, 8, 16); g.oneIn(3) {
		g.touch(g.somewhereIn(g.frame(), pick(g, 16, 32, frameSize), size, size), size)
	} else {
		g.touch(g.maybeGeneric(g.frame()), frameSize)
	}
}

// ownWord returns the address of a word of global or shared memory that no other thread uses.
func (g *generator) ownWord() pointer {
	for {
		if p := g.ownPlane(); p.size%4 == 0 {
			return g.slot(p, "0")
		}
	}
}

// privateWord returns the generic address of a word, in any space, that no other thread uses.
func (g *generator) privateWord() string {
	if g.oneIn(2) {
		return g.asGeneric(g.frame().plus(4 * g.IntN(frameSize/4))).base
	}
	return g.asGeneric(g.ownWord()).base
}

func (g *generator) useEither() {
	g.touch(pointer{base: g.computeAddress("selp.b", g.privateWord(), g.privateWord(), g.condition(g.narrower()))}, 4)
}

// badAccess writes an access that is invalid for some threads, if any reach it. Where it is
// valid after all, it only reads, and what it reads is either defined or dropped.
func (g *generator) badAccess() {
	f, end := g.format(16), g.label()
	input := pointer{space: global, base: "%in"}
	together := g.scope.together
	if g.oneIn(2) {
		together = g.narrower()
		g.emit("%s bra %s", g.guard(together), end)
	}
	i := g.affine()
	if g.Narrow { // where the next buffer may be only 64 KiB away
		i = g.below(2048)
	}
	switch g.IntN(7) {
	case 0: // a run that ends just past the buffer
		p := g.element(input, i.register, f.bytes()).plus(len(g.Input) - (i.most+1+g.IntN(3))*f.bytes())
		for n := range 3 {
			g.load(f, p.plus(n*f.bytes()))
		}
	case 1:
		g.load(f, g.maybeGeneric(g.element(input, i.register, f.bytes()).plus(-f.bytes())))
	case 2:
		p := g.element(input, g.below(3).register, f.bytes()).plus(len(g.Input) - (3+g.IntN(maxCount))*f.bytes())
		g.within(together, func() { g.walk(p, f.bytes(), func(p pointer) { g.load(f, p) }) })
	case 3: // misaligned
		g.load(f, g.element(pick(g, input, g.frame()), g.below(3).register, max(f.bytes()/2, 1)))
	case 4: // valid only in its low 32 bits
		if !g.Narrow {
			p := g.asGeneric(pick(g, input, g.frame()))
			far := g.compute(b64, "selp.b64", g.zero(), pick[int64](g, 1<<32, -1<<32), g.condition(g.narrower()))
			g.load(f, pointer{base: g.compute(b64, "add.s64", p.base, far)})
		}
	case 5:
		p := g.element(g.variable(shared, g.tile), i.register, pick(g, 4, 4, 400, 1<<24)).plus(pick(g, 0, -4, (g.sharedSize+15)&^15-4*i.most, 1<<20))
		g.emit("ld.shared.u32 %s, %s", g.fresh(b32), p)
	default:
		g.store(f, pick(g, input.plus(len(g.Input)), pointer{space: global, base: "%out", offset: -16}, g.frame().plus(1<<22)))
	}
	g.emit("%s:", end)
}
