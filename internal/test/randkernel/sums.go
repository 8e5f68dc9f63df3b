package randkernel

// sumsSize is the bytes of a buffer that is mostly only added to, and so small that a worker may keep partial sums of it.
const sumsSize = 48

// addToSums adds to cells that all threads share. The last is the first thread's alone, which may look at it by way of another buffer.
func (g *generator) addToSums() {
	c, sums := g.sumClass, pointer{space: global, base: "%sums"}
	size := map[class]int{b32: 4, b64: 8}[c]
	add := func(p pointer) { g.emit("red.global.add.u%d %s, %s", 8*size, p, g.pooled(c)) }
	end := g.label()
	switch g.IntN(3) {
	case 0:
		add(g.element(sums, g.below(sumsSize/size-1).register, size))
	case 1:
		g.emit("@%s bra %s", g.compute(pred, "setp.ge.u32", "%x", sumsSize/size-1), end)
		add(g.element(sums, "%x", size))
	default:
		g.emit("@%s bra %s", g.compute(pred, "setp.ne.u32", "%global", 0), end)
		add(sums.plus(sumsSize - size))
		g.load(word, g.byWayOfOutput(sums).plus(sumsSize-size))
	}
	g.emit("%s:", end)
}
