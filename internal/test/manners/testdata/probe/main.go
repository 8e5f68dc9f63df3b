// Probe starts an endless kernel, collects garbage, launches another kernel, cancels the first, and prints how long each took.
//
//	probe PLAN KERNEL
package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"os"
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/ptxgo/ptxgo/generated/lanes"
	"github.com/ptxgo/ptxgo/generated/loops"
	"github.com/ptxgo/ptxgo/generated/threads"
	"github.com/ptxgo/ptxgo/runtime/ptx"
)

type report struct {
	Plan                  string
	Pause, Launch, Cancel time.Duration
}

func main() {
	module, kernel, config := load(os.Args[1]), os.Args[2], ptx.Linear(1<<20, 256)
	plan, err := module.Plan(kernel, config.Block)
	check(err)
	r := report{Plan: plan.String()}

	ctx, cancel := context.WithCancel(context.Background())
	out, ended := make([]uint32, 3), make(chan error)
	go func() { ended <- module.Launch(ctx, kernel, config, out) }()
	for atomic.LoadUint32(&out[0]) == 0 {
		time.Sleep(time.Millisecond)
	}
	time.Sleep(5 * time.Millisecond) // for the helpers to join

	runtime.GC()
	var stats debug.GCStats
	debug.ReadGCStats(&stats)
	r.Pause = stats.Pause[0]

	start := time.Now()
	check(module.Launch(context.Background(), "brief", ptx.Linear(4096, 256)))
	r.Launch = time.Since(start)

	start = time.Now()
	cancel()
	if err := <-ended; !errors.Is(err, context.Canceled) {
		log.Fatalf("the endless kernel ended with %v", err)
	}
	r.Cancel = time.Since(start)
	check(json.NewEncoder(os.Stdout).Encode(r))
}

func load(plan string) *ptx.Module {
	device := ptx.NewDevice(ptx.Options{})
	switch plan {
	case "threads":
		m, err := threads.LoadEndlessModule(device)
		check(err)
		return m.Module
	case "loops":
		m, err := loops.LoadEndlessModule(device)
		check(err)
		return m.Module
	}
	m, err := lanes.LoadEndlessModule(device)
	check(err)
	return m.Module
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
