package ptx_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"unsafe"

	"github.com/ptxgo/ptxgo/runtime/abi"
	"github.com/ptxgo/ptxgo/runtime/board"
	"github.com/ptxgo/ptxgo/runtime/ptx"
)

// The kernels of these tests are written by hand against package abi, as ptxgo would generate them.

// line is the PTX line that they give for every instruction.
const line = 17

const allLanes = 0xffffffff

// describe returns a module with one kernel, named k, that has the given number of 8-byte parameters.
func describe(k abi.Kernel, params int) *abi.Module {
	k.Name, k.ParamSize = "k", 8*params
	for i := range params {
		k.Params = append(k.Params, abi.Param{Name: fmt.Sprint("p", i), Offset: 8 * i, Size: 8})
	}
	return &abi.Module{File: "k.ptx", AddressBits: 64, Kernels: []abi.Kernel{k}}
}

func mustLoad(t testing.TB, d *ptx.Device, description *abi.Module) *ptx.Module {
	t.Helper()
	m, err := d.Load(description)
	check(t, err)
	return m
}

// launch runs one kernel on a new device.
func launch(t testing.TB, k abi.Kernel, config ptx.Config, args ...any) error {
	t.Helper()
	return launchOn(t, ptx.NewDevice(ptx.Options{}), k, config, args...)
}

func launchOn(t testing.TB, d *ptx.Device, k abi.Kernel, config ptx.Config, args ...any) error {
	t.Helper()
	return mustLoad(t, d, describe(k, len(args))).Launch(context.Background(), "k", config, args...)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantFault fails the test unless err is a fault of the given kind.
func wantFault(t testing.TB, err, kind error) {
	t.Helper()
	_ = faultOf(t, err, kind)
}

// faultOf is wantFault, and returns the fault.
func faultOf(t testing.TB, err, kind error) *ptx.Fault {
	t.Helper()
	var f *ptx.Fault
	if !errors.Is(err, kind) || !errors.As(err, &f) {
		t.Fatalf("got error %v, want a fault of kind %q", err, kind)
	}
	return f
}

func grid(blocks, threads int) ptx.Config {
	return ptx.Config{Grid: ptx.Dim3{X: blocks}, Block: ptx.Dim3{X: threads}}
}

func param(t *abi.Thread, i uint32) uint64 { return *(*uint64)(t.ParamAt(line, 8*i, 8, false)) }

func globalIndex(t *abi.Thread) uint32 { return t.Ctaid.X*t.Ntid.X + t.Index }

// word checks, for writing, element i of the words that parameter p points to.
func word(t *abi.Thread, p, i uint32) unsafe.Pointer {
	return t.Writable(line, param(t, p)+4*uint64(i), 4, nil)
}

func load(t *abi.Thread, p, i uint32) uint32 {
	return abi.Load[uint32](t.Readable(line, param(t, p)+4*uint64(i), 4, nil))
}

func store(t *abi.Thread, p, i, value uint32) { abi.Store[uint32](word(t, p, i), value) }

func shared(t *abi.Thread, i uint32) *uint32 { return (*uint32)(t.SharedAt(line, 4*i, 4, true)) }

// increment is k(in, out): out[i] = in[i] + 1.
var increment = abi.Kernel{Run: func(t *abi.Thread) {
	i := globalIndex(t)
	store(t, 1, i, load(t, 0, i)+1)
}}

// poke is k(address, offset): it stores 1 at their sum.
var poke = abi.Kernel{Run: func(t *abi.Thread) {
	abi.Store[uint32](t.Writable(line, param(t, 0)+param(t, 1), 4, nil), 1)
}}

// endless is k(): it loops for ever.
var endless = abi.Kernel{Run: func(t *abi.Thread) {
	for {
		if t.Tick() {
			t.Poll()
		}
	}
}}

// reverse is k(words): each block reverses its words through shared memory.
var reverse = abi.Kernel{Synchronises: true, SharedSize: 4096, Run: func(t *abi.Thread) {
	*shared(t, t.Index) = load(t, 0, globalIndex(t))
	wait(t, board.Barrier)
	store(t, 0, globalIndex(t), *shared(t, t.Ntid.X-1-t.Index))
}}

// saxpyModule has saxpy(n int32, a float32, x, y []float32), in the loops plan.
var saxpyModule = abi.Module{
	File: "saxpy.ptx", AddressBits: 64,
	Kernels: []abi.Kernel{{
		Name: "saxpy", ParamSize: 24, Windows: 2, Loops: true, Run: saxpyBlock,
		Params: []abi.Param{
			{Name: "n", Size: 4}, {Name: "a", Offset: 4, Size: 4, Float: true},
			{Name: "x", Offset: 8, Size: 8}, {Name: "y", Offset: 16, Size: 8},
		},
	}},
}

func saxpyBlock(t *abi.Thread) {
	n, a := *(*int32)(t.Params), *(*float32)(unsafe.Add(t.Params, 4))
	xs, ys := t.Window(0), t.Window(1)
	for thread := range t.Ntid.X {
		t.SetThread(thread)
		i := globalIndex(t)
		if int32(i) >= n {
			return
		}
		x, y := param(t, 1)+4*uint64(i), param(t, 2)+4*uint64(i)
		if !xs.Holds(x, 4) {
			t.Readable(31, x, 4, xs)
		}
		if !ys.Holds(y, 4) {
			t.Writable(35, y, 4, ys)
		}
		*(*float32)(ys.At(y)) += a * *(*float32)(xs.At(x))
	}
}

var defaultSaxpy ptx.LazyModule

// Saxpy stands for a function that ptxgo generates.
func Saxpy(ctx context.Context, config ptx.Config, n int32, a float32, x, y []float32) error {
	m, err := defaultSaxpy.Get(&saxpyModule)
	if err != nil {
		return err
	}
	return m.Call(ctx, 0, config, ptx.Value(n), ptx.Value(a), ptx.Slice(x), ptx.Slice(y))
}

func sequence(n int) []uint32 {
	s := make([]uint32, n)
	for i := range s {
		s[i] = uint32(i)
	}
	return s
}

// wantEach fails the test unless every got[i] is want(i).
func wantEach(t testing.TB, got []uint32, want func(i int) int) {
	t.Helper()
	for i := range got {
		if got[i] != uint32(want(i)) {
			t.Fatalf("element %d is %#x, want %#x", i, got[i], uint32(want(i)))
		}
	}
}
