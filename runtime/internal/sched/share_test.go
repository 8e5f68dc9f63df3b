package sched

import (
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ptxgo/ptxgo/runtime/internal/simt"
)

// TestEachBlockIsClaimedOnce lets some of the workers stay away, and gives others the same home.
func TestEachBlockIsClaimedOnce(t *testing.T) {
	const first = 3
	for _, blocks := range []uint64{first, 4, 10, 1000} {
		for parts := uint64(1); parts < 9; parts++ {
			j := &Job{Launch: simt.Launch{Kernel: &simt.Kernel{}}, blocks: blocks, shortest: 2}
			j.divide(first, parts)
			claims := make([]atomic.Int32, blocks)
			var workers sync.WaitGroup
			for _, home := range []int{0, 2, 2, 11} {
				workers.Go(func() {
					for from, count := j.claim(home, 1, j.chunkSize); count > 0; from, count = j.claim(home, j.blocks, j.chunkSize) {
						for i := range count {
							claims[from+i].Add(1)
						}
					}
				})
			}
			workers.Wait()
			for i := range claims {
				if got := claims[i].Load(); (got == 1) != (i >= first) || got > 1 {
					t.Errorf("%d blocks in %d parts: block %d was claimed %d times", blocks, parts, i, got)
				}
			}
		}
	}
}
