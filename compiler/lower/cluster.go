package lower

import (
	"math/bits"
	"slices"

	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
	"github.com/ptxgo/ptxgo/runtime/board"
)

// Only mapa and a multicast make the address of another block's memory. In a module that has no mapa,
// .shared::cluster is therefore plain shared memory. In one that has, it is reached through generic addresses.

func init() {
	const signal = ".async{.shared::cluster}.mbarrier::complete_tx::bytes"
	rows := []row{
		{"barrier.cluster.arrive{.release|relaxed}{.aligned}", "", func(in *instr) { in.build.Wait(board.ClusterArrive) }},
		{"barrier.cluster.wait{.acquire}{.aligned}", "", func(in *instr) { in.build.Wait(board.ClusterWait) }},
		{"st" + signal + "{.weak|cluster}{.v2|v4}.b32|b64|$long|f32|f64", "[a], b, [mbarrier]", storeAsync},
	}
	for _, operation := range []string{".and|or|xor.b32", ".inc|dec.u32", ".min|max.$word", ".add.$long"} {
		rows = append(rows, row{"red" + signal + ".relaxed.cluster" + operation, "[a], b, [mbarrier]", reduceAsync})
	}
	define("Clusters", byBranch, append(rows,
		row{"st.async{.mmio}.release.gpu|sys{.global}.$anyint|b8|$bits|f32|f64", "[a], b+", store},
		row{"red.async{.mmio}.release.gpu|sys{.global}.add.$long", "[a], b", reduction},
	))
	define("Clusters", bySelect, []row{
		{"mapa{.shared::cluster}.u32|u64", "d, a, rank:u32", mapAddress},
		{"getctarank{.shared::cluster}.u32|u64", "d:u32, a", func(in *instr) { in.set(0, in.owner(in.clusterOperand(1))) }},
	})

	specialVectors["%cluster_nctaid"] = perAxis((*body).clusterSize)
	specialVectors["%cluster_ctaid"] = perAxis((*body).placeInCluster)
	specialVectors["%clusterid"] = perAxis(inClusters(ssa.CtaidX))
	specialVectors["%nclusterid"] = perAxis(inClusters(ssa.NctaidX))
	specialScalars["%cluster_ctarank"] = (*body).rank
	specialScalars["%cluster_nctarank"] = func(b *body) value { return b.clusterSize(0).mul(b.clusterSize(1)).mul(b.clusterSize(2)) }
	specialScalars["%is_explicit_cluster"] = func(b *body) value { return b.special(ssa.ExplicitCluster).nonzero() }
	specialScalars["%aggr_smem_size"] = totalShared
}

// readClusterRule notes a kernel's directive, if it is about clusters.
func readClusterRule(rules *ssa.ClusterRules, attribute syntax.Attribute) {
	switch attribute.Text {
	case "reqnctapercluster":
		rules.Required = shape(attribute)
	case "maxclusterrank":
		rules.MaxBlocks = shape(attribute)[0]
	case "explicitcluster":
		rules.Explicit = true
	case "blocksareclusters":
		rules.AsBlocks = true
	}
}

func perAxis(read func(b *body, axis int) value) (registers []specialRegister) {
	for axis := range 3 {
		registers = append(registers, func(b *body) value { return read(b, axis) })
	}
	return registers
}

func (b *body) clusterSize(axis int) value {
	if b.kernel != nil && b.kernel.Cluster.Required[axis] != 0 {
		return b.word(int64(b.kernel.Cluster.Required[axis]))
	}
	return b.special(ssa.ClusterX + ssa.Special(axis))
}

func (b *body) placeInCluster(axis int) value {
	return b.special(ssa.CtaidX+ssa.Special(axis)).op(ssa.OpRemU, b.clusterSize(axis))
}

// inClusters converts a triple that counts blocks.
func inClusters(x ssa.Special) func(*body, int) value {
	return func(b *body, axis int) value {
		return b.special(x+ssa.Special(axis)).op(ssa.OpDivU, b.clusterSize(axis))
	}
}

// rank returns the block's linear index in its cluster.
func (b *body) rank() value {
	return b.placeInCluster(2).mul(b.clusterSize(1)).add(b.placeInCluster(1)).mul(b.clusterSize(0)).add(b.placeInCluster(0))
}

// mapsAddresses reports whether a block of statements has a mapa.
func mapsAddresses(block *syntax.Block) bool {
	return block.MayHold("mapa") && slices.ContainsFunc(block.Whole().Stmts, func(stmt syntax.Stmt) bool {
		inner, _ := stmt.(*syntax.Block)
		in, isInstr := stmt.(*syntax.Instr)
		return isInstr && in.Opcode == "mapa" || mapsAddresses(inner)
	})
}

// window returns the generic address at which a windowed space starts.
func (b *body) window(space ssa.Space) value {
	if space == ssa.Shared && b.module.reachesPeers {
		return b.special(ssa.ClusterWindow)
	}
	return b.special(space.Window())
}

// windowSize returns the extent of the generic addresses that the instruction's space covers.
func (in *instr) windowSize() int64 {
	return either[int64](in.module.reachesPeers && in.has("shared", "shared::cta"), ssa.SharedSlot, ssa.WindowSize)
}

// windowed returns the location of an address in a windowed space, which the instruction may let be another block's.
func (in *instr) windowed(space ssa.Space, address value) location {
	at := location{space, address}
	if space == ssa.Shared && in.module.reachesPeers && in.has("shared::cluster") {
		return location{ssa.Generic, in.generic(at)}
	}
	return at
}

// inCluster returns the generic address of a shared address that may be another block's.
func (b *body) inCluster(address value) value {
	return b.special(ssa.ClusterWindow).add(address.resize(ssa.I64, true))
}

// clusterOperand reads operand i as a shared address. Without .shared::cluster, a register holds a generic one.
func (in *instr) clusterOperand(i int) value {
	address := in.source(i).resize(ssa.I32, false)
	if ref, ok := in.node.Operands[i].(*syntax.Ref); in.has("shared::cluster") || ok && !in.isRegister(ref) {
		return address
	}
	return address.sub(in.special(ssa.ClusterWindow).resize(ssa.I32, false))
}

var slotShift = bits.TrailingZeros(ssa.SharedSlot)

// slotOf leaves an address that is a little below a slot in it, since an offset may yet bring it back.
func slotOf(address value) value { return address.plus(ssa.SharedSlot / 4).shr(slotShift) }

// owner returns the rank of the block whose memory a shared address is in.
func (b *body) owner(address value) value {
	slot := slotOf(address)
	return slot.is(0).choose(b.rank(), slot.plus(-1))
}

// moveToBlock returns the same place as a shared address, in the block of the given rank.
// A rank that no cluster has goes to the last slot, where an access faults.
func (b *body) moveToBlock(address, rank value) value {
	const lastSlot = ssa.WindowSize/ssa.SharedSlot - 1
	slot := rank.eq(b.rank()).choose(b.word(0), rank.op(ssa.OpMinU, b.word(lastSlot-1)).plus(1))
	return address.add(slot.sub(slotOf(address)).shl(slotShift))
}

func mapAddress(in *instr) {
	address := in.moveToBlock(in.clusterOperand(1), in.source(2))
	if in.has("shared::cluster") {
		in.set(0, address.resize(in.typ.ssaType(), true))
	} else {
		in.set(0, in.inCluster(address).as(in.typ))
	}
}

func storeAsync(in *instr) {
	at := in.locateWritable(in.node.Operands[0])
	access := in.access(at.space)
	in.build.Store(access, at.address.Value, unwrap(in.readAll(in.node.Operands[1], in.typeOf(1), access.Count))...)
	in.intrinsic(mbarrierComplete, in.mbarrier(2), in.word(int64(access.Size())))
}

func reduceAsync(in *instr) {
	in.atomicAt(in.locateWritable(in.node.Operands[0]), in.atomicOp(), in.source(1))
	in.intrinsic(mbarrierComplete, in.mbarrier(2), in.word(int64(in.typ.size())))
}
