//go:build linux || darwin

package randkernel_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dave/jennifer/jen"

	"github.com/ptxgo/ptxgo/gen"
	"github.com/ptxgo/ptxgo/internal/run"
	"github.com/ptxgo/ptxgo/internal/test/randkernel"
)

// bench builds and runs kernels.
type bench struct {
	*testing.T
	workspace run.Workspace
	plans     map[string]int
	faulted   int
}

func newBench(t *testing.T) *bench {
	b := &bench{T: t, workspace: run.Workspace{Dir: *keep, GOARCH: *goarch}, plans: map[string]int{}}
	if *keep == "" {
		b.workspace.Dir = t.TempDir()
	}
	b.check(b.workspace.Create())
	source, err := os.ReadFile("testdata/compare/main.go")
	b.check(err)
	b.check(os.WriteFile(b.path("main.go"), source, 0o666))
	return b
}

func (b *bench) path(name string) string { return filepath.Join(b.workspace.Dir, name) }

func (b *bench) check(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

// compare returns what is wrong with each kernel.
func (b *bench) compare(kernels []*randkernel.Kernel) (errs []error) {
	problems, sound := map[*randkernel.Kernel]error{}, kernels
	p, err := generate(kernels)
	if err != nil {
		sound = slices.DeleteFunc(slices.Clone(kernels), func(k *randkernel.Kernel) bool {
			_, problems[k] = generate([]*randkernel.Kernel{k})
			return problems[k] != nil
		})
		p, err = generate(sound)
		b.check(err)
	}
	if len(sound) > 0 {
		b.build(p)
	}
	// A wrong kernel may crash the process, which then starts again after it.
	for len(sound) > 0 {
		verdicts, crash := b.launch(sound)
		for i, v := range verdicts {
			if v.Problem != "" {
				problems[sound[i]] = errors.New(v.Problem)
			} else if v.Faults {
				b.faulted++
			}
		}
		if sound = sound[len(verdicts):]; len(sound) == 0 {
			b.check(crash)
			break
		}
		if _, alone := b.launch(sound[:1]); alone == nil {
			crash = fmt.Errorf("only after the kernels before it: %w", crash)
		}
		problems[sound[0]], sound = crash, sound[1:]
	}
	for _, k := range kernels {
		errs = append(errs, problems[k])
	}
	return errs
}

// program is the generated part of testdata/compare.
type program struct {
	packages map[string]*gen.Package // by name
	narrow   []bool                  // for each of a package's modules
}

// generate turns a panic into an error, so that a long run goes on and names the kernel.
func generate(kernels []*randkernel.Kernel) (p program, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %.2000s", fmt.Sprint(cause))
		}
	}()
	var inputs []gen.Input
	for i, narrow := range []bool{false, true} {
		if some := slices.DeleteFunc(slices.Clone(kernels), func(k *randkernel.Kernel) bool { return k.Narrow != narrow }); len(some) > 0 {
			p.narrow = append(p.narrow, narrow)
			inputs = append(inputs, gen.Input{Name: fmt.Sprintf("kernels%d.ptx", i), Data: []byte(randkernel.PTX(some...))})
		}
	}
	p.packages = map[string]*gen.Package{}
	for name, opts := range map[string]gen.Options{
		"reference": {Plan: gen.Threads, NoOptimise: true},
		"optimised": {},
	} {
		opts.Untyped, opts.Verify, opts.Targets = true, true, gen.TargetsFor(*goarch)
		if p.packages[name], err = gen.Generate(inputs, opts); err != nil && len(inputs) > 0 {
			return p, fmt.Errorf("%s: %w", name, err)
		}
	}
	return p, nil
}

// loaders returns the file that gives the main package a table of each package's modules.
func (p program) loaders() *jen.File {
	const ptxPath = "github.com/ptxgo/ptxgo/runtime/ptx"
	f := jen.NewFile("main")
	for _, name := range []string{"reference", "optimised"} {
		table := jen.Dict{}
		for i, loader := range p.packages[name].Loaders() {
			table[jen.Lit(p.narrow[i])] = jen.Func().Params(jen.Id("d").Op("*").Qual(ptxPath, "Device")).Op("*").Qual(ptxPath, "Module").
				Block(jen.Return(jen.Id("must").Call(jen.Qual(run.ImportPath(name), loader).Call(jen.Id("d"))).Dot("Module")))
		}
		f.ImportAlias(run.ImportPath(name), name+"Package")
		f.Var().Id(name).Op("=").Id("loaders").Values(table)
	}
	return f
}

func (b *bench) build(p program) {
	for name, pkg := range p.packages {
		b.check(os.RemoveAll(b.workspace.PackageDir(name)))
		b.check(pkg.Write(b.workspace.PackageDir(name)))
	}
	b.check(p.loaders().Save(b.path("loaders.go")))
	b.goCommand("build", "-ldflags=-s -w", "-o", b.path("compare"), ".")
	if isLongRun() { // It would leave gigabytes in Go's cache, and never use them again.
		for object := range strings.Lines(b.goCommand("list", "-export", "-f={{.Export}}", "./generated/...")) {
			b.check(os.Remove(strings.TrimSpace(object)))
		}
	}
	for _, k := range p.packages["optimised"].Kernels() {
		b.plans[k.Plan.String()+"/"+k.PortablePlan.String()]++
	}
}

// goCommand runs the go command as cheaply as it can, since Go's compiler is not under test.
func (b *bench) goCommand(subcommand string, args ...string) (output string) {
	flags := []string{subcommand, "-mod=mod", "-buildvcs=false", "-trimpath", "-gcflags=./generated/...=-N -l -dwarf=false -c=1"}
	cmd := exec.CommandContext(b.Context(), "go", append(flags, args...)...)
	var messages bytes.Buffer
	cmd.Dir, cmd.Stderr = b.workspace.Dir, &messages
	cmd.Env = append(cmd.Environ(), "GOWORK=off", "GOARCH="+*goarch, "GOGC=off", "GOMEMLIMIT=1GiB")
	text, err := cmd.Output()
	if err != nil {
		b.Fatalf("go %s: %v\n%s", subcommand, err, &messages)
	}
	return string(text)
}

// verdict is what testdata/compare says of a kernel.
type verdict struct {
	Problem string
	Faults  bool // in every plan alike
}

// launch runs kernels in one process. If that crashes, the verdicts end before the kernel that it was running.
func (b *bench) launch(kernels []*randkernel.Kernel) (verdicts []verdict, crash error) {
	var launches, messages bytes.Buffer
	for _, k := range kernels {
		b.check(json.NewEncoder(&launches).Encode(k))
	}
	// The process reports hangs itself, unless a launch ignores its context.
	ctx, cancel := context.WithTimeout(b.Context(), 5*time.Minute)
	defer cancel()
	cmd := b.workspace.Exec(ctx, b.path("compare"))
	cmd.Stdin, cmd.Stderr = &launches, &messages
	output, err := cmd.Output()
	if err != nil {
		crash = fmt.Errorf("%w: %.2000s", errors.Join(err, ctx.Err()), &messages)
	}
	for line := range bytes.Lines(output) {
		var v verdict
		b.check(json.Unmarshal(line, &v))
		verdicts = append(verdicts, v)
	}
	return verdicts, crash
}
