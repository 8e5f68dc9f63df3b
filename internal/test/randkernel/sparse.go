package randkernel

import (
	"fmt"
	"math/bits"
)

// sumSparseRows reads short rows whose lengths come from memory, as the odd trips of a sparse product do.
// A row may end where the buffer does, so that one more trip would fault, and now and then it makes that trip.
func (g *generator) sumSparseRows() {
	p, length := g.input()
	key, last := g.compute(b32, "mov.b32", g.pooled(b32)), 1<<bits.Len(uint(length/4))/2-1
	lookUp := func(index string) {
		g.assign(key, "add.s32", key, g.compute(b32, "ld.global.u32", g.element(p, g.compute(b32, "and.b32", index, last), 4)))
	}
	g.repeat(oneThread, func(string) {
		g.repeat(oneThread, func(string) {
			for range 3 {
				lookUp(key)
			}
			f, count, extra := g.format(16), g.compute(b32, "and.b32", key, pick(g, 3, 3, 7)), pick(g, 0, 0, 2)
			first := g.compute(b32, "sub.s32", length/f.bytes()-extra, count)
			if g.oneIn(2) {
				first = g.below(length/f.bytes() - 7 - extra).register
			} else if g.oneIn(10) {
				g.assign(first, "add.s32", first, 1)
			}
			row, top, end := g.element(p, first, f.bytes()), g.label(), g.label()
			g.emit("@%s bra %s", g.compute(pred, "setp.eq.u32", count, 0), end)
			g.emit("%s:", top)
			if g.load(f, row); g.oneIn(2) {
				lookUp("%r0")
			}
			g.assign(row.base, fmt.Sprint("add.s", g.bitsOf(row)), row.base, f.bytes())
			g.assign(count, "add.s32", count, -1)
			g.emit("@%s bra %s", g.compute(pred, "setp."+g.word("ne gt")+".s32", count, -extra), top)
			g.emit("%s:", end)
		})
	})
	g.assign(g.pooled(b32), "mov.b32", key)
}
