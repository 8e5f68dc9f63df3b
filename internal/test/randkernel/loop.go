package randkernel

import "slices"

// loop is a counted loop that is being written. All its forms make the same trips, except that one
// with its only test at the bottom makes at least one.
type loop struct {
	*generator
	counter, limit string
	end            string
	body           func(end string)
	firstTrip      *statement
}

func (g *generator) loop() {
	g.repeat(g.narrower(), func(end string) { g.statements(end) })
}

// repeat writes a counted loop, in one of the forms that compilers give it.
func (g *generator) repeat(together agreement, body func(end string)) {
	l := &loop{generator: g, limit: g.rounds(together), counter: g.compute(b32, "mov.b32", 0), end: g.label(), body: body}
	g.within(together, func() {
		g.scope.counters = append(slices.Clip(g.scope.counters), l.counter)
		switch {
		case !g.reshapes || g.oneIn(3):
			l.cycle(pick(g, atTop, atBottom, rotated), false)
		case g.oneIn(5):
			l.unroll()
		case g.oneIn(4):
			l.peel()
		default:
			l.cycle(pick(g, atTop, atBottom, rotated, rotated), true)
		}
	})
	g.emit("%s:", l.end)
}

// testPlace is where a loop tests its counter.
type testPlace int

const (
	atTop testPlace = iota
	atBottom
	rotated // at the bottom, and once before the loop
)

// cycle writes the loop proper. If it rejects, it shares its header with a do-while or a continue,
// so that each thread goes round a number of times of its own for each trip that counts.
func (l *loop) cycle(test testPlace, rejects bool) {
	top, latch, state := l.label(), l.label(), ""
	if rejects {
		state = l.compute(b32, "mad.lo.s32", "%global", 0x2545f491, l.pooled(b32))
	}
	if test == rotated {
		l.leaveIfDone()
	}
	l.emit("%s:", top)
	if test == atTop {
		l.leaveIfDone()
	}
	if rejects {
		again := top
		if test == rotated && l.oneIn(2) {
			again = latch
		}
		l.assign(state, "mad.lo.s32", state, 1664525, 1013904223)
		l.alone()
		l.emit("@%s bra %s", l.compute(pred, "setp.lt.s32", state, 0), again)
		l.scope.spread = max(l.scope.spread, straggling)
	}
	l.trip()
	l.emit("%s:", latch)
	if test == atTop {
		l.emit("bra %s", top)
	} else {
		l.emit("@%s bra %s", l.compute(pred, "setp.lt.u32", l.counter, l.limit), top)
	}
}

// peel writes the first trip before the loop. Now and then only some threads take it there.
func (l *loop) peel() {
	rest := l.label()
	l.leaveIfDone()
	if l.oneIn(2) {
		l.emit("%s bra %s", l.guard(l.fork()), rest)
	}
	l.trip()
	l.emit("%s:", rest)
	l.cycle(pick(l.generator, atTop, rotated), false)
}

// unroll makes two trips at a time, and the odd one before or after them.
func (l *loop) unroll() {
	pairs := func() {
		top, end := l.label(), l.label()
		twoLeft := func() string { return l.compute(pred, "setp.ge.s32", l.compute(b32, "sub.s32", l.limit, l.counter), 2) }
		l.emit("@!%s bra %s", twoLeft(), end)
		l.emit("%s:", top)
		l.trip()
		l.trip()
		l.emit("@%s bra %s", twoLeft(), top)
		l.emit("%s:", end)
	}
	remainder := func() {
		end := l.label()
		l.emit("@%s bra %s", l.compute(pred, "setp.eq.u32", l.compute(b32, "and.b32", l.limit, 1), 0), end)
		l.trip()
		l.emit("%s:", end)
	}
	parts := []func(){pairs, remainder}
	for _, i := range l.Perm(len(parts)) {
		parts[i]()
	}
}

func (l *loop) leaveIfDone() {
	l.emit("@%s bra %s", l.compute(pred, "setp.ge.s32", l.counter, l.limit), l.end)
}

// trip writes the body and counts it. Each further call writes a copy.
func (l *loop) trip() {
	if l.firstTrip != nil {
		l.duplicate(l.firstTrip)
		return
	}
	l.firstTrip = l.original(func() {
		if l.reshapes {
			l.maybeSynchronise()
		}
		l.body(l.end)
		l.assign(l.counter, "add.s32", l.counter, 1)
	})
}

// tangle writes a loop with two entries.
func (g *generator) tangle() {
	together, top, middle, end := g.narrower(), g.label(), g.label(), g.label()
	left := g.compute(b32, "mov.b32", g.rounds(together))
	g.emit("%s bra %s", g.guard(together), middle)
	g.within(together, func() {
		g.emit("%s:", top)
		g.statements(middle, end)
		g.emit("%s:", middle)
		g.statements(end)
	})
	g.assign(left, "sub.s32", left, 1)
	g.emit("@%s bra %s", g.compute(pred, "setp.gt.s32", left, 0), top)
	g.emit("%s:", end)
}

// countTo writes a plain loop that makes a trip for each index below limit, which is at least 1.
func (g *generator) countTo(limit string, body func(index string)) {
	index, top := g.compute(b32, "mov.b32", 0), g.label()
	g.emit("%s:", top)
	body(index)
	g.assign(index, "add.s32", index, 1)
	g.emit("@%s bra %s", g.compute(pred, "setp.lt.u32", index, limit), top)
}
