package lower

import (
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
)

// A bulk copy is done at once, like any other asynchronous copy. It signals an mbarrier if it writes shared memory.

func init() {
	const (
		hint     = "{.L2::cache_hint}"
		signal   = ".mbarrier::complete_tx::bytes"
		toShared = ".async.bulk.shared::cluster|shared::cta.global" + signal + hint
		toPeer   = ".async.bulk.shared::cluster.shared::cta" + signal
		toGlobal = ".async.bulk.global.shared::cta.bulk_group" + hint

		operands  = "[to], [from], size:u32"
		signalled = operands + ", [mbarrier]"
		policy    = ", policy:b64?"
	)
	rows := []row{
		{"cp" + toShared, signalled + policy, copyBulk},
		{"cp.async.bulk.shared::cluster.global" + signal + ".multicast::cluster" + hint, signalled + ", blocks:b16" + policy, copyBulk},
		{"cp" + toPeer, signalled, copyBulk},
		{"cp" + toGlobal, operands + policy, copyBulk},
		{"cp.async.bulk.prefetch.L2.global" + hint, "[a], size:u32" + policy, ignore},
		{"cp.async.bulk.commit_group", "", ignore},
		{"cp.async.bulk.wait_group{.read}", "n:u32", ignore},
	}
	for _, operation := range []string{".and|or|xor.b32", ".inc|dec.u32", ".min|max.$word", ".add.$word|u64"} {
		rows = append(rows, row{"cp.reduce" + toPeer + operation, signalled, reduceBulk})
	}
	for _, operation := range []string{".and|or|xor.b32|b64", ".inc|dec.u32", ".min|max.$long|f16|bf16", ".add.$word|u64|f32|f64", ".add.noftz.f16|bf16"} {
		rows = append(rows, row{"cp.reduce" + toGlobal + operation, operands + policy, reduceBulk})
	}
	define("Bulk copies", byBranch, rows)
}

// bulkUnit divides the addresses and the size of a bulk copy.
const bulkUnit = 16

var (
	bulkCopy  = &ssa.Intrinsic{Method: "BulkCopy"}
	bulkCheck = &ssa.Intrinsic{Method: "BulkCheck"}
)

// transfer is the operands of a bulk copy.
type transfer struct {
	to, from location
	size     value
	mbarrier location // if it writes shared memory
}

// transfer reads the operands. The first space that the instruction names is the destination's.
func (in *instr) transfer() (t transfer) {
	var named []ssa.Space
	for _, m := range in.node.Modifiers {
		if space, ok := spaces[m.Text]; ok {
			named = append(named, space)
		}
	}
	if (named[0] == ssa.Global) != in.has("bulk_group") {
		panic(in.invalid("needs .bulk_group if it writes global memory, and an mbarrier if it writes shared memory"))
	}
	t.to, t.from, t.size = in.locateIn(named[0], in.node.Operands[0]), in.locateIn(named[1], in.node.Operands[1]), in.source(2)
	if c, ok := in.node.Operands[2].(*syntax.Const); ok && c.Bits%bulkUnit != 0 {
		panic(invalid(c.Pos, "the size of a bulk copy must be a multiple of %d", bulkUnit))
	}
	if !in.has("bulk_group") {
		t.mbarrier = in.locateIn(ssa.Shared, in.node.Operands[3])
	}
	in.checkPolicy(in.form.required)
	return t
}

func (in *instr) signal(t transfer) {
	if t.mbarrier.address.exists() {
		in.intrinsic(mbarrierComplete, in.generic(t.mbarrier), t.size)
	}
}

func (in *instr) move(t transfer) {
	in.intrinsic(bulkCopy, in.generic(t.to), in.generic(t.from), t.size)
	in.signal(t)
}

func copyBulk(in *instr) {
	t := in.transfer()
	in.toEachBlock(t.to, t.mbarrier, 4, func(to, mbarrier location) { in.move(transfer{to, t.from, t.size, mbarrier}) })
}

// toEachBlock does a copy. A multicast does it for the same places in each block that has a bit in operand i.
func (in *instr) toEachBlock(to, mbarrier location, i int, move func(to, mbarrier location)) {
	if !in.has("multicast::cluster") {
		move(to, mbarrier)
		return
	}
	left := newTemporary(in.source(i))
	in.when(left.get().nonzero(), func() {
		in.repeat(func() value {
			blocks := left.get()
			rank := blocks.plus(-1).and(blocks.not()).op(ssa.OpPopCount)
			move(in.inBlock(to, rank), in.inBlock(mbarrier, rank))
			left.set(blocks.and(blocks.plus(-1)))
			return left.get().is(0)
		})
	})
}

// inBlock returns the same place in shared memory as at, in the block of the given rank.
func (b *body) inBlock(at location, rank value) location {
	address := b.generic(at).sub(b.window(ssa.Shared)).resize(ssa.I32, false)
	return location{ssa.Generic, b.inCluster(b.moveToBlock(address, rank))}
}

// reduceBulk is atomic for each element.
func reduceBulk(in *instr) {
	t := in.transfer()
	in.intrinsic(bulkCheck, in.generic(t.to), in.generic(t.from), t.size)
	done := newTemporary(in.word(0))
	in.when(t.size.nonzero(), func() {
		in.repeat(func() value {
			offset := done.get()
			at := func(l location) location {
				return location{l.space, l.address.add(offset.resize(l.address.Type, false))}
			}
			operand := in.load(&ssa.Access{Space: t.from.space, Elem: in.typ.elem(), Count: 1}, at(t.from).address)[0]
			in.updateElement(at(t.to), operand)
			done.set(offset.plus(int64(in.typ.size())))
			return done.get().eq(t.size)
		})
	})
	in.signal(t)
}
