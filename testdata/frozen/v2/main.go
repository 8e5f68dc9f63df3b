// Tour launches each kernel of a package that was generated at version 2.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/ptxgo/ptxgo/runtime/ptx"
)

func main() {
	ctx := context.Background()
	from, to, bins, total := make([]float32, 100), make([]float32, 100), make([]uint32, 4), make([]int32, 1)
	from[50] = 8
	together := ptx.Linear(64, 32)
	together.Cooperative = true
	if err := errors.Join(
		Smooth(ctx, ptx.Linear(100, 20), 100, from, to),
		Count(ctx, ptx.Linear(1<<14, 128), bins),
		TakeTurns(ctx, ptx.Linear(64, 64), total),
		Report(ctx, together, make([]int32, 2)),
	); err != nil {
		log.Fatal(err)
	}
	fmt.Println("results:", to[48:53], bins, total)

	var fault *ptx.Fault
	if errors.As(Smooth(ctx, ptx.Linear(100, 20), 100, from, to[:98]), &fault) {
		fmt.Println("fault:", errors.Is(fault, ptx.ErrOutOfBounds), fault.Block, fault.Thread)
	}
}
