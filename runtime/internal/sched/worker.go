package sched

import (
	"iter"
	"math"

	"github.com/ptxgo/ptxgo/runtime/internal/simt"
)

// A worker whose blocks all wait cannot tell what for: a block on another core, a thread of their own,
// or a block that has not started. So it starts another only when it has run out of patience, and has
// half as much the next time, until a block finishes. A round costs less patience if threads got further in it.
const (
	fullPatience      = 128 * idleRoundCost
	idleRoundCost     = 64
	fruitfulRoundCost = 1
)

// worker is one goroutine's part in a job. It runs its own block directly. While that waits,
// it takes turns with guests: further blocks, each on a coroutine with a frame of its own.
type worker struct {
	job    *Job
	runner *simt.Runner
	done   uint64 // blocks that it has run directly
	guests []*guest

	// It has claimed the blocks below end, and those from next on wait for a runner.
	next, end uint64
	stride    uint64 // the most that it may claim at once

	patience, spent int
}

// A block that is claimed and not started holds up those on other workers that wait for it.
// So if blocks may wait, a worker takes one at a time, and only a few more for as long as none does.
const longestStride = 8

// work runs the chunks that claim gives it, until that has none left.
func (w *worker) work(j *Job, claim func(most uint64) (first, count uint64)) {
	w.job, w.done, w.next, w.end, w.stride = j, 0, 0, 0, math.MaxUint64
	if j.Kernel.Spins {
		w.stride = 1
	}
	w.runner.Bind(&j.Launch, w)
	for !j.Stopped() {
		first, count := w.next, w.end-w.next
		if count == 0 {
			first, count = claim(w.stride)
		}
		if count == 0 {
			break
		}
		w.next, w.end, w.patience, w.spent = first+count, first+count, fullPatience, 0
		if w.stride < longestStride {
			w.stride *= 2
		}
		w.done += count
		w.runner.Run(first, count)
		w.resumeGuests()
	}
	w.runner.Release()
	for len(w.guests) > 0 {
		w.resumeGuests()
	}
	w.job = nil
}

// Wait gives each guest a turn while the worker's own block waits.
func (w *worker) Wait(progressed bool) {
	left := w.runner.Abandon()
	w.next, w.done, w.stride = w.next-left, w.done-left, 1
	if w.resumeGuests() || progressed {
		w.spent += fruitfulRoundCost
	} else {
		w.spent += idleRoundCost
	}
	j := w.job
	for j.Cooperative && uint64(len(w.guests)+1)*j.workers < j.blocks && w.admit() {
	}
	if w.spent >= w.patience && j.mayPark() && w.admit() {
		if w.patience, w.spent = max(w.patience/2, idleRoundCost), 0; j.crowded() {
			w.patience = fullPatience
		}
	}
}

// resumeGuests runs each guest until it waits or finishes, and reports whether any got further.
func (w *worker) resumeGuests() (progressed bool) {
	staying := w.guests[:0]
	for _, g := range w.guests {
		further, waiting := g.resume()
		if progressed = progressed || further; waiting {
			staying = append(staying, g)
		} else {
			w.job.parked.Add(-1)
			w.patience, w.spent = fullPatience, 0
		}
	}
	clear(w.guests[len(staying):])
	w.guests = staying
	return progressed
}

// guest is a block that runs on a coroutine. It always runs to its end, which comes soon if the launch stops.
type guest struct {
	resume func() (progressed, waiting bool)
	yield  func(progressed bool) bool
}

// Wait returns to the worker.
func (g *guest) Wait(progressed bool) { g.yield(progressed) }

// admit makes a guest of the next block, and reports whether there was one.
func (w *worker) admit() bool {
	j := w.job
	if w.next == w.end {
		first, count := j.claim(0, 1, j.chunkSize)
		w.next, w.end = first, first+count
	}
	if w.next == w.end {
		return false
	}
	index := w.next
	w.next++
	g := new(guest)
	g.resume, _ = iter.Pull(func(yield func(bool) bool) {
		g.yield = yield
		r := j.pool.runners.Get().(*simt.Runner)
		r.Bind(&j.Launch, g)
		r.Run(index, 1)
		r.Release()
		j.pool.runners.Put(r)
	})
	j.parked.Add(1)
	w.guests = append(w.guests, g)
	return true
}
