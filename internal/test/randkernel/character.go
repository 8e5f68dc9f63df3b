package randkernel

import "slices"

// character makes each kernel lean its own way, since some fast paths need a whole kernel to suit them.
type character struct {
	kinds     []statementKind // with repeats, by weight
	wordsOnly bool            // its accesses are to 4-byte elements
	generic   bool            // it makes generic addresses where it need not
	fastMath  bool            // most of its arithmetic has .ftz
	sumClass  class           // of what it adds to the sums

	warpsExitWhole bool // no lane leaves its warp behind, which tensor cores need

	// Each of these may cost a kernel its fast plans, so most kernels do without it.
	reshapes bool // its control flow is as an optimiser leaves it
	meets    bool // its threads synchronise from different instructions
	waits    bool // its threads spin on each other
	pauses   bool // its blocks meet at barriers across the grid
}

type statementKind struct {
	write  func(*generator)
	weight int
	needs  agreement
	nests  bool
	shares bool // it may use memory with the other threads of its block
}

var statementKinds = []statementKind{
	{write: (*generator).integer, weight: 8},
	{write: (*generator).float, weight: 3},
	{write: (*generator).chain, weight: 1},
	{write: (*generator).sumHalves, weight: 1},
	{write: (*generator).convert, weight: 3},
	{write: (*generator).compare, weight: 2},
	{write: (*generator).readInput, weight: 6},
	{write: (*generator).walkInput, weight: 2},
	{write: (*generator).stride, weight: 3},
	{write: (*generator).chase, weight: 2},
	{write: (*generator).sumSparseRows, weight: 2},
	{write: (*generator).readRecord, weight: 1},
	{write: (*generator).readTable, weight: 1},
	{write: (*generator).useOwn, weight: 6},
	{write: (*generator).storeIfLess, weight: 2},
	{write: (*generator).walkOwn, weight: 2},
	{write: (*generator).useFrame, weight: 3},
	{write: (*generator).useEither, weight: 1, shares: true},
	{write: (*generator).readBoard, weight: 2, shares: true},
	{write: (*generator).atomicOnOwn, weight: 1},
	{write: (*generator).count, weight: 2, shares: true},
	{write: (*generator).addToSums, weight: 2},
	{write: (*generator).watchRise, weight: 1, shares: true},
	{write: (*generator).drawLots, weight: 1, shares: true},
	{write: (*generator).storeSameValue, weight: 1, shares: true},
	{write: (*generator).peekBeforeAtomic, weight: 2, nests: true, shares: true},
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
	{write: (*generator).idleBarrier, weight: 1, needs: wholeBlock},
	{write: (*generator).treeSum, weight: 1, needs: wholeBlock},
	{write: (*generator).uniformArithmetic, weight: 2, needs: wholeBlock},
}

// These kinds go with a trait of the character, which a kernel is then likely to show.
var (
	reshapedKinds = []statementKind{
		{write: (*generator).loop, weight: 2, nests: true},
		{write: (*generator).duplicatedTail, weight: 1, nests: true},
	}
	meetingKinds = []statementKind{
		{write: (*generator).meet, weight: 3, nests: true, needs: wholeWarp},
		{write: (*generator).inTiles, weight: 1, nests: true, needs: wholeWarp},
	}
	plainKinds = []statementKind{
		{write: (*generator).chain},
		{write: (*generator).integer},
		{write: (*generator).readInput},
		{write: (*generator).addToSums},
		{write: (*generator).useOwn},
	}
	pausingKinds = []statementKind{
		{write: (*generator).publishToGrid, weight: 4, needs: wholeGrid},
		{write: (*generator).loop, weight: 2, nests: true},
	}
	waitingKinds = []statementKind{
		{write: (*generator).exchange, weight: 4, needs: wholeWarp},
		{write: (*generator).pipeline, weight: 2, needs: wholeBlock},
		{write: (*generator).lockInEachThread, weight: 1},
		{write: (*generator).lockInFirstThread, weight: 1, needs: wholeBlock},
	}
)

func (g *generator) chooseCharacter() {
	g.wordsOnly, g.generic, g.warpsExitWhole, g.fastMath = g.oneIn(3), g.oneIn(2), g.oneIn(3), g.oneIn(3)
	if g.sumClass = pick(g, b32, b32, b64); g.oneIn(10) { // A short kernel with few branches may run two warps at once.
		g.kinds = slices.DeleteFunc(slices.Clone(plainKinds), func(statementKind) bool { return g.oneIn(3) })
		g.kinds = append(g.kinds, statementKind{write: (*generator).chain})
		return
	}
	g.reshapes, g.meets, g.waits = g.IntN(5) < 2, g.oneIn(7), g.oneIn(5) && g.threads <= 256
	if g.pauses = g.oneIn(8); g.mesh != nil {
		g.meets, g.waits, g.pauses = false, false, false
	}
	for i, kind := range statementKinds {
		if i == 0 || g.IntN(8) < 2+kind.weight && (g.mesh == nil || !kind.shares) {
			g.kinds = append(g.kinds, slices.Repeat([]statementKind{kind}, kind.weight*pick(g, 1, 1, 3))...)
		}
	}
	scale := 1 + len(g.kinds)/40
	add := func(wanted bool, kinds []statementKind) {
		for _, kind := range kinds {
			if wanted {
				g.kinds = append(g.kinds, slices.Repeat([]statementKind{kind}, kind.weight*scale)...)
			}
		}
	}
	add(g.reshapes, reshapedKinds)
	add(g.meets, meetingKinds)
	add(g.pauses, pausingKinds)
	add(g.waits, waitingKinds)
}

// maxDepth bounds how deeply statements nest.
const maxDepth = 3

func (g *generator) statement() {
	kind := pick(g, g.kinds...)
	if kind.needs <= g.scope.together && (!kind.nests || g.scope.depth < maxDepth) {
		g.budget--
		g.group(func() { kind.write(g) })
	}
}
