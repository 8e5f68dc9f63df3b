package sanitizer_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"unsafe"

	"github.com/ptxgo/ptxgo/runtime/abi"
	"github.com/ptxgo/ptxgo/runtime/board"
	"github.com/ptxgo/ptxgo/runtime/ptx"
	"github.com/ptxgo/ptxgo/runtime/sanitizer"
	"github.com/ptxgo/ptxgo/runtime/sanitizer/site"
)

const (
	blocks, threads = 2, 36
	memorySize      = 16
)

// actors are the threads of each block that make accesses.
var actors = []uint32{0, 1, 2, 3, 32, 33}

// step is a barrier of a block, a barrier of some lanes of the thread's warp, or an access.
type step struct {
	block, thread uint32
	wholeBlock    bool
	lanes         uint32

	site.Site
	shared bool
	offset uint32
	after  []int // the steps that come before it in causality order
}

func (s *step) involves(block, thread uint32) bool {
	return block == s.block && (s.wholeBlock || s.Size > 0 && thread == s.thread || thread/32 == s.thread/32 && s.lanes>>(thread%32)&1 != 0)
}

func (s *step) conflicts(other *step) bool {
	overlaps := s.offset < other.offset+other.Size && other.offset < s.offset+s.Size && s.shared == other.shared && (!s.shared || s.block == other.block)
	return overlaps && s.Size*other.Size > 0 && (s.Kind.Writes() || other.Kind.Writes()) && min(s.Scope, other.Scope) == site.Weak
}

// races works out the order of a step that follows a program, by brute force.
func (s *step) races(program []step) (found bool) {
	for i, earlier := range slices.Backward(program) {
		if !slices.Contains(s.after, i) && slices.ContainsFunc(actors, func(t uint32) bool { return s.involves(s.block, t) && earlier.involves(s.block, t) }) {
			s.after = append(append(s.after, i), earlier.after...)
		}
		found = found || !slices.Contains(s.after, i) && s.conflicts(&earlier)
	}
	return found
}

func randomStep(rng *rand.Rand, irregular bool) step {
	s := step{block: rng.Uint32N(blocks), thread: actors[rng.IntN(len(actors))]}
	switch choice := rng.IntN(24); {
	case choice == 0:
		s.wholeBlock = true
	case choice == 1:
		s.lanes = math.MaxUint32
	case choice < 8 && irregular:
		s.lanes = 1<<(s.thread%32) | rng.Uint32N(16)
	default:
		s.Size, s.shared = []uint32{1, 4, 4, 4, 4, 8}[rng.IntN(6)], rng.IntN(2) == 0
		s.offset, s.Kind = rng.Uint32N(memorySize)&^(s.Size-1), []site.Kind{site.Load, site.Load, site.Load, site.Store, site.Update}[rng.IntN(5)]
		if s.Kind == site.Update {
			s.Scope, s.Blind = site.Device, true
		}
	}
	return s
}

// run does one thread's part in a step, as checked code would. No two stores are of one value.
func (s *step) run(t *abi.Thread, id uint32) {
	addr := *(*uint64)(t.Params) + uint64(s.offset)
	if s.shared {
		addr = t.SharedWindow + uint64(s.offset)
	}
	switch {
	case s.wholeBlock:
		t.Wait(0, uint32(board.Barrier), 0, 0, 0)
		sanitizer.PassBlock(t)
	case s.lanes != 0:
		t.Wait(0, uint32(board.WarpSync), s.lanes, 0, 0)
		sanitizer.PassWarp(t, id, s.lanes, true)
	case s.shared && s.Kind == site.Load:
		sanitizer.LoadShared(t, id, s.offset, 0, s.Size)
	case s.shared && s.Kind == site.Store:
		sanitizer.StoreShared(t, id, s.offset, 0, s.Size)
	case s.shared:
		sanitizer.ReduceShared(t, id, s.offset, 0, s.Size)
	case s.Kind == site.Load:
		sanitizer.LoadGlobal(t, id, addr, 0, s.Size)
	case s.Kind == site.Store:
		sanitizer.StoreGlobal(t, id, addr, 0, s.Size)
	default:
		sanitizer.Generic(t, id, addr, 0)
	}
	if s.Kind.Writes() {
		copy(unsafe.Slice((*byte)(t.Writable(0, addr, uint64(s.Size), nil)), s.Size), slices.Repeat([]byte{byte(id)}, int(s.Size)))
	}
}

func launch(t *testing.T, device *ptx.Device, program []step, checks site.Kernel) error {
	table := &site.Table{Sites: []site.Site{{}}}
	for i, s := range program {
		s.Line = i + 1
		table.Sites = append(table.Sites, s.Site)
	}
	m, err := device.Load(&abi.Module{AddressBits: 64, Kernels: []abi.Kernel{{
		Name: "k", Params: []abi.Param{{Size: 8}}, ParamSize: 8, SharedSize: memorySize, Synchronises: true, Watch: sanitizer.For(table, checks),
		Run: func(t *abi.Thread) {
			for i := range program {
				if s := &program[i]; s.involves(t.Ctaid.X, t.Index) {
					s.run(t, uint32(i+1))
				}
			}
		},
	}}})
	if err != nil {
		t.Fatal(err)
	}
	return m.Launch(t.Context(), "k", ptx.Linear(blocks*threads, threads), make([]uint64, memorySize/8))
}

// TestVerdictsMatchBruteForce runs programs that have no race, or one access that races.
// They are made in one order, and the scheduler runs them in another.
func TestVerdictsMatchBruteForce(t *testing.T) {
	device := ptx.NewDevice(ptx.Options{})
	for seed := range uint64(2000) {
		rng := rand.New(rand.NewPCG(seed, 1))
		checks, racy := site.Kernel{Irregular: site.Scope(rng.IntN(2))}, rng.IntN(2) == 0
		var program []step
		var want error
		for length := 5 + rng.IntN(60); len(program) < length; {
			s := randomStep(rng, checks.Irregular != site.Weak)
			if !s.races(program) {
				program = append(program, s)
			} else if racy && want == nil && len(program) > length/2 {
				program, want = append(program, s), ptx.ErrRace
			}
		}
		if err := launch(t, device, program, checks); !errors.Is(err, want) {
			t.Fatalf("seed %d: got %v, want %v", seed, err, want)
		}
	}
}
