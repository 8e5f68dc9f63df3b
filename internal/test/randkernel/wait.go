package randkernel

// A wait is made of independent choices: who waits for whom, how a flag is raised, how it is polled, and by
// what way the news reaches the branch. Flags start at zero and are raised once, so the answer is the same
// under any fair schedule. Only the letters that the flags announce reach the output.

import "fmt"

// parties are the lanes of a warp, the threads or warps of a block, or the blocks of the grid.
type parties struct {
	size, span agreement // the threads that form one party, and all of them
	me, number string
}

func (g *generator) chooseParties() parties {
	switch among := min(g.scope.together, pick(g, wholeWarp, wholeBlock, wholeGrid, wholeGrid, wholeGrid)); {
	case among == wholeGrid:
		return parties{wholeBlock, among, "%block", pick(g, fmt.Sprint(g.blocks), g.compute(b32, "mul.lo.s32", g.special("nctaid.x"), g.special("nctaid.y")))}
	case among == wholeWarp:
		rest := g.compute(b32, "sub.s32", g.threads, g.compute(b32, "and.b32", "%thread", -warpSize))
		return parties{oneThread, among, "%lane", g.compute(b32, "min.u32", rest, warpSize)}
	case g.threads <= 2*warpSize && g.oneIn(2):
		return parties{oneThread, among, "%thread", g.blockSize()}
	default:
		return parties{wholeWarp, among, g.compute(b32, "shr.u32", "%thread", 5), fmt.Sprint((g.threads + warpSize - 1) / warpSize)}
	}
}

// leads tests whether this is the first thread of its warp or block.
func (g *generator) leads(of agreement) string {
	return g.compute(pred, "setp.eq.u32", map[agreement]string{oneThread: "0", wholeWarp: "%lane", wholeBlock: "%thread"}[of], 0)
}

// exchange is a wait in which each party posts a letter, and reads that of another.
type exchange struct {
	*generator
	parties
	flags, letters pointer // of party 0

	raised   int                      // the least value of a flag that is up
	raise    func(pointer)            // takes a flag from 0 to 1, after all that the thread has written
	poll     func(pointer) string     // reads a flag
	pollers  agreement                // the first thread of each of these polls
	waiters  agreement                // and so many loop with it
	announce func(news string) string // tells them a word that is 0 or 1
}

// onFirstVisits writes code that a thread runs only the first few times that it comes here.
// It tells write which visit this is, and how many there can be.
func (g *generator) onFirstVisits(write func(visit string, most int)) {
	if g.scope.depth == 0 {
		write("0", 1)
		return
	}
	const most = 3
	var visits string
	g.first(func() { visits = g.compute(b32, "mov.b32", 0) })
	visit := g.compute(b32, "mov.b32", visits)
	g.assign(visits, "add.s32", visits, 1)
	g.when(g.compute(pred, "setp.lt.u32", visit, most), func() { write(visit, most) })
}

func (g *generator) exchange() {
	if !g.hasExits && g.scope.mask == allLanes {
		g.onFirstVisits(g.exchangeInRow)
	}
}

// exchangeInRow uses one of so many rows of flags, since each is only raised once.
func (g *generator) exchangeInRow(row string, rows int) {
	x := &exchange{generator: g, parties: g.chooseParties(), raised: 1, raise: g.raiseAnyhow, poll: g.choosePoll()}
	if g.oneIn(3) {
		x.useOneAtomic()
	}
	x.flags, x.letters = x.cells(g.zeroedPlane(x.span, rows), row), x.cells(g.newPlane(global, 4, rows), row)
	x.chooseWaiters()

	// With barriers round it, and few threads in it, a wait can stay in a fast plan.
	fenced := g.scope.together >= wholeBlock && !g.oneIn(3)
	if fenced {
		g.syncBlock()
	}
	pick(g, x.withNeighbour, x.inChain, x.withAll, x.withAll, x.byCounter)()
	if fenced {
		g.syncBlock()
	}
}

// cells returns the address of party 0's word in a row of p, which has one for each thread.
func (x *exchange) cells(p *plane, row string) pointer {
	first := "0"
	if x.span == wholeWarp {
		first = x.compute(b32, "and.b32", "%thread", -warpSize)
	}
	if x.span != wholeGrid && p.space == global {
		first = x.compute(b32, "mad.lo.s32", "%block", x.threads, first)
	}
	return x.element(x.origin(p), x.compute(b32, "mad.lo.s32", row, p.columns, first), 4)
}

// chooseWaiters decides which threads of a party poll, and how the others learn what they saw.
func (x *exchange) chooseWaiters() {
	x.pollers, x.waiters = pick(x.generator, x.size, x.size, x.size, oneThread), oneThread
	x.announce = func(news string) string { return news }
	truth := func(news string) string { return x.compute(pred, "setp.ne.u32", news, 0) }
	switch {
	case x.size == wholeBlock && x.oneIn(5):
		x.pollers, x.waiters = wholeBlock, wholeBlock
		x.announce = pick(x.generator, x.broadcast, func(news string) string {
			return x.compute(b32, x.barrierOpcode()+".red.popc.u32", 0, truth(news))
		})
	case x.size >= wholeWarp && x.oneIn(4):
		x.pollers, x.waiters = pick(x.generator, x.size, wholeWarp), wholeWarp
		x.announce = pick(x.generator,
			func(news string) string { return x.compute(b32, "vote.sync.ballot.b32", truth(news), allLanes) },
			func(news string) string { return x.compute(b32, "shfl.sync.idx.b32", news, 0, 31, allLanes) })
	}
}

// broadcast gives the block the first thread's word.
func (g *generator) broadcast(word string) string {
	at := g.origin(g.reserve(&plane{space: shared, size: 4, rows: 1, columns: 1}))
	g.emit("@%s st.shared.u32 %s, %s", g.leads(wholeBlock), at, word)
	g.syncBlock()
	word = g.compute(b32, "ld.shared.u32", at)
	g.syncBlock()
	return word
}

// neighbour returns another party, higher or lower, of which no other is the neighbour.
func (x *exchange) neighbour() string {
	if x.oneIn(3) {
		return x.compute(b32, "sub.s32", x.compute(b32, "sub.s32", x.number, 1), x.me)
	}
	return x.compute(b32, "rem.u32", x.compute(b32, "add.s32", x.me, pick(x.generator, 1, 1, 2, 33)), x.number)
}

func (x *exchange) withNeighbour() {
	x.mayChangeFlag()
	x.post(x.me)
	x.receiveFrom(x.neighbour())
}

// inChain has each party wait for the one before it, or after it, and only then post.
func (x *exchange) inChain() {
	x.mayChangeFlag()
	other := x.compute(b32, "add.s32", x.me, pick(x.generator, 1, -1))
	x.when(x.compute(pred, "setp.lt.u32", other, x.number), func() { x.receiveFrom(other) })
	x.post(x.me)
}

// mayChangeFlag may choose a poll that takes the flag down again, or one that counts in its low bits.
func (x *exchange) mayChangeFlag() {
	switch {
	case x.oneIn(6):
		x.raised, x.poll = 1<<30, x.atomic("add.u32", 1)
	case x.oneIn(4) && x.pollers == x.size:
		x.poll = x.atomic("exch.b32", 0)
	}
}

func (x *exchange) receiveFrom(party string) {
	x.receive(party, func() { x.await(party, fmt.Sprint(x.raised)) })
}

// withAll waits for the flag of every party.
func (x *exchange) withAll() {
	x.post(x.me)
	x.receive(x.neighbour(), func() {
		switch x.IntN(4) {
		case 0:
			x.countTo(x.number, func(party string) { x.await(party, "1") })
		case 1: // in passes over all of them
			x.spin(func() string {
				sum := x.compute(b32, "mov.b32", 0)
				x.countTo(x.number, func(party string) { x.assign(sum, "add.s32", sum, x.look(party, "1")) })
				return x.compute(pred, "setp.ge.u32", sum, x.number)
			})
		default: // in one loop, which moves on when it can
			party := x.compute(b32, "mov.b32", 0)
			x.spin(func() string {
				x.assign(party, "add.s32", party, x.look(party, "1"))
				return x.compute(pred, "setp.ge.u32", party, x.number)
			})
		}
	})
}

// byCounter has all parties add to one flag.
func (x *exchange) byCounter() {
	x.post("0")
	x.receive(x.neighbour(), func() { x.await("0", x.number) })
}

// post writes the party's letter, and then raises a flag.
func (x *exchange) post(flag string) {
	x.when(x.leads(x.size), func() {
		x.emit("st.global.u32 %s, %s", x.element(x.letters, x.me, 4), x.compute(b32, "xor.b32", x.pooled(b32), "%trace"))
		at := x.maybeGeneric(x.element(x.flags, x.compute(b32, "mov.b32", flag), 4))
		if flag == x.me && x.raised == 1 { // nothing else changes the flag while it is down
			x.raise(at)
		} else {
			x.emit("red.release.gpu%s.add.u32 %s, %d", at.space, at, x.raised)
		}
	})
}

// useOneAtomic raises and polls with the same instruction, so that a compiler sees only one kind of write to the flags.
func (x *exchange) useOneAtomic() {
	op, before := "cas.b32", []any{0}
	if x.oneIn(3) {
		op, before = x.word("or.b32 max.u32 add.u32"), nil
	}
	x.poll = x.atomic(op, append(before, 0)...)
	x.raise = func(at pointer) {
		x.fence()
		x.atomic(op, append(before, 1)...)(at)
	}
}

// receive runs wait in the threads that wait, and has those that polled read a party's letter.
func (x *exchange) receive(party string, wait func()) {
	waits := x.leads(x.pollers)
	if x.waiters >= x.pollers {
		waits = x.leads(oneThread)
	} else if x.waiters == wholeWarp {
		waits = x.compute(pred, "setp.lt.u32", "%thread", warpSize)
	}
	x.when(waits, func() {
		wait()
		x.when(x.leads(x.pollers), func() {
			x.fence()
			x.record(x.compute(b32, "ld.global.u32", x.element(x.letters, party, 4)))
		})
	})
}

func (x *exchange) await(party, goal string) {
	x.spin(func() string { return x.compute(pred, "setp.ne.u32", x.look(party, goal), 0) })
}

// look returns 1 in all the waiters if a party's flag has reached goal, and otherwise 0.
func (x *exchange) look(party, goal string) string {
	news := x.compute(b32, "mov.b32", 0)
	read := func() {
		seen := x.relay(x.poll(x.maybeGeneric(x.element(x.flags, x.compute(b32, "mov.b32", party), 4))))
		x.assign(news, "selp.b32", 1, 0, x.compute(pred, "setp.ge.u32", seen, goal))
	}
	if x.waiters == oneThread {
		read()
	} else {
		x.when(x.leads(x.pollers), read)
	}
	return x.announce(news)
}
