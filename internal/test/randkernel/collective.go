package randkernel

// From sm_70 on, a collective waits for the lanes of its mask that have not exited to give the same mask to
// the same kind of instruction, wherever that stands. So it has one answer if those lanes all run the same
// series of collectives, whatever else they do.

import "fmt"

const warpSize = 32

func (g *generator) collective() { g.chooseCollective()() }

// maybeSynchronise often writes something that shows whether the threads that belong together are together.
func (g *generator) maybeSynchronise() {
	choices := []func(){g.collective, g.collective, g.swapInLockstep}
	if g.scope.together >= wholeBlock {
		choices = append(choices, g.publish)
	}
	if g.meets && g.scope.depth < maxDepth {
		choices = append(choices, g.meet, g.meet)
	}
	if g.scope.together >= wholeWarp && !g.oneIn(3) {
		g.group(pick(g, choices...))
	}
}

// chooseCollective returns a function that writes one kind of collective, with other operands each time.
func (g *generator) chooseCollective() (write func()) {
	switch g.IntN(10) {
	case 0:
		return g.ballot
	case 1:
		opcode := "vote.sync." + g.word("all any uni") + ".pred"
		return func() { g.observe(pred, opcode, g.condition(g.narrower()), g.members()) }
	case 2:
		opcode := "redux.sync." + g.word("min.u32 max.s32 and.b32 or.b32 xor.b32")
		return func() { g.observe(b32, opcode, g.pooled(b32), g.members()) }
	case 3:
		return g.warpSum
	case 4:
		opcode := "match." + g.word("any any all") + ".sync"
		return func() {
			g.observe(b32, opcode+".b32", g.compute(b32, "and.b32", g.pooled(b32), 3), g.members())
			g.observe(b32, opcode+".b64", g.compute(b64, "and.b64", g.pooled(b64), "0x10000000001"), g.members())
		}
	case 5:
		return pick(g, g.swapBetweenSyncs, g.swapBetweenSyncs, g.syncWarp, func() { g.emit("membar.gl") })
	}
	mode := g.word("up down bfly idx")
	return func() { g.shuffle(mode) }
}

// observe emits an instruction whose result goes to a pooled register, and records that.
func (g *generator) observe(c class, opcode string, operands ...any) {
	result := g.pooled(c)
	g.assign(result, opcode, operands...)
	g.record(g.asWord(c, result))
}

// members returns the scope's mask, at times in a register that a compiler cannot tell is equal to it.
func (g *generator) members() string {
	if !g.oneIn(3) || !g.meets && !g.oneIn(3) {
		return g.scope.mask
	}
	return g.compute(b32, "xor.b32", g.zeroWord(pick(g, oneThread, wholeBlock)), g.scope.mask)
}

func (g *generator) syncWarp() { g.emit("bar.warp.sync %s", g.members()) }

func (g *generator) ballot() {
	if g.oneIn(4) {
		g.record(g.callFor("oddLanes", g.pooled(b32), g.compute(b32, "mov.b32", g.members())))
	} else {
		g.observe(b32, "vote.sync.ballot.b32", g.condition(oneThread), g.members())
	}
}

// butterfly adds up a word over the warp in a few steps, which the loops plan joins.
func (g *generator) butterfly() {
	sum := g.pooled(b32)
	for range 2 + g.IntN(4) {
		sum = g.compute(b32, "add.s32", sum, g.compute(b32, "shfl.sync.bfly.b32", sum, 1<<g.IntN(5), 31, g.scope.mask))
	}
	g.observe(b32, "mov.b32", sum)
}

func (g *generator) warpSum() {
	if g.scope.tile == warpSize && g.threads%warpSize == 0 && g.warpsExitWhole && !g.meets && g.oneIn(2) {
		g.butterfly()
	} else if g.meets && g.oneIn(3) {
		depth := g.compute(b32, "mov.b32", g.rounds(oneThread))
		g.record(g.callFor("sumAtDepth", depth, g.pooled(b32), g.compute(b32, "mov.b32", g.members())))
	} else {
		g.observe(b32, "redux.sync.add.s32", g.pooled(b32), g.members())
	}
}

// shuffle reads another lane. PTX leaves open what a lane that takes no part gives, so that is dropped.
func (g *generator) shuffle(mode string) {
	width := pick(g, 32, 32, 32, 16, 8)
	complete := g.scope.tile > 0 && g.threads%warpSize == 0 && g.warpsExitWhole
	if complete {
		width = min(width, g.scope.tile)
	}
	clamp := (warpSize - width) << 8
	if mode != "up" {
		clamp |= 31
	}
	lane := pick(g, fmt.Sprint(1<<g.IntN(5)), fmt.Sprint(g.IntN(32)), g.agreed(g.narrower()), g.compute(b32, "mul.lo.s32", "%lane", g.IntN(8)))
	if complete && mode == "bfly" && g.scope.tile < warpSize {
		lane = g.compute(b32, "and.b32", lane, width-1)
	}
	value := g.fresh(b32)
	g.assign(value+pick(g, "", "", "|"+g.pooled(pred)), "shfl.sync."+mode+".b32", g.pooled(b32), lane, clamp, g.members())
	if !complete {
		present := g.compute(b32, "vote.sync.ballot.b32", g.compute(pred, "setp.eq.u32", "%lane", "%lane"), g.members())
		value = g.compute(b32, "selp.b32", value, 0, g.hasLane(present, g.source(mode, lane, width)))
	}
	g.observe(b32, "mov.b32", value)
}

// source returns the lane that a shuffle reads, unless it is out of range and reads itself.
func (g *generator) source(mode, lane string, width int) string {
	if mode == "idx" {
		return g.compute(b32, "or.b32", g.compute(b32, "and.b32", "%lane", -width), g.compute(b32, "and.b32", lane, width-1))
	}
	return g.compute(b32, map[string]string{"up": "sub.s32", "down": "add.s32", "bfly": "xor.b32"}[mode], "%lane", lane)
}

// hasLane tests a mask for a lane, which wraps round.
func (g *generator) hasLane(mask, lane string) string {
	shifted := g.compute(b32, "shr.u32", mask, g.compute(b32, "and.b32", lane, warpSize-1))
	return g.compute(pred, "setp.ne.u32", g.compute(b32, "and.b32", shifted, 1), 0)
}

// swapBetweenSyncs passes words among the members through shared memory.
func (g *generator) swapBetweenSyncs() { g.swap(&g.synced, "", g.syncWarp) }

// swapInLockstep passes words round a warp through volatile shared memory, as programs did before shuffles.
// That needs a converged warp, so lanes that may have drifted apart are first brought together.
func (g *generator) swapInLockstep() {
	if g.scope.mask != allLanes {
		return
	}
	between := func() {}
	if g.scope.spread >= straggling {
		g.syncWarp()
	}
	if g.scope.spread == duplicated {
		between = g.syncWarp
	}
	g.swap(&g.lockstep, ".volatile", between)
}

// swap stores a word in a plane, which it makes if need be, and loads that of another member. It calls sync after each.
func (g *generator) swap(through **plane, order string, sync func()) {
	at := func(thread string) pointer { return g.element(g.origin(*through), thread, 4) }
	if *through == nil {
		g.first(func() {
			*through = g.newPlane(shared, 4, 1)
			g.emit("st%s.shared.u32 %s, %%global", order, at("%thread"))
			g.emit("bar.warp.sync -1")
		})
	}
	partner := g.compute(b32, "min.u32", g.compute(b32, "xor.b32", "%thread", g.IntN(pick(g, 2, 8, 32))), g.threads-1)
	if g.scope.mask != allLanes {
		partner = g.compute(b32, "selp.b32", partner, "%thread", g.hasLane(g.scope.mask, partner))
	}
	g.emit("st%s.shared.u32 %s, %s", order, at("%thread"), g.pooled(b32))
	sync()
	g.observe(b32, "ld"+order+".shared.u32", at(partner))
	sync()
}

// meet writes one collective that its members come to in different arms of a branch, or on different trips of a loop.
func (g *generator) meet() {
	write, end, arms := g.chooseCollective(), g.label(), pick(g, 1, 2, 2, 2, 3)
	for arm := range arms {
		next := g.label()
		if arm < arms-1 {
			g.emit("%s bra %s", g.guard(oneThread), next)
		}
		g.alone()
		if arms == 1 || g.oneIn(5) {
			due := g.rounds(oneThread)
			g.countTo(fmt.Sprint(maxCount+1), func(trip string) { g.when(g.compute(pred, "setp.eq.u32", trip, due), write) })
		} else {
			write()
		}
		g.alone()
		g.emit("bra %s", end)
		g.emit("%s:", next)
	}
	g.emit("%s:", end)
}

// among runs write in a scope whose collectives name only the lanes of mask, which form a whole tile if that is not 0.
func (g *generator) among(mask string, tile int, write func()) {
	g.within(wholeWarp, func() {
		g.scope.mask, g.scope.tile, g.scope.targets = mask, tile, nil
		write()
	})
}

// maskedBranch is a divergent branch whose lanes know each other, and so may use collectives.
func (g *generator) maskedBranch() {
	cond, otherwise, end := g.compute(pred, "mov.pred", g.condition(oneThread)), g.label(), g.label()
	mask := g.compute(b32, "vote.sync.ballot.b32", cond, g.members())
	g.among(mask, 0, func() {
		g.branchUnless(cond, otherwise)
		g.maybeSynchronise()
		g.statements()
	})
	g.emit("bra %s", end)
	g.emit("%s:", otherwise)
	if g.oneIn(2) {
		g.among(g.compute(b32, "xor.b32", mask, g.scope.mask), 0, g.maybeSynchronise)
	}
	g.emit("%s:", end)
}

// inTiles divides the members into tiles, or into the groups that agree on a key.
func (g *generator) inTiles() {
	body := func() {
		g.group(g.collective)
		g.maybeSynchronise()
		g.statements()
	}
	if g.oneIn(4) {
		g.among(g.compute(b32, "match.any.sync.b32", g.compute(b32, "and.b32", g.agreed(oneThread), 3), g.members()), 0, body)
		return
	}
	size := pick(g, 2, 8, 16)
	mask := g.compute(b32, "shl.b32", 1<<size-1, g.compute(b32, "and.b32", "%lane", -size))
	g.among(g.compute(b32, "and.b32", mask, g.scope.mask), min(size, g.scope.tile), body)
}
