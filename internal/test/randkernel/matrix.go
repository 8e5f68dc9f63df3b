package randkernel

// mmaShape is a form of mma.sync, with the registers that each lane gives to it.
type mmaShape struct {
	name, types string
	a, b, sums  int
	sum         class
}

var mmaShapes = []mmaShape{
	{"m16n8k16", "f32.f16.f16.f32", 4, 2, 4, f32},
	{"m16n8k8", "f32.bf16.bf16.f32", 2, 1, 4, f32},
	{"m16n8k8", "f32.tf32.tf32.f32", 4, 2, 4, f32},
	{"m16n8k32", "s32.s8.u8.s32", 4, 2, 4, b32},
	{"m16n8k32", "s32.s8.s8.s32", 4, 2, 4, b32},
	{"m16n8k16", "s32.u8.u8.s32", 2, 1, 4, b32},
	{"m16n8k32", "satfinite.s32.u4.s4.s32", 2, 1, 4, b32},
	{"m8n8k16", "satfinite.s32.s8.s8.s32", 1, 1, 2, b32},
}

// multiply writes a grid of tensor-core products that share factors, as the inner loop of a matrix product does.
func (g *generator) multiply() {
	if !g.hasWholeWarps() || g.scope.spread == duplicated {
		return
	}
	shape, depth := pick(g, mmaShapes...), pick(g, 1, 1, 2, 3)
	rows, columns := g.factors(pick(g, 1, 1, 2), depth, shape.a), g.factors(pick(g, 1, 2, 3), depth, shape.b)
	sums, fromZero := make([][]string, len(rows)*len(columns)), g.oneIn(4)
	for i := range sums {
		for range shape.sums {
			start := g.compute(b32, "mov.b32", 0)
			if !fromZero && g.oneIn(2) {
				start = g.pooled(shape.sum)
			}
			sums[i] = append(sums[i], g.compute(shape.sum, "mov.b32", start))
		}
	}
	// Barriers make the sums cross cuts, as they do from one tile of a long product to the next.
	staged := g.scope.together >= wholeBlock && g.oneIn(2)
	for k := range depth {
		for i, sum := range sums {
			a, b := rows[i/len(columns)][k], columns[i%len(columns)][k]
			g.emit("mma.sync.aligned.%s.row.col.%s %s, %s, %s, %[3]s", shape.name, shape.types, braced(sum), braced(a), braced(b))
		}
		if staged {
			g.syncBlock()
		}
	}
	for _, sum := range sums {
		for _, register := range sum {
			g.group(func() { g.mix(shape.sum, register) })
		}
	}
}

// hasWholeWarps reports whether all 32 lanes of any warp that comes here are present.
func (g *generator) hasWholeWarps() bool {
	return g.threads%32 == 0 && g.scope.mask == allLanes && g.warpsExitWhole
}

// factors returns n by depth fragments.
func (g *generator) factors(n, depth, registers int) [][][]string {
	fragments := make([][][]string, n)
	for i := range fragments {
		for range depth {
			fragments[i] = append(fragments[i], g.fragment(registers))
		}
	}
	return fragments
}

func (g *generator) fragment(n int) (registers []string) {
	if g.oneIn(3) {
		for range n {
			registers = append(registers, g.compute(b32, g.word("mov.b32 mov.b32 movmatrix.sync.aligned.m8n8.trans.b16"), g.pooled(b32)))
		}
		return registers
	}
	for range n {
		registers = append(registers, g.fresh(b32))
	}
	board := g.board()
	row := g.somewhereIn(g.origin(board), board.rowSize(), 16, 16)
	g.emit("ldmatrix.sync.aligned.m8n8.x%d%s%s.b16 %s, %s", n, pick(g, "", ".trans"), row.space, braced(registers), row)
	return registers
}
