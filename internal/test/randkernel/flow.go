package randkernel

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// agreement is a set of threads in which something is the same.
type agreement int

const (
	oneThread agreement = iota
	wholeWarp           // or the lanes of it that the scope's mask names
	wholeBlock
	wholeGrid
)

// spread is how far apart, in the code, threads that belong together may be.
type spread int

const (
	converged  spread = iota
	straggling        // they run the same instructions, but come by different ways
	duplicated        // they may run different copies of the instructions
)

// maxCount bounds the rounds of a loop, and the kernel's %count.
const maxCount = 5

// allLanes is the mask of a whole warp.
const allLanes = "-1"

// scope says what a statement may do where it stands.
type scope struct {
	together agreement // the threads that all come here if one does, unless they have exited
	spread   spread
	mask     string
	tile     int // the lanes that mask names, if they are a whole tile, and otherwise 0
	depth    int
	counters []string // of the loops round it, below maxCount
	targets  []target

	mustFinish bool // no thread may exit
}

// outermost returns the scope of the kernel's body. A wait may leave lanes behind anywhere after it.
func (g *generator) outermost() scope {
	s := scope{together: wholeGrid, mask: allLanes, tile: warpSize}
	if g.waits {
		s.spread = straggling
	}
	if g.mesh != nil {
		s.together = oneThread
	}
	return s
}

// target is a label that the threads which are together there may only jump to together.
type target struct {
	label    string
	together agreement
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
	return min(g.scope.together, pick(g, oneThread, oneThread, wholeWarp, wholeBlock, pick(g, wholeBlock, wholeGrid)))
}

// agreed returns a word that is the same in the given threads.
func (g *generator) agreed(among agreement) string {
	switch {
	case among == oneThread && !g.oneIn(6):
		return pick(g, g.pooled(b32), g.pooled(b32), "%x", "%y", "%thread", "%global", "%lane")
	case among == wholeGrid:
		return pick(g, "%count", g.compute(b32, "ld.param.u32", "[noise]"))
	case among == wholeWarp && g.scope.mask != allLanes && g.oneIn(2):
		return g.compute(b32, "bfind.u32", g.scope.mask)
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
	var who agreement
	switch {
	case g.oneIn(3):
		g.emit("@%s trap", g.compute(pred, "setp.eq.u32", g.agreed(g.narrower()), g.IntN(2000)))
		return
	case g.scope.mustFinish, g.pauses, g.waits && g.scope.depth > 0: // a loop could lead back to a wait
		return
	case !g.warpsExitWhole:
		who = g.narrower()
	case g.scope.together >= wholeWarp && g.scope.mask == allLanes:
		who = max(g.narrower(), wholeWarp)
	default:
		return
	}
	g.hasExits = true
	g.emit("%s %s", g.guard(who), g.word("exit ret"))
}

// when runs write under a predicate. The scope stays as it is.
func (g *generator) when(cond string, write func()) {
	end := g.label()
	g.emit("@!%s bra %s", cond, end)
	write()
	g.emit("%s:", end)
}

// alone may write a statement for the threads that happen to be here.
func (g *generator) alone() {
	if g.budget > 0 && g.oneIn(2) {
		g.within(oneThread, g.statement)
	}
}

func (g *generator) branch() {
	together, otherwise, end := g.narrower(), g.label(), g.label()
	g.within(together, func() {
		g.branchUnless(g.compute(pred, g.word("mov.pred not.pred"), g.condition(together)), otherwise)
		g.statements()
		g.emit("bra %s", end)
		g.emit("%s:", otherwise)
		if g.oneIn(2) {
			g.statements()
		}
	})
	g.emit("%s:", end)
}

// branchUnless jumps to a label if cond is false. It may thread the jump: some of the threads
// go by a way on which cond is known to be true, and skip the test.
func (g *generator) branchUnless(cond, label string) {
	if !g.reshapes || g.oneIn(2) {
		g.emit("@!%s bra %s", cond, label)
		return
	}
	taken := g.label()
	g.when(g.compute(pred, "and.pred", cond, g.condition(oneThread)), func() {
		g.alone()
		g.emit("bra %s", taken)
	})
	g.alone()
	g.emit("@!%s bra %s", cond, label)
	g.emit("%s:", taken)
	g.scope.spread = max(g.scope.spread, straggling)
	g.maybeSynchronise()
}

// fork chooses the threads that take the same one of two copies of the code that follows in this scope.
func (g *generator) fork() agreement {
	if !g.meets {
		return g.scope.together
	}
	g.scope.spread = duplicated
	return g.narrower()
}

// duplicatedTail writes a branch whose arms each end in a copy of what follows it.
func (g *generator) duplicatedTail() {
	otherwise, end := g.label(), g.label()
	g.within(g.scope.together, func() {
		g.emit("%s bra %s", g.guard(g.fork()), otherwise)
		g.alone()
		tail := g.original(func() {
			g.maybeSynchronise()
			g.statements(end)
		})
		g.emit("bra %s", end)
		g.emit("%s:", otherwise)
		g.alone()
		g.duplicate(tail)
	})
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

// callFor calls a function of the module, and returns the word that it gives.
func (g *generator) callFor(function string, arguments ...string) string {
	result := g.fresh(b32)
	g.emit("call (%s), %s, (%s)", result, function, strings.Join(arguments, ", "))
	return result
}

func (g *generator) call() {
	if g.oneIn(3) {
		g.emit("call (%s), recur, (%s, %s)", g.pooled(b32), g.compute(b32, "mov.b32", g.rounds(oneThread)), g.pooled(b32))
	} else {
		g.emit("call (%s), bump, (%s, %s)", g.pooled(b32), g.privateWord(), g.pooled(b32))
	}
}
