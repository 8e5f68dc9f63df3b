package ptx

import (
	"cmp"

	"github.com/ptxgo/ptxgo/runtime/internal/fault"
	"github.com/ptxgo/ptxgo/runtime/internal/simt"
)

// applyCluster groups the blocks of a launch that has the rest of its shape.
func (c *Config) applyCluster(l *simt.Launch) *fault.Error {
	if rules := &l.Kernel.Cluster; c.Cluster.X|c.Cluster.Y|c.Cluster.Z|rules.Required[0] != 0 || rules.Explicit {
		return c.formClusters(l)
	}
	l.Cluster, l.ExplicitCluster = simt.Dim3{X: 1, Y: 1, Z: 1}, false
	return nil
}

func (c *Config) formClusters(l *simt.Launch) *fault.Error {
	rules := &l.Kernel.Cluster
	required := Dim3{rules.Required[0], rules.Required[1], rules.Required[2]}
	cluster := cmp.Or(c.Cluster, required).filled()
	l.Cluster, l.ExplicitCluster = cluster.unsigned(), true
	const most = simt.MaxClusterBlocks
	switch blocks := l.Cluster.Count(); {
	case c.Cluster == (Dim3{}) && required.X == 0:
		return invalid("the kernel must be launched in clusters")
	case !cluster.within(most, most, most) || blocks == 0 || blocks > most:
		return invalid("the cluster is %v, but it may have 1 to %d blocks", cluster, most)
	case required.X != 0 && cluster != required:
		return invalid("the cluster is %v, but the kernel requires %v", cluster, required)
	case rules.MaxBlocks != 0 && blocks > uint64(rules.MaxBlocks):
		return invalid("the cluster has %d blocks, but the kernel allows %d", blocks, rules.MaxBlocks)
	}
	return fitGrid(l, c.Grid.filled(), cluster)
}

// fitGrid makes sure that the launch's grid is made of whole clusters.
func fitGrid(l *simt.Launch, grid, cluster Dim3) *fault.Error {
	if l.Kernel.Cluster.AsBlocks {
		if !grid.within(maxGridWidth/cluster.X, maxGridHeight/cluster.Y, maxGridHeight/cluster.Z) {
			return invalid("a grid of %v clusters of %v has too many blocks", grid, cluster)
		}
		l.Grid = Dim3{grid.X * cluster.X, grid.Y * cluster.Y, grid.Z * cluster.Z}.unsigned()
	} else if grid.X%cluster.X != 0 || grid.Y%cluster.Y != 0 || grid.Z%cluster.Z != 0 {
		return invalid("the grid is %v, which is not made of whole clusters of %v", grid, cluster)
	}
	return nil
}
