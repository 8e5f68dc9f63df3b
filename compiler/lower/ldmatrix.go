package lower

import (
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

func init() {
	const modifiers = ".sync.aligned.m8n8.x1|x2|x4{.trans}{.shared|shared::cta}.b16"
	define("Tensor cores", byBranch, []row{
		{"ldmatrix" + modifiers, "d:b32, [a]", loadMatrices},
		{"stmatrix" + modifiers, "[a], b:b32", storeMatrices},
		{"movmatrix.sync.aligned.m8n8.trans.b16", "d:b32, a:b32", func(in *instr) { in.set(0, in.transposed(in.source(1))[0]) }},
	})
}

// tileRow is the access by which lane 8r+g moves row g of tile r, as an ordinary vector.
var tileRow = &ssa.Access{Space: ssa.Shared, Elem: ssa.ElemI32, Count: ssa.QuadLanes}

var tileCounts = map[string]int{"x1": 1, "x2": 2, "x4": 4}

func (b *body) transposed(tiles ...value) []value {
	return b.wrapAll(b.build.Regroup(ssa.Transposition(len(tiles)), unwrap(tiles)...))
}

// hasRow reports whether the lane moves a row of one of so many tiles.
func (b *body) hasRow(tiles int) value {
	return b.special(ssa.LaneID).below(b.word(int64(tiles * ssa.TileRows)))
}

// rowAddress returns an operand as a shared address. A generic one from outside that space gives one that faults.
func (in *instr) rowAddress(operand int) value {
	at := in.locate(in.node.Operands[operand])
	if at.space == ssa.Shared {
		return at.address
	}
	offset := in.generic(at).sub(in.special(ssa.SharedWindow))
	return offset.op(ssa.OpMinU, offset.int(ssa.WindowSize)).resize(ssa.I32, false)
}

// loadRow loads the lane's row of so many tiles. The lanes that have none load the first bytes of shared memory, which
// are there if any row is, and so all lanes take the same path. The sanitizer must not see such a load.
func (b *body) loadRow(count int, address value) []value {
	switch {
	case count == ssa.QuadLanes:
	case b.module.out.Notes != nil:
		return b.loadWhen(b.hasRow(count), tileRow, address)
	default:
		address = b.hasRow(count).choose(address, b.word(0))
	}
	return b.load(tileRow, address)
}

// loadTiles loads 1, 2 or 4 tiles of pairs from shared memory.
func (b *body) loadTiles(count int, address value, transpose bool) []value {
	b.align(ssa.Writes)
	tiles := b.fetch(b.loadRow(count, address), count, func(tile, lane int) (word, sourceLane int) {
		return lane % ssa.QuadLanes, tile*ssa.TileRows + lane/ssa.QuadLanes
	})
	if transpose {
		return b.transposed(tiles...)
	}
	return tiles
}

func loadMatrices(in *instr) {
	count, _ := chosen(in, tileCounts)
	in.writeAll(in.node.Operands[0], in.typeOf(0), in.loadTiles(count, in.rowAddress(1), in.has("trans")))
}

func storeMatrices(in *instr) {
	count, _ := chosen(in, tileCounts)
	address, tiles := in.rowAddress(0), in.readAll(in.node.Operands[1], in.typeOf(1), count)
	if in.has("trans") {
		tiles = in.transposed(tiles...)
	}
	row := in.fetch(tiles, ssa.QuadLanes, func(word, lane int) (tile, sourceLane int) {
		return lane / ssa.TileRows % count, lane%ssa.TileRows*ssa.QuadLanes + word
	})
	in.when(in.hasRow(count), func() { in.build.Store(tileRow, address.Value, unwrap(row)...) })
	in.align(ssa.Writes)
}
