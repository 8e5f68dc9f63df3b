//go:build linux || darwin

package randkernel_test

import (
	"flag"
	"fmt"
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/ptxgo/ptxgo/internal/test/randkernel"
)

var (
	count  = flag.Int("kernels", 20, "how many random kernels to run")
	seed   = flag.Uint64("seed", 0, "the seed of the first kernel; the others count up from it")
	reduce = flag.Bool("reduce", false, "stop at the first kernel that differs, and cut it down")
	keep   = flag.String("keep", "", "a folder in which to leave the last build")
	goarch = flag.String("goarch", runtime.GOARCH, "the architecture to build the kernels for")
)

// batchSize is how many kernels share a build.
const batchSize = 50

// heapPerBatch is what a long run may allocate between collections, for each batch that is under way.
// A heap of steady size saves both collections and page faults.
const heapPerBatch = 1 << 30

func isLongRun() bool { return *count > batchSize }

func TestPlansAgree(t *testing.T) {
	if isLongRun() {
		debug.SetGCPercent(-1)
		debug.SetMemoryLimit(heapPerBatch * int64(runtime.GOMAXPROCS(0)))
	}
	for done := 0; done < *count; done += batchSize {
		first := *seed + uint64(done)
		t.Run(fmt.Sprint("from", first), func(t *testing.T) {
			if *keep == "" {
				t.Parallel()
			}
			var kernels []*randkernel.Kernel
			for i := range min(batchSize, *count-done) {
				kernels = append(kernels, randkernel.Generate(first+uint64(i)))
			}
			newBench(t).report(kernels)
		})
	}
}

func (b *bench) report(kernels []*randkernel.Kernel) {
	for i, err := range b.compare(kernels) {
		if err != nil && *reduce {
			reduced := randkernel.Reduce(kernels[i], b.differ)
			b.Fatalf("%s: %v\n%s", reduced.Name, b.compare([]*randkernel.Kernel{reduced})[0], randkernel.PTX(reduced))
		} else if err != nil {
			b.Errorf("%s: %v", kernels[i].Name, err)
		}
	}
	b.Logf("%d kernels, by plan %v; %d faulted in every plan", len(kernels), b.plans, b.faulted)
}

func (b *bench) differ(kernels []*randkernel.Kernel) (differs []bool) {
	for _, err := range b.compare(kernels) {
		differs = append(differs, err != nil)
	}
	return differs
}
