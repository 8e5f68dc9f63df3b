package lower

import (
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
)

func init() {
	var rows []row
	for _, opcode := range []string{"bar{.cta}", "barrier{.cta}{.aligned}"} {
		rows = append(rows, []row{
			{opcode + ".sync", "barrier:u32, threads:u32?", barrierSync},
			{opcode + ".arrive", "barrier:u32, threads:u32", func(in *instr) { in.intrinsic(arriveAtBarrier, in.barrier(0), in.threads(1)) }},
			{opcode + ".red.popc.u32", "d, barrier:u32, c:pred", barrierReduce},
			{opcode + ".red.popc.u32", "d, barrier:u32, threads:u32, c:pred", barrierReduce},
			{opcode + ".red.and|or.pred", "p, barrier:u32, c", barrierReduce},
			{opcode + ".red.and|or.pred", "p, barrier:u32, threads:u32, c", barrierReduce},
		}...)
	}
	define("Barriers", byBranch, rows)
}

const barriersPerBlock = 16

var (
	waitAtBarrier   = &ssa.Intrinsic{Method: "BarrierSync", Syncs: ssa.SyncsBlock}
	arriveAtBarrier = &ssa.Intrinsic{Method: "BarrierArrive", Syncs: ssa.SyncsBlock}
	voteAtBarrier   = &ssa.Intrinsic{Method: "BarrierReduce", Results: []ssa.Type{ssa.I32, ssa.I32}, Syncs: ssa.SyncsBlock}
)

// barrier reads the number of a barrier from operand i.
func (in *instr) barrier(i int) value {
	id := in.source(i)
	if _, isLiteral := in.node.Operands[i].(*syntax.Const); isLiteral && id.Int >= barriersPerBlock {
		panic(invalid(in.node.Operands[i].Start(), "barriers are numbered from 0 to %d", barriersPerBlock-1))
	}
	return id
}

// threads reads how many threads meet at a barrier from operand i.
func (in *instr) threads(i int) value {
	n := in.sourceOr(i, 0)
	if in.hasOperand(i) {
		if _, isLiteral := in.node.Operands[i].(*syntax.Const); isLiteral && n.Int%ssa.WarpSize != 0 {
			panic(invalid(in.node.Operands[i].Start(), "the threads at a barrier must be a multiple of %d", ssa.WarpSize))
		}
	}
	return n
}

// isWholeBlock reports whether a barrier is known, and known to be for every thread, which 0 stands for.
func isWholeBlock(id, threads value) bool {
	n, isConst := id.Const()
	return isConst && n < barriersPerBlock && threads.IsConst(0)
}

func barrierSync(in *instr) {
	if id, threads := in.barrier(0), in.threads(1); isWholeBlock(id, threads) {
		in.emit(ssa.OpBarrier, ssa.Void, id.Int)
	} else {
		in.intrinsic(waitAtBarrier, id, threads)
	}
}

func barrierReduce(in *instr) {
	last := len(in.node.Operands) - 1
	id, threads, p := in.barrier(1), in.word(0), in.source(last)
	if last == 3 {
		threads = in.threads(2)
	}
	if in.has("and") {
		p = p.not()
	}
	var votes value
	if isWholeBlock(id, threads) {
		votes = in.emit(ssa.OpBarrierCount, ssa.I32, id.Int, p)
	} else {
		votes = in.intrinsic(voteAtBarrier, id, threads, p)[0]
	}
	switch {
	case in.has("and"):
		in.set(0, votes.is(0))
	case in.has("or"):
		in.set(0, votes.nonzero())
	default:
		in.set(0, votes)
	}
}
