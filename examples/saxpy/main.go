// Saxpy runs a CUDA kernel on Go slices.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/ptxgo/ptxgo/runtime/ptx"
)

//go:generate go tool ptxgo -sig "saxpy(n int32, a float32, x, y []float32)" saxpy.ptx

func main() {
	x, y := []float32{1, 2, 3, 4}, []float32{10, 20, 30, 40}
	if err := Saxpy(context.Background(), ptx.Linear(len(x), 256), int32(len(x)), 2, x, y); err != nil {
		log.Fatal(err)
	}
	fmt.Println(y)
}
