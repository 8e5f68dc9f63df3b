package randkernel

// This file holds the disguises that waits and locks share.

import "fmt"

func (g *generator) raiseAnyhow(at pointer) {
	if g.oneIn(6) {
		g.emit("st.release.gpu%s.u32 %s, 1", at.space, at)
		return
	}
	g.fence()
	switch g.IntN(3) {
	case 0:
		g.emit("st%s%s.u32 %s, 1", g.word(".volatile .relaxed.gpu"), at.space, at)
	case 1:
		g.atomic(g.word("exch.b32 or.b32 max.u32 add.u32 inc.u32"), 1)(at)
	default:
		g.atomic("cas.b32", 0, 1)(at)
	}
}

func (g *generator) fence() { g.emit("%s", g.word("membar.gl fence.acq_rel.gpu")) }

// spin repeats try until the predicate that it returns is true.
func (g *generator) spin(try func() (done string)) {
	top, end := g.label(), g.label()
	if g.oneIn(5) {
		g.emit("@%s bra %s", try(), end)
	}
	g.emit("%s:", top)
	if g.oneIn(10) {
		g.emit("nanosleep.u32 20")
	}
	g.emit("@!%s bra %s", try(), top)
	g.emit("%s:", end)
}

// choosePoll returns a way to read a word that others write, which leaves it as it is.
func (g *generator) choosePoll() func(pointer) string {
	switch g.IntN(10) {
	case 0, 1, 2:
		order := g.word(".volatile .volatile .relaxed.gpu .acquire.gpu")
		return func(at pointer) string { return g.compute(b32, fmt.Sprintf("ld%s%s.u32", order, at.space), at) }
	case 3:
		return func(at pointer) string {
			g.fence()
			return g.compute(b32, fmt.Sprintf("ld%s.u32", at.space), at)
		}
	case 4:
		return func(at pointer) string { return g.callFor("peek", g.asGeneric(at).base) }
	case 5, 6:
		same := pick(g, 0, 0, 1)
		return g.atomic("cas.b32", same, same)
	case 7:
		return g.atomic("add.u32", pick(g, "0", g.compute(b32, "ld.global.u32", verdict.plus(unwrittenAt))))
	case 8:
		return g.atomic(g.word("or.b32 max.u32 xor.b32"), 0)
	}
	return g.atomic(g.word("and.b32 min.u32"), -1)
}

// atomic returns a function that applies an operation to a word, and returns what was there.
func (g *generator) atomic(op string, operands ...any) func(pointer) string {
	return func(at pointer) string {
		return g.compute(b32, fmt.Sprintf("atom%s.%s", at.space, op), append([]any{at}, operands...)...)
	}
}

// relay returns a word, often after it has passed through memory or a call.
func (g *generator) relay(word string) string {
	var at pointer
	switch g.IntN(8) {
	case 0:
		return g.callFor("recur", g.zeroWord(wholeBlock), word)
	case 1:
		at = g.variable(local, "note")
	case 2, 3:
		at = g.slot(g.newPlane(shared, 4, 1), "0")
	case 4:
		at = g.slot(g.scratchPlane(1), "0")
	default:
		return word
	}
	g.emit("st%s.u32 %s, %s", at.space, at, word)
	return g.compute(b32, fmt.Sprintf("ld%s.u32", at.space), g.element(at, g.zeroWord(wholeBlock), 4))
}
