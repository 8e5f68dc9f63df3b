package randkernel

import "fmt"

// syncGrid writes the barrier of cooperative groups, as it is spelt before sm_70 or from then on.
func (g *generator) syncGrid() {
	isOrigin := func(index string) string {
		sum := g.compute(b32, "add.s32", g.special(index+".x"), g.special(index+".y"))
		return g.compute(pred, "setp.eq.s32", sum, g.compute(b32, "neg.s32", g.special(index+".z")))
	}
	g.Cooperative = true
	word := g.compute(b64, "mov.b64", braced([]string{g.special("envreg2"), g.special("envreg1")}))
	if g.Narrow {
		word = g.compute(b32, "cvt.u32.u64", word)
	}
	blocks := g.compute(b32, "mul.lo.s32", g.compute(b32, "mul.lo.s32", g.special("nctaid.x"), g.special("nctaid.y")), g.special("nctaid.z"))
	part := g.compute(b32, "selp.b32", g.compute(b32, "sub.s32", 1-1<<31, blocks), 1, isOrigin("ctaid"))
	at, fenced := fmt.Sprintf("[%s+4]", word), g.oneIn(3)
	g.syncBlock()
	g.when(isOrigin("tid"), func() {
		add, load, again := "atom.add.release.gpu.u32", "ld.acquire.gpu.u32", g.label()
		if fenced {
			add, load = "atom.add.u32", "ld.volatile.u32"
			g.emit("membar.gl")
			defer g.emit("membar.gl")
		}
		old := g.compute(b32, add, at, part)
		g.emit("%s:", again)
		g.emit("@%s bra %s", g.compute(pred, "setp.gt.s32", g.compute(b32, "xor.b32", g.compute(b32, load, at), old), -1), again)
	})
	g.syncBlock()
}

// publishToGrid has every thread write a slot that any other may then read.
func (g *generator) publishToGrid() {
	p := g.newPlane(global, 4, 1)
	g.store(word, g.slot(p, "0"))
	g.syncGrid()
	g.readFrom(p)
	g.syncGrid()
}
