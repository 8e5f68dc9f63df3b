//go:build linux || darwin

package randkernel_test

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/ptxgo/ptxgo/gen"
	"github.com/ptxgo/ptxgo/internal/randkernel"
	"github.com/ptxgo/ptxgo/internal/run"
)

var (
	count  = flag.Int("kernels", 20, "how many random kernels to run")
	seed   = flag.Uint64("seed", 0, "the seed of the first kernel; the others count up from it")
	reduce = flag.Bool("reduce", false, "stop at the first kernel that differs, and cut it down")
	keep   = flag.String("keep", "", "a folder in which to leave the last build")
)

// batchSize is how many kernels share a build.
const batchSize = 50

func TestPlansAgree(t *testing.T) {
	for done := 0; done < *count; done += batchSize {
		first := *seed + uint64(done)
		t.Run(fmt.Sprint("from", first), func(t *testing.T) {
			if *keep == "" {
				t.Parallel()
			}
			var kernels []*randkernel.Kernel
			for i := range min(batchSize, *count-done) {
				kernels = append(kernels, randkernel.Generate(first+uint64(i)))
			}
			newBench(t).report(kernels)
		})
	}
}

// bench builds and runs kernels.
type bench struct {
	*testing.T
	workspace run.Workspace
	plans     map[string]int
	faulted   int
}

func newBench(t *testing.T) *bench {
	b := &bench{T: t, workspace: run.Workspace{Dir: *keep}, plans: map[string]int{}}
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

func (b *bench) report(kernels []*randkernel.Kernel) {
	for i, err := range b.compare(kernels) {
		if err != nil && *reduce {
			reduced := randkernel.Reduce(kernels[i], b.differ)
			b.Fatalf("%s: %v\n%s", reduced.Name, b.compare([]*randkernel.Kernel{reduced})[0], randkernel.PTX(reduced))
		} else if err != nil {
			b.Errorf("%s: %v", kernels[i].Name, err)
		}
	}
	b.Logf("%d kernels, by plan %v; %d faulted in every plan", len(kernels), b.plans, b.faulted)
}

func (b *bench) differ(kernels []*randkernel.Kernel) (differs []bool) {
	if len(kernels) == 0 {
		return nil
	}
	for _, err := range b.compare(kernels) {
		differs = append(differs, err != nil)
	}
	return differs
}

// compare returns what is wrong with each kernel.
func (b *bench) compare(kernels []*randkernel.Kernel) []error {
	errs := make([]error, len(kernels))
	packages, err := generate(kernels...)
	if err != nil {
		var sound []*randkernel.Kernel
		for i, k := range kernels {
			if _, errs[i] = generate(k); errs[i] == nil {
				sound = append(sound, k)
			}
		}
		if len(sound) == 0 {
			return errs
		}
		packages, err = generate(sound...)
		b.check(err)
	}
	b.build(packages)
	for i, k := range kernels {
		if errs[i] == nil {
			errs[i] = b.launch(k)
		}
	}
	return errs
}

// generate returns the packages that testdata/compare imports, by name.
func generate(kernels ...*randkernel.Kernel) (map[string]*gen.Package, error) {
	input := gen.Input{Name: "kernels.ptx", Data: []byte(randkernel.PTX(kernels...))}
	packages := map[string]*gen.Package{}
	for name, opts := range map[string]gen.Options{
		"reference": {Plan: gen.Threads, NoOptimise: true},
		"optimised": {},
	} {
		opts.Untyped, opts.Verify = true, true
		pkg, err := gen.Generate([]gen.Input{input}, opts)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		packages[name] = pkg
	}
	return packages, nil
}

func (b *bench) build(packages map[string]*gen.Package) {
	for name, pkg := range packages {
		b.check(os.RemoveAll(b.workspace.PackageDir(name)))
		b.check(pkg.Write(b.workspace.PackageDir(name)))
	}
	// The Go compiler is not under test, and takes most of the time.
	quick := "-gcflags=./generated/...=-N -l -dwarf=false"
	b.check(b.workspace.Go(b.Context(), "build", quick, "-ldflags=-s -w", "-o", b.path("compare"), "."))
	for _, k := range packages["optimised"].Kernels() {
		b.plans[k.Plan.String()+"/"+k.PortablePlan.String()]++
	}
}

// launch gives each kernel a process of its own, since a wrong one may crash it.
func (b *bench) launch(k *randkernel.Kernel) error {
	description, err := json.Marshal(k)
	b.check(err)
	ctx, cancel := context.WithTimeout(b.Context(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, b.path("compare"))
	cmd.Stdin = bytes.NewReader(description)
	output, err := cmd.CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w: %.2000s", err, output)
	}
	if string(output) == "faults" {
		b.faulted++
	}
	return nil
}
