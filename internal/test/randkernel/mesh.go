package randkernel

// In a mesh, threads know only their position in the grid, so the compiler may cut that into other blocks.
// Its statements are written for one block that is as large as the whole grid.

// mesh is the launch that stands behind that block.
type mesh struct {
	grid, block [3]int
	axes        [3]string // which the statements take for x, y and z
}

// becomeMesh merges the blocks of the launch.
func (g *generator) becomeMesh() {
	g.mesh = &mesh{g.Grid, g.Block, [3]string{"x", "y", "z"}}
	g.Block, g.Grid = [3]int{g.Grid[0] * g.Block[0], g.Grid[1] * g.Block[1], g.Block[2]}, [3]int{1, 1, 1}
	if m := g.mesh; g.oneIn(3) {
		m.grid[0], m.grid[1], m.block[0], m.block[1] = m.grid[1], m.grid[0], m.block[1], m.block[0]
		m.axes[0], m.axes[1] = "y", "x"
	}
}

// locateInMesh sets the registers that say where the thread is.
func (g *generator) locateInMesh() {
	x, y, z := g.mesh.axes[0], g.mesh.axes[1], g.mesh.axes[2]
	g.assign("%x", "mov.u32", g.position(x))
	g.assign("%y", "mov.u32", g.position(y))
	row := g.compute(b32, "mad.lo.s32", g.position(z), g.extent(y, g.Block[1]), "%y")
	g.assign("%thread", "mad.lo.s32", row, g.extent(x, g.Block[0]), "%x")
	g.assign("%global", "mov.u32", "%thread")
	g.assign("%lane", "and.b32", "%x", warpSize-1)
	g.assign("%block", "mov.u32", 0)
}

func (g *generator) position(axis string) string {
	block, width, thread := g.special("ctaid."+axis), g.special("ntid."+axis), g.special("tid."+axis)
	if g.oneIn(4) {
		return g.compute(b32, "cvt.u32.u64", g.compute(b64, "mad.wide.u32", block, width, g.compute(b64, "cvt.u64.u32", thread)))
	}
	return g.compute(b32, "mad.lo.s32", block, width, thread)
}

func (g *generator) extent(axis string, known int) string {
	if g.oneIn(2) {
		return g.compute(b32, "mov.u32", known)
	}
	return g.compute(b32, "mul.lo.s32", g.special("nctaid."+axis), g.special("ntid."+axis))
}
