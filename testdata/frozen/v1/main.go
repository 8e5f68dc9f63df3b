// Heat spreads a hot spot round a ring of cells. It shows the driver-like layer: a device of its own,
// buffers that last through many launches, a table in constant memory, and a reduction.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/ptxgo/ptxgo/runtime/ptx"
)

const cells, steps = 1000, 500

func main() {
	if err := simulate(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func simulate(ctx context.Context) error {
	// With one worker, even sums made by floating-point atomics repeat bit for bit.
	device := ptx.NewDevice(ptx.Options{Workers: 1})
	heat, err := LoadHeatModule(device)
	if err != nil {
		return err
	}
	defer heat.Unload()
	if err := setWeights(heat, 0.25, 0.5, 0.25); err != nil {
		return err
	}

	// Register gives a Go slice a lasting address, and Alloc makes a buffer that the device owns.
	temperatures := make([]float32, cells)
	temperatures[cells/2] = 1000
	now, nowErr := ptx.Register(device, temperatures)
	next, nextErr := ptx.Alloc[float32](device, cells)
	if err := errors.Join(nowErr, nextErr); err != nil {
		return err
	}
	for range steps {
		if err := heat.DiffusePtr(ctx, ptx.Linear(cells, 128), next, now, cells); err != nil {
			return err
		}
		now, next = next, now
	}

	result, err := ptx.View(device, now, cells)
	if err != nil {
		return err
	}
	total := make([]float32, 1)
	if err := heat.Sum(ctx, ptx.Linear(cells, 128), total, result, cells); err != nil {
		return err
	}
	fmt.Printf("after %d steps: peak %.1f, total %.0f\n", steps, result[cells/2], total[0])
	return errors.Join(ptx.Free(device, now), ptx.Free(device, next))
}

// setWeights fills the kernel's __constant__ table.
func setWeights(heat HeatModule, weights ...float32) error {
	address, n, err := ptx.Variable[float32](heat.Module, "weights")
	if err != nil {
		return err
	}
	table, err := ptx.View(heat.Device(), address, n)
	copy(table, weights)
	return err
}
