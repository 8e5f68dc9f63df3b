package ptx_test

import (
	"errors"
	"math"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/ptxgo/ptxgo/runtime/abi"
	"github.com/ptxgo/ptxgo/runtime/board"
	"github.com/ptxgo/ptxgo/runtime/ptx"
)

func TestBadAddresses(t *testing.T) {
	for _, test := range []struct {
		offset int64
		kind   error
		says   string
	}{
		{16, ptx.ErrOutOfBounds, "ends 4 bytes past argument 1 (p0), which has 16 bytes"},
		{-8, ptx.ErrOutOfBounds, "starts 8 bytes before argument 1 (p0)"},
		{2, ptx.ErrMisaligned, "4-byte store"},
		{1 << 32, ptx.ErrOutOfBounds, "past argument 1"},
		{1 << 40, ptx.ErrOutOfBounds, "near no buffer"},
		{math.MinInt64, ptx.ErrOutOfBounds, "near no buffer"},
	} {
		all := make([]uint32, 12)
		f := faultOf(t, launch(t, poke, grid(1, 1), all[4:8], test.offset), test.kind)
		if text := f.Error(); !strings.Contains(text, test.says) || !strings.HasPrefix(text, "k.ptx:17: kernel k, block (0, 0, 0), thread (0, 0, 0): ") {
			t.Errorf("offset %d: got %q, want its place and %q", test.offset, text, test.says)
		}
		wantEach(t, all, func(int) int { return 0 })
	}
	wantFault(t, launch(t, poke, grid(1, 1), []uint32(nil), 0), ptx.ErrOutOfBounds)
	wantFault(t, launch(t, poke, grid(1, 1), []uint32{}, 0), ptx.ErrOutOfBounds)
}

func TestFaultNamesTheSourceLine(t *testing.T) {
	description := describe(poke, 2)
	description.Sources = []abi.Source{{Line: 3, Place: "k.cu:1"}, {Line: line, Place: "k.cu:2"}, {Line: line + 1}}
	err := mustLoad(t, ptx.NewDevice(ptx.Options{}), description).Launch(t.Context(), "k", grid(1, 1), nil, 0)
	if f := faultOf(t, err, ptx.ErrOutOfBounds); f.Source != "k.cu:2" {
		t.Errorf("the source is %q, want k.cu:2", f.Source)
	}
}

func TestWindowedSpaces(t *testing.T) {
	for name, test := range map[string]struct {
		run  func(*abi.Thread)
		kind error
	}{
		"last shared word":   {func(t *abi.Thread) { t.SharedAt(line, 20, 4, true); t.Writable(line, t.SharedWindow+20, 4, nil) }, nil},
		"last local word":    {func(t *abi.Thread) { t.LocalAt(line, 4, 4, true); t.Writable(line, t.LocalWindow+4, 4, nil) }, nil},
		"past shared":        {func(t *abi.Thread) { t.SharedAt(line, 24, 4, false) }, ptx.ErrOutOfBounds},
		"before shared":      {func(t *abi.Thread) { t.SharedAt(line, math.MaxUint32-3, 4, false) }, ptx.ErrOutOfBounds},
		"odd shared":         {func(t *abi.Thread) { t.SharedAt(line, 4, 8, false) }, ptx.ErrMisaligned},
		"past generic local": {func(t *abi.Thread) { t.Readable(line, t.LocalWindow+8, 1, nil) }, ptx.ErrOutOfBounds},
		"odd in a window": {func(t *abi.Thread) {
			var w abi.Window
			t.Readable(line, t.SharedWindow, 4, &w)
			t.Readable(line, t.SharedWindow+2, 4, &w)
		}, ptx.ErrMisaligned},
		"no constants":       {func(t *abi.Thread) { t.ConstAt(line, 0, 1, false) }, ptx.ErrOutOfBounds},
		"store to parameter": {func(t *abi.Thread) { t.Writable(line, t.ParamWindow, 4, nil) }, ptx.ErrReadOnly},
		"bug in a kernel":    {func(t *abi.Thread) { _ = t.Symbols[3] }, ptx.ErrInternal},
	} {
		config := ptx.Config{Grid: ptx.Dim3{X: 1}, Block: ptx.Dim3{X: 2}, Shared: 8}
		if err := launch(t, abi.Kernel{SharedSize: 16, LocalSize: 8, Run: test.run}, config, 0); !errors.Is(err, test.kind) {
			t.Errorf("%s: got %v, want %v", name, err, test.kind)
		}
	}
}

func TestOverlappingSlicesKeepTheirDistance(t *testing.T) {
	var got [4]uint64
	kernel := abi.Kernel{Run: func(t *abi.Thread) { got = *(*[4]uint64)(t.Params) }}
	x := make([]uint32, 40)
	check(t, launch(t, kernel, grid(1, 1), x[15:30], x[1:10], x[30:], x[8:16]))
	if got[1]%256 != 0 || got[0]-got[1] != 14*4 || got[3]-got[1] != 7*4 {
		t.Errorf("the overlapping slices are at %#x", got)
	}
	if got[2]%256 != 0 || got[2]-got[1] < 1<<32 || got[1] < 1<<56 {
		t.Errorf("the slice that only touches them is at %#x", got)
	}
}

func TestFillWindowFindsTheBufferThatAPointerIsNear(t *testing.T) {
	d := ptx.NewDevice(ptx.Options{})
	var got [2][3]uint64
	kernel := abi.Kernel{Loops: true, Frame: 64, Run: func(t *abi.Thread) {
		windows := (*[2][3]uint64)(t.Frame)
		clear(windows[:])
		t.FillWindow(line, param(t, 1)+param(t, 2), 0, false)
		t.FillWindow(line, param(t, 1)+param(t, 2), 24, true)
		got = *windows
	}}
	x := make([]uint32, 5)
	writable, err := ptx.Register(d, x)
	check(t, err)
	readOnly, err := ptx.RegisterReadOnly(d, x)
	check(t, err)
	for arg, storeSize := range map[ptx.Arg]uint64{ptx.Slice(x): 20, writable.Arg(): 20, ptx.ReadOnly(x): 0, readOnly.Arg(): 0} {
		for _, offset := range []int{-4000, 0, 20, 1 << 30} {
			if check(t, launchOn(t, d, kernel, grid(1, 1), []byte{0}, arg, offset)); got[0][1] != 20 || got[1][1] != storeSize {
				t.Errorf("%+v at offset %d: got windows %v, want sizes 20 and %d", arg, offset, got, storeSize)
			}
		}
		if check(t, launchOn(t, d, kernel, grid(1, 1), nil, arg, int64(1<<50))); got != [2][3]uint64{} {
			t.Errorf("%+v: a wild pointer got windows %v", arg, got)
		}
	}
}

func TestReadOnlyArguments(t *testing.T) {
	x := sequence(8)
	wantFault(t, launch(t, increment, grid(1, 8), x, ptx.ReadOnly(make([]uint32, 8))), ptx.ErrReadOnly)
	check(t, launch(t, increment, grid(1, 8), ptx.ReadOnly(x), x))
	// Only the part that a writable slice has too can be written.
	wantFault(t, launch(t, increment, grid(1, 8), ptx.ReadOnly(x), x[:4]), ptx.ErrReadOnly)
	if want := []uint32{2, 3, 4, 5, 5, 6, 7, 8}; !slices.Equal(x, want) {
		t.Errorf("got %v, want %v", x, want)
	}
}

func TestSliceAddressesDoNotOutliveTheLaunch(t *testing.T) {
	d := ptx.NewDevice(ptx.Options{})
	var kept uint64
	x := make([]uint32, 1)
	check(t, launchOn(t, d, abi.Kernel{Run: func(t *abi.Thread) { kept = param(t, 0) }}, grid(1, 1), x))
	stale := abi.Kernel{Run: func(t *abi.Thread) { t.Readable(line, kept, 4, nil) }}
	wantFault(t, launchOn(t, d, stale, grid(1, 1), x), ptx.ErrOutOfBounds)
}

func TestBufferLifetime(t *testing.T) {
	d := ptx.NewDevice(ptx.Options{MemoryLimit: 100})
	p, err := ptx.Alloc[uint32](d, 20)
	check(t, err)
	check(t, launchOn(t, d, poke, grid(1, 1), p.Add(3), 4))
	if view, err := ptx.View(d, p.Add(4), 16); err != nil || view[0] != 1 {
		t.Errorf("the view is %v, %v", view, err)
	}
	if f := faultOf(t, launchOn(t, d, poke, grid(1, 1), p.Add(20), 0), ptx.ErrOutOfBounds); f.Argument != 1 || f.Offset != 80 {
		t.Errorf("the fault blames the wrong place: %+v", f)
	}
	_, tooMuch := ptx.Alloc[uint32](d, 6)
	_, negative := ptx.Alloc[uint32](d, -1)
	_, wraps := ptx.Alloc[uint64](d, math.MaxInt)
	_, tooLong := ptx.View(d, p.Add(4), 17)
	_, odd := ptx.View(d, p+1, 1)
	for i, test := range [][2]error{
		{tooMuch, ptx.ErrLimit}, {negative, ptx.ErrLimit}, {wraps, ptx.ErrLimit}, {tooLong, ptx.ErrOutOfBounds}, {odd, ptx.ErrMisaligned},
		{ptx.Free(d, p.Add(1)), ptx.ErrOutOfBounds},
		{ptx.Free(d, p), nil},
		{ptx.Free(d, p), ptx.ErrUseAfterFree},
		{launchOn(t, d, poke, grid(1, 1), p, 8), ptx.ErrUseAfterFree},
	} {
		if !errors.Is(test[0], test[1]) {
			t.Errorf("step %d: got %v, want %v", i, test[0], test[1])
		}
	}
	if again, err := ptx.Alloc[uint32](d, 25); err != nil || again == p {
		t.Errorf("after a free, got %v, %v; want room, at a new address", again, err)
	}
	if _, err := ptx.Register(d, []*int{nil}); err == nil {
		t.Error("a slice of pointers was registered")
	}
}

func TestFreeWaitsOnlyForLaunchesThatUseTheBuffer(t *testing.T) {
	d := ptx.NewDevice(ptx.Options{})
	data := make([]uint32, 1)
	used, err := ptx.Register(d, data)
	check(t, err)
	unused, err := ptx.Alloc[byte](d, 1)
	check(t, err)

	started := make(chan struct{})
	var released atomic.Bool
	// The kernel finds the buffer through a table, and not as an argument.
	m := mustLoad(t, d, describe(abi.Kernel{Run: func(t *abi.Thread) {
		addr := *(*uint64)(t.Readable(line, param(t, 0), 8, nil))
		t.Readable(line, addr, 4, nil)
		close(started)
		for !released.Load() {
			t.Poll()
		}
		*(*uint32)(t.Writable(line, addr, 4, nil)) = 5
	}}, 1))
	ended := make(chan error)
	go func() { ended <- m.Launch(t.Context(), "k", grid(1, 1), []ptx.Ptr[uint32]{used}) }()
	<-started
	check(t, ptx.Free(d, unused))
	time.AfterFunc(shortWhile, func() { released.Store(true) })
	if check(t, ptx.Free(d, used)); data[0] != 5 {
		t.Error("Free returned before the launch had ended")
	}
	check(t, <-ended)
}

// withVariables adds a constant table, and a global that holds the table's generic address plus 4.
func withVariables(m *abi.Module) *abi.Module {
	m.ConstSize = 24
	m.Variables = []abi.Variable{
		{Name: "table", Constant: true, Offset: 16, Size: 8, Align: 4, Init: []abi.Chunk{{Bytes: "\x01"}, {At: 4, Bytes: "\x02"}}},
		{Name: "pointer", Size: 8, Align: 8, Relocations: []abi.Relocation{{Size: 8, Addend: 4, Generic: true}}},
	}
	return m
}

func TestEachLoadHasItsOwnVariables(t *testing.T) {
	description := withVariables(describe(abi.Kernel{Run: func(t *abi.Thread) {
		pointer := *(*uint64)(t.Readable(line, t.Symbols[1], 8, nil))
		store(t, 0, 0, *(*uint32)(t.ConstAt(line, 16, 4, false))*10+*(*uint32)(t.Readable(line, pointer, 4, nil)))
	}}, 1))
	d := ptx.NewDevice(ptx.Options{})
	changed, fresh := mustLoad(t, d, description), mustLoad(t, d, description)
	p, n, err := ptx.Variable[uint32](changed, "table")
	check(t, err)
	table, err := ptx.View(d, p, n)
	check(t, err)
	copy(table, []uint32{3, 4})
	for m, want := range map[*ptx.Module]uint32{changed: 34, fresh: 12} {
		out := []uint32{0}
		if check(t, m.Launch(t.Context(), "k", grid(1, 1), out)); out[0] != want {
			t.Errorf("got %d, want %d", out[0], want)
		}
	}
	wantFault(t, launchOn(t, d, poke, grid(1, 1), p, 0), ptx.ErrReadOnly)
	if _, _, err := ptx.Variable[[3]byte](fresh, "table"); err == nil {
		t.Error("8 bytes were taken as elements of 3")
	}
	changed.Unload()
	wantFault(t, changed.Launch(t.Context(), "k", grid(1, 1), nil), ptx.ErrUseAfterFree)
	if _, err := ptx.NewDevice(ptx.Options{MemoryLimit: 30}).Load(description); !errors.Is(err, ptx.ErrLimit) {
		t.Errorf("loading beyond the limit gave %v", err)
	}
}

func TestModuleWith32BitAddresses(t *testing.T) {
	description := withVariables(&abi.Module{AddressBits: 32, Kernels: []abi.Kernel{{
		Name: "k", ParamSize: 4, Params: []abi.Param{{Size: 4}},
		Run: func(t *abi.Thread) { abi.Add[uint32](t.Writable(line, uint64(*(*uint32)(t.Params)), 4, nil), 1) },
	}}})
	for _, address32 := range []bool{false, true} {
		d := ptx.NewDevice(ptx.Options{Address32: address32})
		m, x, want := mustLoad(t, d, description), []uint32{0}, uint32(1)
		p, err := ptx.Register(d, x)
		check(t, err)
		check(t, m.Launch(t.Context(), "k", grid(1, 1), x))
		if err := m.Launch(t.Context(), "k", grid(1, 1), p); address32 {
			check(t, err)
			want++
		} else {
			wantFault(t, err, ptx.ErrInvalidLaunch)
		}
		if x[0] != want {
			t.Errorf("Address32 %v: got %d, want %d", address32, x[0], want)
		}
	}
}

func TestAtomicsOnAnUnalignedSlice(t *testing.T) {
	kernel := abi.Kernel{Run: func(t *abi.Thread) {
		base := param(t, 0)
		abi.Add[uint64](t.Writable(line, base, 8, nil), 1)
		abi.Update[uint32](word(t, 0, 2), 1, func(old, operand uint32) uint32 { return old + operand })
		for _, addr := range []uint64{base + 12, base + 14, base + 16} { // the last has no whole word
			for want, old := uint32(1), uint32(0); old != want; {
				want = old
				old = t.AtomicCompareSwap16(line, addr, want, want+1)
			}
		}
	}}
	all := make([]byte, 32)
	check(t, launchOn(t, ptx.NewDevice(ptx.Options{Workers: 4}), kernel, grid(8, 65), all[1:19]))
	want := make([]byte, 32)
	for _, at := range []int{0, 8, 12, 14, 16} {
		want[1+at], want[2+at] = 8, 2 // 520
	}
	if !slices.Equal(all, want) {
		t.Errorf("got %v, want %v", all, want)
	}
}

func TestAtomicsOf128Bits(t *testing.T) {
	kernel := abi.Kernel{Run: func(t *abi.Thread) {
		for addr := param(t, 0); ; {
			low, high := t.AtomicLoad128(line, addr)
			if oldLow, oldHigh := t.AtomicCompareSwap128(line, addr, low, high, low+1, high+2); oldLow == low && oldHigh == high {
				t.AtomicExchange128(line, addr+16, 3, 4)
				return
			}
		}
	}}
	got := make([]uint64, 4)
	if check(t, launch(t, kernel, grid(10, 50), got)); !slices.Equal(got, []uint64{500, 1000, 3, 4}) {
		t.Errorf("got %v", got)
	}
}

func TestCallsAndTheStack(t *testing.T) {
	var descend func(t *abi.Thread, depth, localSize uint32) uint32
	descend = func(t *abi.Thread, depth, localSize uint32) uint32 {
		if depth == 0 {
			return 0
		}
		call := t.Enter(line, 200, localSize, 16)
		if localSize > 0 {
			*(*uint32)(t.LocalAt(line, call.Locals, 4, true)) = t.Index
		}
		wait(t, board.Barrier)
		sum := descend(t, depth-1, localSize)
		if localSize > 0 {
			sum += *(*uint32)(t.LocalAt(line, call.Locals, 4, false))
		}
		t.Leave(call)
		return sum
	}
	kernel := abi.Kernel{Synchronises: true, UsesStack: true, LocalSize: 4, Run: func(t *abi.Thread) {
		top := t.StackSave(line)
		t.Alloca(line, 30_000, 8)
		t.StackRestore(line, top)
		store(t, 0, t.Index, descend(t, uint32(param(t, 1)), uint32(param(t, 2))))
	}}
	d, out := ptx.NewDevice(ptx.Options{}), make([]uint32, 3)
	wantFault(t, launchOn(t, d, kernel, grid(1, 3), out, math.MaxInt32, 0), ptx.ErrStackOverflow)
	wantFault(t, launchOn(t, d, kernel, grid(1, 3), out, 100, 1000), ptx.ErrStackOverflow)
	check(t, launchOn(t, d, kernel, grid(1, 3), out, 100, 100))
	wantEach(t, out, func(i int) int { return 100 * i })
}

func TestHeap(t *testing.T) {
	d := ptx.NewDevice(ptx.Options{HeapSize: 1000})
	var block uint64
	for _, step := range []struct {
		run  func(*abi.Thread)
		kind error
	}{
		{func(t *abi.Thread) { block = t.Malloc(line, 600); t.Writable(line, block+596, 4, nil) }, nil},
		{func(t *abi.Thread) { t.Writable(line, block+600, 4, nil) }, ptx.ErrOutOfBounds},
		{func(t *abi.Thread) { t.Readable(line, t.Malloc(line, 600), 1, nil) }, ptx.ErrOutOfBounds},
		{func(t *abi.Thread) { t.Free(line, 0); t.Free(line, block) }, nil},
		{func(t *abi.Thread) { t.Readable(line, block, 4, nil) }, ptx.ErrUseAfterFree},
		{func(t *abi.Thread) { t.Free(line, block) }, ptx.ErrUseAfterFree},
		{func(t *abi.Thread) { t.Readable(line, t.Malloc(line, 1000), 1, nil) }, nil},
	} {
		if err := launchOn(t, d, abi.Kernel{Run: step.run}, grid(1, 1)); !errors.Is(err, step.kind) {
			t.Errorf("got %v, want %v", err, step.kind)
		}
	}
}

func TestPrintfAndAssert(t *testing.T) {
	kernel := abi.Kernel{LocalSize: 16, Run: func(t *abi.Thread) {
		*(*uint32)(t.Local()), *(*uint64)(unsafe.Add(t.Local(), 8)) = t.Index, param(t, 1)
		if t.Printf(line, param(t, 0), t.LocalWindow) != 2 || t.Index == 2 {
			t.AssertFail(line, param(t, 1), param(t, 1), 8, 0)
		}
	}}
	var out strings.Builder
	d := ptx.NewDevice(ptx.Options{Stdout: &out, PrintfLimit: 20})
	format, text := []byte("%d:%s \x00"), []byte("ab\x00")
	f := faultOf(t, launchOn(t, d, kernel, grid(1, 4), format, text), ptx.ErrAssert)
	if out.String() != "0:ab 1:ab 2:ab " || f.Detail != "ab:8: ?: assertion `ab` failed" {
		t.Errorf("it printed %q and said %q", out.String(), f.Detail)
	}
	wantFault(t, launchOn(t, d, kernel, grid(3, 2), format, text), ptx.ErrLimit)
	wantFault(t, launchOn(t, d, kernel, grid(1, 1), format, text[:2]), ptx.ErrOutOfBounds)
}
