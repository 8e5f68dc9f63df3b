package main

import (
	"cmp"
	"context"
	"os"
	"os/signal"
	"syscall"

	"github.com/ptxgo/ptxgo/gen"
	"github.com/ptxgo/ptxgo/internal/run"
)

const runUsage = `ptxgo run generates a package, builds it with the go command, and runs the launches of a launch file.

Usage:
  ptxgo run [flags] launch.json

Examples:
  ptxgo run -o result.npz launch.json
  ptxgo run -sanitize launch.json
  ptxgo run -bench 9 -tags purego launch.json
  ptxgo run -bench 99 -keep build -cpuprofile cpu.prof launch.json
`

func runLaunchFile(args []string) error {
	c := newCommandLine("ptxgo run", runUsage)
	opts := run.Options{Stdout: os.Stdout, Stderr: os.Stderr}
	c.StringVar(&opts.Output, "o", "", "write the last contents of every buffer to this .npz `file`")
	c.StringVar(&opts.Tags, "tags", "", "build `tags`; purego leaves out the assembly")
	c.IntVar(&opts.Bench, "bench", 0, "after one run to warm up, time `N` more")
	c.StringVar(&opts.CPUProfile, "cpuprofile", "", "write a CPU profile of the launches to this `file`")
	c.StringVar(&opts.Keep, "keep", "", "build in this `folder`, and leave there the program, its source, the PTX and the SSA")
	c.BoolVar(&c.opts.Sanitize, "sanitize", false, "find races, uninitialised reads, overruns of a variable and bad collectives")
	c.BoolVar(&opts.Verbose, "v", false, "report each kernel's plan and each step's time")
	files, err := c.parse(args)
	switch {
	case err != nil:
		return err
	case len(files) != 1:
		return c.usageError("want one launch file")
	case opts.Bench < 0:
		return c.usageError("-bench must not be negative")
	}
	if c.opts.Sanitize {
		opts.Tags += "," + gen.SanitizeTag
		c.opts.Plan = min(cmp.Or(c.opts.Plan, gen.Loops), gen.Loops) // The assembly would never run.
	}
	opts.Compile = c.opts
	opts.Compile.Untyped = true
	opts.Compile.Progress, opts.EndProgress = showProgress()
	defer opts.EndProgress()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return run.Run(ctx, files[0], opts)
}
