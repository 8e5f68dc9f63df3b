package main

import (
	"errors"
	"slices"
	"testing"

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

func goSaxpy(a float32, x, y []float32) {
	for i := range x {
		y[i] += a * x[i]
	}
}
