package ptx_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ptxgo/ptxgo/runtime/abi"
	"github.com/ptxgo/ptxgo/runtime/ptx"
)

// shortWhile is long enough for a launch to get going. No test depends on its being so.
const shortWhile = 5 * time.Millisecond

// soak is a device under mixed use.
type soak struct {
	device                            *ptx.Device
	increment, reverse, endless, poke *ptx.Module
}

func expect(err, want error) error {
	if !errors.Is(err, want) {
		return fmt.Errorf("got %v, want %v", err, want)
	}
	return nil
}

func expectEach(err error, got []uint32, want func(i int) int) error {
	for i := 0; i < len(got) && err == nil; i++ {
		if got[i] != uint32(want(i)) {
			err = fmt.Errorf("element %d is %d, want %d", i, got[i], want(i))
		}
	}
	return err
}

// step makes one launch of a random kind, and says what was wrong with it.
func (s *soak) step(ctx context.Context, random *rand.Rand) error {
	blocks := 1 + random.IntN(8)
	config, words := grid(blocks, 8), sequence(blocks*8)
	switch kind := random.IntN(1000); {
	case kind == 0:
		runtime.GC()
		fallthrough
	case kind < 10:
		ctx, cancel := context.WithTimeout(ctx, time.Duration(random.IntN(100))*time.Microsecond)
		defer cancel()
		return expect(s.endless.Call(ctx, 0, config), context.DeadlineExceeded)
	case kind < 60:
		return expect(s.reverse.Call(ctx, 0, config, ptx.Slice(words[1:])), ptx.ErrOutOfBounds)
	case kind < 160:
		return expectEach(s.reverse.Call(ctx, 0, config, ptx.Slice(words)), words, func(i int) int { return i ^ 7 })
	case kind < 260:
		return expect(s.poke.Launch(ctx, "k", config, words, 2), ptx.ErrMisaligned)
	case kind < 460:
		p, err := ptx.Register(s.device, words)
		err = errors.Join(err, s.increment.Call(ctx, 0, config, p.Arg(), p.Arg()), ptx.Free(s.device, p))
		return expectEach(err, words, func(i int) int { return i + 1 })
	}
	out := make([]uint32, len(words))
	return expectEach(s.increment.Call(ctx, 0, config, ptx.ReadOnly(words), ptx.Slice(out)), out, func(i int) int { return i + 1 })
}

func (s *soak) run(t *testing.T, launches int) {
	const goroutines = 64
	var all sync.WaitGroup
	for seed := range uint64(goroutines) {
		all.Go(func() {
			random := rand.New(rand.NewPCG(seed, uint64(launches)))
			for range (launches + goroutines - 1) / goroutines {
				if err := s.step(t.Context(), random); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	all.Wait()
}

// settle waits until no more than the given number of goroutines are left, and returns the size of the live heap.
func settle(t *testing.T, goroutines int) uint64 {
	t.Helper()
	for tries := 0; runtime.NumGoroutine() > goroutines; tries++ {
		if time.Sleep(shortWhile); tries == 2000 {
			t.Fatalf("%d goroutines are left, want %d", runtime.NumGoroutine(), goroutines)
		}
	}
	runtime.GC()
	runtime.GC() // the first only ages the pools
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return stats.HeapAlloc
}

func TestSoak(t *testing.T) {
	launches := 100_000
	if testing.Short() || raceEnabled {
		launches /= 10
	}
	d := ptx.NewDevice(ptx.Options{Workers: 4})
	s := &soak{d, mustLoad(t, d, describe(increment, 2)), mustLoad(t, d, describe(reverse, 1)), mustLoad(t, d, describe(endless, 0)), mustLoad(t, d, describe(poke, 2))}
	goroutines := runtime.NumGoroutine()
	s.run(t, launches/10)
	before := settle(t, goroutines)
	s.run(t, launches)
	if after := settle(t, goroutines); after > before+1<<20 {
		t.Errorf("the heap grew from %d to %d bytes", before, after)
	}
	runtime.KeepAlive(s)
}

func TestLongLaunchesShareBoundedHelpersAndStarveNoOne(t *testing.T) {
	const callers, workers = 4, 3
	var running atomic.Int32
	d := ptx.NewDevice(ptx.Options{Workers: workers})
	m := mustLoad(t, d, describe(abi.Kernel{Run: func(t *abi.Thread) { running.Add(1); endless.Run(t) }}, 0))
	ctx, cancel := context.WithCancel(t.Context())
	var all sync.WaitGroup
	for range callers {
		all.Go(func() {
			if err := expect(m.Launch(ctx, "k", grid(1000, 1)), context.Canceled); err != nil {
				t.Error(err)
			}
		})
	}
	for running.Load() < callers+workers-1 {
		time.Sleep(shortWhile)
	}
	out := make([]uint32, 640)
	check(t, launchOn(t, d, increment, grid(10, 64), sequence(640), out))
	wantEach(t, out, func(i int) int { return i + 1 })
	runtime.GC()
	cancel()
	all.Wait()
	if n := running.Load(); n != callers+workers-1 {
		t.Errorf("%d goroutines ran blocks, want %d callers and %d helpers", n, callers, workers-1)
	}
}
