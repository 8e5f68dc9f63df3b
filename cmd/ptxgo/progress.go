package main

import (
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ptxgo/ptxgo/gen"
)

// withProgress calls work. If that takes long and standard error is a terminal, one line there shows the current step.
func withProgress[T any](work func([]gen.Input, gen.Options) (T, error), inputs []gen.Input, opts gen.Options) (T, error) {
	var stop func()
	opts.Progress, stop = showProgress()
	defer stop()
	return work(inputs, opts)
}

// showProgress returns a function that sets the step to show, and one that clears the line.
func showProgress() (set func(step string), stop func()) {
	const interval, width = 500 * time.Millisecond, 78
	if info, err := os.Stderr.Stat(); err != nil || info.Mode()&os.ModeCharDevice == 0 {
		return nil, func() {}
	}
	var step atomic.Value
	step.Store("")
	done := make(chan struct{})
	var wg sync.WaitGroup
	wg.Go(func() {
		start, shown := time.Now(), false
		for ticks := time.Tick(interval); ; shown = true {
			select {
			case <-ticks:
				fmt.Fprintf(os.Stderr, "\r%-*.*s", width, width, fmt.Sprintf("%3.0fs %s", time.Since(start).Seconds(), step.Load()))
			case <-done:
				if shown {
					fmt.Fprintf(os.Stderr, "\r%*s\r", width, "")
				}
				return
			}
		}
	})
	return func(s string) { step.Store(s) }, sync.OnceFunc(func() {
		close(done)
		wg.Wait()
	})
}
