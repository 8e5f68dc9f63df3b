package ptx_test

import (
	"context"
	"encoding/binary"
	"errors"
	"strings"
	"testing"
	"unsafe"

	"github.com/google/go-cmp/cmp"

	"github.com/ptxgo/ptxgo/runtime/abi"
	"github.com/ptxgo/ptxgo/runtime/ptx"
)

const ownAddress = 16

// family returns a kernel that is told a number, and can launch itself with another.
func family(run func(t *abi.Thread, n uint64, child func(n uint64, tail bool))) abi.Kernel {
	return abi.Kernel{Address: ownAddress, SharedSize: 8, Run: func(t *abi.Thread) {
		run(t, param(t, 0), func(n uint64, tail bool) {
			binary.LittleEndian.PutUint64(unsafe.Slice((*byte)(t.Shared), 8), n)
			t.ChildLaunch(line, ownAddress, t.SharedWindow, 1, 1, 1, 1, 1, 1, 0, tail)
		})
	}}
}

func TestChildrenRunInOrder(t *testing.T) {
	var order []uint64
	check(t, launch(t, family(func(_ *abi.Thread, n uint64, child func(uint64, bool)) {
		if order = append(order, n); n == 1 || n == 12 {
			child(10*n+4, true)
			child(10*n+2, false)
			child(10*n+5, true)
			child(10*n+3, false)
		}
	}), grid(1, 1), 1))
	if diff := cmp.Diff([]uint64{1, 12, 122, 123, 124, 125, 13, 14, 15}, order); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestChildLimits(t *testing.T) {
	chain := func(tail bool) abi.Kernel {
		return family(func(_ *abi.Thread, n uint64, child func(uint64, bool)) {
			if n > 0 {
				child(n-1, tail)
			}
		})
	}
	check(t, launch(t, chain(false), grid(1, 1), 1024))
	check(t, launch(t, chain(true), grid(1, 1), 3000))
	for want, test := range map[string]struct {
		kernel abi.Kernel
		kind   error
	}{
		"nested more than 1024 deep": {chain(false), ptx.ErrLimit},
		"are pending": {family(func(_ *abi.Thread, _ uint64, child func(uint64, bool)) {
			for {
				child(0, false)
			}
		}), ptx.ErrLimit},
		"not the address of a kernel": {abi.Kernel{Run: func(t *abi.Thread) { t.ChildParamSize(line, 32) }}, ptx.ErrTrap},
		"cudaMemcpyAsync: 4-byte":     {abi.Kernel{Run: func(t *abi.Thread) { t.ChildCopy(line, t.SharedWindow, 8, 4, false) }}, ptx.ErrOutOfBounds},
	} {
		d := ptx.NewDevice(ptx.Options{})
		if f := faultOf(t, launchOn(t, d, test.kernel, grid(1, 1), 1025), test.kind); !strings.Contains(f.Detail, want) {
			t.Errorf("got %v, want %q", f, want)
		}
		ran := 0
		check(t, launchOn(t, d, abi.Kernel{Run: func(*abi.Thread) { ran++ }}, grid(1, 1)))
		if ran != 1 {
			t.Errorf("after %q, a launch ran %d times", want, ran)
		}
	}
}

func TestEndlessTailLaunchesCanBeCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	m := mustLoad(t, ptx.NewDevice(ptx.Options{}), describe(family(func(_ *abi.Thread, n uint64, child func(uint64, bool)) {
		if child(n+1, true); n == 100 {
			cancel()
		}
	}), 1))
	if err := m.Launch(ctx, "k", grid(1, 1), 0); !errors.Is(err, context.Canceled) {
		t.Errorf("got error %v, want a cancellation", err)
	}
}
