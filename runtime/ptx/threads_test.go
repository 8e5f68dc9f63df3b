package ptx_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/ptxgo/ptxgo/runtime/abi"
	"github.com/ptxgo/ptxgo/runtime/board"
	"github.com/ptxgo/ptxgo/runtime/ptx"
)

// results runs one block in the threads plan, and returns what each thread gives.
func results(t *testing.T, threads int, run func(*abi.Thread) uint32) ([]uint32, error) {
	t.Helper()
	out := make([]uint32, threads)
	kernel := abi.Kernel{Synchronises: true, SharedSize: 1024, Run: func(t *abi.Thread) { store(t, 0, t.Index, run(t)) }}
	return out, launch(t, kernel, grid(1, threads), out)
}

// wait takes the key and as many operands as the reason needs.
func wait(t *abi.Thread, reason board.Reason, operands ...uint32) uint32 {
	var all [3]uint32
	copy(all[:], operands)
	return t.Wait(line, uint32(reason), all[0], all[1], all[2])
}

func named(barrier, threads uint32) uint32 { return barrier<<board.BarrierShift | threads }

func choose[T any](condition bool, yes, no T) T {
	if condition {
		return yes
	}
	return no
}

func TestCooperatingThreads(t *testing.T) {
	for name, test := range map[string]struct {
		threads int
		run     func(*abi.Thread) uint32
		want    func(i int) int
	}{
		"shuffle in a partial warp": {
			40, func(t *abi.Thread) uint32 { return wait(t, board.ShuffleIndexed, allLanes, t.Index+100, t.LaneID()+1) },
			func(i int) int { return choose(i == 39, 0, i&^31+(i+1)%32+100) },
		},
		"ballot without the lanes that exit later": {
			32, func(t *abi.Thread) uint32 {
				if t.Index >= 12 {
					return 0
				}
				return wait(t, board.Ballot, allLanes, t.Index%2)
			},
			func(i int) int { return choose(i < 12, 0xaaa, 0) },
		},
		"disjoint masks at one instruction": {
			32, func(t *abi.Thread) uint32 { return wait(t, board.ReduceAdd, 0x55555555<<(t.Index%2), t.Index) },
			func(i int) int { return 240 + 16*(i%2) },
		},
		"signed reduction": {
			8, func(t *abi.Thread) uint32 { return wait(t, board.ReduceMinS, 0xff, t.Index-3) },
			func(int) int { return -3 },
		},
		"match": {
			8, func(t *abi.Thread) uint32 { return wait(t, board.Match, allLanes, 0, t.Index%3<<8) },
			func(i int) int { return 0b01001001 << (i % 3) & 0xff },
		},
		"a narrow mask overtakes a wide one": {
			4, func(t *abi.Thread) uint32 {
				v := t.Index
				if t.Index >= 2 {
					v = wait(t, board.ShuffleIndexed, 0b1100, v, t.Index^1)
				}
				return wait(t, board.ShuffleIndexed, 0b1111, v, 3-t.Index)
			},
			func(i int) int { return []int{2, 3, 1, 0}[i] },
		},
		"lanes meet again after a branch": {
			8, func(t *abi.Thread) (mask uint32) {
				if t.Index >= 5 {
					mask = wait(t, board.Lockstep, 1) << 8
				}
				return mask | wait(t, board.Lockstep, 2)
			},
			func(i int) int { return choose(i >= 5, 0xe0ff, 0xff) },
		},
		"lanes in a call come first": {
			8, func(t *abi.Thread) uint32 {
				if t.Index >= 5 {
					call := t.Enter(line, 100, 0, 1)
					wait(t, board.Lockstep, 9)
					t.Leave(call)
				}
				return wait(t, board.Lockstep, 2)
			},
			func(int) int { return 0xff },
		},
		"lockstep reduction": {
			32, func(t *abi.Thread) uint32 {
				*shared(t, t.Index), *shared(t, t.Index+32) = t.Index, 0
				for half := uint32(16); half > 0; half /= 2 {
					wait(t, board.Lockstep, 1)
					sum := *shared(t, t.Index) + *shared(t, t.Index+half)
					wait(t, board.Lockstep, 2)
					*shared(t, t.Index) = sum
				}
				wait(t, board.Lockstep, 3)
				return *shared(t, 0)
			},
			func(int) int { return 496 },
		},
		"each thread spins on the next": {
			70, func(t *abi.Thread) uint32 {
				*shared(t, t.Index) = 0
				wait(t, board.Barrier)
				next := uint32(1)
				for t.Index < 69 {
					if wait(t, board.Lockstep, 1); *shared(t, t.Index+1) != 0 {
						next += *shared(t, t.Index+1)
						break
					}
					t.Yield()
				}
				wait(t, board.Lockstep, 2)
				*shared(t, t.Index) = next
				return next
			},
			func(i int) int { return 70 - i },
		},
		"barrier without the threads that exit": {
			100, func(t *abi.Thread) uint32 {
				if t.Index >= 40 {
					return 0
				}
				return wait(t, board.BarrierVote, 0, choose[uint32](t.Index%4 == 0, 1, 0))
			},
			func(i int) int { return choose(i < 40, 10, 0) },
		},
		"teams at counted barriers": {
			128, func(t *abi.Thread) uint32 {
				return wait(t, board.BarrierVote, named(1+t.Index/32%2, 64), choose[uint32](t.Index < 40, 1, 0))
			},
			func(i int) int { return choose(i/32%2 == 0, 32, 8) },
		},
		"a producer arrives and exits": {
			96, func(t *abi.Thread) uint32 {
				if *shared(t, t.Index) = t.Index; t.Index < 32 {
					wait(t, board.BarrierArrive, named(3, 96))
					return 0
				}
				wait(t, board.Barrier, named(3, 96))
				return *shared(t, 95-t.Index)
			},
			func(i int) int { return choose(i < 32, 0, 95-i) },
		},
		"mbarrier phases": {
			40, func(t *abi.Thread) (sum uint32) {
				if t.Index == 0 {
					t.MBarrierInit(line, t.SharedWindow, 40)
					t.MBarrierExpect(line, t.SharedWindow, 16)
				}
				wait(t, board.Barrier)
				for phase := range uint32(3) {
					*shared(t, 2+phase*40+t.Index) = t.Index
					state := t.MBarrierArrive(line, t.SharedWindow, 1, false)
					if phase == 0 && state%(1<<board.MBarrierCountBits) == 1 {
						t.MBarrierComplete(line, t.SharedWindow, 16)
					}
					for (*(*uint64)(t.Shared)^state)>>63 == 0 {
						t.Yield()
					}
					sum += *shared(t, 2+phase*40+39-t.Index)
				}
				return sum
			},
			func(i int) int { return 3 * (39 - i) },
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := results(t, test.threads, test.run)
			check(t, err)
			wantEach(t, got, test.want)
		})
	}
}

func TestDeadlocks(t *testing.T) {
	for says, run := range map[string]func(*abi.Thread){
		"at barrier 1":                   func(t *abi.Thread) { wait(t, board.Barrier, named(1+t.Index/32, 64)) },
		"at barrier 2":                   func(t *abi.Thread) { wait(t, board.Barrier, named(2, 96)) },
		"at a vote for lanes 0xffff0000": func(t *abi.Thread) { wait(t, board.Ballot, choose[uint32](t.LaneID() < 16, allLanes, 0xffff0001), 1) },
	} {
		_, err := results(t, 64, func(t *abi.Thread) uint32 { run(t); return 0 })
		if f := faultOf(t, err, ptx.ErrDeadlock); !strings.Contains(f.Detail, says) || f.Line != line {
			t.Errorf("got %q, want it to say %q", f, says)
		}
	}
}

func TestTrapWhileOthersWait(t *testing.T) {
	_, err := results(t, 64, func(t *abi.Thread) uint32 {
		if t.Index == 50 {
			t.Trap(line, "trap")
		}
		wait(t, board.Barrier)
		return 0
	})
	if f := faultOf(t, err, ptx.ErrTrap); f.Thread.X != 50 {
		t.Errorf("the wrong thread is blamed: %v", f)
	}
}

func TestBlocksThatWaitForEachOther(t *testing.T) {
	const blocks = 50
	onHigher := func(t *abi.Thread) {
		for t.Ctaid.X < blocks-1 && load(t, 0, t.Ctaid.X+1) == 0 {
			t.Yield()
		}
		store(t, 0, t.Ctaid.X, 1)
	}
	gridBarrier := func(t *abi.Thread) {
		counter := t.Writable(line, t.Workspace+4, 4, nil)
		for round := range uint32(3) {
			for abi.Add[uint32](counter, 1); abi.Load[uint32](counter) < (round+1)*blocks*t.Ntid.X; {
				t.Yield()
			}
		}
		store(t, 0, t.Ctaid.X, 1)
	}
	for _, workers := range []int{1, 3} {
		d := ptx.NewDevice(ptx.Options{Workers: workers})
		for _, test := range []struct {
			kernel      abi.Kernel
			cooperative bool
		}{
			{abi.Kernel{Run: onHigher, Spins: true, Loops: true}, false},
			{abi.Kernel{Run: onHigher, Spins: true}, false},
			{abi.Kernel{Run: gridBarrier, Spins: true}, true},
		} {
			config, flags := grid(blocks, 3), make([]uint32, blocks)
			config.Cooperative = test.cooperative
			check(t, launchOn(t, d, test.kernel, config, flags))
			wantEach(t, flags, func(int) int { return 1 })
		}
	}
}

func TestWaitingBlocksMayTakeMuchMemory(t *testing.T) {
	const blocks = 70
	kernel := abi.Kernel{Loops: true, Spins: true, LocalSize: 4 << 20, Run: func(t *abi.Thread) {
		for abi.Add[uint32](word(t, 0, 0), 1); load(t, 0, 0) < blocks; {
			t.Yield()
		}
	}}
	arrived := []uint32{0}
	check(t, launch(t, kernel, grid(blocks, 1), arrived))
	wantEach(t, arrived, func(int) int { return blocks })
}

func TestLaunchesFromLockedAndUnlockedGoroutines(t *testing.T) {
	m := mustLoad(t, ptx.NewDevice(ptx.Options{}), describe(reverse, 1))
	words := sequence(4 * 64)
	check(t, m.Launch(t.Context(), "k", grid(4, 64), words))
	runtime.LockOSThread()
	check(t, m.Launch(t.Context(), "k", grid(4, 64), words))
	runtime.UnlockOSThread()
	check(t, m.Launch(t.Context(), "k", grid(4, 64), words))
	wantEach(t, words, func(i int) int { return i ^ 63 })
}
