package lower

import (
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
	"github.com/ptxgo/ptxgo/runtime/board"
)

// An asynchronous copy is done at once, so there is never anything to wait for.

func init() {
	const order = "{.$sem}{.cta|cluster}{.$shared}"
	define("Asynchronous copies and mbarriers", byBranch, []row{
		{"cp.async.ca|cg.shared|shared::cta.global{.L2::cache_hint}{.$prefetch}", "[to], [from], size, read:u32?, policy:b64?", copyAsync},
		{"cp.async.commit_group|wait_all", "", ignore},
		{"cp.async.wait_group", "n:u32", ignore},
		{"cp.async.mbarrier.arrive{.noinc}{.shared|shared::cta}.b64", "[a]", arriveAfterCopies},

		{"mbarrier.init{.shared|shared::cta}.b64", "[a], count:u32", onMBarrier(&ssa.Intrinsic{Method: "MBarrierInit"})},
		{"mbarrier.inval{.shared|shared::cta}.b64", "[a]", onMBarrier(&ssa.Intrinsic{Method: "MBarrierInvalidate"})},
		{"mbarrier.expect_tx" + order + ".b64", "[a], bytes:u32", onMBarrier(mbarrierExpect)},
		{"mbarrier.complete_tx" + order + ".b64", "[a], bytes:u32", onMBarrier(mbarrierComplete)},
		{"mbarrier.arrive|arrive_drop" + order + ".b64", "state, [a], count:u32?", arrive},
		{"mbarrier.arrive|arrive_drop.noComplete" + order + ".b64", "state, [a], count:u32", arrive},
		{"mbarrier.arrive|arrive_drop.expect_tx" + order + ".b64", "state, [a], bytes:u32", arriveExpecting},
		{"mbarrier.test_wait|try_wait" + order + ".b64", "p:pred, [a], state, limit:u32?", testPhase},
		{"mbarrier.test_wait|try_wait.parity" + order + ".b64", "p:pred, [a], parity:u32, limit:u32?", testPhase},
		{"mbarrier.pending_count.b64", "count:u32, state", pendingCount},
	})
}

func copyAsync(in *instr) {
	to, from := in.locateIn(ssa.Shared, in.node.Operands[0]), in.locateIn(ssa.Global, in.node.Operands[1])
	size := int64(in.literal(2))
	if size != 16 && (in.has("cg") || size != 4 && size != 8) {
		panic(in.invalid("copies 16 bytes, or with .ca also 4 or 8"))
	}
	read := in.bytesToRead(size)
	words := make([]temporary, size/4)
	for i := range words {
		words[i] = newTemporary(in.word(0))
	}
	whole := read.below(in.word(size)).not()
	in.when(whole, func() {
		for i, word := range in.load(&ssa.Access{Space: from.space, Elem: ssa.ElemI32, Count: len(words)}, from.address) {
			words[i].set(word)
		}
	})
	var values []*ssa.Value
	for _, word := range words {
		values = append(values, word.get().Value)
	}
	in.build.Store(&ssa.Access{Space: to.space, Elem: ssa.ElemI32, Count: len(words)}, to.address.Value, values...)
	if !isAllOrNothing(read.Value, size) {
		in.when(whole.not().and(read.nonzero()), func() { in.copyBytes(to, from, read) })
	}
}

// bytesToRead returns how much of a copy comes from its source; the rest is zeros.
func (in *instr) bytesToRead(size int64) value {
	policy := either(in.has("L2::cache_hint"), len(in.node.Operands)-1, 4)
	if policy < 3 || policy == 4 && in.hasOperand(4) != in.has("L2::cache_hint") {
		panic(in.invalid("needs a cache policy as its last operand if, and only if, it has .L2::cache_hint"))
	}
	if policy == 3 || !in.hasOperand(3) {
		return in.word(size)
	}
	if ref, ok := in.node.Operands[3].(*syntax.Ref); ok {
		if r, ok := in.scope.find(ref.Name).(*register); ok && r.typ == pred {
			return in.read(ref, exactly(pred)).choose(in.word(0), in.word(size))
		}
	}
	return in.source(3)
}

func isAllOrNothing(n *ssa.Value, size int64) bool {
	isEither := func(n *ssa.Value) bool { return n.IsConst(0) || n.IsConst(size) }
	return isEither(n) || n.Op == ssa.OpSelect && isEither(n.Args[1]) && isEither(n.Args[2])
}

// copyBytes copies n bytes, which are more than none, one at a time.
func (b *body) copyBytes(to, from location, n value) {
	done := newTemporary(b.word(0))
	b.repeat(func() value {
		i := done.get()
		at := func(l location) value { return l.address.add(i.resize(l.address.Type, false)) }
		data := b.load(&ssa.Access{Space: from.space, Elem: ssa.ElemU8, Count: 1}, at(from))
		b.build.Store(&ssa.Access{Space: to.space, Elem: ssa.ElemU8, Count: 1}, at(to).Value, data[0].Value)
		done.set(i.plus(1))
		return done.get().eq(n)
	})
}

var (
	mbarrierExpect   = &ssa.Intrinsic{Method: "MBarrierExpect"}
	mbarrierComplete = &ssa.Intrinsic{Method: "MBarrierComplete"}
)

// mbarrier returns the generic address in operand i.
func (in *instr) mbarrier(i int) value { return in.generic(in.locate(in.node.Operands[i])) }

// onMBarrier makes the expansion that hands the operands to the runtime.
func onMBarrier(intrinsic *ssa.Intrinsic) expansion {
	return func(in *instr) {
		args := []value{in.mbarrier(0)}
		if in.hasOperand(1) {
			args = append(args, in.source(1))
		}
		in.intrinsic(intrinsic, args...)
	}
}

func (in *instr) arriveAt(address, count value) value {
	return in.intrinsic(ssa.MBarrierArrive, address, count, in.truth(in.has("arrive_drop")))[0]
}

func arrive(in *instr) { in.set(0, in.arriveAt(in.mbarrier(1), in.sourceOr(2, 1))) }

func arriveExpecting(in *instr) {
	address := in.mbarrier(1)
	in.intrinsic(mbarrierExpect, address, in.source(2))
	in.set(0, in.arriveAt(address, in.word(1)))
}

func pendingCount(in *instr) {
	in.set(0, in.source(1).resize(ssa.I32, false).mask(1<<board.MBarrierCountBits-1))
}

// arriveAfterCopies does nothing without .noinc, since it then expects one more arrival and makes it.
func arriveAfterCopies(in *instr) {
	if address := in.mbarrier(0); in.has("noinc") {
		in.arriveAt(address, in.word(1))
	}
}

// testPhase reads the parity of the current phase, which the runtime keeps in the top bit of an mbarrier and of a state.
// Every thread of a pipeline does this on every step, so it is a load and not a call.
func testPhase(in *instr) {
	in.sourceOr(3, 0) // it never waits, so it keeps any time limit
	at, awaited := in.locate(in.node.Operands[1]), in.source(2)
	if in.has("parity") {
		awaited = awaited.resize(ssa.I64, false).shl(63)
	}
	current := in.load(&ssa.Access{Space: at.space, Elem: ssa.ElemI64, Count: 1, Ordering: in.ordering(ssa.Acquire)}, at.address)[0]
	in.set(0, current.xor(awaited).hasSign())
}
