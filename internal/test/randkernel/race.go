package randkernel

// The races here are benign. What a thread sees depends on the schedule, so it never reaches a pooled
// register or the output. Only what holds under every schedule does.

import "fmt"

// verdict is the start of the scratch buffer, where verdictSize bytes must be zero after a launch.
// That checks the reference too.
var verdict = pointer{space: global, base: "%scratch"}

// The words of the verdict.
const (
	brokenAt    = 0 // set when an invariant fails
	balanceAt   = 4 // to which each thread adds what it later takes away
	unwrittenAt = 8

	verdictSize = 16
)

func (g *generator) require(invariant string) {
	g.emit("@!%s red.global.or.b32 %s, 1", invariant, verdict.plus(brokenAt))
}

func (g *generator) scratchPlane(rows int) *plane {
	return g.reserve(&plane{space: global, scratch: true, size: 4, rows: rows, columns: g.threads * g.blocks})
}

// zeroedPlane returns a word for each thread, in memory that the given threads share and that is not compared.
func (g *generator) zeroedPlane(among agreement, rows int) (p *plane) {
	if among == wholeGrid || g.sharedSize+4*rows*g.threads > roomySharedSize || g.oneIn(2) {
		return g.scratchPlane(rows)
	}
	g.first(func() {
		p = g.newPlane(shared, 4, rows)
		for row := range rows {
			g.emit("st.shared.u32 %s, 0", g.slot(p, "0").plus(row*p.rowSize()))
		}
		g.syncBlock()
	})
	return p
}

// racedWord returns the address of a word that starts at zero, and that many threads use.
func (g *generator) racedWord() pointer {
	at := g.origin(g.zeroedPlane(wholeBlock, 1))
	if g.oneIn(4) {
		at = g.element(at, g.below(min(g.threads, 4)).register, 4)
	}
	return g.maybeGeneric(at)
}

// bid returns a word that later threads sometimes beat, and sometimes do not.
func (g *generator) bid() string {
	return g.compute(b32, "sub.s32", 1<<20, pick(g, "%thread", "%global", g.pooled(b32)))
}

// peekBeforeAtomic tries an atomic only if a load says that it may win, and later acts on the same decision.
func (g *generator) peekBeforeAtomic() {
	best, mine := g.racedWord(), g.bid()
	seen := g.compute(b32, fmt.Sprintf("ld%s%s.u32", pick(g, "", "", "", ".volatile", ".relaxed.gpu"), best.space), best)
	improves, stake := g.compute(pred, "setp.gt.u32", mine, seen), pick(g, "1", mine, seen)
	g.when(improves, func() {
		g.atomic("max.u32", mine)(best)
		g.emit("red.global.add.u32 %s, %s", verdict.plus(balanceAt), stake)
	})
	g.within(g.scope.together, func() {
		g.scope.targets, g.scope.mustFinish = nil, true
		if g.scope.together >= wholeBlock && !g.oneIn(4) {
			g.syncBlock()
		}
		if g.oneIn(2) {
			g.statements()
		}
	})
	g.when(improves, func() { g.emit("red.global.add.u32 %s, %s", verdict.plus(balanceAt), g.compute(b32, "neg.s32", stake)) })
}

// watchRise checks that a word which only rises is never seen to fall, nor below what the thread put there.
func (g *generator) watchRise() {
	at, mine, poll := g.racedWord(), g.bid(), g.choosePoll()
	before := poll(at)
	g.emit("red%s.max.u32 %s, %s", at.space, at, mine)
	g.require(g.compute(pred, "setp.ge.u32", poll(at), g.compute(b32, "max.u32", before, mine)))
}

// drawLots gives threads tickets, or one of them a prize. The sum of what they get does not depend on who gets it.
func (g *generator) drawLots() {
	prize := pick(g, g.atomic("add.u32", 1), g.atomic("exch.b32", 1), g.atomic("cas.b32", 0, 1))(g.racedWord())
	g.emit("red.global.add.u32 %s, %s", g.origin(g.reserve(&plane{space: global, size: 4, rows: 1, columns: 1})), prize)
}

// storeSameValue has any number of threads set one flag. A block reads its own between barriers.
func (g *generator) storeSameValue() {
	value := pick(g, "1", "%count")
	set := func(at pointer) { g.emit("%s st%s.u32 %s, %s", g.guard(oneThread), at.space, at, value) }
	if g.scope.together < wholeBlock || g.oneIn(2) {
		set(g.somewhereIn(g.origin(g.reserve(&plane{space: global, size: 4, rows: 1, columns: 4})), 16, 4, 4))
		return
	}
	flags := g.zeroedPlane(wholeBlock, 1)
	at := g.origin(flags)
	if flags.space == global {
		at = g.element(at, "%block", 4)
	}
	set(at)
	g.syncBlock()
	g.record(g.compute(b32, fmt.Sprintf("ld%s.u32", at.space), at))
	g.syncBlock()
}
