package randkernel

func (g *generator) lockInEachThread() {
	const mostThreads = 200 // since each may spin while all the others have their turns
	if g.threads*g.blocks <= mostThreads {
		g.onFirstVisits(func(string, int) { g.addUnderLock(pick(g, wholeBlock, wholeGrid), pick(g, 1, 1, min(g.threads, 4))) })
	}
}

func (g *generator) lockInFirstThread() {
	g.syncBlock()
	g.when(g.compute(pred, "setp.eq.u32", g.word("%thread %x"), 0), func() { g.addUnderLock(wholeGrid, 1) })
	g.syncBlock()
}

// addUnderLock spins until it has the lock of one of so many sums, which the given threads share.
func (g *generator) addUnderLock(among agreement, sums int) {
	locks, which := g.zeroedPlane(among, 2), g.below(sums).register
	sum := g.origin(g.newPlane(global, 4, 1))
	lock := g.origin(locks)
	if among == wholeBlock {
		own := g.compute(b32, "mul.lo.s32", "%block", g.threads)
		if sum = g.element(sum, own, 4); locks.space == global {
			lock = g.element(lock, own, 4)
		}
	}
	lock, sum = g.element(lock, which, 4), g.element(sum, which, 4)
	term := g.pooled(b32)
	add := func(release string) {
		g.fence()
		g.emit("st.global.u32 %s, %s", sum, g.compute(b32, "add.s32", g.compute(b32, "ld.global.u32", sum), term))
		if g.oneIn(2) {
			g.emit("st.release.gpu%s.u32 %s, %s", lock.space, lock, release)
		} else {
			g.fence()
			g.atomic("exch.b32", release)(lock)
		}
	}
	take := pick(g, g.atomic("exch.b32", 1), g.atomic("or.b32", 1), g.atomic("cas.b32", 0, 1))
	try := func() string { return g.compute(pred, "setp.eq.u32", g.relay(take(lock)), 0) }
	switch {
	case among == wholeBlock && g.oneIn(2): // Between blocks, each ticket could wait for the system to schedule a worker.
		ticket, poll := g.atomic("add.u32", 1)(lock.plus(locks.rowSize())), g.choosePoll()
		g.spin(func() string { return g.compute(pred, "setp.eq.u32", g.relay(poll(lock)), ticket) })
		add(g.compute(b32, "add.s32", ticket, 1))
	case g.oneIn(3): // as programs had to before sm_70
		g.spin(func() string {
			taken := try()
			g.when(taken, func() { add("0") })
			return taken
		})
	default:
		g.spin(try)
		add("0")
	}
}
