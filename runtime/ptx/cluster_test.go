package ptx_test

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/ptxgo/ptxgo/runtime/abi"
	"github.com/ptxgo/ptxgo/runtime/board"
	"github.com/ptxgo/ptxgo/runtime/ptx"
)

func clusters(blocks, size, threads int) ptx.Config {
	config := grid(blocks, threads)
	config.Cluster = ptx.Dim3{X: size}
	return config
}

// inBlock returns the generic address of an offset in the shared memory of the block that has the given rank.
func inBlock(t *abi.Thread, rank, offset uint32) uint64 {
	const slot = 1 << 19
	return t.SharedWindow + uint64((rank+1)*slot+offset)
}

func clusterSync(t *abi.Thread) {
	wait(t, board.ClusterArrive)
	wait(t, board.ClusterWait)
}

func syncAsBlock(t *abi.Thread) { t.ClusterSync(line) }

// rotate is k(out): a block passes its index round its cluster, one step for each of three barriers.
func rotate(sync func(*abi.Thread)) func(*abi.Thread) {
	return func(t *abi.Thread) {
		held, next := t.Ctaid.X, (t.Ctaid.X+1)%t.Cluster.X
		for range 3 {
			*shared(t, t.Index) = held
			if sync(t); t.Cluster.X > 1 { // mapa leaves the addresses of a lone block alone
				held = abi.Load[uint32](t.Readable(line, inBlock(t, next, 4*t.Index), 4, nil))
			}
			sync(t)
		}
		store(t, 0, globalIndex(t), held)
	}
}

func TestClusterSharesMemory(t *testing.T) {
	runtime.LockOSThread() // which coroutines are particular about
	defer runtime.UnlockOSThread()
	const blocks = 80
	for name, test := range map[string]struct {
		kernel  abi.Kernel
		threads int
	}{
		"threads": {abi.Kernel{Run: rotate(clusterSync), SharedSize: 256, Synchronises: true}, 40},
		"loops":   {abi.Kernel{Run: rotate(syncAsBlock), SharedSize: 256, Loops: true}, 1},
	} {
		for _, workers := range []int{1, 3} {
			d := ptx.NewDevice(ptx.Options{Workers: workers})
			for _, size := range []int{5, 1, 16, 2} {
				got, want := make([]uint32, blocks*test.threads), make([]uint32, blocks*test.threads)
				for i := range want {
					block := i / test.threads
					want[i] = uint32(block/size*size + (block+3)%size)
				}
				check(t, launchOn(t, d, test.kernel, clusters(blocks, size, test.threads), got))
				if !slices.Equal(got, want) {
					t.Errorf("%s, %d workers, clusters of %d: got %v, want %v", name, workers, size, got, want)
				}
			}
		}
	}
}

func TestClusterBarrierCountsThoseThatExit(t *testing.T) {
	k := abi.Kernel{Synchronises: true, Run: func(t *abi.Thread) {
		if t.Ctaid.X == 1 || t.Index%3 == 0 {
			return
		}
		abi.Add[uint32](word(t, 0, 0), 1)
		if wait(t, board.ClusterArrive); t.Index%3 == 1 {
			return
		}
		wait(t, board.ClusterWait)
		clusterSync(t)
		abi.Add[uint32](word(t, 0, 1), load(t, 0, 0))
	}}
	got := make([]uint32, 2)
	check(t, launch(t, k, clusters(3, 3, 48), got))
	if want := []uint32{64, 32 * 64}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestClusterWaitsForLaterClusters(t *testing.T) {
	const blocks = 12
	k := abi.Kernel{Synchronises: true, Spins: true, Run: func(t *abi.Thread) {
		if t.Ctaid.X%4 == 0 && t.Index == 0 {
			for abi.Add[uint32](word(t, 0, 0), 1); load(t, 0, 0) < blocks/4; {
				t.Yield()
			}
		}
		clusterSync(t)
		abi.Add[uint32](word(t, 0, 1), load(t, 0, 0))
	}}
	for _, cooperative := range []bool{false, true} {
		config, got := clusters(blocks, 4, 2), make([]uint32, 2)
		config.Cooperative = cooperative
		check(t, launchOn(t, ptx.NewDevice(ptx.Options{Workers: 1}), k, config, got))
		if want := []uint32{3, 3 * 2 * blocks}; !slices.Equal(got, want) {
			t.Errorf("cooperative %v: got %v, want %v", cooperative, got, want)
		}
	}
}

func TestClusterFaults(t *testing.T) {
	d := ptx.NewDevice(ptx.Options{Workers: 1})
	for _, test := range []struct {
		text string
		kind error
		last func(*abi.Thread) // what the last block does while the others wait
	}{
		{"4 bytes past the shared memory of a block", ptx.ErrOutOfBounds, func(t *abi.Thread) { t.Writable(line, inBlock(t, 0, 256), 4, nil) }},
		{"4 bytes before the shared memory of a block", ptx.ErrOutOfBounds, func(t *abi.Thread) { t.Writable(line, inBlock(t, 1, 0)-4, 4, nil) }},
		{"past shared memory", ptx.ErrOutOfBounds, func(t *abi.Thread) { t.Readable(line, inBlock(t, 3, 0), 4, nil) }},
		{"16 bytes past", ptx.ErrOutOfBounds, func(t *abi.Thread) { t.BulkCopy(line, inBlock(t, 0, 16), t.SharedWindow, 256) }},
		{"past argument 1", ptx.ErrOutOfBounds, func(t *abi.Thread) { t.BulkCheck(line, t.SharedWindow, param(t, 0), 48) }},
		{"is in argument 1", ptx.ErrReadOnly, func(t *abi.Thread) { t.BulkCopy(line, param(t, 0), t.SharedWindow, 16) }},
		{"multiples of 16", ptx.ErrMisaligned, func(t *abi.Thread) { t.BulkCopy(line, t.SharedWindow, param(t, 0), 8) }},
		{"multiples of 16", ptx.ErrMisaligned, func(t *abi.Thread) { t.BulkCopy(line, t.SharedWindow+8, param(t, 0), 16) }},
		{"without having arrived", ptx.ErrDeadlock, func(t *abi.Thread) { wait(t, board.ClusterWait) }},
		{"second time", ptx.ErrTrap, func(t *abi.Thread) { wait(t, board.ClusterArrive); wait(t, board.ClusterArrive) }},
		{"the cluster's barrier", ptx.ErrDeadlock, func(t *abi.Thread) {
			if t.Index == 0 {
				clusterSync(t)
			}
			wait(t, board.Barrier)
		}},
	} {
		k := abi.Kernel{Synchronises: true, SharedSize: 256, Run: func(t *abi.Thread) {
			if t.Ctaid.X == 2 {
				test.last(t)
			}
			clusterSync(t)
		}}
		f := faultOf(t, launchOn(t, d, k, clusters(3, 3, 40), ptx.ReadOnly(make([]byte, 32))), test.kind)
		if !strings.Contains(f.Detail, test.text) || f.Line != line {
			t.Errorf("got %q, want a fault at line %d that says %q", f, line, test.text)
		}
	}
	check(t, launchOn(t, d, abi.Kernel{Synchronises: true, Run: clusterSync}, clusters(6, 2, 40)))
}

func TestClusterCanBeCancelled(t *testing.T) {
	for _, k := range []abi.Kernel{{Loops: true}, {Synchronises: true}} {
		ctx, cancel := context.WithCancel(context.Background())
		sync := choose(k.Loops, syncAsBlock, clusterSync)
		k.Run = func(t *abi.Thread) {
			for turns := 0; ; turns++ {
				if sync(t); turns == 100 {
					cancel()
				}
			}
		}
		err := mustLoad(t, ptx.NewDevice(ptx.Options{}), describe(k, 0)).Launch(ctx, "k", clusters(8, 4, 1))
		if !errors.Is(err, context.Canceled) {
			t.Errorf("got %v, want a cancellation", err)
		}
	}
}

func TestClusterShapes(t *testing.T) {
	pairs := abi.ClusterRules{Required: [3]int{2, 1, 1}, Explicit: true}
	for _, test := range []struct {
		rules   abi.ClusterRules
		cluster ptx.Dim3
		want    []uint32 // blocks, blocks in a cluster, and whether that is explicit; nil for an invalid launch
	}{
		{want: []uint32{36, 1, 0}},
		{cluster: ptx.Dim3{X: 1}, want: []uint32{36, 1, 1}},
		{cluster: ptx.Dim3{X: 3, Y: 2}, want: []uint32{36, 6, 1}},
		{rules: pairs, want: []uint32{36, 2, 1}},
		{rules: abi.ClusterRules{MaxBlocks: 2}, want: []uint32{36, 1, 0}},
		{rules: abi.ClusterRules{Required: [3]int{4, 1, 1}, AsBlocks: true}, want: []uint32{144, 4, 1}},
		{rules: pairs, cluster: ptx.Dim3{X: 3}},
		{rules: abi.ClusterRules{Explicit: true}},
		{rules: abi.ClusterRules{MaxBlocks: 2}, cluster: ptx.Dim3{X: 3}},
		{cluster: ptx.Dim3{X: 4}},
		{cluster: ptx.Dim3{X: 6, Y: 3}},
		{cluster: ptx.Dim3{Y: 2}},
		{cluster: ptx.Dim3{X: -1, Y: -1}},
	} {
		k := abi.Kernel{Cluster: test.rules, Run: func(t *abi.Thread) {
			abi.Add[uint32](word(t, 0, 0), 1)
			store(t, 0, 1, t.Cluster.X*t.Cluster.Y*t.Cluster.Z)
			store(t, 0, 2, t.ExplicitCluster)
		}}
		got := make([]uint32, 3)
		err := launch(t, k, ptx.Config{Grid: ptx.Dim3{X: 6, Y: 6}, Block: ptx.Dim3{X: 1}, Cluster: test.cluster}, got)
		if test.want == nil && !errors.Is(err, ptx.ErrInvalidLaunch) || test.want != nil && (err != nil || !slices.Equal(got, test.want)) {
			t.Errorf("rules %+v, cluster %v: got %v and error %v, want %v", test.rules, test.cluster, got, err, test.want)
		}
	}
}
