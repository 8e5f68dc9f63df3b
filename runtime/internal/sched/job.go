package sched

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/ptxgo/ptxgo/runtime/internal/fault"
	"github.com/ptxgo/ptxgo/runtime/internal/labels"
	"github.com/ptxgo/ptxgo/runtime/internal/simt"
)

const (
	// This is the least work that repays inviting helpers, and that repays waking them first.
	worthSharing = 8 * time.Microsecond
	worthWaking  = 60 * time.Microsecond

	// leastChunk is the least work that repays a trip to the shared counter.
	leastChunk = 2 * time.Microsecond
)

// maxBlockBytes is enough for 1024 threads that each have the most local memory that a GPU allows.
const maxBlockBytes = 640 << 20

// Limits on the blocks of one launch that are started and not finished.
const (
	// There may be as many as on an H100.
	maxResidentBlocks  = 132 * 32
	maxResidentThreads = 132 * 2048
	maxResidentBytes   = 1500 << 20

	// Unless the launch is cooperative, they are added only slowly once they take this much memory.
	crowdedBytes = 256 << 20
)

// Pace is what the last launch of a kernel showed of its speed. The zero Pace knows nothing.
type Pace struct{ nanosPerBlock atomic.Int64 }

// Job is a launch, and the state that its workers share. It is reused from launch to launch.
type Job struct {
	simt.Launch
	Cooperative bool // all its blocks must be able to run at once

	pool          *Pool
	caller        worker
	blocks        uint64 // a cluster counts as one, since one worker runs it
	workers       uint64 // the most that may take part
	shortest      uint64 // blocks in a chunk
	offered       bool
	streak, ended time.Duration // the time spent on launches that have followed one another closely, and when the last ended
	labels        labels.Set    // the caller's, which its helpers take on

	vacancies int // guarded by pool.mu
	helpers   sync.WaitGroup
	busy      atomic.Int32 // follows helpers, for the caller to spin on
	parked    atomic.Int32
	shares    []share
}

// CheckSize returns an error if the job needs too much memory for one block, or for all at once if it is cooperative.
func (j *Job) CheckSize() *fault.Error {
	if bytes := j.BlockBytes(); bytes > maxBlockBytes {
		return fault.New(fault.ErrInvalidLaunch, "a block of this size needs %d bytes for its threads, but may have %d", bytes, maxBlockBytes)
	}
	if j.ExplicitCluster && j.clusterBytes() > maxBlockBytes {
		return fault.New(fault.ErrInvalidLaunch, "a cluster of this size needs %d bytes for its threads, but may have %d", j.clusterBytes(), maxBlockBytes)
	}
	if !j.Cooperative {
		return nil
	}
	if most := j.maxResident(); j.Grid.Count() > most {
		return fault.New(fault.ErrInvalidLaunch, "a cooperative launch of this kernel may have %d blocks of this size, not %d", most, j.Grid.Count())
	}
	return nil
}

// Run runs every block of the job, and returns when nothing is working on it any more.
func (p *Pool) Run(j *Job, pace *Pace) {
	j.Reside()
	for p.runRound(j, pace); j.Resumes(); {
		p.runRound(j, pace)
	}
}

// runRound runs every block until it ends or pauses.
func (p *Pool) runRound(j *Job, pace *Pace) {
	if j.caller.runner == nil {
		j.caller.runner = new(simt.Runner)
	}
	j.pool, j.blocks, j.workers, j.shortest, j.offered = p, j.Clusters().Count(), 1, 1, false
	if j.Kernel.Watch != nil {
		j.Watched(j.runAlone)
		return
	}
	if j.blocks == 1 { // The counters of a share would be a tenth of its cost.
		j.shares = j.shares[:0]
		j.caller.work(j, func(uint64) (first, count uint64) { return 0, 1 - j.caller.done })
		return
	}
	if p.workers == 1 {
		j.runAlone()
		return
	}
	j.divide(0, 1)
	known, start := time.Duration(pace.nanosPerBlock.Load()), simt.Now()
	if start-j.ended > leastLinger {
		j.streak = 0
	}
	if known == 0 || j.Cooperative || j.repaysSharing(j.blocks, known) {
		j.invite(known)
	}
	j.caller.work(j, func(most uint64) (first, count uint64) {
		// A launch that was expected to be small goes in chunks that double, and is shared if it turns out not to be.
		done := j.caller.done
		if !j.offered && done > 0 {
			if each := (simt.Now() - start) / time.Duration(done); j.repaysSharing(j.blocks-done, each) {
				j.invite(each)
			}
		}
		if !j.offered {
			return j.claim(0, most, func(uint64) uint64 { return max(done, j.blocks/8, 1) })
		}
		return j.claim(0, most, j.chunkSize)
	})
	j.ended = simt.Now()
	if done := j.caller.done; done > 0 {
		pace.nanosPerBlock.Store(max(int64(j.ended-start)/int64(done), 1))
	}
	if j.workers > 1 {
		p.withdraw(j)
		j.ended = simt.Now()
	}
	j.streak += j.ended - start
}

// repaysSharing counts on helpers being awake, or staying so, only in a long streak.
func (j *Job) repaysSharing(blocks uint64, each time.Duration) bool {
	least := worthWaking
	if j.streak >= worthWaking {
		least = worthSharing
	}
	return blocks > uint64(least/max(each, 1))
}

func (j *Job) runAlone() {
	j.divide(0, 1)
	j.caller.work(j, func(most uint64) (first, count uint64) {
		return j.claim(0, most, func(left uint64) uint64 { return left })
	})
}

// invite asks for helpers. Each is how long a block takes, or 0 if that is not known.
func (j *Job) invite(each time.Duration) {
	limit := j.pool.Workers()
	j.offered, j.workers = true, min(uint64(limit), j.blocks)
	if each > 0 {
		j.shortest = max(min(uint64(leastChunk/each), j.blocks/(j.workers*chunksPerShare)), 1)
	}
	if j.workers == 1 || inBubble() {
		j.workers = 1
		return
	}
	if !j.Kernel.Spins { // blocks that wait for each other start in rising order, as on a GPU
		j.divide(j.shares[0].next.Load(), j.workers)
	}
	j.pool.offer(j, limit-1)
}

// inBubble reports whether the caller is in a testing/synctest bubble, the one place where the time has no monotonic reading.
// A launch gets no helpers there: one from outside may not touch its context, and one from inside must not serve other launches.
func inBubble() bool {
	now := time.Now()
	return now == now.Round(0) //nolint:staticcheck // Equal would ignore that reading.
}

// maxResident returns how many blocks may be running or waiting at once.
func (j *Job) maxResident() uint64 {
	return min(maxResidentBlocks, maxResidentThreads/j.Block.Count(), maxResidentBytes/j.BlockBytes())
}

// mayPark reports whether another block may start although others have not finished.
func (j *Job) mayPark() bool {
	return j.Cooperative || uint64(j.parked.Load())*j.Cluster.Count() < j.maxResident()
}

// crowded reports whether the blocks that have been set aside take more memory than a launch should without good cause.
func (j *Job) crowded() bool {
	return !j.Cooperative && uint64(j.parked.Load())*j.clusterBytes() > crowdedBytes
}

func (j *Job) clusterBytes() uint64 { return j.Cluster.Count() * j.BlockBytes() }
