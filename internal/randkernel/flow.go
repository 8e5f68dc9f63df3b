package randkernel

import (
	"fmt"
	"math"
	"slices"
)

// agreement is a set of threads in which something is the same.
type agreement int

const (
	oneThread agreement = iota
	wholeWarp           // or the lanes of it that the scope's mask names
	wholeBlock
)

// maxCount bounds the rounds of a loop, and the kernel's %count.
const maxCount = 5

// allLanes is the mask of a whole warp.
const allLanes = "-1"

// scope says what a statement may do where it stands.
type scope struct {
	together agreement // the threads that all come here if one does, unless they have exited
	mask     string
	depth    int
	counters []string // of the loops round it, below maxCount
	targets  []target
}

// target is a label that the threads which are together there may only jump to together.
type target struct {
	label    string
	together agreement
}

type statementKind struct {
	write  func(*generator)
	weight int
	needs  agreement
	nests  bool
}

var statementKinds = []statementKind{
	{write: (*generator).integer, weight: 8},
	{write: (*generator).float, weight: 3},
	{write: (*generator).convert, weight: 3},
	{write: (*generator).compare, weight: 2},
	{write: (*generator).readInput, weight: 6},
	{write: (*generator).walkInput, weight: 2},
	{write: (*generator).stride, weight: 3},
	{write: (*generator).chase, weight: 2},
	{write: (*generator).readTable, weight: 1},
	{write: (*generator).useOwn, weight: 6},
	{write: (*generator).storeIfLess, weight: 2},
	{write: (*generator).walkOwn, weight: 2},
	{write: (*generator).useFrame, weight: 3},
	{write: (*generator).useEither, weight: 1},
	{write: (*generator).readBoard, weight: 2},
	{write: (*generator).atomicOnOwn, weight: 1},
	{write: (*generator).count, weight: 2},
	{write: (*generator).lockInEachThread, weight: 1},
	{write: (*generator).call, weight: 1},
	{write: (*generator).badAccess, weight: 2},
	{write: (*generator).jump, weight: 3},
	{write: (*generator).exit, weight: 1},
	{write: (*generator).branch, weight: 5, nests: true},
	{write: (*generator).loop, weight: 4, nests: true},
	{write: (*generator).tangle, weight: 1, nests: true},
	{write: (*generator).table, weight: 1, nests: true},
	{write: (*generator).maskedBranch, weight: 1, nests: true, needs: wholeWarp},
	{write: (*generator).inTiles, weight: 1, nests: true, needs: wholeWarp},
	{write: (*generator).collective, weight: 4, needs: wholeWarp},
	{write: (*generator).swapInLockstep, weight: 1, needs: wholeWarp},
	{write: (*generator).multiply, weight: 2, needs: wholeWarp},
	{write: (*generator).barrier, weight: 2, needs: wholeBlock},
	{write: (*generator).publish, weight: 4, needs: wholeBlock},
	{write: (*generator).lockInFirstThread, weight: 1, needs: wholeBlock},
	{write: (*generator).idleBarrier, weight: 1, needs: wholeBlock},
	{write: (*generator).treeSum, weight: 1, needs: wholeBlock},
	{write: (*generator).uniformArithmetic, weight: 2, needs: wholeBlock},
}

func (g *generator) chooseCharacter() {
	g.wordsOnly, g.generic, g.warpsExitWhole = g.oneIn(3), g.oneIn(2), g.oneIn(3)
	for i, kind := range statementKinds {
		if i == 0 || g.IntN(8) < 2+kind.weight {
			g.kinds = append(g.kinds, slices.Repeat([]statementKind{kind}, kind.weight*pick(g, 1, 1, 3))...)
		}
	}
}

func (g *generator) statement() {
	const maxDepth = 3
	kind := pick(g, g.kinds...)
	if kind.needs <= g.scope.together && (!kind.nests || g.scope.depth < maxDepth) {
		g.budget--
		g.group(func() { kind.write(g) })
	}
}

// within runs write in a scope that only the given threads enter together.
func (g *generator) within(together agreement, write func()) {
	outer := g.scope
	g.scope.together = together
	g.scope.depth++
	g.scope.targets = slices.DeleteFunc(slices.Clone(outer.targets), func(t target) bool { return t.together > together })
	write()
	g.scope = outer
}

// statements writes a few, from which a jump may lead to their end or to the labels.
func (g *generator) statements(labels ...string) {
	outer, end := g.scope.targets, g.label()
	for _, label := range append(labels, end) {
		g.scope.targets = append(slices.Clip(g.scope.targets), target{label, g.scope.together})
	}
	for range 1 + g.IntN(5) {
		if g.budget > 0 {
			g.statement()
		}
	}
	g.emit("%s:", end)
	g.scope.targets = outer
}

// narrower chooses the threads that stay together in a nested scope.
func (g *generator) narrower() agreement {
	return min(g.scope.together, pick(g, oneThread, oneThread, wholeWarp, wholeBlock, wholeBlock))
}

// agreed returns a word that is the same in the given threads.
func (g *generator) agreed(among agreement) string {
	switch {
	case among == oneThread && !g.oneIn(6):
		return pick(g, g.pooled(b32), g.pooled(b32), "%x", "%y", "%thread", "%global", "%lane")
	case among <= wholeWarp && !g.oneIn(6):
		return g.compute(b32, "shr.u32", "%thread", 5)
	}
	return pick(g, g.pooled(uniform), "%count", "%block")
}

func (g *generator) condition(among agreement) string {
	if among == oneThread && g.oneIn(4) {
		return g.pooled(pred)
	}
	x := g.agreed(among)
	if g.oneIn(10) {
		wide := g.compute(b64, "add.s64", g.compute(b64, "cvt.s64"+g.word(".s32 .u32"), x), pick[int64](g, 0, -3, 1<<32, math.MaxInt64-9))
		return g.compute(pred, "setp."+g.word("lt le gt ge eq ne")+g.word(".s64 .u64"), wide, g.compute(b64, "cvt.s64.s32", g.agreed(among)))
	}
	if g.oneIn(10) {
		x = g.compute(b32, "add.s32", x, pick(g, -3, -40, math.MaxInt32-9))
	}
	if g.oneIn(2) {
		return g.compute(pred, "setp."+g.word("eq ne")+".b32", g.compute(b32, "and.b32", x, pick(g, 1, 2, 3, 8, 31)), 0)
	}
	return g.compute(pred, "setp."+g.word("lt le gt ge eq ne")+g.word(".s32 .u32"), x, pick[any](g, g.IntN(4), g.IntN(g.threads+1), g.agreed(among)))
}

func (g *generator) guard(among agreement) string { return g.word("@ @!") + g.condition(among) }

// rounds returns a count, up to maxCount, that is the same in the given threads.
func (g *generator) rounds(among agreement) string {
	if g.oneIn(4) {
		return pick(g, "%count", fmt.Sprint(g.IntN(maxCount+1)))
	}
	return g.compute(b32, "rem.u32", g.agreed(among), pick(g, 4, maxCount+1))
}

func (g *generator) jump() {
	if len(g.scope.targets) > 0 {
		t := pick(g, g.scope.targets...)
		g.emit("%s bra %s", g.guard(t.together), t.label)
	}
}

func (g *generator) exit() {
	switch {
	case g.oneIn(3):
		g.emit("@%s trap", g.compute(pred, "setp.eq.u32", g.agreed(g.narrower()), g.IntN(2000)))
	case !g.warpsExitWhole:
		g.emit("%s %s", g.guard(g.narrower()), g.word("exit ret"))
	case g.scope.together >= wholeWarp && g.scope.mask == allLanes:
		g.emit("%s %s", g.guard(max(g.narrower(), wholeWarp)), g.word("exit ret"))
	}
}

func (g *generator) branch() {
	together, otherwise, end := g.narrower(), g.label(), g.label()
	g.emit("%s bra %s", g.guard(together), otherwise)
	g.within(together, func() {
		g.statements()
		g.emit("bra %s", end)
		g.emit("%s:", otherwise)
		if g.oneIn(2) {
			g.statements()
		}
	})
	g.emit("%s:", end)
}

// maskedBranch is a divergent branch whose lanes know each other, and so may use collectives.
func (g *generator) maskedBranch() {
	cond, end := g.condition(oneThread), g.label()
	mask := g.compute(b32, "vote.sync.ballot.b32", cond, g.scope.mask)
	g.emit("@!%s bra %s", cond, end)
	g.within(wholeWarp, func() {
		g.scope.mask, g.scope.targets = mask, nil
		g.statements()
	})
	g.emit("%s:", end)
}

// inTiles divides each warp into tiles, whose collectives name only their own lanes.
func (g *generator) inTiles() {
	size := pick(g, 2, 8, 16)
	first := g.compute(b32, "and.b32", "%lane", -size)
	mask := g.compute(b32, "and.b32", g.compute(b32, "shl.b32", 1<<size-1, first), g.scope.mask)
	g.within(wholeWarp, func() {
		g.scope.mask = mask
		g.group(g.collective)
		g.statements()
	})
}

func (g *generator) loop() {
	together := g.narrower()
	g.repeat(together, func(end string) { g.statements(end) })
}

// repeat writes a counted loop, with its test at the top or at the bottom.
func (g *generator) repeat(together agreement, body func(end string)) {
	limit, counter, top, end := g.rounds(together), g.compute(b32, "mov.b32", 0), g.label(), g.label()
	testFirst := g.oneIn(2)
	g.emit("%s:", top)
	if testFirst {
		g.emit("@%s bra %s", g.compute(pred, "setp.ge.s32", counter, limit), end)
	}
	g.within(together, func() {
		g.scope.counters = append(slices.Clip(g.scope.counters), counter)
		body(end)
	})
	g.assign(counter, "add.s32", counter, 1)
	if testFirst {
		g.emit("bra %s", top)
	} else {
		g.emit("@%s bra %s", g.compute(pred, "setp.lt.u32", counter, limit), top)
	}
	g.emit("%s:", end)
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

// table writes a switch whose cases fall through.
func (g *generator) table() {
	together, list, cases := g.narrower(), g.label(), []string{g.label(), g.label(), g.label()}
	index := g.compute(b32, "and.b32", g.agreed(together), 3)
	g.emit("%s: .branchtargets %s, %s, %s, %s", list, cases[0], cases[1], cases[2], pick(g, cases...))
	g.emit("brx.idx %s, %s", index, list)
	g.within(together, func() {
		for _, label := range cases[:2] {
			g.emit("%s:", label)
			g.statements(cases[2])
		}
	})
	g.emit("%s:", cases[2])
}

func (g *generator) call() {
	if g.oneIn(3) {
		g.emit("call (%s), recur, (%s, %s)", g.pooled(b32), g.compute(b32, "mov.b32", g.rounds(oneThread)), g.pooled(b32))
	} else {
		g.emit("call (%s), bump, (%s, %s)", g.pooled(b32), g.privateWord(), g.pooled(b32))
	}
}
