//go:build linux || darwin

package ptx_test

import (
	"errors"
	"sync"
	"syscall"
	"testing"

	"github.com/ptxgo/ptxgo/runtime/abi"
	"github.com/ptxgo/ptxgo/runtime/ptx"
)

func TestStrayStoreToAReadOnlyMapping(t *testing.T) {
	weights, err := syscall.Mmap(-1, 0, 4096, syscall.PROT_READ, syscall.MAP_ANON|syscall.MAP_PRIVATE)
	check(t, err)
	defer func() { check(t, syscall.Munmap(weights)) }()
	d := ptx.NewDevice(ptx.Options{})
	registered, err := ptx.RegisterReadOnly(d, weights)
	check(t, err)

	stray := mustLoad(t, d, describe(abi.Kernel{Synchronises: true, Run: func(t *abi.Thread) { *(*uint32)(word(t, 0, t.Index)) = 1 }}, 1))
	reader := mustLoad(t, d, describe(increment, 2))
	var launches sync.WaitGroup
	for range 4 {
		// The last is not declared read-only, so it is the system that refuses the store.
		for _, arg := range []any{registered, ptx.ReadOnly(weights), weights} {
			launches.Go(func() {
				if err := stray.Launch(t.Context(), "k", grid(4, 32), arg); !errors.Is(err, ptx.ErrReadOnly) {
					t.Errorf("the store gave %v", err)
				}
				out := make([]uint32, 1024)
				if err := reader.Launch(t.Context(), "k", grid(4, 256), arg, out); err != nil || out[1023] != 1 {
					t.Errorf("the loads gave %v and %d", err, out[1023])
				}
			})
		}
	}
	launches.Wait()
}
