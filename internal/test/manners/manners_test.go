package manners

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ptxgo/ptxgo/gen"
	"github.com/ptxgo/ptxgo/internal/run"
)

var plans = []gen.Plan{gen.Threads, gen.Loops, gen.Lanes}

// A loop is the body of an endless loop, and the fastest plan that it allows.
type loop struct {
	name, body string
	best       gen.Plan
}

const (
	step    = "mad.lo.u32 x, x, x, t;"
	shuffle = "shfl.sync.bfly.b32 x, x, 1, 31, -1;" + step
)

var loops = []loop{
	{"short", step, gen.Lanes},
	{"long", strings.Repeat("rem.u32 x, x, t;"+step, 100), gen.Lanes},
	{"barriers", strings.Repeat(step+"bar.sync 0;", 20), gen.Lanes},
	{"shuffles", strings.Repeat(shuffle, 20), gen.Lanes},
	{"atomics", "red.global.add.u32 [at+4], 1;", gen.Lanes},
	{"recursion", "call (x), tree, (64);", gen.Lanes},
	{"spin", "ld.volatile.global.u32 x, [at+4]; setp.ne.u32 p, x, 0; @p ret;", gen.Threads},
}

// moduleStart has a kernel that ends at once, and a function that makes 2^depth calls without a loop.
const moduleStart = `.version 8.0
.target sm_80
.address_size 64
.entry brief() {}
.func (.reg .b32 sum) tree(.reg .b32 depth) {
	.reg .pred p;
	.reg .b32 other;
	mov.u32 sum, 1;
	setp.eq.u32 p, depth, 0;
	@p ret;
	sub.u32 depth, depth, 1;
	call (sum), tree, (depth);
	call (other), tree, (depth);
	add.u32 sum, sum, other;
}
`

// kernel says in out[0] that it has started, and then repeats a body 2^64 times.
const kernel = `.entry %s(.param .u64 out) {
	.reg .pred p;
	.reg .b32 t, x;
	.reg .b64 at, left;
	ld.param.u64 at, [out];
	mov.u32 t, %%tid.x;
	add.u32 t, t, 3;
	mov.u64 left, 0;
	atom.global.add.u32 x, [at], 1;
AGAIN:
	%s
	sub.u64 left, left, 1;
	setp.ne.u64 p, left, 0;
	@p bra AGAIN;
	st.global.u32 [at+8], x;
}
`

// A report is what testdata/probe prints.
type report struct {
	Plan                  string
	Pause, Launch, Cancel time.Duration
}

// inEveryPlan returns a workspace with a package for each plan, named after it.
func inEveryPlan(t testing.TB, input gen.Input) *run.Workspace {
	w := &run.Workspace{Dir: t.TempDir()}
	check(t, w.Create())
	for _, plan := range plans {
		pkg, err := gen.Generate([]gen.Input{input}, gen.Options{Package: plan.String(), Plan: plan, Untyped: true, Verify: true})
		check(t, err)
		check(t, pkg.Write(w.PackageDir(plan.String())))
	}
	return w
}

// buildProbe links testdata/probe with the kernels in every plan.
func buildProbe(t testing.TB) (path string) {
	source := moduleStart
	for _, l := range loops {
		source += fmt.Sprintf(kernel, l.name, l.body)
	}
	w := inEveryPlan(t, gen.Input{Name: "endless.ptx", Data: []byte(source)})
	check(t, os.CopyFS(w.Dir, os.DirFS("testdata/probe")))
	path = filepath.Join(w.Dir, "probe.exe")
	check(t, w.Go(t.Context(), "build", "-o", path, "."))
	return path
}

// probe runs one kernel. It skips if this machine or build does not have the plan.
func probe(t testing.TB, path string, plan gen.Plan, l loop, env ...string) (r report) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, path, plan.String(), l.name)
	cmd.Env, cmd.Stderr = append(cmd.Environ(), env...), t.Output()
	out, err := cmd.Output()
	check(t, err)
	check(t, json.Unmarshal(out, &r))
	if plan == gen.Lanes && r.Plan == gen.Loops.String() {
		t.Skip("no assembly runs here")
	} else if r.Plan != plan.String() {
		t.Fatalf("the kernel ran in the %s plan", r.Plan)
	}
	return r
}

func eachKernel(f func(name string, plan gen.Plan, l loop)) {
	for _, plan := range plans {
		for _, l := range loops {
			if plan <= l.best {
				f(plan.String()+"/"+l.name, plan, l)
			}
		}
	}
}

// TestEndlessKernels times nothing. With one processor and no signals, the probe ends only if the kernel itself gives way.
func TestEndlessKernels(t *testing.T) {
	path := buildProbe(t)
	eachKernel(func(name string, plan gen.Plan, l loop) {
		t.Run(name, func(t *testing.T) {
			probe(t, path, plan, l, "GOMAXPROCS=1", "GODEBUG=asyncpreemptoff=1")
			probe(t, path, plan, l, "GOMAXPROCS=3")
		})
	})
}

// BenchmarkEndlessKernels reports medians, in microseconds, while a kernel keeps every processor busy: how long
// a collection stops the world, how long a short launch takes, and how long the kernel outlives its context.
func BenchmarkEndlessKernels(b *testing.B) {
	path := buildProbe(b)
	eachKernel(func(name string, plan gen.Plan, l loop) {
		b.Run(name, func(b *testing.B) {
			var pauses, launches, cancels []time.Duration
			for b.Loop() {
				r := probe(b, path, plan, l)
				pauses, launches, cancels = append(pauses, r.Pause), append(launches, r.Launch), append(cancels, r.Cancel)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(median(pauses), "µs-gc-pause")
			b.ReportMetric(median(launches), "µs-short-launch")
			b.ReportMetric(median(cancels), "µs-cancel")
		})
	})
}

func median(times []time.Duration) (microseconds float64) {
	return float64(slices.Sorted(slices.Values(times))[len(times)/2]) / float64(time.Microsecond)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
