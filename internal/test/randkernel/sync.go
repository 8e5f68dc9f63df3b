package randkernel

import (
	"fmt"
	"math/bits"
)

// barrierOpcode returns bar, which all threads must come to at the same instruction, or barrier, which they need not.
func (g *generator) barrierOpcode() string {
	if g.scope.spread == duplicated || g.oneIn(10) {
		return "barrier"
	}
	return "bar"
}

func (g *generator) syncBlock() { g.emit("%s.sync 0", g.barrierOpcode()) }

func (g *generator) barrier() {
	switch opcode := g.barrierOpcode(); g.IntN(5) {
	case 0:
		g.assign(pick(g, g.pooled(b32), g.pooled(uniform)), opcode+".red.popc.u32", 0, g.condition(oneThread))
	case 1:
		g.assign(g.pooled(pred), opcode+".red."+g.word("and or")+".pred", 0, g.condition(oneThread))
	case 2: // each warp has a barrier of its own
		if g.threads < 15*32 && g.hasWholeWarps() {
			g.emit("%s.sync %s, 32", opcode, g.compute(b32, "add.s32", g.compute(b32, "shr.u32", "%thread", 5), 1))
		}
	case 3: // the count is of the whole block
		if g.hasWholeWarps() && g.waits && !g.hasExits {
			g.emit("%s.sync 15, %s", opcode, g.blockSize())
			break
		}
		fallthrough
	default:
		g.emit("%s.sync %d", opcode, pick(g, 0, 0, 15))
	}
}

// idleBarrier writes a loop round a barrier that only some threads come to. That is fine, since it makes no trip.
func (g *generator) idleBarrier() {
	if !g.oneIn(3) { // with another barrier after it, it takes a kernel out of phases
		return
	}
	top, end, trips := g.label(), g.label(), g.compute(b64, "mov.b64", g.zero())
	g.emit("%s bra %s", g.guard(oneThread), end)
	g.emit("%s:", top)
	g.emit("@%s bra %s", g.compute(pred, "setp.eq.u64", trips, 0), end)
	g.syncBlock()
	g.assign(trips, "sub.s64", trips, 1)
	g.emit("bra %s", top)
	g.emit("%s:", end)
}

// board returns a plane that is only written between two barriers, so that any thread may read it elsewhere.
func (g *generator) board() *plane {
	if len(g.boards) == 0 || g.oneIn(4) && len(g.boards) < 3 {
		g.boards = append(g.boards, g.filledPlane(pick(g, 2, 4, 4, 4, 8, 16), 1))
		g.first(g.syncBlock)
	}
	return pick(g, g.boards...)
}

func (g *generator) publish() {
	p, end := g.board(), g.label()
	g.syncBlock()
	if g.oneIn(2) {
		g.emit("%s bra %s", g.guard(g.narrower()), end)
	}
	g.store(g.format(p.size), g.maybeGeneric(g.slot(p, "0")))
	g.emit("%s:", end)
	g.syncBlock()
	g.readFrom(p)
}

func (g *generator) readBoard() { g.readFrom(g.board()) }

func (g *generator) readFrom(p *plane) {
	f := g.format(p.size)
	run := min(pick(g, 1, 1, 3), g.threads)
	at := g.somewhereIn(g.origin(p), p.rowSize(), run*f.bytes(), f.bytes())
	for i := range run {
		g.load(f, at.plus(i*f.bytes()))
	}
}

// pipeline has the first warps hand words to the rest, through barriers with counts at which only one side waits.
func (g *generator) pipeline() {
	if g.hasExits || g.threads%warpSize != 0 || g.threads == warpSize {
		return
	}
	const full, empty = 12, 13
	p, producers, rounds := g.filledPlane(4, 1), warpSize*(1+g.IntN(g.threads/warpSize-1)), g.compute(b32, "mov.b32", 1+g.IntN(4))
	top, consume, next := g.label(), g.label(), g.label()
	count, sum := pick(g, g.blockSize(), fmt.Sprint(g.threads)), g.pooled(b32)
	cell := g.element(g.origin(p), g.compute(b32, "rem.u32", "%thread", producers), 4)
	meet := func(how string, id int) { g.emit("barrier.%s %d, %s", how, id, count) }
	meet("sync", 0)
	g.emit("%s:", top)
	g.emit("@%s bra %s", g.compute(pred, "setp.ge.u32", "%thread", producers), consume)
	g.emit("st.shared.u32 %s, %s", cell, g.compute(b32, "add.s32", sum, rounds))
	meet("arrive", full)
	meet("sync", empty)
	g.emit("bra %s", next)
	g.emit("%s:", consume)
	meet("sync", full)
	g.assign(sum, "mad.lo.s32", sum, 3, g.compute(b32, "ld.shared.u32", cell))
	meet("arrive", empty)
	g.emit("%s:", next)
	g.assign(rounds, "sub.s32", rounds, 1)
	g.emit("@%s bra %s", g.compute(pred, "setp.ne.u32", rounds, 0), top)
	meet("sync", 0)
}

// treeSum adds up a word from each thread, with half as many threads at each step.
func (g *generator) treeSum() {
	p, top, skip := g.filledPlane(4, 1), g.label(), g.label()
	mine, reach := g.element(g.origin(p), "%thread", 4), g.compute(b32, "mov.b32", 1<<bits.Len(uint(g.threads))/2)
	g.syncBlock()
	g.store(word, mine)
	g.syncBlock()
	g.emit("%s:", top)
	partner := g.compute(b32, "add.s32", "%thread", reach)
	g.emit("@%s bra %s", g.compute(pred, "setp.ge.u32", "%thread", reach), skip)
	g.emit("@%s bra %s", g.compute(pred, "setp.ge.u32", partner, g.blockSize()), skip)
	theirs := g.compute(b32, "ld.shared.u32", g.element(g.origin(p), partner, 4))
	g.emit("st.shared.u32 %s, %s", mine, g.compute(b32, "add.s32", g.compute(b32, "ld.shared.u32", mine), theirs))
	g.emit("%s:", skip)
	g.syncBlock()
	g.assign(reach, "shr.u32", reach, 1)
	g.emit("@%s bra %s", g.compute(pred, "setp.ne.u32", reach, 0), top)
	g.assign(pick(g, g.pooled(b32), g.pooled(uniform)), "ld.shared.u32", g.origin(p))
}

func (g *generator) atomicOnOwn() {
	p, x := g.maybeGeneric(g.ownWord()), pick(g, g.operand(32), g.agreed(oneThread))
	switch opcode := fmt.Sprintf("atom%s.", p.space); g.IntN(6) {
	case 0:
		g.assign(g.pooled(b32), opcode+"cas.b32", p, x, g.pooled(b32))
	case 1:
		g.assign(g.pooled(b16), opcode+"cas.b16", p.plus(pick(g, 0, 2)), g.operand(16), g.pooled(b16))
	case 2: // of two numbers, so that no NaN comes of it
		g.compute(b32, opcode+"and.b32", p, 0x3fffffff)
		g.assign(g.pooled(f32), opcode+"add.f32", p, g.withoutNaN(f32, g.pooled(f32)))
	default:
		g.assign(g.pooled(b32), opcode+g.word("add.u32 exch.b32 min.s32 max.u32 and.b32 or.b32 xor.b32 inc.u32 dec.u32"), p, x)
	}
}

// counter is a few cells that all threads update with one operation, whose order does not show.
type counter struct {
	*plane
	op    string
	class class
}

// counterCells is how many cells of eight bytes a counter has.
const counterCells = 4

func (g *generator) newCounter() counter {
	c := pick(g, counter{op: "add.u32", class: b32}, counter{op: g.word("min.s32 max.u32 xor.b32 or.b32"), class: b32},
		counter{op: g.word("add.u64 max.s64"), class: b64}, counter{op: "inc.u32", class: b32}, counter{op: "add.f64", class: f64})
	c.plane = g.reserve(&plane{space: pick(g, global, shared), size: 8, rows: 1, columns: counterCells})
	if c.space == shared {
		g.first(func() {
			end := g.label()
			g.emit("@%s bra %s", g.compute(pred, "setp.ne.u32", "%thread", 0), end)
			for at, i := g.origin(c.plane), 0; i < counterCells; i++ {
				g.emit("st.shared.u64 %s, 0", at.plus(8*i))
			}
			g.emit("%s:", end)
			g.syncBlock()
		})
	}
	return c
}

func (g *generator) count() {
	if len(g.counters) == 0 || g.oneIn(3) {
		g.counters = append(g.counters, g.newCounter())
	}
	c := pick(g, g.counters...)
	p, x := g.somewhereIn(g.origin(c.plane), c.rowSize(), 8, 8), g.pooled(c.class)
	switch c.op {
	case "inc.u32":
		x = "1000"
	case "add.f64": // of whole numbers, whose sum is exact
		x = g.compute(f64, "cvt.rn.f64.u16", g.pooled(b16))
	}
	switch {
	case c.op == "add.u32" && g.oneIn(3):
		g.addByRetrying(p, x)
	case c.op == "add.u32" && g.oneIn(3):
		g.countByLeader(g.origin(c.plane))
	case g.oneIn(2):
		g.emit("red%s.%s %s, %s", p.space, c.op, p, x)
	default:
		g.compute(c.class, fmt.Sprintf("atom%s.%s", p.space, c.op), p, x)
	}
}

func (g *generator) addByRetrying(p pointer, x string) {
	expected, retry := g.compute(b32, "mov.b32", 0), g.label()
	g.emit("%s:", retry)
	found := g.compute(b32, fmt.Sprintf("atom%s.cas.b32", p.space), p, expected, g.compute(b32, "add.s32", expected, x))
	lost := g.compute(pred, "setp.ne.b32", found, expected)
	g.assign(expected, "mov.b32", found)
	g.emit("@%s bra %s", lost, retry)
}

// countByLeader lets one lane count for all that happen to be with it.
func (g *generator) countByLeader(p pointer) {
	present := g.compute(b32, "activemask.b32")
	leads := g.compute(pred, "setp.eq.u32", g.compute(b32, "bfind.u32", present), "%lane")
	g.emit("@%s red%s.add.u32 %s, %s", leads, p.space, p, g.compute(b32, "popc.b32", present))
}

// readCounters shows what the counters in shared memory have come to.
func (g *generator) readCounters() {
	for _, c := range g.counters {
		if c.space == shared {
			g.syncBlock()
			p := g.element(g.origin(c.plane), g.compute(b32, "rem.u32", "%thread", counterCells), 8)
			g.assign("%rd0", "add.s64", "%rd0", g.compute(b64, "ld.shared.u64", p))
		}
	}
}
