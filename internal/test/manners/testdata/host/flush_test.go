//go:build unix

package host

import (
	"errors"
	"math"
	"runtime"
	"sync"
	"syscall"
	"testing"

	"github.com/ptxgo/ptxgo/runtime/ptx"
)

// least is a variable so that the CPU, and not the compiler, does the sum.
var least = math.SmallestNonzeroFloat64

// A kernel with .ftz has the CPU flush subnormals. No thread may be left so, whether the kernel ends, calls out or faults.
func TestSubnormalsOutlastAKernelThatFlushes(t *testing.T) {
	mapped, err := syscall.Mmap(-1, 0, 4096, syscall.PROT_READ, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	check(t, err)
	eachPlan(t, func(t *testing.T, m *ptx.Module) {
		var launchers sync.WaitGroup
		for _, c := range []struct {
			out  any
			want error
		}{{make([]float32, 1024), nil}, {make([]float32, 40), ptx.ErrOutOfBounds}, {mapped, ptx.ErrReadOnly}, {mapped, ptx.ErrReadOnly}} {
			launchers.Go(func() {
				briefly(func() {
					if err := m.Launch(t.Context(), "decay", ptx.Linear(1024, 256), c.out); !errors.Is(err, c.want) {
						t.Errorf("got %v, want %v", err, c.want)
					}
					if runtime.Gosched(); math.Float64bits(least+least) != 2 {
						t.Error("a thread is flushing subnormals")
					}
				})
			})
		}
		launchers.Wait()
	})
}
