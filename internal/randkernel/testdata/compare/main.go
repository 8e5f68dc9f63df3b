// Command compare launches one kernel from two generated packages, and prints how the optimised one, in
// portable Go and in lanes of each width, differs from the reference. It reads the launch as JSON. The tests build it.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"syscall"
	"time"

	optimised "github.com/ptxgo/ptxgo/generated/optimised"
	reference "github.com/ptxgo/ptxgo/generated/reference"
	"github.com/ptxgo/ptxgo/runtime/ptx"
)

type launch struct {
	Name        string
	Grid, Block [3]int
	Shared      int
	Input       []byte
	OutputSize  int
	Fields      [64]byte
	Scalars     [2]uint32
}

func main() {
	log.SetFlags(0)
	var l launch
	check(json.NewDecoder(os.Stdin).Decode(&l))
	want, wantErr := l.run(must(reference.LoadKernelsModule(ptx.Default())).Module, false)
	if wantErr != nil && !isIntended(wantErr) {
		log.Fatal("reference: ", wantErr)
	}
	for _, way := range []struct {
		portable bool
		debug    string
	}{{portable: true}, {debug: "cpu.avx512f=off"}, {}} {
		check(os.Setenv("GODEBUG", way.debug))
		m := must(optimised.LoadKernelsModule(ptx.NewDevice(ptx.Options{Portable: way.portable}))).Module
		plan := fmt.Sprint(must(m.Plan(l.Name, dim3(l.Block))), " ", way.debug)
		for _, atEnd := range []bool{false, true} {
			got, err := l.run(m, atEnd)
			switch {
			case (err != nil) != (wantErr != nil), err != nil && !isIntended(err):
				log.Fatalf("%s: got error %v, want %v", plan, err, wantErr)
			case err == nil && !bytes.Equal(got, want):
				at := firstDifference(got, want) &^ 3
				log.Fatalf("%s: from byte %d, got %.32x, want %.32x", plan, at, got[at:], want[at:])
			}
		}
	}
	if wantErr != nil {
		fmt.Print("faults")
	}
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

// run launches the kernel with each buffer against the guard page at its start, or at its end.
func (l *launch) run(m *ptx.Module, atEnd bool) ([]byte, error) {
	inPages, in := guarded(len(l.Input), atEnd)
	outPages, out := guarded(l.OutputSize, atEnd)
	copy(in, l.Input)
	check(syscall.Mprotect(inPages, syscall.PROT_READ))
	before := bytes.Clone(out)

	ctx, cancel := context.WithTimeout(context.Background(), 20*time.Second)
	defer cancel()
	config := ptx.Config{Grid: dim3(l.Grid), Block: dim3(l.Block), Shared: l.Shared}
	err := m.Launch(ctx, l.Name, config, in, in[len(in)/2:], out, out, l.Scalars[0], l.Scalars[1], l.Fields)

	result := bytes.Clone(out)
	if copy(out, before); bytes.Count(outPages, []byte{filler}) != len(outPages) {
		log.Fatal("the launch wrote outside its buffer")
	}
	return result, err
}

func dim3(d [3]int) ptx.Dim3 { return ptx.Dim3{X: d[0], Y: d[1], Z: d[2]} }

const filler = 0x5a

// guarded returns pages that lie between two inaccessible ones, and a buffer at one end of them.
func guarded(size int, atEnd bool) (pages, buffer []byte) {
	page := os.Getpagesize()
	all := must(syscall.Mmap(-1, 0, (size/page+3)*page, syscall.PROT_NONE, syscall.MAP_PRIVATE|syscall.MAP_ANON))
	pages = all[page : len(all)-page]
	check(syscall.Mprotect(pages, syscall.PROT_READ|syscall.PROT_WRITE))
	for i := range pages {
		pages[i] = filler
	}
	if atEnd {
		return pages, pages[len(pages)-size:]
	}
	return pages, pages[:size]
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
