// Compare launches each kernel in two plans, with arguments that are often near an edge, and fails if the plans differ.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/ptxgo/ptxgo/generated/loops"
	"github.com/ptxgo/ptxgo/generated/threads"
	"github.com/ptxgo/ptxgo/runtime/ptx"
)

type launch struct {
	kernel                    string
	width, height, data, out  int
	start, step, bound, shift int32
}

// run returns the buffers, or else the fault.
func (l launch) run(m *ptx.Module) ([]uint32, string) {
	data, out := make([]uint32, l.data), make([]uint32, l.out)
	for i := range data {
		data[i] = uint32(i * 7 % 101)
	}
	err := m.Launch(context.Background(), l.kernel, ptx.Tiles(1, 1, l.width, l.height), data, out, l.start, l.step, l.bound, l.shift)
	var f *ptx.Fault
	if errors.As(err, &f) && f.Line > 0 {
		return nil, fmt.Sprint(f.Kind, " at line ", f.Line, " in thread ", f.Thread)
	} else if err != nil {
		log.Fatal(err)
	}
	return append(data, out...), ""
}

func main() {
	r := rand.New(rand.NewPCG(1, 2))
	pick := func(choices ...int32) int32 { return choices[r.IntN(len(choices))] }
	reference, err1 := threads.LoadRowsModule(ptx.Default())
	stretched, err2 := loops.LoadRowsModule(ptx.Default())
	if err := errors.Join(err1, err2); err != nil {
		log.Fatal(err)
	}
	const launches = 400
	faults := 0
	for _, kernel := range reference.Kernels() {
		for range launches {
			l := launch{kernel: kernel, width: 1 + r.IntN(100), height: 1 + r.IntN(3), data: 1 + r.IntN(500)}
			l.out = l.width*l.height - int(pick(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, r.Int32N(int32(l.width)), int32(l.width*l.height)))
			edge := pick(0, 0, 0, math.MinInt32)
			l.start, l.step = edge+pick(0, 8, -r.Int32N(60), r.Int32N(60)), pick(0, 1, 1, 2, -1, -2, 5, 32, 1<<30, math.MinInt32)
			l.bound = pick(edge, 0, l.start, l.start*l.step) + pick(-1, 0, r.Int32N(100), -r.Int32N(100))
			l.shift = pick(0, edge, -l.start, l.start, -l.start*l.step) + pick(0, 2, r.Int32N(300))
			want, wantFault := l.run(reference.Module)
			if got, fault := l.run(stretched.Module); fault != wantFault || !slices.Equal(got, want) {
				log.Fatalf("%+v:\ngot %s %v\nwant %s %v", l, fault, got, wantFault, want)
			}
			if wantFault != "" {
				faults++
			}
		}
	}
	total := launches * len(reference.Kernels())
	if fmt.Println(faults, "of", total, "launches fault"); faults < total/4 || faults > total*3/4 {
		log.Fatal("the arguments should make about half of them do so")
	}
}
