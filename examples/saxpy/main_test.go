package main

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/ptxgo/ptxgo/runtime/ptx"
)

func Example() {
	main()
	// Output: [12 24 36 48]
}

func TestShortSliceIsAFault(t *testing.T) {
	const n = 1000
	x, y := slices.Repeat([]float32{1}, n), make([]float32, n)
	err := Saxpy(t.Context(), ptx.Linear(n, 256), n, 2, x, y[:n-1])
	if !errors.Is(err, ptx.ErrOutOfBounds) {
		t.Errorf("got error %v, want one that is out of bounds", err)
	}
	if y[n-1] != 0 {
		t.Errorf("the element after the slice became %g", y[n-1])
	}
}

// BenchmarkOneBlock shows what a launch costs, beside BenchmarkGoLoop.
func BenchmarkOneBlock(b *testing.B) {
	x, y := make([]float32, 256), make([]float32, 256)
	b.ReportAllocs()
	for ctx := b.Context(); b.Loop(); {
		if err := Saxpy(ctx, ptx.Linear(len(x), 256), int32(len(x)), 2, x, y); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkGoLoop(b *testing.B) {
	x, y := make([]float32, 256), make([]float32, 256)
	for b.Loop() {
		goSaxpy(2, x, y)
	}
}

// BenchmarkPortable reports how many times as long the portable code takes as a plain Go loop, on one core.
func BenchmarkPortable(b *testing.B) {
	module, err := LoadSaxpyModule(ptx.NewDevice(ptx.Options{Portable: true, Workers: 1}))
	if err != nil {
		b.Fatal(err)
	}
	for _, n := range []int{1 << 14, 1 << 24} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			const a = 0.3
			x, y := make([]float32, n), make([]float32, n)
			for i := range x {
				x[i], y[i] = rand.Float32(), rand.Float32()
			}
			var inKernel, inLoop time.Duration
			for ctx := b.Context(); b.Loop(); {
				start := time.Now()
				if err := module.Saxpy(ctx, ptx.Linear(n, 256), int32(n), a, x, y); err != nil {
					b.Fatal(err)
				}
				middle := time.Now()
				goSaxpy(-a, x, y)
				inKernel, inLoop = inKernel+middle.Sub(start), inLoop+time.Since(middle)
			}
			b.ReportMetric(float64(inKernel)/float64(inLoop), "x-go-loop")
		})
	}
}

func goSaxpy(a float32, x, y []float32) {
	for i := range x {
		y[i] += a * x[i]
	}
}
