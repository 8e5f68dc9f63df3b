package ptx_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"unsafe"

	"github.com/ptxgo/ptxgo/runtime/abi"
	"github.com/ptxgo/ptxgo/runtime/board"
	"github.com/ptxgo/ptxgo/runtime/callout"
	"github.com/ptxgo/ptxgo/runtime/ptx"
)

func TestEveryThreadRunsOnce(t *testing.T) {
	kernel := abi.Kernel{Run: func(t *abi.Thread) {
		block := t.Ctaid.X + t.Nctaid.X*(t.Ctaid.Y+t.Nctaid.Y*t.Ctaid.Z)
		thread := t.TidX() + t.Ntid.X*(t.TidY()+t.Ntid.Y*t.TidZ())
		abi.Add[uint32](word(t, 0, block*30+thread), 1)
	}}
	for _, workers := range []int{1, 2, 7} {
		m := mustLoad(t, ptx.NewDevice(ptx.Options{Workers: workers}), describe(kernel, 1))
		for _, g := range []ptx.Dim3{{1, 1, 1}, {2, 1, 1}, {1, 3, 1}, {7, 5, 3}, {1000, 1, 2}, {1, 1, 9}} {
			counts := make([]uint32, g.X*g.Y*g.Z*30)
			check(t, m.Launch(t.Context(), "k", ptx.Config{Grid: g, Block: ptx.Dim3{X: 5, Y: 3, Z: 2}}, counts))
			wantEach(t, counts, func(int) int { return 1 })
		}
	}
}

func TestEmptyGridDoesNothing(t *testing.T) {
	for _, config := range []ptx.Config{ptx.Linear(0, 32), ptx.Tiles(5, 0, 8, 8)} {
		check(t, launch(t, poke, config, nil, 0))
	}
}

func TestInvalidShapes(t *testing.T) {
	one := ptx.Dim3{X: 1}
	for name, test := range map[string]struct {
		kernel abi.Kernel
		config ptx.Config
	}{
		"no block":         {config: ptx.Config{Grid: one}},
		"zero block size":  {config: ptx.Linear(5, 0), kernel: abi.Kernel{RequiredBlock: [3]int{32, 1, 1}}},
		"negative count":   {config: ptx.Linear(-5, 32)},
		"large block":      {config: ptx.Config{Grid: one, Block: ptx.Dim3{X: 33, Y: 32}}},
		"deep block":       {config: ptx.Config{Grid: one, Block: ptx.Dim3{X: 1, Z: 65}}},
		"huge block":       {config: ptx.Config{Grid: one, Block: ptx.Dim3{X: math.MaxInt, Y: math.MaxInt}}},
		"tall grid":        {config: ptx.Config{Grid: ptx.Dim3{X: 1, Y: 65536}, Block: one}},
		"negative shared":  {config: ptx.Config{Grid: one, Block: one, Shared: -1}},
		"too much shared":  {config: ptx.Config{Grid: one, Block: one, Shared: math.MaxInt}, kernel: abi.Kernel{SharedSize: 16}},
		"against .reqntid": {config: grid(1, 32), kernel: abi.Kernel{RequiredBlock: [3]int{64, 1, 1}}},
		"against .maxntid": {config: grid(1, 65), kernel: abi.Kernel{MaxThreads: 64}},
		"too much local":   {config: grid(1, 1024), kernel: abi.Kernel{Loops: true, LocalSize: 1 << 23}},
		"large cooperative": {
			config: ptx.Config{Grid: ptx.Dim3{X: 1 << 20}, Block: one, Cooperative: true},
		},
	} {
		t.Run(name, func(t *testing.T) {
			test.kernel.Run = func(*abi.Thread) { t.Error("the kernel ran") }
			wantFault(t, launch(t, test.kernel, test.config), ptx.ErrInvalidLaunch)
		})
	}
}

func TestOmittedBlockIsTheRequiredOne(t *testing.T) {
	kernel := increment
	kernel.RequiredBlock = [3]int{48, 1, 1}
	out := make([]uint32, 96)
	check(t, launch(t, kernel, ptx.Config{Grid: ptx.Dim3{X: 2}}, sequence(96), out))
	wantEach(t, out, func(i int) int { return i + 1 })
}

func TestInvalidArguments(t *testing.T) {
	m := mustLoad(t, ptx.NewDevice(ptx.Options{}), &saxpyModule)
	x := make([]float32, 4)
	type hidden struct{ _, _ *int }
	for _, test := range []struct {
		args []any
		want string
	}{
		{[]any{4, float32(1), x}, "3 arguments, but the kernel takes 4"},
		{[]any{4, 1.0, x, x}, "argument 2 (a): a value of 8 bytes, but the parameter has 4"},
		{[]any{4, 1, x, x}, "argument 2 (a): the int 1 does not fit"},
		{[]any{x, float32(1), x, x}, "argument 1 (n): a pointer, but"},
		{[]any{4, float32(1), []string{"a"}, x}, "string holds Go pointers"},
		{[]any{4, float32(1), x, ptx.Slice([]hidden{{}})}, "holds Go pointers"},
		{[]any{4, float32(1), x, ptx.ReadOnly([][2]*int(nil))}, "holds Go pointers"},
		{[]any{4, float32(1), x, &x[0]}, "*float32 holds Go pointers"},
		{[]any{4, float32(1), x, new(ptx.Ptr[float32])}, "holds Go pointers"},
		{[]any{4, float32(1), x, ptx.Value(&x[0])}, "holds Go pointers"},
	} {
		f := faultOf(t, m.Launch(t.Context(), "saxpy", grid(1, 4), test.args...), ptx.ErrInvalidLaunch)
		if !strings.Contains(f.Error(), test.want) {
			t.Errorf("got %q, want it to say %q", f, test.want)
		}
	}
	wantFault(t, m.Launch(t.Context(), "daxpy", grid(1, 4)), ptx.ErrInvalidLaunch)
	wantFault(t, m.Call(t.Context(), 1, grid(1, 4)), ptx.ErrInvalidLaunch)
}

func TestArgumentsByValue(t *testing.T) {
	type triple struct{ A, B, C uint32 }
	var got []byte
	m := mustLoad(t, ptx.NewDevice(ptx.Options{}), &abi.Module{AddressBits: 64, Kernels: []abi.Kernel{{
		Name: "k", ParamSize: 20, Params: []abi.Param{{Size: 1}, {Offset: 2, Size: 2}, {Offset: 4, Size: 12}, {Offset: 16, Size: 3}},
		Run: func(t *abi.Thread) { got = slices.Clone(unsafe.Slice((*byte)(t.Params), t.ParamSize)) },
	}}})
	want := []byte{0xff, 0, 2, 1, 3, 0, 0, 0, 4, 0, 0, 0, 5, 0, 0, 0, 6, 7, 8, 0}
	for _, args := range [][]any{
		{-1, 0x102, triple{3, 4, 5}, [3]byte{6, 7, 8}},
		{ptx.Value(int8(-1)), ptx.Value(uint16(0x102)), ptx.Value(triple{3, 4, 5}), ptx.Bytes([]byte{6, 7, 8})},
	} {
		if check(t, m.Launch(t.Context(), "k", grid(1, 1), args...)); !slices.Equal(got, want) {
			t.Errorf("the parameters are %v, want %v", got, want)
		}
	}
	wantFault(t, m.Launch(t.Context(), "k", grid(1, 1), 256, 0, triple{}, [3]byte{}), ptx.ErrInvalidLaunch)
}

// fakeLanes returns a kernel whose only lanes version is written in Go. It calls out for a window, runs
// out of budget, and calls out to store 7 in the block's word.
func fakeLanes(setups *atomic.Int32) abi.Kernel {
	return abi.Kernel{
		SharedSize: 16, Run: func(*abi.Thread) {},
		Lanes: []abi.Lanes{{
			Multiple: 8, Spill: 32, Frame: 1024, Given: 64,
			Setup: func(t *abi.Thread) {
				setups.Add(1)
				t.OpenWindow(0, 0, 8, true)
			},
			Run: func(frame unsafe.Pointer) {
				for _, number := range []uint32{1, callout.Yield, 2} {
					callout.Call(frame, number)
				}
			},
			// Lane 1 of threads 2+0 stores at the first parameter plus four times %ctaid.x.
			CallOuts: "0 +0\n1 +9 $2 $2 $0 $0 104 64 $7",
		}},
		Work: []abi.Work{
			{Do: func(t *abi.Thread) {
				t.FillWindow(0, param(t, 0)+4, 8, true)
				if *(*uint64)(unsafe.Add(t.Frame, 8)) != param(t, 0) || uintptr(t.Frame)%64 != 0 || t.Shared != unsafe.Add(t.Frame, 1024) {
					t.Trap(1, "trap")
				}
			}},
			{Line: 90, Access: abi.Access{Write: true, Size: 4, Count: 1, Address: []abi.Term{{Scale: 1}, {Type: abi.U32, Scale: 4}}}},
		},
	}
}

func TestVersionsTakeOnlyTheBlocksThatTheyAssume(t *testing.T) {
	if plan, _ := mustLoad(t, ptx.NewDevice(ptx.Options{}), describe(fakeLanes(nil), 1)).Plan("k", ptx.Dim3{X: 16}); plan != ptx.Lanes {
		t.Skip("this machine or build runs no assembly")
	}
	for _, c := range []struct {
		threads uint32
		oneRow  bool
		block   ptx.Dim3
		suits   bool
	}{
		{64, false, ptx.Dim3{X: 32, Y: 2}, true},
		{64, false, ptx.Dim3{X: 64, Z: 2}, false},
		{0, true, ptx.Dim3{X: 96}, true},
		{0, true, ptx.Dim3{X: 32, Z: 2}, false},
	} {
		k := fakeLanes(nil)
		k.Lanes[0].Threads, k.Lanes[0].OneRow = c.threads, c.oneRow
		m := mustLoad(t, ptx.NewDevice(ptx.Options{}), describe(k, 1))
		if plan, _ := m.Plan("k", c.block); (plan == ptx.Lanes) != c.suits {
			t.Errorf("%+v has the plan %v", c, plan)
		}
	}
}

func TestLanesDriver(t *testing.T) {
	var setups atomic.Int32
	m := mustLoad(t, ptx.NewDevice(ptx.Options{Workers: 1}), describe(fakeLanes(&setups), 1))
	if plan, _ := m.Plan("k", ptx.Dim3{X: 12}); plan != ptx.Threads {
		t.Errorf("a block that fits no lanes version uses %v", plan)
	}
	if plan, _ := m.Plan("k", ptx.Dim3{X: 16}); plan != ptx.Lanes {
		t.Skip("this machine or build runs no assembly")
	}
	out := make([]uint32, 5)
	check(t, m.Launch(t.Context(), "k", grid(5, 16), out))
	wantEach(t, out, func(int) int { return 7 })
	if n := setups.Load(); n != 1 {
		t.Errorf("Setup ran %d times, want once", n)
	}
	f := faultOf(t, m.Launch(t.Context(), "k", grid(6, 16), out), ptx.ErrOutOfBounds)
	if f.Line != 99 || f.Block.X != 5 || f.Thread.X != 3 {
		t.Errorf("the fault is in the wrong place: %v", f)
	}
	if f := faultOf(t, m.Launch(t.Context(), "k", grid(1, 16), ptx.ReadOnly(out)), ptx.ErrTrap); f.Line != 1 {
		t.Errorf("a read-only buffer entered a store's window: %v", f)
	}
}

func TestCancellation(t *testing.T) {
	spinner := abi.Kernel{Synchronises: true, Spins: true, Run: func(t *abi.Thread) {
		for {
			t.Yield()
		}
	}}
	barriers := abi.Kernel{Synchronises: true, Run: func(t *abi.Thread) {
		for {
			wait(t, board.Barrier)
		}
	}}
	short := abi.Kernel{Run: func(*abi.Thread) {}}
	for name, kernel := range map[string]abi.Kernel{"loop": endless, "spin": spinner, "barriers": barriers, "huge grid": short} {
		t.Run(name, func(t *testing.T) {
			ctx, cancel := context.WithTimeout(t.Context(), shortWhile)
			defer cancel()
			m := mustLoad(t, ptx.NewDevice(ptx.Options{}), describe(kernel, 0))
			config := ptx.Config{Grid: ptx.Dim3{X: math.MaxInt32, Y: 65535, Z: 65535}, Block: ptx.Dim3{X: 40}}
			if err := m.Launch(ctx, "k", config); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("got %v, want the deadline", err)
			}
		})
	}
}

// A warp that only exchanges values never returns to its block, and may run long between ticks.
func TestCancellationReachesAWarpInCollectives(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	const enough = 100
	m := mustLoad(t, ptx.NewDevice(ptx.Options{}), describe(abi.Kernel{Synchronises: true, Run: func(thread *abi.Thread) {
		cancel()
		for range enough {
			wait(thread, board.Ballot, allLanes, 1)
		}
		t.Errorf("thread %d ran to its end", thread.Index)
	}}, 0))
	if err := m.Launch(ctx, "k", grid(1, 32)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the cancellation", err)
	}
}

func TestCancelledLaunchDoesNotStart(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	y := []float32{1}
	if err := Saxpy(ctx, grid(1, 1), 1, 1, y, y); !errors.Is(err, context.Canceled) || y[0] != 1 {
		t.Errorf("got %v and %v, want the cancellation and no write", err, y)
	}
}

func TestLaunchAllocatesNothing(t *testing.T) {
	if raceEnabled {
		t.Skip("the race detector empties pools")
	}
	x, y := make([]float32, 4096), make([]float32, 4096)
	for _, n := range []int{256, 4096} {
		if allocs := testing.AllocsPerRun(100, func() { check(t, Saxpy(t.Context(), ptx.Linear(n, 256), int32(n), 2, x, y)) }); allocs != 0 {
			t.Errorf("a launch of %d threads makes %v allocations", n, allocs)
		}
	}
}

// BenchmarkLaunch measures the cost of a launch, with a kernel that does nothing.
func BenchmarkLaunch(b *testing.B) {
	description := saxpyModule
	description.Kernels = slices.Clone(description.Kernels)
	description.Kernels[0].Run = func(*abi.Thread) {}
	m := mustLoad(b, ptx.NewDevice(ptx.Options{}), &description)
	x, y := make([]float32, 256), make([]float32, 256)
	for _, blocks := range []int{1, 16, 4096, 1 << 20} {
		b.Run(fmt.Sprint("blocks=", blocks), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if err := m.Call(context.Background(), 0, grid(blocks, 256), ptx.Value(int32(256)), ptx.Value(float32(2)), ptx.Slice(x), ptx.Slice(y)); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

// BenchmarkCoroutines measures the threads plan, with a barrier for each thread.
func BenchmarkCoroutines(b *testing.B) {
	m := mustLoad(b, ptx.NewDevice(ptx.Options{}), describe(reverse, 1))
	words := sequence(64 * 256)
	for b.Loop() {
		check(b, m.Call(context.Background(), 0, grid(64, 256), ptx.Slice(words)))
	}
}
