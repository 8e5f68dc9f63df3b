// Package casetest runs many cases end to end with a single `go build`.
//
// A case is a folder with a launch file, launch.json, and its answers; testdata/README.md describes it.
// Each case is generated and run in processes of its own, so one that crashes or hangs fails alone.
package casetest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ptxgo/ptxgo/gen"
	"github.com/ptxgo/ptxgo/gen/api"
	"github.com/ptxgo/ptxgo/internal/run"
)

// Config says how cases are built.
type Config struct {
	Plan       gen.Plan // the fastest plan allowed; 0 for any
	NoOptimise bool
	Typed      bool   // generate the typed API too
	Vet        bool   // fail a case whose generated code go vet objects to
	Narrow     bool   // run each case again without AVX-512, which gives a second result after all the first
	Tags       string // gen.SanitizeTag among them also generates the checked code
	GOARCH     string
	Timeout    time.Duration // for generating one case, and for running it; 0 for a minute
}

// A Result is what came of one case.
type Result struct {
	Dir     string
	Name    string // the last two elements of Dir
	Kernels []gen.KernelInfo

	// Err is a crash, a hang or a failed build. A case that ptxgo refuses, or that faults, has Failed instead.
	Err    error
	Failed bool

	Stdout, Stderr string
	Output         string // the .npz file with the last contents of the buffers, unless the case failed

	pkg    string
	narrow bool
}

func (r *Result) live() bool { return r.Err == nil && !r.Failed }

// Find returns the cases in and below the given folders.
func Find(roots ...string) (dirs []string, err error) {
	for _, root := range roots {
		err := filepath.WalkDir(root+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Name() == "launch.json" {
				dirs = append(dirs, filepath.Dir(path))
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	if len(dirs) == 0 {
		return nil, fmt.Errorf("no case in %q", roots)
	}
	return dirs, nil
}

// Run builds and runs the cases in dirs, using the folder scratch. It does not look at their answers: see
// [Result.Check]. The calling program must call [Init] first.
func Run(ctx context.Context, scratch string, dirs []string, config Config) ([]*Result, error) {
	b := &batch{Config: config, Workspace: run.Workspace{Dir: scratch, Tags: config.Tags, GOARCH: config.GOARCH}}
	if err := b.Create(); err != nil {
		return nil, err
	}
	// Names that do not depend on the rest of the batch let the go command's cache serve unchanged cases.
	taken := map[string]bool{}
	for _, dir := range dirs {
		r := &Result{Dir: dir, Name: filepath.Base(filepath.Dir(dir)) + "/" + filepath.Base(dir)}
		for r.pkg = strings.ToLower(api.Exported(r.Name)); taken[r.pkg]; {
			r.pkg += "_"
		}
		taken[r.pkg] = true
		b.results = append(b.results, r)
	}
	b.each(ctx, b.generate)
	if err := b.build(ctx); err != nil {
		return nil, err
	}
	if config.Narrow {
		for _, r := range b.live() {
			b.results = append(b.results, &Result{Dir: r.Dir, Name: r.Name + " without AVX-512", pkg: r.pkg, narrow: true})
		}
	}
	b.each(ctx, b.launch)
	return b.results, ctx.Err()
}

type batch struct {
	Config
	run.Workspace
	results []*Result
}

func (b *batch) live() []*Result {
	return slices.DeleteFunc(slices.Clone(b.results), func(r *Result) bool { return !r.live() })
}

// each calls step, with a deadline, on every case that has not failed yet.
func (b *batch) each(ctx context.Context, step func(context.Context, *Result)) {
	slots := make(chan struct{}, runtime.GOMAXPROCS(0))
	var wg sync.WaitGroup
	for _, r := range b.live() {
		slots <- struct{}{}
		wg.Go(func() {
			ctx, cancel := context.WithTimeout(ctx, cmp.Or(b.Timeout, time.Minute))
			defer cancel()
			step(ctx, r)
			<-slots
		})
	}
	wg.Wait()
}

// execute runs one step of a case, and records how it ended.
func (r *Result) execute(ctx context.Context, step string, cmd *exec.Cmd) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	err := cmd.Run()
	r.Stdout, r.Stderr = stdout.String(), stderr.String()
	switch {
	case err == nil:
	case ctx.Err() != nil:
		r.Err = fmt.Errorf("%s: %w", step, ctx.Err())
	case cmd.ProcessState.ExitCode() == 1:
		r.Failed = true
	default:
		r.Err = fmt.Errorf("%s: %w\n%s", step, err, r.Stderr)
	}
}

// A request asks a child process to generate one case. It travels in the environment.
type request struct {
	Config              Config
	Workspace, Pkg, Dir string
}

const requestVariable = "PTXGO_CASETEST_REQUEST"

func (b *batch) generate(ctx context.Context, r *Result) {
	self, selfErr := os.Executable()
	req, err := json.Marshal(request{b.Config, b.Dir, r.pkg, r.Dir})
	if r.Err = errors.Join(selfErr, err); r.Err != nil {
		return
	}
	cmd := exec.CommandContext(ctx, self)
	cmd.Env = append(cmd.Environ(), requestVariable+"="+string(req))
	if r.execute(ctx, "generating", cmd); r.live() {
		r.Err = json.Unmarshal([]byte(r.Stdout), &r.Kernels)
	}
}

// Init must be called at the start of main or TestMain. In a process that [Run] started, it does not return.
func Init() {
	text := os.Getenv(requestVariable)
	if text == "" {
		return
	}
	if err := serve(text); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

func serve(text string) error {
	var req request
	if err := json.Unmarshal([]byte(text), &req); err != nil {
		return err
	}
	opts := gen.Options{Plan: req.Config.Plan, NoOptimise: req.Config.NoOptimise, Untyped: !req.Config.Typed, Verify: true}
	opts.Sanitize = strings.Contains(req.Config.Tags, gen.SanitizeTag)
	w := run.Workspace{Dir: req.Workspace}
	kernels, err := w.Generate(req.Pkg, filepath.Join(req.Dir, "launch.json"), opts)
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(kernels)
}

// build builds the program, leaving out the cases that keep it from building.
func (b *batch) build(ctx context.Context) error {
	for {
		var packages []string
		for _, r := range b.live() {
			packages = append(packages, r.pkg)
		}
		err := b.Build(ctx, packages)
		if err == nil && b.Vet {
			return b.vet(ctx, packages)
		}
		if err == nil || !b.blame("building", err) {
			return err
		}
	}
}

func (b *batch) vet(ctx context.Context, packages []string) error {
	paths := []string{"."}
	for _, name := range packages {
		paths = append(paths, run.ImportPath(name))
	}
	if err := b.Go(ctx, "vet", paths...); err != nil && !b.blame("go vet", err) {
		return err
	}
	return nil
}

// blame fails the cases that the go command's output names, and reports whether there were any.
func (b *batch) blame(step string, failure error) (found bool) {
	blamed := map[string]string{}
	pkg := ""
	for line := range strings.Lines(failure.Error()) {
		if match := packageMention.FindStringSubmatch(line); match != nil {
			pkg = match[1]
		}
		blamed[pkg] += line
	}
	for _, r := range b.live() {
		if lines := blamed[r.pkg]; lines != "" {
			r.Err, found = fmt.Errorf("%s: %s", step, lines), true
		}
	}
	return found
}

var packageMention = regexp.MustCompile(`\bgenerated[/\\](\w+)`)

func (b *batch) launch(ctx context.Context, r *Result) {
	output, env := "output.npz", []string(nil)
	if r.narrow {
		output, env = "narrow.npz", []string{"GODEBUG=cpu.avx512f=off"}
	}
	r.Output = filepath.Join(b.PackageDir(r.pkg), output)
	cmd := b.Command(ctx, r.pkg, "-o", r.Output, filepath.Join(r.Dir, "launch.json"))
	cmd.Env = append(cmd.Environ(), env...)
	r.execute(ctx, "running", cmd)
}
