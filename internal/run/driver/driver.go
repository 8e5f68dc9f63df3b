// Package driver is the body of the program that `ptxgo run` builds: it carries out a launch file
// on generated modules, through package ptx.
//
// The ptxgo command embeds its source, so it may import only the standard library, the runtime,
// and the packages that internal.DriverSource lists.
package driver

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/ptxgo/ptxgo/internal/run/launch"
	"github.com/ptxgo/ptxgo/internal/run/npz"
	"github.com/ptxgo/ptxgo/runtime/ptx"
)

// A Loader loads the modules of a generated package on a device.
type Loader func(*ptx.Device) ([]*ptx.Module, error)

// A Program is what the generated main package hands to [Main].
type Program struct {
	Packages map[string]Loader

	// These come from runtime/pprof, which is slow to link, and so only in a program that is built for profiling.
	StartProfile func(io.Writer) error
	StopProfile  func()
}

type options struct {
	pkg, output, profile string
	bench                int
}

// Main runs the launch file that the command line names, and exits with status 1 if that fails:
//
//	program [-package NAME] [-o OUT.npz] [-bench N] [-cpuprofile FILE] launch.json
func Main(p Program) {
	var opts options
	flag.StringVar(&opts.pkg, "package", "kernels", "the generated package to load")
	flag.StringVar(&opts.output, "o", "", "write the last contents of every buffer to this .npz file")
	flag.IntVar(&opts.bench, "bench", 0, "after one run to warm up, time this many more")
	flag.StringVar(&opts.profile, "cpuprofile", "", "write a CPU profile to this file")
	flag.Parse()
	if err := p.run(flag.Arg(0), opts); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func (p Program) run(path string, opts options) error {
	load := p.Packages[opts.pkg]
	if load == nil {
		return fmt.Errorf("the program has no package %q", opts.pkg)
	}
	file, err := launch.Read(path)
	if err != nil {
		return err
	}
	s, err := newSession(file, load)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if err := p.profiled(opts.profile, func() error { return s.repeat(opts.bench) }); err != nil {
		return err
	}
	if opts.output == "" {
		return nil
	}
	var arrays []npz.Array
	for _, name := range file.BufferNames() {
		arrays = append(arrays, npz.Array{Name: name, Type: file.Buffers[name].DType.NumPy(), Data: s.buffers[name].data})
	}
	return npz.WriteFile(opts.output, arrays)
}

// profiled calls work, and writes a CPU profile of it to path unless that is empty.
func (p Program) profiled(path string, work func() error) error {
	if path == "" {
		return work()
	}
	if p.StartProfile == nil {
		return errors.New("the program was built without -cpuprofile")
	}
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	if err = p.StartProfile(f); err == nil {
		err = work()
		p.StopProfile()
	}
	return errors.Join(err, f.Close())
}

// repeat runs the launches once, and then as many times as are to be timed.
func (s *session) repeat(timed int) error {
	for round := range 1 + timed {
		s.reset()
		start := time.Now()
		for _, c := range s.calls {
			if err := c.module.Call(context.Background(), c.index, c.config, c.args...); err != nil {
				if fault := new(ptx.Fault); errors.As(err, &fault) {
					fault.Name = fault.Kernel // as the launch file calls it
				}
				return err
			}
		}
		if elapsed := time.Since(start); round > 0 {
			fmt.Printf("BenchmarkLaunch 1 %d ns/op\n", elapsed.Nanoseconds())
		}
	}
	return nil
}
