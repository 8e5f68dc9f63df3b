package simt

// Some versions run threads that cannot tell how one axis of the grid is cut into blocks. Those take rows of
// whole groups along that axis, however narrow the launch's blocks are, and long ones, which cost less to start.

import "runtime"

// Axis is the one along which a version's blocks are cut afresh, or 0 for none.
type Axis uint8

// The axes. Along y, x and y also change places within a block.
const (
	AlongX Axis = iota + 1
	AlongY
)

const (
	// A retiled block grows no further than this, which keeps its local memory in the cache.
	roomyThreads = 8 * MaxThreads

	// Lanes follow y only if that fills so many of them.
	leastColumn = 8
)

// enoughBlocks lets the workers finish together.
var enoughBlocks = 32 * uint64(runtime.NumCPU())

// first returns d with the axis first.
func (a Axis) first(d Dim3) Dim3 {
	if a == AlongY {
		d.X, d.Y = d.Y, d.X
	}
	return d
}

// extent returns the number of threads along the axis.
func (a Axis) extent(grid, block Dim3) uint64 {
	return uint64(a.first(grid).X) * uint64(a.first(block).X)
}

// Retile replaces the grid and the block with those that l.Lanes is to run.
func (l *Launch) Retile() {
	if l.launched = l.Block; l.Lanes == nil || l.Lanes.Retiled == 0 {
		return
	}
	axis := l.Lanes.Retiled
	grid, block := axis.first(l.Grid), axis.first(l.Block)
	extent, rows, others := axis.extent(l.Grid, l.Block), block.Y*block.Z, uint64(grid.Y)*uint64(grid.Z)
	width := (block.X + warpSize - 1) &^ (warpSize - 1)
	for 2*width <= MaxThreads && 2*width*rows <= roomyThreads && extent/uint64(2*width)*others >= enoughBlocks {
		width *= 2
	}
	grid.X, block.X = uint32((extent+uint64(width)-1)/uint64(width)), width
	l.Grid, l.Block, l.extent = axis.first(grid), block, extent
	l.Cluster, l.ExplicitCluster = Dim3{1, 1, 1}, false
}

// busyWidth returns how many threads in each row of a retiled block stand for threads of the launch.
func (l *Launch) busyWidth(block Dim3) uint32 {
	width := uint64(l.Block.X)
	return uint32(min(l.extent-uint64(l.Lanes.Retiled.first(block).X)*width, width))
}

// asLaunched returns the indices that the program knows a thread by, given those that it runs with.
func (l *Launch) asLaunched(block, thread Dim3) (_, _ Dim3) {
	if l.Lanes == nil || l.Lanes.Retiled == 0 {
		return block, thread
	}
	axis := l.Lanes.Retiled
	block = axis.first(block)
	position, width := uint64(block.X)*uint64(l.Block.X)+uint64(thread.X), uint64(axis.first(l.launched).X)
	block.X, thread.X = uint32(position/width), uint32(position%width)
	return axis.first(block), axis.first(thread)
}
