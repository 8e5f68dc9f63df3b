package ptx_test

import (
	"bytes"
	"context"
	"errors"
	"runtime/pprof"
	"runtime/trace"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ptxgo/ptxgo/runtime/abi"
	"github.com/ptxgo/ptxgo/runtime/ptx"
)

func TestLaunchHooks(t *testing.T) {
	const nap = time.Millisecond
	d := ptx.NewDevice(ptx.Options{})
	m := mustLoad(t, d, describe(abi.Kernel{GoName: "Nap", RequiredBlock: [3]int{1, 1, 1}, Run: func(*abi.Thread) { time.Sleep(nap) }}, 0))
	var seen []ptx.Launched
	calls := 0
	stop := d.OnLaunch(func(_ context.Context, l ptx.Launched) { seen = append(seen, l) })
	d.OnLaunch(func(context.Context, ptx.Launched) { calls++ })

	check(t, m.Launch(t.Context(), "k", ptx.Config{Grid: ptx.Dim3{X: 2}, Shared: 8}))
	err := m.Launch(t.Context(), "k", grid(1, 2))
	stop()
	check(t, m.Launch(t.Context(), "k", grid(1, 1)))

	if len(seen) != 2 || calls != 3 {
		t.Fatalf("the hooks saw %d and %d launches, want 2 and 3", len(seen), calls)
	}
	shape := ptx.Config{Grid: ptx.Dim3{X: 2, Y: 1, Z: 1}, Block: ptx.Dim3{X: 1, Y: 1, Z: 1}, Shared: 8}
	if l := seen[0]; l.Kernel != "k" || l.Name != "Nap" || l.Module != m || l.Config != shape || l.Duration < nap || l.Err != nil {
		t.Errorf("the first launch was %+v", l)
	}
	if !errors.Is(seen[1].Err, ptx.ErrInvalidLaunch) || seen[1].Err != err || !strings.HasPrefix(err.Error(), "kernel Nap: ") {
		t.Errorf("the hook saw the error %v, and the caller %v", seen[1].Err, err)
	}
}

func TestLaunchIsARegionInATrace(t *testing.T) {
	var events bytes.Buffer
	if err := trace.Start(&events); err != nil {
		t.Skip("the tracer is in use")
	}
	err := launch(t, abi.Kernel{GoName: "TracedByName", Run: func(*abi.Thread) {}}, grid(3, 5))
	trace.Stop()
	check(t, err)
	for _, want := range []string{"TracedByName", "grid (3, 1, 1), block (5, 1, 1)"} {
		if !strings.Contains(events.String(), want) {
			t.Errorf("the trace lacks %q", want)
		}
	}
}

// labelled counts the goroutines that have just the given labels, and are in a function of this file.
func labelled(t *testing.T, labels string) (n int) {
	var profile strings.Builder
	if err := pprof.Lookup("goroutine").WriteTo(&profile, 1); err != nil {
		t.Error(err)
	}
	for stack := range strings.SplitSeq(profile.String(), "\n\n") {
		if strings.Contains(stack, "# labels: "+labels+"\n") && strings.Contains(stack, "observe_test.go") {
			n++
		}
	}
	return n
}

func TestLaunchesCarryProfilerLabels(t *testing.T) {
	// The caller and a helper meet, and one of them looks at both.
	var arrived, looked sync.WaitGroup
	var want string
	found := 0
	m := mustLoad(t, ptx.NewDevice(ptx.Options{Workers: 2}), describe(abi.Kernel{GoName: "Meet", Loops: true, Spins: true, Run: func(thread *abi.Thread) {
		arrived.Done()
		if arrived.Wait(); thread.Ctaid.X == 0 {
			found = labelled(t, want)
			looked.Done()
		}
		looked.Wait()
	}}, 0))
	meet := func(ctx context.Context, labels string) {
		arrived.Add(2)
		looked.Add(1)
		want = labels
		if check(t, m.Launch(ctx, "k", grid(2, 1))); found != 2 {
			t.Errorf("%d goroutines had the labels %s, want 2", found, labels)
		}
	}
	meet(t.Context(), `{"kernel":"Meet"}`)
	for _, user := range []string{"a", "b"} {
		pprof.Do(t.Context(), pprof.Labels("user", user), func(ctx context.Context) {
			meet(ctx, `{"kernel":"Meet", "user":"`+user+`"}`)
			meet(context.Background(), `{"kernel":"Meet"}`)
			if labelled(t, `{"user":"`+user+`"}`) != 1 {
				t.Error("a launch left its caller with other labels")
			}
		})
	}
}

func TestMemoryUse(t *testing.T) {
	d := ptx.NewDevice(ptx.Options{MemoryLimit: 1000})
	p, err := ptx.Alloc[int32](d, 100)
	check(t, err)
	_, err = ptx.Register(d, make([]byte, 50))
	check(t, err)
	if got := d.Memory(); got != (ptx.MemoryUse{Used: 400, Free: 600}) {
		t.Errorf("with 400 bytes allocated: %+v", got)
	}
	if check(t, ptx.Free(d, p)); d.Memory() != (ptx.MemoryUse{Free: 1000}) {
		t.Errorf("with none: %+v", d.Memory())
	}
}
