// Command compare launches kernels from two generated packages, and finds how the optimised one, in portable
// Go and in lanes of each width, differs from the reference. It reads launches as JSON, and writes a verdict
// for each. The tests build it, and add a file that lists the modules.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/ptxgo/ptxgo/runtime/ptx"
)

type launch struct {
	Name        string
	Narrow      bool
	Grid, Block [3]int
	Shared      int
	Cooperative bool
	Input       []byte
	OutputSize  int
	ScratchSize int
	SumsSize    int
	Fields      [64]byte
	Scalars     [2]uint32
}

type verdict struct {
	Problem string
	Faults  bool
}

// loaders load a package's modules, by whether their addresses have 32 bits.
type loaders map[bool]func(*ptx.Device) *ptx.Module

func main() {
	log.SetFlags(0)
	launches, verdicts := json.NewDecoder(os.Stdin), json.NewEncoder(os.Stdout)
	for {
		var l launch
		err := launches.Decode(&l)
		if err == io.EOF {
			return
		}
		check(err)
		faults, err := l.compare()
		v := verdict{Faults: faults}
		if err != nil {
			v.Problem = err.Error()
		}
		check(verdicts.Encode(v))
	}
}

// compare reports whether the kernel faults in every plan, or how the plans differ.
func (l *launch) compare() (faults bool, err error) {
	start := cpuTime()
	want, wantErr := l.run(reference[l.Narrow](ptx.NewDevice(ptx.Options{Workers: 1})), false, referencePatience)
	patience := leastPatience + slowdown*(cpuTime()-start)
	if wantErr != nil && !isIntended(wantErr) {
		return false, fmt.Errorf("reference: %w", wantErr)
	}
	for _, way := range []struct {
		portable bool
		debug    string
	}{{portable: true}, {debug: "cpu.avx512f=off"}, {}} {
		check(os.Setenv("GODEBUG", way.debug))
		// One worker shows a block that keeps its turn, and two show a race.
		for workers, atEnd := range []bool{false, true} {
			m := optimised[l.Narrow](ptx.NewDevice(ptx.Options{Portable: way.portable, Workers: workers + 1}))
			plan := fmt.Sprint(must(m.Plan(l.Name, dim3(l.Block))), " ", way.debug)
			switch got, err := l.run(m, atEnd, patience); {
			case err != nil && !isIntended(err):
				return false, fmt.Errorf("%s: %w", plan, err)
			case (err != nil) != (wantErr != nil):
				return false, fmt.Errorf("%s: got error %v, want %v", plan, err, wantErr)
			case err == nil && !bytes.Equal(got, want):
				at := firstDifference(got, want) &^ 3
				return false, fmt.Errorf("%s: from byte %d, got %.32x, want %.32x", plan, at, got[at:], want[at:])
			}
		}
	}
	return wantErr != nil, nil
}

func isIntended(err error) bool {
	return errors.Is(err, ptx.ErrOutOfBounds) || errors.Is(err, ptx.ErrMisaligned) || errors.Is(err, ptx.ErrTrap)
}

func firstDifference(a, b []byte) (i int) {
	for a[i] == b[i] {
		i++
	}
	return i
}

// verdictSize is the bytes at the start of the scratch buffer in which a kernel checks its own invariants.
const verdictSize = 16

// run launches the kernel with each buffer against the guard page at its start, or at its end.
func (l *launch) run(m *ptx.Module, atEnd bool, patience time.Duration) ([]byte, error) {
	in, out, scratch := newBuffer(len(l.Input), atEnd), newBuffer(l.OutputSize, atEnd), newBuffer(l.ScratchSize, atEnd)
	sums := newBuffer(l.SumsSize, atEnd)
	defer sums.free()
	defer in.free()
	defer out.free()
	defer scratch.free()
	copy(in.data, l.Input)
	check(syscall.Mprotect(in.pages, syscall.PROT_READ))
	clear(scratch.data)

	ctx, stop := watchForHang(patience)
	defer stop()
	config := ptx.Config{Grid: dim3(l.Grid), Block: dim3(l.Block), Shared: l.Shared, Cooperative: l.Cooperative}
	err := m.Launch(ctx, l.Name, config, in.data, in.data[len(in.data)/2:], out.data, out.data, scratch.data, sums.data, l.Scalars[0], l.Scalars[1], l.Fields)
	switch verdict := scratch.data[:verdictSize]; {
	case out.overflowed() || scratch.overflowed() || sums.overflowed():
		return nil, errors.New("the launch wrote outside its buffer")
	case err != nil && ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err == nil && !isAll(verdict, 0):
		return nil, fmt.Errorf("an invariant is broken: the verdict is %x", verdict)
	}
	return slices.Concat(out.data, sums.data), err
}

// A launch hangs if it takes too much CPU time. A busy machine stretches wall time, so that only catches a launch that sleeps.
const (
	referencePatience = 30 * time.Second // which allows for an emulator
	leastPatience     = 2 * time.Second  // for another plan, which may also be
	slowdown          = 10               // so many times slower than the reference
	mostWallTime      = 2 * time.Minute
)

// watchForHang returns a context that ends when a launch has had its time.
func watchForHang(patience time.Duration) (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	start, spent := time.Now(), cpuTime()
	go func() {
		for ctx.Err() == nil {
			time.Sleep(50 * time.Millisecond)
			if used := cpuTime() - spent; used > patience || time.Since(start) > mostWallTime {
				cancel(fmt.Errorf("hang: not done after %.1f s of CPU time", used.Seconds()))
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func dim3(d [3]int) ptx.Dim3 { return ptx.Dim3{X: d[0], Y: d[1], Z: d[2]} }

const filler = 0x5a

// buffer is data at one end of pages that lie between two inaccessible ones.
type buffer struct {
	mapping, pages []byte
	data, slack    []byte
}

func newBuffer(size int, atEnd bool) (b buffer) {
	page := os.Getpagesize()
	b.mapping = must(syscall.Mmap(-1, 0, (size/page+3)*page, syscall.PROT_NONE, syscall.MAP_PRIVATE|syscall.MAP_ANON))
	b.pages = b.mapping[page : len(b.mapping)-page]
	check(syscall.Mprotect(b.pages, syscall.PROT_READ|syscall.PROT_WRITE))
	for i := range b.pages {
		b.pages[i] = filler
	}
	if b.data, b.slack = b.pages[:size], b.pages[size:]; atEnd {
		b.slack, b.data = b.pages[:len(b.slack)], b.pages[len(b.slack):]
	}
	return b
}

func (b buffer) overflowed() bool { return !isAll(b.slack, filler) }

func (b buffer) free() { check(syscall.Munmap(b.mapping)) }

func isAll(data []byte, value byte) bool { return bytes.Count(data, []byte{value}) == len(data) }

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
