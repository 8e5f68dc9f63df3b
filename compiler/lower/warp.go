package lower

import (
	"math"

	"github.com/ptxgo/ptxgo/compiler/ssa"
)

func init() {
	const members = ", members:b32"
	define("Warps", byBranch, []row{
		{"shfl.sync.up|down|bfly|idx.b32", "d|p, a, b, c" + members, shuffle},
		{"shfl.up|down|bfly|idx.b32", "d|p, a, b, c", shuffle},
		{"vote.sync.all|any|uni.pred", "d, a" + members, vote},
		{"vote.sync.ballot.b32", "d, a:pred" + members, vote},
		{"vote.all|any|uni.pred", "d, a", vote},
		{"vote.ballot.b32", "d, a:pred", vote},
		{"match.any|all.sync.b32|b64", "d|p:b32, a" + members, matchLanes},
		{"redux.sync.add|min|max.$word", "d, a" + members, reduceLanes},
		{"redux.sync.$bool.b32", "d, a" + members, reduceLanes},
		{"redux.sync.min|max{.abs}{.NaN}.f32", "d, a" + members, reduceFloats},
		{"elect.sync", "d|p:b32" + members, elect},
		{"activemask.b32", "d", func(in *instr) { in.set(0, in.activeMask()) }},
		{"bar.warp.sync", "members:b32", func(in *instr) { in.emit(ssa.OpWarpSync, ssa.Void, 0, in.members()) }},
	})
}

func (in *instr) activeMask() value { return in.emit(ssa.OpActiveMask, ssa.I32, 0) }

// members returns the lanes that take part. Without .sync, they are whichever are there.
func (in *instr) members() value {
	if !in.has("sync") {
		return in.activeMask()
	}
	return in.source(len(in.node.Operands) - 1)
}

func (in *instr) ballot(members, p value) value { return in.emit(ssa.OpBallot, ssa.I32, 0, members, p) }

// present returns the members that exist and have not exited.
func (in *instr) present(members value) value { return in.ballot(members, in.truth(true)) }

const (
	shuffleUp = iota
	shuffleDown
	shuffleButterfly
	shuffleIndexed
)

var shuffleModes = map[string]int64{"up": shuffleUp, "down": shuffleDown, "bfly": shuffleButterfly, "idx": shuffleIndexed}

// shuffle reads another lane of its segment of the warp. The operand c holds the lane bits that
// number the segments, and the last lane that may be read, or for .up the first.
func shuffle(in *instr) {
	in.readSources()
	mode, _ := chosen(in, shuffleModes)
	lane, b, segments := in.special(ssa.LaneID), in.b.field(0, 5, false), in.c.field(8, 5, false)
	inSegment := func(index value) value { return lane.and(segments).or(index.and(segments.not())) }
	var source value
	switch mode {
	case shuffleUp:
		source = lane.sub(b)
	case shuffleDown:
		source = lane.add(b)
	case shuffleButterfly:
		source = lane.xor(b)
	default:
		source = inSegment(b)
	}
	valid := (either(mode == shuffleUp, greater, less) | equal).holds(source, inSegment(in.c.field(0, 5, false)), true)
	in.setPair(in.emit(ssa.OpShuffle, ssa.I32, mode, in.members(), in.a, valid.choose(source, lane)), valid)
}

func vote(in *instr) {
	p, members := in.source(1), in.members()
	switch {
	case in.has("ballot"):
		in.set(0, in.ballot(members, p))
	case in.has("any"):
		in.set(0, in.ballot(members, p).nonzero())
	case in.has("all"):
		in.set(0, in.ballot(members, p.not()).is(0))
	default:
		in.set(0, in.ballot(members, p).is(0).or(in.ballot(members, p.not()).is(0)))
	}
}

func matchLanes(in *instr) {
	members := in.members()
	same := in.emit(ssa.OpMatch, ssa.I32, 0, members, in.source(1))
	if in.has("any") {
		in.set(0, same)
		return
	}
	all := same.eq(in.present(members))
	in.setPair(all.choose(same, in.word(0)), all)
}

func reduceLanes(in *instr) {
	op, _ := chosen(in, booleanOps)
	switch isSigned := in.typ.isSigned(); {
	case in.has("add"):
		op = ssa.OpAdd
	case in.has("min"):
		op = either(isSigned, ssa.OpMinS, ssa.OpMinU)
	case in.has("max"):
		op = either(isSigned, ssa.OpMaxS, ssa.OpMaxU)
	}
	in.set(0, in.emit(ssa.OpReduce, ssa.I32, int64(op), in.members(), in.source(1)))
}

// reduceFloats compares integers that are in the order of the numbers. NaN is the one that always wins, or never.
func reduceFloats(in *instr) {
	x, isMax := in.source(1), in.has("max")
	if in.has("abs") {
		x = x.abs()
	}
	ordered := func(bits value) value { return bits.xor(bits.sar(31).shr(1)) } // which is its own inverse
	nan := in.word(either[int64](isMax == in.has("NaN"), math.MaxInt32, math.MinInt32))
	key := in.emit(ssa.OpReduce, ssa.I32, int64(either(isMax, ssa.OpMaxS, ssa.OpMinS)), in.members(), x.isNaN().choose(nan, ordered(x.bits())))
	in.set(0, key.eq(nan).choose(in.word(math.MaxInt32), ordered(key)))
}

// elect picks the lowest member.
func elect(in *instr) {
	present := in.present(in.members())
	leader := present.plus(-1).and(present.not()).op(ssa.OpPopCount)
	in.setPair(leader, leader.eq(in.special(ssa.LaneID)))
}
