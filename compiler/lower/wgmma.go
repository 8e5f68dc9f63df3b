package lower

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ptxgo/ptxgo/compiler/diag"
	"github.com/ptxgo/ptxgo/compiler/ssa"
)

// Each of the four warps of a group does its own 16 rows of a wgmma before anything that could tell, so there is never anything to wait for.

func init() {
	shapes := func(k int) string {
		var all []string
		for n := 8; n <= 256; n += 8 {
			all = append(all, fmt.Sprintf("m64n%dk%d", n, k))
		}
		name := fmt.Sprintf("m64nNk%d", k)
		choices[name] = strings.Join(all, "|")
		return ".sync.aligned.$" + name
	}
	var rows []row
	for _, kind := range []struct {
		opcode, metadata string
		depth            int
	}{{"wgmma.mma_async", "", 1}, {"wgmma.mma_async.sp", ", metadata:b32, selector", 2}} {
		plain := "d, a:b64, b:b64" + kind.metadata + ", keep:pred"
		signed := plain + ", signA, signB"
		transposed := signed + ", transpose, transposeB?"
		rows = append(rows, []row{
			{kind.opcode + shapes(16*kind.depth) + ".f16|f32.f16.f16", transposed, multiplyInGroup},
			{kind.opcode + shapes(16*kind.depth) + ".f32.bf16.bf16", transposed, multiplyInGroup},
			{kind.opcode + shapes(8*kind.depth) + ".f32.tf32.tf32", signed, multiplyInGroup},
			{kind.opcode + shapes(32*kind.depth) + ".f16|f32.e4m3|e5m2.e4m3|e5m2", signed, multiplyInGroup},
			{kind.opcode + shapes(32*kind.depth) + "{.satfinite}.s32.s8|u8.s8|u8", plain, multiplyInGroup},
		}...)
	}
	define("Tensor cores", byBranch, append(rows, []row{
		{"wgmma.mma_async" + shapes(256) + ".s32.b1.b1.and.popc", "d, a:b64, b:b64, keep:pred", multiplyInGroup},
		{"wgmma.fence|commit_group.sync.aligned", "", ignore},
		{"wgmma.wait_group.sync.aligned", "n:u32", ignore},
	}...))
}

const groupWarps = 4

// groupForm is all that the code for a wgmma depends on.
type groupForm struct {
	spelling                                    string
	dense, layoutA, layoutB, layoutD            layout
	isSparse, inRegisters, negates, transposesA bool
	transposesB                                 bool
}

func (f groupForm) registers() int {
	return f.layoutA.registers() + f.layoutB.registers() + f.layoutD.registers()
}

// groupProduct is a wgmma whose sources, but for the sums, have been read.
type groupProduct struct {
	*instr
	groupForm
	pos    diag.Pos
	inputs []value // whether to keep the sums, the descriptor of B, and the descriptor or the registers of A
}

func multiplyInGroup(in *instr) {
	s := in.shape()
	s.m /= groupWarps
	f := groupForm{spelling: in.String(), isSparse: in.has("sp"), inRegisters: len(in.vectorElements(in.node.Operands[1])) > 1}
	f.dense, f.layoutB, f.layoutD = s.layouts(in.types[1], in.types[2], in.typ)
	keep := 3
	if f.layoutA = f.dense; f.isSparse {
		f.layoutA, keep = f.dense.halved(), 5
	}
	signA, signB, transpose := keep+1, keep+2, keep+3 // the numbers of operands
	f.transposesA, f.transposesB = in.transposes(transpose, f.inRegisters)

	var a []value
	if f.inRegisters {
		a = in.readFragment(1, f.layoutA).values
	} else {
		a = []value{in.source(1)}
	}
	f.negates = in.hasOperand(signA) && in.option(signA, 1, -1) != in.option(signB, 1, -1)
	b := in.source(2)
	in.writeFragment(in.readFragment(0, f.layoutD)) // so that any error is found here
	in.issue(groupProduct{in, f, in.build.Pos, append([]value{in.source(keep), b}, a...)})
}

func (p groupProduct) rowsOfA() []tileRows {
	if p.inRegisters {
		return nil
	}
	warp := p.special(ssa.ThreadIndex).field(5, 2, false)
	return p.describedRows(descriptor{p.inputs[2], p.transposesA}, p.layoutA, warp.mul(p.word(int64(p.layoutA.lines))))
}

func (p groupProduct) rowsOfB() []tileRows {
	return p.describedRows(descriptor{p.inputs[1], p.transposesB}, p.layoutB, p.word(0))
}

func (p groupProduct) rows() []tileRows { return append(p.rowsOfA(), p.rowsOfB()...) }

func (p groupProduct) multiply() {
	in := p.instr
	in.build.Pos = p.pos
	a := fragment{p.layoutA, slices.Clone(p.inputs[2:])}
	if !p.inRegisters {
		a = in.loadFragment(p.layoutA, p.rowsOfA(), p.transposesA)
	}
	if p.negates {
		a.negate()
	}
	b, c := in.loadFragment(p.layoutB, p.rowsOfB(), p.transposesB), in.readFragment(0, p.layoutD)
	for i, old := range c.values {
		c.values[i] = p.inputs[0].choose(old, old.int(0))
	}
	if p.isSparse {
		in.writeFragment(in.sparseProduct(a, in.sparsity(3, p.dense), b, c))
	} else {
		in.writeFragment(in.multiply(a, b, c, in.typ))
	}
}

// option reports whether an operand, which must be one of two constants, is the second.
func (in *instr) option(operand int, off, on int32) bool {
	n := int32(in.literal(operand))
	if n != off && n != on {
		panic(invalid(in.node.Operands[operand].Start(), "%v needs %d or %d here", in, off, on))
	}
	return n == on
}

// transposes reads the last operands. An A in registers has none.
func (in *instr) transposes(first int, inRegisters bool) (a, b bool) {
	switch {
	case !in.hasOperand(first):
		return false, false
	case in.hasOperand(first+1) == inRegisters:
		panic(in.invalid("needs an operand that says whether to transpose for each factor in shared memory, and no other"))
	case inRegisters:
		return false, in.option(first, 0, 1)
	}
	return in.option(first, 0, 1), in.option(first+1, 0, 1)
}

// negate flips the sign of each element.
func (f fragment) negate() {
	var signs int64
	for bit := f.element.bits - 1; bit < 32; bit += f.element.bits {
		signs |= 1 << bit
	}
	for i, register := range f.values {
		f.values[i] = register.xor(register.int(signs))
	}
}

// descriptor says where a factor is in shared memory. Its tiles are there as rows of 16 bytes, two or four to a line.
type descriptor struct {
	bits       value
	transposed bool // a row of 16 bytes runs across the lines
}

// tileRows is the operands of an ldmatrix.
type tileRows struct {
	count   int
	address value
}

// describedRows returns where the lines of a factor are, from the one numbered first on.
func (b *body) describedRows(d descriptor, l layout, first value) (rows []tileRows) {
	_, tilesPerLine := l.tiles()
	lane, depthBits := b.special(ssa.LaneID), tilesPerLine/2
	for line := 0; line < l.lines; line += ssa.QuadLanes / tilesPerLine * ssa.TileRows {
		count := min((l.lines-line)/ssa.TileRows*tilesPerLine, ssa.QuadLanes)
		corner := first.plus(int64(line)).add(lane.shr(3 + depthBits).shl(3))
		rows = append(rows, tileRows{count, d.rowAddress(corner, lane.field(3, depthBits, false), lane.mask(7))})
	}
	return rows
}

func (b *body) loadFragment(l layout, rows []tileRows, transposed bool) fragment {
	var tiles []value
	for _, r := range rows {
		tiles = append(tiles, b.loadTiles(r.count, r.address, transposed)...)
	}
	return fragmentOf(l, tiles)
}

// rowAddress returns the address of a row of the tile that starts at the given line, and is number depth along it.
func (d descriptor) rowAddress(line, depth, row value) value {
	field := func(at, width int) value { return d.bits.field(at, width, false).resize(ssa.I32, false) }
	start, leading, stride := field(0, 14).shl(4), field(16, 14).shl(4), field(32, 14).shl(4)
	phase, mode := field(49, 3), field(62, 2)
	plain := line.shr(3).mul(stride).add(depth.mul(leading)).add(row.shl(4))

	// Swizzled rows have 128, 64 or 32 bytes, and the higher bits of an address choose the order of their parts.
	widthBits := mode.int(8).sub(mode)
	last := mode.int(1).op(ssa.OpShl, widthBits).plus(-1)
	offset := line.shr(3).mul(stride).add(depth.shl(4))
	if across := line.shl(1); d.transposed {
		offset = depth.mul(stride).add(across.op(ssa.OpShrU, widthBits).mul(leading)).add(across.and(last))
	}
	address := start.add(offset).add(row.op(ssa.OpShl, widthBits))
	return mode.is(0).choose(start.add(plain), address.xor(address.shr(7).sub(phase).shl(4).and(last)))
}
