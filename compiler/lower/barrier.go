package lower

import (
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
	"github.com/ptxgo/ptxgo/runtime/board"
)

func init() {
	var rows []row
	for _, opcode := range []string{"bar{.cta}", "barrier{.cta}{.aligned}"} {
		rows = append(rows, []row{
			{opcode + ".sync", "barrier:u32, threads:u32?", barrierSync},
			{opcode + ".arrive", "barrier:u32, threads:u32", barrierArrive},
			{opcode + ".red.popc.u32", "d, barrier:u32, c:pred", barrierReduce},
			{opcode + ".red.popc.u32", "d, barrier:u32, threads:u32, c:pred", barrierReduce},
			{opcode + ".red.and|or.pred", "p, barrier:u32, c", barrierReduce},
			{opcode + ".red.and|or.pred", "p, barrier:u32, threads:u32, c", barrierReduce},
		}...)
	}
	define("Barriers", byBranch, rows)
}

const barriersPerBlock = board.Barriers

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

// barrierKey packs the two, leaving what is out of range out of range.
func barrierKey(id, threads value) *ssa.Value {
	const mostThreads, mostID = 1<<board.BarrierShift - 1, 1<<(32-board.BarrierShift) - 1
	limit := func(x value, most int64) value { return x.op(ssa.OpMinU, x.int(most)) }
	return limit(id, mostID).op(ssa.OpShl, id.int(board.BarrierShift)).or(limit(threads, mostThreads)).Value
}

func barrierArrive(in *instr) {
	in.build.Wait(board.BarrierArrive, barrierKey(in.barrier(0), in.threads(1)))
}

func barrierSync(in *instr) {
	if id, threads := in.barrier(0), in.threads(1); isWholeBlock(id, threads) {
		in.emit(ssa.OpBarrier, ssa.Void, id.Int)
	} else {
		in.build.Wait(board.Barrier, barrierKey(id, threads))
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
		votes = in.wrap(in.build.Wait(board.BarrierVote, barrierKey(id, threads), p.choose(in.word(1), in.word(0)).Value))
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
