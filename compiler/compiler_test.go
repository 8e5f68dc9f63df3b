package compiler_test

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/ptxgo/ptxgo/compiler"
	"github.com/ptxgo/ptxgo/compiler/ssa"
	"github.com/ptxgo/ptxgo/compiler/syntax"
	"github.com/ptxgo/ptxgo/compiler/target"
	"github.com/ptxgo/ptxgo/internal/test/golden"
)

const header = ".version 8.0\n.target sm_80\n.address_size 64\n"

// TestPasses compares the SSA that the planner's passes leave with the parts that are named after them.
// It compiles for one unit, and a kernel that requires its block then has one version.
func TestPasses(t *testing.T) {
	eachFile(t, "passes", func(t *testing.T, ptx []byte) map[string]string {
		var mu sync.Mutex
		after := map[string]string{}
		compile(t, ptx, compiler.Options{Targets: []ssa.Unit{target.AVX2}, Trace: func(pass string, f *ssa.Func) {
			mu.Lock()
			defer mu.Unlock()
			if text := f.Text(); !strings.Contains(after[pass], text) { // the plans may have a phase in common
				after[pass] += text
			}
		}})
		return after
	})
}

// TestPlans checks which plans each kernel gets, and the reason why it gets no better.
func TestPlans(t *testing.T) {
	eachFile(t, "plans", func(t *testing.T, ptx []byte) map[string]string {
		var plans strings.Builder
		for _, kernel := range compile(t, ptx, compiler.Options{}).Kernels {
			fmt.Fprintf(&plans, "%s: %s in Go%s", kernel.Name, kernel.Go.Plan, segments(kernel.Go.Segments))
			for _, lanes := range kernel.Lanes {
				fmt.Fprintf(&plans, "\n\t%d-bit lanes for %s%s%s", 8*lanes.Unit.VectorBytes, lanes.Blocks(), segments(lanes.Segments), techniques(lanes.Func))
			}
			if kernel.Obstacle != "" {
				line := strings.Split(string(ptx), "\n")[kernel.ObstaclePos.Line-1]
				fmt.Fprintf(&plans, "; at %q %s", strings.Join(strings.Fields(line), " "), kernel.Obstacle)
			}
			plans.WriteString("\n")
		}
		return map[string]string{"plans": plans.String()}
	})
}

func segments(has bool) string {
	if has {
		return ", in segments"
	}
	return ""
}

// FuzzCompile checks that whatever lowering accepts gets through every pass, and is well formed after each.
func FuzzCompile(f *testing.F) {
	for _, archive := range slices.Concat(golden.Glob(f, "testdata/*/*.txtar"), golden.Glob(f, "opt/testdata/*.txtar")) {
		f.Add(string(archive.Files[0].Data))
	}
	f.Fuzz(func(t *testing.T, ptx string) {
		_, err := compiler.Compile("fuzz.ptx", []byte(header+ptx), compiler.Options{Verify: true})
		if problem := new(compiler.Error); errors.As(err, &problem) && problem.Kind == compiler.Bug {
			t.Error(err)
		}
	})
}

// techniques says how a lanes function loads from memory on its usual paths.
func techniques(f *ssa.Func) string {
	vectors, gathers := 0, 0
	for v := range f.Values {
		if v.Op == ssa.OpHostLoad && v.Type.IsVector() && !v.Block.Cold {
			vectors++
		} else if v.Op == ssa.OpPack && !v.Block.Cold {
			gathers++
		}
	}
	return fmt.Sprintf(" (%d vector loads, %d gathers)", vectors, gathers)
}

func compile(t *testing.T, ptx []byte, opts compiler.Options) *ssa.Module {
	opts.Verify = true
	file, err := syntax.Parse("input.ptx", ptx)
	if err != nil {
		t.Fatal(err)
	}
	program, err := compiler.Prepare(file, opts)
	if err != nil {
		t.Fatal(err)
	}
	if err := program.PlanEach(func(*ssa.Kernel) {}); err != nil {
		t.Fatal(err)
	}
	return program.Module
}

// eachFile gives the first part of each file in a folder, which is PTX without the module's
// header, to results, and compares every other part with the result of its name.
func eachFile(t *testing.T, folder string, results func(*testing.T, []byte) map[string]string) {
	golden.Each(t, filepath.Join("testdata", folder, "*.txtar"), func(t *testing.T, archive golden.Archive) {
		got := results(t, append([]byte(header), archive.Files[0].Data...))
		for _, part := range archive.Files[1:] {
			archive.Part(t, part.Name, got[part.Name])
		}
	})
}
