package ptx_test

import (
	"context"
	"slices"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/ptxgo/ptxgo/runtime/abi"
	"github.com/ptxgo/ptxgo/runtime/ptx"
)

func TestLaunchFindsNothingOfAnother(t *testing.T) {
	const size = 200
	kernels := map[string]struct {
		abi.Kernel
		find func(*abi.Thread) unsafe.Pointer
	}{
		"shared":               {abi.Kernel{SharedSize: 64 * size}, func(t *abi.Thread) unsafe.Pointer { return unsafe.Add(t.Shared, t.Index*size) }},
		"local":                {abi.Kernel{LocalSize: size, Synchronises: true}, (*abi.Thread).Local},
		"local beside a stack": {abi.Kernel{LocalSize: size, UsesStack: true, Synchronises: true}, (*abi.Thread).Local},
		"stack": {abi.Kernel{LocalSize: 4, UsesStack: true, Synchronises: true}, func(t *abi.Thread) unsafe.Pointer {
			t.Alloca(line, 1, 1)
			t.Alloca(line, size, 64)
			return unsafe.Add(t.Local(), 4) // with the padding between them
		}},
		"heap": {abi.Kernel{}, func(t *abi.Thread) unsafe.Pointer {
			block := t.Malloc(line, size)
			defer t.Free(line, block)
			return t.Writable(line, block, 1, nil)
		}},
	}
	for name, k := range kernels {
		for _, cluster := range []int{0, 2} {
			var stains atomic.Int32
			k.Run = func(t *abi.Thread) {
				bytes := unsafe.Slice((*byte)(k.find(t)), size)
				if slices.Max(bytes) != 0 {
					stains.Add(1)
				}
				copy(bytes, slices.Repeat([]byte{0xee}, size))
			}
			config := grid(max(cluster, 1), 64)
			config.Cluster.X = cluster
			m := mustLoad(t, ptx.NewDevice(ptx.Options{Workers: 1}), describe(k.Kernel, 0))
			for range 4 {
				check(t, m.Launch(t.Context(), "k", config))
			}
			if stains.Load() > 0 {
				t.Errorf("%s, in clusters of %d: %d threads found what others had written", name, cluster, stains.Load())
			}
		}
	}
}

func TestKeptSliceAddressStaysDead(t *testing.T) {
	for _, bits := range []int{32, 64} {
		var kept uint64
		description := describe(abi.Kernel{Run: func(t *abi.Thread) {
			if kept == 0 {
				kept = param(t, 0)
			} else if address := param(t, 0); kept-address < 16 {
				t.Trap(line, "trap")
			}
		}}, 1)
		description.AddressBits = bits
		m, words := mustLoad(t, ptx.NewDevice(ptx.Options{}), description), make([]uint32, 4)
		for range 100_000 {
			check(t, m.Call(t.Context(), 0, grid(1, 1), ptx.Slice(words)))
		}
		wantFault(t, launchOn(t, m.Device(), poke, grid(1, 1), ptx.Ptr[uint32](kept), 0), ptx.ErrOutOfBounds)
	}
}

func TestHeapTakesBackWhatNoKernelCanFree(t *testing.T) {
	const size = 1000
	d := ptx.NewDevice(ptx.Options{HeapSize: size})
	var block uint64
	hold := func(then func(*abi.Thread)) *ptx.Module {
		return mustLoad(t, d, describe(abi.Kernel{Run: func(t *abi.Thread) {
			block = t.Malloc(line, size)
			then(t)
		}}, 0))
	}
	wantRoom := func(after string, want bool) {
		t.Helper()
		check(t, hold(func(t *abi.Thread) { t.Free(line, block) }).Launch(t.Context(), "k", grid(1, 1)))
		if got := block != 0; got != want {
			t.Fatalf("after %s, whether the heap has room is %v", after, got)
		}
	}

	ctx, cancel := context.WithCancel(t.Context())
	if hold(func(t *abi.Thread) { cancel(); t.Poll() }).Launch(ctx, "k", grid(1, 1)) == nil {
		t.Fatal("the launch was not cancelled")
	}
	wantRoom("a cancellation", true)
	wantFault(t, hold(func(t *abi.Thread) { t.Trap(line, "trap") }).Launch(t.Context(), "k", grid(1, 1)), ptx.ErrTrap)
	wantRoom("a fault", true)

	m := hold(func(*abi.Thread) {})
	check(t, m.Launch(t.Context(), "k", grid(1, 1)))
	hold(nil).Unload()
	wantRoom("a whole launch, and the unloading of another module", false)
	m.Unload()
	wantRoom("unloading", true)

	m = hold(func(t *abi.Thread) { m.Unload(); t.Writable(line, block, 4, nil) })
	check(t, m.Launch(t.Context(), "k", grid(1, 1)))
	wantRoom("unloading during a launch", true)
}
