// Package sched spreads the blocks of launches over goroutines.
//
// The goroutine that starts a launch always works on it, so no launch waits for another, and a small one
// costs no hand-off. A [Pool] adds a bounded number of helpers. They linger briefly after their work,
// to be warm for the next launch, and then end: an idle device has no goroutines.
package sched

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/ptxgo/ptxgo/runtime/internal/labels"
	"github.com/ptxgo/ptxgo/runtime/internal/simt"
)

// A helper spins for more work for a share of the time that its last work took, so that an idle one wastes little.
// Waking a sleeping thread takes about the longest of these.
const (
	lingerShare = 4
	leastLinger = 5 * time.Microsecond
	mostLinger  = 200 * time.Microsecond
)

// Pool is the helpers of one device.
type Pool struct {
	workers int // 0 follows GOMAXPROCS
	start   func()
	runners sync.Pool // of *simt.Runner

	vacancies atomic.Int32 // over all jobs; changed only under mu

	mu      sync.Mutex
	jobs    []*Job
	limit   int // on helpers
	helpers int
	idle    int    // helpers that have no job
	seats   []bool // which are taken; a helper's seat gives it the same share of each job
}

// NewPool returns a pool that lets a launch use the given number of goroutines, its caller among them, or GOMAXPROCS if that is 0.
func NewPool(workers int) *Pool {
	p := &Pool{workers: workers}
	p.start = p.help // a go statement on the method itself would allocate each time
	p.runners.New = func() any { return new(simt.Runner) }
	return p
}

// Workers returns the most goroutines that one launch may use.
func (p *Pool) Workers() int {
	if p.workers == 0 {
		return runtime.GOMAXPROCS(0)
	}
	return p.workers
}

// offer invites helpers to a job.
func (p *Pool) offer(j *Job, limit int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.jobs, p.limit = append(p.jobs, j), limit
	j.vacancies, j.labels = int(j.workers)-1, labels.Current()
	p.vacancies.Add(int32(j.vacancies))
	p.hire()
}

// withdraw closes a job to further helpers, and waits for those that it has.
func (p *Pool) withdraw(j *Job) {
	p.mu.Lock()
	i := slices.Index(p.jobs, j)
	p.jobs = slices.Delete(p.jobs, i, i+1)
	p.close(j)
	p.mu.Unlock()
	spinUntil(mostLinger, func() bool { return j.busy.Load() == 0 })
	j.helpers.Wait()
}

func (p *Pool) close(j *Job) {
	p.vacancies.Add(int32(-j.vacancies))
	j.vacancies = 0
}

// hire starts up to two helpers. Each hires more as it joins, so that no one goroutine pays for all.
func (p *Pool) hire() {
	for range min(2, int(p.vacancies.Load())-p.idle, p.limit-p.helpers) {
		p.helpers++
		p.idle++
		go p.start()
	}
}

func (p *Pool) help() {
	w := &worker{runner: p.runners.Get().(*simt.Runner)}
	defer p.runners.Put(w.runner)
	seat := p.takeSeat()
	defer p.freeSeat(seat)
	for linger := leastLinger; ; {
		invited := spinUntil(linger, func() bool { return p.vacancies.Load() > 0 })
		j, stay := p.join(invited)
		if !stay {
			return
		}
		if j != nil {
			start := simt.Now()
			labels.Adopt(j.labels)
			w.work(j, func(most uint64) (first, count uint64) { return j.claim(1+seat, most, j.chunkSize) })
			p.leave(j)
			linger = min(max((simt.Now()-start)/lingerShare, leastLinger), mostLinger)
		}
	}
}

func (p *Pool) takeSeat() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	seat := slices.Index(p.seats, false)
	if seat < 0 {
		seat, p.seats = len(p.seats), append(p.seats, false)
	}
	p.seats[seat] = true
	return seat
}

func (p *Pool) freeSeat(seat int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.seats[seat] = false
}

// join takes a place in the job that has the fewest helpers. If there is none, and the helper
// has not been invited either, it counts the helper out.
func (p *Pool) join(invited bool) (job *Job, stay bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, j := range p.jobs {
		if j.vacancies > 0 && (job == nil || j.busy.Load() < job.busy.Load()) {
			job = j
		}
	}
	switch {
	case job != nil:
		job.vacancies--
		job.helpers.Add(1)
		job.busy.Add(1)
		p.vacancies.Add(-1)
		p.idle--
		p.hire()
	case !invited:
		p.helpers--
		p.idle--
	}
	return job, job != nil || invited
}

// leave follows a helper's work on a job, which has no blocks left for anyone else either.
func (p *Pool) leave(j *Job) {
	p.mu.Lock()
	p.close(j)
	p.idle++
	p.mu.Unlock()
	j.helpers.Done()
	j.busy.Add(-1)
}

// spinUntil waits briefly for a condition, and reports whether it came true. It keeps no other goroutine from running.
func spinUntil(linger time.Duration, condition func() bool) bool {
	const looksPerYield = 4096
	for deadline := time.Duration(0); ; runtime.Gosched() {
		for range looksPerYield {
			if condition() {
				return true
			}
		}
		if now := simt.Now(); deadline == 0 {
			deadline = now + linger
		} else if now > deadline {
			return false
		}
	}
}
