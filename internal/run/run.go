// Package run is `ptxgo run`: it generates a package from the PTX that a launch file names,
// builds it into a program with package driver, and runs that program.
package run

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"github.com/dave/jennifer/jen"

	"github.com/ptxgo/ptxgo/gen"
	"github.com/ptxgo/ptxgo/internal/run/launch"
)

// ErrReported means that the program failed, and has said why on its standard error.
var ErrReported = errors.New("the launch failed")

// Options controls a run.
type Options struct {
	Compile    gen.Options
	Tags       string // build tags, separated by commas
	Output     string // the .npz file for the last contents of the buffers
	Bench      int    // how many timed runs follow the first
	CPUProfile string // the file for a profile of the launches
	Keep       string // a folder in which to leave the program and all that it is made from
	Verbose    bool   // report each kernel's plan and each step's time

	Stdout, Stderr io.Writer
	// EndProgress is called before anything is printed, after the last call of Compile.Progress.
	EndProgress func()
}

// Run runs the launch file at path.
func Run(ctx context.Context, path string, opts Options) (err error) {
	const pkg = "kernels"
	w := &Workspace{Dir: opts.Keep, Tags: opts.Tags, Profile: opts.CPUProfile != ""}
	if opts.Keep != "" {
		opts.Compile.Keep = filepath.Join(opts.Keep, "stages")
	} else {
		if w.Dir, err = os.MkdirTemp("", "ptxgo-run-"); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, os.RemoveAll(w.Dir)) }()
	}
	if err := w.Create(); err != nil {
		return err
	}

	start := time.Now()
	kernels, err := w.Generate(pkg, path, opts.Compile)
	if err != nil {
		return err
	}
	generating := lap(&start)
	if opts.Compile.Progress != nil {
		opts.Compile.Progress("go build")
	}
	if err := w.Build(ctx, []string{pkg}); err != nil {
		return err
	}
	opts.EndProgress()
	for _, k := range kernels {
		opts.logf("%s: %s", k.Name, k.PlanSummary())
	}
	opts.logf("generated in %v, built in %v", generating, lap(&start))

	cmd := w.Command(ctx, pkg, "-o", opts.Output, "-bench", strconv.Itoa(opts.Bench), "-cpuprofile", opts.CPUProfile, "--", path)
	cmd.Stdout, cmd.Stderr = opts.Stdout, opts.Stderr
	err = cmd.Run()
	opts.logf("ran in %v", lap(&start))
	if exit := (*exec.ExitError)(nil); errors.As(err, &exit) && exit.ExitCode() == 1 {
		return ErrReported
	}
	return err
}

func (o *Options) logf(format string, args ...any) {
	if o.Verbose {
		_, _ = fmt.Fprintf(o.Stderr, format+"\n", args...)
	}
}

// lap returns the time since *start, and starts again.
func lap(start *time.Time) time.Duration {
	last := *start
	*start = time.Now()
	return start.Sub(last).Round(time.Millisecond)
}

// Generate writes the package called name, with the kernels that the launch file at path launches.
func (w *Workspace) Generate(name, path string, opts gen.Options) ([]gen.KernelInfo, error) {
	file, err := launch.Read(path)
	if err != nil {
		return nil, err
	}
	inputs := make([]gen.Input, 1+len(file.Link))
	for i, name := range append([]string{file.PTX}, file.Link...) {
		if inputs[i], err = gen.ReadInput(file.Path(name)); err != nil {
			return nil, err
		}
	}
	opts.Link = len(inputs) > 1
	opts.Package, opts.Name, opts.Kernels = "kernels", "kernels", nil
	opts.AllVariables = true // A launch file may name one that its kernels never use.
	for _, l := range file.Launches {
		opts.Kernels = append(opts.Kernels, l.Kernel)
	}
	slices.Sort(opts.Kernels)
	opts.Kernels = slices.Compact(opts.Kernels)
	if _, goarch := w.platform(); opts.Targets == nil {
		opts.Targets = gen.TargetsFor(goarch) // the build would leave out the rest
	}
	pkg, err := gen.Generate(inputs, opts)
	if err != nil {
		return nil, err
	}
	dir := w.PackageDir(name)
	if err := errors.Join(os.RemoveAll(dir), pkg.Write(dir)); err != nil {
		return nil, err
	}
	return pkg.Kernels(), loaderFile(opts.Package, pkg.Loaders()).Save(filepath.Join(dir, "load.go"))
}

// loaderName is the function that each generated package offers to the driver.
const loaderName = "PtxgoRun_Load"

// loaderFile returns a file with a [driver.Loader] that calls the given functions of its package.
func loaderFile(pkg string, loaders []string) *jen.File {
	const ptxPath = modulePath + "/runtime/ptx"
	modules := jen.Index().Op("*").Qual(ptxPath, "Module")
	f := jen.NewFile(pkg)
	f.Func().Id(loaderName).Params(jen.Id("device").Op("*").Qual(ptxPath, "Device")).Params(modules, jen.Error()).BlockFunc(func(g *jen.Group) {
		var loaded []jen.Code
		for i, loader := range loaders {
			m := fmt.Sprint("m", i)
			g.List(jen.Id(m), jen.Err()).Op(":=").Id(loader).Call(jen.Id("device"))
			g.If(jen.Err().Op("!=").Nil()).Block(jen.Return(jen.Nil(), jen.Err()))
			loaded = append(loaded, jen.Id(m).Dot("Module"))
		}
		g.Return(modules.Clone().Values(loaded...), jen.Nil())
	})
	return f
}
