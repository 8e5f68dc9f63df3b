package ptx_test

// These tests run kernels under Go's own tools for testing.

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ptxgo/ptxgo/runtime/abi"
	"github.com/ptxgo/ptxgo/runtime/ptx"
)

// Launches inside and outside of bubbles share a device and a buffer, and each block waits for the clock.
func TestSynctestBubbles(t *testing.T) {
	const blocks, launches = 16, 20
	d, counts := ptx.NewDevice(ptx.Options{Workers: 4}), make([]uint32, 1)
	buffer, err := ptx.Register(d, counts)
	check(t, err)
	m := mustLoad(t, d, describe(abi.Kernel{Run: func(t *abi.Thread) {
		for end := t.Clock(line) + uint64(20*time.Microsecond); t.Clock(line) < end; {
			t.Poll()
		}
		abi.Add[uint32](word(t, 0, 0), 1)
	}}, 1))
	repeat := func(ctx context.Context) {
		for range launches {
			if err := m.Launch(ctx, "k", grid(blocks, 1), buffer); err != nil {
				t.Error(err)
			}
		}
	}
	var all sync.WaitGroup
	all.Go(func() { repeat(t.Context()) })
	for range 2 {
		all.Go(func() { synctest.Test(t, func(t *testing.T) { repeat(t.Context()) }) })
	}
	all.Wait()
	wantEach(t, counts, func(int) int { return 3 * launches * blocks })
}

// The halves of a word are updated as lowering does it, one at a time and as a pair. Under -race, that must not be reported.
func TestHalfAtomicsDoNotRace(t *testing.T) {
	const blocks, adds = 60, 200
	kernel := abi.Kernel{Spins: true, Run: func(t *abi.Thread) {
		for range adds {
			if t.Ctaid.X%3 == 2 {
				abi.Add[uint32](word(t, 0, 0), 1<<16|1)
				continue
			}
			half := param(t, 0) + 2*uint64(t.Ctaid.X%3)
			for done := false; !done; {
				old := uint32(abi.Load[uint16](t.Readable(line, half, 2, nil)))
				done = t.AtomicCompareSwap16(line, half, old, old+1) == old
			}
		}
	}}
	sums := make([]uint32, 1)
	check(t, launchOn(t, ptx.NewDevice(ptx.Options{Workers: 4}), kernel, grid(blocks, 1), sums))
	wantEach(t, sums, func(int) int { return 2 * blocks / 3 * adds * (1<<16 | 1) })
}
