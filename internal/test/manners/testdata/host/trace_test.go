//go:build unix

package host

import (
	"errors"
	"io"
	"runtime"
	"runtime/trace"
	"syscall"
	"testing"

	"github.com/ptxgo/ptxgo/runtime/ptx"
)

// The tracer and the profilers follow frame pointers, and a collection makes them do so while faults are being handled.
func TestFaultWhileTracing(t *testing.T) {
	mapped, err := syscall.Mmap(-1, 0, 4096, syscall.PROT_READ, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	check(t, err)
	defer runtime.SetMutexProfileFraction(runtime.SetMutexProfileFraction(1))
	check(t, trace.Start(io.Discard))
	defer trace.Stop()
	eachPlan(t, func(t *testing.T, m *ptx.Module) {
		done := make(chan bool)
		defer close(done)
		go func() {
			for {
				select {
				case <-done:
					return
				default:
					runtime.GC()
				}
			}
		}()
		briefly(func() {
			if err := m.Launch(t.Context(), "fill", ptx.Linear(1<<16, 256), mapped); !errors.Is(err, ptx.ErrReadOnly) {
				t.Fatalf("got %v, want ErrReadOnly", err)
			}
		})
	})
}
