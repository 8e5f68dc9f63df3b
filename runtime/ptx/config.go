package ptx

import (
	"fmt"

	"github.com/ptxgo/ptxgo/runtime/internal/fault"
	"github.com/ptxgo/ptxgo/runtime/internal/simt"
)

// The limits of a launch are those of an H100.
const (
	maxBlockDepth = 64
	maxGridWidth  = 1<<31 - 1
	maxGridHeight = 1<<16 - 1 // and depth
	maxShared     = 228 << 10
)

// Dim3 is a size or a position in three dimensions. In a size, a zero Y or Z means 1, so Dim3{X: n} is a row of n.
type Dim3 struct{ X, Y, Z int }

// String returns d in the form "(x, y, z)".
func (d Dim3) String() string { return fmt.Sprintf("(%d, %d, %d)", d.X, d.Y, d.Z) }

// filled returns the size d with its defaults spelled out.
func (d Dim3) filled() Dim3 {
	if d.Y == 0 {
		d.Y = 1
	}
	if d.Z == 0 {
		d.Z = 1
	}
	return d
}

func (d Dim3) within(x, y, z int) bool {
	return d.X >= 0 && d.X <= x && d.Y >= 0 && d.Y <= y && d.Z >= 0 && d.Z <= z
}

func (d Dim3) unsigned() simt.Dim3 { return simt.Dim3{X: uint32(d.X), Y: uint32(d.Y), Z: uint32(d.Z)} }

// Config says how to launch a kernel. Name its fields in a literal, since it may gain more.
type Config struct {
	Grid  Dim3 // in blocks; if X is 0 the launch does nothing
	Block Dim3 // in threads, at most 1024 in all; the zero Dim3 means the kernel's .reqntid

	// Cluster groups blocks that run together and can reach each other's shared memory. It is in blocks, at most 16 in all,
	// and must divide Grid. The zero Dim3 means the kernel's .reqnctapercluster, or else no clusters.
	Cluster Dim3

	// Shared is the bytes of dynamic shared memory for each block.
	Shared int

	// Cooperative keeps all the blocks running at once, as a barrier across the grid needs.
	Cooperative bool
}

// Linear returns a configuration with at least n threads, in blocks of the given size.
func Linear(n, block int) Config { return Tiles(n, 1, block, 1) }

// Tiles returns a configuration that covers width by height threads with blocks of the given size.
func Tiles(width, height, blockWidth, blockHeight int) Config {
	if blockWidth < 1 || blockHeight < 1 {
		return Config{Block: Dim3{Y: 1}} // a block without threads, which a launch refuses
	}
	var grid Dim3
	if width != 0 && height != 0 {
		grid = Dim3{blocksFor(width, blockWidth), blocksFor(height, blockHeight), 1}
	}
	return Config{Grid: grid, Block: Dim3{blockWidth, blockHeight, 1}}
}

func blocksFor(threads, block int) int {
	if threads < 0 {
		return threads // for the launch to refuse
	}
	if threads <= block {
		return 1 // A division is a twentieth of so small a launch.
	}
	return (threads-1)/block + 1
}

// blockFor returns the shape that a block of k has when the given one is asked for.
func blockFor(k *simt.Kernel, block Dim3) Dim3 {
	if block == (Dim3{}) {
		block = Dim3{k.RequiredBlock[0], k.RequiredBlock[1], k.RequiredBlock[2]}
	}
	return block.filled()
}

// apply checks c against the launch's kernel, and gives the launch its shape.
func (c *Config) apply(l *simt.Launch) *fault.Error {
	k := l.Kernel
	grid, block, required := c.Grid.filled(), blockFor(k, c.Block), blockFor(k, Dim3{})
	l.Grid, l.Block, l.SharedSize = grid.unsigned(), block.unsigned(), k.SharedSize+c.Shared
	switch threads := l.Block.Count(); {
	case block.X == 0:
		return invalid("the block has no threads")
	case !block.within(simt.MaxThreads, simt.MaxThreads, maxBlockDepth) || threads > simt.MaxThreads:
		return invalid("the block is %v, but it may have 1 to %d threads, and be %d deep", block, simt.MaxThreads, maxBlockDepth)
	case required.X != 0 && block != required:
		return invalid("the block is %v, but the kernel requires %v", block, required)
	case k.MaxThreads != 0 && threads > uint64(k.MaxThreads):
		return invalid("the block has %d threads, but the kernel allows %d", threads, k.MaxThreads)
	case !grid.within(maxGridWidth, maxGridHeight, maxGridHeight):
		return invalid("the grid is %v, but it may be from 0 to %v", grid, Dim3{maxGridWidth, maxGridHeight, maxGridHeight})
	case c.Shared < 0 || c.Shared > maxShared-k.SharedSize:
		return invalid("%d bytes of dynamic shared memory, and %d of static, but a block may have %d", c.Shared, k.SharedSize, maxShared)
	}
	return c.applyCluster(l)
}

func invalid(format string, args ...any) *fault.Error {
	return fault.New(fault.ErrInvalidLaunch, format, args...)
}
